"""Find the branches in the prose after a step."""

import re
from dataclasses import dataclass

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.types import Branch


@dataclass(frozen=True)
class Found:
    branch: Branch
    start: int
    end: int


def find_branches(passage: str, lead: str = "", code: str = "") -> tuple[Found, ...]:
    """The branches that depend on the step's result, in page order."""
    hits = list(
        re.finditer(r"(?s)\b(If (?!you )[^,\n]+|Otherwise),? (.*?)(?=\s+If |\s+Otherwise|\n\n(?!```)|\Z)", passage)
    )
    conditions = parse_outcomes([hit[1] for hit in hits])
    return tuple(
        Found(Branch(outcome=hit[1], consequence=hit[2], condition=condition), *hit.span())
        for hit, condition in zip(hits, conditions, strict=True)
    )

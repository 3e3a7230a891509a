"""Tie what the checks printed to a fix, by the messages that the guide quotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from nissist_kb.conditions.vocabulary import is_function_word, kind, name_parts, root
from nissist_kb.nodes import Link, Node, Runbook
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.columns import Column
from nissist_kernel.matching.values import containing_rows

Findings = Sequence[tuple[Node, Result]]

_PASSAGE = re.compile(r"\n\s*\n(?!\s*```)|\n\s*(?:[-*+]|\d+\.) ")
_QUOTED = re.compile(r"```\w*\n(.*?)```|`([^`]+)`|\"([^\"]+)\"", re.DOTALL)
_TROUBLE = re.compile(r"(?<![a-z])(?:err|fail|warn|fatal|denied|refused|exception|forbidden|backoff|panic)", re.I)
_FILTER = re.compile(r"""(?<![!\w])(?:has|has_any|contains|grep(?: -[iEF]+)*) ?\(?((?:\s*["'][^"'\n]+["'],?)+)""")
_PHRASE = re.compile(r"""[^"'|,]{8,}""")
_LINES_READ = 200
_SHORTEST_MESSAGE = 10  # characters; anything shorter, such as "error", is in every log


@dataclass(frozen=True)
class Sign:
    """What was seen, and the guide's passage about it."""

    message: str
    passage: str


def point_at(fixes: Sequence[Link], findings: Findings) -> dict[int, str]:
    """The fixes that the output points at, each with its evidence."""
    lines = [line for _, result in findings for line in _lines(result) if _TROUBLE.search(line)]
    headings = _telling([f"{fix.title} {fix.outcome}" for fix in fixes])
    own = {at: sign for at, fix in enumerate(fixes) for sign in _signs(fix.consequence, lines)}
    named = {
        at: sign
        for node, _ in findings
        for sign in _signs(f"{node.action.text}\n\n{node.reading}", lines)
        for at in _best([len(words & _words(sign.passage)) for words in headings])
    }
    return {at: f"a check says “{sign.message}”, as the guide does of this" for at, sign in (own | named).items()}


def found_symptom(runbook: Runbook, findings: Findings) -> str:
    """The evidence, if a check filters for a message that the guide gives as its symptom, and the message is there."""
    symptoms = f"{runbook.title} {runbook.summary}".casefold()
    for node, result in findings:
        sought = [phrase for found in _FILTER.findall(node.action.code or "") for phrase in _PHRASE.findall(found)]
        shown = "\n".join(_lines(result)).casefold()
        if seen := next((each for each in sought if each.casefold() in symptoms and each.casefold() in shown), ""):
            return f"“{node.intent}” found “{seen}”, which is what this guide is for"
    return ""


def _lines(result: Result) -> list[str]:
    rows = (row for table in result.tables for row in table.head(_LINES_READ).to_numpy())
    return [*result.text.splitlines()[-_LINES_READ:], *(" ".join(map(str, row)) for row in rows)]


def _signs(prose: str, lines: list[str]) -> Iterator[Sign]:
    output = Column("output", pd.Series(lines, dtype=object), is_lines=True)
    for passage in _PASSAGE.split(prose):
        for block, *inline in _QUOTED.findall(passage):
            for message in block.splitlines() or [" ".join("".join(inline).split())]:
                if " " in message and len(message) >= _SHORTEST_MESSAGE and containing_rows(output, message).any():
                    yield Sign(message, passage)


def _telling(texts: list[str]) -> list[set[str]]:
    """The words of each text that none of the others has."""
    words = list(map(_words, texts))
    return [own.difference(*words[:at], *words[at + 1 :]) for at, own in enumerate(words)]


def _words(text: str) -> set[str]:
    parts = (part for part in name_parts(text) if len(part) > 2 and part.isalpha() and not is_function_word(part))
    return set(map(root, parts)) - set(map(root, kind("vague")))


def _best(scores: list[int]) -> list[int]:
    """The one that has at least twice what any other has."""
    return [
        at
        for at, score in enumerate(scores)
        if score and all(score >= 2 * other for other in scores[:at] + scores[at + 1 :])
    ]

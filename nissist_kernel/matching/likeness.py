"""How many of an outcome's own words the result has, whatever the grammar made of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nissist_kb.conditions.vocabulary import concepts, is_function_word, name_parts, root
from nissist_kernel.matching.sheets import Sheet

_MOST_TEXTS = 300
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Likeness:
    found: int = 0  # words of the outcome that are in one value or message, and in no sibling
    share: float = 0.0  # of all the words that set it apart from its siblings
    whole: bool = False  # that value is all in the outcome
    text: str = ""


def likenesses(outcomes: Sequence[str], views: list[Sheet]) -> list[Likeness]:
    texts = {text: _meanings(text) for text in _texts(views)}
    words = [{part for part in name_parts(outcome) if not is_function_word(part)} for outcome in outcomes]
    roots = [set(map(root, each)) for each in words]
    found = []
    for at, own in enumerate(words):
        shared = set().union(*roots[:at], *roots[at + 1 :])
        telling = [word for word in own if root(word) not in shared]
        each = (_likeness(telling, roots[at], text, said) for text, said in texts.items())
        found.append(max(each, key=lambda one: (one.found, one.whole), default=Likeness()))
    return found


def _likeness(words: list[str], roots: set[str], text: str, said: frozenset[str]) -> Likeness:
    found = sum(root(word) in said or bool(concepts(word) & said) for word in words)
    if not found:
        return Likeness()
    return Likeness(found, found / len(words), set(map(root, name_parts(text))) <= roots, text)


def _texts(views: list[Sheet]) -> list[str]:
    sheets = [sheet for sheet in views if sheet.kind in ("table", "lines") and sheet.size <= _MOST_ROWS]
    return [text for sheet in sheets for column in sheet.texts for text in column.texts[:_MOST_TEXTS]]


def _meanings(text: str) -> frozenset[str]:
    parts = name_parts(text)
    # A guide's "PDB" is a log's PodDisruptionBudget.
    initials = ("".join(filter(str.isupper, name)).lower() for name in re.findall(r"\b(?:[A-Z][a-z]+){3,}\b", text))
    return frozenset(map(root, [*parts, *initials])).union(*map(concepts, parts))

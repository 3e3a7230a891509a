"""The word lists of lexicon.toml."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker

_ENDINGS = ("s", "es", "ies", "ed", "d", "ied", "ing", "er", "r", "or")
_SHORTEST_WITH_TYPOS = 6
_ENGLISH_ENDING = re.compile(r"[A-Z]?[a-z]{3,}(?:ing|ed|tion|ment|ity|[^suia]s)")
_COMMON = 150  # occurrences in the dictionary's corpus: "throttled" has 177, and "acme" 130


@cache
def section(name: str) -> dict[str, str]:
    return _lexicon()[name]


@cache
def listed(name: str) -> frozenset[str]:
    return frozenset(section("lists")[name].split())


@cache
def wording(name: str) -> re.Pattern[str]:
    """Any of the patterns of this name, on whole words and in any letter case."""
    return re.compile(rf"\b(?:{'|'.join(section('wordings')[name].strip().splitlines())})(?!\w)", re.I)


def is_ordinary(word: str) -> bool:
    """Whether it is an everyday word of incident reports, even a mistyped one, and so not a name."""
    word = word.casefold()
    if word in listed("function") or word in _forms() or re.fullmatch(r"[a-z]{4,}(ly|ness|ous)", word):
        return True
    swapped = {word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(1, len(word) - 1)}
    lengthened = {word[:n] + letter + word[n:] for n in range(1, len(word)) for letter in "aeiou" + word[n - 1]}
    return len(word) >= _SHORTEST_WITH_TYPOS and not _forms().isdisjoint(swapped | lengthened)


def is_english(word: str) -> bool:
    """Whether it is a common word, or is built like one. Some names are too, so its place in the sentence decides."""
    return bool(_ENGLISH_ENDING.fullmatch(word)) or _dictionary()[word.lower()] >= _COMMON


def is_word(word: str) -> bool:
    """Whether the dictionary has it, however rare it is."""
    return word.lower() in _dictionary()


def is_coined(word: str) -> bool:
    """Whether it can only be a name that someone made up for a system."""
    return word.isalpha() and len(word) > 3 and not is_ordinary(word) and not is_english(word)


def is_misspelt(word: str) -> bool:
    """Whether it is an English word, however rare, or one slip away from a common one."""
    return is_word(word) or any(_dictionary()[near] >= _COMMON for near in _dictionary().edit_distance_1(word.lower()))


@cache
def _dictionary() -> SpellChecker:
    from spellchecker import SpellChecker

    return SpellChecker()


@cache
def _forms() -> frozenset[str]:
    words = listed("ordinary") | listed("things") | listed("blanks") | listed("contrast")
    stems = {stem for word in words for stem in (word, word.removesuffix("e").removesuffix("y"), word + word[-1])}
    return words | {stem + ending for stem in stems for ending in _ENDINGS}


@cache
def _lexicon() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("lexicon.toml").read_text(encoding="utf-8"))

"""Text to search terms."""

import re
import zlib
from functools import lru_cache

import Stemmer

WORD = re.compile(r"[^\W_]+")
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")


def spaced(text: str) -> str:
    """With names such as KubePodNotReady and disk_full written as words."""
    return HUMP.sub(" ", text).replace("_", " ")


def terms(text: str) -> list[int]:
    return [term for word in WORD.findall(text) for term in _terms(word)]


@lru_cache(maxsize=100_000)
def _terms(word: str) -> tuple[int, ...]:
    forms = dict.fromkeys([word.lower(), *spaced(word).lower().split()])
    return tuple(zlib.crc32(stem.encode()) for stem in Stemmer.Stemmer("english", 0).stemWords(list(forms)))

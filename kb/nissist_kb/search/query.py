"""What is worth searching for in an incident's text: not its own values, and with its typos mended."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nissist_kb.masking import mask
from nissist_kb.search import words

MAX_CHARACTERS = 8_000
GIST_WORDS = 32
URL = re.compile(r"https?://[^\s<>\"'`|\])]+")
# Codes such as 503, E1042 and 0x80070005 stay: guides quote them.
_VALUE = re.compile(
    r"""(?<![\w.-])(?:
        \d{4}-\d\d-\d\d[T\d:.+Z-]*                  # a date or time
      | [\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}    # a GUID
      | \d+(?:[.:]\d+)+[a-z]{0,3}                   # an address, a clock time or a decimal
      | \d+\ ?%
      | \d\d?[smhd]?
    )(?!\w)""",
    re.VERBOSE | re.IGNORECASE,
)
# A name with a digit, or with both a hyphen and a slash, as in web-0 and prod-eu/payments.
_INSTANCE = re.compile(r"(?<!\S)(?=\S*\d|(?=\S*\w-\w)\S*\w/\w)\S*\w[-/.:]\w\S*|\b(?![45]\d\d\b)\d\w*")


@dataclass(frozen=True)
class Query:
    text: str  # less its links and values, with typos mended
    terms: list[int]
    compounds: list[int]

    @property
    def prose(self) -> str:
        """Without the names of pods, hosts and tickets, which only distract a model."""
        return " ".join(words.spaced(_INSTANCE.sub(" ", self.text)).split())

    @property
    def gist(self) -> str:
        """Each telling word once. The model's time grows with the text, and alerts repeat themselves."""
        first: dict[int, str] = {}
        for word in words.split(self.prose):
            for term in words.terms(word):
                if term not in words.UNTELLING:
                    first.setdefault(term, word)
        return " ".join(list(first.values())[:GIST_WORDS])


def read_query(text: str, is_known: Callable[[str], bool], spellings: Sequence[str]) -> Query:
    def mend(match: re.Match[str]) -> str:
        word = match[0].casefold()
        return match[0] if word in words.STOP or is_known(word) else _nearest(word, spellings) or match[0]

    text = _VALUE.sub(" ", URL.sub(" ", mask(text[:MAX_CHARACTERS])))  # the model may be a hosted one
    text = re.sub(r"(?<![\w-])[A-Za-z][a-z]{4,}(?![\w-])", mend, text)
    return Query(text, words.terms(text), words.compounds(text))


def _nearest(word: str, spellings: Sequence[str]) -> str | None:
    """A word of the guides that is one slip away. In a short word a changed letter makes another word: floor, flood."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    same_initial = spellings[bisect(spellings, word[0]) : bisect(spellings, chr(ord(word[0]) + 1))]
    near = [found for found, _, _ in process.extract(word, same_initial, scorer=OSA.distance, score_cutoff=1)]
    likely = [found for found in near if len(word) > 6 or len(found) > len(word) or sorted(found) == sorted(word)]
    return max(likely, key=len, default=None)

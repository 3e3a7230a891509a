"""Checks of what a model says against what it was shown."""

import re

from nissist_kb.masking import MASK

_FEWEST_WORDS = 3
_MARKUP = "`*_\\"
_TYPOGRAPHY = str.maketrans("“”‘’", "\"\"''")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def find_quote(quote: str, source: str) -> str | None:
    """The source's own words for a quotation, which may differ in case, spacing and Markdown emphasis."""
    wanted, (letters, places) = _letters(quote)[0], _letters(source)
    at = letters.find(wanted) if wanted else -1
    if at < 0:
        return None
    start, end = places[at], places[at + len(wanted) - 1] + 1
    while start and source[start - 1] in "`*":
        start -= 1
    while source[end : end + 1] in ("`", "*"):
        end += 1
    return source[start:end]


def quoted(quote: str, source: str) -> str:
    """Raises ValueError, whose message completes the sentence "The language model ..."."""
    if (found := find_quote(quote, source)) is None:
        raise ValueError("quoted words that it was not shown")
    return found


def is_passage(quote: str, source: str) -> bool:
    """A quotation that is too long to be in the source by chance."""
    return len(quote.split()) >= _FEWEST_WORDS and find_quote(quote, source) is not None


def says_the_same(one: str, other: str) -> bool:
    return _letters(one)[0].strip(".,:;") == _letters(other)[0].strip(".,:;")


def _letters(text: str) -> tuple[str, list[int]]:
    """The text in lower case with no spaces or markup, and where in it each of those characters stood."""
    places = [n for n, sign in enumerate(text) if not sign.isspace() and sign not in _MARKUP]
    return "".join(text[n].lower()[0] for n in places).translate(_TYPOGRAPHY), places


def has_whole(value: str, source: str) -> bool:
    """Whether the source has exactly this, and not as a piece of a longer name: "web-1" is not in "web-12"."""
    return bool(value.strip() and re.search(whole(value), source))


def whole(value: str) -> str:
    return rf"(?<![\w-])(?<!\w\.){re.escape(value)}(?![\w-]|\.\w)"


def has_command(code: str, source: str) -> bool:
    """Word for word, and not cut short of a pipe or of an option such as --dry-run, which changes what it does."""
    is_cut = re.search(rf"{re.escape(code)}[ \t]*(?:--?\w|[|\\])", source)
    return has_whole(code, source) and not is_cut and MASK not in code


def numbers_are_from(text: str, source: str) -> bool:
    """Whether prose has no figure of its own making."""
    return _numbers(text) <= _numbers(source)


def _numbers(text: str) -> set[float]:
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return set(map(float, _NUMBER.findall(plain)))


def overlap(one: str, other: str) -> bool:
    """Whether two quotations are of much the same words: most sentences of the shorter are in the longer."""
    shorter, longer = sorted((one, other), key=len)
    pieces = [piece.strip(" .,:;") for piece in re.split(r"(?<=[.:;])\s|\n", shorter)]
    return 2 * sum(len(piece) for piece in pieces if find_quote(piece, longer)) > sum(map(len, pieces))

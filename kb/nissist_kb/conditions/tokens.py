"""Cut an outcome into tagged tokens: names, quantities and the phrases of the grammar."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from nissist_kb.conditions.types import Unit
from nissist_kb.conditions.vocabulary import is_listed, phrases, stem, units


@dataclass(frozen=True)
class Token:
    tag: str  # a table of grammar.toml, or "word" or "literal"
    text: str
    value: str = ""  # the entry of that table
    number: float = 0.0  # in the base unit
    unit: Unit = ""
    written: float = 0.0


@dataclass(frozen=True)
class Names:
    """What a result calls things, in lower case. These are never read as grammar."""

    values: frozenset[str] = frozenset()
    columns: frozenset[str] = frozenset()  # stems of the words in its column names
    words: frozenset[str] = frozenset()  # stems of the words in its messages


_PIECE = re.compile(
    r"""`+(?P<code>[^`]+)`+ | ["“](?P<quoted>[^"”]+)["”] | (?<!\w)['‘](?P<single>[^'’]+)['’](?!\w)
    | (?P<name><[\w-]+>|\$?\{+\ ?[\w -]+\}+|\$[A-Za-z_]\w*|\d[xX]{2}(?=s?\b)|v?\d+(?:\.\d+)*\.[xX*](?!\w)|\d+/\d+\b|v?\d+(?:\.\d+){2,}\S*\b|0x\w+|(?<![\w.])\.[a-z]{2,5}\b|\d\d:\d\d(?::\d\d)?)s?
    | (?P<number>(?:(?<![\w%])-)?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?P<suffix>[A-Za-zµ]\w*)?
    | (?P<word>e\.g\.|i\.e\.|[^\W\d]\w*(?:[-./:]\w+)*(?:(?<=[A-Z])%)?)
    | (?P<sign>[<>=!]=|=>|<>|&&|\|\||\.\.|[<>=≥≤≠%+~&/,;:–×-])""",
    re.X,
)
_COMPARISON = re.compile(
    r"\s*([\w.%\[\]-]*)\s*(==|!=|>=|<=|=|>|<|: )\s*(\"[^\"]*\"|'[^']*'|[\w./%-]+(?: ?[a-zA-Z%]{1,3})?)\s*"
)
_QUANTITY = re.compile(r"-?[\d,]*\.?\d+ ?(%|[a-zA-Z]{1,3})?")
_IDENTIFIER = re.compile(r".*([a-z][A-Z]|[A-Z]{2}[a-z]{2}|[_.:/%]|\d).*")
_CONTRACTIONS = [
    (r"\[([^\]]*)\]\([^)]*\)", r"\1"),
    (r"\b(can)['’]?t\b|\bwon['’]t\b", "can not"),
    (r"n['’]t\b|(?<=\bis)nt\b|(?<=\bdoes)nt\b|(?<=\bdo)nt\b|(?<=\bare)nt\b", " not"),
    (r"\b(it|that|there|what|nothing|everything|something)['’]s\b|\b(there|that)s\b", r"\1\2 is"),
    (r"['’]re\b", " are"),
    (r"(?<=\w)['’](s|ve|ll|d)\b|\(s\)", ""),
    (r" ?°[CF]?\b| ?°|(?<=\d) ?(?:degrees?(?: [CF]\b)?|[CF]\b)", " "),
    (r"\bup[ -]to[ -]date\b", "uptodate"),
    (r"\bper cent\b", "percent"),
    (r"&gt;", ">"),
    (r"&lt;", "<"),
]
_REWRITTEN = re.compile(
    r"['’°&(]|nt\b|\d ?[CFd]|cant|per cent|to.date|th(?:ere|at)s", re.I
)  # a quick test for the above
_NO_NAMES = Names()
_LONGEST_PHRASE = 7
_UNINFLECTED = {"hint", "human", "quantifier", "number", "aggregate", "preposition", "level"}
_YIELDS_TO_VALUES = {"shape", "level", "aggregate", "capacity", "human", "filler", "verb", "op", "answer", "bound"}
_YIELDS_TO_COLUMNS = {"shape", "level", "human", "filler", "capacity", "verb"}


def tokenize(text: str, names: Names | None = None) -> list[Token]:
    return list(_tokenize(text, names or _NO_NAMES))


@lru_cache(maxsize=512)
def _tokenize(text: str, names: Names) -> tuple[Token, ...]:
    if _REWRITTEN.search(text):
        parts = re.split(r'(`[^`]*`|"[^"]*"|“[^”]*”)', text)
        text = "".join(part if at % 2 else _spelt_out(part) for at, part in enumerate(parts))
    return tuple(_versions(_quantities(list(_tagged(list(_pieces(text)), names)))))


def _spelt_out(prose: str) -> str:
    for old, new in _CONTRACTIONS:
        prose = re.sub(old, new, prose, flags=re.I)
    return prose


def version_number(text: str) -> float | None:
    """A dotted version in the text, as a number that sorts the same way."""
    found = re.search(r"(?<![\d.])(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(?:\.(\d{1,3}))?(?![\d])", text)
    return (
        sum(int(part or 0) * size for part, size in zip(found.groups(), (1e11, 1e7, 1e3, 1), strict=True))
        if found
        else None
    )


def _versions(tokens: list[Token]) -> list[Token]:
    """A version beside a comparison is a quantity. Elsewhere it is a name."""
    compared = any(
        (token.tag in ("op", "soft_op", "post_op") and token.value != "==") or token.text == "before"
        for token in tokens
    )
    about = any(
        stem(token.text) in ("version", "releas", "v") or token.text.endswith(("later", "newer", "earlier"))
        for token in tokens
    )
    read = []
    for token in tokens:
        dotted = re.fullmatch(r"v?\d+(\.\d+){2,3}|v?\d+(\.\d+)+\.x|v\d+\.\d+" + r"|\d+\.\d+" * about, token.text)
        number = version_number(token.text) if compared and dotted and not token.unit else None
        read.append(
            token if number is None else Token("number", token.text, number=number, unit="version", written=number)
        )
    if any(token.unit == "version" for token in read):
        return [_of_versions(token) for token in read]
    return read


def _of_versions(token: Token) -> Token:
    """An older version is a lower one, where an older pod has a higher age."""
    if token.text == "before":
        return Token("op", "below", "<")
    if token.tag in ("op", "post_op") and re.search("older|newer", token.text):
        return replace(
            token, text="", value=token.value.translate(str.maketrans("<>", "><")) if token.text != "or newer" else ">="
        )
    return token


def _pieces(text: str) -> Iterator[Token]:
    for index, piece in enumerate(_PIECE.finditer(text)):
        if quoted := piece["code"] or piece["quoted"] or piece["single"]:
            yield from _quoted(quoted.strip())
        elif piece["name"] and re.fullmatch(r"[345]\d\d/[345]\d\d", piece["name"]):
            yield from (Token("literal", piece["name"][:3]), Token("word", "or"), Token("literal", piece["name"][4:]))
        elif piece["name"]:
            yield Token("literal", piece["name"])
        elif piece["number"]:
            yield from _numeral(piece["number"], piece["suffix"] or "")
        elif piece["word"]:
            yield from _word(piece["word"], index == 0)
        else:
            yield Token("word", piece["sign"])


def _quoted(text: str) -> Iterator[Token]:
    quantity = _QUANTITY.fullmatch(text)
    if quantity and (not quantity[1] or quantity[1].lower() in units()):
        yield from _pieces(text)
    elif re.match(r"no (resources|results|rows|records|data)( found|\.?$)", text, re.I):
        yield from (Token("word", "no"), Token("word", "rows"))
    elif text.lower() in ("null", '""', "[]"):
        yield Token("word", "null")
    elif (comparison := _COMPARISON.fullmatch(text)) and (comparison[1] or comparison[2] != ": "):
        name, sign, value = comparison.groups()
        if name:
            yield Token("literal", name)
        yield Token("word", "is" if sign in ("=", "==", ": ") else sign)
        yield from _quoted(value.strip("\"'")) if value.strip("\"'") else [Token("word", "empty")]
    elif text:
        yield Token("literal", text.strip("\"'") or text)


def _numeral(digits: str, suffix: str) -> Iterator[Token]:
    number = float(digits.replace(",", ""))
    if suffix == "s" and re.fullmatch(r"[45][0-3]\d", digits) and digits != "400":
        yield Token("literal", digits)  # "429s" are status codes and not seconds
    elif suffix == "s" and digits == "0":
        yield Token("word", "zeros")
    elif suffix == "th":
        yield Token("word", f"p{digits}")
    elif suffix == "M":
        yield Token("number", digits + suffix, number=number * 1e6, written=number * 1e6)
    elif suffix and suffix.lower() not in (*units(), "k", "x"):
        yield Token("literal", digits + suffix)
    else:
        yield Token("number", digits, number=number, written=number)
        if suffix:
            yield Token("word", suffix.lower())


@lru_cache(maxsize=20_000)
def _word(word: str, first: bool) -> tuple[Token, ...]:
    return tuple(_word_tokens(word, first))


def _word_tokens(word: str, first: bool) -> Iterator[Token]:
    if word in ("e.g.", "i.e.") or word.lower() in units() or re.fullmatch(r"[Pp]\d\d", word):
        yield Token("word", word.lower())
    elif word.isupper() and "-" in word:
        yield Token("literal", word)
    elif re.fullmatch(r"[A-Za-z]+([-/][a-z]+)+|(sub|over|under)-\d+\w*", word, re.I) and not re.search(
        r"[a-z][A-Z]|\b\w/", word
    ):
        yield from _pieces(word.replace("-", " ").replace("/", " / ").lower())
    elif _IDENTIFIER.fullmatch(word) or (word in "ABCD" and len(word) == 1 and not first):
        yield Token("literal", word)
    else:
        shouted = word.isupper() and word.lower() in ("and", "or", "not", "no", "all", "any", "only", "none", "both")
        yield Token("word", word, "capital" if word[0].isupper() and not first and not shouted and word != "I" else "")


@cache
def _openings() -> frozenset[tuple[str, ...]]:
    return frozenset(phrase[:length] for phrase in phrases() for length in range(1, len(phrase) + 1))


def _tagged(pieces: list[Token], names: Names) -> Iterator[Token]:
    at = 0
    while at < len(pieces):
        piece = pieces[at]
        length, tag, value = _longest_phrase(pieces, at)
        text = " ".join(part.text for part in pieces[at : at + length])
        if tag == "post_op" and text.startswith(("and ", "or ")) and not _ends_a_quantity(pieces, at, length):
            length, tag, value, text = 1, "join", piece.text.lower(), piece.text
        if length and not _is_name(text, tag, piece, names):
            number = float(value) if tag in ("number", "multiplier", "fraction", "factor") else 0.0
            yield Token(tag, text.lower(), value, number, written=number)
            at += length
            continue
        if piece.text in (",", ":"):
            yield Token("join", ",", "comma") if piece.text == "," else Token("verb", ":", "be")
        else:
            yield piece
        at += 1


def _ends_a_quantity(pieces: list[Token], at: int, length: int) -> bool:
    """ "5 and over" is one bound, where "ready and over 5 minutes old" starts another."""
    following = pieces[at + length : at + length + 1]
    return not any(token.text == "than" or token.tag == "number" for token in following)


def _is_name(text: str, tag: str, piece: Token, names: Names) -> bool:
    if text.lower() in names.values and tag in _YIELDS_TO_VALUES:
        return True
    if (
        len(text) > 3
        and stem(text) in names.columns
        and (tag in _YIELDS_TO_COLUMNS or text.lower() in ("unique", "distinct"))
    ):
        return True
    if tag in ("capacity", "shape", "level", "human") and all(stem(word) in names.words for word in text.split()):
        return True
    return piece.value == "capital" and " " not in text and tag in _YIELDS_TO_VALUES - {"aggregate", "verb", "filler"}


def _longest_phrase(pieces: list[Token], at: int) -> tuple[int, str, str]:
    """The longest phrase that starts here. A closing `#` looks ahead for a quantity, and `#ing` for a participle."""
    best = (0, "", "")
    key: tuple[str, ...] = ()
    for length, piece in enumerate(pieces[at : at + _LONGEST_PHRASE], 1):
        key += (stem(piece.text),)
        if piece.tag == "literal" or key not in _openings():
            break
        following = pieces[at + length : at + length + 1]
        for ahead in ((), *((mark,) for mark in _marks(following))):
            # "Blocked" is not the noun "block", nor is "planning" the judgement "planned".
            inflected = (
                length == 1 and phrases().get(key, ("",))[0] in _UNINFLECTED and piece.text.endswith(("ed", "ing"))
            )
            if (
                key + ahead in phrases()
                and (piece.tag == "word" or length > 1)
                and not (inflected and not is_listed(piece.text))
            ):
                best = (length, *phrases()[key + ahead])
    return best


def _marks(following: list[Token]) -> Iterator[str]:
    for token in following:
        tag = phrases().get((stem(token.text),), ("", ""))[0]
        if (
            token.tag == "number"
            or (tag in ("number", "fraction") and token.text != "one")
            or units().get(token.text, ("",))[0] == "seconds"
        ):
            yield "#"
        if token.text.endswith("ing"):
            yield "#ing"


def _quantities(tokens: list[Token]) -> list[Token]:
    """Join each number with its multiplier and unit: "half a minute", "two hundred ms", "one in ten", "3x"."""
    joined: list[Token] = []
    for token in tokens:
        if merged := _merge(joined, token):
            dropped, token = merged
            del joined[len(joined) - dropped :]
        joined.append(token)
    return [_percent(token, token.number) if token.tag == "fraction" else token for token in joined]


def _merge(before: list[Token], token: Token) -> tuple[int, Token] | None:
    """How many of the tokens before this one it absorbs, and what they make together."""
    last = before[-1] if before else Token("", "")
    plain = last.tag == "number" and not last.unit
    spelt = token.text.lower()
    if token.tag == "multiplier":
        number = token.number * (last.number if plain else 1)
        return int(plain or last.tag == "article"), Token("number", spelt, number=number, written=number)
    if token.tag != "literal" and spelt in units():
        return _with_unit(before, spelt)
    if plain and spelt == "nines" and last.number <= 6:
        return 1, _percent(last, 1 - 10**-last.number)
    if plain and token.tag == "literal" and re.fullmatch(r"[a-z]{1,2}[A-Z][A-Za-z]?", token.text):
        return 0, Token("hint", token.text, "value")  # a unit such as dBm or kWh
    if plain and spelt in ("x", "×", "fold"):
        return 1, replace(last, tag="factor")
    if token.tag == "number" and plain and last.value and token.value and last.number >= 20 > token.number:
        return 1, replace(last, number=last.number + token.number, written=last.number + token.number)
    if token.tag == "number" and last.text in ("in", "out of") and len(before) > 1:
        part = before[-2]
        if part.tag == "number" and not part.unit and part.number < token.number and last.text == "in":
            return 2, _percent(part, part.number / token.number)
    return None


def _with_unit(before: list[Token], spelt: str) -> tuple[int, Token] | None:
    unit, size = units()[spelt]
    tail = [token.tag if token.text != "of" else "of" for token in before[-3:]]
    if tail[-1:] == ["number"] and not before[-1].unit:
        count, number = 1, before[-1].number
    elif len(spelt) < 3 or spelt == "percentage" or not before:
        return None
    elif "fraction" in tail and set(tail[tail.index("fraction") + 1 :]) <= {"article", "of"}:
        count = len(tail) - tail.index("fraction")
        number = before[-count].number
    elif before[-1].text.startswith("a couple"):
        count, number = 1, 2
    elif before[-1].value == "few":
        count, number = 1, 4
    elif (tail[-1] == "article" and len(before) > 1) or tail[-1] == "time" or before[-1].text == "sub":
        count, number = int(tail[-1] == "article"), 1
    else:
        return None
    return count, Token("number", f"{number:g} {spelt}", number=number * size, unit=unit, written=number)


def _percent(token: Token, share: float) -> Token:
    return Token("number", token.text, "fraction", share * 100, "percent", share * 100)

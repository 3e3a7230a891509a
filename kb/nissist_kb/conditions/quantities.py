"""Join numbers with their multipliers and units, and read versions as numbers."""

import re
from dataclasses import replace

from nissist_kb.conditions.lexer import Token
from nissist_kb.conditions.vocabulary import stem, units

_VERSION = re.compile(r"(?<![\d.])(\d{1,4})\.(\d{1,4})(?:\.(\d{1,4}))?(?:\.(\d{1,3}))?(?!\d)")
_VERSION_PLACES = (1e11, 1e7, 1e3, 1)


def version_number(text: str) -> float | None:
    """A dotted version in the text, as a number that sorts the same way."""
    found = _VERSION.search(text)
    return found and sum(int(part or 0) * size for part, size in zip(found.groups(), _VERSION_PLACES, strict=True))


def version_text(number: float) -> str:
    parts = [int(number // size % 1e4) for size in _VERSION_PLACES[:3]]
    return ".".join(map(str, [*parts, int(number % 1e3)] if number % 1e3 else parts))


def with_versions(tokens: list[Token]) -> list[Token]:
    """A version beside a comparison is a quantity. Elsewhere it is a name."""
    compared = any(
        (token.tag in ("op", "soft_op", "post_op") and token.value != "==") or token.text == "before"
        for token in tokens
    )
    compared = compared or any(
        a.tag == c.tag == "literal" and b.tag == "range"
        for a, b, c in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )
    about = any(
        stem(token.text) in ("version", "releas") or token.text.endswith(("later", "newer", "earlier", "or older"))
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
        return replace(token, text="", value=token.value.translate(str.maketrans("<>", "><")))
    return token


def with_units(tokens: list[Token]) -> list[Token]:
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
    elif (tail[-1] == "article" and before[-1].text != "the") or tail[-1] == "time" or before[-1].text == "sub":
        count, number = int(tail[-1] == "article"), 1
    else:
        return None
    return count, Token("number", f"{number:g} {spelt}", number=number * size, unit=unit, written=number)


def _percent(token: Token, share: float) -> Token:
    return Token("number", token.text, "fraction", share * 100, "percent", share * 100)

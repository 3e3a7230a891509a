"""Values in KQL."""

import re

from nissist_kb.syntax import Token, kql_tokens
from nissist_kernel.agents.quoting.hole import NUMBER, Hole

_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?"
_SPAN = r"-?\d+(?:\.\d+)?(?:d|h|m|s|ms)"
_LITERAL = re.compile(rf"{NUMBER.pattern}|{_SPAN}|true|false|now\(\)|ago\({_SPAN}\)|datetime\({_TIME}\)", re.ASCII)
_TEXT_OPERATOR = re.compile(r"[=!]~|regex|(?:has|contains|startswith|endswith|hasprefix|hassuffix)(?:_cs)?")
_BEFORE_A_NAME = {"", ";", ".", "by", "table", "union", "project", "distinct", "where", "on", "function", "database"}


def escape(value: str, quote: str) -> str:
    """Only these escapes mean the same to every KQL parser."""
    return value.translate({92: "\\\\", ord(quote): "\\" + quote, 10: "\\n", 13: "\\r", 9: "\\t"})


def literal(value: str) -> str:
    return '"' + escape(value, '"') + '"'


def quote(hole: Hole) -> str:
    tokens = kql_tokens(hole.outline)
    token = next((token for token in tokens if token.start <= hole.start < token.end), None)
    if token is None:
        raise hole.refuse("it has no place in the query")
    if token.kind == "comment":
        return hole.in_comment()
    if token.kind == "string":
        return _in_string(hole, token)
    if token.kind == "typed":
        if not re.fullmatch(r"[\w:.+ -]+(?:/[\w:.+ -]+)*", hole.value):
            raise hole.refuse(f"it is not a {token.text.partition('(')[0]}")
        return hole.value
    if (token.start, token.end) != (hole.start, hole.end):
        if not re.fullmatch(r"\w+", hole.value) and not NUMBER.fullmatch(hole.value):
            raise hole.refuse("it is part of a name or a number")
        return hole.value
    code = [other for other in tokens if other.kind != "comment"]
    texts, index = ["", *(other.text for other in code), ""], code.index(token) + 1
    return _bare(hole, texts[index - 1], texts[index + 1])


def _in_string(hole: Hole, token: Token) -> str:
    mark, value = token.text[-1], hole.value
    opening = token.text[: token.text.index(mark)]
    if mark in "`~":
        opening, mark = opening + mark * 3, mark * 3
        fits = mark[0] not in value
    elif "@" in opening:
        opening += mark
        fits = not re.search(r"[\r\n]", value)
        value = value.replace(mark, mark * 2)
    else:
        return hole.pending() + escape(value, mark)
    # Literals that stand side by side are joined, so one that cannot hold the value is closed and opened again.
    return value if fits else f"{mark} {literal(hole.value)} {opening}"


def _bare(hole: Hole, previous: str, following: str) -> str:
    value = hole.value
    if hole.was_string or _TEXT_OPERATOR.fullmatch(previous):
        return literal(value)
    if _LITERAL.fullmatch(value):
        return value
    if re.fullmatch(_TIME, value, re.ASCII):
        return f"datetime({value})"
    if previous in _BEFORE_A_NAME or (previous in ("(", "=") and following == "|" and _starts_a_query(hole)):
        return value if re.fullmatch(r"[A-Z]\w*", value, re.ASCII) else f"[{literal(value)}]"
    return literal(value)


def _starts_a_query(hole: Hole) -> bool:
    return bool(re.search(r"(?:\(|\blet\s+\w+\s*=)\s*$", hole.before))

"""Read the short form of a condition, such as `max(LagSeconds) >= 30`. docs/conditions.md describes it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NoReturn, cast, get_args

from nissist_kb.conditions.quantities import version_number
from nissist_kb.conditions.types import Bound, Claim, Condition, Op, Relation, Shape, Term
from nissist_kb.conditions.vocabulary import units
from nissist_kb.errors import NissistError

QUANTIFIERS = ("any", "all", "none", "most", "nearly_all", "several", "many", "few", "not_all", "only")
AGGREGATES = ("max", "min", "avg", "median", "sum", "latest", "first", "top", "worst", "best")
SHAPES = tuple(shape for shape in get_args(Shape) if shape)
CLOCKS = {"age": "ago", "until": "until"}
KEYWORDS = ("and", "or", "not", "where", "is", "empty", "contains", "rows", "otherwise", "unknown", "true", "false")

_LONGEST = 1000  # characters
_DEEPEST = 20  # brackets
_EXAMPLE = 'Write it like max(LagSeconds) >= 30, rows == 0 or any(Status == "Failed").'
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>"(?:[^"\\]|\\.)*"|'[^']*')|(?P<version>v\d+(?:\.\d+){1,3})\b
    |(?P<number>-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?:%|[A-Za-zµ]+)?)|(?P<name>`[^`]+`|[^\W\d][\w.]*%?)
    |(?P<op>[<>=!]=|[<>=])|(?P<sign>[(),*~])|(?P<stray>\S))""",
    re.X,
)


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str


def read_condition(text: str) -> Condition:
    """Raises NissistError, saying what was expected and where."""
    if len(text) > _LONGEST:
        raise NissistError(f"A condition may have at most {_LONGEST} characters.")
    parser = _Parser(text)
    condition = parser.either(0)
    parser.expect("", "the end, `and` or `or`")
    return condition.model_copy(update={"origin": "taught"})


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [_Token(found.lastgroup or "", found[0].strip()) for found in _TOKEN.finditer(text)]
        self.at = 0

    def peek(self, ahead: int = 0) -> _Token:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else _Token("end", "")

    def take(self) -> _Token:
        self.at += 1
        return self.peek(-1)

    def accept(self, word: str) -> bool:
        found = self.peek().text.lower() == word
        self.at += found
        return found

    def expect(self, word: str, wanted: str = "") -> None:
        if not self.accept(word):
            self.fail(wanted or f"`{word}`")

    def fail(self, wanted: str) -> NoReturn:
        found = f"`{self.peek().text}`" if self.peek().text else "nothing more"
        raise NissistError(f"Cannot read the condition “{self.text}”: expected {wanted}, but found {found}. {_EXAMPLE}")

    def either(self, depth: int) -> Condition:
        return self._joined("or", lambda: self._joined("and", lambda: self._single(depth)))

    def _joined(self, word: Literal["and", "or"], read: Callable[[], Condition]) -> Condition:
        parts = [read()]
        while self.accept(word):
            parts.append(read())
        return parts[0] if len(parts) == 1 else Condition(kind=word, parts=tuple(parts))

    def _single(self, depth: int) -> Condition:
        if depth > _DEEPEST:
            self.fail("fewer brackets")
        if self.accept("not"):
            return Condition(kind="not", parts=(self._single(depth + 1),))
        if self.accept("("):
            inner = self.either(depth + 1)
            self.expect(")")
            return inner
        if len(self.tokens) == 1 and self.accept("otherwise"):
            return Condition(kind="otherwise")
        return Condition(kind="unknown") if self.accept("unknown") else Condition(claim=self._claim())

    def _claim(self) -> Claim:
        if self.accept("rows"):
            return Claim(tally=(self._bound(),))
        name = self.peek().text.lower()
        if self.peek(1).text != "(" or name in CLOCKS:
            return self._filtered(self._test())
        if name not in (*QUANTIFIERS, *AGGREGATES, *SHAPES, "count", "share", "distinct", "contains"):
            self.fail("a function such as any, all, count, max, avg, latest, rising or contains")
        self.at += 2
        claim = self._argument(name)
        self.expect(")")
        if name in ("count", "share", "distinct"):
            bound = self._bound()
            if (bound.unit == "percent") != (name == "share"):
                self.at -= 1
                self.fail("a percentage" if name == "share" else "a plain number")
            return claim.model_copy(update={"tally": (bound,)})
        return self._predicate(claim) if name in AGGREGATES else claim

    def _argument(self, name: str) -> Claim:
        if name == "contains":
            return Claim(terms=(Term(text=self._text(), kind="literal", role="predicate"),), quantifier="any")
        if name in (*QUANTIFIERS, "count", "share"):
            test = self._filtered(self._test())
            return test.model_copy(update={"quantifier": name}) if name in QUANTIFIERS else test
        terms = self._subject()
        while name in SHAPES and self.accept(","):
            terms += self._subject()
        return self._filtered(Claim.model_validate({"terms": terms, "shape" if name in SHAPES else "aggregate": name}))

    def _filtered(self, claim: Claim) -> Claim:
        filters = []
        while self.accept("where"):
            filters.append(self._test())
        return claim.model_copy(update={"where": tuple(filters)})

    def _test(self) -> Claim:
        claim = Claim(terms=self._subject())
        loose = all(term.kind != "column" for term in claim.terms)
        return (
            claim if loose and self.peek().text.lower() in (")", "where", "and", "or", "") else self._predicate(claim)
        )

    def _subject(self) -> tuple[Term, ...]:
        if self.peek().text.lower() in CLOCKS and self.peek(1).text == "(":
            hint = Term(text=CLOCKS[self.take().text.lower()], kind="hint")
            self.at += 1
            terms = self._name()
            self.expect(")")
            return (*terms, hint)
        return self._name()

    def _name(self) -> tuple[Term, ...]:
        if self.accept("~"):
            words = re.findall(r"`([^`]+)`|([^\s`]+)", self._text(empty=True))
            return tuple(Term(text=quoted or word, kind="literal" if quoted else "word") for quoted, word in words)
        if self.peek().kind != "name" or self.peek().text.lower() in KEYWORDS:
            self.fail("a column's name (in backticks if it has spaces)")
        return (Term(text=self.take().text.strip("`"), kind="column"),)

    def _predicate(self, claim: Claim) -> Claim:
        if self.accept("is"):
            negated = self.accept("not")
            self.expect("empty")
            return claim.model_copy(update={"level": "blank", "negated": negated})
        if self.accept("contains"):
            return _with_value(claim, self._text(), "literal")
        following = self.peek(1)
        if following.kind == "text" or following.text.lower() in ("true", "false"):
            if self.peek().text not in ("=", "==", "!="):
                self.fail("== or != before a text")
            negated = self._op() == "!="
            value = self._text() if following.kind == "text" else self.take().text.lower()
            return _with_value(claim, value, "value").model_copy(update={"negated": negated})
        if following.kind in ("number", "version") and self.peek(2).text != "*":
            return claim.model_copy(update={"bounds": (self._bound(),)})
        op, factor = self._op(), 1.0
        if self.peek().kind == "number":
            factor = self._quantity("==").value
            self.expect("*")
        return claim.model_copy(update={"relation": Relation(op=op, other=self._name(), factor=factor)})

    def _op(self) -> Op:
        if self.peek().kind != "op":
            self.fail("a comparison such as >=, == or contains")
        sign = self.take().text
        return cast(Op, "==" if sign == "=" else sign)

    def _bound(self) -> Bound:
        return self._quantity(self._op())

    def _quantity(self, op: Op) -> Bound:
        if self.peek().kind == "version":
            return Bound(op=op, value=version_number(self.take().text) or 0, unit="version")
        found = (
            re.fullmatch(r"(-?[\d.]+(?:e[-+]?\d+)?)(.*)", self.peek().text) if self.peek().kind == "number" else None
        )
        if not found or (found[2] and found[2].lower() not in units()):
            self.fail("a number, with or without a unit such as %, ms, s, m, h, d, MB or GB")
        self.at += 1
        apart = not found[2] and self.peek().text.lower() in units()
        unit, size = units().get((self.take().text if apart else found[2]).lower(), ("", 1.0))
        return Bound(op=op, value=float(found[1]) * size, unit=unit)

    def _text(self, empty: bool = False) -> str:
        if self.peek().kind != "text" or not (empty or self.peek().text[1:-1].strip()):
            self.fail("some text in quotes")
        quoted = self.take().text
        return re.sub(r"\\([\\\"])", r"\1", quoted[1:-1]) if quoted[0] == '"' else quoted[1:-1]


def _with_value(claim: Claim, text: str, kind: Literal["literal", "value"]) -> Claim:
    return claim.model_copy(update={"terms": (*claim.terms, Term(text=text, kind=kind, role="predicate"))})

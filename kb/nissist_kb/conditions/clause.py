"""Read one clause into the slots of a claim, whatever order its words come in."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from nissist_kb.conditions.tokens import Token
from nissist_kb.conditions.types import Aggregate, Bound, Claim, Op, Quantifier, Relation, Shape, Term, Window
from nissist_kb.conditions.vocabulary import concepts, is_state, kind, stem, units

_NOUNS = ("word", "literal", "hint")
_SKIPPED = ("filler", "degree", "article", "exact")
_LOOSE_ENDS = {"post_op", "when", "much", "rest", "except", "ours", "moved", "same"}
_AUXILIARIES = {"is", "are", "was", "were", "be", "do", "does", "did", "has", "have", "had", "will", "can"}
_DAY = 86_400
_DIRECTIONS = ("rising", "falling", "step_up", "step_down", "spike", "dip")
_CODE_NOUNS = frozenset(map(stem, "error response status code http exit".split()))


@dataclass
class Draft:
    """A claim in the making. It may still lean on its siblings for a subject, a number or a whole test."""

    terms: list[Term] = field(default_factory=list)
    quantifier: Quantifier = ""
    tally: list[Bound] = field(default_factory=list)
    aggregate: Aggregate = ""
    bounds: list[Bound] = field(default_factory=list)
    either: bool = False
    op: str = ""  # a comparison that has no number
    other: list[Term] = field(default_factory=list)
    factor: float = 1.0
    roughly: bool = False
    shapes: list[str] = field(default_factory=list)
    level: Literal["", "high", "low", "blank"] = ""
    window: Window | None = None
    change: bool = False
    per: float = 0.0
    last: int = 0
    tolerance: float = 0.0
    negated: bool = False
    marks: set[str] = field(default_factory=set)  # the tags and values of the words that fill no slot

    @property
    def nouns(self) -> list[Term]:
        return [term for term in self.terms if term.kind != "hint" and not term.inherited]

    @property
    def tests(self) -> bool:
        return bool(self.bounds or self.op or self.shapes or self.level or self.window)

    @property
    def counts(self) -> bool:
        return bool(self.quantifier or self.tally)

    def claim(self) -> Claim:
        relation = None
        if self.op:
            op = cast(Op, {"~": "==", "better": "<", "worse": ">", "outside": "!="}.get(self.op, self.op))
            roughly = self.roughly or self.op == "~"
            relation = Relation(op=op, other=tuple(self.other), factor=self.factor, roughly=roughly, tolerance=self.tolerance)
        return Claim(
            terms=tuple(self.terms),
            quantifier=self.quantifier,
            tally=tuple(self.tally),
            aggregate=self.aggregate,
            bounds=tuple(self.bounds),
            either=self.either,
            relation=relation,
            shape=one_shape(self.shapes),
            level=self.level,
            window=self.window,
            last=self.last,
            vague=not (self.tests or self.aggregate) and bool(self.marks & _LOOSE_ENDS),
            change=self.change,
            per=self.per,
            negated=self.negated,
        )


def one_shape(shapes: list[str]) -> Shape:
    """The shape that several words describe together: "a steady climb", "rose and fell", "jumped and stayed flat"."""
    said = set(shapes)
    if "spike" in said and "step_up" in said and shapes[-1] == "step_up":
        return "step_up"
    if said & {"rising", "step_up"} and said & {"falling", "step_down"} and "sawtooth" not in said:
        return "spike" if shapes[0] in ("rising", "step_up") else "dip"
    if said & {"falling", "step_down"} and "spike" in said and shapes[0] != "spike":
        return "dip"
    order = ("concentrated", "even", "sawtooth", "dip", "spike", "step_down", "step_up", "rising", "falling", "flat")
    return cast(Shape, next((shape for shape in order if shape in said), ""))


def read_clause(tokens: list[Token]) -> Draft:
    return _Reader(tokens).read()


class _Reader:
    """Walks the tokens once. Each tag has a method that fills a slot, and may take the tokens after it."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.at = 0
        self.draft = Draft()
        self.role = "subject"
        self.comparing = False  # nouns now name the other side of a comparison
        self.alternative = False

    def read(self) -> Draft:
        while self.at < len(self.tokens):
            token = self.tokens[self.at]
            if self._is_over(token):
                break
            self.at += 1
            getattr(self, f"_{token.tag}", self._mark)(token)
        return self.draft

    def _is_over(self, token: Token) -> bool:
        """Whether the test is complete, and what starts here is only what it leads to."""
        draft, rest = self.draft, self.tokens[self.at + 1 :]
        if not (draft.bounds or (draft.op and draft.other and "capacity" not in draft.marks)):
            return False
        if token.tag == "negation" and token.text not in ("not", "no longer") and token.value == "not":
            return True
        if any(t.tag in ("number", "literal", "quantifier", "time") or (is_state(t.text) and t.tag == "word") for t in rest):
            return False
        after_number = self.tokens[self.at - 1].tag == "number"
        has_object = token.tag == "word" and not concepts(token.text) and not self.comparing and [t.text for t in rest[:1]] in (["the"], ["a"], ["an"], ["its"], ["your"], ["our"])
        return token.tag == "negation" or has_object or (after_number and token.text == "the") or (token.tag == "verb" and len(rest) > 1)

    def _peek(self, skipping: tuple[str, ...] = ()) -> Token:
        return next((token for token in self.tokens[self.at :] if token.tag not in skipping), Token("", ""))

    def _take(self, skipping: tuple[str, ...] = ()) -> Token:
        token = self._peek(skipping)
        self.at = self.tokens.index(token, self.at) + 1
        return token

    def _mark(self, token: Token) -> None:
        self.draft.marks |= {token.tag, token.value, *(["ours"] if token.text in ("our", "your") else [])}

    def _add(self, text: str, term_kind: str) -> None:
        slots: dict[str, Any] = {"kind": term_kind, "role": self.role, "alternative": self.alternative}
        (self.draft.other if self.comparing else self.draft.terms).append(Term(text=text, **slots))
        self.alternative = False

    def _word(self, token: Token) -> None:
        if token.text in ("up", "down") and self.at > 1 and self.tokens[self.at - 2].tag == "word" and self.tokens[self.at - 2].text.endswith(("ing", "ed")) and not concepts(self.tokens[self.at - 2].text):
            return  # the particle of a verb: "racking up"
        amount = self._peek((*_SKIPPED, "op", "soft_op"))
        if token.text.lower() in ("up", "down") and (amount.text == "by" or amount.unit == "percent"):
            self.draft.shapes.append("rising" if token.text.lower() == "up" else "falling")
            self.draft.change = True
            return
        named = token.value == "capital" and (self.role == "predicate" or is_state(token.text))
        if any(letter.isalnum() for letter in token.text):
            self._add(token.text, "literal" if named else "word")

    def _literal(self, token: Token) -> None:
        self._add(token.text, "literal")

    def _hint(self, token: Token) -> None:
        self._mark(token)
        self._add(token.text, "hint")

    def _answer(self, token: Token) -> None:
        if token.text == "yes" and self.draft.terms:
            self._add("yes", "literal")

    def _filler(self, token: Token) -> None:
        self._mark(token)
        if token.text == "whose":
            self.role = "scope"

    def _multiplier(self, token: Token) -> None:
        self._number(token)

    def _join(self, token: Token) -> None:
        self.alternative = token.value in ("or", "comma", "and")
        if token.value == "with":
            self.role, self.comparing = "predicate", False

    def _verb(self, token: Token) -> None:
        if token.text in ("list", "report") and self.at > 1 and self._peek().tag in ("verb", ""):
            self._add(token.text, "hint")  # "the list is empty"
            return
        self._mark(token)
        if (self.at == 1 or self.comparing) and concepts(token.text) & {"read", "outbound", "inbound"} and self._peek().tag not in ("literal", "number"):
            self._add(token.text, "word")  # "Reads over 20 ms"
            return
        if token.text in _AUXILIARIES:
            self.draft.marks.add("auxiliary")
        if token.value == "share":
            self.draft.terms.append(Term(text="share", kind="hint"))
        if token.text in ("take", "takes", "took", "taking"):
            self.draft.terms.append(Term(text="took", kind="hint"))
        self.role, self.comparing = "predicate", False

    def _preposition(self, token: Token) -> None:
        self._mark(token)
        if token.text in ("than", "as", "compared to", "compared with", "relative to") and self.draft.op:
            self.comparing = True
        elif token.text in ("during", "after") and not self.comparing and (self.draft.tests or any(t.kind == "literal" for t in self.draft.terms)):
            # "...during the load test" says when to look, and the result is already of that time.
            self.at = next((at for at in range(self.at, len(self.tokens)) if self.tokens[at].tag in ("verb", "op", "shape", "number")), len(self.tokens))
        elif token.value == "when" and token.text in ("before", "after"):
            self._add(token.text, "word")
        elif token.text == "for" and (self.draft.bounds or self.draft.other) and self._peek(("op", "soft_op", "filler")).unit == "seconds":
            span = self._take(("op", "soft_op", "filler")).number  # "above 90% for 45 minutes"
            self.draft.window, self.draft.quantifier = Window(start=-span, end=0), self.draft.quantifier or "all"
        elif token.value != "of" and self.tokens[max(self.at - 2, 0)].tag != "verb":
            self.role = "scope"

    def _range(self, token: Token) -> None:
        if token.value == "between" and self._peek(_SKIPPED).tag == "number":
            self._quantity(self._take(_SKIPPED), "", between=True)
        elif token.value == "to" and self._peek().tag == "number" and [t.text for t in self.tokens[: self.at - 1]][-2:] in (["from", "there"], ["from", "that"]):
            self._quantity(self._take(), "<=")

    def _article(self, token: Token) -> None:
        if not self.draft.nouns and not self.draft.counts and not self.draft.tests:
            self.draft.marks.add("indefinite")

    def _negation(self, token: Token) -> None:
        if token.text == "nor":
            self.alternative = True
        elif token.value == "except" and token.text in ("instead of", "rather than") and self.draft.nouns:
            self.at = len(self.tokens)
        else:
            self.draft.negated = not self.draft.negated
            self._mark(token)
            if token.value == "except":
                self.role = "predicate"

    def _quantifier(self, token: Token) -> None:
        draft = self.draft
        if token.value == "all" and self._peek().tag == "number" and not self._peek().unit and self._peek().number > 1:
            self._take()  # "all three"
        if token.text == "no" and self.at == len(self.tokens) > 2 and self.tokens[-2].tag == "verb":
            self._add("no", "literal")  # "Data loss: no"
            return
        if self.comparing and token.value in ("all", "any"):
            return
        if token.value == "all" and draft.negated and not draft.terms and not draft.quantifier:
            draft.quantifier, draft.negated = "not_all", False
        elif token.value == "any" and draft.negated and "except" not in draft.marks:
            draft.quantifier, draft.negated = "none", False
        elif token.value == "none" and draft.quantifier and draft.nouns:
            draft.negated = True  # "every pod has no restarts"
        elif draft.quantifier in ("", "any") or (draft.quantifier == "several" and token.value == "not_all"):
            draft.marks.add(f"was {draft.quantifier}")
            draft.quantifier = cast(Quantifier, token.value)
        else:
            draft.marks.add(f"also {token.value}")
        if token.text in ("both", "neither", "either"):
            draft.marks.add("pair")

    def _exact(self, token: Token) -> None:
        self._mark(token)
        if token.value == "one" and not self.draft.tally:
            self.draft.tally = [Bound(op="==", value=1)]
            self._counted()
        elif token.value == "one" and self.draft.tally[0].value > 1:
            self.draft.bounds.append(Bound(op="==", value=1))
            self.role = "predicate"

    def _aggregate(self, token: Token) -> None:
        if not self.comparing and (not self.draft.aggregate or token.value == "top"):
            self.draft.aggregate = cast(Aggregate, token.value)
        if " " not in token.text:
            self._add(token.text, "hint")

    def _shape(self, token: Token) -> None:
        draft = self.draft
        if self._peek(_SKIPPED).text in ("by", "of", "at") and token.value in _DIRECTIONS and any(t.tag == "number" for t in self.tokens[self.at : self.at + 4]) and (token.value not in ("spike", "dip") or self._peek(_SKIPPED).text == "by"):
            draft.change = True
        elif self._peek(_SKIPPED).tag in ("op", "soft_op") or self._peek().text == "to":
            if token.value in ("rising", "falling", "spike", "dip", "step_up", "step_down", "moving"):
                self.role = "predicate"  # "climbs above 80" is a threshold
                draft.marks |= {"moved"} | ({"indefinite"} if token.value in ("spike", "dip") else set())
                return
        if token.value == "moving":
            draft.shapes.append("flat")
            draft.marks.add("moving")
            draft.negated = not draft.negated and draft.quantifier != "none"
            draft.quantifier = "" if draft.quantifier == "none" else draft.quantifier
        else:
            draft.shapes.append(token.value)
        if re.search("improv|better|recover|wors", token.text):
            draft.terms.append(Term(text="better", kind="hint"))  # which way that is depends on the measure

    def _level(self, token: Token) -> None:
        if not (self.draft.bounds or self.draft.op) or token.value == "blank":
            self.draft.level = cast(Literal["high", "low", "blank"], token.value)
        if token.value != "blank":
            self.draft.terms.append(Term(text=token.text, kind="hint"))

    def _capacity(self, token: Token) -> None:
        self._mark(token)
        self.draft.op, self.draft.other = token.value, [Term(text="limit", kind="hint")]

    def _bound(self, token: Token) -> None:
        op, value = token.value.split()
        if token.text == "ones" and self.tokens[max(self.at - 2, 0)].tag in ("word", "filler", "other"):
            return  # "the failing ones"
        self.draft.bounds.append(Bound(op=cast(Op, op), value=float(value)))

    def _time(self, token: Token) -> None:
        draft = self.draft
        if token.value in ("past", "future") and self._peek().unit == "seconds":
            span = self._take().number
            draft.window = Window(start=-span, end=0) if token.value == "past" else Window(start=0, end=span)
        elif token.value == "past" and self._peek().tag == "number":
            draft.last = int(self._take().number)
        elif token.value in ("expired", "valid"):
            draft.window = Window(end=0) if token.value == "expired" else Window(start=0)
            draft.terms.append(Term(text="expired", kind="hint"))
        elif token.value == "today":
            draft.window = Window(start=0, end=_DAY, calendar=True) if token.text == "today" else Window(start=-_DAY, end=0, calendar=True)
            draft.marks.add(token.text)
        elif token.value in ("ago", "ahead"):
            draft.terms.append(Term(text="ago" if token.value == "ago" else "until", kind="hint"))
        else:
            self._mark(token)

    def _factor(self, token: Token) -> None:
        if token.text == "twice" and not self._peek(("filler", "post_op")).tag:
            self._quantity(Token("number", "2", "2", 2, written=2), "")
            return
        self.draft.factor = token.number
        self.draft.op = self.draft.op or ">="
        self.comparing = self._peek().text != "as"

    def _soft_op(self, token: Token) -> None:
        following = self._peek(_SKIPPED)
        rest = self.tokens[self.at :]
        limit = any(t.text in kind("thresholds") or concepts(t.text) & {"limit", "baseline", "desired"} for t in rest)
        after_verb = self.tokens[max(self.at - 2, 0)].tag in ("verb", "filler", "degree")
        if following.tag in ("number", "factor", "pronoun", "") or limit or (after_verb and following.tag == "literal"):
            self._op(token)
        else:
            self.role = "scope"
            if token.text.startswith(("inside", "outside", "within")):
                self._add(token.text, "word")

    def _op(self, token: Token) -> None:
        draft = self.draft
        measure = next((word for word in token.text.split() if concepts(word) & {"age", "latency"}), "")
        if measure:
            draft.terms.append(Term(text=measure, kind="hint"))
        following = self._peek((*_SKIPPED, "range", "preposition") if token.value != "==" else _SKIPPED)
        if "behind" in token.text and (following.tag in ("number", "op", "soft_op")):
            self._add("behind", "word")  # "falls behind by 30 s"
            return
        after = self.tokens[self.at + 1 : self.at + 2]
        if token.text == "within" and following.unit == "percent" and after and after[0].value == "of":
            draft.op, draft.tolerance, self.comparing = "==", self._take().number / 100, True
            return
        if token.text == "within" and following.tag == "number" and after and after[0].value == "of" and not any("expiry" in concepts(t.text) for t in self.tokens):
            draft.marks.add("human")  # "within ten minutes of the deploy" is measured from something else
        pronoun = following.text in ("one", "two") and token.text.endswith("er") and token.tag == "op"  # "a younger one"
        if following.tag == "number" and not pronoun and not self._is_factor(following):
            self._quantity(self._take((*_SKIPPED, "range", "preposition")), token.value)
            return
        if draft.op and token.text.startswith("as "):
            self.comparing = True  # "twice as often as"
            return
        draft.op = token.value
        draft.roughly = draft.roughly or bool(draft.marks & {"much", "about"})
        draft.marks.add(f"said {token.text}")
        # In "a lower number" and "fewer are ready than desired" the nouns that come next are still the subject.
        bare = token.tag == "op" and " " not in token.text and token.text.endswith(("er", "more", "less", "same"))
        self.comparing = not (bare or (self.at == 1 and token.value in ("==", "!=") and " " not in token.text) or token.text in ("the same", "different", "matching", "mismatched", "similar"))
        if following.tag == "other" and following.value == "rest":
            self.comparing = False

    def _is_factor(self, number: Token) -> bool:
        """Whether the number multiplies something, as in "three times the baseline" and "half of the limit"."""
        rest = self.tokens[self.tokens.index(number, max(self.at - 1, 0)) + 1 :]
        if len(rest) > 1 and rest[0].text == "times":
            return rest[1].tag in (*_NOUNS, "filler", "op", "aggregate", "pronoun", "other") or rest[1].text == "as"
        usual = any(concepts(token.text) & {"baseline", "desired"} for token in rest[:4])
        if number.unit == "percent" and rest and rest[0].value == "of":
            return usual
        counted = len(rest) > 1 and (rest[1].text.endswith("s") or rest[1].text in ("time", "total", "fleet"))
        return number.value == "fraction" and bool(rest) and rest[0].text in ("the", "its", "as", "what", "that") and (usual or not counted)

    def _number(self, token: Token) -> None:
        previous = self.tokens[self.at - 2] if self.at > 1 else Token("", "")
        if token.text == "one" and (previous.text.endswith(("single", "every", "each", "any")) or previous.tag in ("aggregate", "other", "level", "pronoun") or (previous.tag == "op" and previous.text.endswith("er")) or previous.text in ("the", "which") or is_state(previous.text)):
            self.draft.marks.add("pronoun")
            return  # "the last one"
        if self._peek().value == "latest" and not token.unit and token.number > 1:
            self._take()
            self.draft.last = int(token.number)  # "the three most recent"
            return
        if token.text == "two" and previous.text in ("the", "these", "those"):
            return
        if self._is_factor(token):
            if self._peek().text == "times":
                self._take()
            self._factor(Token("factor", token.text, number=token.number / (100 if token.unit else 1)))
        else:
            self._quantity(token, "")

    def _quantity(self, number: Token, op: str, between: bool = False) -> None:
        """A number with its comparison: a threshold, or a count of whatever it stands before."""
        draft = self.draft
        previous = self.tokens[self.at - 2] if self.at > 1 else Token("", "")
        bounds, either = self._bounds(number, op, between)
        of_all = self._skip_total()
        if self._period() and (shapes := [t.value for t in self.tokens if t.tag == "shape" and t.value in _DIRECTIONS]):
            draft.change, draft.shapes = True, draft.shapes or shapes[:1]
        if number.unit == "percent" and self._peek().tag == "op" and self._peek().value in (">", "<") and len(bounds) == 1:
            self._as_factor(bounds[0])
            return
        following = self._peek(("filler",))
        if not op and all(bound.op == "==" for bound in bounds) and (_is_code(number, previous, following) or (either and _is_status(number.text))):
            for at, bound in enumerate(bounds):
                self.alternative = self.alternative or at > 0
                self._add(f"{bound.value:g}", "literal")
            return
        before_noun = following.tag in _NOUNS or following.value in ("of", "distinct") or following.text == "different"
        alone = not draft.terms and (following.tag == "verb" or bool(number.value)) and number.number > 0
        share = number.unit == "percent" and (following.value == "of" or (number.value == "fraction" and (before_noun or (alone and following.tag == "verb"))))
        if share:
            draft.terms.append(Term(text="share", kind="hint"))
        whole = all(bound.value >= 0 and bound.value % 1 == 0 for bound in bounds)
        if not draft.tally and (share or (whole and not bounds[0].unit and (before_noun or alone or of_all) and not self._named(previous))):
            draft.tally = bounds if not either else _span(bounds)
            draft.marks |= {"bare one"} if number.text == "one" and bounds == [_ONE] and not op else set()
            self._counted()
        else:
            draft.bounds += bounds
            draft.either = draft.either or either
            self.role = "predicate"
        self.comparing = False

    def _period(self) -> bool:
        """Take the "a day" of "10 GB a day"."""
        if self._peek().text == "points":
            self._take()
        rest = [token.text for token in self.tokens[self.at : self.at + 2]]
        if rest[:1] and self._peek().unit == "seconds" and self._peek().written == 1:
            self.draft.per = self._take().number
        elif len(rest) == 2 and rest[0] in ("per", "/", "each", "every") and units().get(rest[1], ("",))[0] == "seconds":
            self.draft.per = units()[rest[1]][1]
            self.at += 2
        return bool(self.draft.per)

    def _as_factor(self, bound: Bound) -> None:
        """ "More than 20% higher than" is more than 1.2 times."""
        sign = 1 if self._take().value == ">" else -1
        self.draft.factor = 1 + sign * bound.value / 100
        self.draft.op = {"==": ">="}.get(bound.op, bound.op).translate(str.maketrans("<>", "<>" if sign > 0 else "><"))
        self.comparing = True

    def _skip_total(self) -> bool:
        """Drop the 5 of "3 of the 5"."""
        rest = [token for token in self.tokens[self.at : self.at + 3] if token.tag != "filler"]
        if len(rest) > 1 and rest[0].value == "of" and rest[1].tag == "number" and not rest[1].unit:
            self.tokens.pop(self.tokens.index(rest[1], self.at))
            return True
        return False

    def _named(self, previous: Token) -> bool:
        """Whether the number just read is the value of the noun before it, as in "exit code 1 appears"."""
        return previous.tag in _NOUNS and self.role == "subject"

    def _counted(self) -> None:
        self.role = "counted"
        if self._peek().text == "different":
            self._take()

    def _bounds(self, low: Token, op: str, between: bool) -> tuple[list[Bound], bool]:
        rest = [*self.tokens[self.at : self.at + 2], Token("", ""), Token("", "")]
        link, high = rest[0], rest[1]
        if link.value == "to" and high.value in ("<", "<=") and [t.tag for t in self.tokens[self.at + 2 : self.at + 3]] == ["number"]:
            top = self.tokens[self.at + 2]
            self.at += 3
            return [_bound(op or ">=", low, top), _bound(high.value, top, low)], False
        if high.tag == "number" and (link.value == "to" or link.text == "up to" or (between and link.text == "and")):
            self.at += 2
            if op == "outside":
                return [_bound("<", low, high), _bound(">", high, low)], True
            return [_bound(op if op == ">" else ">=", low, high), _bound("<=", high, low)], False
        if high.tag == "number" and link.value in ("or", "comma", "and") and op in ("", "==") and not between:
            self.at += 2
            others, _ = self._bounds(high, "", between=False)
            return [_bound("==", low, high), *others], True
        # The comparison may come after the noun: "three restarts or more".
        after = next((i for i, token in enumerate(self.tokens[self.at :]) if token.tag not in _NOUNS), None)
        if after is not None and self.tokens[self.at + after].tag == "post_op" and op in ("", "==", ">=", "<="):
            said = self.tokens.pop(self.at + after)
            op = ">=" if said.text == "or faster" and low.unit == "bitrate" else said.value
            op = op + "=" if op in ("better", "worse") else op
        if op.startswith(("better", "worse")) and not low.unit and low.number >= 0:
            self.draft.marks.add("human")  # which way is better depends on what is measured
        if op == "~" or (not op and low.number and ("about" in self.draft.marks or self._said_around())):
            near = [low.number * 0.9, low.number * 1.1]
            return [Bound(op=">=", value=near[0], unit=low.unit), Bound(op="<=", value=near[1], unit=low.unit)], False
        if not op and (self.tokens[self.at - 2].text == "from" and self.at > 1 or "moved" in self.draft.marks) and low.number:
            op = ">="
        return [_bound(op or "==", low, low)], False

    def _said_around(self) -> bool:
        return self.at > 1 and self.tokens[self.at - 2].text in ("around", "about")


_ONE = Bound(op="==", value=1, written=1)


def _bound(op: str, number: Token, partner: Token) -> Bound:
    """The bound at a number, which takes its partner's unit in "70-85%"."""
    if op.startswith(("better", "worse")):
        # A percentage near 100 is a success rate; of anything else, less is better.
        more_is_better = (number.unit == "percent" and number.number >= 80) or number.number < 0 or number.unit == "bitrate"
        op = (">" if op.startswith("better") == more_is_better else "<") + ("=" if op.endswith("=") else "")
    size = partner.number / partner.written if not number.unit and partner.unit and partner.written else 1
    op = ">" if op == "outside" else op
    return Bound(op=cast(Op, op), value=number.number * size, unit=number.unit or partner.unit, written=number.written)


def _span(choices: list[Bound]) -> list[Bound]:
    values = [choice.value for choice in choices]
    return [Bound(op=">=", value=min(values)), Bound(op="<=", value=max(values))]


def _is_code(number: Token, previous: Token, following: Token) -> bool:
    """Whether a number is a label, as in "503 errors" and "HTTP 404"."""
    if number.unit or not _is_status(number.text):
        return False
    return stem(following.text) in _CODE_NOUNS or previous.text.lower() in ("http", "a", "an") or following.value == "capital"


def _is_status(text: str) -> bool:
    return len(text) == 3 and text.isdigit() and text[0] in "2345"

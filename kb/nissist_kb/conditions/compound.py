"""Read an outcome as clauses joined by "and" and "or"."""

from copy import copy
from dataclasses import dataclass, field

from nissist_kb.conditions.clause import Draft, read_clause
from nissist_kb.conditions.tokens import Names, Token, tokenize
from nissist_kb.conditions.types import Bound, Term
from nissist_kb.conditions.vocabulary import is_state, pattern, stem

_TESTS = ("op", "soft_op", "number", "bound", "shape", "level", "capacity", "factor", "time")
_NOUNS = ("word", "literal", "hint")


@dataclass
class Compound:
    """Any one of the groups holds, and a group holds when all of its clauses do."""

    groups: list[list[Draft]] = field(default_factory=list)
    negated: bool = False

    @property
    def drafts(self) -> list[Draft]:
        return [draft for group in self.groups for draft in group]


def read_compound(outcome: str, names: Names | None = None) -> Compound:
    opening = pattern(r"[\W_]*?(?:<preamble>\b[, ]+)*(?P<marker><conditional>|where|while|once|for|with|seeing)\s").match(outcome)
    text = outcome[opening.end() :] if opening else outcome
    tokens = tokenize(_without_asides(text), names)
    compound = Compound([[]], negated=bool(opening and opening["marker"].lower() == "unless"))
    previous: Draft | None = None
    for join, clause in _clauses(tokens):
        draft = read_clause(clause)
        if previous and _absorb(previous, draft, join):
            continue
        draft.negated ^= join == "unless"
        if join == "or":
            compound.groups.append([])
        compound.groups[-1].append(draft)
        previous = draft
    _share(compound.drafts)
    for draft in compound.drafts:
        _settle(draft)
    return compound


def _without_asides(text: str) -> str:
    """Drop what is in brackets, unless it is the only part with a number or a name in it."""
    asides = pattern(r"\s\((?:[^()`]|`[^`]*`)*\)")
    bare = asides.sub("", text)
    concrete = pattern(r"[`\"\d_]|\b(?:no|nothing|empty|zero)\b")
    if concrete.search(bare) or not concrete.search(text):
        return bare
    # "high (over 80%)": the vague word gives way to the number.
    return pattern(r"\b(?:too )?(?:high|low|large|small|slow|long|elevated|many|few|handful|several)\b").sub("", text)


def _clauses(tokens: list[Token]) -> list[tuple[str, list[Token]]]:
    """Cut at each conjunction that joins two statements, and not two nouns or the ends of a range."""
    clauses: list[tuple[str, list[Token]]] = [("", [])]
    for at, token in enumerate(tokens):
        current = clauses[-1][1]
        ahead = tokens[at + 1 :]
        right = ahead[: next((i for i, t in enumerate(ahead) if t.tag == "join" and t.value != "with"), len(ahead))]
        if token.text == "without" and any(t.tag in _TESTS for t in current):
            clauses.append(("and", [Token("negation", "not", "not")]))
        elif token.tag != "join" or not _joins_statements(token, current, right):
            current.append(token)
        elif current:
            later = next((t.value for t in ahead if t.value in ("and", "or") and t.tag == "join"), "and")
            clauses.append((later if token.value == "comma" else token.value, []))
    return [(join, clause) for join, clause in clauses if clause] or [("", [])]


def _joins_statements(join: Token, left: list[Token], right: list[Token]) -> bool:
    left_tags, right_tags = {t.tag for t in left}, {t.tag for t in right}
    if not left or not right:
        return True
    if join.value == "with":
        said = bool(left_tags & set(_TESTS)) and "number" not in {left[0].tag, left[-1].tag} - {left[-1].tag}
        return said and bool(right_tags & {*_TESTS, "quantifier"}) and left[-1].tag not in _NOUNS
    if left[-1].tag == "number" and right[0].tag == "number":
        between = len(left) > 1 and any(t.value == "between" for t in left[-3:])
        return not (between or ((join.value != "and" or len(left) == 1) and not (right_tags & {"verb", "post_op"} and left_tags & {"verb", "op", "soft_op"})))
    if join.value == "and" and left_tags <= {"number", "literal", "word"} and len(left) == 1 and right[0].tag == left[0].tag and ("verb" not in right_tags or "aggregate" in right_tags) and not right_tags & {"op", "soft_op", "shape", "level"} and (left[0].tag == "number" or "aggregate" in right_tags):
        return False  # "401 and 403 codes", "timeouts and resets dominate"
    if join.value in ("or", "comma") and left[-1].tag in _NOUNS:
        nouns_only = right_tags <= {*_NOUNS, "filler", "article", "preposition"}
        both_values = left[-1].tag == "literal" == right[0].tag and not right_tags & {*_TESTS}
        listed = both_values and ("verb" not in left_tags or "verb" not in right_tags)
        return not (listed or (nouns_only and (join.value == "or" or right[0].tag == "literal")))
    return True


def _absorb(previous: Draft, draft: Draft, join: str) -> bool:
    """Fold in a clause that only goes on describing the one before it."""
    if join == "or":
        return False
    if "concentrated" in previous.shapes and draft.bounds and not draft.nouns:
        previous.bounds = draft.bounds  # "in one build, say 80% or more"
        return True
    if previous.shapes and not draft.nouns and not draft.bounds and not draft.op:
        denied = draft.negated or draft.quantifier == "none"
        if denied and previous.shapes == ["spike"]:
            previous.shapes = ["step_up"]  # "spiked and never came back"
        elif not denied and not previous.negated:
            previous.shapes += draft.shapes
        return not previous.negated
    if previous.quantifier in ("most", "nearly_all") and draft.quantifier == "few":
        return True  # "mostly zeros, with the odd blip"
    if previous.quantifier in ("any", "several") and draft.quantifier == "not_all":
        previous.marks.add("not all")
        if not previous.tests and not previous.nouns:
            previous.terms, previous.bounds, previous.negated = draft.terms, draft.bounds, draft.negated
        return True
    if previous.bounds and draft.bounds and not draft.terms and not draft.negated and not previous.negated:
        previous.bounds += draft.bounds  # "above 5 but below 10"
        return True
    said_nothing = not (draft.terms or draft.tests or draft.counts or draft.negated or draft.aggregate)
    return (said_nothing and "human" not in draft.marks) or (draft.quantifier == "none" and "other" in draft.marks and not draft.nouns and not draft.tests)


def _share(drafts: list[Draft]) -> None:
    """Fill in what one clause leaves to its neighbour: "CPU and memory are high", "it is up but memory is not"."""
    for draft, following in reversed(list(zip(drafts, drafts[1:], strict=False))):
        bare = draft.terms and not draft.tests and not draft.tally and "verb" not in draft.marks
        if bare and not any(is_state(term.text) for term in draft.nouns) and "verb" in following.marks:
            if following.op in ("==", "!=", "~") and not following.other:
                following.other, following.terms = following.terms, draft.terms  # "A and B differ"
            if following.tests or any(t.role == "predicate" for t in following.terms):
                copy_test(following, draft)
                if "pair" in following.marks | draft.marks:
                    following.quantifier = draft.quantifier = ""
    for previous, draft in zip(drafts, drafts[1:], strict=False):
        if "verb" in draft.marks and not draft.tests and not any(t.role != "subject" for t in draft.terms):
            if draft.negated or not draft.nouns or "be" in draft.marks:
                negated = draft.negated
                copy_test(previous, draft)
                draft.negated = negated != previous.negated if not negated else not previous.negated
        if not any(term.role == "subject" for term in draft.nouns) and not draft.counts:
            draft.terms += inherited([term for term in previous.terms if term.role in ("subject", "counted")])
            if previous.quantifier in ("all", "most", "nearly_all"):
                draft.quantifier = previous.quantifier


def copy_test(source: Draft, draft: Draft) -> None:
    """Give the draft the source's test, and leave it its own subject."""
    for slot in ("bounds", "either", "change", "per", "tolerance", "op", "other", "factor", "roughly", "shapes", "level", "window", "negated"):
        setattr(draft, slot, copy(getattr(source, slot)))
    draft.terms += [term for term in source.terms if term.role == "predicate" and term not in draft.terms]


def inherited(terms: list[Term]) -> list[Term]:
    return [term.model_copy(update={"inherited": True}) for term in terms]


def _settle(draft: Draft) -> None:
    """Resolve the words whose meaning depends on the rest of the clause."""
    marks = draft.marks
    if draft.window and "moving" in marks:
        draft.shapes, draft.negated = [], not draft.negated  # "changed today" is when, and not a trend
    if "yesterday" in marks and "when" in marks:
        marks.add("human")  # "since yesterday" has no clear edge
    if draft.window and draft.window.calendar and (draft.op or draft.shapes or draft.bounds):
        # Beside a comparison, a day names a column or a row.
        days = [Term(text=day) for day in ("today", "yesterday") if day in marks]
        draft.window = None
        draft.other += days[-1:] if draft.op and not draft.other and days[-1].text == "yesterday" else []
        draft.terms += [day.model_copy(update={"kind": "hint"}) for day in days if day not in draft.other]
    if draft.bounds and draft.op and not draft.other and draft.factor == 1 and "rest" not in marks:
        draft.op = ""  # "from 3.5 up to that": the sibling that owns the other edge is the narrower
    if draft.shapes == ["even"] and draft.quantifier in ("several", "many"):
        draft.shapes, draft.aggregate, draft.quantifier = [], "distinct", "several"  # "spread over several nodes"
    one = bool(draft.tally) and max(bound.value for bound in draft.tally) <= 3 and draft.tally[-1].op in ("==", "<=")
    if "rest" in marks and not draft.op and (draft.bounds or draft.tally) and not draft.shapes:
        marks.add("human")  # it sets some rows against the rest, in a way that was not read
    if "rest" in marks and draft.op:
        draft.shapes = ["even" if draft.op in ("==", "~") else "concentrated"]
        draft.terms += draft.other
        draft.op, draft.other = draft.op if draft.factor != 1 else "", []
    elif draft.op == "==" and not draft.other and marks & {"said the same", "said same"} and draft.quantifier == "all" and any(term.role != "subject" for term in draft.terms):
        draft.op, draft.aggregate, draft.tally, draft.quantifier = "", "distinct", [Bound(op="==", value=1)], ""
    elif draft.op == "~" and not draft.other and draft.quantifier == "all":
        draft.shapes, draft.op = ["even"], ""
    elif one and not draft.tests and draft.quantifier == "all":
        draft.aggregate, draft.quantifier = "distinct", ""  # "one version throughout"
    elif one and not draft.bounds and (draft.aggregate == "top" or draft.quantifier in ("most", "nearly_all", "all")):
        draft.shapes, draft.aggregate = ["concentrated"], ""
    elif draft.quantifier == "none" and not draft.tests and (draft.aggregate == "top" or "also most" in marks):
        draft.shapes, draft.aggregate, draft.tally = ["concentrated"], "", []
    if draft.shapes:
        draft.negated ^= draft.quantifier == "none"
        draft.level = ""
        if draft.quantifier == "none" or "concentrated" in draft.shapes or "even" in draft.shapes:
            draft.quantifier = ""
    if draft.negated and "be" in marks and "indefinite" in marks and not draft.counts and all(t.role != "subject" for t in draft.terms):
        marks.discard("indefinite")  # "is not in a Ready state"
    if draft.negated and "see" in marks and "except" not in marks and not (draft.counts or draft.tests):
        if "indefinite" not in marks or not any(term.role == "subject" for term in draft.nouns):
            draft.quantifier, draft.negated = "none", False  # "does not show X"
    if "only" in marks and not draft.counts and not draft.tests and draft.nouns:
        draft.quantifier = "only"
    if "indefinite" in marks and not draft.counts and not draft.aggregate and not draft.shapes and draft.level != "blank":
        draft.quantifier = "any"
        marks.add("weak any")
    if any(stem(term.text) == "expir" for term in draft.terms) and draft.bounds and draft.bounds[0].op == "==":
        draft.bounds = [draft.bounds[0].model_copy(update={"op": "<="})] if draft.bounds[0].unit else draft.bounds

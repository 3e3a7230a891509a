"""Write a condition in the short form that `notation` reads."""

import re

from nissist_kb.conditions.notation import CLOCKS, KEYWORDS
from nissist_kb.conditions.quantities import version_text
from nissist_kb.conditions.types import OPPOSITE, Bound, Claim, Condition, Term, Unit
from nissist_kb.conditions.vocabulary import units

_SPELLINGS = {
    "percent": ("%",),
    "seconds": ("d", "h", "m", "s", "ms"),
    "bytes": ("TB", "GB", "MB", "KB", "B"),
    "cores": ("cores",),
    "bitrate": ("Gbps", "Mbps", "kbps", "bps"),
}


def write_condition(condition: Condition) -> str:
    """A taught condition reads back the same. One from prose keeps the guide's words, as in `~"error rate" > 5%`."""
    if condition.claim:
        return _claim(condition.claim)
    parts = [
        write_condition(part) if part.claim or part.kind in ("not", "unknown") else f"({write_condition(part)})"
        for part in condition.parts
    ]
    if condition.kind == "not":
        return f"not {parts[0]}"
    return f" {condition.kind} ".join(parts) if parts else condition.kind


def write_name(column: str) -> str:
    return column if re.fullmatch(r"[^\W\d][\w.]*%?", column) and column.lower() not in KEYWORDS else f"`{column}`"


def write_text(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def write_quantity(value: float, unit: Unit) -> str:
    """In the largest unit that the value is a whole number of."""
    if unit == "version":
        return f"v{version_text(value)}"
    names = _SPELLINGS.get(unit, ("",))
    sizes = {name: units().get(name.lower(), ("", 1.0))[1] for name in names}
    name = next((name for name in names if value and round(value / sizes[name], 9) % 1 == 0), names[-1])
    return f"{value / sizes[name]:.12g}{name}"


def _claim(claim: Claim) -> str:
    terms = [term for term in claim.terms if not term.inherited]
    where = "".join(f" where {_test(each, list(each.terms))}" for each in claim.where)
    if (
        claim.change
        or claim.last
        or claim.level in ("high", "low")
        or len(claim.bounds) > 1
        or (claim.window and claim.window.calendar)
    ):
        return _beyond(claim)
    if claim.shape:
        subjects = ", ".join(write_name(term.text) for term in terms) if _is_exact(terms) else _subject(terms)
        return "not " * claim.negated + f"{claim.shape}({subjects}{where})"
    if claim.aggregate not in ("", "distinct"):
        subject, predicate = _halves(claim, terms)
        return f"{claim.aggregate}({subject}{where}){predicate}" if predicate else "unknown"
    if claim.tally:
        function = claim.aggregate or ("share" if claim.tally[0].unit else "count")
        counted = (
            f"{function}({_subject(terms) if claim.aggregate else _test(claim, terms)}{where})" if terms else "rows"
        )
        return _each(counted, claim.tally, "and")
    if (
        claim.quantifier == "any"
        and [term.kind for term in terms] == ["literal"]
        and not (where or claim.negated or claim.bounds)
    ):
        return f"contains({write_text(terms[0].text)})"
    return f"{claim.quantifier}({_test(claim, terms)}{where})" if claim.quantifier else _test(claim, terms) + where


def _beyond(claim: Claim) -> str:
    """A range is written as two tests. The short form has no words for the rest."""
    if len(claim.bounds) < 2 or claim.change or claim.last:
        return "unknown"
    parts = [_claim(claim.model_copy(update={"bounds": (bound,)})) for bound in claim.bounds]
    return "(" + (" or " if claim.either else " and ").join(parts) + ")"


def _each(subject: str, bounds: tuple[Bound, ...], word: str) -> str:
    tests = [f"{subject} {bound.op} {write_quantity(bound.value, bound.unit)}" for bound in bounds]
    return tests[0] if len(tests) == 1 else "(" + f" {word} ".join(tests) + ")"


def _test(claim: Claim, terms: list[Term]) -> str:
    return "".join(_halves(claim, terms))


def _halves(claim: Claim, terms: list[Term]) -> tuple[str, str]:
    """What the claim is about, and what it says of that."""
    if claim.bounds:
        bound = claim.bounds[0]
        op = OPPOSITE[bound.op] if claim.negated else bound.op
        return _subject(terms), f" {op} {write_quantity(bound.value, bound.unit)}"
    if relation := claim.relation:
        factor = f"{relation.factor:.12g} * " * (relation.factor != 1)
        op = OPPOSITE[relation.op] if claim.negated else relation.op
        return _subject(terms), f" {op} {factor}{_subject(list(relation.other))}"
    if window := claim.window:
        ahead = (window.end or 0) > 0 or (window.end is None and (window.start or 0) >= 0)
        near = window.start is not None and window.end is not None
        span = max(abs(window.start or 0), abs(window.end or 0))
        op = "<=" if near != claim.negated else ">"
        return f"{'until' if ahead else 'age'}({_subject(terms)})", f" {op} {write_quantity(span, 'seconds')}"
    if claim.level == "blank":
        return _subject(terms), " is not empty" if claim.negated else " is empty"
    values = [term for term in terms if term.role == "predicate" and term.kind != "hint"]
    if len(values) != 1 or not (claim.negated or _is_exact(terms) or len(terms) > 1):
        return _subject(terms), ""
    sign = "!=" if claim.negated else "contains" if values[0].kind == "literal" and _is_exact(terms) else "=="
    text = values[0].text
    written = text if text in ("true", "false") and sign != "contains" else write_text(text)
    return _subject([term for term in terms if term not in values]), f" {sign} {written}"


def _is_exact(terms: list[Term]) -> bool:
    return any(term.kind == "column" for term in terms)


def _subject(terms: list[Term]) -> str:
    if not _is_exact(terms):
        return "~" + write_text(" ".join(f"`{term.text}`" if term.kind == "literal" else term.text for term in terms))
    name = write_name(terms[0].text)
    clock = next((function for function, hint in CLOCKS.items() if Term(text=hint, kind="hint") in terms), "")
    return f"{clock}({name})" if clock else name

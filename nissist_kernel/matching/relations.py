"""Check claims that compare one column with another, or one row with another."""

from collections.abc import Iterator

import numpy as np

from nissist_kb.conditions.types import Claim, Relation
from nissist_kb.conditions.vocabulary import concepts, kind
from nissist_kernel.matching.bind import Binding, bind, naming
from nissist_kernel.matching.changes import ends
from nissist_kernel.matching.columns import Column, Mask, Numbers
from nissist_kernel.matching.measures import Measure, measures
from nissist_kernel.matching.quantify import COMPARE, RowTest, quantify
from nissist_kernel.matching.shapes import check_trend
from nissist_kernel.matching.verdict import CannotTell, Verdict, agreed

_WORDS = {"<": "below", "<=": "at most", "==": "equal to", "!=": "different from", ">=": "at least", ">": "above"}


def comparison_words(op: str) -> str:
    return _WORDS[op]


def check_relation(claim: Claim, relation: Relation, binding: Binding, scope: Mask) -> Verdict:
    other = bind(relation.other, binding.sheet, binding.step, measuring=True)
    if any(value.rows.any() for value in other.values) and any(value.rows.any() for value in binding.values):
        return _between_rows(claim, relation, binding, other)
    verdicts = [_between_columns(claim, relation, pair, scope) for pair in _pairs(relation, binding, other)]
    if verdicts:
        return agreed(verdicts, "it is not clear which two columns are to be compared")
    first = any(term.text in ("first", "start", "beginning", "earliest") for term in relation.other)
    earlier = first or any("baseline" in concepts(term.text) for term in relation.other)
    if binding.sheet.clock and binding.sheet.size > 2 and not first and (earlier or not relation.other) and relation.factor == 1 and relation.op != "!=":
        shape = {">": "rising", ">=": "rising", "==": "flat"}.get(relation.op, "falling")
        return check_trend(claim.model_copy(update={"shape": shape}), binding, scope)
    if (earlier or (not relation.other and relation.factor != 1)) and (first or binding.sheet.size <= 2):
        measure, before, after, _ = ends(binding, scope, claim)
        passes, unknown = _compare(relation, np.array([after]), np.array([before]))
        evidence = f"{measure.name} went from {measure.show(before)} to {measure.show(after)}"
        return Verdict(None if unknown[0] else bool(passes[0]) != claim.negated, evidence, tests=frozenset({evidence}))
    if not relation.other and relation.op in ("==", "!=") and int(scope.sum()) > 1:
        return _all_alike(claim, relation, binding, scope)
    wanted = " ".join(term.text for term in relation.other)
    raise CannotTell(f"the result has no “{wanted}” to compare with" if wanted else "it is not clear what is compared", unread=True)


def gap(claim: Claim, binding: Binding) -> Measure | None:
    """The distance between two columns, for "a gap of over 1,000" or "two short". None if the claim is not about one."""
    own = [term for term in claim.terms if not term.inherited]
    words = [term for term in own if term.text.lower() in kind("gaps") and not any(naming(term.text, c) for c in binding.sheet.columns)]
    if not (words or (claim.relation and claim.relation.other)):
        return None
    other = bind(claim.relation.other if claim.relation else (), binding.sheet, binding.step, measuring=True)
    columns = [column for column in binding.sheet.columns if column.is_measure or column.times is not None]
    named = [column for column in columns if binding.own.get(column) and binding.own[column] > other.own.get(column, 0)]
    pair = [*named, *other.best([column for column in columns if other.own.get(column) and column not in named])]
    wanted = [column for column in columns if column.key in ("desired", "ready")]
    pair = pair if len(pair) == 2 else wanted if len(wanted) == 2 else columns
    sides = [column.numbers if column.times is None else column.times for column in pair]
    if len(pair) != 2 or not _alike(*pair) or sides[0] is None or sides[1] is None:
        if claim.relation:
            raise CannotTell("it is not clear which two columns the difference is between", unread=True)
        return None
    lead = (sides[0] - sides[1]) * (-1 if claim.relation and "<" in claim.relation.op else 1)
    values = lead if claim.relation and claim.relation.op not in ("==", "!=") else np.abs(lead)
    name = f"the gap between {pair[0].name} and {pair[1].name}"
    unit = "seconds" if pair[0].times is not None else pair[0].unit
    if claim.bounds[0].unit == "percent" != unit:
        return Measure(name, 100 * values / np.maximum(sides[0], sides[1]).clip(1e-9), pair[0], "percent")
    if claim.bounds[0].unit not in ("", unit):
        raise CannotTell(f"{name} is not in that unit", unread=True)
    return Measure(name, values, pair[0], unit if claim.bounds[0].unit else "")


def check_dominance(claim: Claim, binding: Binding, scope: Mask) -> Verdict | None:
    """ "Wait time makes up most of the total", "timeouts dominate", where each is a column. None for other claims."""
    if claim.aggregate != "top" and claim.quantifier not in ("most", "nearly_all"):
        return None
    numeric = [column for column in binding.sheet.columns if column.is_measure]
    own = [term for term in claim.terms if not term.inherited]
    subject = tuple(term for term in own if term.role == "subject" and term.kind != "hint")
    first, second = (bind(terms, binding.sheet, binding.step, measuring=True) for terms in (subject, tuple(t for t in own if t not in subject)))
    if not first.best(numeric) or (claim.aggregate != "top" and not second.own and scope.sum() > 1):
        first, second = second, first  # "most of the time goes to the database"
    parts = first.best([column for column in numeric if first.own.get(column)])
    others = [column for column in numeric if len(parts) == 1 and column is not parts[0] and _alike(column, parts[0])]
    if not others or any(column.is_text and binding.own.get(column) for column in binding.sheet.columns) or (scope.sum() > 1 and claim.aggregate != "top" and not any(second.own.get(c) for c in others)):
        return None
    sums = {column: float(np.sum(column.numbers[scope])) for column in [*parts, *others] if column.numbers is not None}
    if np.isnan(list(sums.values())).any():
        raise CannotTell("some of the values to compare are null")
    wholes = [column for column in others if "total" in column.parts or (claim.aggregate != "top" and second.own.get(column))]
    whole = sums[wholes[0]] if wholes else sum(sums.values())
    share = sums[parts[0]] / whole if whole else 0.0
    holds = None if 0.45 < share < 0.55 else (share > 0.5) != claim.negated
    return Verdict(holds, f"{parts[0].name} is {share:.0%} of {wholes[0].name if wholes else 'the sum'}", tests=frozenset({parts[0].name}))


def _pairs(relation: Relation, binding: Binding, other: Binding) -> Iterator[tuple[Column, Column]]:
    columns = binding.sheet.columns
    comparable = [c for c in columns if c.numbers is not None or c.times is not None or relation.op in ("==", "!=")]
    exact = [[column for column, fit in side.own.items() if fit >= 10] for side in (binding, other)]
    if all(exact):
        return iter([(exact[0][0], exact[1][0])])
    pairs = [(a, b) for a in comparable for b in comparable if a is not b and _alike(a, b)]
    if relation.other:
        pairs = [(a, b) for a, b in pairs if other.score(b) and not binding.contradicts(a) and not other.contradicts(b)]
        unnamed = not any(binding.score(a) for a, _ in pairs)
        if unnamed and any(column.is_measure and not other.own.get(column) for column in binding.own):
            pairs = []
        elif unnamed:
            pairs = [(a, b) for a, b in pairs if len(binding.unknown) < 2 and not binding.own.get(b, 0) > other.own.get(b, 0) - 0.3 > 0 and (a.concepts & {"used", "current"} or len(pairs) == 1)]
        elif limited := [(a, b) for a, b in pairs if "limit" in b.concepts and "limit" not in a.concepts]:
            pairs = limited if any("limit" in concepts(term.text) for term in relation.other) else pairs
        scores = [binding.score(a) + other.score(b) + 0.1 * binding.score(b) + 0.05 * len(a.stems & b.stems) for a, b in pairs]
    elif relation.op in ("==", "!="):
        pairs = [(a, b) for a, b in pairs if columns.index(a) < columns.index(b)]
        pairs = [(a, b) for a, b in pairs if (binding.score(a) and binding.score(b)) or a.stems & b.stems or (len(pairs) == 1 and a.is_measure)]
        scores = [binding.score(a) + binding.score(b) for a, b in pairs]
    else:
        pairs = [(a, b) for a, b in pairs if binding.own.get(a, 0) > binding.own.get(b, 0) and (binding.hinted.get(b) or len(pairs) == 2)]
        scores = [2 * binding.own[a] + binding.hinted.get(b, 0) for a, b in pairs]
    return (pair for pair, score in zip(pairs, scores, strict=True) if score > max(scores) - 0.04)


def _alike(first: Column, second: Column) -> bool:
    return (first.numbers is None, first.times is None, first.unit) == (second.numbers is None, second.times is None, second.unit)


def _compare(relation: Relation, left: Numbers, right: Numbers) -> tuple[Mask, Mask]:
    """The rows that pass, and those too near the line for "about" or "far" to settle."""
    right = right * relation.factor
    unknown = np.isnan(left) | np.isnan(right)
    if relation.tolerance:
        return np.abs(left - right) <= relation.tolerance * np.abs(right), unknown
    if not relation.roughly:
        return COMPARE[relation.op](left, right), unknown
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where(left == right, 1.0, np.minimum(left, right) / np.maximum(left, right))
    if relation.op in ("==", "!="):
        return (ratio >= 0.85) == (relation.op == "=="), unknown | ((ratio < 0.85) & (ratio > 0.7))
    ahead = COMPARE[relation.op](left, right)
    return ahead & (ratio <= 0.6), unknown | (ahead & (ratio > 0.6) & (ratio < 0.8))


def _says(relation: Relation) -> str:
    size = "" if relation.factor == 1 else f" {relation.factor:g} times"
    return ("about " if relation.op == "==" else "well ") * relation.roughly + _WORDS[relation.op] + size


def _between_columns(claim: Claim, relation: Relation, pair: tuple[Column, Column], scope: Mask) -> Verdict:
    first, second = pair
    left, right = (column.numbers if column.numbers is not None else column.times for column in pair)
    if left is not None and right is not None:
        passes, unknown = _compare(relation, left, right)
    else:
        same = (first.series.astype(str).str.lower() == second.series.astype(str).str.lower()).to_numpy(dtype=bool)
        passes, unknown = same == (relation.op == "=="), first.blank | second.blank
    row = int(np.argmax(scope))
    single = f"{first.name} is {first.text(row)} and {second.name} is {second.text(row)}" if scope.sum() == 1 else ""
    limited = "limit" in second.concepts
    usual = "all" if relation.op == "==" or (limited and "<" in relation.op) else "any" if relation.op == "!=" or limited or "desired" in second.concepts and relation.op == "<" else ""
    test = RowTest(passes, unknown, f"{first.name} {_says(relation)} {second.name}", usual, single=single)  # type: ignore[arg-type]
    return quantify(claim, test, scope)


def _between_rows(claim: Claim, relation: Relation, binding: Binding, other: Binding) -> Verdict:
    sides = [np.all([value.rows for value in side.values if value.rows.any()], axis=0) for side in (binding, other)]
    if [int(side.sum()) for side in sides] != [1, 1] or (sides[0] & sides[1]).any():
        raise CannotTell("the result does not have exactly one row for each side of the comparison")
    for column, fit in other.own.items():
        binding.own[column] += fit
    verdicts = []
    for measure in measures(binding):
        left, right = (measure.values[side] for side in sides)
        passes, unknown = _compare(relation, left, right)
        first, second = (" ".join(value.term.text for value in side.values) for side in (binding, other))
        evidence = f"{measure.name} is {measure.show(left[0])} for {first} and {measure.show(right[0])} for {second}"
        verdicts.append(Verdict(None if unknown[0] else bool(passes[0]) != claim.negated, evidence, rows=sides[0], tests=frozenset({evidence + relation.op})))
    return agreed(verdicts, "it is not clear which column is to be compared")


def _all_alike(claim: Claim, relation: Relation, binding: Binding, scope: Mask) -> Verdict:
    """ "The versions differ": one column, compared down its rows."""
    named = binding.best([column for column in binding.sheet.columns if column.key != "name"])
    verdicts = []
    for column in named:
        if column.blank[scope].any():
            raise CannotTell(f"{column.name} is null in some rows")
        count = len(np.unique(column.codes[scope]))
        if relation.roughly and column.numbers is not None:
            values = column.numbers[scope]
            passes, unknown = _compare(relation, values.min(keepdims=True), values.max(keepdims=True))
            holds = None if unknown[0] else bool(passes[0]) != claim.negated
        else:
            holds = ((count == 1) == (relation.op == "==")) != (claim.negated or claim.quantifier in ("not_all", "none"))
        verdicts.append(Verdict(holds, f"{column.name} has {count} different {'value' if count == 1 else 'values'}"))
    if not verdicts:
        raise CannotTell("it is not clear what is compared", unread=True)
    return agreed(verdicts, "it is not clear which column is to be compared")

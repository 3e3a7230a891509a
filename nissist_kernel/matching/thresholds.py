"""Check claims that hold a measure against a number, or a time against a window."""


import numpy as np

from nissist_kb.conditions.types import Bound, Claim, Quantifier, Window
from nissist_kb.conditions.vocabulary import concepts, plain_levels
from nissist_kernel.matching.bind import Binding, naming
from nissist_kernel.matching.columns import Column, Mask, Numbers, show_quantity
from nissist_kernel.matching.measures import Measure, is_deadline, measures
from nissist_kernel.matching.quantify import COMPARE, RowTest, quantify
from nissist_kernel.matching.relations import comparison_words, gap
from nissist_kernel.matching.rows import leading_rows, weights
from nissist_kernel.matching.verdict import CannotTell, Verdict, agreed

_AGGREGATES = {"max": np.max, "min": np.min, "avg": np.mean, "median": np.median, "sum": np.sum}
_AGGREGATE_WORDS = {"max": "highest", "min": "lowest", "avg": "average", "median": "median", "sum": "total"}


def check_bounds(claim: Claim, binding: Binding, scope: Mask, counted: bool = False) -> Verdict:
    """`counted` is for "more than 5 errors", which may be said of each row or of their sum."""
    if len({bound.unit for bound in claim.bounds if bound.value}) > 1 or (len(claim.bounds) > 1 and not claim.either and any(bound.op == "==" for bound in claim.bounds)):
        raise CannotTell("it is not clear what each of the numbers is of", unread=True)
    verdicts = []
    claim = claim.model_copy(update={"quantifier": "all"}) if claim.last and not (claim.quantifier or claim.aggregate or claim.tally) else claim
    difference = gap(claim, binding)
    for measure in [difference] if difference else measures(binding, next((bound for bound in claim.bounds if bound.unit), claim.bounds[0])):
        rows = scope & ~measure.column.series.isna().to_numpy() if binding.sheet.kind == "fields" else scope
        if binding.sheet.keyed and measure.column.parts[-1] == "value" and rows.sum() > 1:
            raise CannotTell("the result lists several metrics, and none is clearly the one meant", unread=True)
        verdicts.append(_of_measure(claim, measure, binding, rows))
        if counted and rows.sum() > 1 and not (claim.quantifier or claim.aggregate or measure.column.unit) and claim.bounds[0].value > 1:
            verdicts.append(_of_measure(claim.model_copy(update={"aggregate": "sum"}), measure, binding, rows))
    return agreed(verdicts, f"{verdicts[0].evidence}, but it could also be read so that {verdicts[-1].evidence}")


def _of_measure(claim: Claim, measure: Measure, binding: Binding, scope: Mask) -> Verdict:
    aggregate = claim.aggregate if claim.quantifier in ("", "none") and not claim.tally else ""
    if measure.column.is_label and aggregate in ("top", "worst"):
        scope, aggregate = leading_rows("top", binding, scope, measure.column), ""
    elif aggregate in ("latest", "first"):
        newest = measure.column.times is not None and not is_deadline(measure.column)
        scope, aggregate = (scope, "min") if newest and aggregate == "latest" else (leading_rows(aggregate, binding, scope), "")
    elif aggregate in ("top", "worst", "best"):
        aggregate = "min" if aggregate != "top" and (aggregate == "worst") == measure.more_is_better else "max"
    elif aggregate == "avg" and "avg" in measure.column.concepts and not binding.sheet.clock:
        aggregate = ""
    if aggregate not in _AGGREGATES or scope.sum() == 1:
        return quantify(claim, _row_test(claim, measure, binding, scope), scope)
    values = measure.values[scope]
    if np.isnan(values).any():
        raise CannotTell(f"{measure.name} is null in {int(np.isnan(values).sum())} of {len(values)} rows")
    value = float(_AGGREGATES[aggregate](values))  # type: ignore[operator]
    test = _row_test(claim, measure, binding, scope)
    holds = bool(_passes(claim, measure, np.array([value]))[0]) != (claim.negated or claim.quantifier == "none")
    rows = scope & (measure.values == value) if aggregate in ("max", "min") else None
    evidence = f"the {_AGGREGATE_WORDS[aggregate]} {measure.name} is {measure.show(value)}"
    return Verdict(holds, evidence, rows=rows, tests=frozenset({test.says}), edge=None if claim.negated else test.edge)


def _passes(claim: Claim, measure: Measure, values: Numbers) -> Mask:
    each = [COMPARE[bound.op](np.round(values, 9), round(measure.limit(bound), 9)) for bound in claim.bounds]
    return np.asarray(np.any(each, axis=0) if claim.either else np.all(each, axis=0))


def _row_test(claim: Claim, measure: Measure, binding: Binding, scope: Mask) -> RowTest:
    limits = [
        ("" if bound.op == "==" else comparison_words(bound.op) + " ") + measure.show(measure.limit(bound))
        for bound in claim.bounds
    ]
    first = claim.bounds[0]
    upward = ">" in first.op
    one_sided = len(claim.bounds) == 1 and first.op not in ("==", "!=")
    passes = _passes(claim, measure, measure.values)
    return RowTest(
        passes,
        np.isnan(measure.values),
        f"{measure.name} {(' or ' if claim.either else ' and ').join(limits)}",
        _usual(claim, measure, binding, passes[scope]),
        weights(binding, measure.column) if measure.column.is_label else None,
        f"{measure.name} is {measure.show(measure.values[np.argmax(scope)])}",
        (f"{measure.name} {upward}", measure.limit(first) * (1 if upward else -1)) if one_sided else None,
    )


def _usual(claim: Claim, measure: Measure, binding: Binding, passes: Mask) -> Quantifier:
    """One bad row is a finding, while "fine" is said of them all. A series that is now and then bad is neither."""
    first = claim.bounds[0]
    if measure.column.is_label:
        return "any" if first.op != "==" or first.value not in (0, 200) else "all"
    if first.op == "==":
        return "all" if first.value == 0 and not measure.more_is_better and measure.column.concepts & {"error", "restart", "drop", "lag", "timeout"} else ""
    if len(claim.bounds) > 1 or (binding.sheet.clock and measure.column is not binding.sheet.clock and first.value and not any(c.is_text and len(c.texts) > 1 for c in binding.sheet.columns)):
        return ""
    if measure.column.times is not None and not is_deadline(measure.column):
        return ""
    if any(c.is_text and naming(t.text, c) and not t.text.endswith("s") for t in claim.terms if t.role == "subject" and t.kind == "word" and not t.inherited for c in binding.sheet.columns):
        return ""  # "the replica", when there are several
    return "any" if (first.op != "<" and first.op != "<=") != measure.more_is_better else "all"


def check_level(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    """ "High" and "low" have a plain meaning only at the ends of a percentage, or at zero."""
    verdicts = []
    aged = any(term.text in ("stale", "fresh") for term in claim.terms if not term.inherited)
    for measure in measures(binding, Bound(op=">", value=1, unit="seconds") if aged else None):
        values = measure.values
        floor, ceiling = plain_levels(measure.unit or measure.column.unit, measure.column.concepts | ({"age"} if measure.unit == "seconds" else set()))
        high, low = values >= ceiling, values <= floor
        if (~high & ~low)[scope].all():
            raise CannotTell(f"the guide does not say what counts as {claim.level} for {measure.name}")
        single = f"{measure.name} is {measure.show(values[np.argmax(scope)])}"
        test = RowTest(high if claim.level == "high" else low, ~high & ~low, f"{claim.level} {measure.name}", single=single)
        verdicts.append(quantify(claim, test, scope))
    return agreed(verdicts, "it is not clear which column is meant")


def window_test(window: Window, binding: Binding) -> RowTest:
    """The rows whose time, or age, lies in the window."""
    column, offsets = _offsets(window, binding)
    if window.calendar:
        days = (offsets + binding.step.now % 86_400) // 86_400 * 86_400
        passes = (days >= (-np.inf if window.start is None else window.start)) & (days < (window.end or 0))
        return RowTest(passes, np.isnan(offsets), f"{column.name} on that day", "any", single=f"{column.name} is {column.text(0)}")
    start = -np.inf if window.start is None else window.start
    end = np.inf if window.end is None or (window.end == 0 and window.start is not None) else window.end
    edges = [show_quantity(abs(edge or 0), "seconds") for edge in (window.start, window.end)]
    if window.start is None:
        says = f"more than {edges[1]} ago" if window.end else "in the past"
    elif window.end is None:
        says = f"more than {edges[0]} ahead" if window.start else "in the future"
    else:
        says = f"in the next {edges[1]}" if window.end > 0 else f"in the last {edges[0]}"
    single = f"{column.name} is {show_quantity(abs(offsets[0]), 'seconds')} {'ahead' if offsets[0] > 0 else 'ago'}"
    passes = (offsets >= start) & (offsets <= end)
    past = (window.end or 0) <= 0 and window.end is not None
    edge = (f"the age of {column.name} {window.start is None}", -end if window.start is None else start) if past else None
    return RowTest(passes, np.isnan(offsets), f"{column.name} {says}", "any", single=single if len(offsets) == 1 else "", edge=edge)


def _offsets(window: Window, binding: Binding) -> tuple[Column, Numbers]:
    columns = [c for c in binding.sheet.columns if c.times is not None or (c.unit == "seconds" and c.concepts & {"age", "expiry", "free"})]
    ahead = (window.start is not None and window.start >= 0 and not window.calendar) or any("expiry" in concepts(term.text) for term in binding.terms if not term.inherited)
    columns = [c for c in columns if is_deadline(c) == ahead] or [c for c in columns if c.times is not None and (len(columns) == 1 or not ahead)]
    columns = binding.best(columns) or columns
    if not columns:
        raise CannotTell("the result has no times to check that by", unread=True)
    if len(columns) > 1 and all(column.times is not None for column in columns):
        raise CannotTell(f"it is not clear whether {columns[0].name} or {columns[1].name} is meant", unread=True)
    column = min(columns, key=lambda column: column.times is None)
    if column.times is not None:
        return column, column.times - binding.step.now
    assert column.numbers is not None
    return column, column.numbers if is_deadline(column) else -column.numbers


def as_bounds(claim: Claim) -> Claim:
    """The claim with its count read as a threshold on a column."""
    return claim.model_copy(update={"bounds": claim.tally, "tally": ()})


def above_zero(claim: Claim) -> Claim:
    return claim.model_copy(update={"bounds": (Bound(op=">", value=0),)})

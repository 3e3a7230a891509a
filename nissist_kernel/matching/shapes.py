"""Check claims about a trend, or about how something is spread over a group."""

import numpy as np

from nissist_kb.conditions.types import Claim, Term
from nissist_kb.conditions.vocabulary import concepts, kind
from nissist_kernel.matching.bind import Binding, naming
from nissist_kernel.matching.columns import Column, Mask, Numbers
from nissist_kernel.matching.measures import Measure, measures
from nissist_kernel.matching.quantify import COMPARE, enough
from nissist_kernel.matching.series import Fits, spread, trend
from nissist_kernel.matching.verdict import CannotTell, Verdict, agreed

_MOST_SERIES = 50


def check_trend(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    verdicts = [_trend_of(claim, measure, binding, scope) for measure in measures(binding)]
    return agreed(verdicts, "the columns move differently, and the guide does not say which is meant")


def _trend_of(claim: Claim, measure: Measure, binding: Binding, scope: Mask) -> Verdict:
    if measure.more_is_better and Term(text="better", kind="hint") in claim.terms:
        claim = claim.model_copy(update={"shape": "falling" if claim.shape == "rising" else "rising"})
    verdicts = []
    for rows in _series(binding, scope):
        values = measure.values[rows]
        if np.isnan(values).mean() > 0.25 or np.isnan(values[-1]):
            raise CannotTell(f"{measure.name} has gaps, which hide its shape")
        values = values[~np.isnan(values)]
        if len(values) < 3:
            raise CannotTell(f"{len(values)} values of {measure.name} cannot show a trend", unread=True)
        evidence = f"{measure.name} goes from {measure.show(values[0])} to {measure.show(values[-1])}"
        if values.max() > max(values[0], values[-1]):
            evidence += f", with a peak of {measure.show(values.max())}"
        verdicts.append(_fitting(claim, trend(values), evidence, measure.name))
    if len(verdicts) > 1 and (claim.quantifier or claim.tally) and all(v.holds is not None for v in verdicts):
        count = sum(bool(verdict.holds) for verdict in verdicts)
        holds, loose = enough(claim.quantifier, claim.tally, count, len(verdicts))
        return Verdict(holds, f"{count} of {len(verdicts)} series of {measure.name} have that shape", loose)
    return agreed(verdicts, f"the result holds several series of {measure.name}, and they move differently")


def _series(binding: Binding, scope: Mask) -> list[np.typing.NDArray[np.intp]]:
    """The rows of each series, in time order."""
    sheet, rows = binding.sheet, np.flatnonzero(scope)
    groups = [column for column in sheet.columns if column.is_text and len(column.texts) > 1]
    if sheet.clock is None or sheet.clock.times is None:
        first = sheet.columns[0]
        ordered = first.numbers is not None or all(text[:1].isdigit() for text in first.texts[:20])
        if not ordered and not set(first.parts) & {"time", "hour", "day", "date", "week", "bin", "sample", "run", "window"} and sheet.kind == "table":
            raise CannotTell("the result has no times, so it shows no trend", unread=True)
        return [rows[np.argsort(first.numbers[rows], kind="stable")] if first.numbers is not None and len(sheet.columns) > 1 and "ago" not in first.parts and not binding.score(first) else rows]
    rows = rows[np.argsort(sheet.clock.times[rows], kind="stable")]
    if (np.diff(sheet.clock.times[rows]) > 0).all():
        return [rows]
    if not groups or len(groups[0].texts) > _MOST_SERIES:
        raise CannotTell("the result has several rows for one time")
    return [rows[groups[0].codes[rows] == code] for code in np.unique(groups[0].codes[rows])]


def _fitting(claim: Claim, fits: Fits | None, evidence: str, name: str) -> Verdict:
    if fits is None:
        return Verdict(None, f"{evidence}, which is no clear shape")
    verdict = Verdict(claim.shape in fits, evidence, fits.get(claim.shape, False), tests=frozenset({f"{name} {claim.shape}"}))
    related = {"falling": "dip", "rising": "spike"}.get(claim.shape)
    if claim.negated and related in fits:
        return Verdict(None, evidence, unread=True)  # "it never fell", of a series that fell and rose again
    return verdict.negated() if claim.negated else verdict


def check_spread(claim: Claim, binding: Binding, scope: Mask) -> Verdict:
    group = grouping(binding)
    leaders = int(max((bound.value for bound in claim.tally if not bound.unit), default=2 if claim.quantifier == "few" else 1))
    verdicts = []
    for name, amounts in group_amounts(group, binding, scope):
        present = np.flatnonzero(~np.isnan(amounts))
        top = int(np.nanargmax(amounts))
        if len(present) < 2 and name != "rows":
            raise CannotTell(f"the result has only one {group.name}, so there is nothing to compare it with")
        fits = spread(amounts[present], leaders if claim.shape == "concentrated" else 2) if len(present) > 1 else {"concentrated": False}
        if shares := [bound for bound in claim.bounds + claim.tally if bound.unit == "percent" and claim.shape == "concentrated"]:
            share = 100 * np.sort(amounts[present])[-leaders:].sum() / np.nansum(amounts)
            fits = {"concentrated": False} if COMPARE[{"==": ">="}.get(shares[0].op, shares[0].op)](share, shares[0].value) else {}
        elif claim.bounds and len(present) > 1:  # "15 degrees hotter than the rest"
            first, second = np.sort(amounts[present])[::-1][:2]
            fits = {"concentrated": False} if first - second >= (claim.bounds[0].written or claim.bounds[0].value) else {}
        if claim.relation and len(present) > 1:
            far = amounts[top] > claim.relation.factor * np.sort(amounts[present])[-2]
            fits = {"concentrated": False} if far else {"even": False}
        evidence = f"{group.texts[top]} has {amounts[top]:,.6g} of {np.nansum(amounts):,.6g} {name}, over {len(present)} values of {group.name}"
        verdict = _fitting(claim, fits, evidence, name)  # type: ignore[arg-type]
        verdicts.append(Verdict(verdict.holds, evidence, verdict.loose, rows=group.codes == top, tests=verdict.tests))
    return agreed(verdicts, "the columns are spread differently, and the guide does not say which is meant")


def grouping(binding: Binding) -> Column:
    """The column whose values the claim sets against each other."""
    keys = [c for c in binding.sheet.columns if c.is_text or (c is binding.sheet.columns[0] and c.key.endswith("id"))]
    if named := binding.best([column for column in keys if binding.own.get(column) or binding.hinted.get(column, 0) > 0.3]):
        return named[0]
    things = [term.text for term in binding.left if concepts(term.text) & kind("things") or term.role == "counted"]
    anonymous = [column for column in keys if column.key in ("name", "id") or any(naming(thing, Column(text, column.series)) for thing in things for text in column.texts[:1])]
    if things and not anonymous and not (len(keys) == 1 and (binding.step.mentions(things[0]) or keys[0].concepts & {"host", "pod"}) and keys[0].concepts <= {"host", "pod"}):
        raise CannotTell(f"the result is not split by {things[0]}", unread=True)
    keys = anonymous or binding.best(keys) or keys
    if len(keys) != 1 and not (keys and len(keys[0].texts) == binding.sheet.size):
        raise CannotTell("it is not clear what the rows should be grouped by", unread=True)
    return keys[0]


def group_amounts(group: Column, binding: Binding, scope: Mask) -> list[tuple[str, Numbers]]:
    """For each reading of the measure, its amount in each group. Rows of events are counted."""
    scope = scope & (group.codes >= 0)
    if not scope.any():
        raise CannotTell(f"{group.name} has no values")
    counts = np.bincount(group.codes[scope], minlength=len(group.texts)).astype(float)
    numeric = [column for column in binding.sheet.columns if column.is_measure]
    tallies = [column for column in numeric if binding.own.get(column) or "count" in column.concepts]
    if not numeric or (counts.max() > 1 and not tallies):
        return [("rows", np.where(counts > 0, counts, np.nan))]
    found = []
    for measure in measures(binding):
        if np.isnan(measure.values[scope]).any():
            raise CannotTell(f"{measure.name} is null in some rows")
        sums = np.bincount(group.codes[scope], measure.values[scope], minlength=len(group.texts))
        found.append((measure.name, np.where(counts > 0, sums / measure.column.size, np.nan)))
    return found


def check_distinct(claim: Claim, group: Column, binding: Binding, scope: Mask) -> Verdict:
    """ "Only one region", "several tenants": a group with a mere trickle beside a flood counts only loosely."""
    try:
        amounts = group_amounts(group, binding, scope)[0][1]
    except CannotTell:
        amounts = np.where(np.bincount(group.codes[scope & (group.codes >= 0)], minlength=len(group.texts)), 1.0, np.nan)
    total = int((~np.isnan(amounts)).sum())
    if not total:
        raise CannotTell(f"{group.name} has no values")
    count, notable = int((amounts > 0).sum()), int((amounts > np.nanmax(amounts) / 10).sum())
    holds, loose = enough(claim.quantifier, claim.tally, count, total)
    evidence = f"the result has {count} {'value' if count == 1 else 'different values'} of {group.name}"
    if enough(claim.quantifier, claim.tally, notable, total)[0] != holds:
        holds, loose = not holds, True
        evidence += f", of which {notable} {'has' if notable == 1 else 'have'} more than a trickle"
    verdict = Verdict(holds, evidence, loose and notable != count, rows=group.rows_with(amounts > np.nanmax(amounts) / 10), tests=frozenset({group.name}), reach=int(claim.quantifier == "all"))
    return verdict.negated() if claim.negated else verdict

"""Which rows lead a result, and how many things each row stands for."""

import numpy as np

from nissist_kb.conditions.vocabulary import kind
from nissist_kernel.matching.bind import Binding
from nissist_kernel.matching.columns import Column, Mask, Numbers
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.verdict import CannotTell


def weights(binding: Binding, tested: Column | None) -> Numbers | None:
    """The count beside each value in a result that is already summed up. None if the rows are the things."""
    sheet = binding.sheet
    if tested is None or sheet.kind != "table":
        return None
    counts = [c for c in sheet.columns if c.is_measure and c is not tested and c.truths is None]
    named = [column for column in counts if binding.own.get(column) and column.unit in ("", "percent")]
    if any(column.is_text and column is not tested and binding.own.get(column) for column in sheet.columns):
        return None  # "most locations fail" counts locations
    summed = len(tested.texts) == sheet.size and not sheet.clock and sum(c.is_text for c in sheet.columns) == 1
    plain = [c for c in counts if not c.unit and ("count" in c.concepts and not c.concepts & {"restart", "retry"} or summed or c.concepts & {"request", "error"} and len(counts) == 1)]
    chosen = named or binding.best(plain) or plain or (counts if summed else [])
    return chosen[0].numbers if chosen else None


def leading_rows(aggregate: str, binding: Binding, scope: Mask, tested: Column | None = None) -> Mask:
    """The rows that "latest", "first", "top" or "highest" picks out."""
    sheet, rows = binding.sheet, np.flatnonzero(scope)
    if len(rows) < 2:
        return scope
    order = np.arange(sheet.size, dtype=float)
    if aggregate == "first" or (tested is None and any(term.text == "top" for term in binding.terms) and not binding.own):
        return np.asarray(order == rows[0])
    if aggregate == "latest":
        if sheet.clock is not None and sheet.clock.times is not None:
            return _highest(sheet.clock.times, scope, sheet.clock.name)
        age = next((c for c in sheet.columns if c.unit == "seconds" and (c.concepts & {"age"} or c.key == "lastseen")), None)
        return _highest(-age.numbers, scope, age.name) if age and age.numbers is not None else np.asarray(order == rows[-1])
    numeric = [column for column in sheet.columns if column.is_measure and column is not tested and column.truths is None]
    if (times := [c for c in sheet.columns if c.times is not None]) and any(t.text == "oldest" for t in binding.terms) and not any(binding.score(c) for c in numeric):
        assert times[0].times is not None
        return _highest(-times[0].times, scope, times[0].name)
    named = binding.best([column for column in numeric if binding.score(column) > 0.1])
    if aggregate == "top" and tested is not None and not (named and len(tested.texts) == sheet.size):
        amounts = weights(binding, tested)
        if amounts is None and len(tested.texts) == sheet.size and len(numeric) == 1:
            amounts = numeric[0].numbers
        sums = np.bincount(tested.codes[scope] + 1, None if amounts is None else np.nan_to_num(amounts[scope]), len(tested.texts) + 1)
        leaders = _highest(sums[tested.codes + 1].astype(float), scope, tested.name)
        if len(np.unique(tested.codes[leaders])) > 1:
            raise CannotTell(f"no one {tested.name} is the most common")
        return leaders
    chosen = named or numeric
    if len(chosen) != 1 or chosen[0].numbers is None:
        raise CannotTell("it is not clear what the rows are ranked by", unread=True)
    wanted = bool(chosen[0].concepts & kind("wanted"))
    lowest = aggregate == "min" or (aggregate in ("worst", "best") and (aggregate == "worst") == wanted)
    return _highest(-chosen[0].numbers if lowest else chosen[0].numbers, scope, chosen[0].name)


def latest_rows(count: int, sheet: Sheet, scope: Mask) -> Mask:
    rows = np.flatnonzero(scope)
    if sheet.clock is not None and sheet.clock.times is not None:
        rows = rows[np.argsort(sheet.clock.times[rows], kind="stable")]
    if len(rows) < count:
        raise CannotTell(f"the result has fewer than {count} rows")
    return np.isin(np.arange(sheet.size), rows[-count:])


def _highest(values: Numbers, scope: Mask, name: str) -> Mask:
    if np.isnan(values[scope]).any():
        raise CannotTell(f"{name} is null in some rows")
    return np.asarray(scope & (values == values[scope].max()))

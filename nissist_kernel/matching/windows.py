"""Which rows lie in a stretch of time: "in the last 15 minutes", "today", "already expired"."""

import numpy as np

from nissist_kb.conditions.types import Window
from nissist_kb.conditions.vocabulary import concepts
from nissist_kernel.matching.binding import Binding, quoted
from nissist_kernel.matching.columns import Column, Numbers, show_quantity
from nissist_kernel.matching.naming import WHOLE
from nissist_kernel.matching.quantify import RowTest
from nissist_kernel.matching.verdict import CannotTell

_DAY = 86_400


def window_test(window: Window, binding: Binding) -> RowTest:
    if window.start == window.end == 0:
        return _spanning_now(binding)
    column, offsets = _offsets(window, binding)
    start, unknown = -np.inf if window.start is None else window.start, np.isnan(offsets)
    single = f"{column.name} is {_span(offsets[0])} {'ahead' if offsets[0] > 0 else 'ago'}" if len(offsets) == 1 else ""
    if window.calendar:
        days = offsets + binding.step.now % _DAY
        passes = (days >= start) & (days < (window.end or 0))
        return RowTest(passes, unknown, f"{column.name} on that day", "any", single=single)
    # "The last hour" takes in a row that is stamped a moment ahead of the incident's clock.
    end = np.inf if window.end is None or (window.end == 0 and window.start is not None) else window.end
    past = window.end is not None and window.end <= 0
    edge = (
        (f"the age of {column.name} {window.start is None}", -end if window.start is None else start) if past else None
    )
    passes = (offsets >= start) & (offsets <= end)
    return RowTest(passes, unknown, f"{column.name} {_words(window)}", "any", single=single, edge=edge)


def _spanning_now(binding: Binding) -> RowTest:
    """The rows whose stretch of time, such as a maintenance window, has begun and not ended."""
    times = [column for column in binding.sheet.columns if column.is_time]
    starts, ends = ([column for column in times if edge in column.concepts] for edge in ("start", "end"))
    if not len(starts) == len(ends) == 1:
        raise CannotTell("the result does not show one start and one end", unread=True)
    start, end, now = starts[0].amounts, ends[0].amounts, binding.step.now
    says = f"now between {starts[0].name} and {ends[0].name}"
    return RowTest((start <= now) & (now <= end), np.isnan(start + end), says, "any")


def _span(seconds: float) -> str:
    return show_quantity(abs(seconds), "seconds")


def _words(window: Window) -> str:
    if window.start is None:
        return f"more than {_span(window.end)} ago" if window.end else "in the past"
    if window.end is None:
        return f"more than {_span(window.start)} ahead" if window.start else "in the future"
    return f"in the next {_span(window.end)}" if window.end > 0 else f"in the last {_span(window.start)}"


def _offsets(window: Window, binding: Binding) -> tuple[Column, Numbers]:
    """The column of times or ages that is meant, and each row's seconds from now."""
    times = [column for column in binding.sheet.columns if column.is_time]
    ages = [c for c in binding.sheet.measures if c.unit == "seconds" and c.concepts & {"age", "expiry", "free"}]
    ages = [c.last_time for c in binding.named(binding.sheet.measures) if c.last_time] or ages
    expires = any("expiry" in concepts(term.text) for term in binding.terms if not term.inherited)
    ahead = expires or (window.start is not None and window.start >= 0 and not window.calendar)
    columns = [c for c in times + ages if c.is_deadline == ahead] or (
        times if len(times + ages) == 1 or not ahead else []
    )
    spelt = [column for column in times if binding.own.get(column, 0) >= WHOLE]
    columns = spelt or [column for column in columns if not binding.contradicts(column)]
    columns = binding.best(columns) or columns
    if window.end == 0 and len(latest := [column for column in columns if "end" in column.concepts]) == 1:
        columns = latest  # of FirstSeen and LastSeen, the last says whether it was seen lately
    if not columns:
        raise CannotTell("the result has no times to check that by", unread=True)
    if len(columns) > 1 and all(column in times for column in columns):
        raise CannotTell(f"it is not clear whether {columns[0].name} or {columns[1].name} is meant", unread=True)
    column = columns[0]
    if len(times) > 1 and binding.unknown and not binding.own.get(column):
        raise CannotTell(f"it is not clear which time {quoted(binding.unknown)} is about", unread=True)
    if column in times:
        return column, column.amounts - binding.step.now
    return column, column.amounts if column.is_deadline else -column.amounts

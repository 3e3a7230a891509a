"""Whether a query looked at the time of the incident, without which its empty result means nothing."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from nissist_kb.syntax import kql_tokens
from nissist_kernel.agents.clock import STAMP, read_span, read_stamp

# An alert that fired this morning may still be firing; one from last week was pasted to look back at it.
STILL_GOING = timedelta(hours=6)
_SLACK = timedelta(minutes=5)

_SPAN = r"\d+(?:\.\d+)?[dhms]"
_MOMENT = rf"""(?:\w+\(\s*)*["']?(?:{STAMP}|ago\(\s*{_SPAN}\s*\)|now\(\s*-?\s*(?:{_SPAN})?\s*\))["']?(?:\s*\))*"""
_MOMENT += rf"(?:\s*[+-]\s*(?:\w+\()?{_SPAN}\b\)?)*"
_RANGE = re.compile(rf"(?<!!)\bbetween\s*\(?\s*({_MOMENT})\s*(?:\.\.|and)\s*({_MOMENT}|{_SPAN})", re.I)
_FROM = re.compile(rf"(?:>=?|\s-g[et]|-(?:start|since|from|after)[\w-]*[= ])\s*({_MOMENT}|(?<=since[= ]){_SPAN})", re.I)
_UNTIL = re.compile(rf"(?:<=?|\s-l[et]|-(?:end|until|to|before)[\w-]*[= ])\s*({_MOMENT})", re.I)
_ON = re.compile(rf"==\s*({_MOMENT})", re.I)
_LET = re.compile(rf"\blet\s+(\w+)\s*=\s*({_MOMENT}|{_SPAN})\s*;")


def misses_incident(language: str, code: str, now: datetime, started: datetime | None) -> str:
    """Why the code's time window cannot contain the incident, or "" if it can or there is none."""
    began = min(started or now, now)
    windows = list(_windows(_spelled_out(code) if language == "kusto" else code, now))
    reasons = [_miss(start, end, began, now) for start, end in windows]
    return reasons[0] if reasons and all(reasons) else ""


def misses_data(query: str, now: datetime, periods: Iterable[tuple[datetime, datetime]]) -> str:
    """Why the query's time window holds none of these periods of the data, or "". It stops at the first that fits."""
    windows = list(_windows(_spelled_out(query), now))
    missed: list[datetime] = []
    for first, last in periods if windows else ():
        if any((start or last) <= last and first <= (end or first) for start, end in windows):
            return ""
        missed += [first, last]
    if not missed:
        return ""
    return (
        f"The data runs from {_shown(min(missed))} to {_shown(max(missed))}, and none of it is in the query's time "
        "window, so an empty result proves nothing. Export newer data, or move the clock."
    )


def _miss(start: datetime | None, end: datetime | None, began: datetime, now: datetime) -> str:
    mend = "so an empty result proves nothing."
    if end and end < began - _SLACK:
        return f"Its time window ends at {_shown(end)}, before the incident at {_shown(began)}, {mend}"
    if start and start > now + _SLACK:
        return f"Its time window opens at {_shown(start)}, after the incident's clock at {_shown(now)}, {mend}"
    if start and start > began + STILL_GOING:
        return (
            f"Its time window opens at {_shown(start)}, long after the incident began at {_shown(began)}, {mend} "
            "Move the clock back if the incident is over."
        )
    return ""


def _windows(code: str, now: datetime) -> Iterator[tuple[datetime | None, datetime | None]]:
    """An end that counts back from now is left open: `LastSeen < ago(1h)` and last week's baseline are meant."""
    for first, last in _RANGE.findall(code):
        start, length = _start(first, now), read_span(last)
        yield start, start + length if start and length and _is_fixed(first) else _end(last, now)
    for day in _ON.findall(code):
        if (start := _end(day, now)) is not None:
            yield start, start + timedelta(days=1)
    starts = [moment for text in _FROM.findall(code) if (moment := _start(text, now))]
    ends = [moment for text in _UNTIL.findall(code) if (moment := _end(text, now))]
    if starts or ends:
        # With more starts than ends, some part of the query runs up to the present.
        yield min(starts, default=None), max(ends) if ends and len(ends) >= len(starts) else None


def _start(text: str, now: datetime) -> datetime | None:
    """`Expires > now() + 30d` looks ahead on purpose."""
    moment = _moment(text, now)
    return moment if moment and (_is_fixed(text) or moment <= now) else None


def _end(text: str, now: datetime) -> datetime | None:
    return _moment(text, now) if _is_fixed(text) else None


def _is_fixed(text: str) -> bool:
    return bool(re.search(STAMP, text))


def _moment(text: str, now: datetime) -> datetime | None:
    written = re.search(STAMP, text)
    moment = read_stamp(written[0]) if written else now
    if moment is None or not 1000 < moment.year < 9000:
        return None
    for sign, amount in re.findall(rf"(\+?)[\s(a-z]*({_SPAN})\b", text[written.end() :] if written else text):
        span = read_span(amount) or timedelta()
        moment += span if sign else -span
    return moment + timedelta(days="endofday" in text)


def _spelled_out(query: str) -> str:
    """The query without comments, and with each time that a `let` names put where it is used."""
    for token in reversed(kql_tokens(query)):
        if token.kind == "comment":
            query = query[: token.start] + query[token.end :]
    while declared := _LET.search(query):
        rest = re.split(rf"\b{declared[1]}\b", query[declared.end() :])
        query = query[: declared.start()] + declared[2][:200].join(rest)
    return query


def _shown(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"

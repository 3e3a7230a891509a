"""Read a moment as people and alerting tools write it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from nissist_kb.errors import NissistError

STAMP = r"\d{4}-\d\d-\d\d(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?)?"

_UNIT = r"d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|w(?:eeks?)?"
_AMOUNT = re.compile(rf"(\d{{1,9}}(?:\.\d+)?) ?({_UNIT}) ?", re.I)
_IN_WORDS = re.compile(r"\b(half )?(?:an?|one) (?=minute|hour|day|week)", re.I)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_OFFSET = re.compile(r"([+-]) ?(.+)|(.+) ago|ago\((.+)\)")
_TIME_OF_DAY = re.compile(r"(today |yesterday )?(?:at )?(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?")
_SPELLED_OUT = [
    f"{day} {hour}"
    for day in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y")
    for hour in ("%H:%M%z", "%H:%M:%S%z", "%I:%M %p%z", "%I:%M:%S %p%z")
]


def read_time(text: str, now: datetime) -> datetime:
    """A moment from ISO 8601, "14:05" (the last time that it was), "-2h" or "20 minutes ago". UTC unless it says."""
    words = " ".join(text.lower().split())
    with suppress(ValueError, OverflowError):
        if words == "now":
            return now
        if moment := read_stamp(text) or _time_of_day(words, now):
            return moment
        if (offset := _OFFSET.fullmatch(words)) and (span := read_span(offset[2] or offset[3] or offset[4])):
            return now + span if offset[1] == "+" else now - span
    raise NissistError(
        f"Cannot read {text[:60]!r} as a time. Write 2026-03-05T14:05Z, 14:05 or -2h; "
        "a time is in UTC unless it ends in an offset such as +01:00."
    )


def read_stamp(text: str) -> datetime | None:
    """A whole date, with or without a time, in UTC. None if it is ambiguous, as 03/04/2026 or "9:00 CST" is."""
    text = re.sub(r"(?<=[+-]\d{4}) [A-Z]{3,4}(?: m=\S+)?$", "", text.strip())  # Go prints the zone twice.
    text = re.sub(r" ?\(?(?:UTC|GMT|Z)\)?(?=$|[+-])", "", text, flags=re.I)
    if re.fullmatch(r"1\d{9}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    text = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", text)
    if re.fullmatch(STAMP, text, re.I):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(re.sub(r"(?<=[T ])(?=\d:)", "0", re.sub(r" (?=[+-])", "", text.upper())))
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    text = re.sub(r" (?=[+-])", "", re.sub(r",| at\b", "", text))
    for spelling in _SPELLED_OUT if re.search(r"\d{4} \d\d?:\d\d", text) else ():
        with suppress(ValueError):
            zoned = text if re.search(r"[+-]\d\d:?\d\d$", text) else f"{text}Z"
            return datetime.strptime(zoned, spelling).astimezone(UTC)
    return None


def read_span(text: str) -> timedelta | None:
    """A length of time such as "90s", "1h30m", "2 days" or "half an hour"."""
    text = _IN_WORDS.sub(lambda found: "0.5 " if found[1] else "1 ", text)
    if not text.strip() or _AMOUNT.sub("", text.strip()):
        return None
    seconds = sum(float(amount) * _SECONDS[unit[0].lower()] for amount, unit in _AMOUNT.findall(text))
    return timedelta(seconds=seconds) if seconds < timedelta(days=365 * 200).total_seconds() else None


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _time_of_day(words: str, now: datetime) -> datetime | None:
    if not (found := _TIME_OF_DAY.fullmatch(words)):
        return None
    day, hour, minute, second, half, zone = found.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half and int(hour) <= 12 else int(hour)
    local = now.astimezone(datetime.strptime(zone if zone and zone[0] in "+-" else "Z", "%z").tzinfo)
    moment = local.replace(hour=hours, minute=int(minute), second=int(second or 0), microsecond=0)
    earlier = day == "yesterday " or (not day and moment > now)
    return (moment - timedelta(days=earlier)).astimezone(UTC)

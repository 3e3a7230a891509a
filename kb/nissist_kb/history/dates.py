"""The day of an incident, however it is spelled."""

import datetime
import re
from collections.abc import Sequence

from dateutil import parser

from nissist_kb.errors import NissistError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_PLAIN = re.compile(
    rf"(?<!\d)20\d\d[-/.]\d\d?[-/.]\d\d?(?!\d)|\b\d\d?(?:st|nd|rd|th)?[ /-]{_MONTH},?[ /-](?:20)?\d\d\b"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?,? 20\d\d\b|^20\d{{6}}(?!\d)",
    re.I,
)
_NUMERIC = re.compile(r"(?<![\d./-])(\d\d?)([/.-])(\d\d?)\2((?:20)?\d\d)(?![\d/-])")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


def find_date(text: str) -> datetime.date | None:
    """The first date in a text that can be read in only one way."""
    for found in _PLAIN.finditer(text):
        try:
            return parser.parse(found[0]).date()
        except (ValueError, OverflowError):
            continue
    return None


def read_dates(cells: Sequence[str]) -> list[datetime.date | None]:
    """A column of dates. Whether the day or the month comes first is settled by the column as a whole."""
    numeric = [found for cell in cells if not find_date(cell) and (found := _NUMERIC.search(cell))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in numeric)
    month_first = any(int(found[3]) > 12 for found in numeric)
    if day_first == month_first and (unclear := [found[0] for found in numeric if int(found[1]) != int(found[3])]):
        raise NissistError(f"The date {unclear[0]} could have the day or the month first. Export dates as 2026-03-05.")
    return [find_date(cell) or _counted(cell) or _numeric(cell, day_first) for cell in cells]


def _counted(cell: str) -> datetime.date | None:
    if found := re.fullmatch(r"(\d{10})(?:\d{3}|\.\d+)?", cell):
        return datetime.datetime.fromtimestamp(int(found[1]), datetime.UTC).date()
    if found := re.fullmatch(r"([3-6]\d{4})(?:[.,]\d+)?", cell):
        return _SPREADSHEET_EPOCH + datetime.timedelta(int(found[1]))
    return None


def _numeric(cell: str, day_first: bool) -> datetime.date | None:
    found = _NUMERIC.search(cell)
    try:
        return parser.parse(found[0], dayfirst=day_first).date() if found else None
    except ValueError as error:
        raise NissistError(f"{cell} is not a date. Export dates as 2026-03-05.") from error

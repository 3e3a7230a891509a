"""Find the header and the rows in a file as a person, a portal or a spreadsheet saved it."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from nissist_kb.text import text_of

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
_FENCE = re.compile(r"```\w*")
_UNIT = re.compile(r"(?i)[(\[]\D*[)\]]|[-%]|[mµn]?s|min|[kmgt]i?b|utc|count|units?|")
_SUMMARY = re.compile(r"(?i)(?:grand |sub)?totals?:?|sum")

Row = tuple[int, list[str]]  # a line number, and the cells


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are still text."""

    columns: dict[str, list[str]]
    lines: list[int]  # where each row is in the file
    separator: str = ","
    texts: set[str] = field(default_factory=set)  # columns that the file itself marks as text


def _text(path: Path) -> str:
    text = text_of(path)
    if "\0" in text:
        raise ValueError("it is not text. Save it as CSV, in UTF-8.")
    return text.replace("\xa0", " ") if path.suffix.lower() in (".csv", ".tsv") else text


def _rows(text: str, separator: str, limit: int | None = None) -> list[Row]:
    csv.field_size_limit(2**30)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=not limit)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in islice(reader, limit)]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}. Check the quotes there.") from None
    return [row for row in rows if any(row[1]) and not _FENCE.fullmatch(row[1][0])]


def _fit(text: str, separator: str) -> tuple[bool, float, int]:
    """How well a separator divides the rows: into several columns, evenly, and into how many."""
    widths = [len(cells) for _, cells in _rows(text, separator, _SAMPLE_ROWS)]
    if not widths:
        return False, 0, 0
    width, count = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))
    return width > 1, count / len(widths), width


def read_sheet(path: Path) -> Sheet:
    """Raises ValueError, with the line and the mend, for a file that cannot be read with certainty."""
    text = _text(path)
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text[: 2**20], candidate))
    rows = _rows(text, separator)
    if not rows:
        raise ValueError("it is empty. It needs at least a header row.")
    start = _header_index(rows[:_SAMPLE_ROWS])
    header = rows[start][1]
    body = _without_footer([row for row in rows[start + 1 :] if row[1] != header], header)
    if len(body) > 1 and all(map(_UNIT.fullmatch, body[0][1])) and _names_units(body[0][1], body[1][1]):
        del body[0]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise ValueError(
                f"line {line} has more cells than the header. Put quotes around cells that hold {separator!r}."
            )
        cells += [""] * (len(header) - len(cells))
    columns: dict[str, list[str]] = {}
    for index, title in enumerate(header):
        values = [cells[index] for _, cells in body]
        # The Azure portal adds the time zone to a column's name.
        name = title.removesuffix(" [UTC]") or f"Column{index + 1}"
        if name.lower() in map(str.lower, columns):
            raise ValueError(f"line {rows[start][0]} has two columns named {name}. Rename one.")
        if title or any(values):
            columns[name] = values
    return Sheet(columns, [line for line, _ in body], separator)


def _names_units(cells: list[str], below: list[str]) -> bool:
    above_numbers = [value[:1] in "+-0123456789" for cell, value in zip(cells, below, strict=False) if cell.strip("-")]
    return bool(above_numbers) and all(above_numbers)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _header_index(rows: list[Row]) -> int:
    """The first row that is about as full as the table, which a title or a note above it is not."""
    counts = Counter(_filled(cells) for _, cells in rows)
    usual = max(counts, key=lambda count: (counts[count], count))
    for index, (line, cells) in enumerate(rows[:-1]):
        next_line, next_cells = rows[index + 1]
        is_full = _filled(cells) >= usual or (not cells[0] and _filled(cells) == usual - 1 > 0)
        is_padded_title = cells[0] and _filled(cells) == 1 < min(len(cells), _filled(next_cells))
        is_note = cells[0].startswith("# ") or is_padded_title
        is_set_apart = next_line > line + 1 and (_filled(cells) < _filled(next_cells) or not cells[0].isidentifier())
        if is_full and not is_note and not (is_set_apart and _filled(cells) <= 2 and _is_header(next_cells)):
            return index
    return len(rows) - 1


def _is_header(cells: list[str]) -> bool:
    return all(re.fullmatch(r"[^\W\d][\w ]*|", cell) for cell in cells)


def _without_footer(body: list[Row], header: list[str]) -> list[Row]:
    """Drop a spreadsheet's row of totals, and notes that stand apart below the table."""
    while len(body) > 1:
        (previous, above), (line, cells) = body[-2:]
        is_note = _filled(cells) == 1 < _filled(header) and (line > previous + 1 or len(cells) == 1) and " " in cells[0]
        is_total = _SUMMARY.fullmatch(cells[0]) and (_filled(cells) < _filled(above) or above[0][:1].isdigit())
        if not is_note and not is_total:
            break
        body.pop()
    return body


def read_json_lines(path: Path) -> Sheet:
    records, lines = [], []
    for number, line in enumerate(io.StringIO(_text(path), newline=None), 1):
        if line.strip():
            try:
                records.append(dict(**json.loads(line)))
            except (ValueError, TypeError):
                raise ValueError(f"line {number} is not a JSON object. Write one object on each line.") from None
            lines.append(number)
    if not records:
        raise ValueError("it is empty, so its columns are unknown. Use a CSV file with a header row.")
    names = dict.fromkeys(name for record in records for name in record)
    values = {name: [record.get(name) for record in records] for name in names}
    texts = {name for name in names if {type(value) for value in values[name]} - {type(None)} == {str}}
    return Sheet({name: list(map(_cell, values[name])) for name in names}, lines, texts=texts)


def _cell(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)

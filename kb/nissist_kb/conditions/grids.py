"""Read a Markdown table of "what you see" and "what to do" as branches."""

import re

from nissist_kb.conditions.cues import instructs, likeness
from nissist_kb.conditions.passage import Piece, Span
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.vocabulary import pattern

Rows = list[list[str]]

_KEY = re.compile(r"\d|^\W*(?:any|yes|no|true|false)\W*$", re.I)  # a cell that is plainly a test


def decision_rows(prose: str, table: Piece) -> list[Span]:
    """A branch for each row. Sample output and tables of reference have none."""
    header, *lines = re.compile(r"[^\r\n]+").finditer(prose, table.start, table.end)
    headings = [re.sub(r"[*`]", "", cell) for cell in _cells(header[0])]
    lines = [line for line in lines[1:] if len(_cells(line[0])) == len(headings)]
    rows = [_cells(line[0]) for line in lines]
    leading = _leading_columns(headings, rows)
    if not leading:
        return []
    seen = _tested_columns(headings[:leading], [row[:leading] for row in rows])
    return [
        Span(
            _outcome([headings[at] for at in seen], _spelt_out(row, rows, seen)),
            _consequence([cell for at, cell in enumerate(row) if at not in seen]),
            *line.span(),
        )
        for line, row in zip(lines, rows, strict=True)
    ]


def _cells(line: str) -> list[str]:
    cells = re.findall(r"(?:`[^`]*`|\\\||[^|])+", line.strip().lstrip("> "))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _leading_columns(headings: list[str], rows: Rows) -> int:
    """How many columns, from the left, come before the first that explains or advises. 0 if none does."""
    if not rows or len(headings) < 2 or pattern("<reference_heading>").fullmatch(headings[0]):
        return 0
    if pattern(r"(?:example|sample) (?:data|values?)").fullmatch(headings[1]):
        return 0
    for at, heading in enumerate(headings[1:], 1):
        cells, last = [row[at] for row in rows], at == len(headings) - 1
        wordy = sum(len(cell.split()) for cell in cells) >= 2 * len(cells)
        if wordy and pattern(r"<advice_heading>|<imperative> (?:the|them|to|with)\b.*").fullmatch(heading):
            return at
        if at > 2 or (at > 1 and any(re.match(r"\W*\d{4}-\d\d", cell) for cell in rows[0][:at])):
            return 0  # sample output, with remarks
        explains = pattern("<meaning_heading>").fullmatch(heading) and not all(cell.startswith("`") for cell in cells)
        orders = last and wordy and 2 * sum(map(instructs, cells)) > len(cells)
        if orders or (explains and (wordy or not last)) or (at == 1 and not last and _only_names(headings, rows)):
            return at
    worded = all(re.match(r"[A-Z][a-z]+ \S+ \S", row[1]) and likeness(row[0]) for row in rows)
    return int(len(headings) == 2 and worded and any(instructs(row[1]) for row in rows))


def _only_names(headings: list[str], rows: Rows) -> bool:
    """Whether the first column's tests tell the rows apart, so that the second ("good", "watch") only names them."""
    tests = _is_unique(rows) and all(likeness(row[0]) == 2 for row in rows)
    return (
        tests
        and not any(_KEY.search(row[1]) for row in rows)
        and bool(pattern("<advice_heading>").fullmatch(headings[-1]))
    )


def _is_unique(rows: Rows) -> bool:
    return len({row[0] for row in rows}) == len(rows)


def _tested_columns(headings: list[str], rows: Rows) -> list[int]:
    """Of the leading columns, those to test. When the first only names the case, a later one has what is seen."""
    if not _is_unique(rows):
        return list(range(len(headings)))
    tested = [at for at, heading in enumerate(headings) if not at or not pattern("<remark_heading>").fullmatch(heading)]
    telling = [at for at in tested if pattern("<evidence_heading>").fullmatch(headings[at])]
    if telling and pattern("<case_heading>").fullmatch(headings[0]):
        return [max(telling, key=lambda at: sum(bool(re.search(r'[`"]', row[at])) for row in rows))]
    return tested


def _spelt_out(row: list[str], rows: Rows, seen: list[int]) -> list[str]:
    """The tested cells. Beside a test, "anything else" denies the names in the rest of its column."""
    cells = {at: row[at] for at in seen}
    others = [at for at in seen if pattern("<other_value>").fullmatch(row[at])]
    for at in others if len(others) < len(seen) else ():
        names = dict.fromkeys(
            each[at].strip("`") for each in rows if not pattern("<other_value>|<any_value>").fullmatch(each[at])
        )
        if names and all(re.fullmatch(r"[A-Za-z][\w.-]*", name) for name in names):
            cells[at] = "not " + " or ".join(f"`{name}`" for name in names)
    return list(cells.values())


def _outcome(headings: list[str], cells: list[str]) -> str:
    parts = []
    for heading, cell in zip(headings, (cell.replace("**", "") for cell in cells), strict=True):
        if len(cells) > 1 and pattern("<any_value>").fullmatch(cell):
            continue
        alone = len(cells) == 1 and pattern("<seen_heading>").fullmatch(heading)
        parts.append(cell if alone or pattern("<whole_outcome>").fullmatch(cell) else _statement(heading, cell))
    return " and ".join(parts) or "Otherwise"


def _statement(heading: str, cell: str) -> str:
    """A cell with its heading: "Lag (s)" and "< 70" give "Lag: < 70 s"."""
    unit = re.search(r"\s*\((%|\w{1,7})\)$", heading)
    if unit and any(token.tag == "number" and not token.unit for token in tokenize(cell)[-1:]):
        return f"{heading[: unit.start()]}: {cell} {unit[1]}"
    return f"{heading.rstrip('?:. …')}: {cell}"


def _consequence(cells: list[str]) -> str:
    said = [re.sub(r"<br\s*/?>", " ", cell) for cell in cells if re.search(r"\w", cell)]
    return " ".join([cell if cell.endswith((".", "!", "?")) else f"{cell}." for cell in said[:-1]] + said[-1:])

"""Read a Markdown table of "what you see" and "what to do" as branches."""

import re
from dataclasses import dataclass

from nissist_kb.conditions.cues import instructs, likeness
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.vocabulary import pattern


@dataclass(frozen=True)
class Row:
    outcome: str
    consequence: str
    start: int
    end: int


def decision_rows(table: str) -> list[Row]:
    """A branch for each row, with offsets in the table. None for sample output or a table of reference."""
    lines = list(re.finditer(r"[^\r\n]+", table))
    headings = [re.sub(r"[*`]", "", cell) for cell in _cells(lines[0][0])]
    body = [(line, _cells(line[0])) for line in lines[2:]]
    body = [(line, cells) for line, cells in body if len(cells) == len(headings)]
    tested = _tested_columns(headings, [cells for _, cells in body])
    if not tested:
        return []
    seen = _evidence_columns(headings[:tested], [cells[:tested] for _, cells in body])
    return [
        Row(
            _outcome([headings[at] for at in seen], [cells[at] for at in seen]),
            _consequence([cell for at, cell in enumerate(cells) if at not in seen]),
            *line.span(),
        )
        for line, cells in body
    ]


def _evidence_columns(headings: list[str], rows: list[list[str]]) -> list[int]:
    """Of the leading columns, those to test. When the first only names the case, a later one has what is seen."""
    everything = list(range(len(headings)))
    if len({row[0] for row in rows}) == len(rows):
        everything = [at for at in everything if not at or not pattern("<remark_heading>").fullmatch(headings[at])]
    if len({row[0] for row in rows}) < len(rows) or all(re.search(r"\d|^\W*(?:any|yes|no)\W*$", cell) for row in rows for cell in row):
        return everything
    quoting = {at: sum(bool(re.search(r'[`"]', row[at])) for row in rows) for at in everything}
    telling = [at for at in everything if pattern("<evidence_heading>").fullmatch(headings[at])]
    if telling and pattern(r"\W*(?:scenario|pattern.*|issue|problem|case|cause|name|.*reason)\W*").fullmatch(headings[0]):
        return [max(telling, key=lambda at: quoting[at])]
    return everything


def _cells(line: str) -> list[str]:
    cells = re.findall(r"(?:`[^`]*`|\\\||[^|])+", line.strip().lstrip("> "))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _tested_columns(headings: list[str], rows: list[list[str]]) -> int:
    """How many columns, from the left, describe the result."""
    if not rows or len(headings) < 2 or pattern("<reference_heading>").fullmatch(headings[0]):
        return 0
    for at, heading in enumerate(headings[1:], 1):
        cells = [row[at] for row in rows]
        wordy = sum(len(cell.split()) for cell in cells) >= 2 * len(cells)
        advises = (pattern("<advice_heading>").fullmatch(heading) or pattern(r"<imperative> (?:the|them|to|with)\b").match(heading)) and wordy
        explains = pattern("<meaning_heading>").fullmatch(heading) and not all(cell.startswith("`") for cell in cells)
        if at > 2 or (at > 1 and any(re.match(r"\W*\d{4}-\d\d", cell) for cell in rows[0][:at])):
            return at if advises else 0  # sample output, with remarks
        if at == 1 and len(headings) > 2 and len({row[0] for row in rows}) == len(rows) and all(likeness(row[0]) == 2 for row in rows) and not any(re.search(r"\d", cell) or pattern(r"\W*(?:any|yes|no|true|false)\W*").fullmatch(cell) for cell in cells) and pattern("<advice_heading>").fullmatch(headings[-1]):
            return at  # the first column tells the rows apart, and this one only names them
        if advises or (explains and (wordy or at < len(headings) - 1)):
            return at
        if wordy and sum(instructs(cell) for cell in cells) * 2 > len(cells) and at == len(headings) - 1:
            return at
    worded = all(re.match(r"[A-Z][a-z]+ \S+ \S", row[1]) and likeness(row[0]) for row in rows)
    return int(len(headings) == 2 and worded and any(instructs(row[1]) for row in rows))


def _outcome(headings: list[str], cells: list[str]) -> str:
    parts = []
    for heading, cell in zip(headings, cells, strict=True):
        if len(cells) > 1 and pattern(r"\W*(?:any\w*|n/a|either|whatever|whenever|do(?:es)?n.t (?:care|matter)|any value)?\W*").fullmatch(cell):
            continue
        cell = cell.replace("**", "")
        said = pattern("<seen_heading>").fullmatch(heading) and len(cells) == 1
        whole = pattern(r"\W*(?:<otherwise>|(?:no|zero) (?:rows|results|output).*|empty.*|any other.*)\W*").fullmatch(cell)
        parts.append(cell if said or whole else _statement(heading, cell))
    return " and ".join(parts) or "Otherwise"


def _statement(heading: str, cell: str) -> str:
    """A cell with its heading: "Allocated" and "< 70%" give "Allocated: < 70%"."""
    unit = re.search(r"\s*\((%|\w{1,7})\)$", heading)
    tokens = tokenize(cell)
    if unit and tokens and tokens[-1].tag == "number" and not tokens[-1].unit:
        return f"{heading[: unit.start()]}: {cell} {unit[1]}"
    return f"{heading.rstrip('?:. …')}: {cell}"


def _consequence(cells: list[str]) -> str:
    said = [re.sub(r"<br\s*/?>", " ", cell) for cell in cells if re.search(r"\w", cell)]
    return " ".join(cell if cell.endswith((".", "!", "?")) or cell is said[-1] else f"{cell}." for cell in said)

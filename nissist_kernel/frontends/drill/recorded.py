"""Turn a recorded preview back into the result that it was made from, if none of that was lost."""

import re

import pandas as pd

from nissist_kb.masking import MASK
from nissist_kernel.engines.result import Result
from nissist_kernel.record.digest import MAX_CELL, MAX_TABLES
from nissist_kernel.record.outputs import Output, Table

CLIPPED = re.compile(r"^… [\d,]+ characters left out …$", re.MULTILINE)
TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{3})?")
SPAN = re.compile(r"-?\d+ days \+?\d\d:\d\d:\d\d(\.\d+)?")


def whole_result(output: Output) -> Result | None:
    """None if rows, columns or text were cut off or masked: what is left could settle a branch the wrong way."""
    if output.state != "ok" or CLIPPED.search(output.text) or MASK in output.text:
        return None
    if len(output.tables) >= MAX_TABLES or not all(map(_is_whole, output.tables)):
        return None
    return Result(tables=tuple(map(_frame, output.tables)), text=output.text, doubt=output.error)


def _is_whole(table: Table) -> bool:
    width = len(table.columns)
    if len(table.rows) < table.total or width < table.width or any(len(row) != width for row in table.rows):
        return False
    # A dynamic value is kept only as the text that it prints as.
    cells = (cell for row in table.rows for cell in row if cell)
    return not any(len(cell) > MAX_CELL or MASK in cell or cell.startswith(("{'", "['", "[{'")) for cell in cells)


def _frame(table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(list(table.rows), columns=list(table.columns), dtype=object)
    for position, numeric in zip(range(len(table.columns)), table.numeric, strict=False):
        frame.isetitem(position, _typed(frame.iloc[:, position], numeric).array)
    return frame


def _typed(column: "pd.Series[str]", numeric: bool) -> pd.Series:
    cells = column.dropna().tolist()
    if numeric:
        return pd.to_numeric(column, errors="coerce")
    if cells and all(map(TIME.fullmatch, cells)):
        return pd.to_datetime(column, utc=True, format="ISO8601", errors="coerce")
    if cells and all(map(SPAN.fullmatch, cells)):
        return pd.to_timedelta(column, errors="coerce")
    if cells and set(cells) <= {"True", "False"}:
        return column.map({"True": True, "False": False}).astype("boolean")
    return column.infer_objects()

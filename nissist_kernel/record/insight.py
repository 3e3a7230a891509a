"""One line on what stands out in a result: how much there is, the peak, the outlier, the commonest errors."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from nissist_kernel.record.digest import spell
from nissist_kernel.wording import counted
from nissist_widgets.markup import brief

TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|denied|refused|timed? ?out|unable|cannot|crash|backoff|pending|notready",
    re.IGNORECASE,
)
OUTCOME_COLUMN = re.compile(r"error|exception|fail|reason|status|state|result|outcome|message|msg|code$", re.IGNORECASE)
KEY_COLUMN = re.compile(r"(?:(?i:^id|_id|code|status|port|partition|offset)|I[dD])$")
NAME = re.compile(r"\S*[-./]\S*")  # such as error-pages or failover-0
VARYING = re.compile(r"\b[\w:.+-]*\d[\w:.+-]*")
LEADING_TIME = re.compile(r"^\W*(?:\w?\d[\w:./+-]*\W+)+")
OUTLIER_FACTOR = 3
MAX_COLUMNS, MAX_ROWS, MAX_CHARACTERS = 8, 2_000, 200_000

Mask = Callable[[str], str]


def insight_of(table: pd.DataFrame | None, text: str, mask: Mask) -> str:
    """Words from the result are masked before they are cut short, since half a secret is not recognised."""
    if table is None:
        return _about_text(mask(text[-MAX_CHARACTERS:]), text.strip().count("\n") + 1)
    if table.columns.empty and not text.strip():
        return "No output."
    parts = [counted(len(table), "row")]
    if len(table) > 1 and table.columns.is_unique:
        peak = _peak(table, mask)
        parts += [peak, _commonest(table, mask) or _errors_in(table, mask, peak)]
    elif len(table) == 1:
        parts.append(brief(mask(", ".join(f"{name}: {spell(cell)}" for name, cell in table.iloc[0].items())), 160))
    return " ".join(f"{part}." for part in parts if part)


def _peak(table: pd.DataFrame, mask: Mask) -> str:
    names = [name for name, dtype in table.dtypes.items() if dtype.kind in "iuf" and not KEY_COLUMN.search(str(name))]
    columns = [column for name in names[:MAX_COLUMNS] if (column := table[name]).count()]
    if not columns:
        return ""
    measured = ((_outlier_factor(each), each.max(), each.min(), each) for each in columns)
    factor, top, bottom, column = max(measured, key=lambda each: (each[0], each[1] != each[2]))
    name = column.name
    if top == bottom:
        return f"{name} is {_figure(top)} throughout"
    if (column == top).sum() > 1:
        return f"{name} runs from {_figure(bottom)} to {_figure(top)}"
    row = table.iloc[int(column.argmax())].tolist()
    who = next((f" for {mask(value)[:60]}" for value in row if isinstance(value, str) and value), "")
    when = next((f" at {spell(value)} UTC" for value in row if isinstance(value, pd.Timestamp)), "")
    outlier = f", an outlier at {factor:.0f} times the median" if factor else ""
    return f"{name} peaks at {_figure(top)}{who}{when}{outlier}"


def _figure(number: object) -> str:
    """An average has more decimals than a line can use. The table keeps them."""
    return spell(round(number, 3) if isinstance(number, float) and abs(number) > 1 else number)


def _outlier_factor(column: "pd.Series[float]") -> float:
    """How many times the median its one highest value is; 0 if that does not stand out."""
    values = column.to_numpy(float, na_value=np.nan)
    values = np.sort(values[np.isfinite(values)])
    if len(values) < 3 or values[-1] == values[-2]:
        return 0
    usual = (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2
    return float(values[-1] / usual) if 0 < OUTLIER_FACTOR * usual <= values[-1] else 0


def _commonest(table: pd.DataFrame, mask: Mask) -> str:
    for name in table.columns:
        if not OUTCOME_COLUMN.search(str(name)):
            continue
        counts = Counter(value for value in table[name].tolist() if isinstance(value, str)).most_common(3)
        if counts and counts[0][1] > 1:
            return f"Commonest {name}: " + ", ".join(f"{mask(value)[:80]} ({n:,})" for value, n in counts)
    return ""


def _errors_in(table: pd.DataFrame, mask: Mask, said: str) -> str:
    """For a table with no column of outcomes that repeat, such as a few pods or the lines of a log."""
    for name in table.columns[:MAX_COLUMNS] if len(table) <= MAX_ROWS else ():
        texts = (cell for cell in table[name].tolist() if isinstance(cell, str) and not NAME.fullmatch(cell))
        if troubled := [text for text in texts if TROUBLE.search(text[:300])]:
            example, count = _commonest_of(troubled)
            if count == 1 and example in said:
                return ""  # The rows are counts, and the peak has named it.
            return f"Commonest error in {mask(str(name))} ({counted(count, 'row')}): {_brief(mask(example))}"
    return ""


def _about_text(text: str, total: int) -> str:
    lines = text.strip().splitlines()
    if len(lines) < 5:
        return "" if lines else "No output."
    size = f"{counted(total, 'line')}."
    if not (troubled := [line for line in lines if TROUBLE.search(line)]):
        return size
    example, count = _commonest_of(troubled)
    scope = f" of the last {len(lines):,}" if len(lines) < total else ""
    return f"{size} Commonest error ({counted(count, 'line')}{scope}): {_brief(example)}"


def _commonest_of(messages: list[str]) -> tuple[str, int]:
    """The first of those that most often differ only in numbers and names, and how many they are."""
    shapes = [VARYING.sub("", message[:300]) for message in messages]
    shape, count = Counter(shapes).most_common(1)[0]
    return messages[shapes.index(shape)], count


def _brief(message: str) -> str:
    return LEADING_TIME.sub("", " ".join(message.split()))[:200]

"""One line on what stands out in a result: how much there is, the peak, the outlier, the commonest errors."""

import re
from collections import Counter
from collections.abc import Callable

import pandas as pd

from nissist_kernel.record.digest import spell

TROUBLE = re.compile(r"error|fail|fatal|panic|exception|denied|refused|timed? ?out|unable|cannot", re.IGNORECASE)
OUTCOME_COLUMN = re.compile(r"error|exception|fail|reason|status|state|result|outcome|message|msg|code$", re.IGNORECASE)
KEY_COLUMN = re.compile(r"(?:(?i:^id|_id|code|status|port|partition|offset)|I[dD])$")
VARYING = re.compile(r"\b[\w:.+-]*\d[\w:.+-]*")
LEADING_TIME = re.compile(r"^\W*(?:\w?\d[\w:./+-]*\W+)+")
OUTLIER_FACTOR = 3
MAX_CHARACTERS = 200_000

Mask = Callable[[str], str]


def insight_of(table: pd.DataFrame | None, text: str, mask: Mask) -> str:
    """Words from the result are masked before they are cut short, since half a secret is not recognised."""
    if table is None:
        return _about_text(mask(text[-MAX_CHARACTERS:]), text.strip().count("\n") + 1)
    parts = [_counted(len(table), "row")]
    if len(table) > 1 and table.columns.is_unique:
        parts += [_peak(table, mask), _commonest(table, mask)]
    return " ".join(f"{part}." for part in parts if part)


def _peak(table: pd.DataFrame, mask: Mask) -> str:
    numbers = (table[n] for n, dtype in table.dtypes.items() if dtype.kind in "iuf" and not KEY_COLUMN.search(str(n)))
    column = next((column for column in numbers if column.count()), None)
    if column is None:
        return ""
    name, top, bottom = column.name, column.max(), column.min()
    if top == bottom:
        return f"{name} is {spell(top)} throughout"
    if (column == top).sum() > 1:
        return f"{name} runs from {spell(bottom)} to {spell(top)}"
    row, usual = table.iloc[int(column.argmax())].tolist(), column.median()
    who = next((f" for {mask(value)[:60]}" for value in row if isinstance(value, str) and value), "")
    when = next((f" at {spell(value)} UTC" for value in row if isinstance(value, pd.Timestamp)), "")
    stands_out = len(column) > 2 and usual > 0 and top >= OUTLIER_FACTOR * usual
    outlier = f", an outlier at {top / usual:.0f} times the median" if stands_out else ""
    return f"{name} peaks at {spell(top)}{who}{when}{outlier}"


def _commonest(table: pd.DataFrame, mask: Mask) -> str:
    for name in table.columns:
        if not OUTCOME_COLUMN.search(str(name)):
            continue
        counts = Counter(value for value in table[name].tolist() if isinstance(value, str)).most_common(3)
        if counts and counts[0][1] > 1:
            return f"Commonest {name}: " + ", ".join(f"{mask(value)[:80]} ({n:,})" for value, n in counts)
    return ""


def _about_text(text: str, total: int) -> str:
    lines = text.strip().splitlines()
    if len(lines) < 5:
        return "" if lines else "No output."
    troubled = [line for line in lines if TROUBLE.search(line)]
    shapes = [VARYING.sub("", line[:300]) for line in troubled]
    size = f"{_counted(total, 'line')}."
    if not shapes:
        return size
    shape, count = Counter(shapes).most_common(1)[0]
    example = LEADING_TIME.sub("", troubled[shapes.index(shape)].strip())[:200]
    scope = f" of the last {len(lines):,}" if len(lines) < total else ""
    return f"{size} Commonest error ({_counted(count, 'line')}{scope}): {example}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

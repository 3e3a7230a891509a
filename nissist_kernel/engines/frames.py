"""Kusto's types as DataFrame columns, exactly and with nulls kept. Both Kusto engines build their tables here."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Cells = NDArray[Any]

_NANOSECOND_RANGE = 9 * 10**15  # in microseconds: about 285 years each way
_DAY_DIGITS = 8  # of the longest timespan; what stands before them is a sign
_ZERO = ord("0")


def to_frame(columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[Any]]) -> pd.DataFrame:
    """A table from (name, Kusto type) pairs and rows, whose cells are as on the wire or native Python values."""
    width = len(columns)
    if set(map(len, rows)) - {width}:
        rows = [[*row, *[None] * width][:width] for row in rows]
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width).reshape(len(rows), width)
    converted = {index: _READERS.get(kind, _objects)(cells[:, index].copy()) for index, (_, kind) in enumerate(columns)}
    frame = pd.DataFrame(converted, copy=False)
    frame.columns = pd.Index([name for name, _ in columns])
    return frame


def _take_nulls(cells: Cells, filler: object) -> NDArray[np.bool_]:
    nulls: NDArray[np.bool_] = pd.isna(cells)
    cells[nulls] = filler
    return nulls


def _objects(cells: Cells) -> Any:
    return pd.Series(cells, dtype=object, copy=False)


def _strings(cells: Cells) -> Any:
    return pd.Series(cells, copy=False)


def _integers(cells: Cells) -> Any:
    nulls = _take_nulls(cells, 0)
    return pd.arrays.IntegerArray(cells.astype(np.int64), nulls)


def _booleans(cells: Cells) -> Any:
    nulls = _take_nulls(cells, False)
    return pd.arrays.BooleanArray(cells.astype(bool), nulls)


def _reals(cells: Cells) -> Any:
    return cells.astype(np.float64)  # also reads None, "NaN" and "-Infinity"


def _decimals(cells: Cells) -> Any:
    return _objects(np.fromiter((None if cell is None else Decimal(str(cell)) for cell in cells), object, len(cells)))


def _characters(cells: Cells, width: int) -> NDArray[np.uint8]:
    """Text as a matrix of bytes, padded with zeros, so that a whole column is parsed at once."""
    text: NDArray[np.uint8] = cells.astype(f"S{width}").view(np.uint8)
    return text.reshape(len(cells), width)


def _with_ticks(microseconds: NDArray[np.int64], ticks: Cells, nulls: NDArray[np.bool_], kind: str) -> Cells:
    """Kusto counts in 100 ns. That last digit is kept unless the column reaches beyond what nanoseconds can hold."""
    values: Cells
    if np.abs(microseconds).max(initial=0) < _NANOSECOND_RANGE:
        values = (microseconds * 1000 + ticks * 100).view(f"{kind}[ns]")
    else:
        values = microseconds.view(f"{kind}[us]")
    values[nulls] = "NaT"
    return values


def _times(cells: Cells) -> Any:
    nulls = _take_nulls(cells, "1970-01-01")
    # Some control commands give a time as a count of ticks since the year 1.
    if pd.api.types.infer_dtype(cells) != "string":
        epoch = np.datetime64("0001-01-01", "us")
        cells[:] = [epoch + np.timedelta64(cell // 10, "us") if isinstance(cell, int) else cell for cell in cells]
    text = _characters(cells, 28)
    text[text == ord("Z")] = 0
    ticks = np.maximum(text[:, 26], _ZERO).astype(np.int64) - _ZERO
    microseconds = np.ascontiguousarray(text[:, :26]).view("S26").ravel().astype("M8[us]").view(np.int64)
    return pd.DatetimeIndex(_with_ticks(microseconds, ticks, nulls, "M8")).tz_localize("UTC").array


def _timespans(cells: Cells) -> Any:
    """From "[-][days.]hh:mm:ss[.fffffff]", or from a count of ticks."""
    nulls = _take_nulls(cells, "00:00:00")
    counted = np.zeros(len(cells), np.int64)
    if pd.api.types.infer_dtype(cells) != "string":
        is_count = np.fromiter((not isinstance(cell, str) for cell in cells), bool, len(cells))
        counted[is_count], cells[is_count] = cells[is_count], "00:00:00"
    text = _characters(cells, 28)
    colon = (text == ord(":")).argmax(axis=1)
    total = np.zeros(len(cells), np.int64)
    for position in np.flatnonzero(np.bincount(colon)).tolist():
        rows = colon == position
        # In ticks, what each character is worth: the days' digits, a dot, then the clock.
        days = [864 * 10 ** (9 + power) * (power < _DAY_DIGITS) for power in reversed(range(position - 3))]
        seconds = [36000, 3600, 0, 600, 60, 0, 10, 1, 0]
        worth = [*days, 0][: position - 2] + [s * 10**7 for s in seconds] + [10**power for power in range(6, -1, -1)]
        digits = np.maximum(text[rows, : len(worth)], _ZERO) - _ZERO
        total[rows] = digits @ np.array(worth, np.int64)
    total = np.where(text[:, 0] == ord("-"), -total, total) + counted
    return _with_ticks(total // 10, total % 10, nulls, "m8")


_READERS: dict[str, Callable[[Cells], Any]] = {
    "string": _strings,
    "guid": _strings,
    "int": _integers,
    "long": _integers,
    "bool": _booleans,
    "real": _reals,
    "decimal": _decimals,
    "datetime": _times,
    "timespan": _timespans,
}

"""Pick the chart for a table: the one that its query asked for, or a line for a time series."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from nissist_kernel.record.outputs import Chart, ChartKind, Series

MAX_SERIES, MAX_POINTS, MAX_LABELS = 6, 360, 20
REAL_YEARS = 1900, 2200
KINDS: dict[str, ChartKind] = {
    "barchart": "bar",
    "columnchart": "bar",
    "scatterchart": "scatter",
    "piechart": "pie",
}


def chart_of(table: pd.DataFrame, render: str, mask: Callable[[str], str]) -> Chart | None:
    if table.empty or render in ("table", "card") or not table.columns.is_unique:
        return None
    kinds = {name: dtype.kind for name, dtype in zip(table.columns, table.dtypes, strict=True)}
    numbers = [name for name, kind in kinds.items() if kind in "iuf"]
    times = [name for name, kind in kinds.items() if kind == "M"]
    kind = KINDS.get(render, "line")
    if times and numbers and kind != "pie":
        series = _series(table, _seconds(table[times[0]]), numbers, _text_columns(table), mask)
        is_series = bool(series) and max(len(set(line.x)) for line in series) > 2
        return Chart(kind=kind, series=series, time=True) if is_series or (render and series) else None
    if not render or not numbers:
        return None
    if len(numbers) > 1 and table.columns[0] == numbers[0] and kind in ("line", "scatter"):
        return Chart(kind=kind, series=_series(table, table[numbers[0]], numbers[1:], _text_columns(table), mask))
    return _by_label(table.head(MAX_LABELS), kind, numbers, mask)


def _seconds(times: "pd.Series[pd.Timestamp]") -> "pd.Series[float]":
    """Since 1970. The years 1 and 9999, which stand for "never", are left off the chart."""
    utc = pd.to_datetime(times, utc=True)
    return (utc.where(utc.dt.year.between(*REAL_YEARS)) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _by_label(table: pd.DataFrame, kind: ChartKind, numbers: list[str], mask: Callable[[str], str]) -> Chart | None:
    """The first column names each bar or slice."""
    values = [name for name in numbers if name != table.columns[0]] or numbers
    rows = table[table[values].notna().all(axis=1)]
    series = _series(rows, pd.Series(range(len(rows)), rows.index, float), values, [], mask)
    labels = tuple(mask(str(label))[:40] for label in rows.iloc[:, 0])
    drawable = bool(series) and (kind != "pie" or (any(series[0].y) and len(series[0].y) == len(labels)))
    return Chart(kind=kind, series=series, labels=labels) if drawable else None


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if pd.api.types.is_string_dtype(table[name].head(20).dropna())]


def _series(
    table: pd.DataFrame, x: "pd.Series[float]", numbers: list[str], names: list[str], mask: Callable[[str], str]
) -> tuple[Series, ...]:
    across = x.to_numpy(float, na_value=np.nan)
    lines = list(_lines(table, numbers, names))[:MAX_SERIES]
    series = (_thinned(mask(name)[:40], across[rows], y[rows], MAX_POINTS // len(lines)) for name, rows, y in lines)
    return tuple(line for line in series if line.x)


def _lines(table: pd.DataFrame, numbers: list[str], names: list[str]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """A line for each number column or, where a text column splits the rows, for each of its largest groups."""
    split = next((name for name in names if table[name].nunique() > 1), None)
    for number in numbers[:MAX_SERIES]:
        y = table[number].to_numpy(float, na_value=np.nan)
        if split is None:
            yield str(number), np.ones(len(table), bool), y
            continue
        for group in table.groupby(split)[number].max().nlargest(MAX_SERIES).index:
            yield f"{group}: {number}", table[split].eq(group).to_numpy(bool, na_value=False), y
        return


def _thinned(name: str, x: np.ndarray, y: np.ndarray, limit: int) -> Series:
    """At most `limit` points, keeping each stretch's highest and lowest so that no spike is lost."""
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    kept = known[np.argsort(x[known], kind="stable")]
    if len(kept) > limit:
        stretches = np.array_split(kept, limit // 2)
        kept = np.concatenate([part[sorted({y[part].argmin(), y[part].argmax()})] for part in stretches])
    return Series(name=name, x=tuple(x[kept].round(3).tolist()), y=tuple(float(f"{v:.6g}") for v in y[kept]))

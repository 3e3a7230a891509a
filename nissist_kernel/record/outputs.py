"""The part of a result that is kept: masked, and small whatever the result's size. Part of the stored format."""

from typing import Annotated, Literal

from pydantic import Field

from nissist_kb.frozen import Frozen

ChartKind = Literal["line", "bar", "scatter", "pie"]
Png = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]*={0,2}$")]


class Table(Frozen):
    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]
    numeric: tuple[bool, ...] = ()
    total: int  # rows in the whole result
    width: int = 0  # columns in the whole result


class Series(Frozen):
    name: str
    x: tuple[float, ...]  # seconds since 1970 on a time axis, else positions among the labels
    y: tuple[float, ...]


class Chart(Frozen):
    kind: ChartKind
    series: tuple[Series, ...]
    time: bool = False
    labels: tuple[str, ...] = ()


class Output(Frozen):
    state: Literal["ok", "partial", "failed", "handed", "unknown"] = "ok"
    tables: tuple[Table, ...] = ()
    chart: Chart | None = None
    text: str = ""
    error: str = ""
    insight: str = ""
    link: str = ""
    images: tuple[Png, ...] = ()
    seconds: float = 0

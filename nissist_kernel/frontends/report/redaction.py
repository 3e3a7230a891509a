"""What a report leaves out. It is taken out of the events, so the cards and the stored data lose it alike."""

from typing import Any, TypeVar

from pydantic import BaseModel

from nissist_kb.masking import MASK, is_secret_name, mask
from nissist_kernel.frontends.views.results import output_blocks
from nissist_kernel.record import events as ev
from nissist_kernel.record.outputs import Chart, Output, Table
from nissist_kernel.record.record import Record
from nissist_kernel.record.values import Fact, Value
from nissist_widgets.cards import Plot

MODELS_WORDS = "What the language model said is left out, since it may quote rows."
T = TypeVar("T")


def redacted(record: Record, rows: bool) -> Record:
    """With secrets masked again, since the file may be older than a masking rule or edited by hand."""
    return Record.of((_cleaned(event, rows) for event in record.events), record.id)


def _cleaned(part: T, rows: bool) -> T:
    value: Any = part
    if isinstance(part, str):
        value = mask(part)
    elif isinstance(part, tuple):
        value = tuple(_cleaned(inner, rows) for inner in part)
    elif isinstance(part, dict):
        value = {mask(name): MASK if is_secret_name(name) else _cleaned(inner, rows) for name, inner in part.items()}
    elif isinstance(part, BaseModel):
        model = part.model_copy(update={name: _cleaned(inner, rows) for name, inner in part if name != "images"})
        model = model.model_copy(update=_named_secrets(model))
        value = model if rows else model.model_copy(update=_without_rows(model))
    return value  # type: ignore[no-any-return]


def _named_secrets(part: BaseModel) -> dict[str, object]:
    """The fields to change where only its name shows that a value is a secret."""
    match part:
        case Table():
            secret = {at for at, name in enumerate(part.columns) if is_secret_name(name)}
            secret -= {at for at, numeric in enumerate(part.numeric) if numeric}
            rows = (tuple(MASK if cell and at in secret else cell for at, cell in enumerate(row)) for row in part.rows)
            return {"rows": tuple(rows)}
        case ev.Supply() if is_secret_name(part.name):
            return {"value": _hidden(part.value)}
        case Fact() if is_secret_name(part.name):
            return {"values": tuple(map(_hidden, part.values))}
        case Value() if is_secret_name(part.name):
            return {"value": part.value and _hidden(part.value), "candidates": ()}
    return {}


def _hidden(value: str) -> str:
    return value if value.startswith("__secret_") else MASK


def _without_rows(part: BaseModel) -> dict[str, object]:
    """The fields to change so that nothing is left that quotes a result."""
    match part:
        case Table():
            return {"rows": ()}
        case Output():
            return {
                "text": f"… {len(part.text):,} characters left out …" if part.text.strip() else "",
                "error": part.error if part.state == "handed" or not part.error else "The error's text is left out.",
                "insight": "",
                "chart": None,
                "images": _shape_of(part.chart, {name for table in part.tables for name in table.columns}),
            }
        case ev.Learned():
            return {"facts": tuple(fact for fact in part.facts if fact.origin in ("incident", "answer", "guess"))}
        case Value() if part.value is None:
            return {"candidates": (), "origin": ""}
        case ev.Choice() if part.index is not None:
            return {"evidence": ""}
        case ev.Asked(about="branch"):
            return {"question": "Which of these applies?"}
        case ev.Supplied():
            return {"values": tuple(value for value in part.values if not value.step)}
        case ev.Summed() | ev.Noticed():
            return {"text": MODELS_WORDS}
        case ev.Explained(judge="model"):
            return {"answer": MODELS_WORDS}
        case ev.Resolved():
            return {"prose": ""}
    return {}


def _shape_of(chart: Chart | None, columns: set[str]) -> tuple[str, ...]:
    """A chart as a picture, without its points or the names that came from rows."""
    from nissist_widgets.charts import draw

    if chart is None or chart.labels:
        return ()
    series = tuple(
        line if line.name in columns else line.model_copy(update={"name": f"Series {n}"})
        for n, line in enumerate(chart.series, 1)
    )
    blocks = output_blocks(Output(chart=chart.model_copy(update={"series": series})))
    return tuple(draw(block) for block in blocks if isinstance(block, Plot))

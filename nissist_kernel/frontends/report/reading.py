"""Read a notebook as its incidents, with what the engineer wrote and saw between the steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from nissist_kb.errors import NissistError
from nissist_kb.frozen import Frozen
from nissist_kb.masking import mask
from nissist_kernel.record import events as ev
from nissist_kernel.record.digest import MAX_IMAGES, clip
from nissist_kernel.record.notebook import KEY, read_records
from nissist_kernel.record.outputs import Output
from nissist_kernel.record.record import Record
from nissist_kernel.record.stored import read_stored

GENERATED = "nissist_report"  # marks the Markdown cells that a report wrote
COLOUR = re.compile(r"\x1b\[[\d;]*m")


def _joined(lines: Any) -> Any:
    return "".join(map(str, lines)) if isinstance(lines, list) else lines


Text = Annotated[str, BeforeValidator(_joined)]


class _Output(Frozen):
    text: Text = ""
    data: dict[str, Annotated[Any, BeforeValidator(_joined)]] = {}
    metadata: dict[str, Any] = {}


class _Cell(Frozen):
    cell_type: str = "code"
    source: Text = ""
    metadata: dict[str, Any] = {}
    outputs: tuple[_Output, ...] = ()
    attachments: dict[str, dict[str, Text]] = {}


class _Notebook(Frozen):
    cells: tuple[_Cell, ...]


@dataclass(frozen=True)
class Remark:
    """One of the engineer's Markdown cells."""

    after: int  # the number of the last event above it
    markdown: str
    pictures: dict[str, str]  # the data URI of each attachment, by the address that the cell uses


@dataclass(frozen=True)
class Incident:
    record: Record
    remarks: tuple[Remark, ...] = ()


def records_in(path: Path) -> list[Record]:
    """A question that was answered from the guides is not an incident. One whose first cell was deleted is."""
    return [record for record in read_records(path) if record.reports or record.steps]


def incidents_of(path: Path) -> list[Record]:
    """At least one."""
    if not (records := records_in(path)):
        raise NissistError(f"{path} holds no Nissist incident. If one is open in it, save the notebook first.")
    return records


def read_notebook(path: Path) -> list[Incident]:
    events = {record.id: list(record.events) for record in incidents_of(path)}
    remarks: dict[str, list[Remark]] = {name: [] for name in events}
    current, seen = next(iter(events)), dict.fromkeys(events, -1)
    for cell in _cells(path):
        for stored in map(read_stored, _stored_parts(cell)):
            if stored.incident in events:
                current = stored.incident
                seen[current] = max([seen[current], *(event.n for event in stored.events)])
        if cell.cell_type == "markdown" and cell.source.strip() and GENERATED not in cell.metadata:
            remarks[current].append(Remark(seen[current], cell.source, dict(_pictures(cell))))
        elif cell.cell_type == "code" and (at := _own_run(cell, events[current], seen[current])) is not None:
            own = events[current][at]
            assert isinstance(own, ev.Improvised)
            events[current][at] = own.model_copy(update={"output": _with_shown(own.output, cell)})
            seen[current] = own.n
    return [Incident(Record.of(events[name], name), tuple(remarks[name])) for name in events]


def _cells(path: Path) -> tuple[_Cell, ...]:
    try:
        return _Notebook.model_validate_json(path.read_text(encoding="utf-8-sig")).cells
    except (ValidationError, UnicodeError) as error:
        raise NissistError(f"{path} is not a valid notebook. Open it in Jupyter and save it again.") from error


def _stored_parts(cell: _Cell) -> list[dict[str, Any]]:
    parts = (metadata.get(KEY) for metadata in (cell.metadata, *(output.metadata for output in cell.outputs)))
    return [part for part in parts if isinstance(part, dict)]


def _pictures(cell: _Cell) -> Iterator[tuple[str, str]]:
    for name, bundle in cell.attachments.items():
        for kind, content in bundle.items():
            yield f"attachment:{name}", f"data:{kind};base64,{''.join(content.split())}"


def _own_run(cell: _Cell, events: list[ev.Event], after: int) -> int | None:
    """The position of the event that records this cell, if it is one of the engineer's own."""
    code = mask(re.sub(r"\A%%\w+.*|^\s*!", "", cell.source.strip(), flags=re.MULTILINE)).split()
    own = ((at, e) for at, e in enumerate(events) if isinstance(e, ev.Improvised) and e.n > after)
    return next((at for at, event in own if event.code.split() == code), None)


def _with_shown(output: Output, cell: _Cell) -> Output:
    """The record holds an own cell's table. What it printed or drew is only in the notebook."""
    printed = [shown.text for shown in cell.outputs]
    printed += [
        f"{o.data['text/plain']}\n" for o in cell.outputs if o.data.keys() == {"text/plain"} and not output.tables
    ]
    drawn = ("".join(str(shown.data["image/png"]).split()) for shown in cell.outputs if "image/png" in shown.data)
    images = [png for png in drawn if re.fullmatch(r"[A-Za-z0-9+/]+={0,2}", png)][:MAX_IMAGES]
    text = clip(mask(COLOUR.sub("", "".join(printed))))
    return output.model_copy(update={"text": output.text or text, "images": output.images or tuple(images)})

"""An incident as a notebook stores it: in the metadata of outputs and, as a spare, of cells."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nissist_kb.errors import NissistError
from nissist_kernel.record.events import Event, Step
from nissist_kernel.record.record import Record
from nissist_kernel.record.stored import merge, read_stored

KEY = "nissist"
KERNEL = {"name": "nissist", "display_name": "Nissist", "language": "python"}
Cell = dict[str, Any]


@dataclass(frozen=True)
class SavedCell:
    id: str
    parts: tuple[dict[str, Any], ...]  # each as yet unchecked


def digest_of(*texts: str) -> str:
    return hashlib.sha256(json.dumps([text.strip() for text in texts]).encode()).hexdigest()[:16]


def step_header(step: Step) -> str:
    return f"%%nissist --step {step.id}"


def step_source(step: Step) -> str:
    return f"{step_header(step)}\n{step.code or f'# By hand: {step.intent}'}"


def markdown_cell(source: str, **fields: Any) -> Cell:
    return {"cell_type": "markdown", "id": secrets.token_hex(4), "metadata": {}, "source": source} | fields


def code_cell(source: str, **fields: Any) -> Cell:
    return markdown_cell(source, cell_type="code", execution_count=None, outputs=[]) | fields


def notebook_bytes(cells: list[Cell]) -> bytes:
    """Without nbformat, whose import takes over two seconds where JupyterLab is installed."""
    notebook = {"cells": cells, "metadata": {"kernelspec": KERNEL}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False).encode(errors="replace") + b"\n"


def saved_cells(path: Path) -> list[SavedCell]:
    """The cells of a notebook file that hold part of a record."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        found = [SavedCell(str(cell.get("id", "")), tuple(_parts(cell))) for cell in cells]
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is of another kind, or damaged"
        raise NissistError(f"Cannot read {path} as a notebook ({cause}). Give the path of an .ipynb file.") from error
    return [cell for cell in found if cell.parts]


def events_of(cells: list[SavedCell], incident: str) -> list[Event]:
    return merge(*(read_stored(part).events for c in cells for part in c.parts if part.get("incident") == incident))


def incidents_in(cells: list[SavedCell]) -> list[str]:
    return list(dict.fromkeys(str(part.get("incident")) for cell in cells for part in cell.parts))


def read_records(path: Path) -> list[Record]:
    """Every incident in a notebook file."""
    cells = saved_cells(path)
    return [Record.of(events_of(cells, incident), incident) for incident in incidents_in(cells)]


def _parts(cell: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for holder in (*cell.get("outputs", ()), cell):
        if isinstance(part := holder.get("metadata", {}).get(KEY), dict):
            yield part

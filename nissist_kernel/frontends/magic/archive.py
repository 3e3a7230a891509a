"""Find what a cell has already done, so that running it again replays and does not act."""

from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.magic.cell import Cell
from nissist_kernel.record import events as ev
from nissist_kernel.record.journal import Journal, is_incident_id
from nissist_kernel.record.notebook import SavedCell, events_of, incidents_in, saved_cells
from nissist_kernel.record.record import Record
from nissist_kernel.record.stored import merge, read_stored


def incident_for(cell: Cell) -> str:
    """The incident of a step's cell, or the one that this cell would open."""
    return cell.key[:8] if cell.text else cell.key.partition("-")[0]


class Archive:
    """The incidents that this kernel has seen in cell metadata, the saved notebook or the journal."""

    def __init__(self) -> None:
        self._events: dict[str, list[ev.Event]] = {}

    def recall(self, cell: Cell, journals: Path) -> tuple[Record, str] | None:
        """The record that holds this cell's work, and the cell's key in it."""
        saved = _saved(cell)
        # VS Code's cell ids do not outlast a session, so there a cell is known by what it says.
        candidates = [part for c in saved if c.id == cell.id or ":" in cell.id or not cell.text for part in c.parts]
        for part in (cell.stored, *candidates):
            if isinstance(part, dict) and (
                part.get("text") == cell.text if cell.text else part.get("cell") == cell.key
            ):
                stored = read_stored(part)
                self._keep(stored.incident, stored.events)
                return self._record(stored.incident, saved, journals), stored.cell
        for incident in dict.fromkeys([incident_for(cell), *self._events]):
            record = self._record(incident, saved, journals)
            if record.step(cell.key) or any(event.cell == cell.key for event in record.events):
                return record, cell.key
        return None

    def unfinished(self, cell: Cell, journals: Path, wanted: str) -> Record:
        """The incident to resume: the one named, or this notebook's latest that is still open."""
        saved = saved_cells(cell.notebook) if cell.notebook else []
        known = [wanted] if wanted else list(dict.fromkeys([*incidents_in(saved), *self._events]))
        records = [record for incident in known if (record := self._record(incident, saved, journals)).events]
        if not records:
            recent = sorted(journals.glob("*.jsonl"), key=lambda path: -path.stat().st_mtime)[:5]
            listed = f" The journal's latest are: {', '.join(path.stem for path in recent)}." if recent else ""
            what = f"incident {wanted} here or in the journal" if wanted else "incident in this notebook as saved"
            raise NissistError(f"There is no {what}.{listed} Name one: %nissist --resume INCIDENT")
        return next((r for r in reversed(records) if not isinstance(r.head, ev.Resolved)), records[-1])

    def _record(self, incident: str, saved: list[SavedCell], journals: Path) -> Record:
        if not is_incident_id(incident):
            return Record()
        events = merge(Journal(journals, incident).read(), self._events.get(incident, ()), events_of(saved, incident))
        self._keep(incident, events)
        return Record.of(events, incident)

    def _keep(self, incident: str, events: list[ev.Event] | tuple[ev.Event, ...]) -> None:
        if events:
            self._events[incident] = merge(self._events.get(incident, ()), events)


def _saved(cell: Cell) -> list[SavedCell]:
    try:
        return saved_cells(cell.notebook) if cell.notebook else []
    except NissistError:
        return []  # It is being written, or is not saved as .ipynb; the other copies remain.

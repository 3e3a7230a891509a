"""Find what a cell has already done, so that running it again replays and does not act."""

from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.magic.cell import Cell
from nissist_kernel.record import events as ev
from nissist_kernel.record.journal import Journal, is_incident_id
from nissist_kernel.record.notebook import SavedCell, events_of, incidents_in, saved_cells
from nissist_kernel.record.record import Record
from nissist_kernel.record.stored import merge, read_stored

RECENT_JOURNALS = 10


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
        # VS Code's cell ids do not outlast a session, and nbclient sends none: there, what it says must do.
        has_lasting_id = cell.text and cell.id and ":" not in cell.id
        candidates = [part for c in saved if c.id == cell.id or not has_lasting_id for part in c.parts]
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
        """The incident to resume: the one named, this notebook's latest open one, or the only one left open."""
        saved = saved_cells(cell.notebook) if cell.notebook else _nearby()
        own = [wanted] if wanted else [*incidents_in(saved if cell.notebook else []), *self._events]
        if records := [record for name in dict.fromkeys(own) if (record := self._record(name, saved, journals)).events]:
            return next((record for record in reversed(records) if _is_open(record)), records[-1])
        if wanted:
            raise NissistError(f"There is no incident {wanted} here or in the journal. Its id is on its first card.")
        recent = sorted(journals.glob("*.jsonl"), key=lambda path: -path.stat().st_mtime)[:RECENT_JOURNALS]
        others = dict.fromkeys([*(path.stem for path in recent), *incidents_in(saved)])
        found = [record for name in others if _is_open(record := Archive()._record(name, saved, journals))]
        if len(found) == 1:
            return found[0]
        listed = "".join(f"\n%nissist --resume {r.id}    {r.symptom}" for r in found)
        raise NissistError(f"This notebook, as saved, has no incident. {listed and 'Name one:'}{listed}")

    def _record(self, incident: str, saved: list[SavedCell], journals: Path) -> Record:
        if not is_incident_id(incident):
            return Record()
        events = merge(Journal(journals, incident).read(), self._events.get(incident, ()), events_of(saved, incident))
        self._keep(incident, events)
        return Record.of(events, incident)

    def _keep(self, incident: str, events: list[ev.Event] | tuple[ev.Event, ...]) -> None:
        if events:
            self._events[incident] = merge(self._events.get(incident, ()), events)


def _is_open(record: Record) -> bool:
    return bool(record.reports) and not isinstance(record.head, ev.Resolved)


def _saved(cell: Cell) -> list[SavedCell]:
    if cell.notebook:
        return _readable(cell.notebook)
    return [] if cell.text else _nearby()  # A step's id is unique, so any notebook that has it is the right one.


def _nearby() -> list[SavedCell]:
    """For a front end that does not say which notebook it is running, such as nbclient."""
    return [cell for path in sorted(Path().glob("*.ipynb")) for cell in _readable(path)]


def _readable(notebook: Path) -> list[SavedCell]:
    try:
        return saved_cells(notebook)
    except NissistError:
        return []  # It is being written, or is not saved as .ipynb; the other copies remain.

"""The versioned envelope in which a journal or a notebook cell holds events."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from nissist_kb.errors import NissistError
from nissist_kb.frozen import Frozen
from nissist_kernel.record.events import FORMAT, Event, IncidentId


class Stored(Frozen):
    format: int
    incident: IncidentId
    cell: str = ""  # the key of the cell
    text: str = ""  # a digest of what the cell said
    events: tuple[Event, ...]

    def as_json(self) -> dict[str, Any]:
        data = self.model_dump(mode="json", exclude_defaults=True)
        for dumped, event in zip(data["events"], self.events, strict=True):
            dumped["kind"] = event.kind
        return data


def envelope(incident: str, events: Iterable[Event], cell: str = "", text: str = "") -> dict[str, Any]:
    """Events as data to store, in today's format."""
    return Stored(format=FORMAT, incident=incident, cell=cell, text=text, events=tuple(events)).as_json()


def read_stored(data: object) -> Stored:
    """Check data that may come from someone else's file."""
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise NissistError(f"This incident is in record format {version}, from a newer Nissist. Upgrade to open it.")
    try:
        return Stored.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise NissistError(
            f"The stored record is damaged at '{where}': {first['msg']}. Open an earlier copy of the file."
        ) from error


def merge(*copies: Iterable[Event]) -> list[Event]:
    """Every event that any copy of an incident holds, once, in order."""
    unique = {(event.n, event.at.timestamp() if event.at else 0): event for copy in reversed(copies) for event in copy}
    return [unique[key] for key in sorted(unique)]

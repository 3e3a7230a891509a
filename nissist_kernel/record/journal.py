"""An incident's events on disk, one JSON line each, written before and after every action."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from nissist_kb.errors import NissistError
from nissist_kernel.record.events import INCIDENT_ID, Event
from nissist_kernel.record.stored import envelope, read_stored


def is_incident_id(text: str) -> bool:
    return re.fullmatch(INCIDENT_ID, text) is not None


class Journal:
    def __init__(self, folder: Path, incident: str) -> None:
        self.incident = incident
        self.path = folder / f"{incident}.jsonl"
        self._lock = FileLock(folder / ".lock")
        self._size = 0

    def read(self) -> list[Event]:
        """All that was written whole. A line that a kill cut short is passed over."""
        content = self.path.read_bytes() if self.path.is_file() else b""
        self._size = len(content)
        events: list[Event] = []
        for line in content.splitlines():
            try:
                batch = json.loads(line)
            except ValueError:
                continue
            events += read_stored(batch).events
        return events

    def has_moved_on(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size != self._size

    def append(self, events: Sequence[Event], sync: bool = True) -> None:
        """What is written outlives a kill. With `sync`, it and all before it outlive a power cut too."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, open(self.path, "ab", opener=_private) as file:
                if file.tell() != self._size:
                    raise NissistError("This incident has moved on in another kernel. Catch up: %nissist --resume")
                # The newline comes first, so that a line left unfinished by a kill cannot swallow this one.
                file.write(b"\n" + json.dumps(envelope(self.incident, events)).encode())
                file.flush()
                if sync:
                    os.fsync(file.fileno())
                self._size = file.tell()
        except OSError as error:
            raise NissistError(
                f"Cannot write the journal {self.path}: {error.strerror}. Set `journal` to a folder that you can write."
            ) from error


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

"""A knowledge base on disk: numbered SQLite files, each complete and never changed once it has its name.

A build amends a copy under a draft name and renames it, so a kill leaves the last one whole. A reader holds its file
open, so it keeps working after a later build has removed the name.
"""

import json
import os
import re
import shutil
import sqlite3
import threading
import weakref
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nissist_kb.errors import NissistError

LOCK = "nissist-kb.lock"
AMENDMENTS = "amendments.json"  # what a language model added
DRAFT = "nissist-kb.draft"
GENERATION = re.compile(r"nissist-kb-(\d+)\.sqlite")
Kind = Literal["runbook", "node", "enhanced"]  # the last is what history makes of a guide's runbook or node
PRAGMAS = """
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = OFF;
    PRAGMA secure_delete = ON;  -- what is cut from a guide, such as a password, must not linger in a free page
"""
SCHEMA = """
    CREATE TABLE parts (name TEXT PRIMARY KEY, content BLOB);
    CREATE TABLE files (number INTEGER PRIMARY KEY, anchors TEXT, digest BLOB);
    CREATE TABLE records (file INTEGER, kind TEXT, id TEXT, content TEXT);
    CREATE INDEX records_by_id ON records (id);
    CREATE INDEX records_by_file ON records (file);
"""


@dataclass(frozen=True)
class File:
    """One file that a build looked at."""

    folder: str
    path: str
    scope: str
    stamps: dict[str, str]  # the state of the file and of each that it includes, when it was read
    problem: str = ""  # why it could not be read


@dataclass(frozen=True)
class Manifest:
    """What a knowledge base was built from, and by what."""

    code: str
    model: str  # "" if it has no vectors
    folders: list[str]
    history: list[str]
    files: list[File]
    past: list[File]  # the files of history
    amendments: str = ""  # the stamp of that file


class Row(NamedTuple):
    """What is kept of one file, in the form that it is stored in, so that an unchanged file is only copied."""

    anchors: str  # JSON
    digest: bytes  # its share of the index
    records: list[tuple[Kind, str, str]]  # each runbook and node: which it is, its id and its JSON


class Snapshot:
    """One generation, open for reading from any thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._database = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        fields = json.loads(self.part("manifest"))
        self.manifest = Manifest(
            **fields | {key: [File(**file) for file in fields.get(key, ())] for key in ("files", "past")}
        )

    def part(self, name: str) -> bytes:
        return bytes(self._select("SELECT content FROM parts WHERE name = ?", name)[0][0])

    def row(self, number: int) -> Row:
        anchors, digest = self._select("SELECT anchors, digest FROM files WHERE number = ?", number)[0]
        return Row(anchors, digest, self._select("SELECT kind, id, content FROM records WHERE file = ?", number))

    def digests(self) -> dict[int, bytes]:
        return dict(self._select("SELECT number, digest FROM files"))

    def anchors(self, number: int) -> dict[str, str]:
        return dict(json.loads(self._select("SELECT anchors FROM files WHERE number = ?", number)[0][0]))

    def record(self, kind: Kind, id_: str) -> str | None:
        rows = self._select("SELECT content FROM records WHERE kind = ? AND id = ?", kind, id_)
        return str(rows[0][0]) if rows else None

    def records(self, kind: Kind) -> list[str]:
        rows = self._select("SELECT content FROM records WHERE kind = ? ORDER BY file, rowid", kind)
        return [content for (content,) in rows]

    def records_by_id(self, kind: Kind) -> dict[str, str]:
        return dict(self._select("SELECT id, content FROM records WHERE kind = ?", kind))

    def close(self) -> None:
        self._database.close()

    def _select(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise NissistError(f"{self.path} is damaged ({error}). Delete it and run `nissist build`.") from error


def latest(out: Path) -> Snapshot | None:
    """The newest generation in a folder. None if there is none that this version can read."""
    while generations := _generations(out):
        path = generations[max(generations)]
        try:
            return Snapshot(path)
        except (sqlite3.Error, NissistError, ValueError, TypeError, LookupError):
            if os.path.lexists(path):  # otherwise a build has just replaced it
                return None
    return None


def start_draft(out: Path, base: Snapshot | None) -> None:
    """Begin the next generation with the rows of `base`. The caller holds the lock until it has published."""
    (out / DRAFT).unlink(missing_ok=True)
    if base:
        shutil.copyfile(base.path, out / DRAFT)
    with closing(sqlite3.connect(out / DRAFT)) as database:
        database.executescript(PRAGMAS + ("DELETE FROM parts;" if base else SCHEMA))


def publish(out: Path, manifest: Manifest, rows: Mapping[int, Row], parts: Mapping[str, bytes]) -> Snapshot:
    """Finish the draft with the rows that differ, by the number of their file, and drop the older generations."""
    draft, older = out / DRAFT, _generations(out)
    with closing(sqlite3.connect(draft)) as database:
        database.executescript(PRAGMAS)
        database.execute("INSERT INTO parts VALUES ('manifest', ?)", [json.dumps(manifest, default=vars).encode()])
        database.executemany("INSERT INTO parts VALUES (?, ?)", parts.items())
        database.execute("DELETE FROM files WHERE number >= ?", [len(manifest.files)])
        database.execute("DELETE FROM records WHERE file >= ?", [len(manifest.files)])
        for number, row in rows.items():
            database.execute("REPLACE INTO files VALUES (?, ?, ?)", (number, row.anchors, row.digest))
            database.execute("DELETE FROM records WHERE file = ?", [number])
            database.executemany("INSERT INTO records VALUES (?, ?, ?, ?)", ((number, *r) for r in row.records))
        database.commit()
    snapshot = Snapshot(draft.replace(out / f"nissist-kb-{max(older, default=0) + 1}.sqlite"))
    for path in older.values():
        with suppress(PermissionError):  # Windows keeps a file that is open; a later build removes it
            path.unlink()
    return snapshot


def _generations(out: Path) -> dict[int, Path]:
    named = ((GENERATION.fullmatch(path.name), path) for path in out.glob("nissist-kb-*.sqlite"))
    return {int(match[1]): path for match, path in named if match}

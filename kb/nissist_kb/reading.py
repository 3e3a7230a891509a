"""Read files into the form that is stored, on every core when there are many."""

import json
import os
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kb.store import File, Kind, Row

FILES_PER_WORKER = 50  # fewer are read sooner than a worker starts
MOST_WORKERS = 8


def stamp(folder: str, path: str) -> str:
    """Differs whenever the file does. The change time notices even a copy that keeps the size and the date."""
    try:
        status = os.stat(os.path.join(folder, path))  # noqa: PTH116, PTH118 - pathlib takes four times as long
    except OSError:
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_unchanged(file: File) -> bool:
    return all(stamp(file.folder, path) == then for path, then in file.stamps.items())


def read_files(files: Sequence[File], amendments: Path) -> Iterator[tuple[File, Row]]:
    """Each file with its stamps and any problem, and what is kept of it."""
    read = partial(_read, amendments=amendments if amendments.is_file() else None)
    if len(files) < 2 * FILES_PER_WORKER:
        yield from map(read, files)
        return
    # Unlike the standard pool, loky's is safe in a notebook and in a script that has no main guard.
    import loky  # type: ignore[import-untyped]

    pool = loky.ProcessPoolExecutor(min(loky.cpu_count(), len(files) // FILES_PER_WORKER, MOST_WORKERS))
    try:
        yield from pool.map(read, files, chunksize=4)
    finally:
        pool.shutdown(kill_workers=True)


def _read(file: File, amendments: Path | None) -> tuple[File, Row]:
    stamps = {file.path: stamp(file.folder, file.path)}  # before the read, so that an edit during it is noticed
    try:
        row, includes = _row(file, amendments)
    except Exception as error:  # One odd file must not keep the rest from being built.
        cause = str(error) if isinstance(error, NissistError) else f"cannot be read ({error!r})"
        # Installing a package, such as the converter for Word files, is a reason to try again.
        packages = sysconfig.get_path("purelib")
        stamps[packages] = stamp(file.folder, packages)
        problem = cause if file.path in cause else f"{file.path}: {cause}"
        return replace(file, stamps=stamps, problem=problem), Row("{}", b"", [])
    return replace(file, stamps={path: stamp(file.folder, path) for path in includes} | stamps), row


def _row(file: File, amendments: Path | None) -> tuple[Row, tuple[str, ...]]:
    from nissist_kb.guides import read_guide
    from nissist_kb.search.indexing import digest

    guide = read_guide(Path(file.folder), file.path, file.scope)
    if amendments:
        from nissist_kb.llm.amendments import read_amendments

        guide = read_amendments(amendments).guide(guide)
    records: list[tuple[Kind, str, str]] = [("runbook", book.id, book.model_dump_json()) for book in guide.runbooks]
    records += [("node", node.id, node.model_dump_json()) for node in guide.nodes]
    anchors = {"": guide.runbooks[0].entry} | guide.anchors if guide.runbooks else guide.anchors
    return Row(json.dumps(anchors), digest(guide), records), guide.includes

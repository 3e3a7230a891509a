"""Work out what has changed since the last build, and redo only that."""

from __future__ import annotations

import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError
from nissist_kb.reading import is_unchanged, read_files, stamp
from nissist_kb.search.embedding import Embedder, choose_embedder
from nissist_kb.store import AMENDMENTS, LOCK, File, Manifest, Row, Snapshot, latest, publish, start_draft

if TYPE_CHECKING:
    from llama_index.core.base.embeddings.base import BaseEmbedding

    from nissist_kb.build import Progress


def update(
    folders: list[Path], history: list[Path], out: Path, embedding: BaseEmbedding | None, progress: Progress
) -> tuple[Snapshot, Embedder | None]:
    """The generation that matches the guides as they are now, and the model to search it with."""
    wanted = Manifest(fingerprint(), "", list(map(str, folders)), list(map(str, history)), *_list_all(folders, history))
    wanted = replace(wanted, amendments=stamp(str(out), AMENDMENTS))
    if previous := latest(out):
        # With nothing else to do, a machine that has been offline is not made to wait for the download to fail again.
        embedder = choose_embedder(embedding, download=bool(previous.manifest.model))
        if _is_current(previous.manifest, wanted, embedder):
            return previous, embedder
        previous.close()

    from filelock import FileLock

    embedder = choose_embedder(embedding)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / LOCK):
            # Another builder may have done the work, or the guides may have changed, while this one waited.
            files, past = _list_all(folders, history)
            previous, wanted = latest(out), replace(wanted, files=files, past=past)
            if previous and _is_current(previous.manifest, wanted, embedder):
                return previous, embedder
            return _rebuild(out, wanted, previous, embedder, progress), embedder
    except (OSError, sqlite3.Error) as error:
        raise NissistError(f"Cannot write a knowledge base in {out} ({error}). Choose another with --kb.") from error


def is_compatible(manifest: Manifest, embedder: Embedder | None) -> bool:
    """Whether this code and model can use what was built. Without a model, its keywords still serve."""
    return manifest.code == fingerprint() and (embedder is None or embedder.name == manifest.model)


@cache
def fingerprint() -> str:
    """A digest of this package's code and data, since a change to any of it may change what a guide becomes."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.*")):
        if "__pycache__" not in name:
            digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _list_all(folders: list[Path], history: list[Path]) -> tuple[list[File], list[File]]:
    """The guides and the files of history. A folder of history may lie among the guides, or the other way round."""
    from nissist_kb.history import find_history

    def lies_in(file: File, others: list[Path]) -> bool:
        inner = [other for other in others if other.is_relative_to(file.folder) and other != Path(file.folder)]
        return any(Path(file.folder, file.path).is_relative_to(other) for other in inner)

    guides = [file for file in _list_files(folders) if not (history and lies_in(file, history))]
    past = (File(str(folder), path, "", {}) for folder in history for path in find_history(folder))
    return guides, [file for file in past if not lies_in(file, folders + history)]


def _list_files(folders: list[Path]) -> list[File]:
    from nissist_kb.guides import find_guides

    files: list[File] = []
    seen: set[str] = set()
    taken: set[str] = set()
    for number, folder in enumerate(folders):
        paths = find_guides(folder)
        if not paths:
            raise NissistError(f"There are no guides in {folder}. Give a folder of Markdown, notebook or text files.")
        for path in paths:
            if (whole := f"{folder.as_posix()}/{path}") not in seen:  # one folder may lie inside another
                files.append(File(str(folder), path, f"{folder.name}{number}" if path in taken else "", {}))
                seen.add(whole)
                taken.add(path)
    return files


def _key(file: File) -> tuple[str, str, str]:
    return file.folder, file.path, file.scope


def _is_current(built: Manifest, wanted: Manifest, embedder: Embedder | None) -> bool:
    return (
        is_compatible(built, embedder)
        and (built.folders, built.history, built.amendments) == (wanted.folders, wanted.history, wanted.amendments)
        and list(map(_key, built.files + built.past)) == list(map(_key, wanted.files + wanted.past))
        and all(map(is_unchanged, built.files + built.past))
    )


def _rebuild(
    out: Path, wanted: Manifest, previous: Snapshot | None, embedder: Embedder | None, progress: Progress
) -> Snapshot:
    is_same_code = previous and previous.manifest.code == wanted.code
    base = previous if previous and is_same_code and previous.manifest.amendments == wanted.amendments else None
    with ThreadPoolExecutor() as beside:  # Neither job needs the interpreter, which reading keeps busy.
        drafted = beside.submit(start_draft, out, base)
        if embedder:
            beside.submit(embedder.load)
        files, rows = _changed_rows(wanted.files, base, out, progress)
    drafted.result()
    wanted = replace(wanted, model=embedder.name if embedder else "", files=files)
    embedded = previous if previous and previous.manifest.model == wanted.model else None
    parts: dict[str, bytes] = {}
    if wanted.past:
        from nissist_kb.history.building import learn_from

        guides = [base.row(n) if base and n not in rows else rows[n] for n in range(len(files))]
        kept = previous if previous and is_same_code and previous.manifest.past else None
        history = learn_from(wanted.past, guides, kept, out / AMENDMENTS, progress)
        rows[len(files)], wanted = history.lessons, replace(wanted, past=history.files)
        known = embedded.part("past/vectors") if embedded and embedded.manifest.past else None
        parts = history.parts | _index("past/", [history.digest], embedder, known, progress)
    digests = (base.digests() if base else {}) | {number: row.digest for number, row in rows.items()}
    current = [digests[number] for number in range(len(files) + bool(wanted.past))]
    parts |= _index("", current, embedder, embedded.part("vectors") if embedded else None, progress)
    if previous:
        previous.close()
    return publish(out, wanted, rows, parts)


def _changed_rows(
    wanted: list[File], base: Snapshot | None, out: Path, progress: Progress
) -> tuple[list[File], dict[int, Row]]:
    """The files with their stamps, and by number the rows of those that were edited or have moved in the list."""
    kept = {_key(file): n for n, file in enumerate(base.manifest.files if base else ()) if is_unchanged(file)}
    files, rows, edited = list(wanted), {}, []
    for number, file in enumerate(wanted):
        if base and (then := kept.get(_key(file))) is not None:
            files[number] = base.manifest.files[then]
            if then != number:
                rows[number] = base.row(then)
        else:
            edited.append(number)
    read = read_files([wanted[number] for number in edited], out / AMENDMENTS)
    for count, (number, (file, row)) in enumerate(zip(edited, read, strict=True), 1):
        files[number], rows[number] = file, row
        progress("Reading guides", count, len(edited))
    return files, rows


def _index(
    prefix: str, digests: list[bytes], embedder: Embedder | None, known: bytes | None, progress: Progress
) -> dict[str, bytes]:
    from nissist_kb.search.indexing import assemble

    return {prefix + name: part for name, part in assemble(digests, embedder, known, progress).items()}

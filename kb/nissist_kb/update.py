"""Work out what has changed since the last build, and redo only that."""

from __future__ import annotations

import hashlib
import sqlite3
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError
from nissist_kb.reading import is_unchanged, read_files, stamp
from nissist_kb.search.embedding import Embedder, choose_embedder
from nissist_kb.store import AMENDMENTS, LOCK, File, Manifest, Row, Snapshot, latest, publish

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
    from nissist_kb.search.indexing import assemble

    done: dict[tuple[str, str, str], tuple[File, Row]] = {}
    if previous and (previous.manifest.code, previous.manifest.amendments) == (wanted.code, wanted.amendments):
        kept = ((n, file) for n, file in enumerate(previous.manifest.files) if is_unchanged(file))
        done = {_key(file): (file, previous.row(n)) for n, file in kept}
    changed = [file for file in wanted.files if _key(file) not in done]
    for count, (file, row) in enumerate(read_files(changed, out / AMENDMENTS), 1):
        done[_key(file)] = file, row
        progress("Reading guides", count, len(changed))
    files, rows = zip(*(done[_key(file)] for file in wanted.files), strict=True)

    model = embedder.name if embedder else ""
    parts: dict[str, bytes] = {}

    def index(digests: list[bytes], prefix: str = "") -> None:
        is_known = previous and previous.manifest.model == model and (previous.manifest.past or not prefix)
        known = previous.part(f"{prefix}vectors") if previous and is_known else None
        parts.update({prefix + name: part for name, part in assemble(digests, embedder, known, progress).items()})

    if wanted.past:
        from nissist_kb.history.building import learn_from

        is_kept = previous and previous.manifest.code == wanted.code and previous.manifest.past
        history = learn_from(wanted.past, rows, previous if is_kept else None, out / AMENDMENTS, progress)
        rows, wanted = (*rows, history.lessons), replace(wanted, past=history.files)
        parts |= history.parts
        index([history.digest], "past/")
    index([row.digest for row in rows])
    if previous:
        previous.close()
    return publish(out, replace(wanted, model=model, files=list(files)), rows, parts)

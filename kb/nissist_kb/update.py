"""Work out what has changed since the last build, and redo only that."""

from __future__ import annotations

import hashlib
import sqlite3
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError
from nissist_kb.reading import read_files, stamp
from nissist_kb.search.embedding import Embedder, choose_embedder
from nissist_kb.store import LOCK, File, Manifest, Row, Snapshot, latest, publish

if TYPE_CHECKING:
    from llama_index.core.base.embeddings.base import BaseEmbedding

    from nissist_kb.build import Progress


def update(
    folders: list[Path], history: list[Path], out: Path, embedding: BaseEmbedding | None, progress: Progress
) -> tuple[Snapshot, Embedder | None]:
    """The generation that matches the guides as they are now, and the model to search it with."""
    wanted = Manifest(fingerprint(), "", list(map(str, folders)), list(map(str, history)), _list_files(folders))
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
            previous, wanted = latest(out), replace(wanted, files=_list_files(folders))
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


def _is_unchanged(file: File) -> bool:
    return all(stamp(file.folder, path) == then for path, then in file.stamps.items())


def _key(file: File) -> tuple[str, str, str]:
    return file.folder, file.path, file.scope


def _is_current(built: Manifest, wanted: Manifest, embedder: Embedder | None) -> bool:
    return (
        is_compatible(built, embedder)
        and (built.folders, built.history) == (wanted.folders, wanted.history)
        and list(map(_key, built.files)) == list(map(_key, wanted.files))
        and all(map(_is_unchanged, built.files))
    )


def _rebuild(
    out: Path, wanted: Manifest, previous: Snapshot | None, embedder: Embedder | None, progress: Progress
) -> Snapshot:
    from nissist_kb.search.indexing import assemble

    done: dict[tuple[str, str, str], tuple[File, Row]] = {}
    if previous and previous.manifest.code == wanted.code:
        kept = ((n, file) for n, file in enumerate(previous.manifest.files) if _is_unchanged(file))
        done = {_key(file): (file, previous.row(n)) for n, file in kept}
    changed = [file for file in wanted.files if _key(file) not in done]
    for count, (file, row) in enumerate(read_files(changed), 1):
        done[_key(file)] = file, row
        progress("Reading guides", count, len(changed))
    files, rows = zip(*(done[_key(file)] for file in wanted.files), strict=True)

    model = embedder.name if embedder else ""
    known = previous.part("vectors") if previous and previous.manifest.model == model else None
    parts = assemble([row.digest for row in rows], embedder, known, progress)
    if previous:
        previous.close()
    return publish(out, replace(wanted, model=model, files=list(files)), rows, parts)

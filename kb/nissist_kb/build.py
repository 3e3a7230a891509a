"""Build a knowledge base from folders of guides, or load one. The work itself is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError

if TYPE_CHECKING:
    from llama_index.core.base.embeddings.base import BaseEmbedding

    from nissist_kb.knowledge import KnowledgeBase

Folder = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and its total


def build(
    folders: Folder | Iterable[Folder],
    out: Folder,
    history: Folder | Iterable[Folder] = (),
    progress: Progress | None = None,
    *,
    embedding: BaseEmbedding | None = None,
) -> KnowledgeBase:
    """Bring the knowledge base in `out` up to date with the guides, reading only the files that changed.

    A file that cannot be read is named in `.problems`, and the rest are built.
    """
    from nissist_kb.knowledge import KnowledgeBase
    from nissist_kb.update import update

    guides = _existing(folders, "guides")
    if not guides:
        raise NissistError("No folder of guides was given. Name one: nissist build GUIDES")
    past = _existing(history, "history")
    return KnowledgeBase(*update(guides, past, _absolute(out), embedding, progress or (lambda *_: None)))


def load(out: Folder, *, embedding: BaseEmbedding | None = None) -> KnowledgeBase:
    """Open a knowledge base as it was built. One from another version of Nissist or another model is rebuilt first."""
    from nissist_kb.knowledge import KnowledgeBase
    from nissist_kb.search.embedding import choose_embedder
    from nissist_kb.store import latest
    from nissist_kb.update import is_compatible

    snapshot = latest(_absolute(out))
    if snapshot is None:
        raise NissistError(f"There is no readable knowledge base in {out}. Make one: nissist build GUIDES --kb {out}")
    manifest = snapshot.manifest
    embedder = choose_embedder(embedding, download=bool(manifest.model))
    if is_compatible(manifest, embedder):
        return KnowledgeBase(snapshot, embedder)
    snapshot.close()
    try:
        return build(manifest.folders, out, manifest.history, embedding=embedding)
    except NissistError as error:
        raise NissistError(f"{out} is from another version or model, and could not be rebuilt. {error}") from error


def _absolute(folder: Folder) -> Path:
    return Path(folder).expanduser().resolve()


def _existing(folders: Folder | Iterable[Folder], holds: str) -> list[Path]:
    given = [folders] if isinstance(folders, str | os.PathLike) else folders
    paths = list(dict.fromkeys(map(_absolute, given)))
    for path in paths:
        if path.is_file():
            raise NissistError(f"{path} is a file. Give the folder that holds the {holds}: {path.parent}")
        if not path.is_dir():
            raise NissistError(f"The {holds} folder {path} does not exist. Check the path.")
    return paths

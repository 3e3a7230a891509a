"""Which page and heading a link means, however the wiki or the author spelled it."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from nissist_kb.nodes import Source
    from nissist_kb.store import File

EXTENSION = re.compile(r"\.(md|markdown|mdx|html?|rst|txt|ipynb|docx|pdf)$", re.IGNORECASE)
FOLDER_PAGES = ("index", "readme")


class Pages:
    """The files of a knowledge base, by the names that they go by. Each is known by its number."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files = files
        self._whole = [_join(file.folder, file.path) for file in files]
        self._by_name: dict[str, list[tuple[int, tuple[str, ...]]]] = defaultdict(list)
        for number, whole in enumerate(self._whole):
            if parts := _parts(whole):
                self._by_name[parts[-1]].append((number, parts))

    def find(self, path: str, near: Source | None = None) -> list[int]:
        """The files that a path fits best: one, unless it is dead or ambiguous. `near` is where the link is written."""
        path = path.replace("\\", "/")
        parts = _parts(path)
        if near:
            whole = _join(near.folder, path.lstrip("/"))
            if same := self._ending_in(_parts(whole)):
                return [n for n in same if self._whole[n] == whole] or same
            # A wiki link is a bare page name, which the reader took to lie beside the page that it is written on.
            beside = _parts(posixpath.dirname(near.path))
            parts = parts[len(beside) :] if parts[: len(beside)] == beside else parts
        found = self._ending_in(parts)
        if near:
            return [n for n in found if self._files[n].folder == near.folder] or found
        return [n for n in found if posixpath.normpath(path) in (self._files[n].path, self._whole[n])] or found

    def behind(self, url: str) -> list[int]:
        """The files whose paths share the longest ending with a published page's address."""
        parts = _parts(url)
        # The last part alone, such as "/capacity", could be any dashboard's, unless it is plainly a guide's file.
        shortest = 1 if url.lower().endswith(".md") else 2
        endings = (self._ending_in(parts[-length:]) for length in range(len(parts), shortest - 1, -1))
        return next(filter(None, endings), [])

    def _ending_in(self, parts: tuple[str, ...]) -> list[int]:
        named = self._by_name.get(parts[-1], []) if parts else []
        return [number for number, whole in named if whole[-len(parts) :] == parts]


def find_anchor(anchors: Mapping[str, str], anchor: str) -> str | None:
    """The node under a heading. Sites make slugs in different ways, but all keep the letters and digits."""
    loosely = (id_ for slug, id_ in anchors.items() if loose(slug) == loose(anchor))
    return anchors.get(anchor) or next(loosely, None)


def _join(folder: str, path: str) -> str:
    return posixpath.normpath(f"{PurePath(folder).as_posix()}/{path}")


def _parts(path: str) -> tuple[str, ...]:
    parts = list(filter(None, map(loose, EXTENSION.sub("", path.rstrip("/")).split("/"))))
    return tuple(parts[:-1] if len(parts) > 1 and parts[-1] in FOLDER_PAGES else parts)


@lru_cache(maxsize=1024)
def loose(name: str) -> str:
    """Only the letters and digits of a name, in one case."""
    # Twice, because a link to Azure DevOps's "On%2DCall.md" is itself encoded.
    return re.sub(r"[\W_]+", "", unquote(unquote(name)).casefold())

"""Guides in, nodes out. Importing this is cheap: the parsers load when the first guide is read."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError

if TYPE_CHECKING:
    from nissist_kb.nodes import Guide

MARKDOWN = {".md", ".markdown", ".mdx", ".txt"}
DOCUMENTS = {".docx", ".html", ".htm", ".pdf"}
SUFFIXES = MARKDOWN | DOCUMENTS | {".ipynb", ".rst"}

# Fragments for other pages, and files that sit beside guides without being any.
_SKIPPED_FOLDERS = {"includes", "_includes", "node_modules", "site-packages", "__pycache__"}
_SKIPPED_STEMS = {"license", "licence", "license-code", "requirements", "robots", "code_of_conduct"}


def find_guides(folder: Path) -> list[str]:
    """The guides under a folder, as sorted POSIX paths relative to it."""
    if not folder.is_dir():
        raise NissistError(f"{folder} is not a folder. Give the folder that holds your guides.")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_hidden(name) and name.lower() not in _SKIPPED_FOLDERS]
        within = Path(parent).relative_to(folder).parts
        guides = (name for name in names if _is_guide(name) and os.path.isfile(f"{parent}/{name}"))  # noqa: PTH113
        found += ["/".join((*within, name)) for name in guides]
    return sorted(found)


def _is_guide(name: str) -> bool:
    stem, dot, suffix = name.lower().rpartition(".")
    return dot + suffix in SUFFIXES and not _is_hidden(name) and stem not in _SKIPPED_STEMS


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))


def read_guide(folder: Path, path: str, scope: str = "") -> "Guide":
    """Read one file. `scope` is mixed into the ids, for when two folders hold the same path."""
    from nissist_kb.guides.reader import read

    return read(folder, path, scope)

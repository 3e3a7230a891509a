"""Guides in, nodes out. Importing this is cheap: the parsers load when the first guide is read."""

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
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    return sorted(path.as_posix() for path in paths if _is_guide(path) and (folder / path).is_file())


def _is_guide(path: Path) -> bool:
    hidden = any(part.startswith((".", "~$")) for part in path.parts)
    skipped = _SKIPPED_FOLDERS.intersection(part.lower() for part in path.parts[:-1])
    return not hidden and not skipped and path.stem.lower() not in _SKIPPED_STEMS


def read_guide(folder: Path, path: str, scope: str = "") -> "Guide":
    """Read one file. `scope` is mixed into the ids, for when two folders hold the same path."""
    from nissist_kb.guides.reader import read

    return read(folder, path, scope)

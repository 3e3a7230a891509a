"""Which files a build is made from."""

from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kb.guides import find_guides
from nissist_kb.history import find_history
from nissist_kb.store import File


def list_sources(folders: list[Path], history: list[Path]) -> tuple[list[File], list[File]]:
    """The guides and the files of history. A folder of history may lie among the guides, or the other way round."""
    guides = [file for file in _guides(folders) if not _belongs_to(file, history)]
    past = (File(str(folder), path, "", {}) for folder in history for path in find_history(folder))
    return guides, [file for file in past if not _belongs_to(file, folders + history)]


def _belongs_to(file: File, others: list[Path]) -> bool:
    """Whether one of these folders holds it, and lies inside the folder that it was found in."""
    inner = [other for other in others if other.is_relative_to(file.folder) and other != Path(file.folder)]
    return any(Path(file.folder, file.path).is_relative_to(other) for other in inner)


def _guides(folders: list[Path]) -> list[File]:
    files: dict[str, File] = {}  # by whole path, since one folder may lie inside another
    taken: set[str] = set()
    for number, folder in enumerate(folders):
        paths, root = find_guides(folder), folder.as_posix()
        if not paths:
            raise NissistError(f"There are no guides in {folder}. Give a folder of Markdown, notebook or text files.")
        for path in paths:
            if (whole := f"{root}/{path}") not in files:
                scope = f"{folder.name}{number}" if path in taken else ""
                files[whole] = File(str(folder), path, scope, {})
                taken.add(path)
    return list(files.values())

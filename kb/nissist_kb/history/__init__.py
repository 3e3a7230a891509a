"""Past incidents in; lessons for the guides out. Importing this is cheap: the readers load on first use."""

from pathlib import Path

from nissist_kb.guides import SUFFIXES

EXPORTS = {".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
READABLE = SUFFIXES | EXPORTS | {".log"}
_NOT_INCIDENTS = {"readme", "license", "licence", "template"}


def find_history(folder: Path) -> list[str]:
    """The files of past incidents under a folder, as sorted POSIX paths relative to it."""
    files = (path for path in folder.rglob("*") if path.suffix.lower() in READABLE and path.is_file())
    paths = (file.relative_to(folder) for file in files if file.stem.lower() not in _NOT_INCIDENTS)
    return sorted(path.as_posix() for path in paths if not any(part.startswith((".", "~$")) for part in path.parts))

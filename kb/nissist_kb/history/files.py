"""One file of history, whatever its format, to the incidents in it."""

from pathlib import Path

from nissist_kb.errors import NissistError, naming
from nissist_kb.guides import MARKDOWN
from nissist_kb.guides.formats import load_page, read_text
from nissist_kb.history import EXPORTS, READABLE
from nissist_kb.history.exports import read_csv, read_json
from nissist_kb.history.incidents import PastIncident
from nissist_kb.history.notebooks import read_notebook
from nissist_kb.history.reports import read_report
from nissist_kb.nodes import Source

MAX_BYTES = 50_000_000


def read_history(folder: Path, path: str) -> list[PastIncident]:
    with naming(path):
        return _read(folder / path, Source(folder=str(folder), path=path, line=1))


def _read(file: Path, source: Source) -> list[PastIncident]:
    suffix = file.suffix.lower()
    if suffix not in READABLE:
        raise NissistError(f"This is not a format that Nissist reads. Save it as one of {', '.join(sorted(READABLE))}.")
    if file.stat().st_size > MAX_BYTES:
        raise NissistError(f"It is over the limit of {MAX_BYTES // 1_000_000} MB. Export a shorter period.")
    if suffix in EXPORTS:
        return (read_csv if suffix in (".csv", ".tsv") else read_json)(read_text(file, MAX_BYTES), source)
    if suffix == ".ipynb" and (recorded := read_notebook(read_text(file, MAX_BYTES), source)):
        return recorded
    if suffix in MARKDOWN | {".log"}:
        lines = list(enumerate(read_text(file).split("\n"), 1))
    else:
        lines = list(load_page(Path(source.folder), source.path).lines)
    return [read_report(lines, source)] if any(text.strip() for _, text in lines) else []

"""Files of every format, read as one page of Markdown."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kb.guides import DOCUMENTS, SUFFIXES
from nissist_kb.guides.dialects import to_commonmark, unfold_tables
from nissist_kb.guides.notebooks import read_notebook
from nissist_kb.guides.page import (
    MAX_FILE_BYTES,
    MAX_INCLUDE_DEPTH,
    MAX_LINE_LENGTH,
    MAX_LINES,
    MAX_TEXT_BYTES,
    Line,
    Page,
)
from nissist_kb.guides.unmarked import fence_bare_code, fence_tagged_code
from nissist_kb.text import text_of

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w[^\n]*:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)", re.S)
_INCLUDE = re.compile(r"\[!INCLUDE ?\[([^\[\]]*)\]\(([^()]+)\)\]|--8<-- \"([^\"]+)\"", re.I)
_NOT_TEXT = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+|\x1b\[[\d;]*m")  # embedded images, pasted colours


def load_page(folder: Path, path: str) -> Page:
    file = folder / path
    suffix = file.suffix.lower()
    if suffix not in SUFFIXES:
        raise NissistError(f"This is not a format that Nissist reads. Save it as one of {', '.join(sorted(SUFFIXES))}.")
    if suffix == ".ipynb":
        page = read_notebook(read_text(file, MAX_FILE_BYTES))
    elif suffix == ".rst":
        from nissist_kb.guides.restructured import read_restructured

        text = read_text(file)
        _check_lines(text.count("\n"))
        page = read_restructured(text)
    elif suffix in DOCUMENTS:
        page = _read_markdown(_convert(file))
    else:
        page = _Includes(folder).expand_page(_read_markdown(read_text(file)), file)
    _check_lines(len(page.lines))
    lines = [(number, _NOT_TEXT.sub("", text)) for number, text in page.lines]
    _check_size(sum(len(text) for _, text in lines), MAX_TEXT_BYTES)
    if number := next((number for number, text in lines if len(text) > MAX_LINE_LENGTH), None):
        raise NissistError(f"Line {number} is over the limit of {MAX_LINE_LENGTH:,} characters. Wrap or remove it.")
    if suffix in DOCUMENTS or suffix == ".txt":
        lines = list(fence_bare_code(lines, has_headings=suffix != ".pdf"))
    elif suffix != ".ipynb":
        lines = list(fence_tagged_code(lines))
    if not any(text.strip() for _, text in lines):
        raise NissistError("It holds no text. Write the guide, or export it again.")
    return replace(page, lines=tuple(to_commonmark(unfold_tables(lines))))


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise NissistError(f"It is over the limit of {limit // 1_000_000} MB. Split it into smaller guides.")


def _check_lines(count: int) -> None:
    if count > MAX_LINES:
        raise NissistError(f"It is over the limit of {MAX_LINES:,} lines. Split it into smaller guides.")


def read_text(file: Path, limit: int = MAX_TEXT_BYTES) -> str:
    _check_size(file.stat().st_size, limit)
    text = text_of(file)
    if "\0" in text:
        raise NissistError("It is not text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")


def _convert(file: Path) -> str:
    _check_size(file.stat().st_size, MAX_FILE_BYTES)
    try:
        from markitdown import MarkItDown, MarkItDownException
    except ImportError as error:
        raise NissistError("Word, HTML and PDF guides need an extra: pip install 'nissist[documents]'") from error
    try:
        if file.suffix.lower() == ".docx":
            with zipfile.ZipFile(file) as archive:
                _check_size(sum(member.file_size for member in archive.infolist()), 5 * MAX_FILE_BYTES)
        return MarkItDown().convert_local(file).markdown.replace("\xa0", " ")
    except (MarkItDownException, zipfile.BadZipFile) as error:
        raise NissistError(f"It is not a readable {file.suffix} file. Open it and save it again.") from error


def _read_markdown(text: str) -> Page:
    _check_lines(text.count("\n"))
    lines = list(enumerate(text.split("\n"), 1))
    front = _FRONT_MATTER.match(text)
    if not front:
        return Page(tuple(lines))
    fields = _front_matter(front[1])
    return Page(
        tuple(lines[front[0].rstrip().count("\n") + 1 :]),
        title=" ".join(fields.get("title", ())),
        summary=" ".join(fields.get("summary") or fields.get("description", ())),
        names=tuple(name for key in ("alert", "alerts", "alertname") for name in fields.get(key, ())),
    )


def _front_matter(text: str) -> dict[str, list[str]]:
    """The few fields that matter. Each is parsed alone, since wikis tolerate YAML that is broken elsewhere."""
    import yaml

    fields = {}
    for entry in re.finditer(r"^(title|summary|description|alerts?|alertname):(.*(?:\n[ -].*)*)", text, re.M | re.I):
        try:
            value = yaml.load(entry[2], yaml.BaseLoader)
        except yaml.YAMLError:
            value = None
        values = value if isinstance(value, list) else [value if isinstance(value, str) else entry[2].strip()]
        fields[entry[1].lower()] = [item for item in values if isinstance(item, str)]
    return fields


class _Includes:
    """Expands Microsoft Learn and MkDocs includes, from inside the folder only."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.used: dict[str, None] = {}
        self.size = 0

    def expand_page(self, page: Page, file: Path) -> Page:
        lines = tuple(self._expand(page.lines, file, 0))
        return replace(page, lines=lines, includes=tuple(self.used))

    def _expand(self, lines: tuple[Line, ...], file: Path, depth: int) -> list[Line]:
        expanded: list[Line] = []
        for number, text in lines:
            if alone := _INCLUDE.fullmatch(text.strip()):
                indent = text[: len(text) - len(text.lstrip())]
                expanded += [(number, indent + line) for line in self._read(alone, file, depth)]
            else:
                expanded.append((number, _INCLUDE.sub(lambda m: " ".join(self._read(m, file, depth)).strip(), text)))
        return expanded

    def _read(self, include: re.Match[str], file: Path, depth: int) -> list[str]:
        if depth >= MAX_INCLUDE_DEPTH:
            raise NissistError(f"Its includes nest over the limit of {MAX_INCLUDE_DEPTH} deep. Look for a cycle.")
        name = (include[2] or include[3]).strip()
        base = self.folder if include[3] or name.startswith(("~/", "/")) else file.parent
        target = (base / name.lstrip("~/")).resolve()
        if not target.is_relative_to(self.folder):
            return [include[1] or ""]
        # A missing file is recorded too, so that the guide is read again once it exists.
        self.used[target.relative_to(self.folder).as_posix()] = None
        if not target.is_file():
            return [include[1] or ""]
        text = read_text(target)
        self.size += max(len(text), 1000)
        _check_size(self.size, MAX_TEXT_BYTES)
        return [line for _, line in self._expand(_read_markdown(text).lines, target, depth + 1)]

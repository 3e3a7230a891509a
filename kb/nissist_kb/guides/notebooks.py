"""Jupyter notebooks as Markdown. Connection cells choose the connection, and filter cells only assign."""

import re

from pydantic import BaseModel, ValidationError

from nissist_kb.errors import NissistError
from nissist_kb.guides.page import Line, Page, fenced

_CONNECTION = re.compile(r"^%{1,2}kql +[\w-]+://.*$", re.M | re.I)
_SET_UP = re.compile(r"\s*(?:#.*|%(?:re)?load_ext .*|[%!]pip .*|%config .*|%env .*|%kql +--.*)?")
_LITERAL = re.compile(r"^(\w+) *= *(?:\"[^\"\n]*\"|'[^'\n]*'|-?[\d.]+) *(?:#.*)?$", re.M)
_MAGIC = re.compile(r"\s*%(?:%(kql|bash|sh|sql|powershell|pwsh)\b.*\n|(kql) +)")


class _Cell(BaseModel):
    cell_type: str
    source: str | list[str] = ""

    @property
    def text(self) -> str:
        return re.sub(r"\r\n?", "\n", "".join(self.source)).strip("\n")


class _Kernel(BaseModel):
    name: str = ""
    language: str = ""


class _Metadata(BaseModel):
    kernelspec: _Kernel = _Kernel()


class _Notebook(BaseModel):
    cells: list[_Cell]
    metadata: _Metadata = _Metadata()


def read_notebook(text: str) -> Page:
    try:
        notebook = _Notebook.model_validate_json(text)
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
        raise NissistError(f"It is not a valid notebook ({cause}). Open it in Jupyter and save it again.") from error
    kernel = notebook.metadata.kernelspec
    code = "\n".join(cell.text for cell in notebook.cells if cell.cell_type == "code")
    filters = set(re.findall(r"\blet +\w+ *= *(\w+) *;", code))
    lines: list[Line] = []
    for number, cell in zip(_first_lines(text, len(notebook.cells)), notebook.cells, strict=True):
        if cell.cell_type == "code":
            lines += _code_cell(number, cell.text, (kernel.language or "python").lower(), filters)
        else:
            lines += [*enumerate(cell.text.split("\n"), number), (number, "")]
    last = text.count("\n") + 1
    lines = [(min(number, last), line) for number, line in lines]
    return Page(tuple(lines), connections="\n".join(_CONNECTION.findall(code)), is_notebook=True)


def _first_lines(text: str, cells: int) -> list[int]:
    """The line of the file where each cell's source starts."""
    numbers, number, position = [], 1, 0
    for key in re.finditer(r"(?<!\\)\"source\"\s*:\s*\[?\s*", text):
        number += text.count("\n", position, key.end())
        position = key.end()
        numbers.append(number)
    return numbers if len(numbers) == cells else [1] * cells


def _code_cell(number: int, code: str, language: str, filters: set[str]) -> list[Line]:
    if connection := _CONNECTION.search(code):
        query = code[connection.end() :].strip("\n") if connection[0].startswith("%%") else ""
        return fenced(number + 1, "kusto", query) if query else []
    if all(_SET_UP.fullmatch(line) for line in code.split("\n")):
        return []
    if magic := _MAGIC.match(code):
        return fenced(number + magic[0].count("\n"), magic[1] or magic[2], code[magic.end() :])
    if language == "python":
        if assignments := [found[0] for found in _LITERAL.finditer(code) if found[1] in filters]:
            return fenced(number, language, "\n".join(assignments))
        if all(line.startswith("!") or _SET_UP.fullmatch(line) for line in code.split("\n")):
            return fenced(number, "bash", re.sub(r"^! *", "", code, flags=re.M))
    return fenced(number, language, code)

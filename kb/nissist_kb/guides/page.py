"""What every format is turned into, and the limits on it."""

from dataclasses import dataclass

from nissist_kb.errors import NissistError

MAX_TEXT_BYTES = 2_000_000
MAX_FILE_BYTES = 20_000_000  # notebooks and documents, which also hold images
MAX_LINE_LENGTH = 20_000
MAX_NESTING = 20
MAX_INCLUDE_DEPTH = 5
MAX_LINES = 20_000
MAX_STEPS = 1_500
MAX_PASSAGE = 8_000  # how many characters after a step's code are searched for its outcomes

Line = tuple[int, str]  # a line of Markdown, with the line of the file that it came from


@dataclass(frozen=True)
class Page:
    """A guide as CommonMark."""

    lines: tuple[Line, ...]
    title: str = ""  # from front matter, as are the next two
    summary: str = ""
    names: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    connections: str = ""  # a notebook's connection cells
    is_notebook: bool = False


def fenced(number: int, language: str, code: str, indent: str = "") -> list[Line]:
    """Code that starts on this line of a file, as a fenced block."""
    fence = "````" if "```" in code else "```"
    body = [(number + offset, indent + line) for offset, line in enumerate(code.split("\n"))]
    return [(number, indent + fence + language), *body, (body[-1][0], indent + fence), (body[-1][0], "")]


def check_steps(count: int) -> None:
    if count > MAX_STEPS:
        raise NissistError(f"It is over the limit of {MAX_STEPS:,} headings, steps and code blocks. Split it up.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise NissistError(f"Its lists, quotes or branches nest over the limit of {MAX_NESTING} deep. Flatten them.")

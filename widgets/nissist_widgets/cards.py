"""What a card is made of. Fields are plain text unless they say Markdown."""

from dataclasses import dataclass
from typing import Literal

Tone = Literal["info", "good", "caution", "bad", "quiet"]


@dataclass(frozen=True)
class Prose:
    markdown: str
    label: str = ""


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Tone = "caution"


@dataclass(frozen=True)
class Code:
    text: str
    label: str = ""
    to_copy: bool = False  # one click selects all of it


@dataclass(frozen=True)
class Pair:
    name: str
    value: str
    note: str = ""
    literal: bool = False


@dataclass(frozen=True)
class Pairs:
    pairs: tuple[Pair, ...]


@dataclass(frozen=True)
class Grid:
    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]
    numeric: tuple[bool, ...] = ()
    caption: str = ""


@dataclass(frozen=True)
class Item:
    mark: str  # a sign or a number, so that nothing rests on colour
    markdown: str
    evidence: str = ""
    detail: str = ""  # Markdown
    tone: Tone = "quiet"
    strong: bool = False


@dataclass(frozen=True)
class Items:
    items: tuple[Item, ...]
    label: str = ""


@dataclass(frozen=True)
class Line:
    name: str
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True)
class Plot:
    kind: Literal["line", "bar", "scatter", "pie"]
    lines: tuple[Line, ...]
    time: bool = False
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Picture:
    png: str  # base64


@dataclass(frozen=True)
class Trail:
    """The path so far, and what may lie ahead."""

    behind: tuple[str, ...]
    here: str
    ahead: tuple[str, ...]


@dataclass(frozen=True)
class Folded:
    summary: str
    blocks: "tuple[Block, ...]"


Block = Prose | Notice | Code | Pairs | Grid | Items | Plot | Picture | Trail | Folded


@dataclass(frozen=True)
class Card:
    kicker: str
    title: str
    blocks: tuple[Block, ...] = ()
    tone: Tone = "info"
    badge: str = ""
    footer: str = ""

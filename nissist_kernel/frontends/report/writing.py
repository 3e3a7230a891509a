"""A report in each of its formats, as the content of each file to write."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nissist_kernel.frontends.report.postmortem import Postmortem
from nissist_kernel.frontends.report.reading import GENERATED
from nissist_kernel.record.events import Event
from nissist_kernel.record.notebook import KEY, Cell, markdown_cell, notebook_bytes
from nissist_kernel.record.stored import envelope
from nissist_widgets.cards import Card
from nissist_widgets.documents import Chapter, as_markdown, as_page, literal

STORY = "Step by step"
DATA_URI = re.compile(r"data:image/(png|jpeg|gif|webp);base64,((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2,3}={1,2})?)")


@dataclass
class Album:
    """Collects a document's pictures, which are addressed as `prefix` and a name."""

    prefix: str
    pictures: dict[str, tuple[str, str]] = field(default_factory=dict)  # by name: the type, and the base64

    def keep(self, uri: str) -> str:
        if (found := DATA_URI.fullmatch(uri)) is None:
            return "#"
        name = f"picture-{len(self.pictures) + 1}.{found[1]}"
        self.pictures[name] = f"image/{found[1]}", found[2]
        return self.prefix + name


def title_of(reports: Sequence[Postmortem]) -> str:
    return f"Postmortem: {reports[0].summary.title}" if len(reports) == 1 else f"Postmortem: {len(reports)} incidents"


def chapters_of(reports: Sequence[Postmortem]) -> Iterator[Chapter]:
    for report in reports:
        yield Chapter(f"Incident {report.record.id}" if len(reports) > 1 else "", (report.summary, *report.places))
        yield Chapter(STORY, tuple(passage.card for passage in report.story))


def html_files(title: str, chapters: Sequence[Chapter], out: Path) -> dict[Path, bytes]:
    return {out: as_page(title, chapters).encode()}


def markdown_files(title: str, chapters: Sequence[Chapter], out: Path) -> dict[Path, bytes]:
    """Ticket systems do not show a picture that is inside the text, so those go in a folder beside it."""
    folder = out.with_name(f"{out.stem}_files")
    album, parts = Album(f"{quote(folder.name)}/"), [f"# {literal(title)}"]
    for chapter in chapters:
        parts += [f"## {literal(chapter.heading)}"] if chapter.heading else []
        parts += [as_markdown(card, album.keep) for card in chapter.cards]
    pictures = {folder / name: base64.b64decode(content) for name, (_, content) in album.pictures.items()}
    return pictures | {out: ("\n\n".join(parts) + "\n").encode()}


DOCUMENTS = {"html": html_files, "md": markdown_files}


def notebook_files(reports: Sequence[Postmortem], out: Path) -> dict[Path, bytes]:
    """Only Markdown cells, so there is nothing to run or to trust. Each step's cell holds its events."""
    cells = [markdown_cell(f"# {literal(title_of(reports))}", metadata={GENERATED: True})]
    for report in reports:
        record = report.record
        starts = [-1, *(passage.at for passage in report.story if passage.at is not None), float("inf")]
        shares = (tuple(event for event in record.events if start <= event.n < end) for start, end in pairwise(starts))
        cells.append(_cell(report.summary, _holding(record.id, next(shares))))
        cells += [_cell(card, {}) for card in report.places]
        cells.append(markdown_cell(f"## {STORY}", metadata={GENERATED: True}))
        cells += [_cell(p.card, {} if p.at is None else _holding(record.id, next(shares))) for p in report.story]
    return {out: notebook_bytes(cells)}


def _holding(incident: str, events: tuple[Event, ...]) -> dict[str, Any]:
    return {GENERATED: True, KEY: envelope(incident, events)}


def _cell(card: Card, metadata: dict[str, Any]) -> Cell:
    album = Album("attachment:")
    source = as_markdown(card, album.keep)
    attachments = {name: {kind: content} for name, (kind, content) in album.pictures.items()}
    return markdown_cell(source, metadata=metadata, **({"attachments": attachments} if attachments else {}))

"""An incident's report as cards: the summary, the parts that a person writes, and the story."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from nissist_kb.masking import mask
from nissist_kernel.frontends.report.reading import Incident, Remark
from nissist_kernel.frontends.report.redaction import redacted
from nissist_kernel.frontends.views import numbered_story
from nissist_kernel.frontends.views.summary import PLACES, card_of
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record
from nissist_kernel.record.report import summarize
from nissist_widgets import cards as c

UNWRITTEN = "To be written"
HEADING = re.compile(r"^```(?s:.*?)^```|^(?:#{1,6} +(.+?)[ #:]*|\*\*([^*]+?):?\*\*:? *)\r?$", re.MULTILINE)
ATTACHMENT = re.compile(r"(?<=\]\()<?(attachment:[^)>]+)>?(?=\))")
PASTED_IMAGE = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")


@dataclass(frozen=True)
class Passage:
    card: c.Card
    at: int | None = None  # the number of the event that it stands at; None for the engineer's own words


@dataclass(frozen=True)
class Postmortem:
    record: Record
    summary: c.Card
    places: tuple[c.Card, ...]
    story: tuple[Passage, ...]


def postmortem_of(incident: Incident, rows: bool = True) -> Postmortem:
    record = redacted(incident.record, rows)
    written: dict[str, list[str]] = {name: [] for name in PLACES}
    closings = {event.n for event in record.all(ev.Resolved) if event is record.head}
    placed = [(float(n), Passage(card, n)) for n, card in numbered_story(record) if n not in closings]
    for remark in incident.remarks:
        for place, text in _sections(_shareable(remark, rows)):
            if place:
                written[place].append(text)
            else:
                placed.append((remark.after + 0.5, Passage(c.Card("", "", (c.Prose(text),), "quiet"))))
    places = tuple(_place(name, texts) for name, texts in written.items())
    story = tuple(passage for _, passage in sorted(placed, key=lambda pair: pair[0]))
    return Postmortem(record, card_of(summarize(record)), places, story)


def _shareable(remark: Remark, rows: bool) -> str:
    """Masked, and with its pictures inside it. A screenshot may show rows, so it goes when they do."""
    text = mask(remark.markdown)
    if not rows:
        return PASTED_IMAGE.sub("#", ATTACHMENT.sub("#", text))
    return ATTACHMENT.sub(lambda found: remark.pictures.get(unquote(found[1]), "#"), text)


def _sections(markdown: str) -> list[tuple[str, str]]:
    """The text in parts, each with the place that its heading names, or ""."""
    parts, place, start, depth = [], "", 0, 0
    for found in HEADING.finditer(markdown):
        words = re.sub(r"[\W_]", "", found[1] or found[2] or "").casefold().rstrip("s")
        named = next((name for name in PLACES if re.sub(r"\W", "", name).casefold().rstrip("s") == words), "")
        level = len(found[0]) - len(found[0].lstrip("#")) or 7
        if named or (place and found[1] and level <= depth):
            parts.append((place, markdown[start : found.start()]))
            place, start, depth = named, found.end() if named else found.start(), level
    return [(name, text.strip()) for name, text in (*parts, (place, markdown[start:])) if text.strip()]


def _place(name: str, texts: list[str]) -> c.Card:
    blank = f"{UNWRITTEN}: {PLACES[name]}."
    # A clean notebook holds the marked place as text, which is not an answer when it is read back.
    if answers := [text for text in texts if text.lstrip("> ") != blank]:
        return c.Card("", name, tuple(map(c.Prose, answers)))
    return c.Card("", name, (c.Notice(blank),), "caution")

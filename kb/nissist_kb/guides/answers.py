"""The FAQ and terminology sections, as nodes that answer a question or explain a word."""

import re
from collections.abc import Iterator

from nissist_kb.guides.drafts import Draft, Flow, Part
from nissist_kb.guides.outline import Outline
from nissist_kb.guides.words import plain

_TERM = re.compile(
    r"(?:\*\*(.+?):?\*\*|`([^`]+)`)\s*(?:[:–—-]+\s*)?(\S.*)|([^:\n]{1,60}?)\s*(?::|\s[–—-]+)\s+(\S.*)", re.S
)
_QUESTION = re.compile(r"\W*(?:Q\d*[:.]\W*)?([^\n?]{5,200}\?)[*_]*")


def add_answers(flow: Flow, outline: Outline) -> None:
    for part in flow.parts:
        heading = part.heading
        if heading.kind not in ("faq", "terminology") or part.start != heading.body:
            continue
        read = _questions if heading.kind == "faq" else _terms
        entries = (
            list(read(part, outline))
            if heading.named
            else [(heading.start, heading.title, outline.prose(heading.body, heading.end))]
        )
        if entries:
            flow.drafts = [d for d in flow.drafts if d.part.heading is not heading or d.code or d is flow.entry]
            answers = [
                Draft(part, start, text, label=name, type="faq" if heading.kind == "faq" else "term")
                for start, name, text in entries
                if name and text
            ]
            part.steps = [step for step in part.steps if step.code] or answers[:1]
            flow.drafts += answers


def _questions(part: Part, outline: Outline) -> Iterator[tuple[int, str, str]]:
    blocks = outline.between(part.start, part.heading.end, "paragraph", "heading")
    asked = [(block, found) for block in blocks if (found := _QUESTION.match(outline.text, block.start, block.end))]
    ends = [*(block.start for block, _ in asked), part.heading.end][1:]
    for (block, found), end in zip(asked, ends, strict=True):
        yield block.start, plain(found[1]), re.sub(r"^\W*A\d*[:.]\W*", "", outline.prose(found.end(), end))


def _terms(part: Part, outline: Outline) -> Iterator[tuple[int, str, str]]:
    for block in outline.between(part.start, part.heading.end, "paragraph", "table"):
        if block.kind == "table":
            for row in outline.text[block.start : block.end].strip().split("\n")[2:]:
                term, *meaning = (cell.strip() for cell in row.strip().strip("|").split("|"))
                yield block.start, plain(term), " ".join(meaning)
        elif found := _TERM.fullmatch(block.text):
            yield block.start, plain(found[1] or found[2] or found[4]), found[3] or found[5]

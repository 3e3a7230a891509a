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
        is_faq = heading.kind == "faq"
        entries = list(_questions(part, outline) if is_faq else _terms(part, outline) if heading.named else ())
        if not heading.named:  # the heading is itself the question or the term
            end = entries[0][0] if entries else heading.end
            entries.insert(0, (heading.start, heading.title, outline.prose(heading.body, end)))
        led_to = {flow.entry, *(edge.target for step in flow.drafts for edge in step.edges)}
        answers = [
            Draft(part, at, text, label=name, type="faq" if is_faq else "term")
            for at, name, text in entries
            if name and text
        ]
        if answers:
            flow.drafts = [d for d in flow.drafts if d.part.heading is not heading or d.code or d in led_to] + answers
            part.steps = [step for step in part.steps if step in flow.drafts] or answers[:1]


def _questions(part: Part, outline: Outline) -> Iterator[tuple[int, str, str]]:
    blocks = outline.between(part.start, part.heading.end, "paragraph", "heading")
    asked = [(block, found) for block in blocks if (found := _QUESTION.match(outline.text, block.start, block.end))]
    ends = [*(block.start for block, _ in asked), part.heading.end][1:]
    for (block, found), end in zip(asked, ends, strict=True):
        yield block.start, plain(found[1]), re.sub(r"^\W*A\d*[:.]\W*", "", outline.prose(found.end(), end))


def _terms(part: Part, outline: Outline) -> Iterator[tuple[int, str, str]]:
    for block in outline.between(part.start, part.heading.end, "paragraph", "table"):
        if block.kind == "table":
            for start, (term, *meaning) in outline.rows(block)[1:]:
                yield start, plain(term), " ".join(meaning)
        elif found := _TERM.fullmatch(block.text):
            yield block.start, plain(found[1] or found[2] or found[4]), found[3] or found[5]

"""The signs that a guide lists for and against a hypothesis."""

import re

from nissist_kb.guides.outline import Block, Outline
from nissist_kb.guides.words import pattern


def find_signs(
    outline: Outline, start: int, end: int
) -> tuple[tuple[str, ...], tuple[str, ...], list[tuple[int, int]]]:
    """The supporting signs, the weakening ones, and the stretches of the page that hold them."""
    signs: dict[str, list[str]] = {"supports": [], "weakens": []}
    spans = []
    for block in outline.between(start, end, "paragraph", "heading"):
        label, _, rest = block.text.replace("*", "").replace("\n", " ").partition(":")
        for kind, found in signs.items():
            if len(label) < 50 and pattern(kind).fullmatch(label.strip()):
                items = [] if rest.strip() else _list_after(outline, block, end)
                found += [rest.strip()] if rest.strip() else [_words(outline, item) for item in items]
                spans.append((block.start, max(each.end for each in (block, *items))))
    return tuple(filter(None, signs["supports"])), tuple(filter(None, signs["weakens"])), spans


def _list_after(outline: Outline, label: Block, end: int) -> list[Block]:
    """The items that a label introduces, or else the paragraph."""
    items = []
    for block in outline.between(label.end, end):
        if block.kind == "item" and block.depth == label.depth:
            items.append(block)
        elif block.depth <= label.depth:
            return items or ([block] if block.kind == "paragraph" and block.depth == label.depth else [])
    return items


def _words(outline: Outline, item: Block) -> str:
    return re.sub(r"\s+", " ", " ".join(block.text for block in outline.between(item.start, item.end, "paragraph")))

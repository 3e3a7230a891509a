"""Cut a Markdown passage into sentences, fences, tables and headings, keeping their offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from nissist_kb.conditions.vocabulary import pattern

ARROW = r"(?:-+>|=+>|→|⇒|➜|➔|⟶|➡\ufe0f?|-&gt;|=&gt;|&rarr;)"


@dataclass(frozen=True)
class Piece:
    kind: Literal["sentence", "fence", "table", "heading"]
    start: int
    end: int
    opens: Literal["", "line", "paragraph", "item"] = "paragraph"  # what it is the first piece of
    depth: int = 0  # how many list items it is inside
    margin: int = 0  # where its line starts, if it opens one


_PREFIX = re.compile(r"(?P<indent>[ \t]*(?:>(?![ ]?[\d=])[ \t]?)*[ \t]*)(?P<bullet>(?:[-*+•]|\d{1,2}[.)]|[a-z]\))[ \t]+(?:\[[ x]\] )?)?")
_FENCE = re.compile(r"(`{3,})[^`]*$|(~{3,})")
_FURNITURE = re.compile(r"(?:!!!|\?\?\?\+?) .*|:::.*|\[![A-Z]+\]|[-*_]{3,}|!\[.*\)|</?\w+>")
_OPAQUE = re.compile(r"`[^`]+`|\"[^\"\n]{1,200}\"|“[^”]{1,200}”|\]\([^)]*\)|https?://\S*\w|~~.*?~~|\b(?:e\.g|i\.e|vs|approx|incl)\.|\btl;dr")
_BRACKETS = re.compile(r"\([^()]*\)")
_SENTENCE_END = re.compile(r"(?<=[.?!;])[*_)]*(?=\s)")


def masked(text: str) -> str:
    """The text at the same length, with the insides of code, quotes and brackets hidden from punctuation rules."""
    text = _OPAQUE.sub(lambda found: found[0][0] + "x" * (len(found[0]) - 2) + found[0][-1].replace(".", "x"), text)
    if text.startswith("(") and text.rstrip(".").endswith(")"):
        return text
    return _BRACKETS.sub(lambda found: "(" + "x" * (len(found[0]) - 2) + ")", text)


def pieces(passage: str) -> list[Piece]:
    found: list[Piece] = []
    for block in _blocks(passage):
        found += _sentences(passage, block) if block.kind == "sentence" else [block]
    return found


def _blocks(passage: str) -> list[Piece]:
    blocks: list[Piece] = []
    items: list[int] = []  # the indents of the open list items
    fence, joined = "", False
    for line in re.finditer(r"[^\r\n]*(?:\r?\n|\r|$)", passage):
        prefix = _PREFIX.match(line[0])
        assert prefix
        body = line[0][prefix.end() :].rstrip()
        start, end = line.start() + prefix.end(), line.start() + prefix.end() + len(body)
        if fence:
            blocks[-1] = _extended(blocks[-1], end if body else blocks[-1].end)
            fence = "" if body.startswith(fence) else fence
            continue
        if not body or _FURNITURE.fullmatch(body):
            joined = False
            continue
        opened = _FENCE.match(body)
        fence = (opened[1] or opened[2]) if opened else ""
        kind = _kind(body, bool(opened), passage[line.end() : line.end() + 200], blocks[-1] if joined else None)
        if joined and not prefix["bullet"] and kind == blocks[-1].kind and kind in ("sentence", "table"):
            blocks[-1] = _extended(blocks[-1], end)
            continue
        indent = len(prefix["indent"].expandtabs(4))
        items = [*(open_at for open_at in items if open_at < indent), *([indent] if prefix["bullet"] else [])]
        start += len(body) - len(body.lstrip("# ")) if kind == "heading" else 0
        blocks.append(Piece(kind, start, end, "item" if prefix["bullet"] else "paragraph", len(items), line.start()))
        joined = True
    return blocks


def _kind(body: str, fenced: bool, ahead: str, before: Piece | None) -> Literal["sentence", "fence", "table", "heading"]:
    if fenced:
        return "fence"
    ruled = re.match(r"[\s>|:]*-[-\s:]*\|[-\s|:]*$", ahead.partition("\n")[0])
    if "|" in body and (ruled or (before and before.kind == "table")):
        return "table"
    return "heading" if re.match(r"#{1,6} ", body) else "sentence"


def _extended(block: Piece, end: int) -> Piece:
    return Piece(block.kind, block.start, end, block.opens, block.depth, block.margin)


def _sentences(passage: str, block: Piece) -> Iterator[Piece]:
    text = masked(passage[block.start : block.end])
    cuts = {0, len(text), *(found.end() for found in _SENTENCE_END.finditer(text)), *_line_cuts(text)}
    edges = sorted(cuts)
    for start, end in zip(edges, edges[1:], strict=False):
        for first, last in _clauses(text, start, end):
            gap = re.match(r"(?:\s|(?<=\n)>|(?<=\n )>)*", text[first:last])
            assert gap
            words = text[first + gap.end() : last].rstrip()
            if words:
                at = block.start + first + gap.end()
                opens = block.opens if first == 0 else "line" if "\n" in gap[0] else ""
                yield Piece("sentence", at, at + len(words), opens, block.depth, block.margin if first == 0 else at)


def _line_cuts(text: str) -> Iterator[int]:
    """Line ends that also end a sentence, in notes that have one thought a line and no full stops."""
    labelled = pattern(rf"[^\n.;]{{1,70}}?(?:{ARROW}|:[*_]*\s|\s[-—–=]\s|\?\s)")
    lines = list(re.finditer(r"[^\n]+", text))
    for before, line in zip(lines, lines[1:], strict=False):
        conditional = pattern(r"[\s>*_]*(?:if|when|otherwise|else|anything else)\b").match(line[0])
        wrapped = len(before[0]) > 68 or pattern(r"\b(?:and|or|but|the|a|to|of|see|check|only|even)\s*$").search(before[0])
        parallel = any(pattern(r"[\s>*_]*if\b").match(earlier[0]) for earlier in lines if earlier.start() < line.start())
        if (
            (conditional and (not wrapped or parallel or conditional[0].strip(" >*_")[0].isupper()))
            or (labelled.match(line[0]) and (labelled.match(before[0]) or not wrapped))
            or (not wrapped and (len(before[0]) < 50 or line[0].lstrip()[:1].isupper()) and not before[0].rstrip().endswith(","))
            and not pattern(r"[\s>*_]*(?:if|when)\b[^,:]*$").match(before[0])
        ):
            yield before.end()


def _clauses(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut "if A do B, but if C do D" and "..., otherwise ..." in two."""
    second = pattern(r"(?:,|\s[-—–]|(?=\s+(?:but|and|or|whereas|while) if\b)|(?=\s+otherwise\b))(?=\s+(?:(?:but|and|or|whereas|while)\s+)?(?:if|otherwise|else|failing that)\b)|,(?=\s+(?:whereas|while|but when)\s)|,(?=\s+(?:so|and|but) (?:for the rest|for anything else|anything else)\b)|(?P<case>,(?=\s+in which case))")
    for found in second.finditer(text, start, end):
        before = text[start : found.start()]
        opened = pattern(r"\b(?:if|when|unless|should|<means>)\b").search(before) or pattern(r"\s+\w+ (?:for|anything)").match(text, found.end()) or "otherwise" in text[found.end() : found.end() + 16]
        complete = len(before.split()) > 4 and not pattern(r"\s+or if\b").match(text, found.end()) or "," in before
        if found["case"] and not pattern(r"\bunless\b").search(before):
            continue
        if opened and complete and text[found.end() : end].strip(" .").lower() != "otherwise":
            yield start, found.end()
            start = found.end()
    yield start, end

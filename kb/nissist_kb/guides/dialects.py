"""What MkDocs, Microsoft Learn, Docusaurus and Azure DevOps add to Markdown, rewritten as CommonMark."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from nissist_kb.guides.page import Line
from nissist_kb.guides.words import CODE_SPAN, pattern

_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})([^`]*)$")
_INDENTED_BOX = re.compile(r"( *)(?:(?:!!!|\?\?\?\+?) +([\w-]+)|===)(?: +\"(.*)\")? *$")
_COLON_BOX = re.compile(r"( *):{3,} *([\w-]*)(.*)")
_MIGHT_CHANGE = re.compile(r"[<~#•●▪◦]|:::|\[\[|\[TOC")
_WIKI_LINK = re.compile(r"`[^`]*`|(?<![\"'])\[\[(?P<page>[\w#][^\[\]|]*)(?:\|(?P<words>[^\[\]]+))?\]\](?![(\"'])")
_TABLE = re.compile(r" *<table(?:(?!```|<pre|<table).)*?</table>", re.S)
_CELL = re.compile(r"<t[hd]\b[^<>]*>(.*?)</t[hd]>", re.S)
_LONGEST_TABLE = 100  # lines
_REWRITES = [
    (re.compile(r"\[\[_TO(?:C|SP)_\]\]|^\[TOC\]$|</?details[^<>]*>|~~[^~]+~~", re.I), ""),
    (re.compile(r"<summary>(?:<\w+>)*((?:step )?\d+[.:)] [^<>]*)(?:</\w+>)*</summary>", re.I), r"###### \1"),
    (re.compile(r"<summary>(?:<\w+>)*([^<>]*)(?:</\w+>)*</summary>", re.I), r"**\1:**"),
    (re.compile(r"^ *<h([1-6])[^<>]*>(.*)</h\1> *$", re.I), lambda found: f"{'#' * int(found[1])} {found[2]}"),
    (re.compile(r":::image [^:]*?source=\"([^\"]*)\".*:::"), r"![](\1)"),
    (re.compile(r"^(#{2,6})(?=[A-Z])"), r"\1 "),
    (re.compile(r"^( *)[•●▪◦] *"), r"\1- "),
]


def unfold_tables(lines: Sequence[Line]) -> Iterator[Line]:
    """Short HTML tables of plain cells, as Markdown ones."""
    in_fence = False
    index = 0
    while index < len(lines):
        number, text = lines[index]
        in_fence ^= text.lstrip().startswith(("```", "~~~"))
        opens = not in_fence and text.lstrip().startswith("<table")
        table = _TABLE.match("\n".join(text for _, text in lines[index : index + _LONGEST_TABLE])) if opens else None
        rows = [_CELL.findall(row) for row in table[0].split("<tr")[1:]] if table else []
        if table and rows and all(rows):
            yield from ((number, _row(cells)) for cells in (rows[0], ["---"] * len(rows[0]), *rows[1:]))
            index += table[0].count("\n")
        else:
            yield number, text
        index += 1


def _row(cells: list[str]) -> str:
    plain = (" ".join(html.unescape(re.sub(r"</?code>", "`", cell)).split()) for cell in cells)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in plain) + " |"


def to_commonmark(lines: Iterable[Line]) -> Iterator[Line]:
    """Rewrite line for line, leaving code as it is."""
    fence = ""
    in_comment = False
    boxes: list[tuple[int, str]] = []  # the indent of each open box's body, and what its lines start with
    for number, text in lines:
        if not fence:
            text = re.sub(r"^[ \t]+", lambda space: space[0].expandtabs(4), text)
        while boxes and not fence and text.strip() and len(text) - len(text.lstrip()) < boxes[-1][0]:
            boxes.pop()
        indent, prefix = boxes[-1] if boxes else (0, "")
        body = text[min(indent, len(text) - len(text.lstrip())) :]
        if fence:
            if body.strip(" \t>").startswith(fence) and not body.strip(" \t>" + fence[0]):
                body, fence = ("```", "") if fence == ":::" else (body, "")
        elif not in_comment and (opening := _FENCE.match(body)):
            fence = opening[1]
        elif re.fullmatch(r"::: *mermaid *", body):
            body, fence = "```mermaid", ":::"
        elif box := _INDENTED_BOX.match(body):
            quote = "> " if pattern("warning").fullmatch(box[2] or "") else ""
            boxes.append((indent + len(box[1]) + 4, prefix + box[1] + quote))
            label = ": ".join(filter(None, [box[2].title() if quote else "", box[3]])) or (box[2] or "").title()
            yield number, ""
            yield number, f"{boxes[-1][1]}**{label}:**"
            prefix, body = boxes[-1][1], ""
        elif in_comment or _MIGHT_CHANGE.search(body):
            body, in_comment = _drop_comments(body, in_comment)
            body = _rewrite(body)
        yield number, (prefix + body if fence else (prefix + body).rstrip())


def _rewrite(text: str) -> str:
    for old, new in _REWRITES:
        text = old.sub(new, text)  # type: ignore[call-overload]
    if not text.startswith("    "):
        text = _WIKI_LINK.sub(_as_link, text)
    if box := _COLON_BOX.match(text):
        return f"{box[1]}**{box[2].title()}:**" if pattern("warning").fullmatch(box[2]) else ""
    return text


def _as_link(found: re.Match[str]) -> str:
    page, words = found["page"], found["words"]
    return f"[{words or page.lstrip('#')}]({quote(page, safe='#/')})" if page else found[0]


def _drop_comments(text: str, in_comment: bool) -> tuple[str, bool]:
    """The line without its HTML comments, except those addressed to Nissist, and whether one is still open."""
    kept = ""
    while True:
        if in_comment:
            _, closed, text = text.partition("-->")
            if not closed:
                return kept, True
        opening = re.search(r"<!--(?!\s*nissist:)", CODE_SPAN.sub(lambda span: " " * len(span[0]), text), re.I)
        if not opening:
            return kept + text, False
        kept, text, in_comment = kept + text[: opening.start()], text[opening.end() :], True

"""Fill in the placeholders of a guide's prose, so that its advice can be copied as it stands."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from nissist_kb.guides.code import guess_language, read_block
from nissist_kb.guides.parameters import find_parameters
from nissist_kb.masking import mask
from nissist_kb.nodes import Action
from nissist_kernel.agents.filling import settle
from nissist_kernel.agents.names import read_name
from nissist_kernel.agents.quoting import Unquotable, fill
from nissist_widgets.markup import escape

if TYPE_CHECKING:
    from nissist_kernel.agents.memory import Memory
    from nissist_kernel.record.values import Value

Edit = tuple[int, int, str]
Finder = Callable[[str, str], list[Edit]]  # from a language and code

_REPLACING = re.compile(
    r"\b(?:replac|substitut)(?:e|ing) `[^`]+` (?:with|by) (?:the|your|an?) [\w ]{0,30}(?:name|actual|value|own)", re.I
)
_NOT_PROSE = re.compile(
    r"^[ \t>]*(?:(?:[-*]|\d+\.) +)?(?P<fence>`{3,}|~{3,})(?P<label>[^\n`]*)\n"
    r"(?P<block>.*?)\n[ \t>]*(?P=fence)[`~]*\s*?$"
    r"|(?<![`\\])(?P<ticks>`+)(?!`)(?P<inline>(?:(?!\n\n).)+?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<address>(?<=\]\()[^)\n]+|https?://[^\s)]+)"
    r"|(?P<comment><!--.*?-->)",
    re.MULTILINE | re.DOTALL,
)


def fill_words(markdown: str, memory: Memory, known: Sequence[Value] = ()) -> str:
    """The Markdown with each placeholder that has a sure value filled in. `known` are the step's own values."""

    def find(language: str, code: str) -> list[Edit]:
        return _edits(language, code, memory, known)

    # In "replace `<pod>` with the actual name" it is the placeholder that is meant.
    spoken_of = {markdown.index("`", found.start()) for found in _REPLACING.finditer(markdown)}
    pieces, position = [], 0
    for found in _NOT_PROSE.finditer(markdown):
        text = markdown[position : found.start()]
        is_spoken_of = found.start() in spoken_of
        pieces += [_spliced(text, find("text", text), escape), found[0] if is_spoken_of else _filled(found, find)]
        position = found.end()
    rest = markdown[position:]
    return mask("".join(pieces) + _spliced(rest, find("text", rest), escape))


def _filled(found: re.Match[str], find: Finder) -> str:
    if address := found["address"]:
        return _spliced(address, find("text", address), lambda value: quote(value, safe=""))
    if block := found["block"]:
        language = read_block(found["label"], block).language
        filled = _in_code(language, block, find) if language else block
        is_closed_early = filled.count(found["fence"]) > block.count(found["fence"])
        return found[0] if is_closed_early else found[0].replace(block, filled, 1)
    if inline := found["inline"]:
        is_one_name = not re.search(r"\s", re.sub(r"<.*?>|\{.*?\}", "", inline))
        if is_one_name:
            filled = _spliced(inline, find("text", inline), str)
        else:
            filled = _in_code(guess_language(inline) or "bash", inline, find)
        return found[0] if filled == inline else _code_span(filled)
    return found[0]


def _code_span(code: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall(r"`+", code)), default=0))
    pad = " " if "`" in (code[0], code[-1]) else ""
    return f"{ticks}{pad}{code}{pad}{ticks}"


def _in_code(language: str, code: str, find: Finder) -> str:
    """A value that would not stay a value leaves its placeholder there."""
    edits = find(language, code)
    while edits:
        try:
            return fill(language, code, edits)
        except Unquotable as error:
            edits = [edit for edit in edits if edit[:2] != error.span]
    return code


def _spliced(text: str, edits: list[Edit], written: Callable[[str], str]) -> str:
    for start, end, value in sorted(edits, reverse=True):
        text = text[:start] + written(value) + text[end:]
    return text


def _edits(language: str, code: str, memory: Memory, known: Sequence[Value]) -> list[Edit]:
    # In a sentence, a sample is told as a sample.
    holes = tuple(hole for hole in find_parameters(language, code) if language != "text" or not hole.example)
    edits = []
    for filling in settle(Action(language=language, code=code, parameters=holes), memory, memory.guide):
        text = (_among(known, filling.value.name) or filling.value).value
        # A line break would end the block or the paragraph, and what follows would be read as Markdown.
        if text and text.isprintable():
            edits += [(start, end, text) for start, end in filling.parameter.spans]
    return edits


def _among(known: Sequence[Value], label: str) -> Value | None:
    """The step's own value of that name. A bare `<name>` in its prose is the `<name>` of its code."""
    name = read_name(label)
    if name.generic:
        same = [value for value in known if value.name.casefold().rpartition(" ")[2] == label.casefold()]
    else:
        same = [value for value in known if read_name(value.name).words == name.words]
        same = [value for value in same if (read_name(value.name).form == "id") == (name.form == "id")]
    return same[0] if len(same) == 1 else None

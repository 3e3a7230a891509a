"""Fill in the placeholders of a guide's prose, so that its advice can be copied as it stands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from nissist_kb.nodes import Action, Parameter
from nissist_kernel.agents.filling import settle
from nissist_kernel.agents.names import read_name
from nissist_kernel.agents.quoting import Unquotable, fill
from nissist_widgets.markup import escape

if TYPE_CHECKING:
    from nissist_kernel.agents.memory import Memory
    from nissist_kernel.record.values import Value

_CODE = re.compile(
    r"^(?P<indent>[ \t>]*)(?P<fence>`{3,}|~{3,})[ \t]*(?P<info>[^\n`]*)\n(?P<block>.*?)\n[ \t>]*(?P=fence)[`~]*[ \t]*$"
    r"|(?<![`\\])(?P<ticks>`+)(?!`)(?P<inline>(?:(?!\n\n).)+?)(?<!`)(?P=ticks)(?!`)"
    r"|(?P<address>(?<=\]\()[^)\n]*|https?://\S+)",
    re.MULTILINE | re.DOTALL,
)
_HOLE = re.compile(
    r"<([A-Za-z][\w -]*)>|\$\{(\w+)\}|\{\{ ?([\w -]+?) ?\}\}|\{([A-Za-z][\w -]*)\}|\$([A-Z]\w+)|\b(YOUR_\w+|\w+_HERE)\b"
)


def fill_words(markdown: str, memory: Memory, known: Sequence[Value] = ()) -> str:
    """The Markdown with each placeholder that has a sure value filled in. `known` are the step's own values."""
    pieces, position = [], 0
    for found in _CODE.finditer(markdown):
        pieces += [_in_text(markdown[position : found.start()], memory, known), _in_code(found, memory, known)]
        position = found.end()
    return "".join(pieces) + _in_text(markdown[position:], memory, known)


def _in_text(text: str, memory: Memory, known: Sequence[Value]) -> str:
    for start, end, value in sorted(_edits("", text, memory, known), reverse=True):
        text = text[:start] + escape(value) + text[end:]
    return text


def _in_code(found: re.Match[str], memory: Memory, known: Sequence[Value]) -> str:
    code = found["block"] or found["inline"]
    if not code:
        return found[0]
    language = "kusto" if re.search(r"\|\s*where\b", code) else "bash"
    edits = [edit for edit in _edits(language, code, memory, known) if _is_quotable(language, code, edit)]
    if not edits:
        return found[0]
    is_alone = len(edits) == 1 and edits[0][:2] == (0, len(code))
    filled = edits[0][2] if is_alone else fill(language, code, edits)
    longest = max(map(len, re.findall(r"`+", filled)), default=0)
    if found["block"]:
        return found[0].replace(code, filled, 1)
    ticks, pad = "`" * max(longest + 1, len(found["ticks"])), " " * ("`" in (filled[0], filled[-1]))
    return f"{ticks}{pad}{filled}{pad}{ticks}"


def _is_quotable(language: str, code: str, edit: tuple[int, int, str]) -> bool:
    with suppress(Unquotable):
        return bool(fill(language, code, [edit]))
    return False


def _edits(language: str, code: str, memory: Memory, known: Sequence[Value]) -> list[tuple[int, int, str]]:
    holes = tuple(Parameter(name=m[m.lastindex or 0], spans=(m.span(),)) for m in _HOLE.finditer(code))
    edits = []
    for filling in settle(Action(language=language, code=code, parameters=holes), memory, memory.guide):
        same = [value for value in known if read_name(value.name) == read_name(filling.value.name)]
        text = (same[0] if same else filling.value).value
        # A line break would end the block or the paragraph, and what follows would be read as Markdown.
        if text and text.isprintable():
            edits += [(start, end, text) for start, end in filling.parameter.spans]
    return edits

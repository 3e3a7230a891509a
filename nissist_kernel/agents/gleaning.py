"""The last places to look for a value that nothing names: a log line, and the one identifier in a hurried report."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from nissist_kb.masking import mask
from nissist_kernel.agents.lexicon import is_coined, is_misspelt, listed
from nissist_kernel.agents.memory import telling_lines
from nissist_kernel.agents.mentions import Mention, mentions
from nissist_kernel.agents.names import Fit, read_name, spellings
from nissist_kernel.agents.reports import read_report
from nissist_kernel.agents.sources import Lead
from nissist_kernel.agents.tokens import codes, is_code, is_denied, is_thing, prefix, word_before
from nissist_kernel.agents.wanted import wanted

if TYPE_CHECKING:
    from nissist_kb.nodes import Node
    from nissist_kernel.agents.memory import Memory
    from nissist_kernel.agents.wanted import Wanted
    from nissist_kernel.engines.result import Result

# Part of a longer output could single out a value that the rest contradicts.
_LONGEST_OUTPUT, _MOST_ROWS = 20_000, 50
# A ticket, a pod, a version or an address, a host's full name, a metric.
_SOMETHING_ELSE = re.compile(r"[A-Z]+-?\d+|.*-[a-z\d]{5,10}-[b-df-hj-np-tv-z\d]{5}|v?[\d.]+|.*[./:@].*|[a-z]+_[a-z_]+")
_REGION = re.compile(r"(?:us|eu|ap|sa|ca|uk)-(?:north|south|east|west|central)\w*(?:-\d\w?)?", re.I)


def from_output(want: Wanted, memory: Memory) -> Lead | None:
    """What the newest message that speaks of such a thing calls it: "lease refused by ring ring-amber"."""
    for number, result, outcome in reversed(memory.results):
        messages = _messages(result)
        for text in (telling_lines(messages, outcome), messages):
            found = mentions(text, want.name, want.examples, want.guide.lower())
            sure = (m.value for m in found if _is_plainly_named(m) and want.could_be(m.value, False))
            if values := tuple(dict.fromkeys(sure)):
                return Lead(values, Fit.LOOSE, "result", f"the output of step {number}", number)
    return None


def _is_plainly_named(mention: Mention) -> bool:
    """A log is terse, so an unquoted word beside the noun is more often the rest of the message than a name."""
    return mention.fit >= Fit.LOOSE and (is_code(mention.value) or f'"{mention.value}' in mention.words)


def lone_identifier(node: Node, label: str, memory: Memory) -> str | None:
    """The only identifier in the reports that nothing else accounts for, if it could be the missing value."""
    wants = (wanted(parameter, node.action, memory.guide) for parameter in node.action.parameters)
    want = next(want for want in wants if want.label == label)
    if want.parameter.kind != "text" or want.name.contrasts or want.name.generic or want.name.is_particular:
        return None
    prose = "\n".join(line for text in memory.reports for line in read_report(text).lines)
    taken = {value for fact in memory.facts for value in fact.values}
    others = {read_name(hole.name).head for hole in node.action.parameters} - {want.name.head}
    strays = [
        code
        for code in (*codes(prose), *_place_names(prose))
        if code not in taken and code.lower() not in memory.guide.lower() and not is_denied(prose, code)
        if want.could_be(code, False) and not any(_abbreviates(prefix(code), other) for other in others)
    ]
    beside = (m.value for m in mentions(prose, want.name, (), "") if m.words and is_coined(m.value))
    named = [word for word in dict.fromkeys(beside) if word.lower() not in memory.guide.lower()]
    marked = [code for code in strays if _is_marked_as(want, code)] or named
    unclaimed = [code for code in strays if not _SOMETHING_ELSE.fullmatch(code)]
    if marked:
        return marked[0] if len(marked) == 1 else None
    return unclaimed[0] if len(unclaimed) == 1 and _could_name(want, unclaimed[0], prose) else None


def _place_names(prose: str) -> list[str]:
    """Words that are no English, even mistyped, and stand where a name does: "no reads from byreholm"."""
    placed = re.findall(r"\b(?:in|on|at|for|from) ([A-Za-z]{5,})(?![\w-])", prose)
    return [word for word in dict.fromkeys(placed) if is_coined(word) and not is_misspelt(word)]


def _is_marked_as(want: Wanted, code: str) -> bool:
    """Whether it begins with a short form of the wanted thing, or as the guide's own examples do."""
    start = prefix(code)
    is_shown = len(start) > 1 and re.search(rf"\b{start}-(?:\w*\d|[nx#]{{2}})", want.guide, re.I)
    return any(_abbreviates(start, word) for word in want.name.words) or bool(is_shown and not is_thing(start))


def _could_name(want: Wanted, code: str, prose: str) -> bool:
    head, start = want.name.head, prose.index(code)
    following = re.match(r" (\w+)", prose[start + len(code) :])
    is_another_kind = is_thing(prefix(code)) or (following and is_thing(following[1])) or _REGION.fullmatch(code)
    shown = {prefix(example) for example in want.examples} - {"", "my", "your"}
    if head == "pod" or (is_another_kind and head != "region") or (len(want.examples) > 1 and len(shown) == 1):
        return False
    before = word_before(prose, start)
    if head == "namespace":
        return before in ("in", "") and code.islower()
    return before in listed("prepositions") or before == "" or bool(re.search(r"\d", code))


def _abbreviates(short: str, noun: str) -> bool:
    """As "pkg" does a packager."""
    return len(short) > 1 and any(re.match(".*".join(short), word) for word in spellings(noun))


def _messages(result: Result) -> str:
    tables = (table for table in result.tables[:1] if len(table) <= _MOST_ROWS)
    cells = (cell for table in tables for cell in table.to_numpy().flat if isinstance(cell, str) and " " in cell)
    text = "\n".join([result.text, *cells])
    return mask(text) if result.state == "ok" and len(text) <= _LONGEST_OUTPUT else ""

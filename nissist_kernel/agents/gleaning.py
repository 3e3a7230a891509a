"""The last place to look for a value that nothing names: a log line."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nissist_kb.masking import mask
from nissist_kernel.agents.memory import telling_lines
from nissist_kernel.agents.mentions import Mention, mentions
from nissist_kernel.agents.names import Fit
from nissist_kernel.agents.sources import Lead
from nissist_kernel.agents.tokens import is_code

if TYPE_CHECKING:
    from nissist_kernel.agents.memory import Memory
    from nissist_kernel.agents.wanted import Wanted
    from nissist_kernel.engines.result import Result

GLEANED = "the output of step"
# Part of a longer output could single out a value that the rest contradicts.
_LONGEST_OUTPUT, _MOST_ROWS = 20_000, 50


def from_output(want: Wanted, memory: Memory) -> Lead | None:
    """What the newest message that speaks of such a thing calls it: "lease refused by ring ring-amber"."""
    for number, result, outcome in reversed(memory.results):
        printed = messages(result)
        for text in (telling_lines(printed, outcome), printed):
            found = mentions(text, want.name, want.examples, want.guide.lower())
            sure = (m.value for m in found if _is_plainly_named(m) and want.could_be(m.value, False))
            if values := tuple(dict.fromkeys(sure)):
                return Lead(values, Fit.LOOSE, "result", f"{GLEANED} {number}", number)
    return None


def _is_plainly_named(mention: Mention) -> bool:
    """A log is terse, so an unquoted word beside the noun is more often the rest of the message than a name."""
    return mention.fit >= Fit.LOOSE and (is_code(mention.value) or f'"{mention.value}' in mention.words)


def messages(result: Result) -> str:
    """What a step printed, and the cells of its table that are sentences."""
    tables = (table for table in result.tables[:1] if len(table) <= _MOST_ROWS)
    cells = (cell for table in tables for cell in table.to_numpy().flat if isinstance(cell, str) and " " in cell)
    text = "\n".join([result.text, *cells])
    return mask(text) if result.state == "ok" and len(text) <= _LONGEST_OUTPUT else ""

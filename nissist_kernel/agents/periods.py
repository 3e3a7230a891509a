"""Give a query's dates the incident's own window."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from nissist_kernel.agents.clock import read_stamp, stamp
from nissist_kernel.agents.lexicon import listed
from nissist_kernel.agents.names import read_name

if TYPE_CHECKING:
    from nissist_kb.nodes import Action, Parameter
    from nissist_kernel.agents.memory import Memory

LEAD_IN = timedelta(hours=1)  # shown before the incident began, so that its onset can be seen
_LONGEST = timedelta(days=1)  # of the length that the guide's own dates span, this much is kept

_OPENING = r"""[\s("']*(?:(?:to)?datetime|startofday|endofday)?[\s("']*$"""
_IS_START = re.compile(rf"(?:>=?|\bbetween|-(?:ge|gt)|(?:start|since|from|after)[\w-]*=?){_OPENING}", re.I)
_IS_END = re.compile(rf"(?:<=?|\.\.|\band|-(?:le|lt)|(?:end|until|\bto|before)[\w-]*=?){_OPENING}", re.I)


def incident_times(action: Action, memory: Memory) -> dict[str, tuple[str, str]]:
    """For each parameter that is an edge of the time window, by name: its value and where that came from."""
    times = [hole for hole in action.parameters if _is_about_the_window(hole)]
    samples = {hole.name: moment for hole in times if (moment := read_stamp(hole.example))}
    began = min(memory.started or memory.now, memory.now)
    if len(samples) > 2:
        # Several periods, such as a baseline and an outage, only mean something at their distance from each other.
        shift = memory.now - max(samples.values())
        origin = "the guide's dates, moved so that they end now"
        return {h.name: (_written(h, samples[h.name] + shift, action), origin) for h in times if h.name in samples}
    found = {}
    for hole in times:
        edge = _edge(hole, action.code or "", samples)
        if edge == "start":
            length = min(max(samples.values()) - min(samples.values()), _LONGEST) if samples else LEAD_IN
            moment, origin = min(began - LEAD_IN, memory.now - length), "the start of the incident's window"
        elif edge == "end":
            moment, origin = memory.now, "the incident's clock"
        elif memory.started or hole.name in samples:
            moment, origin = began, "when the incident began" if memory.started else "the incident's clock"
        else:
            continue
        found[hole.name] = _written(hole, moment, action), origin
    return found


def _is_about_the_window(hole: Parameter) -> bool:
    """`<start time>` and a date left in the query are; `<deployment time>` is a fact to be found."""
    words = set(read_name(hole.name).words)
    is_edge = words <= listed("starts") | listed("ends") | listed("times")
    if hole.kind == "time":
        return is_edge or (read_stamp(hole.example) is not None and "version" not in words)
    return is_edge and not words.isdisjoint({"time", "date"}) and len(words) > 1 and hole.kind == "text"


def _edge(hole: Parameter, code: str, samples: dict[str, datetime]) -> str:
    words = read_name(hole.name).words
    if len(set(samples.values())) == 2 and hole.name in samples:
        return "start" if samples[hole.name] == min(samples.values()) else "end"
    before = code[: hole.spans[0][0]] if hole.spans else ""
    for edge, place in (("start", _IS_START), ("end", _IS_END)):
        if not listed(f"{edge}s").isdisjoint(words) or place.search(before[-40:]):
            return edge
    return ""


def _written(hole: Parameter, moment: datetime, action: Action) -> str:
    """A day, where the guide has one. In a query a bare day would end the window at midnight, before the incident."""
    is_day = re.fullmatch(r"[\d-]{10}", hole.example) or (not hole.example and "date" in read_name(hole.name).words)
    return stamp(moment)[:10] if is_day and action.language not in ("kusto", "sql") else stamp(moment)

"""The action planner: a node and the incident's memory in, the step's filled-in code and words out."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from nissist_kb.masking import find_secrets
from nissist_kernel.agents.filling import Filling, settle
from nissist_kernel.agents.following import without_following
from nissist_kernel.agents.prose import fill_words
from nissist_kernel.agents.quoting import Unquotable, fill
from nissist_kernel.agents.wanted import PAGE_BREAK

if TYPE_CHECKING:
    from nissist_kb.nodes import Node
    from nissist_kernel.agents.memory import Memory
    from nissist_kernel.record.values import Value

__all__ = ["Plan", "fill_words", "plan"]

_ANY_CASE = {"==": "=~", "!=": "!~"}


@dataclass(frozen=True)
class Plan:
    code: str | None  # a value that is missing keeps its placeholder
    values: tuple[Value, ...]
    text: str
    reading: str


def plan(node: Node, memory: Memory) -> Plan:
    action = node.action
    own = "\n".join([node.intent, action.text, node.reading, *(link.consequence for link in node.linker)])
    guide = memory.guide + PAGE_BREAK + own
    code, fillings = action.code, settle(action, memory, guide)
    if code is not None:
        if action.language == "kusto":
            code, fillings = _ignoring_case(code, fillings)
        code, fillings = _written(action.language, code, fillings, memory)
    values = tuple({filling.value.name: filling.value for filling in fillings}.values())
    text = fill_words(action.text, memory, values)
    if code and action.language == "bash" and (ending := without_following(code)) != code:
        code, text = ending, f"{text}\n\nThe guide follows this log without end. Here it is read once.".strip()
    return Plan(code, values, text, fill_words(node.reading, memory, values))


def _written(language: str, code: str, fillings: list[Filling], memory: Memory) -> tuple[str, list[Filling]]:
    """The code with its values in. One that cannot stay a value where it lands becomes a question."""
    holes = [span for filling in fillings for span in filling.parameter.spans]
    secrets = [
        (start, end, memory.hide("guide", code[start:end]))
        for start, end in find_secrets(code)
        if not any(start < stop and first < end for first, stop in holes)
    ]
    while True:
        try:
            return fill(language, code, [*secrets, *_edits(code, fillings)]), fillings
        except Unquotable as error:
            if error.span not in holes:
                raise
            fillings = [f.asked(str(error)) if error.span in f.parameter.spans else f for f in fillings]


def _edits(code: str, fillings: list[Filling]) -> list[tuple[int, int, str]]:
    return [
        (start, end, value)
        for filling in fillings
        if (value := filling.value.value) is not None
        for start, end in filling.parameter.spans
        if not (value == filling.parameter.default and value in (code[start:end], code[start + 1 : end - 1]))
    ]


def _ignoring_case(code: str, fillings: list[Filling]) -> tuple[str, list[Filling]]:
    """A name typed as "tollgate" must not miss the rows of Tollgate, since no rows may read as an all-clear."""
    noted = []
    for filling in fillings:
        before = code
        for start, _ in filling.parameter.spans if filling.any_case else ():
            code = _loosened(code, start)
        origin = f"{filling.value.origin}, matched in any letter case"
        value = filling.value if code == before else filling.value.model_copy(update={"origin": origin})
        noted.append(replace(filling, value=value))
    return code, noted


def _loosened(code: str, start: int) -> str:
    """Each operator keeps its length, so the spans still hold."""
    if declared := re.search(r"""\blet\s+(\w+)\s*=\s*["']?$""", code[:start]):
        return re.sub(rf"[=!]=(?=\s*{declared[1]}\b)", lambda found: _ANY_CASE[found[0]], code)
    if compared := re.search(r"""([=!]=)\s*["']?$""", code[:start]):
        return code[: compared.start()] + _ANY_CASE[compared[1]] + code[compared.end(1) :]
    return code

"""The action planner: find a value that the rules could not, and read again those that they had to interpret."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import has_whole
from nissist_kb.llm.prompt import Controlled, Prompt, Reply
from nissist_kb.masking import MASK, is_secret_name
from nissist_kb.nodes import Node, Runbook
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.assisted.exhibits import Exhibit
from nissist_kernel.agents.memory import LONGEST_VALUE
from nissist_kernel.record.events import Supply
from nissist_kernel.record.values import Fact, Value


class Found(Reply):
    name: str
    reasoning: str
    value: str | None
    line: str | None


class Values(Controlled):
    values: list[Found]


PROMPT = Prompt(PROMPTS / "planner.md", Values)


@dataclass(frozen=True)
class Blanks:
    """What the rules read into the placeholders is not shown."""

    runbook: Runbook
    node: Node
    why: str
    wanted: Sequence[Value]
    reports: Sequence[str]
    results: Sequence[Exhibit]


def is_doubtful(value: Value, facts: Sequence[Fact], reports: Sequence[str], has_changed: bool) -> bool:
    """Whether it is missing, was read from prose or under another name, or has taken the place of an earlier one."""
    if is_secret_name(value.name) or value.value is None:
        return not is_secret_name(value.name)
    holders = [fact for fact in facts if fact.values == (value.value,) and fact.origin != "guess"]
    if any(fact.origin in ("answer", "branch") for fact in holders):
        return False
    if not has_changed and any(_is_alike(fact.name, value.name) for fact in holders):
        return False
    return bool(holders) or any(has_whole(value.value.casefold(), report.casefold()) for report in reports)


def _is_alike(one: str, other: str) -> bool:
    shorter, longer = sorted((re.sub(r"[\W_]", "", name.casefold()) for name in (one, other)), key=len)
    return shorter in longer


def find_values(model: LanguageModel, blanks: Blanks) -> list[Supply]:
    """One reading fills a gap. It takes two that agree to dispute a value of the rules'."""
    supplies = _reading(model, blanks, 1)
    again = _reading(model, blanks, 2) if any(supply.instead_of for supply in supplies) else []
    return [supply for supply in supplies if not supply.instead_of or supply in again]


def _reading(model: LanguageModel, blanks: Blanks, number: int) -> list[Supply]:
    reply, supplies = model.ask(PROMPT, blanks=blanks, reading=number), []
    own = {value.name: value.value for value in blanks.wanted}
    for found in reply.values if reply else ():
        value = found.value or ""
        if found.name not in own or value.casefold() == (own[found.name] or "").casefold():
            continue
        source = _source(value, found.line, blanks) if value else 0
        if source is None or MASK in value or len(value) > LONGEST_VALUE:
            model.disbelieve("gave a value that is not in the incident or a result")
        else:
            supplies.append(Supply(name=found.name, value=value, step=source, instead_of=own[found.name]))
    return supplies


def _source(value: str, label: str | None, blanks: Blanks) -> int | None:
    """The number of the step whose result has the value, or 0 for the incident."""
    for result in blanks.results:
        line = result.lines.get((label or "").strip("[] "), "")
        if any(has_whole(value, text) for text in ([line] if isinstance(line, str) else line.values())):
            return result.step.number
    return 0 if any(has_whole(value, report) for report in blanks.reports) else None

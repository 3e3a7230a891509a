"""The action planner: find a value that the rules could not, in the incident or a result."""

from collections.abc import Sequence

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import has_whole
from nissist_kb.llm.prompt import Controlled, Prompt, Reply
from nissist_kb.masking import MASK, is_secret_name
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.assisted.exhibits import Exhibit
from nissist_kernel.agents.memory import LONGEST_VALUE
from nissist_kernel.record.events import Step, Supply


class Found(Reply):
    name: str
    reasoning: str
    value: str | None
    line: str | None


class Values(Controlled):
    values: list[Found]


PROMPT = Prompt(PROMPTS / "planner.md", Values)


def find_values(model: LanguageModel, step: Step, reports: Sequence[str], results: Sequence[Exhibit]) -> list[Supply]:
    wanted = {value.name: value for value in step.missing if not is_secret_name(value.name)}
    reply = model.ask(PROMPT, step=step, wanted=wanted.values(), reports=reports, results=results) if wanted else None
    supplies = []
    for found in reply.values if reply else ():
        if found.value is None or found.name not in wanted:
            continue
        source = _source(found.value, found.line, reports, results)
        if source is None or MASK in found.value or len(found.value) > LONGEST_VALUE:
            model.disbelieve("gave a value that is not in the incident or a result")
        else:
            supplies.append(Supply(name=found.name, value=found.value, step=source))
    return supplies


def _source(value: str, label: str | None, reports: Sequence[str], results: Sequence[Exhibit]) -> int | None:
    """The number of the step whose result has the value, or 0 for the incident."""
    for result in results:
        line = result.lines.get((label or "").strip("[] "), "")
        if any(has_whole(value, text) for text in ([line] if isinstance(line, str) else line.values())):
            return result.step.number
    return 0 if any(has_whole(value, report) for report in reports) else None

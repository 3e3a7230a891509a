"""Have a model read what the rules missed in a runbook's steps: intents, commands, outcomes and their conditions."""

from collections.abc import Sequence
from typing import Literal

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.taught import read_condition
from nissist_kb.conditions.types import Condition
from nissist_kb.errors import NissistError
from nissist_kb.guides.parameters import find_parameters
from nissist_kb.llm.amendments import StepAmendment
from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import find_quote, has_command, numbers_are_from
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply
from nissist_kb.nodes import Action, Link, Node, Runbook

LONGEST_INTENT = 120
FEWEST_INTENT_WORDS = 3


class Command(Reply):
    language: Literal["kusto", "bash", "powershell", "python", "sql", "promql"]
    code: str


class Outcome(Reply):
    outcome: str
    consequence: str
    condition: str | None
    next_step: int | None


class StepReading(Reply):
    step: int
    intent: str | None
    command: Command | None
    outcomes: list[Outcome]


class Readings(Controlled):
    steps: list[StepReading]


PROMPT = Prompt(SHARED / "steps.md", Readings)


def gaps(node: Node, steps: Sequence[Node]) -> list[str]:
    """What the rules may have missed. A step with branches keeps its intent: taught conditions are filed under it."""
    is_repeated = sum(other.intent == node.intent for other in steps) > 1
    is_weak = is_repeated or len(node.intent.split()) < FEWEST_INTENT_WORDS or node.intent.endswith("…")
    found = {
        "intent": is_weak and not node.branches,
        "command": node.action.code is None and bool(node.action.text),
        "outcomes": node.role == "check" and not node.branches and bool(node.reading or node.action.code is None),
        "conditions": any(_is_unread(link.condition) for link in node.branches),
    }
    return [name for name, is_missing in found.items() if is_missing]


def read_steps(
    model: LanguageModel, runbook: Runbook, steps: Sequence[Node], asked: Sequence[Node]
) -> list[StepAmendment | None] | None:
    """One entry for each step in `asked`, or None if the model failed. `steps` are all the runbook's."""
    listed = [(steps.index(node) + 1, node, gaps(node, steps)) for node in asked]
    reply = model.ask(PROMPT, runbook=runbook, steps=steps, asked=listed)
    if reply is None:
        return None
    readings = {reading.step: reading for reading in reply.steps}
    return [_amendment(node, readings[n], wanted, steps) if n in readings else None for n, node, wanted in listed]


def _amendment(node: Node, reading: StepReading, wanted: list[str], steps: Sequence[Node]) -> StepAmendment | None:
    """Only the parts that were asked for and pass their guards."""
    intent = _intent(node, reading.intent or "") if "intent" in wanted else node.intent
    action = _action(node, reading.command) if "command" in wanted and reading.command else node.action
    acting = node.model_copy(update={"action": action})
    linker = tuple(_with_condition(acting, link, reading.outcomes) for link in node.linker)
    if "outcomes" in wanted:
        linker = (*_branches(acting, reading.outcomes, steps), *linker)
    changes = {"title": intent != node.intent, "code": action != node.action, "branches": linker != node.linker}
    parts = tuple(name for name, is_changed in changes.items() if is_changed)
    return StepAmendment(intent=intent, action=action, linker=linker, by_model=parts) if parts else None


def _words(node: Node) -> str:
    return "\n\n".join([node.action.text, node.action.code or "", node.reading, node.example])


def _intent(node: Node, intent: str) -> str:
    is_line = intent.isprintable() and len(intent.split()) >= FEWEST_INTENT_WORDS and len(intent) <= LONGEST_INTENT
    return intent.strip() if is_line and numbers_are_from(intent, _words(node)) else node.intent


def _action(node: Node, command: Command) -> Action:
    code, text = command.code.strip(), node.action.text
    if not has_command(code, text):
        return node.action
    parameters = find_parameters(command.language, code, (text,))
    return Action(language=command.language, code=code, text=text, parameters=parameters)


def _branches(node: Node, outcomes: Sequence[Outcome], steps: Sequence[Node]) -> list[Link]:
    """All of them or none: with a sibling missing, "otherwise" would mean something else."""
    prose, links = f"{node.action.text}\n\n{node.reading}", []
    for found in outcomes:
        outcome, consequence = find_quote(found.outcome, prose), find_quote(found.consequence, prose)
        if not (outcome and consequence) or not (found.next_step is None or 1 <= found.next_step <= len(steps)):
            return []
        target = steps[found.next_step - 1].id if found.next_step else None
        links.append(Link(outcome=outcome, consequence=consequence, target=target))
    parsed = parse_outcomes([link.outcome for link in links]) if links else []
    compiled = (_with_condition(node, link, outcomes) for link in links)
    return [
        link.model_copy(update={"condition": link.condition or c}) for link, c in zip(compiled, parsed, strict=True)
    ]


def _with_condition(node: Node, link: Link, outcomes: Sequence[Outcome]) -> Link:
    same = (o for o in outcomes if find_quote(o.outcome, link.outcome) and find_quote(link.outcome, o.outcome))
    text = next((found.condition for found in same), None)
    if not text or not _is_unread(link.condition):
        return link
    try:
        condition = read_condition(text)
    except NissistError:
        return link
    source = " ".join([_words(node), *(other.outcome for other in node.branches), link.outcome])
    named = (
        term.text
        for claim in condition.claims
        for part in (claim, *claim.where)
        for term in part.terms
        if term.kind != "hint"
    )
    # 0 and 1 stand for words such as "no" and "any".
    is_grounded = numbers_are_from(text, f"{source} 0 1") and all(find_quote(name, source) for name in named)
    return (
        link.model_copy(update={"condition": condition.model_copy(update={"origin": "model"})}) if is_grounded else link
    )


def _is_unread(condition: Condition | None) -> bool:
    """Whether the grammar gave up on it, or found words in it that filled no slot."""
    if condition is None or condition.kind == "unknown":
        return True
    return bool(condition.claim and condition.claim.vague) or any(map(_is_unread, condition.parts))

"""Have a model check the rules' reading of a runbook: where it starts, its steps and their branches."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import Literal

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.llm.amendments import RunbookAmendment
from nissist_kb.llm.drafts import Draft
from nissist_kb.llm.guards import is_passage, numbers_are_from, whole
from nissist_kb.llm.outcomes import Command, Outcome, action_for, new_step, read_outcome
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply
from nissist_kb.llm.starts import Start, runbooks_from
from nissist_kb.nodes import Link, Node, Parameter

LONGEST_INTENT, FEWEST_INTENT_WORDS = 120, 3


class StepReading(Reply):
    step: int
    evidence: str
    role: Literal["check", "checklist", "mitigation"]
    intent: str | None
    command: Command | None
    outcomes: list[Outcome]
    then: int | None
    then_task: str | None


class Placeholder(Reply):
    text: str
    name: str
    evidence: str


class Review(Controlled):
    starts: list[Start]
    steps: list[StepReading]
    placeholders: list[Placeholder]


PROMPT = Prompt(SHARED / "steps.md", Review)


def amendment(draft: Draft, review: Review, untouched: Collection[str] = ()) -> RunbookAmendment | None:
    """What differs from the draft and passes its guards. `untouched` are the ids of steps to leave as they are."""
    before, draft = draft.steps, _with_missed_steps(draft, review.steps)
    nodes = {node.id: [node] for node in draft.steps}
    for reading in review.steps:
        # A step is taken whole or not at all: with one outcome left out, "otherwise" would mean something else.
        with suppress(ValueError):
            node = draft.step(reading.step)
            if node.id not in untouched and is_passage(reading.evidence, draft.page):
                nodes[node.id] = _corrected(draft, node, reading)
    runbooks = [draft.runbook]
    with suppress(ValueError):
        runbooks = runbooks_from(draft, review.starts)
    homes = {id_: runbook.id for runbook in runbooks for id_ in runbook.nodes}
    holes = [hole for hole in review.placeholders if is_passage(hole.evidence, draft.page)]
    placed = (
        reduce(_with_hole, holes, node.model_copy(update={"runbook": homes.get(id_, node.runbook)}))
        for id_, own in nodes.items()
        for node in own
    )
    changed = tuple(node for node in placed if node not in before)
    return RunbookAmendment(runbooks=tuple(runbooks), nodes=changed) if changed or runbooks != [draft.runbook] else None


def _with_missed_steps(draft: Draft, readings: Sequence[StepReading]) -> Draft:
    """The readings that carry the numbering on are new steps, as far as their commands are on the page."""
    steps = list(draft.steps)
    with suppress(ValueError):
        for reading in sorted(readings, key=lambda reading: reading.step):
            if reading.step == len(steps) + 1 and reading.command and is_passage(reading.evidence, draft.page):
                steps.append(new_step(draft, steps[0], reading.command, draft.quoted(reading.evidence)))
    return replace(draft, steps=steps)


def _with_hole(node: Node, hole: Placeholder) -> Node:
    """At worst this makes a question of a constant: a value must still come from the incident or a result."""
    action = node.action
    taken = [span for parameter in action.parameters for span in parameter.spans]
    found = (at.span() for at in re.finditer(whole(hole.text), action.code or ""))
    spans = tuple(span for span in found if not any(start < span[1] and span[0] < end for start, end in taken))
    if not (spans and hole.text.strip() and hole.name.isidentifier()):
        return node
    action = action.model_copy(update={"parameters": (*action.parameters, Parameter(name=hole.name, spans=spans))})
    return node.model_copy(update={"action": action, "by_model": tuple(dict.fromkeys((*node.by_model, "values")))})


def _corrected(draft: Draft, node: Node, reading: StepReading) -> list[Node]:
    found = [read_outcome(draft, node, outcome) for outcome in reading.outcomes]
    branches, added = [link for link, _ in found], [own for _, own in found if own]
    if [link.outcome for link in branches] != [link.outcome for link in node.branches]:
        # Outcomes lean on each other, as "if not" does, so the grammar reads the new set as a whole.
        parsed = parse_outcomes([link.outcome for link in branches], node.action.text) if branches else []
        branches = [link.model_copy(update={"condition": c}) for link, c in zip(branches, parsed, strict=True)]
    linker = (*branches, *_onward(draft, node, reading))
    action = action_for(draft, reading.command, node.action.text) if reading.command and not node.action.code else None
    intent = reading.intent.strip() if reading.intent and _is_intent(reading.intent, draft.page) else node.intent
    is_rerouted = _course(linker) != _course(node.linker)
    role, sibling = "mitigation" if reading.role == "mitigation" else "check", reading.role == "checklist"
    is_recast = (role, sibling) != (node.role, node.sibling)
    parts = {"title": intent != node.intent, "code": action, "branches": is_rerouted, "kind": is_recast}
    changes = {
        "intent": intent,
        "action": action or node.action,
        "linker": linker,
        "role": role,
        "sibling": sibling,
        "by_model": node.by_model or tuple(name for name, is_changed in parts.items() if is_changed),
    }
    return [node.model_copy(update=changes), *added]


def _onward(draft: Draft, node: Node, reading: StepReading) -> Iterator[Link]:
    target = None if reading.then is None else draft.step(reading.then)
    if target and target is not node:
        yield node.onward if node.onward and node.onward.target == target.id else Link(outcome="", target=target.id)
    elif node.onward and draft.leaves(node.onward):
        yield node.onward
    elif reading.then_task and is_passage(reading.then_task, draft.page):
        yield Link(outcome="", consequence=draft.quoted(reading.then_task), intent=draft.quoted(reading.then_task))


def _course(linker: Sequence[Link]) -> list[Link]:
    return [link.model_copy(update={"model_condition": None}) for link in linker]


def _is_intent(intent: str, page: str) -> bool:
    is_line = intent.isprintable() and len(intent.split()) >= FEWEST_INTENT_WORDS and len(intent) <= LONGEST_INTENT
    return is_line and numbers_are_from(intent, page)

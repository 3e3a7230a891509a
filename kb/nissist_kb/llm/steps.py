"""Have a model check the rules' reading of a runbook: where it starts, its steps and their branches."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.taught import read_condition
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.types import Condition
from nissist_kb.errors import NissistError
from nissist_kb.guides.parameters import find_parameters
from nissist_kb.guides.words import plain, shorten
from nissist_kb.llm.amendments import RunbookAmendment
from nissist_kb.llm.drafts import Draft
from nissist_kb.llm.guards import find_quote, has_command, is_passage, numbers_are_from, says_the_same
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply
from nissist_kb.nodes import Action, Link, Node, Runbook

LONGEST_INTENT, FEWEST_INTENT_WORDS = 120, 3
_WAY = {"target", "href", "intent", "values"}  # the parts of a link that say where it leads


class Command(Reply):
    language: Literal["kusto", "bash", "powershell", "python", "sql", "promql"]
    code: str


class Outcome(Reply):
    outcome: list[str]
    consequence: str
    condition: str | None
    next_step: int | None
    command: Command | None
    next_task: str | None


class StepReading(Reply):
    step: int
    evidence: str
    role: Literal["check", "mitigation"]
    intent: str | None
    command: Command | None
    outcomes: list[Outcome]
    then: int | None


class Start(Reply):
    step: int
    evidence: str


class Review(Controlled):
    starts: list[Start]
    steps: list[StepReading]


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
        runbooks = _runbooks(draft, review.starts)
    homes = {id_: runbook.id for runbook in runbooks for id_ in runbook.nodes}
    placed = (
        node.model_copy(update={"runbook": homes.get(id_, node.runbook)}) for id_, own in nodes.items() for node in own
    )
    changed = tuple(node for node in placed if node not in before)
    return RunbookAmendment(runbooks=tuple(runbooks), nodes=changed) if changed or runbooks != [draft.runbook] else None


def _with_missed_steps(draft: Draft, readings: Sequence[StepReading]) -> Draft:
    """The readings that carry the numbering on are new steps, as far as their commands are on the page."""
    steps = list(draft.steps)
    with suppress(ValueError):
        for reading in sorted(readings, key=lambda reading: reading.step):
            if reading.step == len(steps) + 1 and reading.command and is_passage(reading.evidence, draft.page):
                steps.append(_new_step(draft, steps[0], reading.command, draft.quoted(reading.evidence)))
    return replace(draft, steps=steps)


def _runbooks(draft: Draft, starts: Sequence[Start]) -> list[Runbook]:
    """The runbook with its right start or, if it is really several, one for each start. Raises ValueError."""
    whole, entries = draft.runbook, [draft.step(start.step) for start in starts]
    if not starts or not all(is_passage(start.evidence, draft.page) for start in starts):
        raise ValueError(starts)
    if len(starts) == 1:
        return [whole.model_copy(update={"entry": entries[0].id})]
    titles = [draft.quoted(start.evidence) for start in starts]
    at = [draft.page.index(title) for title in titles]
    if any(a >= b for places in (at, [start.step for start in starts]) for a, b in pairwise(places)):
        raise ValueError(starts)
    cuts = [0, *(start.step - 1 for start in starts[1:]), len(draft.steps)]
    texts = [draft.page[begin:end] for begin, end in pairwise([*at, len(draft.page)])]
    parts = []
    for n, (entry, title, text, (begin, end)) in enumerate(zip(entries, titles, texts, pairwise(cuts), strict=True)):
        ids = tuple(node.id for node in draft.steps[begin:end])
        own = {"id": f"{whole.id}-{n}" if n else whole.id, "entry": entry.id, "title": plain(title), "nodes": ids}
        menu = tuple(fix for fix in whole.mitigations if fix.target in (None, *ids))
        parts.append(whole.model_copy(update=own | {"text": plain(text), "summary": whole.title, "mitigations": menu}))
    return parts


def _corrected(draft: Draft, node: Node, reading: StepReading) -> list[Node]:
    found = [_branch(draft, node, outcome) for outcome in reading.outcomes]
    branches, added = [link for link, _ in found], [own for _, own in found if own]
    if [link.outcome for link in branches] != [link.outcome for link in node.branches]:
        # Outcomes lean on each other, as "if not" does, so the grammar reads the new set as a whole.
        parsed = parse_outcomes([link.outcome for link in branches], node.action.text) if branches else []
        branches = [link.model_copy(update={"condition": c}) for link, c in zip(branches, parsed, strict=True)]
    linker = (*branches, *_onward(draft, node, reading.then))
    action = _action(draft, reading.command, node.action.text) if reading.command and not node.action.code else None
    intent = reading.intent.strip() if reading.intent and _is_intent(reading.intent, draft.page) else node.intent
    is_rerouted = _course(linker) != _course(node.linker)
    parts = {"title": intent != node.intent, "code": action, "branches": is_rerouted, "kind": reading.role != node.role}
    changes = {
        "intent": intent,
        "action": action or node.action,
        "linker": linker,
        "role": reading.role,
        # A check whose outcomes the rules misread was only taken for an item of a checklist.
        "sibling": node.sibling and reading.role == "check" and not (is_rerouted and branches),
        "by_model": node.by_model or tuple(name for name, is_changed in parts.items() if is_changed),
    }
    return [node.model_copy(update=changes), *added]


def _branch(draft: Draft, node: Node, found: Outcome) -> tuple[Link, Node | None]:
    """The link and, if its consequence holds a command that is no step yet, that step."""
    same = next((link for link in node.branches if says_the_same(link.outcome, " ".join(found.outcome))), None)
    link = same or Link(outcome=" and ".join(map(draft.quoted, found.outcome or [""])))
    known = next((old for old in (link, *node.branches) if says_the_same(old.consequence, found.consequence)), None)
    consequence = known.consequence if known and known.consequence else draft.quoted(found.consequence)
    way = _way(draft, found, known or link)
    own = _new_step(draft, node, found.command, consequence) if found.command else None
    if own:
        led_to = [step for step in draft.steps if step.id in (way.target, known and known.target)]
        written = next((step for step in led_to if step.action.code == own.action.code), None)
        # The rules' step for that command serves, unless its words run on into another outcome's.
        is_sound = written and (written.branches or find_quote(written.action.text or consequence, consequence))
        if (way.target or way.href or way.intent) and not (written and written.id == way.target):
            own = own.model_copy(update={"linker": (Link(outcome="", **way.model_dump(include=_WAY)),)})
        way, own = (
            (Link(outcome="", target=written.id), None)
            if written and is_sound
            else (Link(outcome="", target=own.id), own)
        )
    changes = {"consequence": consequence, "model_condition": _condition(found, draft.page)}
    return link.model_copy(update=way.model_dump(include=_WAY) | changes), own


def _way(draft: Draft, found: Outcome, before: Link) -> Link:
    """Where it leads. The rules' link is kept if it goes there too, since it may have an address and values."""
    if found.next_step is not None:
        return (
            before
            if draft.number_of(before) == found.next_step
            else Link(outcome="", target=draft.step(found.next_step).id)
        )
    if not found.next_task:
        return Link(outcome="")
    return before if draft.leaves(before) else Link(outcome="", intent=draft.quoted(found.next_task))


def _new_step(draft: Draft, beside: Node, command: Command, words: str) -> Node:
    if (action := _action(draft, command, words)) is None:
        raise ValueError(command.code)
    return Node(
        id=f"{beside.id}-{zlib.crc32(words.encode()):08x}",
        intent=shorten(plain(words), LONGEST_INTENT),
        action=action,
        source=beside.source,
        runbook=beside.runbook,
        role="mitigation",
        by_model=("code",),
    )


def _onward(draft: Draft, node: Node, then: int | None) -> Iterator[Link]:
    target = None if then is None else draft.step(then)
    if target and target is not node:
        yield node.onward if node.onward and node.onward.target == target.id else Link(outcome="", target=target.id)
    elif node.onward and draft.leaves(node.onward):
        yield node.onward


def _course(linker: Sequence[Link]) -> list[Link]:
    return [link.model_copy(update={"model_condition": None}) for link in linker]


def _is_intent(intent: str, page: str) -> bool:
    is_line = intent.isprintable() and len(intent.split()) >= FEWEST_INTENT_WORDS and len(intent) <= LONGEST_INTENT
    return is_line and numbers_are_from(intent, page)


def _action(draft: Draft, command: Command, text: str) -> Action | None:
    code = command.code.strip()
    if not has_command(code, text):
        return None
    parameters = find_parameters(command.language, code, (text, draft.page))
    return Action(language=command.language, code=code, text=text, parameters=parameters)


def _condition(found: Outcome, page: str) -> Condition | None:
    """Its columns need not be on the page: one that the result lacks makes it "cannot tell"."""
    text = found.condition or ""
    try:
        condition = read_condition(text)
    except NissistError:
        return None
    terms = (term for claim in condition.claims for part in (claim, *claim.where) for term in part.terms)
    is_quoted = all(find_quote(term.text, page) for term in terms if term.kind not in ("hint", "column"))
    # 0 and 1 stand for "no" and "any". "Half" or "90%" may be written as a factor or as a share.
    spelt = (token.written for token in tokenize(" ".join(found.outcome)))
    figures = " ".join(f"{number * scale:f}" for number in spelt for scale in (1, 0.01, 100))
    return (
        condition.model_copy(update={"origin": "model"})
        if is_quoted and numbers_are_from(text, f"{page} 0 1 {figures}")
        else None
    )

"""From a step's result, through the guide's branches, to what comes next."""

from nissist_kb.nodes import Link, Node
from nissist_kernel.agents.memory import remember
from nissist_kernel.agents.planner import fill_words
from nissist_kernel.agents.selector import select_next
from nissist_kernel.agents.window import misses_incident
from nissist_kernel.engines.result import Result
from nissist_kernel.loop import board, intake, proposal
from nissist_kernel.loop.world import World
from nissist_kernel.matching.decision import Decision
from nissist_kernel.matching.evaluate import match
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record, StepRecord
from nissist_kernel.record.values import Fact
from nissist_widgets.markup import code_block, plain

NONE_OF_THESE = ev.Choice(label="None of these")


def judge(record: Record, world: World) -> Record:
    """Take the one branch that surely holds, go on if there is none to take, and otherwise ask."""
    step = record.steps[-1]
    node, result = world.node(step.node), world.results.get(step.id)
    if not node.branches:
        return go_on(_learn(record, world, step, node.reading), world, step)
    if result is None:
        decision, doubt = Decision(), "There is no output to read."
    else:
        decision, doubt = match(node, result, world.clock(record), step.code or ""), doubt_about(record, world, step)
    branches = board.with_evidence(step.branches, decision)
    taken = None if doubt else decision.taken
    record = record.then(ev.Decided(step=step.id, branches=branches, taken=taken))
    if taken is not None:
        return take(record, world, step, taken, decision.rows)
    record = _learn(record, world, step, node.reading)
    if _page_goes_on(world, node) and (step.sibling or (decision.none_holds and not doubt)) and not step.repeats:
        return go_on(record, world, step)
    question = f"{doubt or decision.reason} Which of these applies?".strip()
    choices = (*board.likeliest_first(branches, decision), NONE_OF_THESE)
    return record.then(ev.Asked(about="branch", question=question, choices=choices))


def doubt_about(record: Record, world: World, step: StepRecord) -> str:
    """Why the guide's branches may not speak of this result."""
    if step.edited:
        return "You edited the code, so the guide's branches may no longer fit its result."
    if board.is_empty(world.results[step.id]):
        return misses_incident(step.language, step.code or "", world.clock(record), record.started)
    return ""


def take(record: Record, world: World, step: StepRecord, index: int, rows: tuple[int, ...] | None = None) -> Record:
    node = world.node(step.node)
    link = node.branches[index]
    if step.repeats and (first := record.numbered(step.repeats)) and first.taken:
        return _after_recheck(record, first, index)
    record = _learn(record, world, step, f"{link.outcome}. {link.consequence}", rows)
    is_finding = not (link.target or link.href or link.intent)
    if is_finding and step.sibling and _page_goes_on(world, node):
        return go_on(record, world, step)
    return follow(record, world, node, link)


def follow(record: Record, world: World, node: Node, link: Link, why: str = "") -> Record:
    """Go where a link leads: to a node, into a guide that it only describes, or to a verdict."""
    if link.values:
        number = record.steps[-1].number
        facts = (Fact(name=name, values=(value,), origin="branch", step=number) for name, value in link.values.items())
        record = record.then(ev.Learned(facts=tuple(facts)))
    why = why or fill_words(link.consequence or link.outcome, world.memory(record), record.steps[-1].values)
    if target := world.kb.follow(node, link):
        if target.runbook != node.runbook:
            return intake.enter(record, world, target, why=why)
        return proposal.propose(record, world, target, why)
    if link.intent and (selection := select_next(world.kb, node, link)).verdict != "none":
        choices = intake.candidates(world, selection)
        if selection.verdict == "chosen":
            return intake.enter(record, world, selection.hits[0].node, choices[1:], why)
        return record.then(ev.Asked(about="guide", question=f"{plain(why)} Which guide is that?", choices=(*choices,)))
    return record.then(ev.Concluded(status="done", advice=why))


def go_on(record: Record, world: World, step: StepRecord) -> Record:
    """Follow the order of the page, after a step that took no branch."""
    node = world.node(step.node)
    if onward := node.onward:
        target = world.kb.follow(node, onward)
        same_branch = target and target.action.text and plain(target.action.text) in plain(step.why)
        return follow(record, world, node, onward, step.why if same_branch else "")
    latest = record.step(step.id) or step
    ends_a_branch = step.role == "mitigation" or (step.why and not step.sibling and not step.branches)
    if latest.skipped or not ends_a_branch:
        return survey(record, world, node)
    advice = _recap(latest)
    if latest.clearance.read_only or not (latest.ran or latest.performed):
        return record.then(ev.Concluded(status="manual", advice=advice))
    first_fault = next((s.number for s in record.steps if s.role == "check" and s.ran and s.taken), None)
    return record.then(ev.Concluded(status="done", advice=advice, recheck=first_fault))


def survey(record: Record, world: World, node: Node) -> Record:
    """The checks have run out: propose the fix that their evidence settles, or show them all."""
    record, fix = board.survey(record, world, node.runbook)
    return follow(record, world, node, fix) if fix else record


def _page_goes_on(world: World, node: Node) -> bool:
    return bool(node.onward or (node.role == "check" and world.kb.runbook(node.runbook).mitigations))


def _learn(record: Record, world: World, step: StepRecord, words: str, rows: tuple[int, ...] | None = None) -> Record:
    result: Result | None = world.results.get(step.id)
    facts = remember(world.node(step.node), result, rows, step.number, words) if result else ()
    return record.then(ev.Learned(facts=facts)) if facts else record


def _recap(step: StepRecord) -> str:
    code = code_block(step.code) if step.code else ""
    parts = [step.why, *(part for part in (step.text, code, step.reading) if plain(part) not in plain(step.why))]
    return "\n\n".join(filter(None, parts)) or step.intent


def _after_recheck(record: Record, first: StepRecord, index: int) -> Record:
    assert first.taken
    sign = f"Step {first.number} showed “{plain(first.taken.label)}”"
    if index != first.taken.index:
        return record.then(ev.Concluded(status="done", advice=f"It has cleared. {sign}, and that no longer holds."))
    advice = f"It has not cleared yet. {sign}, and that still holds. Wait and check again, or choose another step."
    return record.then(ev.Concluded(status="manual", advice=advice, recheck=first.number))

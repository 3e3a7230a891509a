"""Checks that stand side by side, and the menu of fixes that their findings lead to."""

import re
from collections.abc import Iterator, Sequence

from nissist_kb.nodes import Link
from nissist_kernel.agents.interpreter import interpret
from nissist_kernel.agents.memory import Memory
from nissist_kernel.agents.planner import fill_words
from nissist_kernel.agents.selector import select
from nissist_kernel.agents.window import misses_incident
from nissist_kernel.engines.result import Result
from nissist_kernel.loop import consulting, intake, proposal
from nissist_kernel.loop.world import World
from nissist_kernel.matching.decision import Decision
from nissist_kernel.matching.menu import settle
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record, StepRecord
from nissist_kernel.safety.approval import runs_unasked
from nissist_widgets.markup import escape

OTHER_GUIDES = 2


def survey(record: Record, world: World, runbook_id: str) -> tuple[Record, Link | None]:
    """Lay the findings out. Return the fix that they settle, or the record with the question of which to try."""
    latest = {step.node: step for step in record.steps if step.runbook == runbook_id and step.role == "check"}
    checks = list(latest.values())
    if len(checks) > 1:
        record = record.then(ev.Surveyed(steps=tuple(step.id for step in checks)))
    runbook = world.kb.runbook(runbook_id)
    menu, memory = runbook.mitigations, world.memory(record, world.node(runbook.entry))
    evidence = [step for step in checks if _is_evidence(record, world, step)]
    findings = [(world.node(step.node), world.results[step.id]) for step in evidence]
    decision = settle(menu, findings, world.clock(record)) if menu and findings else Decision()
    fixes = with_evidence([_offered(fix, n, memory) for n, fix in enumerate(menu)], decision)
    tried = any(step.runbook == runbook_id and step.role == "mitigation" for step in record.steps)
    if decision.taken is not None and not tried:
        return record.then(ev.Settled(fix=fixes[decision.taken])), menu[decision.taken]
    ruling = consulting.on_fixes(record, world, () if tried else evidence, menu, decision)
    if ruling.link:
        fix = _offered(ruling.link, ruling.index, memory).model_copy(
            update={"holds": True, "evidence": ruling.evidence}
        )
        return record.then(ev.Settled(fix=fix, judge="model")), ruling.link
    record = record.then(ev.Summed(text=ruling.summary)) if ruling.summary else record
    ranked = sorted(likeliest_first(fixes, decision), key=lambda fix: -_backing(fix, checks))
    left = (
        ev.Choice(label=f"Go back to: {escape(s.intent)}", evidence=s.skipped.reason, node=s.node)
        for s in checks
        if s.skipped and s.skipped.reason
    )
    question = "Which mitigation do the findings point to?" if menu else "The guide names no mitigation. Where to now?"
    choices = (*ranked, *left, *_other_guides(record, world))
    return record.then(ev.Asked(about="fix", question=f"The checks have run out. {question}", choices=choices)), None


def obstacle(record: Record, world: World) -> str:
    """Why autopilot should set the pending check aside and go on to its siblings; "" if it should stop at it."""
    step = record.pending
    if not step or not step.sibling or step.clearance.caution:
        return ""
    has_findings = any(s.runbook == step.runbook and s.sibling and s.id in world.results for s in record.steps)
    if not has_findings and not any(runs_unasked(later) for later in coming(record, world)):
        return ""
    if step.failed:
        return "It failed."
    if step.missing:
        return f"It needs {', '.join(value.name for value in step.missing)}."
    return "A person has to do it." if step.by_hand else "It needs approval."


def coming(record: Record, world: World) -> Iterator[ev.Step]:
    """The steps after the pending one that no branch can lead away from."""
    node = world.node(record.steps[-1].node)
    seen = {node.id}
    while node.onward and (node.sibling or not node.branches):
        following = world.kb.follow(node, node.onward)
        if following is None or following.id in seen:
            return
        node = following
        seen.add(node.id)
        step = proposal.draft(record, world, node)
        yield step
        if not (step.sibling or runs_unasked(step)):
            return


def with_evidence(choices: Sequence[ev.Choice], decision: Decision) -> tuple[ev.Choice, ...]:
    judged = [c.model_copy(update=dict(j)) for c, j in zip(choices, decision.judgements, strict=False)]
    return (*judged, *choices[len(judged) :])


def likeliest_first(choices: Sequence[ev.Choice], decision: Decision) -> list[ev.Choice]:
    return [choices[index] for index in dict.fromkeys((*decision.ranking, *range(len(choices))))]


def is_empty(result: Result) -> bool:
    return not result.text.strip() and all(table.empty for table in result.tables)


def _offered(fix: Link, index: int | None, memory: Memory) -> ev.Choice:
    return ev.Choice(
        label=fix.outcome or "The guide's mitigation", detail=fill_words(fix.consequence, memory), index=index
    )


def _is_evidence(record: Record, world: World, step: StepRecord) -> bool:
    result = world.results.get(step.id)
    if result is None or step.edited or (step.marked and step.marked.verdict == "ruled-out"):
        return False
    return not (is_empty(result) and misses_incident(step.language, step.code or "", world.clock(record), None))


def _backing(fix: ev.Choice, checks: Sequence[StepRecord]) -> int:
    """How many words a fix shares with the checks marked as confirmed, less those shared with the ones ruled out."""
    words = _words(f"{fix.label} {fix.detail}")
    marked = ((step, step.marked.verdict) for step in checks if step.marked)
    return sum(len(words & _words(step.intent)) * (1 if verdict == "confirmed" else -1) for step, verdict in marked)


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"\w{4,}", text.casefold())}


def _other_guides(record: Record, world: World) -> list[ev.Choice]:
    visited = {step.runbook for step in record.steps}
    hits = select(world.kb, interpret(record.reports[-1].text).query).hits
    others = [intake.as_choice(world, hit.node) for hit in hits if hit.node.runbook not in visited]
    return [other.model_copy(update={"label": f"Another guide: {other.label}"}) for other in others[:OTHER_GUIDES]]

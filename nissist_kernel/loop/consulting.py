"""Where the loop turns to a model: each function gathers what an agent may see, and does nothing without one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nissist_kb.errors import NissistError
from nissist_kb.knowledge import Hit
from nissist_kb.nodes import Link, Node
from nissist_kernel.agents.assisted import answerer, doubts, drafter, judge, planner, selector, writer
from nissist_kernel.agents.assisted.exhibits import Exhibit, exhibits
from nissist_kernel.agents.selector import Selection
from nissist_kernel.loop.world import World
from nissist_kernel.matching.decision import Decision
from nissist_kernel.models import NO_MODEL
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record, StepRecord
from nissist_widgets.markup import plain

GUIDES_QUOTED, STEPS_LISTED, RESULTS_SEARCHED = 3, 40, 4
EARLIER_CHARACTERS = 2_000


def weigh(record: Record, world: World, step: StepRecord, node: Node, rules: Decision) -> tuple[Decision, ev.Judge]:
    """The decision to act on, and whose it is. With a model, one that took interpreting needs a second reading.

    That is the conditions which the model wrote at build time or, if they cannot tell, one request now.
    """
    if not node.branches or any(map(doubts.is_taught, node.branches)):
        return rules, "rules"
    result = world.results[step.id]
    compiled = doubts.match_as_model_read(node, result, world.clock(record), step.code or "")
    first = next((reading for reading in (rules, compiled) if reading and doubts.is_sure(reading)), None)
    if first is None or not (compiled or world.model):
        return rules, "rules"
    agrees = doubts.is_borne_out(node, result, rules, compiled)
    if agrees is None and world.model:
        agrees = judge.second_opinion(world.model, _case(record, world, step, node), first.taken)
    if agrees is False:
        return doubts.contested(first, node.branches), "rules"
    return first, "rules" if first is rules else "model"


def on_branches(record: Record, world: World, step: StepRecord, node: Node, rules: Decision) -> judge.Ruling:
    if world.model is None or not (node.branches or _may_hide_branches(node)):
        return judge.Ruling()
    plain_tests = doubts.plain_tests(node.branches, world.results[step.id])
    certain = [each.holds if is_plain else None for each, is_plain in zip(rules.judgements, plain_tests, strict=False)]
    return judge.rule(world.model, replace(_case(record, world, step, node), certain=certain))


def _case(record: Record, world: World, step: StepRecord, node: Node) -> judge.Case:
    nodes = map(world.kb.node, world.kb.runbook(node.runbook).nodes)
    steps = [other for other in nodes if other.type == "step"][:STEPS_LISTED]
    before = [(s, world.results[s.id]) for s in record.steps if s.id in world.results and s.id != step.id][-1:]
    shown, earlier = _exhibits(world, [step]), exhibits(before, world.engines.vault, EARLIER_CHARACTERS)
    return judge.Case("branch", _incident(record), world.clock(record), shown, node.branches, steps, earlier)


def _may_hide_branches(node: Node) -> bool:
    """Whether the words after a check may set a condition that the rules missed. A checklist is weighed at its end."""
    return node.role == "check" and not node.sibling and bool(node.reading)


def weigh_fixes(
    record: Record, world: World, checks: Sequence[StepRecord], menu: Sequence[Link], rules: Decision
) -> Decision:
    """The rules' choice from a menu, unless a model that reads the same findings does not make it."""
    if world.model is None or rules.taken is None:
        return rules
    agrees = judge.second_opinion(world.model, _menu_case(record, world, checks, menu), rules.taken)
    return doubts.contested(rules, menu) if agrees is False else rules


def on_fixes(record: Record, world: World, checks: Sequence[StepRecord], menu: Sequence[Link]) -> judge.Ruling:
    if world.model is None or not any(menu or step.sibling for step in checks):
        return judge.Ruling()
    return judge.rule(world.model, _menu_case(record, world, checks, menu))


def _menu_case(record: Record, world: World, checks: Sequence[StepRecord], menu: Sequence[Link]) -> judge.Case:
    return judge.Case("fix", _incident(record), world.clock(record), _exhibits(world, checks), menu)


def on_guides(
    world: World, rules: Selection, report: str, search: str, leaving: str | None = None
) -> tuple[Selection, str]:
    """The selection, and the model's evidence if it made it. `leaving` is the runbook that sent the reader on."""
    is_settled = rules.verdict == "chosen" if leaving else doubts.is_clear(rules)
    if world.model is None or world.model.resting or is_settled:
        return rules, ""
    best: dict[str, Hit] = {}
    for hit in (*rules.hits, *world.kb.search(search, selector.TOP_K)):
        best.setdefault(hit.node.runbook, hit)
    hits = [hit for runbook, hit in best.items() if runbook != leaving][: selector.TOP_K]
    runbooks = [world.kb.runbook(hit.node.runbook) for hit in hits]
    picked = selector.pick(world.model, report, runbooks, world.kb.runbook(leaving).title if leaving else None)
    if picked is None or (rules.verdict == "chosen" and picked.position == 0):
        return rules, ""
    if picked.position is None and rules.verdict == "chosen":
        return Selection("close", rules.hits[:1], picked.evidence), ""
    if picked.position is None:
        return Selection("none", rules.hits, picked.evidence), picked.evidence
    first = hits.pop(picked.position)
    return Selection("chosen", (first, *hits), picked.evidence), picked.evidence


def on_values(record: Record, world: World, step: ev.Step) -> Record:
    if world.model is None or not step.missing or step.code is None:
        return record
    results = _exhibits(world, [s for s in record.steps if s.id in world.results][-RESULTS_SEARCHED:])
    found = planner.find_values(world.model, step, [report.text for report in record.reports], results)
    return record.then(ev.Supplied(node=step.node, runbook=step.runbook, values=tuple(found))) if found else record


def on_code(record: Record, world: World, step: ev.Step) -> ev.Step:
    """The step with the expert's correction on offer or, if a person would have to fetch its result, a draft."""
    suggestion = None
    if step.code is None and step.branches and step.role == "check":
        suggestion = drafted(record, world, step)
    elif step.code is not None and not step.missing and world.expert:
        schema = world.schemas.at_hand(step.connection) if step.language == "kusto" else None
        suggestion = drafter.review(world.expert, step, _incident(record), schema)
    return step.model_copy(update={"suggestion": suggestion})


def drafted(record: Record, world: World, step: ev.Step) -> ev.Suggestion | None:
    if world.model is None or world.model.resting:
        return None
    schema = world.schemas.fetch(step.connection)
    tables = [table for earlier in record.steps if earlier.output for table in earlier.output.tables[:1]]
    if not schema and not tables:
        return None
    reports = [report.text for report in record.reports]
    return drafter.draft_code(world.model, step, reports, schema, tables[-1].columns if tables else ())


def on_question(record: Record, world: World, question: str) -> ev.Explained | None:
    if world.model is None:
        return None
    in_use = [step.runbook for step in record.steps[-1:]]
    found = [hit.node.runbook for hit in world.kb.search(question, GUIDES_QUOTED)]
    sources = {str(book.source): book.text for book in map(world.kb.runbook, in_use + found)}
    if record.steps:
        sources["this incident's record"] = "\n".join(_account(record))
    return answerer.explain(world.model, question, sources)


def ask(record: Record, world: World, question: str) -> Record:
    if world.model is None:
        raise NissistError(NO_MODEL)
    unanswered = ev.Noticed(text="The language model gave no answer from the guides or the record.")
    return record.then(on_question(record, world, question) or unanswered)


def resolve(record: Record, world: World, resolved: ev.Resolved) -> Record:
    if world.model is None:
        return record.then(resolved)
    account = "\n".join([*_account(record), f"Closed as {resolved.resolution}. {resolved.text}"])
    return record.then(resolved.model_copy(update={"prose": writer.narrate(world.model, account)}))


def _exhibits(world: World, steps: Sequence[StepRecord]) -> list[Exhibit]:
    return exhibits([(step, world.results[step.id]) for step in steps], world.engines.vault)


def _incident(record: Record) -> str:
    return "\n".join(report.text for report in record.reports)


def _account(record: Record) -> Iterator[str]:
    """The incident in a few lines a step, with no rows of any result."""
    yield from (f"Reported: {report.summary}" for report in record.reports)
    for step in record.steps:
        state = "was done" if step.succeeded else "failed" if step.failed else "was not done"
        yield f"Step {step.number} of “{step.guide}” {state}: {step.intent}. {(step.code or '')[:300]}"
        seen = [
            step.output and (step.output.error[:300] or step.output.insight),
            step.performed and step.performed.outcome,
        ]
        yield from (f"  Seen: {words}" for words in seen if words)
        if step.taken:
            yield f"  Branch taken: {plain(step.taken.label)} ({step.taken.evidence}) {plain(step.taken.detail)[:300]}"
    for event in record.events:
        if isinstance(event, ev.Noted | ev.Concluded):
            words = event.text if isinstance(event, ev.Noted) else event.advice
            yield f"{type(event).__name__}: {plain(words)[:600]}"
        elif isinstance(event, ev.Improvised):
            yield f"The engineer's own code ({event.output.state}): {event.code[:300]}"

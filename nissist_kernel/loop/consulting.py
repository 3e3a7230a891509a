"""Where the loop turns to a model: each function gathers what an agent may see, and does nothing without one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nissist_kb.errors import NissistError
from nissist_kb.knowledge import Hit
from nissist_kb.llm.guards import find_quote
from nissist_kb.nodes import Link, Node
from nissist_kernel.agents.assisted import answerer, doubts, drafter, judge, planner, selector, writer
from nissist_kernel.agents.assisted.exhibits import Exhibit, exhibits
from nissist_kernel.agents.assisted.passages import Page, Quotation
from nissist_kernel.agents.selector import Selection
from nissist_kernel.loop.world import World
from nissist_kernel.matching.decision import Decision
from nissist_kernel.models import NO_MODEL
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record, StepRecord
from nissist_widgets.markup import plain

GUIDES_QUOTED, STEPS_LISTED = 3, 60
EARLIER, EARLIER_CHARACTERS = 3, 4_000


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
    if agrees is None and world.model and not _is_weighed_later(world, step, node):
        expected = None if first.taken is None else node.branches[first.taken]
        agrees = judge.second_opinion(world.model, _case(record, world, step, node), expected)
    if agrees is False:
        return doubts.contested(first, node.branches), "rules"
    return first, "rules" if first is rules else "model"


def on_branches(record: Record, world: World, step: StepRecord, node: Node, rules: Decision) -> judge.Ruling:
    """Also for a check with no branches, since the words after it may set a condition that the rules missed."""
    if world.model is None or _is_weighed_later(world, step, node):
        return judge.Ruling()
    if not node.branches and (node.role != "check" or not node.reading or _was_reviewed(world, node)):
        return judge.Ruling()
    plain_tests = doubts.plain_tests(node.branches, world.results[step.id])
    certain = [each.holds if is_plain else None for each, is_plain in zip(rules.judgements, plain_tests, strict=False)]
    return judge.rule(world.model, replace(_case(record, world, step, node), certain=certain), node.onward)


def on_a_question(record: Record, world: World) -> judge.Ruling:
    """The pending step may only ask what the incident or an earlier result has told already."""
    step = record.pending
    if world.model is None or step is None or step.code or step.role != "check" or step.sibling or not step.branches:
        return judge.Ruling()
    if any(earlier.node == step.node for earlier in record.steps[:-1]):
        return judge.Ruling()
    case = _case(record, world, step, world.node(step.node))
    return judge.rule(world.model, replace(case, question=step.text or step.intent))


def _is_weighed_later(world: World, step: StepRecord, node: Node) -> bool:
    """Whether this result changes no course, and is read with the others before any fix."""
    following, has_menu = world.next(node), bool(world.kb.runbook(node.runbook).mitigations)
    if not node.branches:
        return node.sibling or (following.role == "mitigation" if following else not step.why)
    onward = following.id if following else None
    leads_away = any(link.href or link.intent or link.target not in (None, onward) for link in node.branches)
    return node.sibling and not leads_away and bool(following or has_menu)


def _was_reviewed(world: World, node: Node) -> bool:
    """Whether a model went over its runbook at build time, and would then have given it any branch that it lacked."""
    steps = map(world.kb.node, world.kb.runbook(node.runbook).nodes)
    return not node.learned and any(link.model_condition for step in steps for link in step.branches)


def before_a_fix(record: Record, world: World, node: Node) -> tuple[Record, Link | None]:
    """Where only the order of the page leads from checks to a fix, the findings may call for another."""
    following = world.next(node)
    checks = [s for s in record.steps if s.runbook == node.runbook and s.id in world.results and not s.edited]
    is_due = node.role == "check" and following and following.role != "check" and {s.role for s in checks} == {"check"}
    if world.model is None or not is_due or not (node.sibling or not (node.branches or _was_reviewed(world, node))):
        return record, None
    ruling = judge.rule(world.model, _menu_case(record, world, checks, ()), node.onward)
    if ruling.link is None:
        return record, None
    fix = ev.Choice(label=ruling.link.outcome, evidence=ruling.evidence, holds=True)
    return record.then(ev.Settled(fix=fix, judge="model")), ruling.link


def weigh_fixes(
    record: Record, world: World, checks: Sequence[StepRecord], menu: Sequence[Link], rules: Decision
) -> Decision:
    """The rules' choice from a menu, unless a model that reads the same findings does not make it."""
    if world.model is None or rules.taken is None:
        return rules
    agrees = judge.second_opinion(world.model, _menu_case(record, world, checks, menu), menu[rules.taken])
    return doubts.contested(rules, menu) if agrees is False else rules


def on_fixes(record: Record, world: World, checks: Sequence[StepRecord], menu: Sequence[Link]) -> judge.Ruling:
    if world.model is None or not checks:
        return judge.Ruling()
    return judge.rule(world.model, _menu_case(record, world, checks, menu))


def narrowed(record: Record, link: Link) -> Record:
    """The fix that a quotation has led to, in those words alone: its own may run on into other cases."""
    step = record.pending
    if not isinstance(link, Quotation) or step is None or step.role != "mitigation":
        return record
    return record.then(ev.Proposed(step=step.as_step(why="", text=step.why, reading="", remainder=())))


def _case(record: Record, world: World, step: StepRecord, node: Node) -> judge.Case:
    before = [(s, world.results[s.id]) for s in record.steps if s.id in world.results and s.id != step.id]
    earlier = exhibits(before[-EARLIER:], world.engines.vault, EARLIER_CHARACTERS)
    page, shown = _page(record, world, node.runbook), _exhibits(world, [step] if step.id in world.results else [])
    return judge.Case("branch", _incident(record), world.clock(record), page, shown, node.branches, earlier=earlier)


def _menu_case(record: Record, world: World, checks: Sequence[StepRecord], menu: Sequence[Link]) -> judge.Case:
    page = _page(record, world, checks[-1].runbook)
    return judge.Case("fix", _incident(record), world.clock(record), page, _exhibits(world, checks), menu)


def _page(record: Record, world: World, runbook_id: str) -> Page:
    runbook, changes = world.kb.runbook(runbook_id), world.kb.learned.changes
    steps = [node for node in map(world.kb.node, runbook.nodes) if node.type == "step"][:STEPS_LISTED]
    own = [change for change in changes if change.guide and change.guide.path == runbook.source.path]
    done = {step.node for step in record.steps if step.id in world.results}
    withdrawn = [change.lesson.replaced for change in own if change.lesson.replaced]
    return Page(runbook.markdown or runbook.text, steps, done, {change.node for change in own}, withdrawn)


def on_guides(
    world: World, rules: Selection, report: str, search: str, leaving: str | None = None
) -> tuple[Selection, str]:
    """The selection, and the model's evidence if it made it. `leaving` is the runbook that sent the reader on."""
    if world.model is None or world.model.resting or (not leaving and doubts.is_clear(rules)):
        return rules, ""
    best: dict[str, Hit] = {}
    for hit in (*rules.hits, *world.kb.search(search, selector.TOP_K)):
        best.setdefault(hit.node.runbook, hit)
    hits = [hit for runbook, hit in best.items() if runbook != leaving][: selector.TOP_K]
    report = f"{report}\n{search}" if leaving and not find_quote(search, report) else report
    picked = selector.pick(world.model, world.kb, report, hits, world.kb.runbook(leaving).title if leaving else None)
    if picked is None or (rules.verdict == picked.verdict == "chosen" and picked.hits[0] == rules.hits[0]):
        return rules, ""
    return picked, picked.reason


def on_values(record: Record, world: World, step: ev.Step) -> Record:
    """A value is not asked about again once a step has had it, nor a gap until there is a new result to look in."""
    if world.model is None or step.code is None:
        return record
    node, reports = world.node(step.node), [report.text for report in record.reports]
    ran = [earlier for earlier in record.steps if earlier.id in world.results]
    seen = {
        (value.name, value.value)
        for earlier in record.steps
        for value in earlier.values
        if earlier.runbook == step.runbook and (value.value or not ran or earlier.number > ran[-1].number)
    }
    had = {name for name, value in seen if value}
    seen |= {(parameter.name, parameter.default) for parameter in node.action.parameters if parameter.default}
    fresh = (value for value in step.values if (value.name, value.value) not in seen)
    wanted = [value for value in fresh if planner.is_doubtful(value, record.facts, reports, value.name in had)]
    blanks = planner.Blanks(world.kb.runbook(step.runbook), node, step.why, wanted, reports, _exhibits(world, ran))
    found = planner.find_values(world.model, blanks) if wanted else ()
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
    sources = {str(book.source): book.markdown or book.text for book in map(world.kb.runbook, in_use + found)}
    if record.steps:
        sources["this incident's record"] = "\n".join(_account(record))
    for shown in _exhibits(world, [step for step in record.steps if step.id in world.results][-EARLIER:]):
        sources[f"the result of step {shown.step.number}"] = shown.text
    return answerer.explain(world.model, question, sources)


def ask(record: Record, world: World, question: str) -> Record:
    if world.model is None:
        raise NissistError(NO_MODEL)
    unanswered = ev.Noticed(text="The language model gave no answer from the guides or the record.")
    return record.then(on_question(record, world, question) or unanswered)


def resolve(record: Record, world: World, resolved: ev.Resolved) -> Record:
    if world.model is None:
        return record.then(resolved)
    account = "\n".join([f"Closed as {resolved.resolution}. {resolved.text}", *_account(record)])
    return record.then(resolved.model_copy(update={"prose": writer.narrate(world.model, account)}))


def _exhibits(world: World, steps: Sequence[StepRecord]) -> list[Exhibit]:
    return exhibits([(step, world.results[step.id]) for step in steps], world.engines.vault)


def _incident(record: Record) -> str:
    return "\n".join(report.text for report in record.reports)


def _account(record: Record) -> Iterator[str]:
    """The incident in a few lines a step, with no rows of any result."""
    yield from (f"Reported: {report.text[:1000]}" for report in record.reports)
    for step in record.steps:
        state = "was done" if step.succeeded else "failed" if step.failed else "was not done"
        yield f"Step {step.number} of “{step.guide}”, a {step.role}, {state}: {step.intent}. {(step.code or '')[:300]}"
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

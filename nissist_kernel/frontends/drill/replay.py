"""Put a past incident's results to today's guides, move by move, through the loop alone. Nothing runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten
from typing import Literal

from nissist_kernel.engines.result import Result
from nissist_kernel.frontends.drill.counterparts import find_node, position_of, redraft, same_words
from nissist_kernel.frontends.drill.recorded import whole_result
from nissist_kernel.loop import advance, branching
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record, StepRecord
from nissist_widgets.markup import plain

Head = ev.Proposed | ev.Asked | ev.Concluded
CUT = "Only part of its result was recorded"


@dataclass(frozen=True)
class Comparison:
    step: int  # 0 for the choice of guide
    about: str
    verdict: Literal["same", "differs", "unsure"]
    detail: str = ""
    unaided: bool = False  # it needed the engineer then, and does not now


@dataclass(frozen=True)
class Move:
    """Something that happened, and where it led."""

    before: Record  # up to and including the cause
    cause: ev.Event
    made: tuple[ev.Event, ...]  # the events that followed from it, ending in a new head
    later: tuple[ev.Event, ...]

    @property
    def step(self) -> StepRecord | None:
        if isinstance(self.cause, ev.Decided):
            return self.before.step(self.cause.step)
        return next(reversed(self.before.steps), None)


def replay(record: Record, world: World) -> list[Comparison]:
    """Each move starts from the recorded state, so one difference does not hide those after it."""
    events, found = _in_todays_guides(record, world)
    world = replace(world, recorded=_borne_out(record, Record.of(events)))
    answers: Sequence[ev.Event] = ()  # the engineer's, where today's guides get there without them
    for move in _moves(events):
        if move.cause not in answers and (move.step is None or move.step.node in world.kb):
            found.append(_compare(move, move.step, _at(world, move.before)))
            answers = _answer_to(move) if found[-1].unaided else answers
    return sorted(found, key=lambda comparison: comparison.step)


def _in_todays_guides(record: Record, world: World) -> tuple[list[ev.Event], list[Comparison]]:
    """The events with each step pointing at today's node, and the steps that are gone or have other code."""
    events: list[ev.Event] = []
    changes: dict[int, Comparison] = {}
    before = Record()
    for event in record.events:
        if isinstance(event, ev.Proposed):
            step, then = event.step, replace(world, now=event.at or world.now)
            node = find_node(step, before, then) if not step.edited else None
            if step.edited and (earlier := before.step(step.id)):
                step = earlier.as_step(code=step.code, edited=True)
            elif node is None:
                changes[step.number] = Comparison(step.number, step.intent, "differs", "It is no longer in the guides.")
            else:
                fresh = redraft(step, node, before, then)
                if not step.repeats and not same_words(fresh.code, step.code):
                    now = f"Its code is now:\n{fresh.code}" if fresh.code else "It is now done by hand."
                    changes[step.number] = Comparison(step.number, step.intent, "differs", now)
                step = fresh.model_copy(update={"code": step.code, "clearance": step.clearance})
            event = event.model_copy(update={"step": step})
        events.append(event)
        before = before.then(event)
    return events, list(changes.values())


def _borne_out(then: Record, today: Record) -> dict[str, frozenset[str]]:
    """The values that the data had, as far as the record shows."""
    unsure = {value for fact in then.facts if fact.origin in ("guess", "answer") for value in fact.values}
    return {
        step.node: frozenset(value.value for value in past.values if value.value) - unsure
        for past, step in zip(then.steps, today.steps, strict=True)
        if step.language == "kusto"
    }


def _moves(events: Sequence[ev.Event]) -> Iterator[Move]:
    """Leaves out where the engineer went of their own accord, which no guide decides."""
    cause = None
    for at, event in enumerate(events):
        if _is_cause(event, events[:at]):
            cause = at
        elif isinstance(event, Head) and cause is not None:
            before = Record.of(events[: cause + 1])
            yield Move(before, events[cause], tuple(events[cause + 1 : at + 1]), tuple(events[at + 1 :]))
            cause = None


def _is_cause(event: ev.Event, earlier: Sequence[ev.Event]) -> bool:
    match event:
        case ev.Reported():
            return not any(isinstance(other, ev.Proposed) for other in earlier)
        case ev.Finished():
            return event.output.state == "ok"
        case ev.Decided() | ev.Settled():
            return event.judge != "rules"
    return isinstance(event, ev.Performed | ev.Skipped)


def _at(world: World, record: Record) -> World:
    """The world as it was, with the results that were recorded whole."""
    results: dict[str, Result] = {}
    for step in record.steps:
        if step.node in world.kb and step.output and (result := whole_result(step.output)):
            results[step.id] = result
    return replace(world, results=results, now=record.events[-1].at or world.now)


def _compare(move: Move, step: StepRecord | None, world: World) -> Comparison:
    number, about = (step.number, step.intent) if step else (0, "The choice of guide")
    is_cut = bool(step and step.output and step.id not in world.results)
    is_cut = is_cut and isinstance(move.cause, ev.Finished | ev.Performed)
    today = _again(move, step, world, is_cut)
    made = today.events[len(move.before.events) :] if today else ()
    if any(map(_is_a_models, (move.cause, *move.made))) and not (made and _leads_alike(move.made, made)):
        return Comparison(number, about, "unsure", "A language model made this move, and a replay asks none.")
    if today is None:
        if is_cut:
            return Comparison(number, about, "unsure", f"{CUT}, and its branches are worded differently now.")
        return Comparison(number, about, "differs", "What the engineer chose is no longer among its choices.")
    then, now = _way(move.made), _way(made)
    if _leads_alike(move.made, made):
        note = f" {CUT}, so the recorded decision stands." if is_cut and step and step.branches else ""
        return Comparison(number, about, "same", f"{now}.{note}")
    if (answered := _answer_to(move)) and _leads_alike(answered, made):
        return Comparison(
            number, about, "same", f"{now}, as the engineer chose. It no longer needs them.", unaided=True
        )
    partial = any(s.output and s.succeeded and s.id not in world.results for s in move.before.steps)
    if partial and _is_menu(move.made) and _is_menu(made):
        return Comparison(number, about, "unsure", f"Only part of the findings was recorded.\nThen: {then}\nNow: {now}")
    return Comparison(number, about, "differs", f"Then: {then}\nNow: {now}")


def _again(move: Move, step: StepRecord | None, world: World, is_cut: bool) -> Record | None:
    """The record after the same cause today. None if a recorded decision has no counterpart."""
    cause, undone = move.cause, Record.of(move.before.events[:-1])
    if isinstance(cause, ev.Reported):
        return advance(undone, do.Report(cause.text, cause.guide), world)
    assert step
    if isinstance(cause, ev.Settled):
        asked = branching.survey(undone, replace(world, results={}), world.node(step.node))
        return _pick(asked, cause.fix, world)
    # What was learned from a result that cannot be read again still holds.
    known = Record.of([*move.before.events, *(e for e in move.made if isinstance(e, ev.Learned))])
    if isinstance(cause, ev.Decided):
        today = _follow(known, step, cause, world)
    elif isinstance(cause, ev.Skipped):
        today = advance(undone, do.Skip(cause.reason), world)
    elif is_cut:
        decided = next((event for event in move.made if isinstance(event, ev.Decided)), None)
        today = _as_recorded(known, step, decided, move.made[-1], world)
    else:
        today = advance(move.before, do.Judge(), world)
    settled = next((event for event in move.made if isinstance(event, ev.Settled)), None)
    if today and settled and len(world.results) < sum(s.output is not None for s in today.steps):
        return _pick(today, settled.fix, world) or today
    return today


def _as_recorded(
    record: Record, step: StepRecord, decided: ev.Decided | None, head: ev.Event, world: World
) -> Record | None:
    """Stand on the recorded decision, but only if every branch still has the same words."""
    before = decided.branches if decided else ()
    if len(before) != len(step.branches) or any(position_of(branch, step.branches) is None for branch in before):
        return None
    if decided is None:
        return advance(record, do.Judge(), world)
    if isinstance(head, ev.Asked) and head.about == "branch" and decided.taken is None:
        return record.then(decided).then(head)
    return _follow(record, step, decided, world)


def _follow(record: Record, step: StepRecord, decided: ev.Decided, world: World) -> Record | None:
    if (taken := _taken([decided])) is None:
        return branching.go_on(record, world, step)
    index = position_of(taken, step.branches)
    if index is None:
        return None
    decided = decided.model_copy(update={"branches": step.branches, "taken": index})
    return branching.take(record.then(decided), world, step, world.node(step.node).branches[index])


def _pick(record: Record, fix: ev.Choice, world: World) -> Record | None:
    asks = isinstance(record.head, ev.Asked) and record.head.about == "fix"
    position = position_of(fix, record.choices) if asks else None
    return None if position is None else advance(record, do.Choose(position), world)


def _answer_to(move: Move) -> Sequence[ev.Event]:
    """Where the engineer's answer to this move's question, or their overruling of its decision, led."""
    decided = {event.step for event in move.made if isinstance(event, ev.Decided)}
    overruled = (n for n, e in enumerate(move.later) if isinstance(e, ev.Decided) and e.overruled and e.step in decided)
    start = 0 if isinstance(move.made[-1], ev.Asked) else next(overruled, len(move.later))
    end = next((n for n in range(start, len(move.later)) if isinstance(move.later[n], Head)), None)
    return () if end is None else move.later[start : end + 1]


def _leads_alike(then: Sequence[ev.Event], now: Sequence[ev.Event]) -> bool:
    before, after = _taken(then), _taken(now)
    branches = next((event.branches for event in now if isinstance(event, ev.Decided)), ())
    if before and after and position_of(before, branches) not in (None, after.index):
        return False
    match then[-1], now[-1]:
        case ev.Proposed(step=one), ev.Proposed(step=other):
            return one.node == other.node
        case ev.Asked(about=one_topic), ev.Asked(about=other_topic):
            return one_topic == other_topic
        case ev.Concluded(advice=one_advice), ev.Concluded(advice=other_advice):
            return same_words(plain(one_advice), plain(other_advice))
    return False


def _is_a_models(event: ev.Event) -> bool:
    if isinstance(event, ev.Selected):
        return bool(event.by_model)
    return isinstance(event, ev.Decided | ev.Settled) and event.judge == "model"


def _is_menu(events: Sequence[ev.Event]) -> bool:
    return any(isinstance(e, ev.Settled) or (isinstance(e, ev.Asked) and e.about == "fix") for e in events)


def _taken(events: Sequence[ev.Event]) -> ev.Choice | None:
    decisions = (event for event in events if isinstance(event, ev.Decided))
    return next((branch for d in decisions for branch in d.branches if branch.index == d.taken), None)


def _way(events: Sequence[ev.Event]) -> str:
    match events[-1]:
        case ev.Proposed(step=step):
            end = f"on to “{step.intent}” ({step.source})"
        case ev.Asked(question=question):
            end = f"asks “{_brief(question)}”"
        case head:
            end = f"concludes “{_brief(plain(head.advice)) if isinstance(head, ev.Concluded) else ''}”"
    taken = _taken(events)
    return f"“{_brief(plain(taken.label))}”: {end}" if taken else end


def _brief(text: str) -> str:
    return shorten(text, 160, placeholder="…")

"""What a press or a typed form that runs no code means to the loop."""

from typing import cast, get_args

from nissist_kb.errors import NissistError
from nissist_kernel.agents.clock import read_time
from nissist_kernel.frontends.magic.typed import first_word
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.answers import detours
from nissist_kernel.loop.errands import stretch
from nissist_kernel.loop.world import World
from nissist_kernel.record.events import Resolution, Verdict
from nissist_kernel.record.record import Record, StepRecord
from nissist_kernel.safety.approval import runs_unasked
from nissist_widgets.panel import Press


def command_for(press: Press, record: Record, world: World) -> do.Command:
    match press.flag:
        case "skip":
            branches = len(record.steps[-1].branches) if record.steps else 0
            return do.Skip(branch=_position(press.text, branches) if press.text else None)
        case "draft":
            return do.Draft()
        case "accept":
            return do.Accept()
        case "finish" if record.pending is None:
            return do.Choose(_position(press.text, len(record.choices)), closes=True)
        case "done" | "onward" | "finish":
            return _done(press, record, world)
        case "choose":
            return do.Choose(_position(press.text, len(record.choices)))
        case "goto":
            ways = detours(record, world)
            return ways[_position(press.text, len(ways))][1]
        case "back":
            return _back(record)
        case "recheck":
            return do.Recheck()
        case "mark":
            number, verdict = first_word(press.text)
            steps = record.steps[-1].number if record.steps else 0
            subject = number.upper() if number.isalpha() else _position(number, steps) + 1
            return do.Mark(subject, cast(Verdict, _one_of(verdict, get_args(Verdict))))
        case "clock":
            clock = None if press.text.lower() == "now" else read_time(press.text, world.clock(record))
            return do.Pin(clock, record.connection)
        case "connection":
            return do.Pin(record.clock, _one_of(press.text, tuple(world.settings.connections)))
    return _resolve(press, record)


def is_flying(was_flying: bool, press: Press, step: StepRecord | None) -> bool:
    """Autopilot stays on across the engineer's answers, until they take one step at a time or pick their own."""
    one_at_a_time = press.flag == "run" and step and runs_unasked(step) and not (step.awaits_an_act or step.failed)
    if one_at_a_time or press.flag in ("hold", "goto", "back"):
        return False
    return was_flying or press.flag in ("auto", "onward")


def flies_on(press: Press, before: Record, after: Record) -> bool:
    """Whether autopilot, if it is on, picks up after this press. The engineer says when to judge a change."""
    step = after.pending
    if step is None or (before.pending and before.pending.id == step.id) or press.flag in ("set", "auto"):
        return False
    follows_a_change = before.pending and before.pending.role == "mitigation" and not before.pending.clearance.read_only
    return not (follows_a_change and step.branches)


def _done(press: Press, record: Record, world: World) -> do.Done:
    when = read_time(press.when, world.now) if press.when.strip() else None
    with_the_rest, text, output = press.flag != "done", press.text, press.body
    if with_the_rest and len(stretch(record, world)) > 1:
        text, output = f"{text}\n{output}".strip(), ""  # Several steps' output is kept, but is no one step's result.
    return do.Done(text, output, when, press.screenshot, with_the_rest, closes=press.flag == "finish")


def _resolve(press: Press, record: Record) -> do.Resolve:
    how, text = first_word(press.text.replace("false alarm", "false-alarm", 1))
    if how.lower() in ("fixed", "resolved") or (
        not how and any(s.role == "mitigation" and s.succeeded for s in record.steps)
    ):
        how = "mitigated"
    return do.Resolve(cast(Resolution, _one_of(how, get_args(Resolution))), f"{text}\n{press.body}".strip())


def _back(record: Record) -> do.GoTo:
    """The step before the first visit to this one, so that going back twice goes further back."""
    nodes = [step.node for step in record.steps]
    past = nodes[: nodes.index(record.pending.node)] if record.pending else nodes
    if not past:
        raise NissistError("There is no earlier step to go back to.")
    return do.GoTo(past[-1])


def _position(text: str, count: int) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= count):
        raise NissistError(f"Give a number from 1 to {count}." if count else "There is nothing to choose just now.")
    return int(text) - 1


def _one_of(text: str, options: tuple[str, ...]) -> str:
    found = next((option for option in options if option.casefold() == text.strip().casefold()), None)
    if found is None:
        raise NissistError(f"Give one of: {', '.join(options) or 'the named connections, of which you have none'}.")
    return found

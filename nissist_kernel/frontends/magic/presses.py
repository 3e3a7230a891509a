"""What a press or a typed form that runs no code means to the loop."""

from typing import cast, get_args

from nissist_kb.errors import NissistError
from nissist_kernel.agents.clock import read_time
from nissist_kernel.frontends.magic.typed import first_word
from nissist_kernel.loop import commands as do
from nissist_kernel.loop.answers import detours
from nissist_kernel.loop.world import World
from nissist_kernel.record.events import Resolution, Verdict
from nissist_kernel.record.record import Record
from nissist_widgets.panel import Press


def command_for(press: Press, record: Record, world: World) -> do.Command:
    match press.flag:
        case "skip":
            return do.Skip()
        case "draft":
            return do.Draft()
        case "accept":
            return do.Accept()
        case "done":
            when = read_time(press.when, world.now) if press.when.strip() else None
            return do.Done(press.text, press.body, when, press.screenshot)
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
            return do.Mark(_position(number, steps) + 1, cast(Verdict, _one_of(verdict, get_args(Verdict))))
        case "clock":
            clock = None if press.text.lower() == "now" else read_time(press.text, world.clock(record))
            return do.Pin(clock, record.connection)
        case "connection":
            return do.Pin(record.clock, _one_of(press.text, tuple(world.settings.connections)))
    return _resolve(press, record)


def _resolve(press: Press, record: Record) -> do.Resolve:
    how, text = first_word(press.text.replace("false alarm", "false-alarm", 1))
    if not how and any(step.role == "mitigation" and step.succeeded for step in record.steps):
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

"""What happened in an incident and when, a line for each event that a reader would care about."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record
from nissist_widgets.markup import plain


@dataclass(frozen=True)
class Moment:
    at: datetime
    what: str


def timeline_of(record: Record) -> tuple[Moment, ...]:
    """In order of time, since a step that was done by hand may be recorded long after."""
    return tuple(sorted(_moments(record), key=lambda moment: moment.at))


def _moments(record: Record) -> Iterator[Moment]:
    if record.started:
        yield Moment(record.started, "The trouble began, as reported")
    for event in record.events:
        at = (isinstance(event, ev.Performed) and event.when) or event.at
        if at and (what := _happened(record, event)):
            yield Moment(at, what)


def _happened(record: Record, event: ev.Event) -> str:
    match event:
        case ev.Reported():
            return f"{event.by} reported: {event.summary}"
        case ev.Selected():
            return f"Guide{', chosen by a language model' if event.by_model else ''}: {plain(event.guide.label)}"
        case ev.Settled() if event.judge != "rules":
            who = event.by if event.judge == "engineer" else "A language model"
            return f"{who} chose the mitigation: {plain(event.fix.label)}"
        case ev.LookedUp():
            return "Autopilot looked a missing value up on the cluster"
        case ev.Started() if step := record.step(event.step):
            approval = f", approved by {event.approved_by}" if event.approved_by else ""
            return f"Step {step.number} ran{approval}: {step.intent}"
        case ev.Finished() if event.output.state not in ("ok", "handed") and (step := record.step(event.step)):
            return f"Step {step.number} did not finish cleanly ({event.output.state})"
        case ev.Performed() if step := record.step(event.step):
            return f"{event.by} did step {step.number} by hand: {step.intent}"
        case ev.Skipped() if step := record.step(event.step):
            return f"Step {step.number} was {'set aside' if event.reason else 'skipped'}: {step.intent}"
        case ev.Decided(judge="engineer") if step := record.step(event.step):
            return f"{event.by} {'overruled' if event.overruled else 'chose'} the branch of step {step.number}"
        case ev.Noted():
            return f"{event.by} noted: {plain(event.text)}"
        case ev.Improvised():
            return f"{event.by} ran their own {event.language} code"
        case ev.Resumed():
            return f"{event.by} resumed the incident"
        case ev.Resolved():
            return f"{event.by} closed it as {event.resolution.replace('-', ' ')}"
    return ""

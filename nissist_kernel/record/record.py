"""The state of an incident, computed from its events."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import reduce
from itertools import pairwise
from typing import Literal, TypeVar, cast

from nissist_kb.guides.words import instructs, sentences
from nissist_kb.masking import is_secret_name
from nissist_kernel.record import events as ev
from nissist_kernel.record.advice import advise
from nissist_kernel.record.outputs import Output
from nissist_kernel.record.values import Fact

Status = Literal["done", "manual", "approval", "question", "out_of_scope", "failed"]
STEPS_REMEMBERED = 6
SHELLS = ("bash", "powershell")
E = TypeVar("E", bound=ev.Stamped)


class StepRecord(ev.Step):
    """A step, and what has become of it."""

    started: ev.Started | None = None
    output: Output | None = None
    performed: ev.Performed | None = None
    skipped: ev.Skipped | None = None
    decided: ev.Decided | None = None
    marked: ev.Marked | None = None

    @property
    def ran(self) -> bool:
        return self.started is not None and not (self.output and self.output.state == "handed")

    @property
    def succeeded(self) -> bool:
        return self.performed is not None or (self.output is not None and self.output.state == "ok")

    @property
    def failed(self) -> bool:
        return self.output is not None and self.output.state in ("failed", "partial", "unknown")

    @property
    def by_hand(self) -> bool:
        return super().by_hand or (self.output is not None and self.output.state == "handed")

    @property
    def taken(self) -> ev.Choice | None:
        if self.decided is None:
            return None
        return next((branch for branch in self.decided.branches if branch.index == self.decided.taken), None)

    def as_step(self, **changes: object) -> ev.Step:
        """The step alone, for proposing a new version of it."""
        return ev.Step(**{name: getattr(self, name) for name in ev.Step.model_fields} | changes)


@dataclass(frozen=True)
class Record:
    id: str = ""
    events: tuple[ev.Event, ...] = ()
    steps: tuple[StepRecord, ...] = ()
    facts: tuple[Fact, ...] = ()
    reports: tuple[ev.Reported, ...] = ()
    clock: datetime | None = None  # None: the present
    connection: str | None = None
    head: ev.Proposed | ev.Asked | ev.Concluded | ev.Resolved | None = None  # what the incident waits on
    # The positions of the events, by what they are looked up by, so that a long incident stays fast.
    _index: Mapping[Hashable, tuple[int, ...]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, events: Iterable[ev.Event], incident: str = "") -> Record:
        """Events may be missing, as when a cell was deleted from a notebook."""
        return reduce(cls.then, events, cls(incident))

    def then(self, event: ev.Event) -> Record:
        keys: list[Hashable] = [type(event), _place(event.cell)]
        keys += [(event.step.id,)] if isinstance(event, ev.Proposed) else []
        index = {**self._index, **{key: (*self._index.get(key, ()), len(self.events)) for key in keys}}
        record = replace(self, events=(*self.events, event), _index=index)
        match event:
            case ev.Opened():
                return replace(record, id=event.incident, clock=event.clock)
            case ev.Reported():
                return replace(record, reports=(*self.reports, event), facts=self.facts + event.facts)
            case ev.Learned():
                return replace(record, facts=_remembered(self.facts, event.facts))
            case ev.Pinned():
                return replace(record, clock=event.clock, connection=event.connection)
            case ev.Proposed():
                last = self.steps[-1] if self.steps else None
                earlier = self.steps[:-1] if last and last.id == event.step.id and not last.started else self.steps
                return replace(record, head=event, steps=(*earlier, StepRecord.model_construct(**dict(event.step))))
            case ev.Asked() | ev.Concluded() | ev.Resolved():
                return replace(record, head=event)
            case ev.Started() | ev.Finished() | ev.Performed() | ev.Skipped() | ev.Decided() | ev.Marked():
                return replace(record, steps=_progressed(self.steps, event.step, event))
        return record

    def step(self, step_id: str) -> StepRecord | None:
        return next((step for step in reversed(self.steps) if step.id == step_id), None)

    def numbered(self, number: int) -> StepRecord | None:
        return next((step for step in reversed(self.steps) if step.number == number), None)

    def all(self, kind: type[E]) -> list[E]:
        return cast(list[E], [self.events[at] for at in self._index.get(kind, ())])

    def made_in(self, cell: str) -> tuple[int, ...]:
        """The positions of a cell's events. One that is typed over keeps what it did before."""
        return self._index.get(_place(cell), ())

    def proposals_of(self, step_id: str) -> tuple[int, ...]:
        """The positions of the events that proposed each version of a step."""
        return self._index.get((step_id,), ())

    @property
    def pending(self) -> StepRecord | None:
        """The step that waits to be run, or run again after a failure."""
        return self.steps[-1] if isinstance(self.head, ev.Proposed) else None

    @property
    def choices(self) -> tuple[ev.Choice, ...]:
        """What the engineer can answer now."""
        if step := self.pending:
            return step.branches if step.by_hand else ()
        return self.head.choices if isinstance(self.head, ev.Asked | ev.Concluded) else ()

    @property
    def symptom(self) -> str:
        """The first report in a line, passing over any that was too vague to work on."""
        vague = [
            said for said, reply in pairwise(self.events) if isinstance(reply, ev.Asked) and reply.about == "incident"
        ]
        telling = [report for report in self.reports if report not in vague] or self.reports
        return telling[0].summary if telling else ""

    @property
    def started(self) -> datetime | None:
        """When the trouble began, if a report says."""
        return next((report.started for report in self.reports if report.started), None)

    @property
    def status(self) -> Status:
        if step := self.pending:
            return _waits_for(step)
        if isinstance(self.head, ev.Concluded):
            return self.head.status
        return "done" if isinstance(self.head, ev.Resolved) else "question"

    @property
    def advice(self) -> str:
        """What to do now, as plain text, in the guide's words."""
        return advise(self)


def _place(cell: str) -> str:
    return cell.rpartition("@")[2]


def _remembered(known: tuple[Fact, ...], new: tuple[Fact, ...]) -> tuple[Fact, ...]:
    """A name that result after result gives is forgotten from the oldest, so that a long incident stays fast."""
    names = {fact.name for fact in new}
    oldest = max((fact.step for fact in new), default=0) - STEPS_REMEMBERED
    return (*(f for f in known if f.origin != "result" or f.step > oldest or f.name not in names), *new)


def _progressed(steps: tuple[StepRecord, ...], step_id: str, event: ev.Stamped) -> tuple[StepRecord, ...]:
    for at in reversed(range(len(steps))):
        if steps[at].id == step_id:
            return (*steps[:at], steps[at].model_copy(update=_progress(event)), *steps[at + 1 :])
    return steps


def _progress(event: ev.Stamped) -> dict[str, object]:
    """The fields of a StepRecord that an event sets."""
    match event:
        case ev.Finished():
            return {"output": event.output}
        case ev.Performed():
            return {"performed": event, "output": event.output}
    return {type(event).__name__.lower(): event}  # started, skipped, decided or marked


def _waits_for(step: StepRecord) -> Status:
    if step.failed:
        return "failed"
    if step.clearance.caution:
        return "question"
    if step.missing:
        return "manual" if _is_a_persons_work(step) else "question"
    if step.awaits_an_act:
        return "manual"
    # A command that changes things waits for consent first, whether or not its tool is installed here.
    unapproved = step.language in SHELLS and not (step.clearance.read_only or step.place or step.output)
    if not step.by_hand or unapproved:
        return "approval"
    return "question" if step.branches else "manual"


def _is_a_persons_work(step: StepRecord) -> bool:
    """Whether its words leave a person work to do that comes before any value: getting credentials, or several acts."""
    if not step.orders_an_act:
        return False
    acts = sum(instructs(sentence, "acting") for sentence in sentences(step.text))
    return acts > 1 or any(is_secret_name(value.name) for value in step.missing)

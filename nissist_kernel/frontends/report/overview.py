"""What a folder of incidents adds up to."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.report.reading import records_in
from nissist_kernel.frontends.report.redaction import redacted
from nissist_kernel.frontends.views.results import moment
from nissist_kernel.frontends.views.summary import span
from nissist_kernel.record.events import Event
from nissist_kernel.record.record import Record
from nissist_kernel.record.report import Summary, summarize
from nissist_kernel.record.shortfalls import Need
from nissist_kernel.record.stored import merge
from nissist_widgets import cards as c

MOST_STEPS = 10


@dataclass(frozen=True)
class Burden:
    """A step of the guides, and how often it needed a person."""

    guide: str
    intent: str
    source: str
    needed: int  # incidents
    reached: int
    reasons: dict[str, int]


@dataclass(frozen=True)
class Outcome:
    incident: str
    opened: str
    symptom: str
    resolution: str
    seconds_to_mitigate: float | None
    steps: int
    steps_with_a_person: int


@dataclass(frozen=True)
class Overview:
    resolutions: dict[str, int]
    median_seconds_to_mitigate: float | None
    automation_rate: float | None  # the share of all steps that needed no person
    burdens: tuple[Burden, ...]
    incidents: tuple[Outcome, ...]


def read_folder(folder: Path) -> tuple[list[Record], list[str]]:
    """Each incident once, however many copies there are, and what was wrong with any notebook that was left out."""
    events: dict[str, list[Event]] = {}
    problems = []
    for path in sorted(folder.rglob("*.ipynb")):
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        try:
            for record in records_in(path):
                events[record.id] = merge(events.get(record.id, ()), record.events)
        except NissistError as error:
            problems.append(f"Left out {path}. {error}")
    return [redacted(Record.of(found, name), rows=True) for name, found in events.items()], problems


def overview_of(records: Sequence[Record]) -> Overview:
    summaries = sorted(map(summarize, records), key=lambda summary: moment(summary.opened))
    outcomes = tuple(map(_outcome, summaries))
    times = [outcome.seconds_to_mitigate for outcome in outcomes if outcome.seconds_to_mitigate is not None]
    steps = sum(outcome.steps for outcome in outcomes)
    burdens = sorted(_burdens(records, summaries), key=lambda burden: (-burden.needed, burden.reached))
    return Overview(
        resolutions=dict(Counter(outcome.resolution for outcome in outcomes).most_common()),
        median_seconds_to_mitigate=statistics.median(times) if times else None,
        automation_rate=1 - sum(outcome.steps_with_a_person for outcome in outcomes) / steps if steps else None,
        burdens=tuple(burdens),
        incidents=outcomes,
    )


def overview_cards(overview: Overview) -> tuple[c.Card, ...]:
    timed = sum(outcome.seconds_to_mitigate is not None for outcome in overview.incidents)
    rate, endings = overview.automation_rate, ", ".join(f"{n} {how}" for how, n in overview.resolutions.items())
    figures = (
        c.Pair("Incidents", str(len(overview.incidents)), endings),
        c.Pair("Time to mitigate", _time(overview.median_seconds_to_mitigate), f"median of {timed}" if timed else ""),
        c.Pair("Automation rate", "-" if rate is None else f"{rate:.0%}", "the share of steps that needed no person"),
    )
    burdens = tuple(
        (b.intent, b.source, f"{b.needed} of {b.reached}", ", ".join(b.reasons)) for b in overview.burdens[:MOST_STEPS]
    )
    incidents = tuple(
        (o.opened, o.incident, o.resolution, _time(o.seconds_to_mitigate), o.symptom) for o in overview.incidents
    )
    needy = c.Grid(("Step", "Source", "Incidents", "For"), burdens) if burdens else c.Prose("None did.")
    return (
        c.Card("Overview", "The figures", (c.Pairs(figures),)),
        c.Card("Overview", "Steps that most often need a person", (needy,)),
        c.Card("Overview", "Incidents", (c.Grid(("Opened", "Id", "End", "To mitigate", "Symptom"), incidents),)),
    )


def _outcome(summary: Summary) -> Outcome:
    taken = summary.time_to_mitigate
    return Outcome(
        incident=summary.incident,
        opened=moment(summary.opened),
        symptom=summary.symptom,
        resolution=summary.closed.resolution if summary.closed else "open",
        seconds_to_mitigate=None if taken is None else taken.total_seconds(),
        steps=summary.steps,
        steps_with_a_person=len(summary.needs),
    )


def _burdens(records: Sequence[Record], summaries: Sequence[Summary]) -> Iterator[Burden]:
    """A step is known by its guide and heading, since its node's id changes whenever its code is mended."""
    reached = Counter(key for record in records for key in {(step.guide, step.intent) for step in record.steps})
    needs: defaultdict[tuple[str, str], list[Need]] = defaultdict(list)
    for summary in summaries:
        for key, need in {(need.step.guide, need.step.intent): need for need in summary.needs}.items():
            needs[key].append(need)
    for (guide, intent), found in needs.items():
        reasons = dict(Counter(reason for need in found for reason in need.reasons).most_common())
        yield Burden(guide, intent, found[-1].step.source, len(found), reached[guide, intent], reasons)


def _time(seconds: float | None) -> str:
    return "-" if seconds is None else span(timedelta(seconds=seconds))

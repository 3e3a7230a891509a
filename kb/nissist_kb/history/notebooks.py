"""The incidents in a Nissist notebook, read from the versioned events in its metadata. Nothing in it is run."""

import ast
import datetime
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from nissist_kb.errors import NissistError
from nissist_kb.guides.words import shorten
from nissist_kb.history.attempts import outcome
from nissist_kb.history.commands import only_looks, signature
from nissist_kb.history.incidents import Attempt, PastIncident, Verdict
from nissist_kb.history.reports import SYMPTOM_LENGTH, in_a_line, read_report
from nissist_kb.masking import mask
from nissist_kb.nodes import Action, Source

FORMAT = 1
Event = dict[str, Any]


@dataclass
class _Run:
    """A step of a guide, or a cell of the engineer's, that was carried out."""

    action: Action
    output: dict[str, Any]
    looks: bool
    node: str = ""
    notes: list[str] = field(default_factory=list)  # what was written after it

    @property
    def has_failed(self) -> bool:
        return self.output.get("state") == "failed" or outcome(["", *self.notes], self.action) == "failed"

    @property
    def cells(self) -> dict[str, str]:
        """Each value of its result, with its column."""
        tables = [(table["columns"], table["rows"]) for table in self.output.get("tables", ())]
        return {
            str(v): str(c) for columns, rows in tables for row in rows for c, v in zip(columns, row, strict=True) if v
        }


def read_notebook(text: str, source: Source) -> list[PastIncident] | None:
    """None if the notebook holds no record."""
    try:
        records = _events(json.loads(text))
        return [_incident(events, source) for events in records] if records else None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise NissistError(f"It is not a notebook, or its record is damaged ({error}). Use an earlier copy.") from error


def _events(notebook: dict[str, Any]) -> list[list[Event]]:
    incidents: dict[str, dict[tuple[int, str], Event]] = {}
    for holder in (each for cell in notebook["cells"] for each in (*cell.get("outputs", ()), cell)):
        part = holder.get("metadata", {}).get("nissist")
        if isinstance(part, dict) and "events" in part:
            if part["format"] > FORMAT:
                raise NissistError(
                    f"It is in record format {part['format']}, from a newer Nissist. Upgrade to read it."
                )
            events = incidents.setdefault(part["incident"], {})
            events |= {(event.get("n", 0), event.get("at") or ""): event for event in part["events"]}
    return [[events[key] for key in sorted(events)] for events in incidents.values()]


def _incident(events: Sequence[Event], source: Source) -> PastIncident:
    def of(*kinds: str) -> list[Event]:
        return [event for event in events if event["kind"] in kinds]

    runs, closing = list(_runs(events)), (of("resolved") or [{}])[-1]
    said = [mask(event.get("text", "")) for event in of("reported", "noted", "resolved")]
    told = read_report([(1, line) for text in said for line in [*text.split("\n"), ""]], source)
    attempts = _attempts(runs, closing.get("resolution", ""), mask(closing.get("text", "")))
    if closing.get("resolution") == "mitigated" and not any(attempt.is_fix for attempt in attempts):
        attempts += _closing_words(mask(closing.get("text", "")), source, runs)
    facts = [fact for event in of("reported", "learned") for fact in event.get("facts", ())]
    values = {value: column for run in runs for value, column in run.cells.items()}
    values |= {value: fact["name"] for fact in reversed(facts) for value in fact["values"]}
    used = "\n".join(action.code or "" for attempt in attempts for action in (*attempt.before, attempt.action))
    when = next((e.get("clock") or e.get("at") for e in events if e.get("clock") or e.get("at")), None)
    vague = [
        before for before, after in pairwise(events) if (after["kind"], after.get("about")) == ("asked", "incident")
    ]
    reports = (
        [event for event in of("reported") if event not in vague]
        or of("reported")
        or [{"summary": source.path, "text": ""}]
    )
    return PastIncident(
        title=shorten(mask(reports[0]["summary"])),
        date=datetime.date.fromisoformat(when[:10]) if when else None,
        source=source,
        symptom=shorten(" ".join(mask(reports[0]["text"]).split()), SYMPTOM_LENGTH),
        fix=in_a_line(attempts),
        sentences=(*told.sentences, *_findings(events, runs)),
        attempts=tuple(attempts),
        values={value: name for value, name in values.items() if value in used and mask(value) == value},
        uncovered=not of("selected"),
    )


def _runs(events: Sequence[Event]) -> Iterator[_Run]:
    steps: dict[str, Event] = {}
    latest: list[_Run] = []
    for event in events:
        kind, output = event["kind"], event.get("output") or {}
        if kind == "proposed":
            steps[event["step"]["id"]] = event["step"]
        elif kind == "noted":
            change = next((run for run in reversed(latest) if not run.looks), None)
            if change:
                change.notes.append(event["text"])
        elif kind == "improvised":
            action = Action(language=event["language"], code=mask(event["code"]))
            latest.append(_Run(action, output, only_looks(action)))
        elif kind in ("finished", "performed") and output.get("state") != "handed" and event["step"] in steps:
            step = steps[event["step"]]
            code = step.get("code")
            action = Action(
                language=step.get("language", "manual"), code=code and mask(code), text="" if code else step["intent"]
            )
            node = "" if step.get("edited") else step["node"]
            latest.append(_Run(action, output, step.get("role") != "mitigation", node, [event.get("outcome", "")]))
    yield from latest


def _attempts(runs: Sequence[_Run], resolution: str, closing: str) -> list[Attempt]:
    """The fix is the last unbroken series of changes. One that was checked and followed by another was not enough."""
    changes = [index for index, run in enumerate(runs) if not run.looks]
    good = [index for index in changes if not runs[index].has_failed] if resolution == "mitigated" else []
    good = good if outcome(["", closing], Action()) != "failed" or _credited(runs, good, closing) else []
    fix = _credited(runs, good, closing) or good[-1:]
    while (
        fix
        and fix[0] - 1 in good
        and runs[fix[0] - 1].node == runs[fix[0]].node == ""
        and not _credited(runs, good, closing)
    ):
        fix.insert(0, fix[0] - 1)
    attempts = []
    for index in changes:
        run = runs[index]
        is_judged = run.has_failed or resolution == "escalated" or (fix and index < fix[0])
        verdict: Verdict = "worked" if index in fix else "failed" if is_judged else "unknown"
        if index in fix and not run.node and index != fix[-1]:
            continue
        before = _leading_up(runs, fix) if index in fix and not run.node else ()
        attempts.append(Attempt(action=run.action, verdict=verdict, before=before, node=run.node, lead=closing))
    return attempts


def _credited(runs: Sequence[_Run], good: Sequence[int], closing: str) -> list[int]:
    """The changes that the closing words name, and do not say were of no use."""
    clauses = [part.lower() for part in re.split(r"[.;,]\s|\bbut\b", closing) if outcome([part], Action()) != "failed"]
    verbs = {index: signature(runs[index].action)[1:] for index in good}
    shared = {
        word
        for index in good
        for other in good
        if other != index and verbs[other] != verbs[index]
        for word in set(verbs[index]) & set(verbs[other])
    }
    named = [i for i in good if any(word[:5] in " ".join(clauses) for word in set(verbs[i]) - shared)]
    return list({runs[index].action.code: index for index in named}.values())


def _leading_up(runs: Sequence[_Run], fix: Sequence[int]) -> tuple[Action, ...]:
    """The earlier changes of the fix, and the engineer's own cells that gave it a value or a Python name."""
    needed = list(fix)
    for index in reversed(range(fix[-1])):
        run = runs[index]
        later = "\n".join(runs[other].action.code or "" for other in needed if other > index)
        tokens = set(re.findall(r"[\w.-]+", later)) | set(re.findall(r"\w+", later))
        found = {value for value in run.cells if len(value) > 2 and value not in (run.action.code or "")}
        if run.looks and not run.node and not run.has_failed and tokens & (found | _bound(run.action)):
            is_repeat = any(runs[other].action == run.action for other in needed)
            needed += [] if is_repeat else [index]
    return tuple(runs[index].action for index in sorted(needed)[:-1])


def _bound(action: Action) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(action.code or ""))) if action.language == "python" else []
    except SyntaxError:
        return set()
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    names |= {(node.asname or node.name).split(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return names | {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}


def _closing_words(closing: str, source: Source, runs: Sequence[_Run]) -> list[Attempt]:
    """A fix that was made outside the notebook, and only described."""
    failed = {signature(run.action) for run in runs if not run.looks}
    described = read_report([(1, "## Resolution"), *((1, line) for line in closing.split("\n"))], source).fixes
    return [attempt for attempt in described if not attempt.action.code or signature(attempt.action) not in failed]


def _findings(events: Sequence[Event], runs: Sequence[_Run]) -> Iterator[str]:
    """Where the guide was left, in the words that a ticket would use."""
    yield from (f"Followed {event['step']['source']}." for event in events if event["kind"] == "proposed")
    last = next((run for run in reversed(runs) if run.node and run.looks), None)
    for table in last.output.get("tables", ())[:1] if last else ():
        for column, value in zip(table["columns"], next(iter(table["rows"]), ()), strict=False):
            yield mask(f"The top {column} is `{value}`.")

"""Guides and records as examples for tuning an expert model: the expert's real request, and the right reply."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nissist_kb.errors import NissistError
from nissist_kb.masking import MASK, mask
from nissist_kernel.agents.assisted.drafter import REVIEW, Review, review_context
from nissist_kernel.agents.quoting import Unquotable, fill
from nissist_kernel.record import events as ev
from nissist_kernel.record.journal import Journal
from nissist_kernel.record.notebook import read_records
from nissist_kernel.record.record import Record

if TYPE_CHECKING:
    from nissist_kb import KnowledgeBase
    from nissist_kb.nodes import Node

RIGHT = Review(reason="It is right.", code=None)
SAMPLES = {"text": "sample-1", "number": "10", "time": "2026-01-01T00:00:00Z", "duration": "1h"}
_NAME_OUTSIDE_QUOTES = re.compile(r"""(?m)"[^"\n]*"|'[^'\n]*'|(?:#|//).*|(?P<name>\b[A-Za-z]{5,}\b)""")


class Example(NamedTuple):
    step: ev.Step
    incident: str
    review: Review


def write_training_set(kb: KnowledgeBase, journal: Path, out: Path) -> int:
    """JSON Lines in the conversational prompt and completion form that TRL reads. Returns how many there are."""
    from_guides = (example for node in kb.nodes for example in _from_guide(kb, node))
    from_records = (example for record in _records(kb, journal) for example in _from_record(record))
    # A masked secret in a right answer would teach the model to write asterisks.
    usable = (e for e in (*from_guides, *from_records) if MASK not in mask(f"{e.step.code} {e.review.code}"))
    lines = list(dict.fromkeys(map(_line, usable)))
    if not lines:
        raise NissistError("No guide or record has a step with code, so there is nothing to train on.")
    try:
        out.write_text("".join(lines), encoding="utf-8")
    except OSError as error:
        raise NissistError(f"Cannot write {out}: {error.strerror}. Name a file in a folder that exists.") from error
    return len(lines)


def _line(example: Example) -> str:
    request = REVIEW.request(review_context(example.step, example.incident, None), mask)
    prompt = [{"role": "system", "content": request.instructions}, {"role": "user", "content": request.material}]
    completion = [{"role": "assistant", "content": example.review.model_dump_json()}]
    return json.dumps({"prompt": prompt, "completion": completion}) + "\n"


def _from_guide(kb: KnowledgeBase, node: Node) -> Iterator[Example]:
    """The code as it is, and with one name misspelt: the model learns the team's names, and to leave well alone."""
    action, runbook = node.action, kb.runbook(node.runbook)
    if node.type != "step" or not action.code:
        return
    holes = (p for p in action.parameters if p.default is None)
    try:
        code = fill(
            action.language, action.code, [(*at, p.example or SAMPLES[p.kind]) for p in holes for at in p.spans]
        )
    except Unquotable:
        return
    place = {"id": node.id, "number": 1, "node": node.id, "runbook": runbook.id, "source": str(node.source)}
    step = ev.Step(
        **place, guide=runbook.title, intent=node.intent, text=action.text, language=action.language, code=code
    )
    incident = runbook.summary or runbook.title
    yield Example(step, incident, RIGHT)
    if names := [found for found in _NAME_OUTSIDE_QUOTES.finditer(code) if found["name"]]:
        found = names[sum(node.id.encode()) % len(names)]
        wrong = found[0][:2] + found[0][3:]
        broken = step.model_copy(update={"code": code[: found.start()] + wrong + code[found.end() :]})
        yield Example(broken, incident, Review(reason=f"{wrong} should be {found[0]}.", code=code))


def _from_record(record: Record) -> Iterator[Example]:
    """Each plan that ran well, as it was or as the engineer corrected it."""
    incident = "\n".join(report.text for report in record.reports)
    planned = {event.step.id: event.step for event in record.all(ev.Proposed) if not event.step.edited}
    for step in record.steps:
        plan = planned.get(step.id)
        if step.ran and step.succeeded and plan and plan.code and not plan.missing:
            corrected = Review(reason="This is how the team runs it.", code=step.code)
            yield Example(plan, incident, corrected if step.edited else RIGHT)


def _records(kb: KnowledgeBase, journal: Path) -> Iterator[Record]:
    for path in sorted(journal.glob("*.jsonl")):
        yield Record.of(Journal(journal, path.stem).read())
    for file in kb.manifest.past:
        with suppress(NissistError):  # The build has reported it.
            yield from read_records(Path(file.folder, file.path)) if file.path.endswith(".ipynb") else ()

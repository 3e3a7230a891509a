"""Have a model read a past incident for the enhancer: what mended it, what did not, and where that changes a guide."""

import re
import textwrap
from collections.abc import Sequence
from typing import Literal

from nissist_kb.guides.code import guess_language
from nissist_kb.guides.words import plain
from nissist_kb.history.commands import only_looks
from nissist_kb.history.incidents import Attempt, PastIncident, Placing
from nissist_kb.history.reports import in_a_line
from nissist_kb.llm.amendments import IncidentAmendment
from nissist_kb.llm.drafts import Draft
from nissist_kb.llm.guards import has_command, has_whole, is_passage, quoted
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply
from nissist_kb.nodes import Action

_OPENING = re.compile(r"^(?!otherwise)(?:(?:if|when|whenever|where|with|at|for) )?", re.I)


class Case(Reply):
    outcome: str
    consequence: str | None
    command: str | None


class Place(Reply):
    guide: int
    step: int
    outcome: str
    instead_of: str | None
    only_for: str | None


class Deed(Reply):
    words: str
    command: str | None
    cases: list[Case]
    evidence: str
    verdict: Literal["worked", "advised", "failed"]
    retires: str | None
    place: Place | None


class Named(Reply):
    value: str
    name: str


class Discussion(Controlled):
    deeds: list[Deed]
    values: list[Named]


PROMPT = Prompt(SHARED / "discussion.md", Discussion)


def text_of(incident: PastIncident) -> str:
    """Its sentences, each followed by the blocks of code that it leads up to."""
    lines = incident.prose.split("\n")
    for attempt in reversed(incident.attempts):
        if (code := attempt.action.code) and code not in incident.prose:
            lead = attempt.lead.rpartition("\n")[2]
            lines.insert(lines.index(lead) + 1 if lead in lines else len(lines), f"```\n{code}\n```")
    return "\n".join(lines)


def amendment(incident: PastIncident, guides: Sequence[Draft], reply: Discussion) -> IncidentAmendment | None:
    """The model's fixes in place of the rules', if it found one and every deed passes its guards."""
    text = text_of(incident)
    try:
        found = [_attempt(incident, text, guides, deed) for deed in reply.deeds]
    except ValueError:
        return None
    if not any(attempt.is_fix for attempt in found):
        return None
    judged = {attempt.action.code for attempt in found}
    attempts = (*(old for old in incident.attempts if not old.is_fix and old.action.code not in judged), *found)
    retired = {
        deed.retires: quoted(deed.evidence, text)
        for deed in reply.deeds
        if deed.retires and deed.verdict != "failed" and has_command(deed.retires, text)
    }
    values = {
        each.value: each.name for each in reply.values if has_whole(each.value, text) and each.name.isidentifier()
    }
    return IncidentAmendment(fix=in_a_line(attempts), attempts=attempts, retired=retired, values=values)


def _attempt(incident: PastIncident, text: str, guides: Sequence[Draft], deed: Deed) -> Attempt:
    words, code = quoted(deed.words, text), (deed.command or "").strip()
    known = next((attempt for attempt in incident.attempts if code and attempt.action.code == code), None)
    # What the rules saw fail did not work then, though it may be the advice from now on.
    is_contradicted = known and (known.verdict, deed.verdict) == ("failed", "worked")
    if is_contradicted or not is_passage(deed.evidence, text) or (code and not known and not has_command(code, text)):
        raise ValueError(deed)
    language = known.action.language if known else guess_language(code) or "bash"
    action = Action(language=language, code=code, text=words) if code else Action(text=words)
    is_check = bool(code) and (bool(deed.cases) or only_looks(action))
    base = known or Attempt(action=action, verdict=deed.verdict, line=incident.source.line, lead=words)
    procedure = "\n\n".join(_item(case, text) for case in deed.cases)
    read = {"action": action, "verdict": deed.verdict, "is_check": is_check, "procedure": procedure}
    placing = _placing(deed.place, quoted(deed.evidence, text), text, guides) if deed.place else None
    return base.model_copy(update=read | {"placing": placing})


def _item(case: Case, text: str) -> str:
    """One outcome of a check, in the form that the rules read most surely."""
    outcome = _OPENING.sub("If ", " ".join(quoted(case.outcome, text).split()).rstrip(":,."))
    words = " ".join(quoted(case.consequence, text).split()) if case.consequence else "Do as the guide says."
    item = f"- {outcome}: {words}"
    code = (case.command or "").strip()
    if code and case.consequence and has_command(code, text):
        item += "\n\n" + textwrap.indent(f"```{guess_language(code) or 'bash'}\n{code}\n```", "  ")
    return item


def _placing(place: Place, reason: str, text: str, guides: Sequence[Draft]) -> Placing:
    if not 1 <= place.guide <= len(guides) or (place.only_for and not has_whole(place.only_for, text)):
        raise ValueError(place)
    guide = guides[place.guide - 1]
    return Placing(
        step=guide.step(place.step).id,
        outcome=guide.quoted(place.outcome) if place.instead_of else quoted(place.outcome, text),
        advice=guide.quoted(place.instead_of) if place.instead_of else "",
        only=place.only_for or "",
        reason=plain(reason),
    )

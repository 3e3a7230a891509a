"""Have a model read a past incident in which the rules found no fix, for the enhancer."""

from typing import Literal

from nissist_kb.guides.code import guess_language
from nissist_kb.history.commands import only_looks
from nissist_kb.history.incidents import Attempt, PastIncident
from nissist_kb.history.reports import in_a_line
from nissist_kb.llm.amendments import IncidentAmendment
from nissist_kb.llm.guards import find_quote, has_command
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply
from nissist_kb.nodes import Action


class Deed(Reply):
    words: str
    command: str | None
    evidence: str
    verdict: Literal["worked", "failed"]


class Discussion(Controlled):
    deeds: list[Deed]


PROMPT = Prompt(SHARED / "discussion.md", Discussion)


def amendment(incident: PastIncident, reply: Discussion) -> IncidentAmendment | None:
    found = [attempt for deed in reply.deeds if (attempt := _attempt(incident, deed))]
    if len(found) < len(reply.deeds) or not any(attempt.is_fix for attempt in found):
        return None
    judged = {attempt.action.code for attempt in found if attempt.action.code}
    attempts = (*(attempt for attempt in incident.attempts if attempt.action.code not in judged), *found)
    return IncidentAmendment(fix=in_a_line(attempts), attempts=attempts)


def _attempt(incident: PastIncident, deed: Deed) -> Attempt | None:
    words, code = find_quote(deed.words, incident.prose), (deed.command or "").strip()
    if not words or not find_quote(deed.evidence, incident.prose):
        return None
    if known := next((attempt for attempt in incident.attempts if code and attempt.action.code == code), None):
        # What the rules saw fail stays failed.
        return (
            None
            if (known.verdict, deed.verdict) == ("failed", "worked")
            else known.model_copy(update={"verdict": deed.verdict})
        )
    if code and not has_command(code, incident.prose):
        return None
    action = Action(language=guess_language(code) or "bash", code=code) if code else Action(text=words)
    is_check = bool(code) and only_looks(action)
    return Attempt(action=action, verdict=deed.verdict, line=incident.source.line, lead=words, is_check=is_check)

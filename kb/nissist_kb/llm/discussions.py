"""Have a model read a past incident for the enhancer: what mended it, what did not, and what it retires."""

from typing import Literal

from nissist_kb.guides.code import guess_language
from nissist_kb.history.commands import only_looks
from nissist_kb.history.incidents import Attempt, PastIncident
from nissist_kb.history.reports import in_a_line
from nissist_kb.llm.amendments import IncidentAmendment
from nissist_kb.llm.guards import find_quote, has_command, is_passage
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply
from nissist_kb.nodes import Action


class Deed(Reply):
    words: str
    command: str | None
    evidence: str
    verdict: Literal["worked", "advised", "failed"]
    retires: str | None


class Discussion(Controlled):
    deeds: list[Deed]


PROMPT = Prompt(SHARED / "discussion.md", Discussion)


def amendment(incident: PastIncident, reply: Discussion) -> IncidentAmendment | None:
    found = [attempt for deed in reply.deeds if (attempt := _attempt(incident, deed))]
    if len(found) < len(reply.deeds) or not any(attempt.is_fix for attempt in found):
        return None
    # Words alone cannot be matched with what the rules found, and would only repeat it.
    new = [each for each in found if each not in incident.attempts and (each.action.code or not incident.fixes)]
    judged = {attempt.action.code for attempt in new if attempt.action.code}
    attempts = (*(attempt for attempt in incident.attempts if attempt.action.code not in judged), *new)
    retired = {
        deed.retires: find_quote(deed.evidence, incident.prose) or ""
        for deed in reply.deeds
        if deed.retires and deed.verdict != "failed" and has_command(deed.retires, incident.prose)
    }
    return IncidentAmendment(fix=in_a_line(attempts), attempts=attempts, retired=retired) if new or retired else None


def _attempt(incident: PastIncident, deed: Deed) -> Attempt | None:
    words, code = find_quote(deed.words, incident.prose), (deed.command or "").strip()
    if not words or not is_passage(deed.evidence, incident.prose):
        return None
    if known := next((attempt for attempt in incident.attempts if code and attempt.action.code == code), None):
        # What the rules saw fail did not work then, though it may be the advice from now on.
        if (known.verdict, deed.verdict) == ("failed", "worked"):
            return None
        return known.model_copy(update={"verdict": deed.verdict})
    if code and not has_command(code, incident.prose):
        return None
    action = Action(language=guess_language(code) or "bash", code=code) if code else Action(text=words)
    is_check = bool(code) and only_looks(action)
    return Attempt(action=action, verdict=deed.verdict, line=incident.source.line, lead=words, is_check=is_check)

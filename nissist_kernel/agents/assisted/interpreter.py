"""The intent interpreter: restate a report that search cannot use, or say what to ask about it."""

from dataclasses import replace
from typing import Literal

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import find_quote
from nissist_kb.llm.prompt import Controlled, Prompt
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.interpreter import Incident

LONGEST = 300


class Reading(Controlled):
    kind: Literal["incident", "vague", "other"]
    symptom: str
    search: str
    question: str


PROMPT = Prompt(PROMPTS / "interpreter.md", Reading)


def clarify(model: LanguageModel, incident: Incident) -> Incident:
    """The incident with better words to search for, or with a more pointed question; else as it was."""
    reading = model.ask(PROMPT, report=incident.query)
    if reading and reading.kind == "vague" and reading.question.strip():
        return replace(incident, kind="vague", question=f"A language model asks: {reading.question[:LONGEST]}")
    if reading and reading.kind == "incident" and find_quote(reading.symptom, incident.query):
        return replace(incident, kind="incident", query=reading.search[:LONGEST].strip() or incident.query)
    return incident

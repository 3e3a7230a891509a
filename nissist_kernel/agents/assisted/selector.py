"""The selector: which of the top runbooks applies, when their scores do not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import find_quote, is_passage
from nissist_kb.llm.prompt import Controlled, Prompt
from nissist_kb.nodes import Runbook
from nissist_kernel.agents.assisted import PROMPTS

TOP_K = 8


class Pick(Controlled):
    reasoning: str
    applying: Literal["one", "several", "none"]
    guide: int | None
    report_says: str
    guide_says: str


PROMPT = Prompt(PROMPTS / "selector.md", Pick)


@dataclass(frozen=True)
class Picked:
    position: int | None  # None: no guide applies
    evidence: str


def pick(model: LanguageModel, report: str, runbooks: Sequence[Runbook], leaving: str | None) -> Picked | None:
    """With `leaving`, the report is the words of the guide with that title on what to do next."""
    # By path, so that the order does not give the search's ranking away.
    listed = sorted(runbooks, key=lambda runbook: str(runbook.source))
    reply = model.ask(PROMPT, report=report, runbooks=listed, leaving=leaving) if listed else None
    if reply and reply.applying == "none":
        return Picked(None, "A language model read the nearest guides and found that none applies.")
    if reply is None or reply.applying == "several" or reply.guide is None:
        return None
    if 1 <= reply.guide <= len(listed):
        runbook = listed[reply.guide - 1]
        page = "\n".join([runbook.title, *runbook.names, runbook.summary, runbook.text])
        asked, said = find_quote(reply.report_says, report), find_quote(reply.guide_says, page)
        if asked and said and is_passage(reply.guide_says, page):
            return Picked(runbooks.index(runbook), f"“{asked[:160]}” fits the guide's “{said[:160]}”")
    model.disbelieve("chose a guide on words that are not in the report or the guide")
    return None

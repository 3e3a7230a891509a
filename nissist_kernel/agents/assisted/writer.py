"""Draft the postmortem's prose from the record."""

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import numbers_are_from
from nissist_kb.llm.prompt import Controlled, Prompt
from nissist_kernel.agents.assisted import PROMPTS

LONGEST = 2000


class Paragraph(Controlled):
    paragraph: str


PROMPT = Prompt(PROMPTS / "writer.md", Paragraph)


def narrate(model: LanguageModel, account: str) -> str:
    reply = model.ask(PROMPT, account=account)
    if reply is None:
        return ""
    if len(reply.paragraph) > LONGEST or not numbers_are_from(reply.paragraph, account):
        model.disbelieve("put figures into the summary that are not in the record")
        return ""
    return reply.paragraph.strip()

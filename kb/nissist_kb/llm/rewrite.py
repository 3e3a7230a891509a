"""Have a model reformat a guide into the five sections, for a person to review."""

import re
from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kb.guides import read_guide
from nissist_kb.guides.formats import load_page
from nissist_kb.guides.page import fenced
from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import has_whole, numbers_are_from
from nissist_kb.llm.prompt import SHARED, Controlled, Prompt, Reply, render
from nissist_kb.masking import mask

LONGEST_GUIDE = 30_000  # characters
_CODE_OR_LINK = re.compile(r"`+([^`]+)`+|(https?://[^\s)>]+[\w/])|\]\(([^)]+)\)")
_STEP_NUMBER = re.compile(r"\bsteps? \d+(?:(?:,| and| or| to) \d+)*", re.I)


class Entry(Reply):
    name: str
    text: str


class Step(Reply):
    title: str
    text: str
    language: str | None
    code: str | None
    outcomes: list[str]


class Rewritten(Controlled):
    title: str
    background: str
    terminology: list[Entry]
    faq: list[Entry]
    flow: list[Step]
    appendix: str


PROMPT = Prompt(SHARED / "rewrite.md", Rewritten)


def rewrite(model: LanguageModel, folder: Path, path: str) -> str:
    """The guide as new Markdown. Raises NissistError if the model fails, or adds or drops code, links or figures."""
    nodes = read_guide(folder, path).nodes
    source = mask("\n".join(text for _, text in load_page(folder, path).lines))
    if len(source) > LONGEST_GUIDE:
        raise NissistError(f"It is over {LONGEST_GUIDE:,} characters, too long to rewrite. Split it up.")
    reply = model.ask(PROMPT, guide=source, limit=LONGEST_GUIDE)
    if reply is None:
        raise NissistError(model.take_notice() or "The language model has been failing, and was not asked.")
    if invented := _invented(reply, source):
        raise NissistError(f"The language model wrote {invented}, which the guide does not have.")
    markdown = render("rewritten.md", guide=reply, block=_block) + "\n"
    for node in nodes:
        if node.action.code and _squeezed(mask(node.action.code)) not in _squeezed(markdown):
            raise NissistError(f"The language model left out the code at line {node.source.line}.")
    return markdown


def _invented(reply: Rewritten, source: str) -> str:
    entries = [words for entry in (*reply.terminology, *reply.faq) for words in (entry.name, entry.text)]
    steps = [words for step in reply.flow for words in (step.title, step.text, *step.outcomes)]
    prose = "\n".join([reply.title, reply.background, reply.appendix, *entries, *steps])
    quoted = ["".join(groups) for groups in _CODE_OR_LINK.findall(re.sub(r"```\w+\n", "```\n", prose))]
    for code in (*(step.code for step in reply.flow if step.code), *quoted):
        if code.strip() and not has_whole(_squeezed(code), _squeezed(source)):
            return f"“{_squeezed(code)[:80]}”"
    return "" if numbers_are_from(_STEP_NUMBER.sub("", prose), source) else "a figure"


def _block(step: Step) -> str:
    language = "".join(filter(str.isalnum, step.language or ""))
    return "\n".join(text for _, text in fenced(1, language, (step.code or "").strip("\n")))


def _squeezed(text: str) -> str:
    return " ".join(text.split())

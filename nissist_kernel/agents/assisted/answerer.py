"""Answer the engineer's question from the guides and the record, with sources."""

from collections.abc import Mapping

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import find_quote, numbers_are_from
from nissist_kb.llm.prompt import Controlled, Prompt, Reply
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.record.events import Explained
from nissist_widgets.markup import escape

LONGEST_ANSWER, LONGEST_QUOTE, MOST_QUOTES = 1500, 400, 4


class Quote(Reply):
    source: int
    words: str


class Answer(Controlled):
    quotes: list[Quote]
    answer: str | None


PROMPT = Prompt(PROMPTS / "answerer.md", Answer)


def explain(model: LanguageModel, question: str, sources: Mapping[str, str]) -> Explained | None:
    """`sources` has the text of each under its name, such as "guide.md:12"."""
    reply = model.ask(PROMPT, question=question, sources=sources)
    if reply is None or not reply.answer:
        return None
    names = dict(enumerate(sources, 1))
    found = []
    for quote in reply.quotes:
        if (name := names.get(quote.source)) and (words := find_quote(quote.words, sources[name])):
            found.append((name, " ".join(words.split())))
    cited = " ".join([question, *(sources[name] for name, _ in found)])
    if not found or len(found) < len(reply.quotes) or not numbers_are_from(reply.answer, cited):
        model.disbelieve("gave an answer that its sources do not bear out")
        return None
    shown = (f"> {escape(words[:LONGEST_QUOTE])} ({escape(name)})" for name, words in found[:MOST_QUOTES])
    answer = "\n\n".join([escape(reply.answer[:LONGEST_ANSWER]), *shown])
    return Explained(question=question, answer=answer, source=", ".join(dict(found)), judge="model")

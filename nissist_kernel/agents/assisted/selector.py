"""The selector: which of the top runbooks applies, and where in it to begin, when their scores do not say."""

from collections.abc import Sequence
from dataclasses import replace

from nissist_kb.knowledge import Hit, KnowledgeBase
from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import find_quote, is_passage, says_the_same
from nissist_kb.llm.prompt import Controlled, Prompt
from nissist_kb.nodes import Node
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.selector import Selection

TOP_K, CHECKS_LISTED = 8, 12


class Pick(Controlled):
    reasoning: str
    report_says: str
    guides: list[int]
    guide_says: str
    step: int | None


PROMPT = Prompt(PROMPTS / "selector.md", Pick)


def pick(
    model: LanguageModel, kb: KnowledgeBase, report: str, hits: Sequence[Hit], leaving: str | None
) -> Selection | None:
    """With `leaving`, the report is the words of the guide with that title on what to do next."""
    # By path, so that the order does not give the search's ranking away.
    listed = dict(enumerate(sorted(hits, key=lambda hit: str(hit.node.source)), 1))
    books = {number: kb.runbook(hit.node.runbook) for number, hit in listed.items()}
    checks = {number: _checks(kb, book.nodes) for number, book in books.items()}
    reply = model.ask(PROMPT, report=report, books=books, checks=checks, leaving=leaving) if listed else None
    if reply is None:
        return None
    numbers = list(dict.fromkeys(reply.guides))
    is_quoted = is_passage(reply.report_says, report) or says_the_same(reply.report_says, report)
    if is_quoted and not numbers:
        return Selection("none", tuple(hits), "A language model read the nearest guides and found that none applies.")
    if is_quoted and set(numbers) <= listed.keys():
        if len(numbers) > 1:
            return Selection("close", tuple(listed[n] for n in numbers), "A language model finds that several fit.")
        best, book = listed[numbers[0]], books[numbers[0]]
        page = "\n".join([book.title, *book.names, book.summary, book.text])
        if is_passage(reply.guide_says, page) or says_the_same(reply.guide_says, book.title):
            start = dict(enumerate(checks[numbers[0]], 1)).get(reply.step or 0, best.node)
            said = find_quote(reply.guide_says, page) or ""
            evidence = f"“{reply.report_says[:160]}” fits the guide's “{said[:160]}”"
            return Selection("chosen", (replace(best, node=start), *(h for h in hits if h is not best)), evidence)
    model.disbelieve("judged the guides on words that are not in the report or the guide")
    return None


def _checks(kb: KnowledgeBase, ids: Sequence[str]) -> list[Node]:
    """A fix is no way in: it rests on the checks before it."""
    nodes = map(kb.node, ids)
    return [node for node in nodes if node.type == "step" and node.role == "check" and node.action.code][:CHECKS_LISTED]

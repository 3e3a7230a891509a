"""The page that a judge is shown, and the link that a passage which it quotes from there stands for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from nissist_kb.llm.guards import find_quote, quoted
from nissist_kb.llm.prompt import Reply
from nissist_kb.nodes import Link, Node


class Passage(Reply):
    outcome: str
    consequence: list[str]
    next_step: int | None
    next_task: str | None


class Quotation(Link):
    """A link whose consequence is all that the guide has for this case, and nothing that it has for others."""


@dataclass(frozen=True)
class Page:
    markdown: str
    steps: Sequence[Node]
    done: Collection[str]  # the ids of the steps that have a result
    learned: Collection[str]  # the ids of the steps that history put in
    withdrawn: Sequence[str]  # the page's code or words that history replaced

    def is_learned(self, link: Link) -> bool:
        return link.target in self.learned

    def link_for(self, passage: Passage, option: Link | None, said: Sequence[str]) -> Link:
        """`said` are the guide's words as the request gave them elsewhere. Raises ValueError with the reason."""
        source = "\n\n".join([self.markdown, *said])
        outcome = option.outcome if option else quoted(passage.outcome, source)
        words = "\n\n".join(dict.fromkeys(quoted(piece, source) for piece in passage.consequence or [""]))
        if any(find_quote(old, words) for old in self.withdrawn):
            raise ValueError("quoted advice that a past incident has replaced")
        step = self._next_step(passage, option, words)
        task = None if step else find_quote(passage.next_task or "", words)
        if option and (option.target == step.id if step else task and (option.href or option.intent)):
            return Quotation(**dict(option) | {"consequence": words})
        return Quotation(outcome=outcome, consequence=words, target=step.id if step else None, intent=task)

    def common_way(self, link: Link, other: Link) -> Link | None:
        """Readings that quote the same words but name different fixes still agree on the words."""
        if link.target == other.target:
            return link
        checks = {step.id for step in self.steps if step.role == "check"}
        return None if checks & {link.target, other.target} else link.model_copy(update={"target": None})

    def _next_step(self, passage: Passage, option: Link | None, words: str) -> Node | None:
        if passage.next_step is None:
            own = (step for step in self.steps if option and step.id == option.target)
            return next((step for step in own if find_quote(step.action.code or "", words)), None)
        if not 1 <= passage.next_step <= len(self.steps):
            raise ValueError("named a step that is not in the guide")
        step = self.steps[passage.next_step - 1]
        is_settled = step.role == "mitigation" and step.branches and not step.action.code  # by the quoted words
        return None if step.id in self.done or is_settled else step

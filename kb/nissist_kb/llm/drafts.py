"""A runbook as the rules read it, beside the page that they read it from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nissist_kb.llm.amendments import runbook_key
from nissist_kb.llm.guards import quoted
from nissist_kb.nodes import Guide, Link, Node, Runbook

MOST_STEPS = 60


@dataclass(frozen=True)
class Draft:
    key: str  # of its amendment
    runbook: Runbook
    steps: Sequence[Node]

    @property
    def page(self) -> str:
        return self.runbook.markdown

    def step(self, number: int) -> Node:
        """Raises ValueError for a number that no step has."""
        if not 1 <= number <= len(self.steps):
            raise ValueError(number)
        return self.steps[number - 1]

    def quoted(self, words: str) -> str:
        """Raises ValueError for words that are not the guide's. The rules spell a table's row out as an outcome."""
        outcomes = (link.outcome for node in self.steps for link in node.branches)
        return quoted(words, "\n\n".join([self.page, *outcomes]))

    def number_of(self, link: Link) -> int | None:
        return next((number for number, node in enumerate(self.steps, 1) if node.id == link.target), None)

    def leaves(self, link: Link) -> bool:
        """Whether it leads into another runbook."""
        return bool(link.href or link.intent or link.target) and self.number_of(link) is None


def drafts_of(guide: Guide) -> Iterator[Draft]:
    for runbook in guide.runbooks:
        steps = [node for node in guide.nodes if node.runbook == runbook.id and node.type == "step"]
        if 0 < len(steps) <= MOST_STEPS:
            yield Draft(runbook_key(guide, runbook), runbook, steps)

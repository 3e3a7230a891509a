"""A runbook as the rules read it, beside the page that they read it from."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nissist_kb.guides.page import Page
from nissist_kb.llm.guards import find_quote
from nissist_kb.nodes import Guide, Link, Node, Runbook

MOST_STEPS = 60


@dataclass(frozen=True)
class Draft:
    runbook: Runbook
    steps: Sequence[Node]
    page: str  # its part of the guide, as Markdown

    def step(self, number: int) -> Node:
        """Raises ValueError for a number that no step has."""
        if not 1 <= number <= len(self.steps):
            raise ValueError(number)
        return self.steps[number - 1]

    def quoted(self, words: str) -> str:
        """Raises ValueError for words that are not the guide's. The rules spell a table's row out as an outcome."""
        outcomes = (link.outcome for node in self.steps for link in node.branches)
        if (found := find_quote(words, "\n\n".join([self.page, *outcomes]))) is None:
            raise ValueError(words)
        return found

    def number_of(self, link: Link) -> int | None:
        return next((number for number, node in enumerate(self.steps, 1) if node.id == link.target), None)

    def leaves(self, link: Link) -> bool:
        """Whether it leads into another runbook."""
        return bool(link.href or link.intent or link.target) and self.number_of(link) is None


def drafts_of(guide: Guide, page: Page) -> Iterator[Draft]:
    starts = sorted(runbook.source.line for runbook in guide.runbooks)
    for runbook in guide.runbooks:
        first = runbook.source.line if runbook.source.line > starts[0] else 0
        end = next((line for line in starts if line > runbook.source.line), math.inf)
        steps = [node for node in guide.nodes if node.runbook == runbook.id and node.type == "step"]
        if 0 < len(steps) <= MOST_STEPS:
            yield Draft(runbook, steps, "\n".join(text for number, text in page.lines if first <= number < end))

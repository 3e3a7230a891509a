"""Where a model says that a runbook starts, or that it is really several. Both functions raise ValueError to refuse."""

import re
from collections.abc import Sequence
from itertools import pairwise

from nissist_kb.guides.words import plain
from nissist_kb.llm.drafts import Draft
from nissist_kb.llm.guards import is_passage
from nissist_kb.llm.prompt import Reply
from nissist_kb.nodes import Runbook


class Start(Reply):
    step: int
    evidence: str


def runbooks_from(draft: Draft, starts: Sequence[Start]) -> list[Runbook]:
    if not starts or not all(is_passage(start.evidence, draft.page) for start in starts):
        raise ValueError(starts)
    if len(starts) > 1:
        return _parted(draft, starts)
    return [draft.runbook.model_copy(update={"entry": draft.step(starts[0].step).id})]


def _parted(draft: Draft, starts: Sequence[Start]) -> list[Runbook]:
    titles = [draft.quoted(start.evidence) for start in starts]
    # The last line that opens with a title, since a table of contents comes first.
    at = [max(m.start() for m in re.finditer(rf"(?m)^[#*\d.) ]*{re.escape(title)}", draft.page)) for title in titles]
    numbers = [start.step for start in starts]
    if any(earlier >= later for places in (at, numbers) for earlier, later in pairwise(places)):
        raise ValueError(starts)
    spans = pairwise([0, *(number - 1 for number in numbers[1:]), len(draft.steps)])
    texts = (draft.page[begin:end] for begin, end in pairwise([*at, len(draft.page)]))
    whole, parts = draft.runbook, list[Runbook]()
    for number, title, text, (begin, end) in zip(numbers, titles, texts, spans, strict=True):
        ids = tuple(node.id for node in draft.steps[begin:end])
        own = {
            "id": f"{whole.id}-{number}" if parts else whole.id,
            "title": plain(title),
            "summary": whole.title,
            "text": plain(text),
            "markdown": text,
            "entry": draft.step(number).id,
            "nodes": ids,
            "mitigations": tuple(fix for fix in whole.mitigations if fix.target in (None, *ids)),
        }
        parts.append(whole.model_copy(update=own))
    return parts

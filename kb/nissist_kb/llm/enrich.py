"""Have a model go over all that a knowledge base was built from. The next build takes in what it found."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.conditions.taught import with_taught
from nissist_kb.errors import NissistError
from nissist_kb.guides import read_guide
from nissist_kb.history.files import read_history
from nissist_kb.llm import discussions, steps
from nissist_kb.llm.amendments import Amendments, key_of, read_amendments
from nissist_kb.llm.cache import write_whole
from nissist_kb.llm.drafts import Draft, drafts_of
from nissist_kb.store import AMENDMENTS

if TYPE_CHECKING:
    from nissist_kb.build import Progress
    from nissist_kb.history.incidents import PastIncident
    from nissist_kb.knowledge import KnowledgeBase
    from nissist_kb.llm.client import LanguageModel

AT_ONCE = 4
GUIDES_SHOWN, SEARCHED = 4, 3000  # beside a past incident, found by this many of its characters


def enrich(
    kb: KnowledgeBase, model: LanguageModel, progress: Progress | None = None, taught: Path | None = None
) -> Amendments:
    """Give the model a cache on disk, and a run that was stopped or throttled carries on where it left off.

    A step that has a condition in the `taught` file is left as it is.
    """
    file = kb.path / AMENDMENTS
    earlier = read_amendments(file)
    jobs = list(_jobs(kb, model, taught, earlier))
    parts = []
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        for count, part in enumerate(pool.map(lambda job: job(), jobs), 1):
            parts.append(part)
            if progress:
                progress("Asking the model", count, len(jobs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    found = Amendments(
        runbooks={key: runbook for part in parts for key, runbook in part.runbooks.items()},
        incidents={key: incident for part in parts for key, incident in part.incidents.items()},
    )
    if found != earlier:
        write_whole(file, found.model_dump_json(indent=1, exclude_defaults=True))
    return found


def _jobs(
    kb: KnowledgeBase, model: LanguageModel, taught: Path | None, earlier: Amendments
) -> Iterator[Callable[[], Amendments]]:
    """From the files themselves, since the knowledge base already holds the earlier amendments."""
    drafts: list[Draft] = []
    for file in kb.manifest.files:
        with suppress(NissistError):  # The build has reported it.
            drafts += drafts_of(read_guide(Path(file.folder), file.path, file.scope))
    yield from (partial(_runbook, model, taught, earlier, draft) for draft in drafts)
    homes = {node.id: draft for draft in drafts for node in draft.steps}
    for file in kb.manifest.past:
        with suppress(NissistError):
            for past in (past for past in read_history(Path(file.folder), file.path) if past.sentences):
                yield partial(_incident, model, earlier, past, _guides_near(kb, homes, past))


def _guides_near(kb: KnowledgeBase, homes: Mapping[str, Draft], incident: PastIncident) -> list[Draft]:
    """In order of path, so that a small shift in the ranking does not make a new request."""
    hits = kb.search(f"{incident.source.path} {incident.prose[:SEARCHED]}", 2 * GUIDES_SHOWN)
    near = {draft.key: draft for hit in hits if (draft := homes.get(hit.node.id))}
    return sorted(list(near.values())[:GUIDES_SHOWN], key=lambda draft: str(draft.runbook.source))


def _runbook(model: LanguageModel, taught: Path | None, earlier: Amendments, draft: Draft) -> Amendments:
    review = model.ask(steps.PROMPT, draft=draft)
    # A taught condition is filed under its step's title and its outcome's words.
    untouched = [node.id for node in draft.steps if taught and with_taught(node, taught, lambda: draft.steps) != node]
    found = steps.amendment(draft, review, untouched) if review else earlier.runbooks.get(draft.key)
    return Amendments(runbooks={draft.key: found} if found else {})


def _incident(model: LanguageModel, earlier: Amendments, incident: PastIncident, guides: list[Draft]) -> Amendments:
    key, reply = key_of(incident), model.ask(discussions.PROMPT, text=discussions.text_of(incident), guides=guides)
    found = discussions.amendment(incident, guides, reply) if reply else earlier.incidents.get(key)
    return Amendments(incidents={key: found} if found else {})

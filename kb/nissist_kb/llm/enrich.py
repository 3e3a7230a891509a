"""Have a model go over all that a knowledge base was built from. The next build takes in what it found."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.conditions.taught import with_taught
from nissist_kb.errors import NissistError
from nissist_kb.guides import read_guide
from nissist_kb.guides.formats import load_page
from nissist_kb.history.files import read_history
from nissist_kb.llm import discussions, steps
from nissist_kb.llm.amendments import Amendments, key_of, read_amendments, runbook_key
from nissist_kb.llm.cache import write_whole
from nissist_kb.llm.drafts import Draft, drafts_of
from nissist_kb.store import AMENDMENTS

if TYPE_CHECKING:
    from nissist_kb.build import Progress
    from nissist_kb.history.incidents import PastIncident
    from nissist_kb.knowledge import KnowledgeBase
    from nissist_kb.llm.client import LanguageModel

AT_ONCE = 4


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
    for file in kb.manifest.files:
        with suppress(NissistError):  # The build has reported it.
            guide = read_guide(Path(file.folder), file.path, file.scope)
            for draft in drafts_of(guide, load_page(Path(file.folder), file.path)):
                yield partial(_runbook, model, taught, earlier, runbook_key(guide, draft.runbook), draft)
    for file in kb.manifest.past:
        with suppress(NissistError):
            incidents = read_history(Path(file.folder), file.path)
            yield from (partial(_incident, model, earlier, past) for past in incidents if past.sentences)


def _runbook(model: LanguageModel, taught: Path | None, earlier: Amendments, key: str, draft: Draft) -> Amendments:
    review = model.ask(steps.PROMPT, draft=draft)
    # A taught condition is filed under its step's title and its outcome's words.
    untouched = [node.id for node in draft.steps if taught and with_taught(node, taught) != node]
    found = steps.amendment(draft, review, untouched) if review else earlier.runbooks.get(key)
    return Amendments(runbooks={key: found} if found else {})


def _incident(model: LanguageModel, earlier: Amendments, incident: PastIncident) -> Amendments:
    key, reply = key_of(incident), model.ask(discussions.PROMPT, incident=incident)
    found = discussions.amendment(incident, reply) if reply else earlier.incidents.get(key)
    return Amendments(incidents={key: found} if found else {})

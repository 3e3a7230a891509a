"""Have a model go over all that a knowledge base was built from. The next build takes in what it found."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError
from nissist_kb.guides import read_guide
from nissist_kb.history.files import read_history
from nissist_kb.llm import discussions
from nissist_kb.llm.amendments import Amendments, key_of, read_amendments
from nissist_kb.llm.cache import write_whole
from nissist_kb.llm.steps import gaps, read_steps
from nissist_kb.store import AMENDMENTS

if TYPE_CHECKING:
    from nissist_kb.build import Progress
    from nissist_kb.history.incidents import PastIncident
    from nissist_kb.knowledge import KnowledgeBase
    from nissist_kb.llm.client import LanguageModel
    from nissist_kb.nodes import Node, Runbook

AT_ONCE = 4
STEPS_A_REQUEST = 8


def enrich(kb: KnowledgeBase, model: LanguageModel, progress: Progress | None = None) -> Amendments:
    """Give the model a cache on disk, and a run that was stopped or throttled carries on where it left off."""
    file = kb.path / AMENDMENTS
    earlier = read_amendments(file)
    jobs = list(_jobs(kb, model, earlier))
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
        steps={key: step for part in parts for key, step in part.steps.items()},
        incidents={key: incident for part in parts for key, incident in part.incidents.items()},
    )
    if found != earlier:
        write_whole(file, found.model_dump_json(indent=1, exclude_defaults=True))
    return found


def _jobs(kb: KnowledgeBase, model: LanguageModel, earlier: Amendments) -> Iterator[Callable[[], Amendments]]:
    """From the files themselves, since the knowledge base already holds the earlier amendments."""
    for file in kb.manifest.files:
        with suppress(NissistError):  # The build has reported it.
            guide = read_guide(Path(file.folder), file.path, file.scope)
            for runbook in guide.runbooks:
                steps = [node for node in guide.nodes if node.runbook == runbook.id and node.type == "step"]
                wanting = [node for node in steps if gaps(node, steps)]
                for at in range(0, len(wanting), STEPS_A_REQUEST):
                    yield partial(_steps, model, earlier, runbook, steps, wanting[at : at + STEPS_A_REQUEST])
    for file in kb.manifest.past:
        with suppress(NissistError):
            unsolved = (
                past for past in read_history(Path(file.folder), file.path) if past.sentences and not past.fixes
            )
            yield from (partial(_incident, model, earlier, past) for past in unsolved)


def _steps(
    model: LanguageModel, earlier: Amendments, runbook: Runbook, steps: list[Node], asked: list[Node]
) -> Amendments:
    keys = list(map(key_of, asked))
    found = read_steps(model, runbook, steps, asked) or map(earlier.steps.get, keys)
    return Amendments(steps={key: step for key, step in zip(keys, found, strict=True) if step})


def _incident(model: LanguageModel, earlier: Amendments, incident: PastIncident) -> Amendments:
    key, reply = key_of(incident), model.ask(discussions.PROMPT, incident=incident)
    found = discussions.amendment(incident, reply) if reply else earlier.incidents.get(key)
    return Amendments(incidents={key: found} if found else {})

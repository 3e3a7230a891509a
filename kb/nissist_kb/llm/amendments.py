"""What a model added to the rules' reading of guides and history, kept beside the knowledge base.

Every build applies it, with no model at hand. An entry is filed under the content that it amends, so an edit to a
runbook ends that runbook's entry and no other.
"""

from __future__ import annotations

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from nissist_kb.frozen import Frozen
from nissist_kb.history.incidents import Attempt, PastIncident
from nissist_kb.nodes import Guide, Node, Runbook
from nissist_kb.reading import stamp

BY_MODEL = "as a language model read it"


class RunbookAmendment(Frozen):
    runbooks: tuple[Runbook, ...]  # in its place: several, if the rules took them for one
    nodes: tuple[Node, ...] = ()  # in place of those with the same ids, or beside them


class IncidentAmendment(Frozen):
    fix: str
    attempts: tuple[Attempt, ...]
    retired: dict[str, str] = {}
    values: dict[str, str] = {}


class Amendments(Frozen):
    runbooks: dict[str, RunbookAmendment] = {}
    incidents: dict[str, IncidentAmendment] = {}

    def guide(self, guide: Guide) -> Guide:
        for runbook in guide.runbooks:
            if found := self.runbooks.get(runbook_key(guide, runbook)):
                guide = _amended(guide, runbook, found)
        return guide

    def incident(self, incident: PastIncident) -> PastIncident:
        if (found := self.incidents.get(key_of(incident))) is None:
            return incident
        own = {"title": f"{incident.title} ({BY_MODEL})", "values": found.values | incident.values}
        return incident.model_copy(update=dict(found) | own)


def _amended(guide: Guide, runbook: Runbook, found: RunbookAmendment) -> Guide:
    nodes = {node.id: node for node in guide.nodes}
    source = runbook.source
    for node in found.nodes:
        # Edits elsewhere on the page move a step. One that was added follows the step that leads to it.
        source = nodes[node.id].source if node.id in nodes else source
        nodes[node.id] = node.model_copy(update={"source": source})
    parts = [
        part.model_copy(
            update={
                "markdown": part.markdown or runbook.markdown,
                "nodes": tuple(id_ for id_, node in nodes.items() if node.runbook == part.id),
                "source": runbook.source if part.id == runbook.id else nodes[part.entry].source,
            }
        )
        for part in found.runbooks
    ]
    changes = {
        "runbooks": tuple(part for each in guide.runbooks for part in (parts if each is runbook else [each])),
        "nodes": tuple(nodes.values()),
        "anchors": {slug: parts[0].entry if id_ == runbook.entry else id_ for slug, id_ in guide.anchors.items()},
    }
    return guide.model_copy(update=changes)


def runbook_key(guide: Guide, runbook: Runbook) -> str:
    return key_of(runbook, *(node for node in guide.nodes if node.runbook == runbook.id))


def key_of(*read: Runbook | Node | PastIncident) -> str:
    """Without defaults, so that a version which adds a field does not end every entry."""
    content = "".join(each.model_dump_json(exclude={"source", "markdown"}, exclude_defaults=True) for each in read)
    return hashlib.sha256(content.encode()).hexdigest()[:20]


def read_amendments(file: Path) -> Amendments:
    """A file that is missing or damaged amends nothing: the guides must still be read."""
    return _parsed(file, stamp(str(file.parent), file.name))


@lru_cache(maxsize=1)
def _parsed(file: Path, _stamp: str) -> Amendments:
    with suppress(OSError, ValueError):
        return Amendments.model_validate_json(file.read_bytes())
    return Amendments()

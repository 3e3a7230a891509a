"""What a model added to the rules' reading of guides and history, kept beside the knowledge base.

Every build applies it, with no model at hand. An entry is filed under the content that it amends, so an edit to a step
ends that step's entry and no other.
"""

from __future__ import annotations

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from nissist_kb.frozen import Frozen
from nissist_kb.history.incidents import Attempt, PastIncident
from nissist_kb.nodes import Action, Guide, Link, Node
from nissist_kb.reading import stamp

BY_MODEL = "as a language model read it"


class StepAmendment(Frozen):
    intent: str
    action: Action
    linker: tuple[Link, ...]
    by_model: tuple[str, ...]


class IncidentAmendment(Frozen):
    fix: str
    attempts: tuple[Attempt, ...]


class Amendments(Frozen):
    steps: dict[str, StepAmendment] = {}
    incidents: dict[str, IncidentAmendment] = {}

    def guide(self, guide: Guide) -> Guide:
        ids = {node.id for node in guide.nodes}

        def amended(node: Node) -> Node:
            found = self.steps.get(key_of(node))
            is_current = found and all(link.target in ids for link in found.linker if link.target)
            return node.model_copy(update=dict(found)) if found and is_current else node

        return guide.model_copy(update={"nodes": tuple(map(amended, guide.nodes))})

    def incident(self, incident: PastIncident) -> PastIncident:
        found = self.incidents.get(key_of(incident))
        return (
            incident.model_copy(update=dict(found) | {"title": f"{incident.title} ({BY_MODEL})"}) if found else incident
        )


def key_of(read: Node | PastIncident) -> str:
    return hashlib.sha256(read.model_dump_json(exclude={"source"}).encode()).hexdigest()[:20]


def read_amendments(file: Path) -> Amendments:
    """A file that is missing or damaged amends nothing: the guides must still be read."""
    return _parsed(file, stamp(str(file.parent), file.name))


@lru_cache(maxsize=1)
def _parsed(file: Path, _stamp: str) -> Amendments:
    with suppress(OSError, ValueError):
        return Amendments.model_validate_json(file.read_bytes())
    return Amendments()

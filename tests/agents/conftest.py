from datetime import UTC, datetime

import pytest

from nissist_kb.guides.parameters import find_parameters
from nissist_kb.nodes import Action, Node, Source
from nissist_kernel.agents.interpreter import interpret
from nissist_kernel.agents.memory import Memory
from nissist_kernel.safety.secrets import Vault

NOW = datetime(2026, 6, 10, 12, 0, tzinfo=UTC)


@pytest.fixture
def step():
    """A node whose parameters are found as a guide's are."""

    def make(code, language=None, text="", **fields):
        language = language or ("kusto" if "| " in code else "bash")
        action = Action(language=language, code=code, text=text, parameters=find_parameters(language, code, text))
        source = Source(folder="/guides", path="guide.md", line=1)
        return Node(id="n", intent="Check", action=action, source=source, runbook="r", **fields)

    return make


@pytest.fixture
def vault():
    return Vault()


@pytest.fixture
def knowing(vault):
    """The memory of an incident that was reported with these texts."""

    def make(*reports, facts=(), settings=None, variables=None, guide=""):
        incidents = [interpret(text) for text in reports]
        return Memory(
            reports=reports,
            facts=[*(fact for incident in incidents for fact in incident.facts), *facts],
            settings=settings or {},
            variables=variables or {},
            now=NOW,
            started=next((incident.started for incident in incidents if incident.started), None),
            hide=vault.hide,
            guide=guide,
        )

    return make

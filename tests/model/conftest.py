from contextlib import ExitStack, closing

import pytest
from support.model_server import ModelServer

from nissist_kernel.engines.registry import Engines
from nissist_kernel.frontends.headless import autopilot
from nissist_kernel.frontends.knowledge import refreshed
from nissist_kernel.loop.commands import Report
from nissist_kernel.session import Session
from nissist_kernel.settings import load_settings


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture(params=["openai-compatible", "azure"])
def url(request, server):
    """Each of LlamaIndex's two clients in turn."""
    return server.url if request.param == "openai-compatible" else f"{server.address}/openai/deployments/ops"


@pytest.fixture
def start(team):
    """Opens an incident with these settings and flies it as far as it goes; returns the session."""
    with ExitStack() as stack:

        def start_(incident, guide="guide.md", approve=None, **given):
            settings, namespace = load_settings(**given), {}
            engines = stack.enter_context(closing(Engines(settings, namespace)))
            session = Session(settings, refreshed(settings), engines, namespace)
            autopilot(session, Report(incident, guide), None, approve)
            return session

        yield start_

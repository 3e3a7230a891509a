from contextlib import ExitStack, closing

import pytest

from nissist_kernel.engines.registry import Engines
from nissist_kernel.frontends.headless import autopilot
from nissist_kernel.frontends.knowledge import refreshed
from nissist_kernel.loop.commands import Report
from nissist_kernel.session import Session
from nissist_kernel.settings import load_settings


@pytest.fixture
def start(team):
    """Opens an incident on the team's guide and flies it as far as it goes; returns the session."""
    with ExitStack() as stack:

        def start_(incident, guide="guide.md", approve=None):
            settings, namespace = load_settings(), {}
            engines = stack.enter_context(closing(Engines(settings, namespace)))
            session = Session(settings, refreshed(settings), engines, namespace)
            autopilot(session, Report(incident, guide), None, approve)
            return session

        yield start_

import os

import pytest
from support.jupyter import Tab, chromium, demo_server, find_chromium

from nissist_kernel.demo import lay_out


@pytest.fixture(scope="module")
def browser():
    if find_chromium() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with demo_server(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


@pytest.fixture
def folder(server):
    return server[1] / os.urandom(4).hex()


@pytest.fixture
def open_tab(browser, server, folder):
    """Opens a notebook, by default that of a fresh copy of the sample."""
    tabs = []

    def opened(notebook=None, regional=False, **options):
        tabs.append(Tab(browser, server, notebook or lay_out(folder, regional), **options))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.close()

import os
import shutil
from datetime import UTC, datetime

import pytest
from support.kusto_server import KustoServer

from nissist_kernel.engines.registry import Engines
from nissist_kernel.engines.result import Request
from nissist_kernel.settings import load_settings

NOW = datetime(2026, 4, 15, 12, tzinfo=UTC)
TEXT_TOOLS = ["bash", "sh", "cat", "grep", "head", "sort", "wc", "sleep", "yes", "setsid", "printenv"]


class Bench:
    """Engines with the given settings, and short ways to ask them."""

    def __init__(self, engines, namespace):
        self.engines, self.namespace = engines, namespace

    def request(self, language, code, read_only=True, **more):
        return Request(language, code, read_only, NOW, **more)

    def run(self, language, code, **more):
        return self.engines.run(self.request(language, code, **more))

    def table(self, code):
        result = self.run("kusto", code)
        assert result.state == "ok", result.error
        return result.tables[0]


@pytest.fixture
def bench(tmp_path):
    opened = []

    def make(offline=False, stand_ins=None, **settings):
        namespace = {}
        opened.append(Engines(load_settings(tmp_path, **settings), namespace, offline=offline, stand_ins=stand_ins))
        return Bench(opened[-1], namespace)

    yield make
    for engines in opened:
        engines.close()


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "Calls.csv").write_text(
        "At,Host,Ms,Ok\n"
        "2026-04-15T11:30:00Z,a,10,true\n"
        "2026-04-15T11:40:00Z,b,,false\n"
        "2026-04-09T08:00:00Z,a,9007199254740993,\n"
    )
    (folder / "Nothing.csv").write_text("At,Host,Ms\n")
    return folder


@pytest.fixture
def server(data):
    with KustoServer(data) as running:
        yield running


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Leaves only text tools on PATH, and adds stand-ins to it."""
    if os.name == "nt" or not shutil.which("bash"):
        pytest.skip("needs a POSIX bash")
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in TEXT_TOOLS:
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(folder))

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add

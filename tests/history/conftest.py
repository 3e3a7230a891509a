import shutil
import textwrap
from pathlib import Path

import pytest

import nissist_kb

HERE = Path(__file__).parent


class Archive:
    """A team's guides, a folder of history, and the knowledge base that they make."""

    def __init__(self, folder, out):
        self.guides, self.history, self.out = HERE / "guides", folder / "history", out
        self.history.mkdir()

    def add(self, name, text):
        (self.history / name).write_text(textwrap.dedent(text).lstrip(), encoding="utf-8")

    def add_samples(self):
        shutil.copytree(HERE / "past", self.history, dirs_exist_ok=True)

    def build(self):
        return nissist_kb.build([self.guides], self.out, [self.history])

    def changes(self):
        return self.build().learned.changes


@pytest.fixture(scope="session")
def shared_out(tmp_path_factory):
    """Every test builds over the last one's knowledge base, which is quick and shows that nothing stale is left."""
    return tmp_path_factory.mktemp("kb")


@pytest.fixture
def archive(tmp_path, shared_out):
    return Archive(tmp_path, shared_out)

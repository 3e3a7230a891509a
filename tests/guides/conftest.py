import textwrap

import pytest

from nissist_kb.guides import read_guide


class Read:
    """A guide, with short ways to ask about its flow."""

    def __init__(self, guide):
        self.guide = guide
        self.runbook = guide.runbooks[0]
        self.by_id = {node.id: node for node in guide.nodes}
        self.steps = [node for node in guide.nodes if node.type == "step"]
        self.codes = [node.action.code for node in self.steps if node.action.code]
        self.entry = self.by_id[self.runbook.entry]

    def step(self, words):
        """The one step whose code, or whose text if it is manual, holds these words."""
        (found,) = [node for node in self.steps if words in (node.action.code or node.action.text)]
        return found

    def to(self, link):
        node = self.by_id[link.target] if link and link.target else None
        return node and (node.action.code or node.action.text)

    def targets(self, words):
        return [self.to(link) for link in self.step(words).branches]

    def after(self, words):
        return self.to(self.step(words).onward)

    @property
    def menu(self):
        return {link.outcome: self.to(link) for link in self.runbook.mitigations}


@pytest.fixture
def write(tmp_path):
    def write(content, name="guide.md"):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return file

    return write


@pytest.fixture
def read(tmp_path, write):
    def read(content, name="guide.md"):
        write(content, name)
        return Read(read_guide(tmp_path, name))

    return read

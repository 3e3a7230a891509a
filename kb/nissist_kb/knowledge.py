"""A built knowledge base: its runbooks and nodes, the links between them, and search. Each part loads on first use."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError
from nissist_kb.links import Pages, find_anchor

if TYPE_CHECKING:
    from pathlib import Path

    from nissist_kb.nodes import Guide, Link, Node, Runbook
    from nissist_kb.search.embedding import Embedder
    from nissist_kb.search.index import Index
    from nissist_kb.store import Snapshot

KEYWORDS_ONLY = (
    "Searching by keyword only: the embedding model is switched off or could not be downloaded. "
    "Run `nissist build` with a network connection to search by meaning too."
)


@dataclass(frozen=True)
class Hit:
    """A runbook that a search found, by the node to start at. A higher score is a better fit."""

    node: Node
    score: float


class KnowledgeBase:
    """What `build` and `load` return. It stays as it was opened, whatever is built later."""

    def __init__(self, snapshot: Snapshot, embedder: Embedder | None) -> None:
        self._snapshot = snapshot
        self._guides: dict[int, Guide] = {}
        self.manifest = snapshot.manifest
        self.embedder = embedder

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self.manifest.files)} files in {self.path}>"

    @property
    def path(self) -> Path:
        """The folder that holds it."""
        return self._snapshot.path.parent

    @property
    def problems(self) -> tuple[str, ...]:
        """Each file that could not be read, with the cause."""
        return tuple(file.problem for file in self.manifest.files if file.problem)

    @property
    def notice(self) -> str:
        """What the user should know about the search that they are getting, if anything."""
        return "" if self.embedder else KEYWORDS_ONLY

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(node for number in range(len(self.manifest.files)) for node in self._guide(number).nodes)

    @cached_property
    def runbooks(self) -> tuple[Runbook, ...]:
        return tuple(book for number in range(len(self.manifest.files)) for book in self._guide(number).runbooks)

    def __contains__(self, id_: str) -> bool:
        return id_ in self._snapshot.homes

    def node(self, id_: str) -> Node:
        for node in self._home(id_).nodes:
            if node.id == id_:
                return node
        raise _gone(id_)

    def runbook(self, id_: str) -> Runbook:
        for runbook in self._home(id_).runbooks:
            if runbook.id == id_:
                return runbook
        raise _gone(id_)

    def entry(self, path: str) -> Node:
        """The node to start at in the guide "path.md" or "path.md#heading"."""
        page, _, anchor = str(path).partition("#")
        numbers = self._pages.find(page)
        if len(numbers) > 1:
            choices = ", ".join(f"{self.manifest.files[n].folder}/{self.manifest.files[n].path}" for n in numbers[:5])
            raise NissistError(f"More than one guide is called {page}. Give one of: {choices}")
        if not numbers:
            raise NissistError(f"There is no guide {page} in the knowledge base. `nissist search` shows their paths.")
        if node := self._start(numbers[0], anchor):
            return node
        raise NissistError(self.manifest.files[numbers[0]].problem or f"{page} has no step to start at.")

    def follow(self, node: Node, link: Link) -> Node | None:
        """The node that a link of `node` leads to. None if it names none, or one that is not here."""
        if link.target:
            return self.node(link.target) if link.target in self else None
        if not link.href:
            return None
        page, _, anchor = link.href.partition("#")
        numbers = self._pages.find(page or node.source.path, near=node.source)
        return self._start(numbers[0], anchor) if len(numbers) == 1 else None

    def search(self, text: str, k: int = 5) -> list[Hit]:
        """The runbooks that fit a text, best first."""
        return [Hit(self.node(found.entry), found.score) for found in self.index.rank(text, k)]

    @cached_property
    def index(self) -> Index:
        from nissist_kb.search.index import Index

        return Index(self._snapshot.part, self.embedder)

    @cached_property
    def _pages(self) -> Pages:
        return Pages(self.manifest.files)

    def _start(self, number: int, anchor: str) -> Node | None:
        guide = self._guide(number)
        id_ = find_anchor(guide.anchors, anchor) or guide.anchors.get("")
        id_ = id_ or next((runbook.entry for runbook in guide.runbooks), None)
        return self.node(id_) if id_ else None

    def _home(self, id_: str) -> Guide:
        if id_ not in self:
            raise _gone(id_)
        return self._guide(self._snapshot.homes[id_])

    def _guide(self, number: int) -> Guide:
        from nissist_kb.nodes import Guide

        if number not in self._guides:
            self._guides[number] = Guide.model_validate_json(self._snapshot.row(number).guide)
        return self._guides[number]


def _gone(id_: str) -> NissistError:
    return NissistError(f"{id_} is not in the knowledge base. Its guide may have changed: start the incident again.")

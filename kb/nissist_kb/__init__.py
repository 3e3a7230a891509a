"""Guides and incident history in; a searchable knowledge base of nodes out."""

from typing import TYPE_CHECKING

# Importing the submodule first lets the function of the same name take its place for good.
from nissist_kb.build import build, load
from nissist_kb.errors import NissistError

if TYPE_CHECKING:
    from nissist_kb.knowledge import Hit, KnowledgeBase

__all__ = ["Hit", "KnowledgeBase", "NissistError", "build", "load"]


def __getattr__(name: str) -> object:
    if name in __all__:
        from nissist_kb import knowledge

        return getattr(knowledge, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""The selector: which of the retrieved runbooks applies, if any."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from nissist_kb.knowledge import Hit, KnowledgeBase
    from nissist_kb.nodes import Link, Node


@dataclass(frozen=True)
class Selection:
    """With "chosen" the first hit is the one; with "close" the hits are the choices; with "none" the nearest misses."""

    verdict: Literal["chosen", "close", "none"]
    hits: tuple[Hit, ...]
    reason: str


def select(kb: KnowledgeBase, text: str, names: Sequence[str] = (), links: Sequence[str] = ()) -> Selection:
    """The runbook for an incident, given its text and any alert names and runbook links that came with it."""
    hits = tuple(kb.search(" ".join([*names, text, *links]), 3))
    if not hits or hits[0].score < 0.27:
        return Selection("none", hits, "No guide covers this.")
    close = tuple(hit for hit in hits if hit.score > hits[0].score - 0.02)
    if len(close) > 1:
        return Selection("close", close, "More than one guide fits.")
    return Selection("chosen", hits, "It fits best.")


def select_next(kb: KnowledgeBase, node: Node, link: Link) -> Selection:
    """The step for a consequence that only describes what to do next."""
    hits = tuple(hit for hit in kb.search(link.intent or "", 3) if hit.node.runbook != node.runbook)
    if hits and hits[0].score > 0.5:
        return Selection("chosen", hits, "It fits the next step that the guide describes.")
    return Selection("none", hits, "No guide clearly covers this step.")


def answer(kb: KnowledgeBase, question: str) -> Node | None:
    """The FAQ entry or term that answers a question."""
    asked = question.casefold().strip(" ?")
    return next((n for n in kb.nodes if n.type in ("faq", "term") and n.intent.casefold().strip(" ?") == asked), None)

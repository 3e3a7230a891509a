"""Compare a request with one-line intents: the steps of a few runbooks, or the FAQ entries and terms."""

from collections.abc import Sequence
from typing import NamedTuple

from nissist_kb.masking import mask
from nissist_kb.search import words
from nissist_kb.search.embedding import Embedder
from nissist_kb.search.index import SYNONYM, Index

SHORTLIST = 8  # how many intents are embedded for one request


class Intent(NamedTuple):
    node: str
    text: str
    setting: str = ""  # what its runbook is about, which a request may repeat without asking for more


class Likeness(NamedTuple):
    node: str
    score: float  # from 0 to 1: how nearly each says all that the other does
    shared: frozenset[int]  # the telling words that they have in common


def compare(request: str, intents: Sequence[Intent], index: Index, embedder: Embedder | None) -> list[Likeness]:
    """The intents most like a request, best first. Intents are embedded only here, which keeps builds short."""
    prose = index.read(request).prose
    asked = _telling(prose)
    sharing = [(intent, said) for intent in intents if (said := _telling(intent.text)) & asked]
    weights = index.rarities(asked.union(*(said for _, said in sharing)))

    def share(wanted: set[int], offered: set[int]) -> float:
        similar = words.alike(offered)
        found = sum(weights[term] for term in wanted & offered) + SYNONYM * sum(
            weights[term] for term in wanted & similar
        )
        return found / sum(weights[term] for term in wanted)

    by_words = []
    for intent, said in sharing:
        offered = said | _telling(intent.setting)
        score = (share(asked, offered) + share(said, asked)) / 2
        by_words.append((Likeness(intent.node, score, frozenset(asked & offered)), intent.text))
    shortlist = sorted(by_words, key=lambda each: -each[0].score)[:SHORTLIST]
    if not embedder or not shortlist:
        return [likeness for likeness, _ in shortlist]
    cosines = embedder.embed([words.spaced(mask(text)) for _, text in shortlist]) @ embedder.embed_query(prose)
    scored = zip(shortlist, cosines.tolist(), strict=True)
    blended = [likeness._replace(score=(likeness.score + cosine) / 2) for (likeness, _), cosine in scored]
    return sorted(blended, key=lambda likeness: -likeness.score)


def _telling(text: str) -> set[int]:
    return set(words.terms(text)) - words.ASKING

"""Score runbooks against a text: by meaning with FAISS, and by keywords, passages, phrases and titles with BM25."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from nissist_kb.search import words
from nissist_kb.search.embedding import Embedder
from nissist_kb.search.indexing import load_arrays
from nissist_kb.search.postings import Postings, Scores, rarity
from nissist_kb.search.query import Query, read_query

# How much each kind of evidence counts. Each runs from 0 to about 1, whatever the size of the knowledge base.
MEANING, BODY, PASSAGE, TITLE, PHRASES = 0.33, 0.26, 0.16, 0.18, 0.07
SYNONYM = 0.7  # of a title's word, when the text has another word for the same trouble
LONG_TEXT = 16  # distinct words; a longer text says a short title's words by chance
CANDIDATES = 50


class Found(NamedTuple):
    number: int  # of the runbook, in the index
    score: float


class Evidence(NamedTuple):
    """How well one runbook fits a text, in measures that do not depend on what else was found."""

    meaning: float | None  # the cosine; None without a model
    explained: float  # the share of the text's words that it has, weighted by rarity
    title: float  # the share of its title that the text says
    matches: int  # how many of the text's words it has


class Index:
    """Runbooks are known here by number: their place in `entries`. `part` reads what `assemble` made."""

    def __init__(self, part: Callable[[str], bytes], embedder: Embedder | None) -> None:
        self._part = part
        # Choosing a guide searches, then weighs the evidence for the same text.
        self._embed = lru_cache(maxsize=1)(embedder.embed_query) if embedder else None
        catalogue = json.loads(part("catalogue"))
        self.entries: list[str] = catalogue["entries"]
        self.titles: dict[str, list[int]] = catalogue["titles"]
        self.alerts: dict[str, list[int]] = catalogue["alerts"]
        self._spellings: list[str] = catalogue["spellings"]
        self._body, self._passages, self._phrases, self._title = (
            Postings(*load_arrays(part(name))) for name in ("body", "passages", "phrases", "title")
        )
        self._first_passages, self._title_weights = load_arrays(part("sizes"))

    def __len__(self) -> int:
        return len(self.entries)

    @cached_property
    def answers(self) -> dict[str, str]:
        """The intent of each FAQ entry and term, by its node's id."""
        return dict(json.loads(self._part("answers")))

    def read(self, text: str) -> Query:
        return read_query(text, lambda word: self._body.has(words.term(word)), self._spellings)

    def rank(self, query: Query, k: int, including: Sequence[int] = ()) -> list[Found]:
        """The best k runbooks, and those of `including` wherever they rank. None that has nothing in common with it."""
        if not self.entries:
            return []
        scores = self._keyword_scores(query)
        best = (-scores).argsort(kind="stable")[: max(k, CANDIDATES)]
        chosen = np.zeros(len(self), bool)
        chosen[best[scores[best] > 0]] = True
        chosen[list(including)] = True
        if self._embed and (gist := query.gist):
            vector = self._embed(gist)
            _, nearest = self._vectors.search(vector[None], min(len(self), max(k, CANDIDATES)))
            chosen[nearest[0]] = True
            scores[chosen] += MEANING * (self._vectors.reconstruct_batch(chosen.nonzero()[0]) @ vector)
        else:
            scores /= 1 - MEANING
        numbers = chosen.nonzero()[0]
        order = numbers[(-scores[numbers]).argsort(kind="stable")].tolist()
        return [Found(n, float(scores[n])) for place, n in enumerate(order) if place < k or n in including]

    def evidence(self, query: Query, entries: Sequence[str]) -> list[Evidence]:
        """For the runbooks that start at these nodes."""
        weights = self.rarities(words.terms(query.prose))
        explained = self._body.scores(weights, len(self), graded=False) / (sum(weights.values()) or 1)
        matches = self._body.scores(dict.fromkeys(weights, 1), len(self), graded=False)
        title = self._title_cover(query)
        vector = self._embed(gist) if self._embed and (gist := query.gist) else None
        return [
            Evidence(
                None if vector is None else float(self._vectors.reconstruct(n) @ vector),
                float(explained[n]),
                float(title[n]),
                int(matches[n]),
            )
            for n in map(self.entries.index, entries)
        ]

    def is_rare(self, term: int) -> bool:
        """Whether so few runbooks have a term that it works as a name for them."""
        return term not in words.EVERYDAY and self._body.frequencies([term])[0] <= max(3, len(self) // 150)

    def rarities(self, terms: Iterable[int]) -> dict[int, float]:
        """How much each term tells. One that no guide has counts as much as one that a single guide has."""
        distinct = list(dict.fromkeys(terms))
        frequencies = np.maximum(self._body.frequencies(distinct), 1)
        return dict(zip(distinct, rarity(frequencies, len(self)).tolist(), strict=True))

    def _keyword_scores(self, query: Query) -> Scores:
        size, weights = len(self), self._weigh(self._body, query.terms + query.compounds)
        passages = self._passages.scores(weights, self._first_passages[-1])
        matched = (
            BODY * self._body.scores(weights, size)
            + PASSAGE * np.maximum.reduceat(passages, self._first_passages[:-1])
            + PHRASES * self._phrases.scores(self._weigh(self._phrases, words.pairs(query.terms)), size)
        )
        # Squared, since half of a title says little and the whole of it says much.
        scores: Scores = matched / (sum(weights.values()) or 1) + TITLE * self._title_cover(query) ** 2
        return scores

    def _title_cover(self, query: Query) -> Scores:
        """How much of each title the text says. This is what tells DiskAlmostFull from DiskFull."""
        similar = words.alike(query.terms)
        weights = self._weigh(self._title, [*set(query.terms), *similar])
        said = {term: SYNONYM * weight if term in similar else weight for term, weight in weights.items()}
        cover: Scores = self._title.scores(said, len(self), graded=False) / (self._title_weights + 2)
        return cover * LONG_TEXT / max(LONG_TEXT, len(set(query.terms)))

    def _weigh(self, postings: Postings, terms: Iterable[int]) -> dict[int, float]:
        """The terms that some guide has, each weighted by its rarity and a little by its repeats."""
        repeats = Counter(terms)
        frequencies = postings.frequencies(list(repeats))
        weighted = zip(repeats.items(), frequencies.tolist(), rarity(frequencies, len(self)).tolist(), strict=True)
        return {term: weight * math.sqrt(count) for (term, count), frequency, weight in weighted if frequency}

    @cached_property
    def _vectors(self) -> Any:
        import faiss

        _, vectors = load_arrays(self._part("vectors"))
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)
        return index

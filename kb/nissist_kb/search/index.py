"""Rank runbooks for a text."""

import io
import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nissist_kb.search.embedding import Embedder
from nissist_kb.search.words import WORD, spaced, terms


class Found(NamedTuple):
    entry: str
    score: float


class Index:
    def __init__(self, part: Callable[[str], bytes], embedder: Embedder | None) -> None:
        self.embedder = embedder
        self.books = json.loads(part("books"))
        self.vectors = np.load(io.BytesIO(part("vectors")))["vectors"]
        self.terms = dict(np.load(io.BytesIO(part("terms"))))

    def __len__(self) -> int:
        return len(self.books)

    def rank(self, text: str, k: int) -> list[Found]:
        if not self.books:
            return []
        pairs, lengths = self.terms["pairs"], self.terms["lengths"]
        scores, most = np.zeros(len(self.books)), 1e-9
        for term in set(terms(text)):
            start, end = np.searchsorted(pairs, np.array([term << 32, term << 32 | 0xFFFFFFFF], dtype=np.uint64))
            books, counts = pairs[start:end] & 0xFFFFFFFF, self.terms["counts"][start:end]
            weight = np.log(1 + (len(scores) - len(books) + 0.5) / (len(books) + 0.5))
            scores[books] += weight * counts / (counts + 1.5 * (0.25 + 0.75 * lengths[books] / lengths.mean()))
            most += weight
        scores /= most
        if self.embedder:
            scores = (scores + self.vectors @ self.embedder.embed_query(spaced(text))) / 2
        words = set(WORD.findall(text))
        scores += [any(name in words for name in names) for _, names in self.books]
        return [Found(self.books[n][0], float(scores[n])) for n in np.argsort(-scores, kind="stable")[:k]]

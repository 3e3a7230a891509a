"""Guides to the arrays that search reads."""

import hashlib
import io
import json
from collections.abc import Sequence

import numpy as np

from nissist_kb.build import Progress
from nissist_kb.nodes import Guide
from nissist_kb.search.embedding import Embedder
from nissist_kb.search.words import spaced, terms


def digest(guide: Guide) -> bytes:
    """One file's share of the index."""
    books = []
    for book in guide.runbooks:
        head = spaced(f"{book.title}. {' '.join((book.summary or book.text).split()[:40])}")
        title = terms(" ".join([book.title, *book.names]))
        books.append([book.entry, list(book.names), head, title * 8 + terms(book.summary) * 2 + terms(book.text)])
    return json.dumps(books).encode()


def assemble(
    digests: Sequence[bytes], embedder: Embedder | None, known: bytes | None, progress: Progress
) -> dict[str, bytes]:
    """The whole index."""
    books = [book for each in digests for book in json.loads(each)]
    pairs = np.array([term << 32 | n for n, book in enumerate(books) for term in book[3]], dtype=np.uint64)
    pairs, counts = np.unique(pairs, return_counts=True)
    keys = [hashlib.sha256(book[2].encode()).hexdigest()[:16] for book in books] if embedder else []
    old = np.load(io.BytesIO(known)) if known else {"keys": [], "vectors": []}
    vectors = dict(zip(old["keys"], old["vectors"], strict=True))
    missing = {key: book[2] for key, book in zip(keys, books, strict=False) if key not in vectors}
    if embedder and missing:
        vectors |= zip(missing, embedder.embed(list(missing.values())), strict=True)
        progress("Embedding", len(missing), len(missing))
    one, two = io.BytesIO(), io.BytesIO()
    np.savez(one, keys=keys, vectors=[vectors[key] for key in keys])
    np.savez(two, pairs=pairs, counts=counts, lengths=[len(book[3]) for book in books])
    return {"vectors": one.getvalue(), "terms": two.getvalue(), "books": json.dumps([b[:2] for b in books]).encode()}

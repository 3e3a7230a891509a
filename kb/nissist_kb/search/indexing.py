"""Guides to the arrays that search reads: a digest of each file on its own, then one index from all the digests."""

import base64
import hashlib
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from nissist_kb.build import Progress
from nissist_kb.links import EXTENSION, loose
from nissist_kb.masking import mask
from nissist_kb.nodes import Guide, Runbook
from nissist_kb.search import words
from nissist_kb.search.embedding import Embedder
from nissist_kb.search.postings import Postings, Terms, rarity

GIST_WORDS = 30
PASSAGE_TERMS, PASSAGE_STEP = 56, 42
EMBEDDING_BATCH = 64


class Digest(NamedTuple):
    """One runbook's share of the index. The lists of terms are packed as base64, which is quick to read back."""

    entry: str
    gist: str  # what is embedded
    titles: list[str]  # what it is called: its title and, for the first on a page, the file's name
    alerts: list[str]
    spellings: list[str]  # the words that a typo may be corrected to
    answers: list[tuple[str, str]]  # the id and intent of each FAQ entry and term
    title: str
    heading: str  # the title and the alert names, which stand over every passage
    text: str
    phrases: str
    extras: str  # whole names, and the words of its path


def digest(guide: Guide) -> bytes:
    return json.dumps([_digest(runbook, guide) for runbook in guide.runbooks]).encode()


def assemble(
    digests: Sequence[bytes], embedder: Embedder | None, known: bytes | None, progress: Progress
) -> dict[str, bytes]:
    """The parts of the index. `known` is the "vectors" part of an earlier build with the same model."""
    books = [Digest(*fields) for each in digests for fields in json.loads(each)]
    texts, titles = [_unpack(book.text) for book in books], [_unpack(book.title) for book in books]
    body = Postings.of([np.concatenate([text, _unpack(book.extras)]) for book, text in zip(books, texts, strict=True)])
    passages = [_passages(text, _unpack(book.heading)) for book, text in zip(books, texts, strict=True)]
    title = Postings.of(titles)
    catalogue = {
        "entries": [book.entry for book in books],
        "titles": _numbers_by_name([book.titles for book in books]),
        "alerts": _numbers_by_name([book.alerts for book in books]),
        "spellings": sorted({word for book in books for word in book.spellings}),
    }
    return {
        "catalogue": json.dumps(catalogue).encode(),
        "answers": json.dumps([answer for book in books for answer in book.answers]).encode(),
        "body": _save(*body),
        "phrases": _save(*Postings.of([_unpack(book.phrases) for book in books])),
        "passages": _save(*Postings.of([passage for each in passages for passage in each])),
        "title": _save(*title),
        "sizes": _save(
            np.cumsum([0, *map(len, passages)]),
            np.bincount(title.documents, rarity(title.frequencies(title.terms), len(books)), len(books)),
        ),
        "vectors": _vectors([book.gist for book in books], embedder, known, progress) if embedder else b"",
    }


def _digest(runbook: Runbook, guide: Guide) -> Digest:
    path = EXTENSION.sub("", unquote(runbook.source.path))
    heading = " ".join([runbook.title, *runbook.names])
    opening = " ".join((runbook.summary or runbook.text.removeprefix(runbook.title)).split()[:GIST_WORDS])
    text, title = words.terms(runbook.text), words.terms(runbook.title)
    named = list(dict.fromkeys(words.terms(heading) + words.compounds(heading) + words.joined(heading)))
    introduction = f"{heading} {words.spaced(heading)} {runbook.summary}".casefold()
    return Digest(
        entry=runbook.entry,
        gist=words.spaced(mask(f"{runbook.title}. {opening}")),
        titles=[runbook.title, *([path.rpartition("/")[2]] if runbook is guide.runbooks[0] else [])],
        alerts=list(runbook.names),
        spellings=sorted(set(re.findall(r"\b[^\W\d_]{4,30}\b", introduction))),
        answers=[(n.id, n.intent) for n in guide.nodes if n.runbook == runbook.id and n.type in ("faq", "term")],
        title=_pack(title),
        heading=_pack(named),
        text=_pack(text),
        phrases=_pack(2 * words.pairs(title) + words.pairs(text)),
        extras=_pack(named + words.terms(path) + words.compounds(f"{path} {runbook.text}")),
    )


def _passages(text: Terms, heading: Terms) -> list[Terms]:
    """Overlapping windows, so that words which stand together count for more than words strewn over a long page."""
    starts = range(0, max(1, len(text) - PASSAGE_TERMS + PASSAGE_STEP), PASSAGE_STEP)
    return [np.concatenate([heading, text[start : start + PASSAGE_TERMS]]) for start in starts]


def _numbers_by_name(names: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for number, each in enumerate(names):
        for name in filter(None, dict.fromkeys(map(loose, each))):
            numbers.setdefault(name, []).append(number)
    return numbers


def _vectors(texts: Sequence[str], embedder: Embedder, known: bytes | None, progress: Progress) -> bytes:
    keys = [int.from_bytes(hashlib.blake2b(ascii(text).encode(), digest_size=8).digest()) for text in texts]
    vectors: dict[int, NDArray[np.float32]] = {}
    with suppress(ValueError):  # there are none, or another version stored them in another form
        old_keys, old_vectors = load_arrays(known or b"")
        vectors.update(zip(old_keys.tolist(), old_vectors, strict=True))
    missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}.items())
    for start in range(0, len(missing), EMBEDDING_BATCH):
        batch = dict(missing[start : start + EMBEDDING_BATCH])
        vectors.update(zip(batch, embedder.embed(list(batch.values())), strict=True))
        progress("Embedding", start + len(batch), len(missing))
    return _save(np.array(keys, dtype=np.uint64), np.array([vectors[key] for key in keys], dtype=np.float32))


def _pack(terms: Sequence[int]) -> str:
    return base64.b64encode(np.array(terms, dtype="<u4").tobytes()).decode()


def _unpack(packed: str) -> Terms:
    return np.frombuffer(base64.b64decode(packed), dtype="<u4")


def _save(*arrays: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    for array in arrays:
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def load_arrays(part: bytes) -> list[NDArray[Any]]:
    buffer, arrays = io.BytesIO(part), []
    while buffer.tell() < len(part):
        arrays.append(np.lib.format.read_array(buffer, allow_pickle=False))
    return arrays

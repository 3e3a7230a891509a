"""One task of knowledge.py, for Nissist or the baseline, in a process of its own: SIDE TASK OUT ARGUMENT.

Imports are inside the functions because they are part of what is timed, and each side has only its own packages.
"""

import json
import re
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Search = Callable[[str], list[Any]]


class Nissist:
    def __init__(self, out: Path) -> None:
        self.out = out

    def download(self) -> None:
        from nissist_kb.search.embedding import default_embedder

        if default_embedder() is None:
            raise SystemExit("The embedding model could not be downloaded.")

    def build(self, guides: str) -> None:
        import nissist_kb

        nissist_kb.build([guides], self.out)

    def load(self) -> Search:
        import nissist_kb

        return nissist_kb.load(self.out).search


class Baseline:
    """What a team would otherwise build: VectorStoreIndex with its default splitter, FAISS, and MiniLM by fastembed."""

    def __init__(self, out: Path) -> None:
        self.index, self.model = out / "index", out / "model"

    def download(self) -> None:
        """The full-precision weights and 256-token limit that fastembed lists, from Nissist's own source."""
        from huggingface_hub import hf_hub_download

        self.model.mkdir(parents=True, exist_ok=True)
        for name in ("onnx/model.onnx", "config.json", "tokenizer.json", "special_tokens_map.json"):
            shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", name), self.model)
        (self.model / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 256, "pad_token": "[PAD]"}))

    def build(self, guides: str) -> None:
        import faiss
        from llama_index.core import Document, StorageContext, VectorStoreIndex
        from llama_index.vector_stores.faiss import FaissVectorStore

        paths = [path for path in sorted(Path(guides).rglob("*")) if path.suffix in (".md", ".ipynb", ".rst", ".txt")]
        documents = [Document(text=path.read_text(errors="replace"), id_=str(path)) for path in paths]
        storage = StorageContext.from_defaults(vector_store=FaissVectorStore(faiss.IndexFlatIP(384)))
        VectorStoreIndex.from_documents(documents, storage, embed_model=self._embedding())
        storage.persist(self.index)

    def load(self) -> Search:
        from llama_index.core import StorageContext, load_index_from_storage
        from llama_index.vector_stores.faiss import FaissVectorStore

        vectors = FaissVectorStore.from_persist_dir(str(self.index))
        storage = StorageContext.from_defaults(vector_store=vectors, persist_dir=str(self.index))
        return load_index_from_storage(storage, embed_model=self._embedding()).as_retriever(similarity_top_k=5).retrieve

    def _embedding(self) -> Any:
        from llama_index.embeddings.fastembed import FastEmbedEmbedding

        return FastEmbedEmbedding("sentence-transformers/all-MiniLM-L6-v2", specific_model_path=str(self.model))


def median_milliseconds(search: Search, queries: list[str]) -> float:
    search("warm up")
    seconds = []
    for query in queries:
        start = time.perf_counter()
        search(query)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def rebuild_seconds(side: Nissist | Baseline, guides: str, guide: str) -> float:
    """In a process that has built before, as a notebook's kernel has. The first edit warms it."""
    seconds = []
    for number in range(4):
        Path(guide).write_bytes(retitled(Path(guide).read_bytes(), b"w%d" % number))
        start = time.perf_counter()
        side.build(guides)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def retitled(text: bytes, word: bytes) -> bytes:
    return re.sub(rb"(?m)^(# |title: \"?)", rb"\g<1>" + word + b" ", text)


def main(name: str, task: str, out: str, argument: str) -> None:
    side = (Nissist if name == "nissist" else Baseline)(Path(out))
    figures = {}
    if task == "download":
        side.download()
    elif task == "build":
        side.build(argument)
    elif task == "edit":
        figures["seconds"] = rebuild_seconds(side, *json.loads(argument))
    elif task == "warm":
        figures["milliseconds"] = median_milliseconds(side.load(), json.loads(Path(argument).read_text()))
    elif not side.load()(argument):
        raise SystemExit(f"{name} found nothing.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, kilobytes on Linux
    print(json.dumps(figures | {"megabytes": peak / (1e6 if sys.platform == "darwin" else 1e3)}))


if __name__ == "__main__":
    main(*sys.argv[1:])

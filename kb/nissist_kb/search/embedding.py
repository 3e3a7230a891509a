"""Texts to vectors: MiniLM on onnxruntime by default, or any LlamaIndex embedding."""

from __future__ import annotations

import os
import pkgutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from nissist_kb.errors import NissistError

if TYPE_CHECKING:
    import numpy as np
    from llama_index.core.base.embeddings.base import BaseEmbedding
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
MAX_TOKENS = 128
SETTING = "NISSIST_EMBEDDING"


class Embedder(Protocol):
    """What search needs of a model. Vectors have unit length, and `name` changes whenever they would."""

    name: str

    def embed(self, texts: Sequence[str]) -> Vectors: ...

    def embed_query(self, text: str) -> Vectors: ...


class Tokens(NamedTuple):
    """A text's word pieces in context, without the markers at either end."""

    vectors: Vectors  # one row a piece, as the model gives it
    words: tuple[int, ...]  # for each piece, which of the given words it belongs to


class MiniLM:
    """The default model, loaded on first use.

    Each text runs alone. The int8 model scales its activations by batch, so in a batch a vector would depend on its
    neighbours, and an incremental build would differ from a full one.
    """

    name = f"{REPOSITORY}@{REVISION[:8]}"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row a text."""
        import numpy as np

        pieces = [self._pieces(text) for text in texts]
        session = self._session
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            means = list(pool.map(lambda ids: _run(session, ids).mean(axis=0), pieces))
        return _unit(np.reshape(means, (len(texts), 384)))

    def embed_query(self, text: str) -> Vectors:
        return _unit(_run(self._session, self._pieces(text)).mean(axis=0))

    def embed_tokens(self, words: Sequence[str]) -> Tokens:
        """The pieces of a text that is already split into words. Those past the model's limit are left out."""
        first, last = self._pieces("")
        pieces = [(piece, n) for n, word in enumerate(words) for piece in self._pieces(word)[1:-1]][: MAX_TOKENS - 2]
        states = _run(self._session, [first, *(piece for piece, _ in pieces), last])
        return Tokens(states[1:-1], tuple(n for _, n in pieces))

    def _pieces(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.folder / WEIGHTS, options, providers=["CPUExecutionProvider"])


class LlamaIndexEmbedder:
    """Any LlamaIndex embedding, in place of the default."""

    def __init__(self, model: BaseEmbedding) -> None:
        self.model = model
        size = getattr(model, "dimensions", None) or getattr(model, "embed_dim", None) or ""
        self.name = f"{type(model).__name__} {model.model_name} {size}".strip()

    def embed(self, texts: Sequence[str]) -> Vectors:
        return _unit(self.model.get_text_embedding_batch(list(texts)))

    def embed_query(self, text: str) -> Vectors:
        return _unit(self.model.get_query_embedding(text))


@cache
def default_embedder() -> MiniLM | None:
    """MiniLM, downloaded if it is not cached yet. None if it is switched off or cannot be had."""
    return cached_minilm() or _download()


def cached_minilm() -> MiniLM | None:
    """MiniLM if it is on this machine. Touches no network, and skips the hub client's slow import."""
    setting = os.environ.get(SETTING, "")
    if setting == "off":
        return None
    if setting and Path(setting).is_dir():
        if not _holds_model(Path(setting)):
            raise NissistError(f"{SETTING} is {setting}, which must hold {TOKENIZER} and {WEIGHTS} of {REPOSITORY}.")
        return MiniLM(Path(setting))
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{REPOSITORY.replace('/', '--')}", "snapshots", REVISION)
    return MiniLM(folder) if _holds_model(folder) else None


def choose_embedder(model: BaseEmbedding | None = None, *, download: bool = True) -> Embedder | None:
    """The given LlamaIndex embedding, else the one that NISSIST_EMBEDDING names, else the default."""
    setting = os.environ.get(SETTING, "")
    if model is None and setting not in ("", "off") and not Path(setting).is_dir():
        try:
            model = pkgutil.resolve_name(setting)
        except (ImportError, AttributeError, ValueError) as error:
            raise NissistError(
                f'{SETTING} must be "off", a folder or module:name of a LlamaIndex embedding, not {setting} ({error}).'
            ) from error
    if model is None:
        return default_embedder() if download or cached_minilm() else None
    if not hasattr(model, "get_query_embedding") or isinstance(model, type):
        raise NissistError(f"{model!r} is not a LlamaIndex embedding. Give an instance of a BaseEmbedding.")
    return LlamaIndexEmbedder(model)


def _download() -> MiniLM | None:
    if os.environ.get(SETTING) == "off":
        return None
    from huggingface_hub import hf_hub_download

    try:
        for name in (TOKENIZER, WEIGHTS):
            hf_hub_download(REPOSITORY, name, revision=REVISION, token=False)
    except Exception:  # The hub and its HTTP client share no base error, and every failure means the same here.
        return None
    return cached_minilm()


def _holds_model(folder: Path) -> bool:
    return (folder / TOKENIZER).is_file() and (folder / WEIGHTS).is_file()


def _run(session: Any, pieces: Sequence[int]) -> Vectors:
    import numpy as np

    ids = np.array([pieces], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    states: Vectors = session.run(None, inputs)[0][0]
    return states


def _unit(values: Any) -> Vectors:
    import numpy as np

    vectors = np.asarray(values, dtype=np.float32)
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit

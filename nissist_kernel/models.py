"""The language models that the settings describe. Making one contacts nothing and imports no client."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from nissist_kb.errors import NissistError
from nissist_kb.llm.client import Endpoint, LanguageModel

if TYPE_CHECKING:
    from pathlib import Path

    from llama_index.core.llms import LLM

    from nissist_kernel.settings import Settings

NO_MODEL = "This needs a language model. Set `url` and `name` under [model] in nissist.toml."
LABELS = {"model": "language model", "expert": "expert model"}
BUILD_PATIENCE, BUILD_TIMEOUTS = 5, 4  # a build's replies are long, and nobody waits on any one of them


def model_for(
    settings: Settings, section: Literal["model", "expert"], llm: LLM | None = None, **options: Any
) -> LanguageModel | None:
    """`llm` takes the place of the section's endpoint."""
    chosen = getattr(settings, section)
    if llm is not None and not callable(getattr(llm, "chat", None)):
        raise NissistError(f"The {LABELS[section]} must be a LlamaIndex LLM object, not a {type(llm).__name__}.")
    if llm is None and chosen.url is None:
        return None
    source = llm or Endpoint(chosen.url, chosen.name, f"NISSIST_{section.upper()}_KEY")
    return LanguageModel(source, **{"timeout": chosen.timeout, "label": LABELS[section]} | options)


def model_for_building(settings: Settings, kb: Path) -> LanguageModel | None:
    """Its replies are kept in the folder of the knowledge base."""
    timeout = settings.model.timeout * BUILD_TIMEOUTS
    return model_for(settings, "model", timeout=timeout, cache=kb / "replies", patience=BUILD_PATIENCE)

"""LlamaIndex's client for a URL and a model's name. Every option is given, so none falls back to a default host."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from llama_index.core.llms import LLM

AZURE_API_VERSION = "2024-10-21"  # the first stable one with structured output
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com", ".openai.azure.us")
_DEPLOYMENTS = "/openai/deployments/"
_NO_KEY = "none"  # the clients refuse an empty key, or look for one that was meant for another host


def connect(url: str, name: str, timeout: float, key_variable: str) -> LLM:
    from openai import DefaultHttpxClient

    parts = urlsplit(url)
    host = parts.hostname or ""
    options = {
        "api_key": _key(host, key_variable),
        "temperature": 0,
        "timeout": timeout,
        "max_retries": 0,
        # A redirect would carry the request to a host that nobody configured, and so would a proxy for loopback.
        "http_client": DefaultHttpxClient(follow_redirects=False, trust_env=parts.scheme == "https"),
    }
    llm: LLM
    if _DEPLOYMENTS in url or (host.endswith(_AZURE_HOSTS) and not parts.path):
        from llama_index.llms.azure_openai import AzureOpenAI  # type: ignore[import-untyped]

        endpoint, _, deployment = url.partition(_DEPLOYMENTS)
        version = os.environ.get("OPENAI_API_VERSION") or AZURE_API_VERSION
        engine = deployment.partition("/")[0] or name
        # Only the deployment is sent. The client needs a model that it knows, to tell that this is a chat.
        llm = AzureOpenAI(model="gpt-4o", azure_endpoint=endpoint, engine=engine, api_version=version, **options)
    else:
        from llama_index.llms.openai_like import OpenAILike  # type: ignore[import-untyped]

        llm = OpenAILike(model=name, api_base=url if parts.path else f"{url}/v1", is_chat_model=True, **options)
    return llm


def _key(host: str, variable: str) -> str:
    """A vendor's usual variable is read only for that vendor's hosts."""
    key = os.environ.get(variable)
    if host == "api.openai.com":
        key = key or os.environ.get("OPENAI_API_KEY")
    elif host.endswith(_AZURE_HOSTS):
        key = key or os.environ.get("AZURE_OPENAI_API_KEY")
    return key or _NO_KEY

"""Ask a model and wait a bounded time. Whatever goes wrong, the answer is None and a line of notice."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nissist_kb.llm.cache import Cache
from nissist_kb.llm.endpoints import connect
from nissist_kb.llm.prompt import Prompt, R, Request
from nissist_kb.masking import mask

if TYPE_CHECKING:
    from llama_index.core.llms import LLM

REST_SECONDS = 300
LONGEST_REPLY = 100_000  # characters
_RETRIES = 2  # of a request that was throttled
_STATUSES = {
    401: "refused the key (set {key})",
    403: "refused the key (set {key})",
    404: "was not found (check its url and name)",
    429: "is throttled",
}


@dataclass(frozen=True)
class Endpoint:
    url: str
    name: str
    key_variable: str


@dataclass
class Usage:
    calls: int = 0
    cached: int = 0
    failed: int = 0
    tokens: int = 0  # as the server counts them


class _UnusableError(Exception):
    """Its message completes the sentence "The language model ..."."""


class LanguageModel:
    """After `patience` failures in a row it is left alone for a while. It may be asked from several threads."""

    def __init__(
        self,
        source: Endpoint | LLM,
        timeout: float = 30,
        *,
        label: str = "language model",
        mask: Callable[[str], str] = mask,
        cache: Path | None = None,
        patience: int = 1,
    ) -> None:
        self.usage = Usage()
        self._source, self._timeout, self._label, self._mask, self._patience = source, timeout, label, mask, patience
        name = f"{source.url} {source.name}" if isinstance(source, Endpoint) else str(getattr(source, "model", ""))
        self._cache = Cache(f"{type(source).__name__} {name}", cache)
        self._llm = None if isinstance(source, Endpoint) else source
        self._takes_schema = True
        self._failures, self._resting_until = 0, 0.0
        self._notice = ""
        self._lock = threading.Lock()

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def ask(self, prompt: Prompt[R], **context: object) -> R | None:
        replies = self.ask_each(prompt, [context])
        return replies[0] if replies else None

    def ask_each(self, prompt: Prompt[R], contexts: Sequence[Mapping[str, object]]) -> list[R] | None:
        """Put the questions at once, within one wait. None unless every one is answered."""
        requests = [prompt.request(context, self._mask) for context in contexts]
        kept = {request: reply for request in requests if (reply := self._kept(prompt, request))}
        with self._lock:
            self.usage.cached += len(kept)
        if len(kept) == len(requests):
            return list(kept.values())
        if self.resting:
            return None
        try:
            llm = self._connected()
            deadline = time.monotonic() + self._timeout
            pending = {each: self._start(llm, prompt, each, deadline) for each in requests if each not in kept}
            kept |= {each: future.result(max(0, deadline - time.monotonic())) for each, future in pending.items()}
        except Exception as error:  # Any LLM object may be behind this, with errors of its own.
            self._fail(self._cause(error))
            return None
        self._failures = 0
        return [kept[request] for request in requests]

    def disbelieve(self, why: str) -> None:
        """Note that a reply failed a guard. `why` completes the sentence "The language model ..."."""
        self._notice = self._notice or f"The {self._label} {why}, so its answer was set aside."

    def take_notice(self) -> str:
        """What has gone wrong since this was last called, in one line."""
        notice, self._notice = self._notice, ""
        return notice

    def _kept(self, prompt: Prompt[R], request: Request) -> R | None:
        with suppress(ValueError):
            return prompt.parse(self._cache.get(request.digest) or "")
        return None

    def _connected(self) -> LLM:
        with self._lock:
            if isinstance(source := self._source, Endpoint) and self._llm is None:
                self._llm = connect(source.url, source.name, self._timeout, source.key_variable)
        assert self._llm is not None
        return self._llm

    def _start(self, llm: LLM, prompt: Prompt[R], request: Request, deadline: float) -> Future[R]:
        future: Future[R] = Future()

        def work() -> None:
            try:
                future.set_result(self._checked(prompt, request, self._chat(llm, prompt, request, deadline)))
            except Exception as error:
                future.set_exception(error)

        # Not a pool, whose threads are joined at exit: a server that trickles its reply would hold the process open.
        threading.Thread(target=work, daemon=True).start()
        return future

    def _chat(self, llm: LLM, prompt: Prompt[R], request: Request, deadline: float) -> str:
        from llama_index.core.llms import ChatMessage

        messages = [
            ChatMessage(role="system", content=request.instructions),
            ChatMessage(role="user", content=request.material),
        ]
        retries, with_schema = 0, self._takes_schema
        while True:
            options = self._options(prompt, with_schema)
            with self._lock:
                self.usage.calls += 1
            try:
                response = llm.chat(messages, **options)
                break
            except Exception as error:
                status, pause = getattr(error, "status_code", None), _retry_after(error, 2**retries)
                if status in (400, 422) and "response_format" in options:
                    with_schema = False
                elif status == 429 and retries < _RETRIES and time.monotonic() + pause < deadline:
                    retries += 1
                    time.sleep(pause)
                else:
                    raise
        with self._lock:
            # Only now is it known that the schema was what it refused, and not the length of this one request.
            self._takes_schema &= with_schema
            self.usage.tokens += response.additional_kwargs.get("total_tokens") or 0
        return response.message.content or ""

    def _options(self, prompt: Prompt[R], with_schema: bool) -> dict[str, Any]:
        if not isinstance(self._source, Endpoint):
            return {}  # An object of the user's is used as they set it up.
        if not with_schema:
            return {"temperature": 1}  # the only one that reasoning models take
        schema = {"name": prompt.template.stem, "schema": prompt.schema(), "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}

    def _checked(self, prompt: Prompt[R], request: Request, text: str) -> R:
        try:
            reply = prompt.parse(text[:LONGEST_REPLY])
        except ValueError:
            raise _UnusableError("gave a malformed reply") from None
        if getattr(reply, "control", None) != request.control:
            raise _UnusableError("got its control question wrong")
        self._cache.put(request.digest, reply.model_dump_json())
        return reply

    def _cause(self, error: Exception) -> str:
        """Never the server's own words, which may repeat the key."""
        kind = type(error).__name__
        if isinstance(error, _UnusableError):
            return str(error)
        if "Timeout" in kind:
            return f"did not answer within {self._timeout:g} s"
        if status := getattr(error, "status_code", None):
            key = self._source.key_variable if isinstance(self._source, Endpoint) else "it on the LLM object"
            return _STATUSES.get(status, f"answered with HTTP {status}").format(key=key)
        return "could not be reached" if "Connect" in kind else f"failed ({kind})"

    def _fail(self, cause: str) -> None:
        with self._lock:
            self.usage.failed += 1
            self._failures += 1
            if self._failures >= self._patience:
                self._resting_until = time.monotonic() + REST_SECONDS
            self._notice = f"The {self._label} {cause}. The rules carry on without it."


def _retry_after(error: Exception, otherwise: float) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    seconds = str(headers.get("retry-after", ""))
    return int(seconds) if seconds.isdecimal() else otherwise

"""Requests to a real cluster, through azure-kusto-data."""

import base64
import gzip
import random
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from datetime import UTC, timedelta
from typing import Any, TypeVar
from urllib.parse import quote

import requests
from azure.kusto.data import ClientRequestProperties, KustoClient
from azure.kusto.data.exceptions import (
    KustoAuthenticationError,
    KustoClientInvalidConnectionStringException,
    KustoError,
)

from nissist_kb.errors import NissistError
from nissist_kb.syntax import is_control_command, kql_tokens
from nissist_kernel.engines.base import POLL_SECONDS, Context, Deadline
from nissist_kernel.engines.kusto import login, wire
from nissist_kernel.engines.result import Request, Result
from nissist_kernel.settings import Connection

T = TypeVar("T")

_BACKOFF_SECONDS = (0.25, 1, 2, 4)
_GRACE_SECONDS = 1  # lets the server report its own timeout first
_CANCEL_SECONDS = 3
_LONGEST_LINK = 8000
_THROTTLED = 429


class _RawClient(KustoClient):
    """Logs in, checks the host and sends as the SDK does, but returns the response unread.

    The SDK's own reading is slow, and misses several kinds of failure.
    """

    def _execute(self, endpoint: str, request: Any, properties: Any = None, stream_response: bool = False) -> Any:
        try:
            return super()._execute(endpoint, request, properties, stream_response=True)
        except Exception as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, requests.HTTPError):
                cause = cause.__context__
            if isinstance(cause, requests.HTTPError) and not isinstance(error, KustoAuthenticationError):
                return cause.response
            raise


def _in_background(work: Callable[[], T]) -> Future[T]:
    """A socket read cannot be interrupted, so it is left to a thread that nobody has to wait for."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Cluster:
    """One logged-in client, which threads share."""

    def __init__(self, connection: Connection, context: Context) -> None:
        self._url, self._context = connection.cluster or "", context
        self._log_in = login.MENDS.get(connection.auth, "Check your credential.")
        self._client = _RawClient(login.connection_string(connection, context))

    def run(self, database: str | None, request: Request) -> Result:
        if not database and not is_control_command(request.code):
            raise NissistError(f"No database is chosen on {self._url}. Set `database` in nissist.toml.")
        deadline = self._context.deadline(_GRACE_SECONDS)
        # A control command may have taken effect even though it was refused, so it is never sent twice.
        pauses = () if is_control_command(request.code) or not request.read_only else _BACKOFF_SECONDS
        status, body = self._send(database, request, deadline)
        for pause in pauses:
            resume = time.monotonic() + pause * random.uniform(1, 1.5)
            if status != _THROTTLED or resume > deadline.at:
                break
            while time.monotonic() < resume and not deadline.has_passed():
                time.sleep(POLL_SECONDS)
            status, body = self._send(database, request, deadline)
        result = wire.read(body) if status == 200 else Result("failed", error=wire.refusal(status, body, self._log_in))
        return replace(result, link=self._link(database, request.code))

    def _properties(self, request: Request) -> Any:
        options: dict[str, object] = {
            "servertimeout": timedelta(seconds=self._context.settings.timeout),
            "query_now": request.now.astimezone(UTC).isoformat().replace("+00:00", "Z"),
            "deferpartialqueryfailures": True,  # keep the rows that came before a failure
        }
        if request.read_only:
            options["request_readonly_hardline"] = True
        if request.read_only and not self._context.settings.safety.plugins:
            # The proof cannot see into a stored function.
            options |= {f"request_{what}_disabled": True for what in ("callout", "sandboxed_execution")}
        properties = ClientRequestProperties()  # type: ignore[no-untyped-call]
        properties.client_request_id = f"Nissist.Step;{uuid.uuid4()}"
        for name, value in options.items():
            properties.set_option(name, value)
        return properties

    def _send(self, database: str | None, request: Request, deadline: Deadline) -> tuple[int, bytes]:
        properties, code = self._properties(request), request.code
        execute: Callable[..., Any] = self._client.execute_query
        if is_control_command(code):
            start = next(token.start for token in kql_tokens(code) if token.kind != "comment")
            execute, code = self._client.execute_mgmt, code[start:]

        def fetch() -> tuple[int, bytes]:
            with execute(database, code, properties) as response:
                return response.status_code, b"".join(response.iter_content(1 << 20))

        answer = _in_background(fetch)
        unknown = "" if request.read_only else " Whether it took effect is unknown: check before you run it again."
        try:
            while not wait([answer], POLL_SECONDS).done:
                if deadline.has_passed():
                    raise NissistError(self._context.timed_out() + unknown)
        except (KeyboardInterrupt, NissistError):
            self._cancel(database, properties.client_request_id)
            raise
        try:
            return answer.result()
        except KustoAuthenticationError as error:
            cause = str(error.exception).strip().partition("\n")[0]
            raise NissistError(f"Cannot log in to {self._url}: {cause} {self._log_in}") from None
        except KustoClientInvalidConnectionStringException:
            raise NissistError(f"{self._url} is not a known Kusto host, so it got no token. Check the URL.") from None
        except (KustoError, requests.RequestException):
            advice = "Check the URL, your network or VPN, and any proxy."
            raise NissistError(f"The connection to {self._url} failed or was dropped. {advice}{unknown}") from None

    def _cancel(self, database: str | None, request_id: str) -> None:
        command = f'.cancel query "{request_id}"'
        wait([_in_background(lambda: self._client.execute_mgmt(database, command))], _CANCEL_SECONDS)

    def _link(self, database: str | None, code: str) -> str:
        packed = quote(base64.b64encode(gzip.compress(code.encode(errors="replace"), mtime=0)), safe="")
        link = f"{self._url}/{quote(database or '', safe='')}?query={packed}&autorun=false"
        # The proxies of Log Analytics and Application Insights have no page of their own.
        return link if len(link) <= _LONGEST_LINK and "/subscriptions/" not in self._url.lower() else ""

    def close(self) -> None:
        self._client.close()  # type: ignore[no-untyped-call]

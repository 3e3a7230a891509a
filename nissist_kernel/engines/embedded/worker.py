"""The kernel's side of the embedded engine: one long-lived process, watched for memory and time."""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from nissist_kb.errors import NissistError
from nissist_kernel.engines.base import POLL_SECONDS, Context
from nissist_kernel.engines.result import Request, Result

TYPICAL_QUERY = 'let a = "a"; T | where t > ago(1h) and b == a | summarize n = count() by bin(t, 5m) | top 3 by n desc'

_STOPPED = "The embedded engine stopped unexpectedly. Run the step again; if it recurs, the query needs a real cluster."


def receive(pipe: IO[bytes], messages: queue.SimpleQueue[Any]) -> None:
    """Queue each message from the other process, until it closes its end."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
        while True:
            messages.put(pickle.load(pipe))


class _Worker:
    def __init__(self) -> None:
        # -P keeps a stray pandas.py in the notebook's folder from being imported. Its own session keeps the
        # kernel's interrupts from it; it exits when its standard input closes, however the kernel ends.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._reader = threading.Thread(target=receive, args=[self.process.stdout, self._answers], daemon=True)
        self._reader.start()
        self._is_ready = False

    def call(self, message: tuple[Any, ...], context: Context) -> Any:
        if not self._is_ready:
            import pandas  # noqa: F401 - the answer needs it, and the other process is still starting

            self._is_ready = self._wait(context, grace=60)  # starting up is not the query's time
        assert self.process.stdin
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()
        return self._wait(context)

    def _wait(self, context: Context, grace: float = 0) -> Any:
        deadline, limit = context.deadline(grace), context.settings.memory_mb
        while not deadline.has_passed():
            is_alive = self._reader.is_alive()
            with suppress(queue.Empty):
                return self._answers.get(timeout=POLL_SECONDS)
            if not is_alive:
                raise NissistError(_STOPPED)
            # DuckDB's own memory limit does not cover everything that it allocates.
            if self._memory() > limit * 2**20:
                raise NissistError(f"The query needed over {limit} MB. Narrow it, raise `memory_mb`, or use a cluster.")
        raise NissistError(context.timed_out())

    def _family(self) -> list[psutil.Process]:
        """On Windows a virtual environment's python is a launcher, whose child does the work."""
        process = psutil.Process(self.process.pid)
        return [process, *process.children()] if sys.platform == "win32" else [process]

    def _memory(self) -> int:
        try:
            return sum(process.memory_info().rss for process in self._family())
        except psutil.Error:
            return 0

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):
            assert self.process.stdin
            self.process.stdin.close()
        self.process.wait()


_workers: dict[int, _Worker] = {}  # by process id, since a forked child must not share its parent's
_turn = threading.RLock()


def start() -> _Worker:
    """Start the process if it is not running. Returns at once."""
    with _turn:
        if os.getpid() not in _workers or _workers[os.getpid()].process.poll() is not None:
            stop()
            _workers[os.getpid()] = _Worker()
        return _workers[os.getpid()]


@atexit.register
def stop() -> None:
    if worker := _workers.pop(os.getpid(), None):
        worker.stop()


def _call(context: Context, *message: Any) -> Any:
    interrupted = context.interrupted
    with _turn:
        if interrupted.is_set():
            raise KeyboardInterrupt
        try:
            answer = start().call(message, context)
        except BaseException:
            stop()
            raise
    if isinstance(answer, NissistError):
        raise answer
    return answer


def query(folder: Path, request: Request, context: Context) -> Result:
    result: Result = _call(context, folder, "query", request.code, request.now)
    return result


def schema(folder: Path, context: Context) -> dict[str, list[str]]:
    tables: dict[str, list[str]] = _call(context, folder, "schema")
    return tables

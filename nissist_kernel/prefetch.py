"""Results of read-only steps that were started early, to run beside the pending one."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from nissist_kernel.engines.result import Result
from nissist_kernel.record.events import Step

FRESH_SECONDS = 60  # after which a result that was fetched early is fetched again
Timed = tuple[Result, float]  # with the seconds that it took


class Prefetch:
    def __init__(self) -> None:
        self._running: dict[tuple[str, str | None], Future[Timed]] = {}
        self._fresh_until = 0.0

    def __len__(self) -> int:
        return len(self._running)

    def start(self, steps: Sequence[Step], run: Callable[[Step], Timed]) -> None:
        self._fresh_until = time.monotonic() + FRESH_SECONDS
        pool = ThreadPoolExecutor(len(steps))
        self._running = {_identity(step): pool.submit(run, step) for step in steps}
        pool.shutdown(wait=False)

    def take(self, step: Step) -> Timed | None:
        """Waits for the step's result, if it was started. A step that may change things makes every result stale."""
        if not step.clearance.read_only or time.monotonic() > self._fresh_until:
            self.clear()
        early = self._running.pop(_identity(step), None)
        return early.result() if early else None

    def clear(self) -> None:
        self._running = {}


def _identity(step: Step) -> tuple[str, str | None]:
    return f"{step.language} {step.clearance.target} {step.clearance.details}", step.code

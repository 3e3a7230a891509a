"""What an engine is. A package adds one with an entry point in the group `nissist.engines`."""

import threading
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nissist_kernel.engines.result import Request, Result
from nissist_kernel.safety.proof import Proof
from nissist_kernel.safety.secrets import Vault
from nissist_kernel.settings import Settings

POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Target:
    """Where a step will act."""

    label: str
    approved: bool = True  # False for a cluster that is not configured
    details: dict[str, str] = field(default_factory=dict)  # cluster, database, context, subscription, ...


@dataclass(frozen=True)
class Deadline:
    """Bounds one run, in whichever thread it is."""

    at: float
    interrupted: threading.Event

    def has_passed(self) -> bool:
        """Raises KeyboardInterrupt if the engineer has stopped the run."""
        if self.interrupted.is_set():
            raise KeyboardInterrupt
        return time.monotonic() > self.at


@dataclass
class Context:
    """What the engines of one session share."""

    settings: Settings
    namespace: dict[str, Any]
    offline: bool = False
    stand_ins: Path | None = None  # offline, the only tools there are besides text filters
    vault: Vault = field(default_factory=Vault)
    interrupted: threading.Event = field(default_factory=threading.Event)

    def deadline(self, grace: float = 0) -> Deadline:
        return Deadline(time.monotonic() + self.settings.timeout + grace, self.interrupted)

    def timed_out(self) -> str:
        return f"It was stopped after {self.settings.timeout:g} s. Narrow it, or raise `timeout` in nissist.toml."


class Engine(ABC):
    """Runs the steps of one language. Secrets are resolved before `run`, and its result is masked after."""

    works_offline = False  # True if, when `context.offline` is set, it reaches only stand-ins and embedded data

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def run(self, request: Request) -> Result:
        """Run the code. A NissistError becomes a failed result."""

    def target(self, request: Request) -> Target:
        return Target("this machine")

    def unavailable(self, request: Request) -> str:
        """Why a person must run it, or "" if the engine can."""
        return runs_elsewhere(request)

    def prove(self, request: Request) -> Proof:
        return Proof(False, f"Nissist cannot tell what {request.language} code will change.")

    def close(self) -> None:  # noqa: B027 - most engines hold nothing
        """Release what the engine holds."""


def runs_elsewhere(request: Request) -> str:
    if not request.place:
        return ""
    return f"Run this {request.place}: no wrapper is configured to take it there."

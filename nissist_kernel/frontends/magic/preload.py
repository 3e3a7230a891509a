"""Load what the first incident would wait for, while the engineer is still typing it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from IPython.core.interactiveshell import InteractiveShell

from nissist_kb.errors import NissistError

SLOW_TO_IMPORT = (f"{__package__}.router", "onnxruntime", "faiss", "nissist_widgets.charts")
IDLE_SECONDS = 0.1  # the cells of Run All follow each other sooner


class Preloader:
    """Works only between cells, since two threads that import one package can each find it half made."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._left: list[Callable[[], object]] = [_warm_engines, *(partial(import_module, m) for m in SLOW_TO_IMPORT)]
        self._is_busy = threading.Event()
        self._thread: threading.Thread | None = None
        shell.events.register("pre_run_cell", self._pause)
        shell.events.register("post_run_cell", self._resume)
        if not getattr(shell, "parent_header", None):  # The kernel is starting, and no cell has asked for this.
            self._resume()

    def _pause(self, *_: object) -> None:
        self._is_busy.set()
        if self._thread:
            self._thread.join()

    def _resume(self, *_: object) -> None:
        self._pause()
        self._is_busy.clear()
        if self._left:
            self._thread = threading.Thread(target=self._load, daemon=True)
            self._thread.start()

    def _load(self) -> None:
        while self._left and not self._is_busy.wait(IDLE_SECONDS):
            self._left.pop(0)()


def _warm_engines() -> None:
    from nissist_kernel.engines.registry import Engines
    from nissist_kernel.settings import load_settings

    with suppress(NissistError):  # The first use of the magic reports it.
        Engines(load_settings(), {}).warm()

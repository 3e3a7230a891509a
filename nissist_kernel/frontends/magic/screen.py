"""The outputs of the cell that is running."""

import time
from dataclasses import replace
from typing import Any

from IPython.display import DisplayHandle, display

from nissist_kb import KnowledgeBase
from nissist_kernel.frontends.views import Shown, cell_cards
from nissist_kernel.record.digest import MAX_CHARACTERS
from nissist_kernel.record.notebook import KEY
from nissist_kernel.record.record import Record
from nissist_kernel.record.stored import envelope
from nissist_widgets import cards as c
from nissist_widgets.render import as_bundle

BLANK = {"text/plain": ""}
SECONDS_BETWEEN_UPDATES = 0.1


class Screen:
    def __init__(self, key: str, text: str, kb: KnowledgeBase | None = None) -> None:
        self._key, self._text, self._kb = key, text, kb
        self._outputs: list[tuple[Shown, DisplayHandle, dict[str, Any]]] = []
        self._printed, self._updated = "", 0.0

    def draw(self, record: Record, live: bool = False) -> None:
        """Bring the outputs up to date with the record. Each carries its own events in its metadata."""
        self._printed = ""
        cards = cell_cards(record, self._key, self._kb, live)
        for position, shown in enumerate(cards):
            if position < len(self._outputs) and self._outputs[position][0] == shown:
                continue
            bundle, metadata = as_bundle(shown.card), {KEY: envelope(record.id, shown.events, self._key, self._text)}
            if position < len(self._outputs):
                handle = self._outputs[position][1]
                handle.update(bundle, raw=True, metadata=metadata)
                self._outputs[position] = (shown, handle, metadata)
            else:
                self._outputs.append((shown, display(bundle, raw=True, metadata=metadata, display_id=True), metadata))

    def stream(self, text: str) -> None:
        """Show the latest of what the running step prints, on its card."""
        self._printed = (self._printed + text)[-MAX_CHARACTERS:]
        if self._outputs and time.monotonic() - self._updated > SECONDS_BETWEEN_UPDATES:
            shown, handle, metadata = self._outputs[-1]
            tail = c.Code("\n".join(self._printed.splitlines()[-15:]))
            handle.update(as_bundle(replace(shown.card, blocks=(tail,))), raw=True, metadata=metadata)
            self._updated = time.monotonic()


def show(card: c.Card) -> DisplayHandle:
    """An output that is not part of the record."""
    handle: DisplayHandle = display(as_bundle(card), raw=True, display_id=True)
    return handle


def tell(text: str, tone: c.Tone = "quiet", *more: c.Block) -> DisplayHandle:
    return show(c.Card("Nissist", "", (c.Notice(text, tone), *more), tone))


def erase(handle: DisplayHandle) -> None:
    handle.update(BLANK, raw=True)


class Progress:
    """A line that follows a long build, and is gone when it ends."""

    def __init__(self) -> None:
        self._handle: DisplayHandle | None = None
        self._updated = time.monotonic() + 0.5

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._updated > SECONDS_BETWEEN_UPDATES:
            filled = 20 * done // max(total, 1)
            bundle = {"text/plain": f"{stage} {'█' * filled}{'░' * (20 - filled)} {done:,} of {total:,}"}
            if self._handle is None:
                self._handle = display(bundle, raw=True, display_id=True)
            self._handle.update(bundle, raw=True)
            self._updated = time.monotonic()

    def close(self) -> None:
        if self._handle:
            erase(self._handle)

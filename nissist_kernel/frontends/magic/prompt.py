"""What is on offer under a card: its token, its buttons, and the one order that they can leave for a cell."""

import secrets
import threading
from dataclasses import dataclass

from IPython.display import DisplayHandle, display

from nissist_kernel.frontends.magic.cell import Cell
from nissist_kernel.frontends.magic.screen import erase
from nissist_kernel.safety.approval import Grant
from nissist_widgets.controls import Controls
from nissist_widgets.panel import Panel, Press

ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_issued: set[str] = set()
_spent: list[Controls] = []


def new_token() -> str:
    """Never one that this kernel has used, so a typed form left in the notebook stays spent."""
    while (token := "".join(secrets.choice(ALPHABET) for _ in range(4))) in _issued:
        pass
    _issued.add(token)
    return token


@dataclass(frozen=True)
class Order:
    press: Press
    grant: Grant | None = None


class Prompt:
    """A button does no work. It stores an order, which a cell takes and carries out on the main thread."""

    def __init__(self, panel: Panel, host: Cell, grant: Grant | None, hint: str, previews: list[DisplayHandle]) -> None:
        self.token, self.host = panel.token, host
        self._grant, self._hint = grant, hint
        self._lock = threading.Lock()
        self._order: Order | None = None
        self._open = True
        self._controls = Controls(panel, self._on_press)
        view = self._controls.widget._repr_mimebundle_() | {"text/plain": panel.typed_forms()}
        self._outputs = [*previews, display(view, raw=True, display_id=True)]
        while _spent:  # Only now, since the browser takes each message in turn and the new card must not wait.
            _spent.pop().close()

    def order_for(self, press: Press) -> Order:
        """Only Run approves, and only the step as its card showed it."""
        return Order(press, self._grant if press.flag == "run" else None)

    def take(self) -> Order | None:
        with self._lock:
            order, self._order = self._order, None
            self._open = self._open and order is None
            return order

    def close(self) -> None:
        with self._lock:
            self._open, self._order = False, None
        for output in self._outputs:
            erase(output)
        _spent.append(self._controls)

    def _on_press(self, press: Press) -> None:
        with self._lock:
            # A double click fires twice, perhaps on two threads. Without the bridge, a later press is a change of mind.
            if not self._open or (self._order and self.host.bridged):
                return
            self._order = self.order_for(press)
        if self.host.bridged:
            self._controls.send({"run": self.host.id})
        else:
            self._controls.say(self._hint)

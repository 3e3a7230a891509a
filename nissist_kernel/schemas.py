"""The tables of each Kusto connection, for the post processor, which must not make a step wait for them."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from nissist_kb.errors import NissistError
from nissist_kernel.engines.kusto import connections

if TYPE_CHECKING:
    from nissist_kernel.agents.post_processor import Schema
    from nissist_kernel.engines.registry import Engines
    from nissist_kernel.settings import Settings

SMALL_FOLDER = 200_000  # bytes of data, which load in less time than a card takes to draw


class Schemas:
    """The engines give none for a cluster that is not configured, so none is contacted."""

    def __init__(self, settings: Settings, engines: Engines) -> None:
        self._settings, self._engines = settings, engines
        self._known: dict[str | None, Schema | None] = {}

    def at_hand(self, connection: str | None) -> Schema | None:
        """What can be had at once."""
        return self._known.get(connection) if self._size(connection) > SMALL_FOLDER else self.fetch(connection)

    def fetch(self, connection: str | None) -> Schema | None:
        """Wait for it."""
        if self._known.get(connection) is None:
            self._known[connection] = self._engines.schema(connection)
        return self._known[connection]

    def fetch_later(self, connection: str | None) -> None:
        """For a cluster that has answered a query, and so will ask nobody to sign in."""
        if connection not in self._known and not self.is_local(connection):
            self._known[connection] = None
            threading.Thread(target=self.fetch, args=[connection], daemon=True).start()

    def is_local(self, connection: str | None) -> bool:
        return self._size(connection) < float("inf")

    def _size(self, name: str | None) -> float:
        with suppress(NissistError, OSError):
            if (connection := connections.resolve(self._settings, name)) and connection.data:
                return sum(path.stat().st_size for path in connection.data.iterdir())
        return float("inf")

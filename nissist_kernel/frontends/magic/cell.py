"""The notebook cell that is running, as far as the kernel can know it, and what it can ask of the front end."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from nissist_kernel.record.notebook import KEY, digest_of

BRIDGE = "nissist-bridge"


@dataclass(frozen=True)
class Cell:
    shell: InteractiveShell
    id: str  # the front end's; empty under nbclient and in a terminal
    key: str  # ours: a step's id, or digests of what it says and where it is, as TEXT@PLACE
    text: str  # a digest of what it says; empty for a step's cell
    notebook: Path | None
    stored: object  # the spare copy of its record, from someone else's file
    bridged: bool

    @classmethod
    def running(cls, shell: InteractiveShell, line: str, body: str, step: str = "") -> "Cell":
        request: dict[str, Any] = getattr(shell, "parent_header", None) or {}
        metadata = request.get("metadata") or {}
        cell_id = str(metadata.get("cellId") or "")
        path = shell.user_ns.get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
        text = "" if step else digest_of(line, body)
        # A cell without an id cannot be known again, so each of its runs is a new one.
        place = digest_of(str(path), cell_id or os.urandom(8).hex())
        key = step or f"{digest_of(place, text)}@{place[:8]}"
        notebook = Path(path) if path and Path(path).is_file() else None
        return cls(shell, cell_id, key, text, notebook, metadata.get(KEY), metadata.get("nissist_bridge") is True)

    def insert_below(self, source: str) -> None:
        self.shell.set_next_input(source, replace=False)

    def rewrite(self, source: str) -> None:
        self.shell.set_next_input(source, replace=True)

    def then_run(self, header: str) -> None:
        """Ask the bridge to run the cell with this first line, once this one has finished."""
        assert self.shell.payload_manager
        self.shell.payload_manager.write_payload({"source": BRIDGE, "header": header})

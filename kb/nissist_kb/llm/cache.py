"""Replies that passed their checks, by the content of the request."""

import hashlib
import os
import threading
from contextlib import suppress
from pathlib import Path


class Cache:
    """In memory or, given a folder, one file a reply, so that a build that is stopped loses nothing."""

    def __init__(self, model: str, folder: Path | None = None) -> None:
        self._folder = folder and folder / hashlib.sha256(model.encode()).hexdigest()[:12]
        self._replies: dict[str, str] = {}

    def get(self, digest: str) -> str | None:
        if self._folder:
            with suppress(OSError, ValueError):
                return (self._folder / f"{digest}.json").read_text(encoding="utf-8")
        return self._replies.get(digest)

    def put(self, digest: str, reply: str) -> None:
        if self._folder:
            write_whole(self._folder / f"{digest}.json", reply)
        else:
            self._replies[digest] = reply


def write_whole(path: Path, text: str) -> None:
    """A reader, or a kill, never finds the file half written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)

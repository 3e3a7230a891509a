"""Which settings files the user has trusted. The record is kept with the user, so a file cannot trust itself."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nissist_kernel.settings.locations import config_folder

_HARMLESS = {"values", "max_steps", "now"}
PATH_KEYS = {"guides", "history", "data", "kb", "taught", "journal"}


def guarded(path: Path, content: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a file that counts only once trusted: all but values, and paths that stay inside its folder."""

    def stays_inside(value: object) -> bool:
        places = value if isinstance(value, list) else [value]
        return all(isinstance(place, Path) and place.is_relative_to(path.parent) for place in places)

    return {
        key: value
        for key, value in content.items()
        if key not in _HARMLESS and not (key in PATH_KEYS and stays_inside(value))
    }


def _record(path: Path) -> Path:
    return config_folder() / "trusted" / hashlib.sha256(bytes(path)).hexdigest()


def _digest(path: Path, content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(guarded(path, content), sort_keys=True, default=str).encode()).hexdigest()


def is_trusted(path: Path, content: Mapping[str, Any]) -> bool:
    record = _record(path)
    return record.is_file() and record.read_text(encoding="ascii") == _digest(path, content)


def grant_trust(path: Path, content: Mapping[str, Any]) -> None:
    """Trust this content at this path, until its guarded part changes."""
    record = _record(path)
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(_digest(path, content), encoding="ascii")


def revoke_trust(path: Path) -> None:
    _record(path).unlink(missing_ok=True)

"""The allow-lists, which are data in the folder `allowed`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


class UnprovedError(Exception):
    """The proof fails. The message says what the code will change, or why that is unknown."""


@cache
def rules(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "allowed" / f"{name}.toml").read_text(encoding="utf-8"))


def shown(code: str) -> str:
    """Code as it is quoted in a reason."""
    line = " ".join(code.replace("`", "'").split())
    return f"`{line}`" if len(line) <= 120 else f"`{line[:119]}…`"


def unlisted(code: str, words: list[str]) -> UnprovedError:
    """The doubt about a command that is on no list, with what it does if one of its words tells."""
    effects = {word: effect for effect, verbs in rules("effects").items() for word in verbs.split()}
    effect = next((effects[word] for word in words if word in effects), "is not on the list of read-only commands")
    return UnprovedError(f"{shown(code)} {effect}")

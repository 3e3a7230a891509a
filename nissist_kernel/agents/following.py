"""A command that follows a log never ends. Without that one option it prints the same lines so far, and can be read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nissist_kb.syntax import parse_bash

if TYPE_CHECKING:
    from tree_sitter import Node

_FOLLOWS = {b"-f", b"--follow", b"--follow=true"}
_CLIENTS = {b"kubectl", b"oc", b"docker", b"podman", b"crictl"}


def without_following(script: str) -> str:
    if " -f" not in script and "--follow" not in script:
        return script
    code = script.encode()
    for start, end in sorted(_options(parse_bash(script)), reverse=True):
        code = code[:start] + code[end:]
    return code.decode()


def _options(node: Node) -> Iterator[tuple[int, int]]:
    """The span of each option that follows a log, with the space before it."""
    words = [child.text for child in node.children] if node.type == "command" else []
    if words and (words[0] == b"journalctl" or (words[0] in _CLIENTS and b"logs" in words and b"--" not in words)):
        first = words.index(b"logs") if b"logs" in words else 0
        for before, option in zip(node.children[first:], node.children[first + 1 :], strict=False):
            if option.text in _FOLLOWS:
                yield before.end_byte, option.end_byte
    for child in node.children:
        yield from _options(child)

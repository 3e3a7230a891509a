"""What a shell step needs that may not be here: a tool, or a person at a terminal."""

from __future__ import annotations

import re
import shutil
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nissist_kb.syntax import parse_bash
from nissist_kernel.safety.rules import shown

if TYPE_CHECKING:
    from tree_sitter import Node


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _nodes(code: str, kind: str) -> Iterator[Node]:
    pending = [parse_bash(code)]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        if node.type == kind:
            yield node


def _words(node: Node) -> list[str]:
    parts = (child for child in node.named_children if child.type != "variable_assignment")
    return [(part.text or b"").decode() for part in parts] or [""]


def commands(code: str) -> list[list[str]]:
    """The words of each simple command, as they are written."""
    return [_words(node) for node in _nodes(code, "command")]


def a_tool(code: str, path: str, *, offline: bool) -> str:
    """Why the code cannot run with this PATH, or ""."""
    own = {_words(node)[0] for node in _nodes(code, "function_definition")} | set(_known()["builtins"].split())
    for name, *_ in commands(code):
        if offline and "/" in name:
            return f"A drill runs only stand-ins, and {shown(name)} is not one."
        if name in ("source", ".") or (not offline and re.search(r"\bPATH=", code)):
            break  # from here on, the step may bring its own tools
        if name not in own and re.fullmatch(r"[\w.+-]+", name) and not shutil.which(name, path=path):
            return f"{shown(name)} is not installed here. Install it, or run the step where it is."
    return ""


def variables(code: str) -> list[str]:
    """The upper-case variables that it reads, with no default, and does not set itself."""
    nodes = (*_nodes(code, "simple_expansion"), *_nodes(code, "expansion"))
    read = (re.fullmatch(r"\s*\$\{?([A-Z]\w*)\}?", (node.text or b"").decode()) for node in nodes)
    own = re.findall(r"(?:\bfor |\bread (?:-r )?)(\w+)|(?<![\w-])(\w+)=(?!\"?\$\{?\2\b)", code)
    return [name for name in dict.fromkeys(found[1] for found in read if found) if not any(name in o for o in own)]


def a_person(language: str, code: str) -> str:
    """Why a person must be at the keyboard, or "". Other prompts are noticed when they come."""
    if language == "powershell" and (prompt := re.search(_known()["prompting"], code)):
        return f"{shown(prompt[1])} needs you at a terminal. Run it there."
    for node in _nodes(code, "command") if language == "bash" else ():
        line = " ".join(_words(node))
        if not _is_fed(node) and any(re.fullmatch(pattern, line, re.DOTALL) for pattern in _known()["interactive"]):
            return f"{shown(line)} needs you at a terminal. Run it there."
    return ""


def _is_fed(node: Node) -> bool:
    """Whether its input comes from a pipe, a file or a here-document, or it is left in the background."""
    parent = node.parent
    if node.next_sibling and node.next_sibling.type == "&":
        return True
    if any(child.type.endswith("_redirect") and (child.text or b"").startswith(b"<") for child in node.children):
        return True
    return parent is not None and ((parent.type == "pipeline" and parent.children[0] != node) or _is_fed(parent))

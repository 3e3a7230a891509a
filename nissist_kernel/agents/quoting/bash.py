"""Values in bash."""

from __future__ import annotations

import re
import shlex
from typing import TYPE_CHECKING

from nissist_kb.syntax import parse_bash
from nissist_kernel.agents.quoting.hole import Hole

if TYPE_CHECKING:
    from tree_sitter import Node

# These read an argument as a program, in which bash's quoting protects nothing.
_INTERPRETER = re.compile(
    r"(?:.*/)?(?:(?:ba|z|da|k|s|pw)?sh|eval|su|watch|xargs|trap|let|[gm]?awk|sed|perl|ruby|node|python[\d.]*"
    r"|psql|mysql|sqlcmd|powershell|--scripts?|--command)"
)
_ARITHMETIC = {"arithmetic_expansion", "c_style_for_statement", "subscript"}
_WORD_PARTS = {"word", "number", "string", "string_content", "raw_string", "ansi_c_string", "concatenation"}
_STARTS_AFRESH = {"command_substitution", "process_substitution"}


def quote(hole: Hole) -> str:
    if "\0" in hole.value:
        raise hole.refuse("a command cannot hold a NUL character")
    offset = len(hole.before.encode(errors="replace"))
    node: Node | None = parse_bash(hole.outline).descendant_for_byte_range(offset, offset + 1)
    path: list[Node] = []
    while node:
        path.append(node)
        node = node.parent
    if path[0].type == "comment":
        return hole.in_comment()
    near = path[: next((n for n, node in enumerate(path) if node.type in _STARTS_AFRESH), len(path))]
    kinds = {node.type for node in near}
    _check_option(hole, near, offset)
    if any(node.type in _ARITHMETIC or _text(node).startswith("((") for node in near) or _is_compared(near):
        if not re.fullmatch(r"-?[0-9]+", hole.value):
            raise hole.refuse("it must be a whole number")
        return hole.value
    if where := _unescapable(path, near, offset):
        return hole.pending() + hole.plain(where)
    if "heredoc_body" in kinds:
        return _in_heredoc(hole, next(node for node in near if node.type == "heredoc_redirect"))
    if "raw_string" in kinds:
        return hole.value.replace("'", "'\\''")
    if "ansi_c_string" in kinds:
        return hole.pending() + re.sub(r"[\\']", r"\\\g<0>", hole.value)
    # After a variable, as in $prefix<name>, the value would lengthen the variable's name.
    apart = '""' if re.search(r"\$\w*$", hole.before) else ""
    if "string" in kinds:
        return hole.pending() + apart + re.sub(r'[\\"$`]', r"\\\g<0>", hole.value)
    return hole.pending() + apart + shlex.quote(hole.value)


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _word_so_far(near: list[Node], offset: int) -> str | None:
    """The source of the word that the hole is in, up to the hole."""
    words = [node for node in near if node.type in _WORD_PARTS]
    return (words[-1].text or b"")[: offset - words[-1].start_byte].decode() if words else None


def _check_option(hole: Hole, near: list[Node], offset: int) -> None:
    lead = _word_so_far(near, offset)
    if lead is None or any(node.type == "variable_assignment" for node in near):
        return
    lead = re.sub(r"""\$?["']""", "", lead)
    if (not lead and hole.value.startswith("-")) or (lead in ("-", "--") and not hole.value.isdecimal()):
        raise hole.refuse("it would be read as an option")
    if not lead and not hole.value and re.match(r"""["']*-""", hole.after):
        raise hole.refuse("without it, what follows would be read as an option")


def _is_compared(near: list[Node]) -> bool:
    """Inside [[ ]], an operand of -eq and its kin is evaluated as arithmetic, which can run commands."""
    operators = (node.child_by_field_name("operator") for node in near if node.type == "binary_expression")
    return any(operator and re.fullmatch(r"-(?:eq|ne|[lg][te])", _text(operator)) for operator in operators)


def _unescapable(path: list[Node], near: list[Node], offset: int) -> str:
    """Where the hole is, if it is somewhere that has no reliable escapes."""
    if path[-1].has_error:
        return "in a command that does not parse,"
    if any(node.type == "command_substitution" and _text(node).lstrip().startswith("`") for node in path):
        return "between backticks"
    if any(node.type in ("expansion", "command_name", "heredoc_start") for node in near):
        return "as part of a name"
    for node in path:
        command = node.child_by_field_name("body") if node.type == "redirected_statement" else node
        stages = node.named_children if node.type == "pipeline" else [command]
        words = (word for stage in stages if stage and stage.type == "command" for word in stage.named_children)
        if any(_INTERPRETER.fullmatch(_text(word)) for word in words if word.end_byte <= offset or _is_shell(word)):
            return "inside a program that another command runs,"
    return "inside quotes within quotes" if _in_inner_quotes(near, offset) else ""


def _is_shell(word: Node) -> bool:
    """A shell later in the pipeline runs what the earlier commands print."""
    return word.type == "command_name" and _text(word).endswith("sh")


def _in_inner_quotes(near: list[Node], offset: int) -> bool:
    """As in a jq filter, a JSON patch or a query that is passed as one argument."""
    for node in near:
        if node.type in ("string", "raw_string"):
            inside = (node.text or b"")[1 : offset - node.start_byte].decode()
            return bool(inside.count('"') % 2 or len(re.findall(r"(?<!\w)'|'(?!\w)", inside)) % 2)
    return False


def _in_heredoc(hole: Hole, redirect: Node) -> str:
    marker = next(_text(child) for child in redirect.children if child.type == "heredoc_start")
    line = hole.before.rpartition("\n")[2] + hole.value + hole.after.partition("\n")[0]
    if re.search(r"[\r\n]", hole.value) or line.strip() == re.sub(r"""["'\\]""", "", marker):
        raise hole.refuse("it would add lines to the here-document, or end it")
    if re.search(r"""["'\\]""", marker):
        return hole.value
    return hole.pending() + re.sub(r"[\\$`]", r"\\\g<0>", hole.value)

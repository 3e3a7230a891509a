"""The read-only proof for bash: every construct is known, every word is resolved, every command is listed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from nissist_kb.masking import is_secret_name
from nissist_kb.syntax import parse_bash
from nissist_kernel.safety.commands import check_command
from nissist_kernel.safety.rules import UnprovedError, rules, shown

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 50_000
MAX_COMMANDS = 1_000

# Stands for what a read-only command printed. It may be echoed or stored, but no tool may get it as an argument.
_OUTPUT = "\0"
_SEQUENCES = {"program", "do_group", "variable_assignments"}
_UNCERTAIN = {"subshell", "compound_statement", "if_statement", "elif_clause", "else_clause", "negated_command"}
_KEYWORDS = {";", "&&", "||", "|", "|&", "(", ")", "{", "}", "!", "if", "then", "elif", "else", "fi", "do", "done"}
# The grammar and bash read these differently: control characters, odd spaces, escaped spaces, a word that is continued
# on the next line, and a backslash at the start of a line.
_AMBIGUOUS = re.compile(r"[\0-\x08\x0b-\x1f\x7f]|[^\S \t\n]|\ufeff|\\[ \t]|[^ \t|]\\\n|^\\", re.MULTILINE)
_BLANK = re.compile(rb"(?:\s|\\\n)*")


def check(code: str, variables: Mapping[str, str], extra: Sequence[str]) -> None:
    """Raise UnprovedError unless it only reads. `variables` are those that earlier steps have set."""
    if len(code) > MAX_CHARACTERS:
        raise UnprovedError(f"The command is longer than {MAX_CHARACTERS:,} characters")
    for name in filter(_steers, variables):
        raise UnprovedError(f"An earlier step set {name}, which changes what commands do")
    root = parse_bash(code)
    source = code.encode(errors="replace")
    is_empty = all(child.type == "comment" for child in root.children)
    if root.has_error or is_empty or _AMBIGUOUS.search(code) or _hides_code(root, source, 0, len(source)):
        raise UnprovedError("Nissist cannot parse the command with certainty")
    _Walk(source, dict(variables), extra).statement(root, piped=False)


def _hides_code(node: Node, source: bytes, start: int, end: int) -> bool:
    """Whether the grammar skipped text, or saw a comment or a group, where bash would see a word."""
    if node.type == "comment":
        return not re.search(rb"(?:\A|[ \t\n]|(?<!\\);)\Z", source[max(start - 2, 0) : start])
    if node.type == "compound_statement" and not re.match(rb"\{\s", source[start:end]):
        return True
    edges = [start, *(edge for child in node.children for edge in child.byte_range), end]
    gaps = (source[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True))
    if node.children and node.type != "string" and not all(map(_BLANK.fullmatch, gaps)):
        return True
    return any(_hides_code(child, source, *child.byte_range) for child in node.children)


def _steers(name: str) -> bool:
    return bool(re.fullmatch(rules("shell")["steering"], name))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _unknown(node: Node) -> UnprovedError:
    return UnprovedError(f"Nissist cannot tell what {shown(_text(node))} will do")


class _Walk:
    """Follows the script in order, knowing each variable's value or that it is uncertain."""

    def __init__(self, source: bytes, variables: dict[str, str], extra: Sequence[str]) -> None:
        self.source, self.variables, self.extra, self.commands = source, variables, extra, 0

    def statement(self, node: Node, *, piped: bool) -> None:
        self.commands += 1
        if self.commands > MAX_COMMANDS:
            raise UnprovedError(f"It runs more than {MAX_COMMANDS:,} commands")
        if node.type in _SEQUENCES:
            for child in self._parts(node):
                self.statement(child, piped=piped)
        elif node.type in _UNCERTAIN or node.type in ("list", "pipeline"):
            for index, child in enumerate(self._parts(node)):
                if node.type == "list" and index == 0:
                    self.statement(child, piped=piped)
                else:
                    self._perhaps(child, piped=piped or (node.type == "pipeline" and index > 0))
        elif node.type == "redirected_statement":
            self._redirected(node, piped=piped)
        elif node.type == "command":
            self._command(node, piped=piped)
        elif node.type == "variable_assignment":
            self._assign(*self._assignment(node))
        elif node.type == "declaration_command" and node.children[0].type == "export":
            self._export(node)
        elif node.type == "for_statement" and node.children[0].type == "for":
            self._loop(node)
        else:
            raise _unknown(node)

    def _parts(self, node: Node) -> list[Node]:
        if any(not child.is_named and child.type not in _KEYWORDS for child in node.children):
            raise _unknown(node)
        return [child for child in node.named_children if child.type != "comment"]

    def _perhaps(self, node: Node, *, piped: bool) -> None:
        """Check code that may not run, or runs in a subshell: what it assigns is uncertain afterwards."""
        before = dict(self.variables)
        self.statement(node, piped=piped)
        self.variables = {name: value if self.variables[name] == value else _OUTPUT for name, value in before.items()}

    def _export(self, node: Node) -> None:
        # All the values are expanded before any is assigned.
        if any(child.type != "variable_assignment" for child in node.named_children):
            raise _unknown(node)
        pairs = [self._assignment(child) for child in node.named_children]
        if not pairs:
            raise UnprovedError("`export` alone prints the environment, which may hold credentials")
        for name, value in pairs:
            self._assign(name, value)

    def _assign(self, name: str, value: str) -> None:
        if _steers(name) or not (name.isidentifier() and name.isascii()):
            raise UnprovedError(f"It sets {name}, which changes what commands do")
        self.variables[name] = value

    def _assignment(self, assignment: Node) -> tuple[str, str]:
        name, operator, *value = assignment.children
        is_joined = all(left.end_byte == right.start_byte for left, right in pairwise(assignment.children))
        if operator.type != "=" or len(value) > 1 or not is_joined:
            raise _unknown(assignment)
        return _text(name), self._expand(value[0], split=False) if value else ""

    def _loop(self, node: Node) -> None:
        values, body = node.children_by_field_name("value"), node.child_by_field_name("body")
        if not values or body is None:
            raise _unknown(node)
        for value in self._words(values):
            self._assign(_text(node.child_by_field_name("variable")), value)
            # Output may be many words, and a later round sees what an earlier one assigned.
            for _ in range(2 if _OUTPUT in value else 1):
                self._perhaps(body, piped=False)

    def _redirected(self, node: Node, *, piped: bool) -> None:
        body = node.child_by_field_name("body")
        if body is None:
            raise _unknown(node)
        fed = [self._redirect(child) for child in node.named_children if child != body]
        self.statement(body, piped=piped or any(fed))

    def _redirect(self, node: Node) -> bool:
        """Check a redirection, and say whether it feeds standard input."""
        if node.type == "herestring_redirect" and len(node.named_children) == 1:
            self._expand(node.named_children[0], split=False)
            return True
        if not re.fullmatch(r"(?:[12&]?>>? ?/dev/null|[12]?>&[12])", _text(node)):
            effect = "writes a file" if re.match(r"[\d&]?>", _text(node)) else "reads a file or a here-document"
            raise UnprovedError(f"{shown(_text(node))} {effect}")
        return False

    def _command(self, node: Node, *, piped: bool) -> None:
        name, *rest = node.children
        if name.type != "command_name" or not re.fullmatch(r"[\w./-]+", _text(name)):
            raise _unknown(node)
        fed = [self._redirect(child) for child in rest if child.type.endswith("_redirect")]
        arguments = [child for child in rest if not child.type.endswith("_redirect")]
        words = [_text(name), *self._words([name, *arguments])[1:]]
        if words[0] == "echo":
            return
        if any(_OUTPUT in word for word in words):
            # If the command is unsafe whatever the argument, that is the better reason.
            check_command([word.replace(_OUTPUT, "…") for word in words], piped=True, extra=self.extra)
            raise UnprovedError(f"{shown(_text(node))} has an argument that is known only when it runs")
        check_command(words, piped=piped or any(fed), extra=self.extra)

    def _words(self, nodes: list[Node]) -> list[str]:
        """The grammar may split a word or join two lines where bash does not, so what lies between is checked."""
        for left, right in pairwise(nodes):
            if not re.fullmatch(rb"(?:[ \t]|\\\n)+", self.source[left.end_byte : right.start_byte]):
                raise _unknown(left.parent or left)
        return [self._expand(node, split=True) for node in nodes]

    def _expand(self, node: Node, *, split: bool) -> str:
        """The one word that a node becomes. With `split`, bash would split it and match it against file names."""
        text = _text(node).lstrip(" ")
        match node.type:
            case "word" | "number" | "command_name" if not (node.type == "number" and node.children):
                if re.search(r"[$`~(){}\s]" if not split else r"[$`(){}*?\[\s]|(?:^|[=:])~", re.sub(r"\\.", "_", text)):
                    raise UnprovedError(f"The shell would expand {shown(text)}")
                return re.sub(r"\\(.)", r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "string":
                return self._string(node)
            case "concatenation":
                return self._joined(node, split=split)
            case "simple_expansion" | "expansion":
                return self._variable(text, split=split)
            case "command_substitution" | "process_substitution" if text.startswith(("$(", "<(")):
                for child in node.named_children:
                    self._perhaps(child, piped=False)
                return _OUTPUT if text.startswith("$") else "/dev/fd/63"
        raise _unknown(node)

    def _joined(self, node: Node, *, split: bool) -> str:
        """Braces and brackets are common in unquoted JSONPath, and harmless unless they multiply the word."""
        parts = [(child, child.type == "word" and _text(child) in "{}[]*") for child in node.children]
        bare = "".join(_text(child) if child.type == "word" else "_" for child in node.children)
        is_path = re.match(r"(?:-o=?|--output=)?(?:jsonpath|custom-columns)=|--sort-by=", bare)
        if re.search(r"\{.*(?:,|\.\.).*\}", bare) or (any(special for _, special in parts) and not is_path):
            raise UnprovedError(f"The shell would expand {shown(_text(node))}")
        return "".join(_text(child) if special else self._expand(child, split=split) for child, special in parts)

    def _string(self, node: Node) -> str:
        source, pieces, position = node.text or b"", [], 1
        expansions = [child for child in node.named_children if child.type != "string_content"]
        for child in [*expansions, None]:
            # The grammar counts leading white space into an expansion.
            start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte if child else len(source) - 1
            literal = source[position:start].decode()
            if re.search(r"`|\$[\w{(\[@*#?!$\\-]", re.sub(r"\\[$`\"\\]", "_", literal)):
                raise _unknown(node)
            pieces.append(re.sub(r'\\([$`"\\])|\\\n', r"\1", literal))
            if child:
                pieces.append(self._expand(child, split=False))
                position = child.end_byte - node.start_byte
        return "".join(pieces)

    def _variable(self, text: str, *, split: bool) -> str:
        match = re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", text)
        name = match[1] or match[2] if match else ""
        if name not in self.variables:
            raise UnprovedError(f"The value of {shown(text)} is not known")
        if is_secret_name(name):
            raise UnprovedError(f"{shown(text)} may hold a credential")
        value = self.variables[name]
        return _OUTPUT if split and (not value or re.search(r"[\s*?\[]", value)) else value

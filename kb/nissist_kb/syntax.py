"""Parsers for the code in guides. Each grammar is loaded on first use."""

from __future__ import annotations

import re
import threading
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import tree_sitter

MAX_KQL_CHARACTERS = 100_000

_KQL_TOKEN = re.compile(
    r"""(?P<space>\s+)
      | (?P<comment>//[^\r\n]*)
      | (?P<string>[hH]?(?:```.*?```|~~~.*?~~~
                          |@"(?:[^"\r\n]|"")*"|@'(?:[^'\r\n]|'')*'
                          |"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*'))
      | (?P<typed>(?:datetime|timespan|time|guid|long|int|real|double|decimal|bool)\([^()"'\r\n]*\))
      | (?P<word>\w+(?:\.\d\w*)?)
      | (?P<sign>[=!<>]=|[=!]~|<\||.)""",
    re.VERBOSE | re.DOTALL,
)
# ANTLR's parsers share a prediction cache that is not safe across threads.
_KQL_PARSER = threading.Lock()


class Token(NamedTuple):
    kind: str  # "comment", "string", "typed" (as in datetime(...)), "word" or "sign"
    text: str
    start: int
    end: int


class KqlParse(NamedTuple):
    leaves: tuple[str, ...]  # the text of each leaf of the parse tree, in order
    error: str | None = None


@cache
def _bash() -> tree_sitter.Language:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def parse_bash(code: str) -> tree_sitter.Node:
    """The root of the parse tree. Its offsets count UTF-8 bytes; `has_error` says whether it is well formed."""
    import tree_sitter

    return tree_sitter.Parser(_bash()).parse(code.encode(errors="replace")).root_node


def kql_tokens(code: str) -> list[Token]:
    """Split any text into KQL tokens, without white space. It is fast, and needs no valid query."""
    found = (Token(match.lastgroup or "", match[0], *match.span()) for match in _KQL_TOKEN.finditer(code))
    return [token for token in found if token.kind != "space"]


def is_control_command(code: str) -> bool:
    """Whether it starts with a dot, comments aside."""
    tokens = (match[0] for match in _KQL_TOKEN.finditer(code) if match.lastgroup not in ("space", "comment"))
    return next(tokens, "") == "."


@lru_cache(maxsize=256)
def parse_kql(code: str) -> KqlParse:
    """Parse a query with Microsoft's grammar, which does not cover control commands."""
    if len(code) > MAX_KQL_CHARACTERS:
        return KqlParse((), f"the query is longer than {MAX_KQL_CHARACTERS:,} characters")
    if is_control_command(code):
        return KqlParse((), "line 1: a control command is not a query")
    import duckdb_kql

    try:
        with _KQL_PARSER:
            pending = [duckdb_kql.parse(code).tree]
    except duckdb_kql.KqlSyntaxError as error:
        first = error.diagnostics[0]
        return KqlParse((), f"line {first.span.line}: {first.message.partition(' expecting {')[0][:200]}")
    except RecursionError:
        return KqlParse((), "the query is nested too deeply")
    leaves = []
    while pending:
        node = pending.pop()
        if hasattr(node, "symbol"):
            leaves.append(node.getText())
        pending.extend(reversed(getattr(node, "children", None) or ()))
    return KqlParse(tuple(leaf for leaf in leaves if leaf != "<EOF>"))


def kql_error(code: str) -> str | None:
    """The first syntax error of a query, with its line. A control command is not checked."""
    return None if is_control_command(code) else parse_kql(code).error

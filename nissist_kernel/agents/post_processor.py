"""The post processor's static checks, which every plan gets: it parses, its names exist, nothing is left unfilled.

A fault is shown on the card and does not stop a guide's step, since a parser or a schema may know less than the
engine does. Code that a model wrote is dropped for any fault. The expert's review is in `assisted.drafter`.
"""

import ast
import difflib
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from nissist_kb.nodes import Action
from nissist_kb.syntax import Token, kql_error, kql_tokens, parse_bash

Schema = Mapping[str, Sequence[str]]

TABLES_SHOWN, COLUMNS_SHOWN = 20, 60
# After these operators a row still has no column but the table's own and those that the query names with "=".
_KEEP_COLUMNS = {"where", "filter", "take", "limit", "sort", "order", "top"}
_READ_COLUMNS = _KEEP_COLUMNS | {"extend", "project", "summarize", "distinct"}
_BEFORE_A_COLUMN = {"where", "filter", "project", "distinct", "by", "and", "or", ",", "("}
_LITERALS = {"true", "false", "null"}
_OPAQUE_CALLS = {"typeof", "dynamic", "column_ifexists", "columnifexists"}


def faults(language: str, code: str, schema: Schema | None = None) -> list[str]:
    if error := _syntax_error(language, code):
        return [f"It does not seem to parse: {error}"]
    return list(dict.fromkeys(_unknown_names(code, schema))) if language == "kusto" and schema else []


def holes(language: str, code: str) -> list[str]:
    """The placeholders in code that is meant to be complete."""
    from nissist_kb.guides.parameters import find_parameters

    wanted = (p for p in find_parameters(language, code) if p.default is None and not p.example)
    return [parameter.name for parameter in wanted]


def left_unfilled(action: Action, missing: set[str], code: str) -> str:
    """A placeholder of the guide's that edited code still has."""
    written = ((action.code or "")[slice(*span)] for p in action.parameters if p.name in missing for span in p.spans)
    return next((hole for hole in written if hole in code), "")


def nearest_tables(schema: Schema | None, words: str) -> str:
    """The tables that share most with these words, one a line, for a model to read."""
    said, tables = _words(words), schema or {}
    ranked = sorted(tables, key=lambda name: (-len(said & _words(name)), -len(said & _words(" ".join(tables[name])))))
    return "\n".join(f"{name}({', '.join(tables[name][:COLUMNS_SHOWN])})" for name in ranked[:TABLES_SHOWN])


def _words(text: str) -> set[str]:
    return {word.lower()[:5] for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)}


def _syntax_error(language: str, code: str) -> str | None:
    if language == "kusto":
        return kql_error(code)
    if language == "bash":
        return "a quote, a bracket or a keyword is not closed" if parse_bash(code).has_error else None
    # IPython's own lines, such as "!ls" and "x = %time f()", are not Python's to judge.
    if language == "python" and not re.search(r"(?:^|=)\s*[!%]|\?$", code, re.M):
        try:
            ast.parse(textwrap.dedent(code))
        except (SyntaxError, ValueError) as error:
            return str(error)
    return None


def _unknown_names(code: str, schema: Schema) -> Iterator[str]:
    """Follow a plain pipeline for as long as its columns are certain, and say nothing of the rest."""
    tokens = [token for token in kql_tokens(code) if token.kind != "comment"]
    defined = {name.text for name, sign in pairwise(tokens) if sign.text in ("=", ":")}
    statements = _split(tokens, ";")
    source, *stages = _split(statements[-1], "|") if statements else [[]]
    if len(source) != 1 or source[0].kind != "word" or (table := source[0].text) in defined:
        return
    if table not in schema:
        yield f"The database has no table {table}.{_guess(table, list(schema))}"
        return
    for stage in stages:
        operator = stage[0].text
        if operator not in _READ_COLUMNS or "".join(token.text for token in stage[1:2]) == "-":  # project-away
            return
        for name in _columns(stage):
            if name not in defined and name not in schema[table]:
                yield f"{table} has no column {name}.{_guess(name, schema[table])}"
        if operator not in _KEEP_COLUMNS:
            return


def _split(tokens: list[Token], sign: str) -> list[list[Token]]:
    """At each sign that is outside all brackets."""
    depth, cuts = 0, []
    for token in tokens:
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        cuts.append(depth == 0 and token.text == sign)
    groups = groupby(zip(tokens, cuts, strict=True), key=lambda pair: pair[1])
    return [[token for token, _ in group] for is_cut, group in groups if not is_cut]


def _columns(stage: list[Token]) -> Iterator[str]:
    texts = [token.text for token in stage]
    # A subquery has columns of its own, and these calls take words that are not columns.
    if "|" in texts or _OPAQUE_CALLS.intersection(texts):
        return
    for at, token in enumerate(stage[1:], 1):
        is_name = token.kind == "word" and not token.text[0].isdigit() and token.text.lower() not in _LITERALS
        is_listed = at > 1 and texts[at - 1] == "(" and texts[at - 2] in ("in", "~", "has_any", "has_all")
        if is_name and not is_listed and texts[at - 1] in _BEFORE_A_COLUMN and texts[at + 1 : at + 2] != ["("]:
            yield token.text


def _guess(name: str, known: Sequence[str]) -> str:
    spellings = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name.casefold(), spellings, 1)
    return f" Did you mean {spellings[close[0]]}?" if close else ""

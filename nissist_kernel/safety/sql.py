"""The read-only proof for SQL: one SELECT over plain tables, written so that every dialect reads it alike."""

import json
import re
from collections.abc import Iterator
from typing import Any

from nissist_kernel.safety.rules import UnprovedError, rules, shown

_TEXT = re.compile(r"""(?P<string>'[^'\n]*')|(?P<comment>--(?:[ \t][^\n]*)?$)|"\w+\"""", re.MULTILINE)
# Quotes, comments, variables and client commands on which the dialects disagree.
_AMBIGUOUS = re.compile(r"""--|/\*|['"`$#@\[{]|!!|(?<!:):(?!:)|\d[a-df-z_]|\de\D""", re.IGNORECASE)
_SOURCES = {"BASE_TABLE", "JOIN", "SUBQUERY", "EMPTY", "EXPRESSION_LIST"}


def check(code: str) -> None:
    """Raise UnprovedError unless it only reads."""
    allowed = rules("sql")
    code = code.replace("\r\n", "\n")
    bare = _TEXT.sub(lambda found: " " if found["string"] or found["comment"] else found[0].strip('"'), code).lower()
    for word in set(re.findall(r"\w+", bare)) & set(allowed["statements"].split()):
        raise UnprovedError(f"It has {shown(word.upper())}, which may change something")
    if re.search(allowed["secret"], bare):
        raise UnprovedError("It may print credentials")
    if re.search(r"[\\\r\0]|\$\(", code) or _AMBIGUOUS.search(re.sub(r"\b[a-z_]\w*", "x", bare)):
        raise UnprovedError("Nissist cannot parse the query with certainty")
    for part in _parts(_parsed(code)):
        name = part.get("function_name")
        if name and (part.get("schema") not in ("", "main") or name.lower() not in allowed["functions"].split()):
            raise UnprovedError(f"It calls {shown(name)}, which is not known to be safe")
        sources = [part[key] for key in ("from_table", "left", "right") if "sample" in (part.get(key) or ())]
        if any(s["type"] not in _SOURCES or not re.fullmatch(r"\w+", s.get("table_name", "t")) for s in sources):
            raise UnprovedError("It reads from something other than a table")


def _parsed(code: str) -> Any:
    """DuckDB's parser is PostgreSQL's, and gives a tree for nothing but SELECT."""
    import duckdb

    with duckdb.connect() as parser:
        ((text,),) = parser.execute("SELECT json_serialize_sql(?::VARCHAR)", [code]).fetchall()
    statements = json.loads(text).get("statements", ())
    if len(statements) != 1:
        raise UnprovedError("It is not one plain SELECT")
    return statements


def _parts(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _parts(child)

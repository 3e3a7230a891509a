"""Ask the data which of an incident's words a query's column has: evidence that does not depend on their wording."""

import re
from collections.abc import Sequence

from nissist_kb.nodes import Node
from nissist_kernel.agents.quoting.kql import literal
from nissist_kernel.engines.result import Request
from nissist_kernel.loop.world import World
from nissist_kernel.record.record import Record

_RECENT = re.compile(r"\b(\w+) *>=? *ago\(\w+\)")


def held(record: Record, world: World, node: Node, column: str, phrases: Sequence[str]) -> list[str]:
    """Those of the phrases that the column has in a table which the step reads, as the data spells them.

    A cluster is asked only once it has run a step, so nobody is made to sign in, and only about the step's period.
    """
    if world.recorded is not None:
        offered = set(map(str.casefold, phrases))
        return sorted(value for value in world.recorded.get(node.id, ()) if value.casefold() in offered)
    connection = record.connection or world.engines.connection(world.kb.runbook(node.runbook))
    is_local = world.schemas.is_local(connection)
    has_answered = any(s.succeeded and (s.language, s.connection) == ("kusto", connection) for s in record.steps)
    if node.action.language != "kusto" or not phrases or not (is_local or has_answered):
        return []
    code, tables = node.action.code or "", world.schemas.fetch(connection) or {}
    table = next((word for word in re.findall(r"\w+", code) if column in tables.get(word, ())), None)
    if table is None:
        return []
    periods = [] if is_local else [found[0] for found in _RECENT.finditer(code) if found[1] in tables[table]]
    test = " and ".join([*periods[:1], f"tostring([{literal(column)}]) in~ ({', '.join(map(literal, phrases))})"])
    query = f"[{literal(table)}] | where {test} | summarize by Value = tostring([{literal(column)}])"
    result = world.engines.run(Request("kusto", query, True, world.clock(record), connection))
    return list(map(str, result.tables[0].iloc[:, 0])) if result.state == "ok" and result.tables else []

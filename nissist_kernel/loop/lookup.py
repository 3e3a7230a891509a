"""Ask the data which of an incident's words a query's column has: evidence that does not depend on their wording."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nissist_kb.nodes import Node
from nissist_kernel.agents.quoting.kql import literal
from nissist_kernel.engines.result import Request
from nissist_kernel.loop.world import World
from nissist_kernel.record.record import Record

_RECENT = re.compile(r"\b(\w+) *>=? *ago\(\d+[dhms]\)")
_ANY_PERIOD = re.compile(r"\b(?:ago|now|datetime|between)\b")


@dataclass(frozen=True)
class Lookup:
    record: Record
    world: World
    node: Node
    sent: list[str] = field(default_factory=list)  # the queries that went to a cluster

    def held(self, column: str, phrases: Sequence[str]) -> list[str]:
        """Those of the phrases that the column has in a table which the step reads, as the data spells them."""
        world, action = self.world, self.node.action
        if world.recorded is not None:
            offered = set(map(str.casefold, phrases))
            return sorted(value for value in world.recorded.get(self.node.id, ()) if value.casefold() in offered)
        connection = self.record.connection or world.engines.connection(world.kb.runbook(self.node.runbook))
        is_local = world.schemas.is_local(connection)
        is_wrapped = world.engines.wants("kusto", "") is not None
        if action.language != "kusto" or not phrases or is_wrapped or not (is_local or self._may_ask(connection)):
            return []
        code, tables = action.code or "", world.schemas.fetch(connection) or {}
        table = next((word for word in re.findall(r"\w+", code) if column in tables.get(word, ())), None)
        if table is None:
            return []
        periods = [] if is_local else [found[0] for found in _RECENT.finditer(code) if found[1] in tables[table]]
        if not (is_local or periods) and _ANY_PERIOD.search(code):
            return []  # It would scan far more than the step does.
        test = " and ".join([*periods[:1], f"tostring([{literal(column)}]) in~ ({', '.join(map(literal, phrases))})"])
        query = f"[{literal(table)}] | where {test} | summarize by Value = tostring([{literal(column)}])"
        if not is_local:
            self.sent.append(query)
        result = world.engines.run(Request("kusto", query, True, world.clock(self.record), connection))
        return list(map(str, result.tables[0].iloc[:, 0])) if result.state == "ok" and result.tables else []

    def _may_ask(self, cluster: str | None) -> bool:
        """Only autopilot sends what nobody pressed for, and only where this process has signed in already."""
        ran = (step for step in self.record.steps if step.ran and not step.performed and step.id in self.world.results)
        return self.world.flying and any((step.language, step.connection) == ("kusto", cluster) for step in ran)

"""All that the loop may look at besides the record. It only looks: the session alone acts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from nissist_kb.conditions.taught import with_taught
from nissist_kernel.agents.memory import Memory

if TYPE_CHECKING:
    from nissist_kb import KnowledgeBase
    from nissist_kb.nodes import Node
    from nissist_kernel.engines.registry import Engines
    from nissist_kernel.engines.result import Result
    from nissist_kernel.record.record import Record
    from nissist_kernel.settings import Settings


@dataclass(frozen=True)
class World:
    kb: KnowledgeBase
    settings: Settings
    engines: Engines
    variables: Mapping[str, object]
    results: Mapping[str, Result]  # whole, by step id, of the steps that this process ran
    now: datetime

    def node(self, node_id: str) -> Node:
        return with_taught(self.kb.node(node_id), self.settings.taught)

    def clock(self, record: Record) -> datetime:
        return record.clock or self.now

    def memory(self, record: Record) -> Memory:
        return Memory(
            reports=[report.text for report in record.reports],
            facts=record.facts,
            settings=self.settings.values,
            variables=self.variables,
            now=self.clock(record),
            started=record.started,
            hide=self.engines.vault.hide,
        )

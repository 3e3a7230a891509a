"""Judge a step's branches against its result."""

from datetime import datetime

from nissist_kb.nodes import Node
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.decision import Decision, Judgement


def match(node: Node, result: Result, now: datetime, code: str = "") -> Decision:
    """Which of the node's branches holds."""
    text = result.text + "".join(table.to_csv() for table in result.tables)
    found = [bool(b.condition and b.condition.claim and b.condition.claim.terms[0].text in text) for b in node.branches]
    judgements = tuple(Judgement(holds=hit or None, evidence="It is in the result" if hit else "") for hit in found)
    taken = found.index(True) if sum(found) == 1 else None
    reason = "" if taken is not None else "Cannot tell which branch holds."
    return Decision(judgements=judgements, taken=taken, reason=reason, ranking=tuple(range(len(found))))

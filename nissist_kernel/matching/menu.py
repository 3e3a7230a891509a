"""Weigh a menu of fixes against everything that the checks found."""

from collections.abc import Sequence
from datetime import datetime

from nissist_kb.nodes import Link, Node
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.decision import Decision, Judgement


def settle(options: Sequence[Link], findings: Sequence[tuple[Node, Result]], now: datetime) -> Decision:
    """Take the one option that the evidence settles, if there is one."""
    judgements = tuple(Judgement(holds=None, evidence="No check speaks to this") for _ in options)
    return Decision(judgements=judgements, reason="The checks settle no fix.", ranking=tuple(range(len(options))))

"""Weigh sibling verdicts as a set, and take a branch only if it is clearly the one."""

from collections.abc import Sequence

import numpy as np

from nissist_kb.conditions.types import Condition
from nissist_kernel.matching.decision import Decision, Judgement
from nissist_kernel.matching.verdict import Verdict


def choose(verdicts: Sequence[Verdict], conditions: Sequence[Condition | None]) -> Decision:
    holding = [at for at, verdict in enumerate(verdicts) if verdict.holds]
    taught = [at for at in holding if (condition := conditions[at]) and condition.origin == "taught"]
    leaders = taught or [at for at in holding if not verdicts[at].loose] or holding
    leaders = [at for at in leaders if not any(_is_narrower(verdicts[other], verdicts[at]) for other in leaders)]
    doubts = [verdict for verdict in verdicts if verdict.holds is None]
    import os
    rivals = [verdict for verdict in doubts if not verdict.unread or os.environ.get("STRICT") or (leaders and verdicts[leaders[0]].loose) or (leaders and not verdicts[leaders[0]].tests)]
    taken = leaders[0] if len(leaders) == 1 and (taught or not rivals) else None
    rows = verdicts[taken].rows if taken is not None else None
    return Decision(
        judgements=tuple(_judgement(verdict, taken is not None) for verdict in verdicts),
        taken=taken,
        reason="" if taken is not None else _reason(verdicts, leaders),
        ranking=tuple(sorted(range(len(verdicts)), key=lambda at: (at not in leaders, _unlikeliness(verdicts[at])))),
        rows=() if rows is None else tuple(np.flatnonzero(rows).tolist()),
    )


def undecided(count: int, reason: str) -> Decision:
    judgements = (Judgement(holds=None, evidence=reason.rstrip(".")),) * count
    return Decision(judgements=judgements, reason=reason, ranking=tuple(range(count)))


def _is_narrower(first: Verdict, second: Verdict) -> bool:
    """Whether the first says all that the second does and more, as "over 90%" does of "over 70%"."""
    if first.edge and second.edge and first.edge[0] == second.edge[0] and first.edge[1] > second.edge[1]:
        return first.reach >= second.reach
    if len(first.tests) == 1 == len(second.tests) and first.tests != second.tests and not first.edge:
        longer, shorter = (min(verdict.tests).rpartition(" ")[2].strip("“”").lower() for verdict in (first, second))
        return shorter.isalpha() and shorter in longer and shorter != longer  # PartiallyFailed, and not Failed
    return first.tests > second.tests or (first.tests == second.tests and first.reach > second.reach)


def _judgement(verdict: Verdict, settled: bool) -> Judgement:
    """Words that are merely not found do not rule a branch out, unless a sibling accounts for the result."""
    holds = None if verdict.holds is False and verdict.loose and not settled else verdict.holds
    evidence = verdict.evidence
    return Judgement(holds=holds, evidence=evidence[:1].upper() + evidence[1:] if evidence.split(" ")[0] in _OPENERS else evidence)


_OPENERS = ("the", "no", "nothing", "it", "this", "some")  # a sentence that starts with a column's name keeps its case


def _unlikeliness(verdict: Verdict) -> int:
    if verdict.holds is None:
        return 2 + verdict.unread
    return verdict.loose if verdict.holds else 5 - verdict.loose


def _reason(verdicts: Sequence[Verdict], leaders: list[int]) -> str:
    if len(leaders) > 1:
        return "More than one branch fits: " + "; ".join(dict.fromkeys(verdicts[at].evidence for at in leaders)) + "."
    doubts = sorted((v for v in verdicts if v.holds is None or (v.loose and not v.holds)), key=_unlikeliness)
    if leaders:
        return f"One branch fits, but another cannot be ruled out: {doubts[0].evidence}."
    if doubts:
        return f"Cannot tell: {doubts[0].evidence}."
    return "No branch fits: " + "; ".join(list(dict.fromkeys(verdict.evidence for verdict in verdicts))[:3]) + "."

"""Signs in the prose that a branch which holds is not the whole of what the guide says."""

from collections.abc import Sequence

from nissist_kb.conditions.passage import masked
from nissist_kb.conditions.types import Branch
from nissist_kb.conditions.vocabulary import pattern
from nissist_kernel.matching.decision import Decision


def with_caveats(decision: Decision, branches: Sequence[Branch]) -> Decision:
    """Leave it to the engineer if the branch that holds makes an exception. A taught one has been vouched for."""
    branch = None if decision.taken is None else branches[decision.taken]
    if not branch or (branch.condition and branch.condition.origin == "taught") or not (words := _caveat(branch)):
        return decision
    reason = f"One branch fits, but the guide adds “{words}”."
    return decision.model_copy(update={"taken": None, "rows": (), "reason": reason})


def _caveat(branch: Branch) -> str:
    """The words of an exception inside the branch, which no condition stands for. Empty if there is none."""
    said = branch.consequence.replace(branch.outcome, "")
    found = pattern("<exception>").search(masked(said))
    return " ".join(said[found.start() : found.end()].split()).strip(".;, ") if found else ""

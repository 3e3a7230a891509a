"""A condition, and the branch that it guards."""

from nissist_kb.frozen import Frozen


class Condition(Frozen):
    """What must be true of a result for a branch to hold."""


class Branch(Frozen):
    """One outcome of a step and what the guide says of it."""

    outcome: str  # in the guide's words
    consequence: str = ""  # in the guide's words (Markdown), without its siblings'
    condition: Condition | None = None  # None: only a person can judge it

"""What the matcher concludes about a step's branches."""

from nissist_kb.frozen import Frozen


class Judgement(Frozen):
    holds: bool | None  # None: cannot tell
    evidence: str  # one plain sentence: "28 of 30 values are 0"


class Decision(Frozen):
    judgements: tuple[Judgement, ...] = ()  # one a branch, in the guide's order
    taken: int | None = None  # the one branch that surely holds
    reason: str = ""  # if none is taken: why, for the engineer
    ranking: tuple[int, ...] = ()  # every branch, the likeliest first
    rows: tuple[int, ...] = ()  # positions of the rows that made the taken branch hold

    @property
    def none_holds(self) -> bool:
        """Every branch was understood, and fails."""
        return all(judgement.holds is False for judgement in self.judgements)

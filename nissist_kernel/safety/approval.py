"""The one decision on whether a step may run."""

from dataclasses import dataclass

from nissist_kernel.record.events import Step


@dataclass(frozen=True)
class Grant:
    """One person's consent to one step, with exactly this code and this target. It is never stored."""

    step: str
    code: str | None
    target: str
    details: dict[str, str]
    by: str

    @classmethod
    def of(cls, step: Step, by: str) -> "Grant":
        return cls(step.id, step.code, step.clearance.target, step.clearance.details, by)

    def covers(self, step: Step) -> bool:
        return self == Grant.of(step, self.by)


def runs_unasked(step: Step) -> bool:
    clearance = step.clearance
    proved = clearance.read_only and clearance.configured and step.origin != "drafted"
    return proved and not (step.missing or step.by_hand or clearance.caution)


def may_run(step: Step, grant: Grant | None) -> bool:
    """`step` must have been cleared just now, since what is proved depends on the environment."""
    if step.code is None or step.missing:
        return False
    return runs_unasked(step) or (grant is not None and grant.covers(step))

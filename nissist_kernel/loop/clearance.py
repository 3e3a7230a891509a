"""Work out what a step would do, to what, and whether that is what the incident is about."""

import re
from datetime import datetime

from nissist_kernel.agents.post_processor import faults, left_unfilled
from nissist_kernel.engines.result import Request
from nissist_kernel.loop.remedy import open_choice
from nissist_kernel.loop.world import World
from nissist_kernel.record.events import Clearance, Resumed, Settled, Step
from nissist_kernel.record.record import Record

# A part of the target that stays the same for a whole incident, and the labels of an alert that may name it.
PINNED = {
    "context": ("context", "kubecontext", "cluster", "clustername"),
    "subscription": ("subscription", "subscriptionid", "subscriptionname"),
    "environment": ("environment", "env"),
}
TO_REPLACE = re.compile(r"(?im)^[ \t]*([^#\n]*=.*?)[ \t]+(?:#|//) *replace (?:\w+ )?with\b")


def request_for(step: Step, now: datetime) -> Request:
    return Request(
        language=step.language,
        code=step.code or "",
        read_only=step.clearance.read_only,
        now=step.clock or now,
        connection=step.connection,
        place=step.place,
        values={value.name: value.value for value in step.values if value.value is not None},
    )


def cleared(step: Step, record: Record, world: World) -> Step:
    if step.code is None:
        return step
    request, engines = request_for(step, world.now), world.engines
    proof, target = engines.prove(request), engines.target(request)
    clearance = Clearance(
        read_only=proof.read_only,
        risk=proof.reason,
        target=target.label,
        details=target.details,
        configured=target.approved or _was_approved(target.details, record),
        caution=_wrong_target(target.details, record)
        or _left_unfilled(step, world)
        or _sample(step, world)
        or _undecided(step, record, world),
        handover=engines.unavailable(request),
    )
    return step.model_copy(update={"clearance": clearance, "faults": _faults(step, clearance, world)})


def _was_approved(details: dict[str, str], record: Record) -> bool:
    """Whether the engineer has, since this kernel took the incident up, let a wrapper go to this very place."""
    since = max((event.n for event in record.all(Resumed)), default=-1)
    approved = (s for s in record.steps if s.started and s.started.approved_by and s.started.n > since)
    return "wrapper" in details and any(step.clearance.details == details for step in approved)


def _faults(step: Step, clearance: Clearance, world: World) -> tuple[str, ...]:
    if step.missing:
        return ()
    is_checkable = step.language == "kusto" and clearance.configured and not clearance.handover
    return tuple(
        faults(step.language, step.code or "", world.schemas.at_hand(step.connection) if is_checkable else None)
    )


def _wrong_target(details: dict[str, str], record: Record) -> str:
    for part, labels in PINNED.items():
        if not (now := details.get(part)):
            continue
        ran = (step for step in reversed(record.steps) if step.ran and part in step.clearance.details)
        if last := next(ran, None):
            if (before := last.clearance.details[part]) != now:
                return f"The {part} has changed from {before} to {now} since step {last.number}."
            continue
        named = [v for f in record.facts if f.origin == "incident" and _bare(f.name) in labels for v in f.values]
        known = [_bare(value) for value in details.values()]
        if named and not any(_bare(name) in value for name in named for value in known):
            return f"The incident is about {named[-1]}, but this would run against the {part} {now}."
    return ""


def _left_unfilled(step: Step, world: World) -> str:
    if not step.edited:
        return ""
    missing = {value.name for value in step.values if value.value is None}
    left = left_unfilled(world.kb.node(step.node).action, missing, step.code or "")
    return f"The code still has the guide's {left} in it." if left else ""


def _sample(step: Step, world: World) -> str:
    """A line that the guide marks as one to replace, and that is still as the guide wrote it."""
    marked = None if step.missing or step.node not in world.kb else TO_REPLACE.finditer(step.code or "")
    left = next((line[1] for line in marked or () if line[0] in (world.kb.node(step.node).action.code or "")), "")
    return left and f"The guide says to replace `{left}` with your own value. Edit the cell first."


def _undecided(step: Step, record: Record, world: World) -> str:
    if step.edited or step.role != "mitigation" or step.node not in world.kb:
        return ""
    taken = [earlier.taken.label for earlier in record.steps if earlier.taken]
    return open_choice(world.kb.node(step.node), taken + [settled.fix.label for settled in record.all(Settled)])


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()

"""Pick an incident up where its record ends, though the kernel, the machine or the guides may have changed."""

from nissist_kb.errors import NissistError
from nissist_kernel.loop import branching, intake, proposal
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_kernel.record.outputs import Output
from nissist_kernel.record.record import Record, StepRecord
from nissist_widgets.markup import escape

UNKNOWN = "The kernel stopped while this step ran, so it may or may not have taken effect. Check before you repeat it."
GAPS = "Part of this incident's record is missing, as when a cell is deleted. More may have run than it shows."


def resume(record: Record, world: World) -> Record:
    """Stored code is never trusted: a step is made again from its guide. A model's draft stays, and needs a grant."""
    has_gaps = any(event.n > position for position, event in enumerate(record.events))
    record = record.then(ev.Resumed())
    return _pick_up(record.then(ev.Noticed(text=GAPS)) if has_gaps else record, world)


def _pick_up(record: Record, world: World) -> Record:
    if not record.steps or isinstance(record.head, ev.Concluded | ev.Resolved):
        return record
    step = record.steps[-1]
    if step.started and step.output is None:
        record = record.then(ev.Finished(step=step.id, output=Output(state="unknown", error=UNKNOWN)))
    if not proposal.is_current(step, world) or _menu_changed(record, world):
        return _ask_where(record, world, step)
    if record.pending and (step.succeeded or step.skipped):
        return branching.judge(record, world)
    return record if step.started else proposal.replan(record, world, keep_edit=step.origin == "drafted")


def reopen(record: Record, world: World) -> Record:
    """Back to where it stood when it was closed. The closing stays in the record."""
    heads = [event for event in record.events if isinstance(event, ev.Proposed | ev.Asked | ev.Concluded)]
    if not (isinstance(record.head, ev.Resolved) and heads):
        raise NissistError("This incident is not closed. Type %nissist to see where it stands.")
    record = record.then(ev.Noted(text="Reopened."))
    if isinstance(heads[-1], ev.Proposed) and record.steps[-1].succeeded and proposal.is_current(heads[-1].step, world):
        return branching.judge(record, world)
    return _pick_up(record.then(heads[-1].model_copy()), world)


def _menu_changed(record: Record, world: World) -> bool:
    if not (isinstance(record.head, ev.Asked) and record.head.about == "fix"):
        return False
    menu = dict(enumerate(world.kb.runbook(record.steps[-1].runbook).mitigations))
    offered = [(menu.get(choice.index), choice.label) for choice in record.choices if choice.index is not None]
    return any(fix is None or fix.outcome not in ("", label) for fix, label in offered)


def _ask_where(record: Record, world: World, step: StepRecord) -> Record:
    if step.runbook in world.kb:
        nodes = (node for node in map(world.kb.node, world.kb.runbook(step.runbook).nodes) if node.type == "step")
        choices = [ev.Choice(label=escape(node.intent), evidence=str(node.source), node=node.id) for node in nodes]
    else:
        choices = [intake.as_choice(world, hit.node) for hit in world.kb.search(step.guide, intake.RUNNERS_UP)]
    question = f"Step {step.number}, “{step.intent}”, is no longer in your guides as it was. Where do you carry on?"
    return record.then(ev.Asked(about="path", question=question, choices=tuple(choices)))

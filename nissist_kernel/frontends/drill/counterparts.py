"""Find a past incident's steps in today's guides."""

from collections.abc import Sequence

from nissist_kb.nodes import Node
from nissist_kernel.agents.clock import read_stamp
from nissist_kernel.loop.proposal import draft
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record
from nissist_kernel.record.values import Fact, Value
from nissist_widgets.markup import plain


def find_node(step: ev.Step, before: Record, world: World) -> Node | None:
    """A node's id changes with its code, heading or file, so whichever of those is left has to identify it."""
    if step.node in world.kb:
        return world.node(step.node)
    path = step.source.rpartition(":")[0]
    books = {book.id for book in world.kb.runbooks if book.source.path == path or book.title == step.guide}
    near = [node for node in world.kb.nodes if node.runbook in books and node.type == "step"]
    same_code = [node for node in near if step.code and same_words(redraft(step, node, before, world).code, step.code)]
    same_intent = [node for node in near if node.intent == step.intent]
    both = [node for node in same_code if node in same_intent]
    found = next((nodes[0] for nodes in (both, same_code, same_intent) if len(nodes) == 1), None)
    return found and world.node(found.id)


def redraft(step: ev.Step, node: Node, before: Record, world: World) -> ev.Step:
    """The step as today's node would give it, from what was known when it was proposed."""
    fresh = draft(before, world, node, step.why, step.repeats)
    then = {value.name: value.value for value in step.values if value.value is not None}
    lost = [value.name for value in fresh.values if value.name in then and _is_lost(value, then[value.name])]
    if lost:
        facts = tuple(Fact(name=name, values=(then[name],), origin="answer", step=step.number) for name in lost)
        fresh = draft(before.then(ev.Learned(facts=facts)), world, node, step.why, step.repeats)
    return fresh.model_copy(update={"id": step.id, "number": step.number})


def position_of(choice: ev.Choice, among: Sequence[ev.Choice]) -> int | None:
    """Where the choice with the same words stands now."""
    return next((at for at, other in enumerate(among) if same_words(plain(other.label), plain(choice.label))), None)


def same_words(one: str | None, other: str | None) -> bool:
    return (one or "").split() == (other or "").split()


def _is_lost(value: Value, then: str) -> bool:
    """Whether it came from what a replay does not have: a notebook variable, a setting, or the very second."""
    return value.value is None or (value.value != then and bool(read_stamp(value.value) and read_stamp(then)))

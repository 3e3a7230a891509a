"""What past incidents have to say about this one, and about each of its steps."""

from collections.abc import Iterator

from nissist_kb.nodes import Node
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_widgets.markup import code_block, escape, sentence


def remarks_on(world: World, node: Node) -> Iterator[ev.Choice]:
    if lesson := node.learned:
        where = ", ".join(map(str, filter(None, [lesson.source, lesson.date])))
        yield ev.Choice(label="Learned from", detail=escape(f"{lesson.title} ({where}): {lesson.reason}"))
        if lesson.replaced:
            is_code = lesson.replaces and world.kb.node(lesson.replaces).action.code
            yield ev.Choice(label="The guide says", detail=code_block(lesson.replaced) if is_code else lesson.replaced)
    if track_record := world.kb.track_record(node):
        yield ev.Choice(label="Track record", detail=sentence(track_record))


def similar_incidents(world: World, text: str) -> Iterator[ev.Choice]:
    for past in world.kb.similar(text):
        told = [f"Fixed by: {past.fix}" if past.fix else "", *(f"Did not help: {tried}" for tried in past.failed)]
        evidence = " · ".join(map(str, filter(None, [past.date, past.source])))
        yield ev.Choice(
            label=escape(past.title), detail="\n\n".join(map(escape, filter(None, told))), evidence=evidence
        )

"""What past incidents have to say about this one, and about each of its steps."""

from collections.abc import Iterator

from nissist_kb.history.library import has
from nissist_kb.nodes import Link, Node
from nissist_kernel.engines.result import Result
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_widgets.markup import code_block, escape, sentence

ROWS_READ = 1_000


def remarks_on(world: World, node: Node) -> Iterator[ev.Choice]:
    if lesson := node.learned:
        where = ", ".join(map(str, filter(None, [lesson.source, lesson.date])))
        yield ev.Choice(label="Learned from", detail=escape(f"{lesson.title} ({where}): {lesson.reason}"))
        if lesson.replaced:
            is_code = lesson.replaces and world.kb.node(lesson.replaces).action.code
            yield ev.Choice(label="The guide says", detail=code_block(lesson.replaced) if is_code else lesson.replaced)
    if track_record := world.kb.track_record(node):
        yield ev.Choice(label="Track record", detail=sentence(track_record))


def excepted(world: World, step: ev.Step, link: Link, rows: tuple[int, ...] | None) -> Link:
    """The branch that was taken, leading to a learned fix if this is the case of it that history knows better."""
    for change in world.kb.learned.changes:
        case = change.exception
        if case and (case.step, case.outcome) == (step.node, link.outcome):
            shown = _shown(world.results.get(step.id), rows)
            if any(has(text, case.value) for text in (shown, *(value.value or "" for value in step.values))):
                words = f"This is a case of `{case.value}`, which a past incident covers."
                return link.model_copy(
                    update={"target": change.node, "href": None, "intent": None, "consequence": words}
                )
    return link


def _shown(result: Result | None, rows: tuple[int, ...] | None) -> str:
    """The rows that made the branch hold, or what the step printed."""
    if result is None or not result.tables:
        return result.text if result else ""
    return (result.tables[0].iloc[list(rows)] if rows else result.tables[0]).head(ROWS_READ).to_csv(header=False)


def similar_incidents(world: World, text: str) -> Iterator[ev.Choice]:
    for past in world.kb.similar(text):
        told = [f"Fixed by: {past.fix}" if past.fix else "", *(f"Did not help: {tried}" for tried in past.failed)]
        evidence = " · ".join(map(str, filter(None, [past.date, past.source])))
        yield ev.Choice(
            label=escape(past.title), detail="\n\n".join(map(escape, filter(None, told))), evidence=evidence
        )

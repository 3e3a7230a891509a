"""Where else the engineer might go: the pages that a guide links to, and other guides that fit the incident."""

from collections.abc import Iterable

from nissist_kb.guides.references import local_href
from nissist_kb.guides.words import LINK
from nissist_kb.nodes import Link, Node
from nissist_kernel.agents.interpreter import interpret
from nissist_kernel.agents.selector import related
from nissist_kernel.loop import intake
from nissist_kernel.loop.world import World
from nissist_kernel.record import events as ev
from nissist_kernel.record.record import Record

OTHER_GUIDES, LINKS = 2, 4


def linked(record: Record, world: World, nodes: Iterable[Node]) -> list[ev.Choice]:
    """What the words of these nodes link to, if it is in the knowledge base and has not been visited."""
    seen = {step.node for step in record.steps}
    found: dict[str, ev.Choice] = {}
    for node in nodes:
        for words, url in LINK.findall(f"{node.action.text}\n\n{node.reading}"):
            href = local_href(url, node.source.path)
            target = world.kb.follow(node, Link(outcome="", href=href)) if href else None
            if target and target.id not in seen:
                found.setdefault(target.id, ev.Choice(label=words, evidence=str(target.source), node=target.id))
    return list(found.values())[:LINKS]


def elsewhere(record: Record, world: World, runbook_id: str) -> list[ev.Choice]:
    """For when the checks have run out."""
    visited = {step.runbook for step in record.steps}
    nodes = (*(step.node for step in record.steps), *world.kb.runbook(runbook_id).nodes)
    links = linked(record, world, (world.kb.node(node) for node in nodes if node in world.kb))
    hits = related(world.kb, interpret(record.reports[-1].text).query if record.reports else record.steps[-1].guide)
    known = {link.node for link in links}
    guides = [intake.as_choice(world, h.node) for h in hits if h.node.runbook not in visited and h.node.id not in known]
    return [
        *(link.model_copy(update={"label": f"The guide links to: {link.label}"}) for link in links),
        *(guide.model_copy(update={"label": f"Another guide: {guide.label}"}) for guide in guides[:OTHER_GUIDES]),
    ]

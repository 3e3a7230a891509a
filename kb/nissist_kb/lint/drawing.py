"""A guide as Nissist understood it: its five sections, and its flow drawn as text."""

import re
from collections.abc import Iterator
from typing import get_args

from nissist_kb.guides.words import plain, shorten
from nissist_kb.lint.steps import is_checkable
from nissist_kb.masking import mask
from nissist_kb.nodes import Guide, Link, Node, Runbook, Section


def draw(guide: Guide) -> str:
    steps = [node for node in guide.nodes if node.type == "step"]
    numbers = {node.id: f"[{number}]" for number, node in enumerate(steps, 1)}
    lines: list[str] = []
    for runbook in guide.runbooks:
        lines += _sections(runbook, [node for node in guide.nodes if node.runbook == runbook.id])
        lines += ["", f"Starts at {numbers.get(runbook.entry, 'its only answer')}"]
        for node in steps:
            if node.runbook == runbook.id:
                lines += ["", *_step(node, numbers)]
        if runbook.mitigations:
            lines += ["", "Mitigations, offered when the checks run out", *_arrows(runbook.mitigations, numbers)]
        lines.append("")
    # A guide must not be able to move the cursor or recolour the terminal.
    return mask(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n".join(lines)))


def _sections(runbook: Runbook, nodes: list[Node]) -> Iterator[str]:
    yield f"{runbook.title}  ({runbook.source})"
    if runbook.names:
        yield f"  {'alerts':12}{', '.join(runbook.names)}"
    for section in get_args(Section):
        entries = [node.intent for node in nodes if (node.type, section) == ("term", "terminology")]
        yield f"  {section:12}{'; '.join(dict.fromkeys([*runbook.sections.get(section, ()), *entries])) or '-'}"


def _step(node: Node, numbers: dict[str, str]) -> Iterator[str]:
    action = node.action
    tags = [action.language, "sibling check" if node.sibling else node.role, f"line {node.source.line}"]
    yield f"{numbers[node.id]} {node.intent}  ({', '.join(tags)})"
    details = {
        "runs": shorten(" ".join((action.code or "").split()), 90),
        "where": action.place,
        "needs": ", ".join(parameter.name for parameter in action.parameters),
    }
    yield from (f"    {name}: {words}" for name, words in details.items() if words)
    yield from _arrows(node.linker, numbers)


def _arrows(links: tuple[Link, ...], numbers: dict[str, str]) -> Iterator[str]:
    for link in links:
        outcome = shorten(plain(link.outcome), 70) or "next"
        asks = " (asks)" if link.outcome and not is_checkable(link.condition) else ""
        search = link.intent and f"search: {link.intent}"
        goal = numbers.get(link.target or "") or link.href or search or f"end: {shorten(plain(link.consequence), 70)}"
        yield f"    {'└' if link is links[-1] else '├'}─ {outcome}{asks} → {goal}"

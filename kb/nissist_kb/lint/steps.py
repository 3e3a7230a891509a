"""The criteria that a guide's steps are held to."""

import re
from collections.abc import Iterator

from nissist_kb.conditions.types import Condition
from nissist_kb.guides.references import find_references
from nissist_kb.guides.words import instructs, plain, shorten
from nissist_kb.lint.findings import Finding
from nissist_kb.masking import mask
from nissist_kb.nodes import Action, Guide, Node
from nissist_kb.syntax import kql_error

_STAND_INS = {"text": "x", "number": "1", "duration": "1h", "time": "2000-01-01"}


def check_steps(guide: Guide, linked: set[str]) -> Iterator[Finding]:
    """`linked` holds the nodes that links from other guides start at."""
    reached = reachable(guide, linked)
    with_menu = {runbook.id for runbook in guide.runbooks if runbook.mitigations}
    known: set[str] = set()
    if not any(node.action.code or node.type in ("faq", "term") or instructs(node.action.text) for node in guide.nodes):
        message = "It gives no query, command or instruction. Add one, or move the file out of the guides."
        yield Finding(path=guide.runbooks[0].source.path, line=1, rule="no-steps", message=message)
    for node in guide.nodes:
        if node.type != "step":
            continue
        problems = [*_code(node), *_branches(node), *_placeholders(node, known)]
        if node.id not in reached:
            problems.append(("unreachable", f"Nothing leads to {_quoted(node.intent)}. Point a branch at it."))
        if _lacks_reading(node, node.runbook in with_menu):
            problems.append(("no-reading", "Nothing says how to read the result. Add an 'If ..., ...' below it."))
        for rule, message in problems:
            yield Finding(path=node.source.path, line=node.source.line, rule=rule, message=mask(message))


def reachable(guide: Guide, linked: set[str]) -> set[str]:
    nodes = {node.id: node for node in guide.nodes}
    pending = [*linked, *(runbook.entry for runbook in guide.runbooks)]
    pending += [link.target for runbook in guide.runbooks for link in runbook.mitigations if link.target]
    reached = set()
    while pending:
        if (name := pending.pop()) in nodes and name not in reached:
            reached.add(name)
            pending += [link.target for link in nodes[name].linker if link.target]
    return reached


def is_checkable(condition: Condition | None) -> bool:
    return condition is not None and condition.kind != "unknown" and all(map(is_checkable, condition.parts))


def _quoted(words: str) -> str:
    return f'"{shorten(plain(words), 60)}"'


def _lacks_reading(node: Node, has_menu: bool) -> bool:
    if not node.action.code or node.role != "check" or node.branches or node.reading or node.supports or node.example:
        return False
    # In a chain, a result may be there to feed the next step. In a checklist each one has to be judged.
    feeds_the_next = node.onward is not None and not node.sibling
    says_what_to_see = re.search(r"\b(?:that|whether|if|should|look for)\b", node.action.text, re.I)
    return not feeds_the_next and not (has_menu and says_what_to_see and instructs(node.action.text, "finding"))


def _code(node: Node) -> Iterator[tuple[str, str]]:
    if node.action.language == "kusto" and (error := kql_error(_with_stand_ins(node.action))):
        yield "kql-syntax", f"The query does not parse ({error})."
    for parameter in node.action.parameters:
        start, end = parameter.spans[0]
        if parameter.kind == "time" and (node.action.code or "")[start:end] == parameter.example:
            yield "fixed-date", f"{parameter.example} will miss the next incident. Use ago() or a placeholder."
            break


def _with_stand_ins(action: Action) -> str:
    code = action.code or ""
    for (start, end), kind in sorted(((span, p.kind) for p in action.parameters for span in p.spans), reverse=True):
        is_bare_time = kind == "time" and not code[:start].rstrip().endswith(("(", '"', "'"))
        code = code[:start] + ("now()" if is_bare_time else _STAND_INS[kind]) + code[end:]
    return code


def _branches(node: Node) -> Iterator[tuple[str, str]]:
    for link in node.branches:
        if node.action.code and not is_checkable(link.condition):
            yield "needs-person", f"A person must judge {_quoted(link.outcome)}. Name a column and a value."
        if not (link.target or link.href):
            for reference in find_references(link.consequence, node.source.path):
                if reference.kind == "number":
                    yield (
                        "unclear-step",
                        f"{_quoted(link.outcome)} leads to step {reference.value}, and no one step has that number.",
                    )


def _placeholders(node: Node, known: set[str]) -> Iterator[tuple[str, str]]:
    """A column or flag of the same name explains a placeholder, here or in an earlier step. Each is reported once."""
    for parameter in node.action.parameters:
        name, column = _letters(parameter.name), _letters(parameter.column)
        is_told = parameter.description or parameter.example or parameter.default is not None
        is_named = column not in ("", "name", "id") and (
            column in name or name in column or name.removesuffix("name") in column
        )
        if not (is_told or is_named or name in known):
            yield "unexplained-placeholder", f"Nothing says what {_quoted(parameter.name)} is. Say where to find it."
        known.add(name)
    known.update(map(_letters, re.findall(r"\w+", f"{node.action.code} {node.example}")))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())

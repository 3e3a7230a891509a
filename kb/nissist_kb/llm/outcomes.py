"""One outcome as a model read it, checked against the page and made into a link. What fails raises ValueError."""

import zlib
from typing import Literal

from nissist_kb.conditions.taught import read_condition
from nissist_kb.conditions.tokens import tokenize
from nissist_kb.conditions.types import Condition
from nissist_kb.errors import NissistError
from nissist_kb.guides.parameters import find_parameters
from nissist_kb.guides.words import plain, shorten
from nissist_kb.llm.drafts import Draft
from nissist_kb.llm.guards import find_quote, has_command, numbers_are_from, says_the_same
from nissist_kb.llm.prompt import Reply
from nissist_kb.nodes import Action, Link, Node

_NOWHERE = Link(outcome="")


class Command(Reply):
    language: Literal["kusto", "bash", "powershell", "python", "sql", "promql"]
    code: str


class Outcome(Reply):
    outcome: list[str]
    consequence: str
    condition: str | None
    next_step: int | None
    command: Command | None
    next_task: str | None


def read_outcome(draft: Draft, node: Node, found: Outcome) -> tuple[Link, Node | None]:
    """The link and, if its consequence holds a command that is no step yet, that step. The rules' words are kept."""
    same = next((link for link in node.branches if says_the_same(link.outcome, " ".join(found.outcome))), None)
    link = same or Link(outcome=" and ".join(map(draft.quoted, found.outcome or [""])))
    known = next((old for old in (link, *node.branches) if says_the_same(old.consequence, found.consequence)), link)
    is_known = (same or known.consequence) and says_the_same(known.consequence, found.consequence)
    consequence = known.consequence if is_known else draft.quoted(found.consequence)
    way, added = _way(draft, found, known), None
    if found.command:
        step = _step_for(draft, node, found.command, consequence, way, known)
        way = Link(outcome="", target=step.id)
        added = None if step in draft.steps else step
    words = {"outcome": link.outcome, "consequence": consequence, "condition": link.condition, "title": link.title}
    return way.model_copy(update=words | {"model_condition": _condition(found, draft.page)}), added


def _way(draft: Draft, found: Outcome, before: Link) -> Link:
    """Where it leads. The rules' link serves if it goes there too, since it may have an address and values."""
    if found.next_step is not None:
        target = draft.step(found.next_step).id
        way = before if before.target == target else Link(outcome="", target=target)
    elif found.next_task:
        way = before if draft.leaves(before) else Link(outcome="", intent=draft.quoted(found.next_task))
    else:
        way = _NOWHERE
    return Link(outcome="", target=way.target, href=way.href, intent=way.intent, values=way.values)


def _step_for(draft: Draft, parent: Node, command: Command, words: str, way: Link, before: Link) -> Node:
    """The rules' step for a command serves, unless its words run on into another outcome's."""
    code = command.code.strip()
    written = next((s for s in draft.steps if s.id in (way.target, before.target) and s.action.code == code), None)
    if written and (written.branches or code not in words or find_quote(written.action.text or words, words)):
        return written
    goes_on = way != _NOWHERE and not (written and written.id == way.target)
    return new_step(draft, parent, command, words).model_copy(update={"linker": (way,) if goes_on else ()})


def new_step(draft: Draft, beside: Node, command: Command, words: str) -> Node:
    if (action := action_for(draft, command, words)) is None:
        raise ValueError(command.code)
    # What the guide says of where and how warily to run it must not be lost.
    like = next((step for step in draft.steps if step.action.code == action.code), beside)
    return Node(
        id=f"{beside.id}-{zlib.crc32(words.encode()):08x}",
        intent=shorten(plain(words)),
        action=action.model_copy(update={"place": like.action.place}),
        warnings=like.warnings,
        source=beside.source,
        runbook=beside.runbook,
        role="mitigation",
        by_model=("code",),
    )


def action_for(draft: Draft, command: Command, text: str) -> Action | None:
    code = command.code.strip()
    if not has_command(code, text):
        return None
    parameters = find_parameters(command.language, code, (text, draft.page))
    return Action(language=command.language, code=code, text=text, parameters=parameters)


def _condition(found: Outcome, page: str) -> Condition | None:
    """Its columns need not be on the page: one that the result lacks makes it "cannot tell"."""
    text = found.condition or ""
    try:
        condition = read_condition(text)
    except NissistError:
        return None
    terms = (term for claim in condition.claims for part in (claim, *claim.where) for term in part.terms)
    is_quoted = all(find_quote(term.text, page) for term in terms if term.kind not in ("hint", "column"))
    # 0 and 1 stand for "no" and "any". "Half" or "90%" may be written as a factor or as a share.
    spelt = (token.written for token in tokenize(" ".join(found.outcome)))
    figures = " ".join(f"{number * scale:f}" for number in spelt for scale in (1, 0.01, 100))
    if not is_quoted or not numbers_are_from(text, f"{page} 0 1 {figures}"):
        return None
    return condition.model_copy(update={"origin": "model"})

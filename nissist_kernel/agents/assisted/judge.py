"""Linker matching: which of the guide's outcomes the results show, asked twice with the choices in another order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from string import ascii_uppercase
from typing import Literal

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import find_quote, numbers_are_from
from nissist_kb.llm.prompt import Controlled, Prompt, Reply
from nissist_kb.nodes import Link, Node
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.assisted.exhibits import Citation, Exhibit

CITED_ON_CARD = 3
LONGEST_SUMMARY = 400


class Passage(Reply):
    outcome: str
    consequence: str
    next_step: int | None
    next_task: str | None


class Ballot(Controlled):
    reasoning: str
    choice: str | None
    passage: Passage | None
    citations: list[Citation]
    summary: str


PROMPT = Prompt(PROMPTS / "judge.md", Ballot)


@dataclass(frozen=True)
class Case:
    kind: Literal["branch", "fix"]
    incident: str
    now: datetime
    exhibits: Sequence[Exhibit]
    options: Sequence[Link]
    steps: Sequence[Node] = ()  # where an outcome that the rules did not list may lead
    earlier: Sequence[Exhibit] = ()  # results that an outcome may compare this one with
    certain: Sequence[bool | None] = ()  # for each option, what a plain test found. Never shown


@dataclass(frozen=True)
class Ruling:
    settled: bool = False
    link: Link | None = None  # None when settled: no outcome applies
    index: int | None = None  # None with a link: an outcome that the rules did not list
    evidence: str = ""
    summary: str = ""


Vote = tuple[int | None, Link | None]
Order = dict[str, int | None]  # each letter's option; None is "none of these"


def second_opinion(model: LanguageModel, case: Case, taken: int | None) -> bool | None:
    """Whether one reading, which is not told what was taken, comes to the same. None if it is not to be believed."""
    orders = _orders(case)[:1]
    ballots = _ballots(model, case, orders)
    if not ballots:
        return None
    try:
        _check_citations(case, ballots[0])
        if _abstains(ballots[0]):
            return False
        return _vote(case, ballots[0], orders[0]) == (taken, None if taken is None else case.options[taken])
    except ValueError as why:
        model.disbelieve(str(why))
        return None


def rule(model: LanguageModel, case: Case) -> Ruling:
    """Settled only if both readings pass their checks and agree."""
    orders = _orders(case)
    # With nothing listed there is mostly nothing to find, and one reading is enough to say so.
    is_idle = not case.options and second_opinion(model, case, None) is not False
    ballots = _ballots(model, case, orders[: 1 if is_idle else 2])
    summary = _summary(case, ballots)
    if len(ballots) < len(orders) or not ballots or any(map(_abstains, ballots)):
        return Ruling(summary=summary)
    try:
        index, link = _agreed(*(_vote(case, ballot, order) for ballot, order in zip(ballots, orders, strict=True)))
        _check_against_rules(case, index)
    except ValueError as why:
        model.disbelieve(str(why))
        return Ruling()
    cited = (f"{c.column} is {c.value}" if c.column else f"“{c.value}”" for c in ballots[0].citations[:CITED_ON_CARD])
    return Ruling(True, link, index, f"{summary} Cited: {'; '.join(cited)}".strip(), summary)


def _summary(case: Case, ballots: Sequence[Ballot]) -> str:
    """The first that is short and makes up no figure."""
    shown = [f"{each.text} {each.step.code} {each.step.reading}" for each in case.exhibits]
    source = "\n".join([*shown, *(option.outcome for option in case.options)])
    summaries = (ballot.summary for ballot in ballots if len(ballot.summary) <= LONGEST_SUMMARY)
    return next((summary for summary in summaries if numbers_are_from(summary, source)), "")


def _orders(case: Case) -> list[Order]:
    """Turning the list by one moves every choice, which reversing it does not."""
    order: list[int | None] = [*range(len(case.options)), None]
    turns = (order, order[-1:] + order[:-1]) if len(order) <= len(ascii_uppercase) else ()
    return [dict(zip(ascii_uppercase, turned, strict=False)) for turned in turns]


def _ballots(model: LanguageModel, case: Case, orders: Sequence[Order]) -> list[Ballot]:
    return model.ask_each(PROMPT, [{"case": case, "order": o, "reading": n} for n, o in enumerate(orders, 1)]) or []


def _abstains(ballot: Ballot) -> bool:
    return ballot.choice is None and ballot.passage is None


def _check_citations(case: Case, ballot: Ballot) -> None:
    shown = (*case.earlier, *case.exhibits)
    if not ballot.citations or not all(any(each.bears_out(cited) for each in shown) for cited in ballot.citations):
        raise ValueError("did not cite cells that are in the result")


def _vote(case: Case, ballot: Ballot, order: Order) -> Vote:
    """Raises ValueError with the reason to disbelieve it."""
    _check_citations(case, ballot)
    if ballot.choice is not None and ballot.choice not in order:
        raise ValueError("chose something that was not offered")
    index = order.get(ballot.choice or "")
    if index is None:
        return None, _unlisted(case, ballot.passage) if ballot.passage else None
    option = case.options[index]
    if ballot.passage is None:
        return index, option
    consequence = _quoted(ballot.passage.consequence, f"{option.outcome} {option.consequence}")
    return index, option.model_copy(update={"consequence": consequence})


def _unlisted(case: Case, passage: Passage) -> Link:
    said = [f"{option.outcome} {option.consequence}" for option in case.options]
    for step in (exhibit.step for exhibit in case.exhibits):
        said += [step.reading, step.text, *(f"{branch.label} {branch.detail}" for branch in step.branches)]
    outcome, consequence = (_quoted(words, "\n\n".join(said)) for words in (passage.outcome, passage.consequence))
    if passage.next_step is not None and not 1 <= passage.next_step <= len(case.steps):
        raise ValueError("named a step that is not in the guide")
    target = case.steps[passage.next_step - 1].id if passage.next_step else None
    intent = None if target else find_quote(passage.next_task or "", consequence)
    return Link(outcome=outcome, consequence=consequence, target=target, intent=intent)


def _quoted(words: str, source: str) -> str:
    if (found := find_quote(words, source)) is None:
        raise ValueError("quoted words that are not in the guide")
    return found


def _agreed(first: Vote, second: Vote) -> Vote:
    (index, link), (other_index, other) = first, second
    if index == other_index and link and other and link.target == other.target:
        shorter, longer = sorted((link, other), key=lambda one: len(one.consequence))
        if find_quote(shorter.consequence, longer.consequence) or shorter == longer:
            return index, longer
    if first != second:
        raise ValueError("changed its mind when the choices were reordered")
    return first


def _check_against_rules(case: Case, index: int | None) -> None:
    """The rules may misread prose, but not a plain comparison or a condition that the team taught."""
    found = dict(enumerate(case.certain))
    is_contradicted = any(found.values()) if index is None else found.get(index) is False
    if is_contradicted:
        raise ValueError("contradicted a comparison that the rules had made")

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
from nissist_kernel.matching.decision import Decision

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
    rules: Decision  # never shown, so that the model's word is its own
    steps: Sequence[Node] = ()  # where an outcome that the rules did not list may lead
    earlier: Sequence[Exhibit] = ()  # results that an outcome may compare this one with


@dataclass(frozen=True)
class Ruling:
    settled: bool = False
    link: Link | None = None  # None when settled: no outcome applies
    index: int | None = None  # None with a link: an outcome that the rules did not list
    evidence: str = ""
    summary: str = ""


def rule(model: LanguageModel, case: Case) -> Ruling:
    if len(case.options) >= len(ascii_uppercase):
        return Ruling()
    # None is "none of these". Turning the list by one moves every choice, which reversing it does not.
    order: list[int | None] = [*range(len(case.options)), None]
    orders = [dict(zip(ascii_uppercase, turned, strict=False)) for turned in (order, order[-1:] + order[:-1])]
    ballots = model.ask_each(PROMPT, [{"case": case, "order": o, "reading": n} for n, o in enumerate(orders, 1)])
    if ballots is None:
        return Ruling()
    shown = "\n".join(f"{e.text} {e.step.code} {e.step.reading}" for e in case.exhibits)
    shown += " ".join(option.outcome for option in case.options)
    summaries = (b.summary for b in ballots if len(b.summary) <= LONGEST_SUMMARY and numbers_are_from(b.summary, shown))
    unsettled = Ruling(summary=next(summaries, ""))
    if any(ballot.choice is None and ballot.passage is None for ballot in ballots):
        return unsettled
    try:
        index, link = _agreed(*(_vote(case, ballot, order) for ballot, order in zip(ballots, orders, strict=True)))
        _check_against_rules(case, index)
    except ValueError as why:
        model.disbelieve(str(why))
        return Ruling()
    cited = (f"{c.column} is {c.value}" if c.column else f"“{c.value}”" for c in ballots[0].citations[:CITED_ON_CARD])
    return Ruling(True, link, index, f"{unsettled.summary} Cited: {'; '.join(cited)}".strip(), unsettled.summary)


Vote = tuple[int | None, Link | None]


def _vote(case: Case, ballot: Ballot, order: dict[str, int | None]) -> Vote:
    """Raises ValueError with the reason to disbelieve it."""
    borne_out = (
        any(exhibit.bears_out(cited) for exhibit in (*case.earlier, *case.exhibits)) for cited in ballot.citations
    )
    if not ballot.citations or not all(borne_out):
        raise ValueError("did not cite cells that are in the result")
    if ballot.choice is not None and ballot.choice not in order:
        raise ValueError("chose something that was not offered")
    index = order.get(ballot.choice or "")
    if ballot.passage is None:
        return index, None if index is None else case.options[index]
    said = [f"{option.outcome} {option.consequence}" for option in case.options]
    if index is None:
        for step in (exhibit.step for exhibit in case.exhibits):
            said += [step.reading, step.text, *(f"{branch.label} {branch.detail}" for branch in step.branches)]
    source = "\n\n".join(said) if index is None else said[index]
    outcome, consequence = (find_quote(q, source) for q in (ballot.passage.outcome, ballot.passage.consequence))
    if not consequence or (index is None and not outcome):
        raise ValueError("quoted words that are not in the guide")
    if index is not None:
        return index, case.options[index].model_copy(update={"consequence": consequence})
    following = ballot.passage.next_step
    if following is not None and not 1 <= following <= len(case.steps):
        raise ValueError("named a step that is not in the guide")
    target = case.steps[following - 1].id if following else None
    intent = None if target else find_quote(ballot.passage.next_task or "", consequence)
    return None, Link(outcome=outcome or "", consequence=consequence, target=target, intent=intent)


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
    """The rules may misread prose, but not a comparison of numbers or a condition that the team taught."""
    for at, (option, judgement) in enumerate(zip(case.options, case.rules.judgements, strict=False)):
        condition = option.condition
        is_exact = condition and (condition.origin == "taught" or any(claim.bounds for claim in condition.claims))
        denied = at == index and judgement.holds is False
        if is_exact and (denied or (index is None and judgement.holds)):
            raise ValueError("contradicted a comparison that the rules had made")

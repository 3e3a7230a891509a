"""Linker matching: which of the guide's outcomes the results show, asked twice with the choices in another order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from string import ascii_uppercase
from typing import Literal, NamedTuple

from nissist_kb.llm.client import LanguageModel
from nissist_kb.llm.guards import is_passage, numbers_are_from, overlap
from nissist_kb.llm.prompt import Controlled, Prompt
from nissist_kb.nodes import Link
from nissist_kernel.agents.assisted import PROMPTS
from nissist_kernel.agents.assisted.exhibits import Citation, Exhibit
from nissist_kernel.agents.assisted.passages import Page, Passage, Quotation

CITED_ON_CARD = 3
LONGEST_SUMMARY = 400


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
    page: Page
    exhibits: Sequence[Exhibit]
    options: Sequence[Link]
    question: str = ""  # the words of a step that has no code, and so no result of its own
    earlier: Sequence[Exhibit] = ()  # results that an outcome may compare this one with
    certain: Sequence[bool | None] = ()  # for each option, what a plain test found. Never shown


@dataclass(frozen=True)
class Ruling:
    settled: bool = False
    link: Link | None = None  # None when settled: no outcome applies
    index: int | None = None  # None with a link: an outcome that the rules did not list
    evidence: str = ""
    summary: str = ""


class Vote(NamedTuple):
    option: int | None
    link: Link | None

    @property
    def is_quoted(self) -> bool:
        return isinstance(self.link, Quotation)


Order = dict[str, int | None]  # each letter's option; None is "none of these"


def second_opinion(model: LanguageModel, case: Case, expected: Link | None) -> bool | None:
    """Whether one reading, which is not told what is expected, comes to the same. None if it is not to be believed."""
    orders = _orders(case)[:1]
    ballots = _ballots(model, case, orders)
    if not ballots:
        return None
    try:
        _check_citations(case, ballots[0])
        if _abstains(ballots[0]):
            return not case.options
        link = _vote(case, ballots[0], orders[0]).link
    except ValueError as why:
        model.disbelieve(str(why))
        return None
    if case.options or link is None:
        return link == expected
    # Words that are much less than the step's own leave other cases out, which takes a second reading.
    step = next((step for step in case.page.steps if expected and step.id == expected.target == link.target), None)
    return step is not None and 2 * len(link.consequence) > len(step.action.text)


def rule(model: LanguageModel, case: Case, onward: Link | None = None) -> Ruling:
    """Settled only if both readings pass their checks and agree.

    With nothing listed there is mostly nothing to find but the way `onward`, and a question is mostly for a person.
    One reading is enough to say either.
    """
    orders = _orders(case)
    is_idle = not case.options and second_opinion(model, case, onward) is not False
    is_idle = is_idle or (bool(case.question) and all(map(_abstains, _ballots(model, case, orders[:1]))))
    ballots = _ballots(model, case, orders[: 1 if is_idle else 2])
    summary = _summary(case, ballots)
    if len(ballots) < len(orders) or not ballots or any(map(_abstains, ballots)):
        return Ruling(summary=summary)
    try:
        vote = _agreed(case, *(_vote(case, ballot, order) for ballot, order in zip(ballots, orders, strict=True)))
        _check_against_rules(case, vote.option)
    except ValueError as why:
        model.disbelieve(str(why))
        return Ruling()
    cited = (f"{c.column} is {c.value}" if c.column else f"“{c.value}”" for c in ballots[0].citations[:CITED_ON_CARD])
    return Ruling(True, vote.link, vote.option, f"{summary} Cited: {'; '.join(cited)}".strip(), summary)


def _summary(case: Case, ballots: Sequence[Ballot]) -> str:
    """The first that is short and makes up no figure."""
    shown = [f"{each.text} {each.step.code} {each.step.reading}" for each in case.exhibits]
    source = "\n".join([*shown, case.incident, *(option.outcome for option in case.options)])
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
    """The incident's words may be cited too, but alone they settle only a question."""
    shown = (*case.earlier, *case.exhibits)
    cells = [
        cited for cited in ballot.citations if cited.line != "incident" or not is_passage(cited.value, case.incident)
    ]
    is_cited = cells or (ballot.citations and case.question)
    if not is_cited or not all(any(each.bears_out(cited) for each in shown) for cited in cells):
        raise ValueError("did not cite cells that are in the result")


def _vote(case: Case, ballot: Ballot, order: Order) -> Vote:
    """Raises ValueError with the reason to disbelieve it."""
    _check_citations(case, ballot)
    if ballot.choice is not None and ballot.choice not in order:
        raise ValueError("chose something that was not offered")
    index = order.get(ballot.choice or "")
    option = None if index is None else case.options[index]
    is_lesson = case.kind == "branch" and any(each.step.origin == "learned" for each in case.exhibits)
    if ballot.passage is None or (option and (is_lesson or case.page.is_learned(option))):
        return Vote(index, option)
    said = [f"{each.outcome} {each.consequence}" for each in case.options]
    said += [words for each in case.exhibits for words in (each.step.text, each.step.reading)]
    return Vote(index, case.page.link_for(ballot.passage, option, said))


def _agreed(case: Case, *votes: Vote) -> Vote:
    """Where one reading takes a choice whole and the other only a passage of it, both stand behind the passage."""
    first, second = sorted(votes, key=lambda vote: (vote.is_quoted, len(vote.link.consequence) if vote.link else 0))
    if first == second:
        return first
    if first.link and second.link and second.is_quoted:
        if not first.is_quoted and first.option == second.option:
            return second
        is_one_case = first.option == second.option or None in (first.option, second.option)
        if is_one_case and overlap(first.link.consequence, second.link.consequence):
            if not first.is_quoted:
                return first
            if link := case.page.common_way(second.link, first.link):
                return second._replace(link=link)
    raise ValueError("changed its mind when the choices were reordered")


def _check_against_rules(case: Case, index: int | None) -> None:
    """The rules may misread prose, but not a plain comparison or a condition that the team taught."""
    found = dict(enumerate(case.certain))
    is_contradicted = any(found.values()) if index is None else found.get(index) is False
    if is_contradicted:
        raise ValueError("contradicted a comparison that the rules had made")

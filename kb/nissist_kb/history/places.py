"""Where in a guide a fix belongs: at a branch, at one case of a branch, or at an outcome that has no branch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nissist_kb.guides.parameters import find_parameters
from nissist_kb.guides.words import CODE_SPAN, content_words, plain
from nissist_kb.history.commands import signature, span_language
from nissist_kb.history.cues import ends_with
from nissist_kb.history.findings import limiting_value, new_value, when_it_applies
from nissist_kb.history.incidents import Attempt, PastIncident
from nissist_kb.history.library import CODE_LIKE, Book, has, tested_value
from nissist_kb.history.values import Values
from nissist_kb.nodes import Action, Link, Node

RETOLD = 0.6  # the share of the words of a branch's advice that one sentence has, if it speaks of that advice
FEW_WORDS, MANY_WORDS = 3, 5  # the least that will do, and what always does


@dataclass(frozen=True)
class Place:
    step: Node
    link: Link  # the branch itself or, for a gap, a sibling whose wording the new branch takes
    value: str
    only: str = ""  # a second value, if the fix is for just that case of the branch

    @property
    def tested(self) -> str:
        return tested_value(self.step, self.link)

    @property
    def advice(self) -> Action:
        """What the branch's own words say to do."""
        words = self.link.consequence
        commands = ((span_language(span[2], words[: span.start()]), span[2]) for span in CODE_SPAN.finditer(words))
        language, code = next((command for command in commands if command[0]), ("", ""))
        if not code:
            return Action(text=words)
        return Action(language=language, code=code, parameters=find_parameters(language, code))

    @property
    def is_gap(self) -> bool:
        return self.value != self.tested

    @property
    def outcome(self) -> str:
        if not self.is_gap:
            return f"{self.link.outcome}, with `{self.only}`" if self.only else self.link.outcome
        before, _, after = self.link.outcome.rpartition(self.tested)
        is_bare_phrase = " " in self.value and not before.endswith(("`", '"'))
        return f"{before}`{self.value}`{after}" if is_bare_phrase else f"{before}{self.value}{after}"


@dataclass(frozen=True)
class Case:
    """An incident beside the runbook that it belongs to, if any."""

    incident: PastIncident
    book: Book | None

    @cached_property
    def values(self) -> Values:
        return Values(self.incident, self.book.steps, self.book.values) if self.book else Values(self.incident)

    def locate(self, fix: Attempt) -> Place | None:
        """The one place that the incident points at most. None if it points at none, or at two alike."""
        return self._gap(fix) or self._one_case(fix) or self._retold() or self._branch(fix)

    def _one_case(self, fix: Attempt) -> Place | None:
        """The branch that the fix amends for just one value: the one named, or whose advice the story echoes."""
        if self.book is None:
            return None
        limits = {step.id: limiting_value(self.incident, fix, step, self.book) for step in self.book.steps}
        places = [replace(place, only=limits[place.step.id]) for place in self._places() if limits[place.step.id]]
        story = content_words(self.incident.prose.replace(fix.lead.rpartition("\n")[2], when_it_applies(fix)))
        named = [(_weight(self.incident, fix, place), place) for place in places if place.value]
        # Only a fix can be amended, and not a branch that leads on to more checks.
        ends = [place for place in places if not (then := self.book.step(place.link.target)) or then.role != "check"]
        return _best(named) or _best([(_echo(story, place.link), place) for place in ends])

    def _gap(self, fix: Attempt) -> Place | None:
        if self.book is None:
            return None
        found = [(new_value(self.incident, fix, step, self.book), step) for step in self.book.steps]
        return _best(
            [
                ((weight, -step.source.line), Place(step, _model_for_a_branch(step), value))
                for (weight, value), step in found
                if value and value not in self.values.names
            ]
        )

    def _branch(self, fix: Attempt) -> Place | None:
        return _best([(_weight(self.incident, fix, place), place) for place in self._places() if place.value])

    def _retold(self) -> Place | None:
        """The branch whose advice, which is no step of its own, the incident repeats."""
        told = [content_words(sentence) for sentence in self.incident.sentences]
        ranked = []
        for place in self._places():
            advice = content_words(plain(place.link.consequence))
            shared = max((len(advice & words) for words in told), default=0)
            is_retold = shared >= MANY_WORDS or shared >= max(FEW_WORDS, RETOLD * len(advice))
            is_run = place.advice.code and has(self.incident.prose, " ".join(signature(place.advice)))
            if not (place.link.target or place.link.href) and (is_run or is_retold):
                ranked.append(((shared,), place))
        return _best(ranked)

    def _places(self) -> Iterator[Place]:
        for step in self.book.steps if self.book else ():
            yield from (Place(step, link, tested_value(step, link)) for link in step.branches)


def _best(ranked: Sequence[tuple[tuple[int, ...], Place]]) -> Place | None:
    most = max((weight for weight, _ in ranked), default=())
    best = [place for weight, place in ranked if weight == most]
    return best[0] if len(best) == 1 and any(most) else None


def _echo(story: frozenset[str], link: Link) -> tuple[int, ...]:
    """How many words of a branch's advice the story has, and how many of its outcome."""
    outcome = content_words(plain(link.outcome))
    return len(story & content_words(plain(link.consequence)) - outcome), len(story & outcome)


def _model_for_a_branch(step: Node) -> Link:
    return next(link for link in reversed(step.branches) if tested_value(step, link))


def _weight(incident: PastIncident, fix: Attempt, place: Place) -> tuple[int, ...]:
    """Its own sentence says most about when a fix applies, then the words before it, then the title.

    Of two values that count the same, the one further along the guide is where the incident ended.
    """

    def count(text: str) -> int:
        told = re.finditer(rf"(?<![\w-]){re.escape(place.value)}(?![^\Ws]|-)", text, re.I)
        return sum(not ends_with("denial", text[: found.start()]) for found in told)

    is_distinct = CODE_LIKE.fullmatch(place.value) or f"`{place.value}`" in incident.prose
    lead = [min(1, count(text)) for text in (fix.lead.rpartition("\n")[2], fix.lead, incident.title)]
    total = count(incident.prose)
    weight = (*lead, total if is_distinct or total > 1 else 0)
    return (*weight, place.step.source.line) if any(weight) and has(incident.prose, place.value) else ()

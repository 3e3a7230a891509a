"""Where in a guide a fix belongs: at one of its branches, or at an outcome that it has no branch for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from nissist_kb.guides.explanations import name_words
from nissist_kb.guides.words import content_words
from nissist_kb.history.cues import ends_with
from nissist_kb.history.incidents import Attempt, PastIncident
from nissist_kb.history.library import CODE_LIKE, Book, has, tested_value
from nissist_kb.history.values import Values, is_common, without_commands
from nissist_kb.nodes import Link, Node

NEAR = 45  # characters between a value and the word that says what it is a value of
_STATED = re.compile(r"\b\w+(?: (?:is|was|were)(?: mostly)? | ?[=:] ?)$|\bmostly $")
_POINTED_AT = re.compile(r"(?:`|\b(?:mostly|mainly|all|see|says?|shows?) |(?:^|\n)[Ff]or )$")
_COLUMNS = re.compile(r"\bby ([\w, ]+)|\| *(?:project|distinct) ([\w, ]+)")


@dataclass(frozen=True)
class Place:
    step: Node
    link: Link  # the branch itself or, for a gap, a sibling whose wording the new branch takes
    value: str

    @property
    def is_gap(self) -> bool:
        return self.value != tested_value(self.link)

    @property
    def outcome(self) -> str:
        if not self.is_gap:
            return self.link.outcome
        before, _, after = self.link.outcome.rpartition(tested_value(self.link))
        return f"{before}{self.value}{after}"


@dataclass(frozen=True)
class Case:
    """An incident beside the runbook that it belongs to, if any."""

    incident: PastIncident
    book: Book | None

    @cached_property
    def values(self) -> Values:
        return Values(self.incident, self.book.steps, self.book.values) if self.book else Values(self.incident)

    @cached_property
    def _places(self) -> list[Place]:
        found = (p for step in self.book.steps for p in _places(self.incident, step, self.book)) if self.book else ()
        return [place for place in found if place.value not in self.values.names]

    def locate(self, fix: Attempt) -> Place | None:
        """The one place that the incident points at most. None if it points at none, or at two alike."""
        ranked = sorted(((_weight(self.incident, fix, place), n) for n, place in enumerate(self._places)), reverse=True)
        if not ranked or not any(ranked[0][0]) or (len(ranked) > 1 and ranked[0][0] == ranked[1][0]):
            return None
        return self._places[ranked[0][1]]


def _places(incident: PastIncident, step: Node, book: Book) -> Iterator[Place]:
    links = [link for link in step.branches if tested_value(link)]
    yield from (Place(step, link, tested_value(link)) for link in links if has(incident.prose, tested_value(link)))
    for value in _new_values(incident, step, links) if links else ():
        if not has(book.runbook.text, value):
            yield Place(step, links[-1], value)


def _new_values(incident: PastIncident, step: Node, links: list[Link]) -> list[str]:
    """Words that look like the values of the step's branches, and are told as the same kind of thing."""
    known = [tested_value(link) for link in links]
    columns = " ".join(name for found in _COLUMNS.findall(step.action.code or "") for name in found)
    described = " ".join(link.outcome.replace(value, "") for link, value in zip(links, known, strict=True))
    subject = content_words(f"{described} {' '.join(name_words(columns))} {columns}") - {"top", "id"}
    styles, families = set(map(_style, known)), set(map(_prefix, known)) - {""}
    text = without_commands(incident.prose)

    def is_value(token: re.Match[str]) -> bool:
        before, after = text[max(0, token.start() - NEAR) : token.start()], text[token.end() : token.end() + NEAR // 3]
        style = _style(token[0])
        if families:
            return _prefix(token[0]) in families
        if style == "word" and not before.endswith("`"):
            stated = _STATED.search(before) if "word" in styles else None
            return bool(stated and content_words(stated[0]) & subject)
        if style in styles - {"word"} and _POINTED_AT.search(before):
            return True
        near = content_words(before.rpartition("\n")[2] + " " + after.partition("\n")[0])
        return style != "name" and (style in styles or before.endswith(("`", '"'))) and bool(near & subject)

    found = dict.fromkeys(token[0] for token in re.finditer(r"[A-Za-z](?:[\w-]*\w)?", text) if is_value(token))
    return [value for value in found if not is_common(value) and not has(step.action.code or "", value)]


def _prefix(value: str) -> str:
    """What the codes of one family share, as KW-1102 and KW-2207 do."""
    found = re.fullmatch(r"([A-Z][A-Za-z]*[-_]?)\d+", value)
    return found[1] if found else ""


def _style(value: str) -> str:
    if re.fullmatch(r"[a-z]+(?:-\w+)*-\w*\d[\w-]*|[A-Z]+-\d+", value):
        return "name"
    if not CODE_LIKE.fullmatch(value):
        return "word"
    return "snake" if "_" in value or value.islower() else "camel"


def _weight(incident: PastIncident, fix: Attempt, place: Place) -> tuple[int, ...]:
    """Its own sentence says most about when a fix applies, then the words before it, then the title."""

    def count(text: str) -> int:
        told = re.finditer(rf"(?<![\w-]){re.escape(place.value)}(?![\w-])", text, re.I)
        return sum(not ends_with("denial", text[: found.start()]) for found in told)

    is_distinct = CODE_LIKE.fullmatch(place.value) or place.is_gap or f"`{place.value}`" in incident.prose
    lead = [min(1, count(text)) for text in (fix.lead.rpartition("\n")[2], fix.lead, incident.title)]
    total = count(incident.prose)
    return (*lead, total if is_distinct or total > 1 else 0)

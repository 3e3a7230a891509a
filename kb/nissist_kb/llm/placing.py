"""A fix that a model placed in a guide, as a proposal for the enhancer. The place is found again by its words."""

from nissist_kb.history.commands import shape
from nissist_kb.history.incidents import Attempt, PastIncident, Placing
from nissist_kb.history.library import Book, Library, tested_value
from nissist_kb.history.places import Case, Place
from nissist_kb.history.proposals import Proposal
from nissist_kb.llm.guards import overlap
from nissist_kb.nodes import LessonKind, Node


def placed(incident: PastIncident, fix: Attempt, library: Library) -> Proposal | None:
    """None if no model placed it, or the guide no longer has that place."""
    book = library.holding(fix.placing.step) if fix.placing else None
    if book is None or (at := fix.placing) is None:
        return None
    place = _branch(book, at) if at.advice else _gap(book, at)
    old = book.step(place.link.target) if place else next((s for s in book.steps if _says(s, at.advice)), None)
    if place is None and (old is None or at.only or fix.procedure):
        return None
    values = Case(incident, book).values
    actions = tuple(map(values.action, (*fix.before, fix.action)))
    is_beside = not at.advice or bool(at.only)
    if old and old.action.code and shape(old.action) == shape(actions[-1]) and not is_beside:
        return None
    kind: LessonKind = "check" if fix.procedure and at.advice else "branch" if is_beside else "replacement"
    procedure, old = values.words(fix.procedure), None if is_beside else old
    return Proposal(kind, (incident,), fix.line, actions, procedure, at.reason, book=book, place=place, old=old)


def _branch(book: Book, at: Placing) -> Place | None:
    """Of the branches that give the advice, the one for the outcome."""
    giving = [
        (step, link)
        for step in book.steps
        for link in step.branches
        if overlap(at.advice, link.consequence) or _says(book.step(link.target), at.advice)
    ]
    if not giving:
        return None
    step, link = max(giving, key=lambda pair: (overlap(at.outcome, pair[1].outcome), pair[0].id == at.step))
    return Place(step, link, tested_value(step, link), at.only)


def _gap(book: Book, at: Placing) -> Place | None:
    step = book.step(at.step)
    return Place(step, step.branches[0], at.outcome, worded=at.outcome) if step and step.branches else None


def _says(step: Node | None, advice: str) -> bool:
    return step is not None and overlap(advice, step.action.code or step.action.text)

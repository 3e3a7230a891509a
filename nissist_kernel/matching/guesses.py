"""A second, bolder reading of a condition that could not be checked as it stands, with a note of what it gave up."""

from collections.abc import Iterator
from dataclasses import dataclass

from nissist_kb.conditions.types import Bound, Claim, Condition, Term
from nissist_kb.conditions.vocabulary import is_state
from nissist_kernel.matching.bind import bind
from nissist_kernel.matching.binding import Binding
from nissist_kernel.matching.claims import check_claim
from nissist_kernel.matching.reread import as_threshold
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.verdict import CannotTell

_PLAINLY = {"high": Bound(op=">=", value=20), "low": Bound(op="<=", value=2)}  # of a count


@dataclass(frozen=True)
class Guess:
    condition: Condition | None
    liberties: frozenset[str] = frozenset()
    dropped: tuple[Term, ...] = ()  # the guide's words that were left aside


def guess(condition: Condition | None, views: list[Sheet], step: Step) -> Guess:
    """The condition itself, if it can be checked or nothing simpler can."""
    if not condition or condition.origin != "grammar":
        return Guess(condition)
    if condition.claim:
        return _of_claim(condition, condition.claim, views, step)
    parts = [guess(part, views, step) for part in condition.parts]
    kept = [part for part in parts if part.condition and _is_checkable(part.condition, views, step)] or parts
    lost = [
        term
        for part in parts
        if part not in kept and part.condition
        for claim in part.condition.claims
        for term in claim.nouns
    ]
    return Guess(
        condition.model_copy(update={"parts": tuple(part.condition for part in kept)}),
        frozenset({f"{condition.kind} clause"} if len(kept) < len(parts) else ()).union(
            *(part.liberties for part in kept)
        ),
        (*lost, *(term for part in kept for term in part.dropped)),
    )


def _is_checkable(condition: Condition, views: list[Sheet], step: Step) -> bool:
    """A clause that the data leaves open is still part of the test. One whose words mean nothing here is not."""
    verdicts = [check_claim(claim, views, step) for claim in condition.claims]
    return any(not verdict.unread and (verdict.holds or not verdict.loose) for verdict in verdicts)


def _of_claim(condition: Condition, claim: Claim, views: list[Sheet], step: Step) -> Guess:
    verdict = check_claim(claim, views, step)
    if verdict.sure or verdict.holds or not views[0].size:
        return Guess(condition)
    for liberty, simpler in _simpler(claim, views[0], step):
        if simpler != claim and check_claim(simpler, views, step).sure:
            dropped = tuple(term for term in claim.nouns if term not in simpler.terms)
            return Guess(condition.model_copy(update={"claim": simpler}), frozenset({liberty}), dropped)
    return Guess(condition)


def _simpler(claim: Claim, sheet: Sheet, step: Step) -> Iterator[tuple[str, Claim]]:
    """Ever bolder readings, each with the name of the liberty that it takes."""
    try:
        binding = bind(claim.terms, sheet, step, claim.measures)
    except CannotTell:
        return
    absent = [v.term for v in binding.values if not v.found and (claim.measures or not _is_a_value(v.term))]
    known = claim.but(terms=tuple(t for t in claim.terms if t not in binding.left + absent), vague=False)
    valued = any(value.term in known.terms for value in binding.values)
    if claim.measures or claim.window or valued:
        yield "words", known
    elif claim.quantifier or claim.tally or claim.level:
        yield "count" if binding.own else "rows", known
    if claim.bounds:
        known = known.but(relation=None, shape="", level="", window=None, change=False, per=0.0)
        yield "threshold", known
    elif claim.shape:
        known = known.but(relation=None, level="", quantifier="", aggregate="")
        yield "shape", known
    if claim.level in _PLAINLY and not claim.bounds:
        yield "level", known.but(level="", bounds=(_PLAINLY[claim.level],), quantifier=claim.quantifier or "most")
    if claim.quantifier == "all" and not (claim.measures or valued):
        yield "rows", known.but(quantifier="any")
    if claim.shape in ("even", "concentrated") and sheet.columns[0].is_text:
        yield "group", known.but(terms=(*known.terms, Term(text=sheet.columns[0].name)))
    if claim.relation and len(sheet.measures) == 2 and len(named := binding.best(binding.named(sheet.measures))) == 1:
        other = next(Term(text=column.name) for column in sheet.measures if column not in named)
        yield "other column", known.but(relation=claim.relation.model_copy(update={"other": (other,)}))
    yield from _on_the_only_measure(known, binding)
    if claim.measures and sheet.size > 1 and not (claim.quantifier or claim.tally or claim.shape):
        yield ("latest", known.but(aggregate="latest")) if sheet.clock else ("any", known.but(quantifier="any"))


def _on_the_only_measure(claim: Claim, binding: Binding) -> Iterator[tuple[str, Claim]]:
    sheet = binding.sheet
    counted = bool(claim.tally) and not claim.measures and sheet.size == 1
    columns = [column for column in sheet.measures if column.truths is None]
    columns = binding.best(columns) or columns
    if (claim.measures or counted) and len(columns) == 1 and not binding.contradicts(columns[0]):
        found = [value.term for value in binding.values if value.found]
        pinned = claim.but(terms=(Term(text=columns[0].name), *found))
        yield "column", as_threshold(pinned) if counted else pinned


def _is_a_value(term: Term) -> bool:
    return term.kind == "literal" or is_state(term.text)

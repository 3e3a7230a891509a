"""Read outcomes by their numbers alone, where the guide's own query gives one figure to hold them against."""

from collections.abc import Sequence

from nissist_kb.conditions.types import Claim, Condition, Term
from nissist_kb.conditions.vocabulary import is_state
from nissist_kernel.matching.columns import Column
from nissist_kernel.matching.naming import names_any
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.step import Step


def by_numbers(conditions: Sequence[Condition | None], sheet: Sheet, step: Step) -> list[Condition] | None:
    """The conditions as plain thresholds on that figure. None unless each of several is one threshold, or the rest."""
    figures = [column for column in sheet.measures if step.produces(column.name)]
    if sheet.kind != "table" or len(figures) != 1 or len(conditions) < 2:
        return None
    plain = [_threshold(condition, figures[0], sheet) for condition in conditions]
    return None if None in plain else [condition for condition in plain if condition]


def _threshold(condition: Condition | None, figure: Column, sheet: Sheet) -> Condition | None:
    if condition and condition.kind == "not":
        denied = _threshold(condition.parts[0], figure, sheet)
        return denied and condition.model_copy(update={"parts": (denied,)})
    if not (condition and condition.claim):
        return condition if condition and condition.kind == "otherwise" else None
    claim = condition.claim
    bounds = claim.bounds or claim.tally * (sheet.size == 1)
    counts_rows = sheet.size > 1 and any(t.text.endswith("s") and names_any(t.text, sheet.texts) for t in claim.nouns)
    if not bounds or (claim.bounds and claim.tally) or counts_rows or _says_more(claim, figure):
        return None
    return condition.model_copy(update={"claim": claim.but(terms=(Term(text=figure.name),), bounds=bounds, tally=())})


def _says_more(claim: Claim, figure: Column) -> bool:
    picks = (t for t in claim.nouns if t.kind == "literal" or is_state(t.text) or t.role == "scope")
    other = claim.relation or claim.shape or claim.window or claim.level
    unsided = any(bound.op == "==" and bound.value for bound in claim.bounds + claim.tally)  # a word may give the side
    return bool(other) or unsided or not all(names_any(term.text, [figure]) for term in picks)

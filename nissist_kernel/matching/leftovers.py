"""Most wrong turns come from words that played no part in the test. If any did not, the engineer decides."""

import re
from collections.abc import Iterator, Sequence

from nissist_kb.conditions.types import Branch, Claim, Condition
from nissist_kb.conditions.vocabulary import name_parts, stem
from nissist_kernel.matching.columns import Column
from nissist_kernel.matching.decision import Decision
from nissist_kernel.matching.naming import WHOLE, names_any, naming
from nissist_kernel.matching.quantify import UNIVERSAL
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.verdict import Verdict

_AGE = re.compile(r"^AGE\b|\bage of\b")
_NAMES_NOTHING = frozenset(["of", "is", "in", "at", "to", "on", "per", "last", "total", "count", "time", "max", "avg"])
_NESTED = re.compile(r"\band either\b", re.IGNORECASE)


def with_leftovers(
    decision: Decision, branches: Sequence[Branch], verdicts: Sequence[Verdict], sheet: Sheet
) -> Decision:
    """A taught condition has been vouched for."""
    taken = decision.taken
    if taken is None or ((condition := branches[taken].condition) and condition.origin == "taught"):
        return decision
    # Any time column yields an age, so there a word that was passed over may name quite another time.
    ages = [verdict for verdict in verdicts if verdict.skipped and _AGE.search(verdict.evidence)]
    doubts = (
        *(f"nothing in the result stands for “{' '.join(verdict.skipped)}”" for verdict in ages),
        *("it is not clear how its “and” and “or” nest" for _ in _NESTED.findall(branches[taken].outcome)),
        *_about_columns(branches, verdicts, sheet),
    )
    if not doubts:
        return decision
    return decision.model_copy(update={"taken": None, "rows": (), "reason": f"One branch fits, but {doubts[0]}."})


def _about_columns(branches: Sequence[Branch], verdicts: Sequence[Verdict], sheet: Sheet) -> Iterator[str]:
    evidence = " ".join(leaf.evidence for verdict in verdicts for leaf in verdict.leaves)
    used = [column.name for column in sheet.columns if column.name.lower() in evidence.lower()]
    if sheet.kind != "table" or not used:
        return
    if len(used) == 1 and any(_has_two_subjects(branch.condition) for branch in branches):
        yield f"the guide speaks of two quantities, and only {used[0]} was compared"
    claims = [claim for branch in branches if branch.condition for claim in branch.condition.claims]
    words = [
        term.text
        for claim in claims
        for term in claim.nouns
        if term.kind == "word" or names_any(term.text, sheet.columns, WHOLE)
    ]
    cells = [text for column in sheet.texts for text in column.texts[:50]]
    unaccounted = _stems(" ".join(words)) - _stems(" ".join(used + cells))
    # Other columns name the rows, and the guide may well mention those without testing them.
    testable = [column for column in sheet.columns[1:] if sheet.size == 1 or column in sheet.measures]
    for column in testable:
        is_weight = column.is_label or (
            column in sheet.measures and ("counted" in evidence or _is_a_base(column, claims))
        )
        if column.name not in used and not is_weight and _stems(column.name) & unaccounted:
            yield f"the guide seems to speak of {column.name} too, which was not checked"


def _is_a_base(column: Column, claims: list[Claim]) -> bool:
    """The requests of "5% of requests" and of "most requests"."""
    shares = [
        claim for claim in claims if claim.quantifier in UNIVERSAL or any(b.unit == "percent" for b in claim.tally)
    ]
    return any(naming(term.text, column) for claim in shares for term in claim.own if term.role != "predicate")


def _has_two_subjects(condition: Condition | None) -> bool:
    claims = [part.claim for part in condition.parts if part.claim and part.claim.bounds] if condition else []
    subjects = {frozenset(t.text for t in claim.nouns if t.role == "subject" and not t.inherited) for claim in claims}
    return len(subjects - {frozenset()}) > 1


def _stems(text: str) -> set[str]:
    return {stem(part) for part in name_parts(text) if len(part) > 1 and part not in _NAMES_NOTHING}

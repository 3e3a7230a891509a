"""Compile sibling outcomes into conditions."""

from collections.abc import Sequence

from nissist_kb.conditions.types import Claim, Condition, Term


def parse_outcomes(outcomes: Sequence[str], question: str = "") -> list[Condition | None]:
    """One condition for each outcome; None where only a person can judge it."""
    quoted = [outcome.split("`")[1::2] for outcome in outcomes]
    return [Condition(claim=Claim(terms=(Term(text=q[0], kind="literal"),))) if q else None for q in quoted]

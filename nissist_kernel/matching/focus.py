"""Find the rows that a guide's words point at: "take the pod with the most restarts"."""

import re

import numpy as np
import pandas as pd

from nissist_kb.conditions.compound import read_compound
from nissist_kb.conditions.passage import pieces
from nissist_kb.conditions.types import Claim
from nissist_kb.conditions.vocabulary import concepts, is_state, kind, pattern
from nissist_kernel.matching.bind import bind
from nissist_kernel.matching.binding import matching_rows
from nissist_kernel.matching.claims import check_on
from nissist_kernel.matching.columns import Mask
from nissist_kernel.matching.rows import leading_rows
from nissist_kernel.matching.sheets import Sheet, names, table_sheet
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.verdict import CannotTell


def pick_rows(words: str, table: pd.DataFrame) -> tuple[int, ...] | None:
    """The positions of the rows that the words pick out. None unless they clearly pick some, and always the same."""
    if table.empty:
        return None
    sheet = table_sheet(table)
    sentences = [words[piece.start : piece.end] for piece in pieces(words) if piece.kind == "sentence"]
    # What follows an "if" picks rows only when its branch is taken, and then the decision names them.
    plain = [sentence for sentence in sentences if not pattern(r"\b(?:if|unless|otherwise)\b").search(sentence)]
    # "The stuck one has READY below DESIRED" picks what "the one with READY below DESIRED" does.
    plain = [re.sub(r"^\W*the \w+ (\w+) (?:has|shows|is the one with) ", r"the \1 with ", s, flags=re.I) for s in plain]
    phrases = [
        re.sub(r"^(?:the )?(?:name|id|value) of ", "", found[0])
        for s in plain
        for found in pattern("<pointer>").finditer(s)
    ]
    picks = {tuple(np.flatnonzero(rows).tolist()) for phrase in phrases if (rows := _picked(phrase, sheet)) is not None}
    picks -= {()}
    return picks.pop() if len(picks) == 1 else None


def _picked(phrase: str, sheet: Sheet) -> Mask | None:
    compound = read_compound(phrase, names([sheet]))
    if len(compound.groups) != 1:
        return None
    rows = sheet.everything
    try:
        for draft in compound.drafts:
            found = _rows_of(draft.claim(), sheet)
            if found is None:
                return None
            rows = rows & found
    except CannotTell:
        return None
    return rows


def _rows_of(claim: Claim, sheet: Sheet) -> Mask | None:
    if claim.aggregate in ("max", "min", "top", "worst", "best", "latest", "first") and not claim.bounds:
        binding = bind(claim.terms, sheet, Step(), measuring=True)
        found = [value for value in binding.values if value.rows.any()]
        unnamed = binding.left + [
            value.term for value in binding.values if not is_state(value.term.text) or value.term.text.endswith("s")
        ]
        if any(concepts(term.text) & kind("measures") for term in unnamed):
            return None
        scope = matching_rows(found) if found else sheet.everything
        return leading_rows(claim.aggregate, binding, scope)
    verdict = check_on(claim.model_copy(update={"quantifier": "any", "tally": ()}), sheet, Step())
    return verdict.rows if verdict.holds and verdict.tests and not verdict.loose else None

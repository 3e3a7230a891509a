"""Of two outcomes, the second may only say that the first is not so, in words that no list has."""

import re
from collections.abc import Sequence

from nissist_kb.conditions.types import Condition
from nissist_kb.conditions.vocabulary import stem
from nissist_kernel.matching.naming import PART, names_any
from nissist_kernel.matching.sheets import Sheet
from nissist_kernel.matching.verdict import Verdict

_LEANS_ON_THE_FIRST = re.compile(r"(?:if|when|where) (?:it|they|there|we|the \w+ did)\b\D*", re.IGNORECASE)


def is_the_other_side(conditions: Sequence[Condition | None], verdicts: Sequence[Verdict], sheet: Sheet) -> bool:
    """Whether the first is a test that was understood, and the second brings no number, name or column of its own."""
    match conditions:
        case [Condition(claim=first), Condition(claim=second, origin="grammar", wording=wording)] if first and second:
            is_unread = verdicts[1].unread or (verdicts[1].loose and not verdicts[1].holds)
            shared = {stem(term.text) for term in first.terms}
            own = [term for term in second.nouns if stem(term.text) not in shared]
            is_new = any(term.kind == "literal" or names_any(term.text, sheet.columns, PART) for term in own)
            leans = bool(_LEANS_ON_THE_FIRST.fullmatch(wording)) and is_unread and not is_new
            return first.measures and verdicts[0].sure and leans
    return False

"""Suggest a condition to teach, for the branch that the engineer chose."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np

from nissist_kb.conditions.notation import read_condition
from nissist_kb.conditions.types import OPPOSITE, Claim
from nissist_kb.conditions.vocabulary import concepts
from nissist_kb.conditions.writing import write_name, write_quantity, write_text
from nissist_kb.errors import NissistError
from nissist_kb.nodes import Node
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.columns import Column
from nissist_kernel.matching.evaluate import check
from nissist_kernel.matching.naming import naming
from nissist_kernel.matching.sheets import Sheet, sheets
from nissist_kernel.matching.step import Step


def propose(node: Node, branch_index: int, result: Result, now: datetime | None = None) -> str:
    """A condition in the short form that is true of this result, as near to the branch's own words as can be."""
    views, step = sheets(result), Step((now or datetime.now(UTC)).timestamp())
    claims = [list(link.condition.claims) if link.condition else [] for link in node.branches]
    own = claims.pop(branch_index)
    others = [claim for sibling in claims for claim in sibling]
    columns = _by_likelihood(views, own or others, node)
    candidates = [
        *(text for claim in own for text in _from_claim(claim, columns, opposite=False)),
        *(text for claim in others for text in _from_claim(claim, columns, opposite=True)),
        *_from_result(views, columns),
    ]
    return next(
        (text for text in candidates if _holds(text, views, step)), "rows > 0" if views[-1].size else "rows == 0"
    )


def _holds(text: str, views: list[Sheet], step: Step) -> bool:
    try:
        verdict = check(read_condition(text), views, step)
    except NissistError:  # a name that the short form cannot spell
        return False
    return bool(verdict.holds) and not verdict.loose


def _by_likelihood(views: list[Sheet], claims: list[Claim], node: Node) -> list[Column]:
    """The columns, with those first that the branch, and then the step, speaks of."""
    columns = [column for sheet in views if sheet.kind != "lines" and sheet.size for column in sheet.columns][:40]
    words = [(term.text, 0.3 if term.inherited else 1) for claim in claims for term in claim.terms]
    words += [(word, 0.1) for word in f"{node.intent} {node.action.text}".split()]
    return sorted(columns, key=lambda column: -sum(weight * naming(word, column) for word, weight in words))


def _from_claim(claim: Claim, columns: list[Column], opposite: bool) -> Iterator[str]:
    """The guide's own numbers, shapes and values, tried on each column. A sibling's are tried the other way round."""
    measures = [column for column in columns if column.numbers is not None]
    for column in measures:
        name, several = write_name(column.name), len(column.series) > 1
        tests = []
        for bound in claim.bounds or claim.tally:
            op = OPPOSITE[bound.op] if opposite != claim.negated else bound.op
            unit = bound.unit if bound.unit == column.unit else ""
            quantity = write_quantity(bound.value if unit or bound.written is None else bound.written, unit)
            tests.append(f"{f'max({name})' if several else name} {op} {quantity}")
        if tests:
            yield (" or " if claim.either != opposite else " and ").join(tests)
        if claim.shape:
            yield "not " * (opposite != claim.negated) + f"{claim.shape}({name})"
    for term in (term for term in claim.terms if not term.inherited and term.kind != "hint" and not opposite):
        for column in (column for column in columns if column.is_text and not column.is_varied):
            value = next((text for text in column.texts if text.lower() == term.text.lower()), None)
            if value:
                yield _has(column, value, "all" if claim.quantifier == "all" else "any")
        if term.kind == "literal":
            yield f"contains({write_text(term.text)})"


def _from_result(views: list[Sheet], columns: list[Column]) -> Iterator[str]:
    """What stands out in the result itself, when the guide's words give nothing to go on."""
    states = [
        c for c in columns if c.is_text and c.concepts & {"status", "reason", "error"} and c.texts and not c.is_varied
    ]
    for column in states:
        rarest = int(np.argmin(np.bincount(column.codes[column.codes >= 0])))
        yield _has(column, column.texts[rarest], "all" if len(column.texts) == 1 else "any")
    for column in columns:
        if column.is_measure and column.numbers is not None and not np.isnan(column.numbers).any():
            name = write_name(column.name)
            peak = write_quantity(float(column.numbers.max()), column.unit)
            op = "==" if not column.numbers.any() else "<=" if concepts("free") & column.concepts else ">="
            yield f"{f'max({name})' if len(column.series) > 1 else name} {op} {peak}"
    if views[-1].kind == "lines" and views[-1].size:
        yield f"contains({write_text(views[-1].columns[0].text(views[-1].size - 1)[:60])})"


def _has(column: Column, value: str, quantifier: str) -> str:
    test = f"{write_name(column.name)} == {write_text(value)}"
    return f"{quantifier}({test})" if len(column.series) > 1 else test

"""Weigh a menu of fixes against everything that the checks found."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from nissist_kb.conditions.cues import is_order
from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.types import Condition
from nissist_kb.conditions.vocabulary import concepts, is_state, kind, name_parts, states, stem
from nissist_kb.guides.words import is_conditional
from nissist_kb.nodes import Link, Node
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.choose import choose
from nissist_kernel.matching.decision import Decision
from nissist_kernel.matching.evaluate import check
from nissist_kernel.matching.sheets import Sheet, sheets
from nissist_kernel.matching.signatures import named_in_complaints, point_at
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.verdict import Verdict

_SILENT = Verdict(False, "the checks do not settle this", loose=True)


def settle(options: Sequence[Link], findings: Sequence[tuple[Node, Result]], now: datetime) -> Decision:
    """Take an option if some check shows its condition to hold, none contradicts it, and no other option holds."""
    findings = [(node, result) for node, result in findings if result.state == "ok"]
    results = [(node, sheets(result)) for node, result in findings]
    conditions = [_condition(option) for option in options]
    verdicts = [
        _across(condition, bool(option.condition) or is_conditional(option.outcome), results, now)
        if condition
        else _SILENT
        for option, condition in zip(options, conditions, strict=True)
    ]
    for point in (point_at, named_in_complaints):
        if len(options) > 1 and not any(verdict.holds for verdict in verdicts):
            for at, evidence in point(options, findings).items():
                if verdicts[at].loose:
                    verdicts[at] = Verdict(True, evidence, tests=frozenset({str(at)}))
    return choose(verdicts, conditions).model_copy(update={"rows": ()})


def _condition(option: Link) -> Condition | None:
    """A heading such as "Restart the failed pods" names a fix, and says nothing of when it applies."""
    if option.condition and option.condition.origin != "grammar":
        return option.condition
    if not option.outcome or is_order(option.outcome):
        return None
    return parse_outcomes([option.outcome])[0]


def _across(condition: Condition, is_stated: bool, results: list[tuple[Node, list[Sheet]]], now: datetime) -> Verdict:
    """The option was not written for any one check, so only a named value or a measured test counts as evidence."""
    step = Step(now.timestamp())
    verdicts = [(node, check(condition, views, step)) for node, views in results if _is_in_point(node, condition)]
    telling = [(node, verdict) for node, verdict in verdicts if verdict.tests and not verdict.loose]
    is_measured = is_stated and _is_measured(condition)
    is_vague = any(claim.level for claim in condition.claims)  # "slow" fits some column or other
    held = [
        (node, verdict)
        for node, verdict in telling
        if verdict.holds
        and (verdict.quoted or (is_measured and not (is_vague and verdict.skipped)))
        and not _is_absence(verdict)
    ]
    denied = [verdict for _, verdict in telling if verdict.holds is False and verdict.edge]
    if held and denied:
        return Verdict(None, f"the checks disagree: {held[0][1].evidence}, but {denied[0].evidence}")
    if held:
        return replace(held[0][1], evidence=f"{held[0][1].evidence} in “{held[0][0].intent}”")
    return denied[0] if denied else _SILENT


def _is_in_point(node: Node, condition: Condition) -> bool:
    """A listing of pods is no evidence about nodes, even if it says which node each is on."""
    subjects = [term.text for claim in condition.claims for term in claim.own if term.role in ("subject", "counted")]
    listed = _things(name_parts(node.action.code or "")) or _things(name_parts(node.intent))
    meant = _things(subjects)
    return not (meant and listed) or bool(meant & listed)


def _things(words: Sequence[str]) -> frozenset[str]:
    return frozenset(concept for word in words for concept in concepts(word)) & kind("machines")


def _is_measured(condition: Condition) -> bool:
    """Whether it is more than plain words, which some check or other is bound to have."""
    stated = [
        term for claim in condition.claims for term in claim.terms if term.role == "predicate" and is_state(term.text)
    ]
    vague = all(stem(term.text) in states("any_bad") for term in stated)
    return (
        condition.origin == "taught"
        or not vague
        or any(c.bounds or c.shape or c.relation or c.level for c in condition.claims)
    )


def _is_absence(verdict: Verdict) -> bool:
    """That one check does not show a thing proves nothing, since it may not be the place to look."""
    return "empty" in verdict.tests or (
        (verdict.rows is None or not verdict.rows.any()) and all(test.startswith("not ") for test in verdict.tests)
    )

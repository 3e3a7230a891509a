"""Which of the rules' decisions stand by themselves, and which want a second reading."""

from collections.abc import Collection, Sequence
from datetime import datetime
from operator import or_

from nissist_kb.conditions.types import Claim, Condition
from nissist_kb.nodes import Link, Node
from nissist_kernel.agents.selector import Selection
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.decision import Decision, Judgement
from nissist_kernel.matching.evaluate import match
from nissist_kernel.matching.sheets import sheets

CLEAR_FIT, CLEAR_LEAD = 0.35, 0.05  # of search's score
_NAMINGS = ((0, 0), (0, 1), (1, 1))  # of columns and of quoted values, in a claim with no number


def is_sure(decision: Decision) -> bool:
    return decision.taken is not None or (bool(decision.judgements) and decision.none_holds)


def is_borne_out(node: Node, result: Result, rules: Decision, compiled: Decision | None) -> bool | None:
    """Whether a sure decision stands without asking. False if the two readings clash, and None if it wants another."""
    agreed = _agree(rules, compiled) if compiled else None
    if agreed is False:
        return False
    if (agreed or compiled is None) and all(plain_tests(node.branches, result)):
        return True
    # In printed text both readings merely search for words, and both would find "ERROR" in "0 errors".
    return agreed if sheets(result)[0].kind != "lines" else None


def _agree(one: Decision, other: Decision) -> bool | None:
    """Whether two readings, of which at least one is sure, bear each other out. None if the other cannot tell."""
    if is_sure(one) and is_sure(other):
        return one.taken == other.taken
    sure, unsure = (one, other) if is_sure(one) else (other, one)
    held = [at for at, judgement in enumerate(unsure.judgements) if judgement.holds]
    if sure.taken is None:
        return False if held else None
    if unsure.judgements[sure.taken].holds is False:
        return False
    return True if held == [sure.taken] else None


def match_as_model_read(node: Node, result: Result, now: datetime, code: str) -> Decision | None:
    """What the conditions that a model wrote at build time decide. None unless it wrote one for every branch."""
    # They are in the short form, so the matcher need not second-guess them as it does prose.
    exact = [
        link.model_condition.model_copy(update={"origin": "taught"}) for link in node.branches if link.model_condition
    ]
    if len(exact) < len(node.branches):
        return None
    linker = tuple(link.model_copy(update={"condition": c}) for link, c in zip(node.branches, exact, strict=True))
    decision = match(node.model_copy(update={"linker": linker}), result, now, code)
    is_alone = sum(judgement.holds is not False for judgement in decision.judgements) == 1
    return decision if is_alone else decision.model_copy(update={"taken": None})


def is_taught(link: Link) -> bool:
    return link.condition is not None and link.condition.origin == "taught"


def plain_tests(branches: Sequence[Link], result: Result) -> list[bool]:
    """For each branch, whether it leaves the rules nothing to interpret, as "Depth is above 50" does."""
    columns = {column.name.casefold() for column in sheets(result)[0].columns}
    otherwise = [link.condition is not None and link.condition.kind == "otherwise" for link in branches]
    plain = [is_taught(link) or _is_plain(link.condition, columns) for link in branches]
    # "Otherwise" is as plain as its siblings are.
    return [True] * len(plain) if all(map(or_, plain, otherwise)) else plain


def _is_plain(condition: Condition | None, columns: Collection[str]) -> bool:
    if condition is None or condition.claim is None:
        return False
    claim = condition.claim
    named = sum(term.text.casefold() in columns for term in claim.nouns)
    quoted = sum(term.kind == "literal" and term.text.casefold() not in columns for term in claim.nouns)
    # Anything else in a claim, such as a trend, a period or a share of the rows, took some interpreting.
    is_bare = claim == Claim(terms=claim.terms, bounds=claim.bounds, quantifier=claim.quantifier)
    is_named = named + quoted == len(claim.nouns) and (named, quoted) in ([(1, 0)] if claim.bounds else _NAMINGS)
    return is_bare and is_named and claim.quantifier in ("", "any", "all", "none")


def is_clear(selection: Selection) -> bool:
    """Whether a guide alone answers to the alert's name, or fits well and far better than the next.

    One that opens with a fix may be meant to be entered further down.
    """
    if selection.verdict != "chosen" or selection.hits[0].node.role != "check":
        return False
    best, *others = selection.hits
    leads = all(best.score - other.score > CLEAR_LEAD for other in others)
    return not any(other.named_by for other in others) if best.named_by else best.score > CLEAR_FIT and leads


def contested(decision: Decision, branches: Sequence[Link]) -> Decision:
    """The decision as a question, with what was taken as its first choice."""
    found = "that no branch holds" if decision.taken is None else f"“{branches[decision.taken].outcome}”"
    judgements = tuple(Judgement(holds=None, evidence=judgement.evidence) for judgement in decision.judgements)
    reason = f"One reading of the result gives {found}, but a second one does not. A language model made one of them."
    return Decision(judgements=judgements, reason=reason, ranking=decision.ranking)

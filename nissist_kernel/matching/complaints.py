"""A command's own complaint is no answer, unless a branch is about that very message."""

import re
from collections.abc import Sequence

from nissist_kb.conditions.types import Condition
from nissist_kb.conditions.vocabulary import is_state
from nissist_kernel.matching.step import Step
from nissist_kernel.matching.verdict import Verdict

_COMPLAINT = re.compile(
    r"error: |Error from server|Unable to connect to the server|The connection to the server"
    r"|[\w./-]+: .*(?:No such file or directory|Permission denied|command not found)"
)
_NOT_FOUND = re.compile(r'Error from server \(NotFound\): \S+ "\S+" not found')
_SAYS_MISSING = re.compile(
    r"(?<!\.\.\. )(?:(?:not ?|n.t )(?:found|exist|present|there|find it)|(?<!\bit is )\b(?:absent|missing))\W*$",
    re.IGNORECASE,
)
_EVIDENCE = "the command printed an error"


def is_complaint(output: str) -> bool:
    return bool(_COMPLAINT.match(output)) and output.strip().count("\n") < 2


def of_complaint(
    output: str, verdicts: Sequence[Verdict], conditions: Sequence[Condition | None], step: Step
) -> list[Verdict]:
    """The verdicts that stand when the output is a complaint."""
    missing = Verdict(True, f"the command says “{output.strip()}”", tests=frozenset({"not found"}), quoted=True)
    expected = {}
    for at, (verdict, condition) in enumerate(zip(verdicts, conditions, strict=True)):
        if condition and _NOT_FOUND.match(output) and _SAYS_MISSING.search(condition.wording):
            expected[at] = missing
        elif condition and verdict.holds and verdict.quoted and _quotes_more(condition, step):
            expected[at] = verdict
    return [expected.get(at, Verdict(False if expected else None, _EVIDENCE)) for at in range(len(verdicts))]


def _quotes_more(condition: Condition, step: Step) -> bool:
    """Whether it quotes more than the name of what was asked for, which any complaint repeats."""
    terms = [term for claim in condition.claims for term in claim.nouns if term.kind != "word"]
    return not terms or any(" " in term.text or is_state(term.text) or not step.mentions(term.text) for term in terms)

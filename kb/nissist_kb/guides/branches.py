"""Branches with steps of their own, and the branches of a step that only a person can do."""

import re
from itertools import pairwise

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.conditions.split import find_branches
from nissist_kb.conditions.types import Branch
from nissist_kb.guides.code import inline_commands
from nissist_kb.guides.drafts import Draft, Edge, Part, chain
from nissist_kb.guides.parts import condition_of
from nissist_kb.guides.references import find_references
from nissist_kb.guides.words import FENCED, LIST_MARKER, instructs, is_conditional, sentence_spans

_LONGEST_CHOICE = 6  # more outcomes than this are a reference table, not a question
_ALTERNATIVE = re.compile(r"\b(?:or|if|otherwise|undo|revert)\b", re.I)


def branch_to(branch: Branch, steps: list[Draft]) -> Edge:
    """A branch that leads to the steps written inside it, if it has any."""
    chain(steps)
    for step in steps:
        looks_further = step.branches or step.onward or instructs(step.text, "finding")
        step.is_fix = step.effect != "reads" or (step.language == "python" and not looks_further)
    return Edge(branch, steps[0], is_own=True) if steps else Edge(branch)


def inline_steps(consequence: str, part: Part, start: int) -> list[Draft]:
    """The commands in a branch's sentences, up to the first that is only an alternative."""
    steps: list[Draft] = []
    previous_end = 0
    for command_start, command_end, snippet in inline_commands(consequence, is_advice=True):
        if steps and _ALTERNATIVE.search(consequence, previous_end, command_start):
            break
        steps.append(Draft(part, start, consequence, snippet.language, snippet.code))
        previous_end = command_end
    return steps


def choice_within(edge: Edge, fork: Draft) -> Draft | None:
    """Words such as "if they seem upset, call; if not, write" are no verdict, but a question for the engineer."""
    words = edge.branch.consequence
    sentences = re.sub(
        r"(?:[;:]|(?<=[a-z])[.,](?= (?:otherwise|else|or if|but if|if)\b)) +(?:or |but )?", ".\n\n", words
    )
    branches = _if_sentences(re.sub(r"\n(otherwise|else) ", r"\n\1, ", sentences, flags=re.I))
    before = sentences.partition(branches[0].outcome)[0] if branches else ""
    if len(branches) < 2 or instructs(before, "acting") or find_references(before, ""):
        return None
    edges = [branch_to(branch, inline_steps(branch.consequence, fork.part, fork.start + 2)) for branch in branches]
    return Draft(fork.part, fork.start + 1, words, branches=edges)


def judgements(step: Draft) -> list[Edge]:
    """The choice that a manual step leaves to the engineer. One "if" that leads nowhere is only a remark."""
    text = FENCED.sub("", step.text)
    if len(re.findall(r"^\d+[.)] ", text, re.M)) > 2:
        return []  # a procedure, to be followed to its end
    branches = _if_sentences(text)
    if len(branches) < 2 and re.search(r"→|=>|->|^\W*(?:yes|no)\b", text, re.I | re.M):
        branches = [found.branch for found in find_branches(text, step.part.heading.title)]
    leads_on = any(find_references(branch.consequence, "") for branch in branches)
    is_choice = sum(instructs(branch.consequence, "acting", "moving") for branch in branches) > 1
    if not (leads_on or is_choice) or len(branches) > _LONGEST_CHOICE:
        return []
    return [branch_to(branch, inline_steps(branch.consequence, step.part, step.start)) for branch in branches]


def _if_sentences(text: str) -> list[Branch]:
    """Every "if", even one about the engineer's own judgement, which no result could settle."""
    text = LIST_MARKER.sub("\n", text).replace("**", "")
    starts = [start for start, end in sentence_spans(text) if is_conditional(text[start:end])]
    said = [" ".join(text[start:end].strip().split("\n\n")[0].split()) for start, end in pairwise([*starts, len(text)])]
    pairs = [(outcome, words[len(outcome) :].lstrip(",:;. ")) for words in said if (outcome := condition_of(words))]
    pairs = [(outcome, consequence) for outcome, consequence in pairs if consequence]
    conditions = parse_outcomes([outcome for outcome, _ in pairs]) if pairs else []
    return [
        Branch(outcome=outcome, consequence=consequence, condition=condition)
        for (outcome, consequence), condition in zip(pairs, conditions, strict=True)
    ]

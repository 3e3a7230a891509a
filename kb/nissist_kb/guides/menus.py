"""A runbook's fixes, as the menu that is offered when its checks run out."""

import re
from collections import Counter
from itertools import takewhile, zip_longest

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.guides.drafts import Draft, Edge, Flow, Part, chain
from nissist_kb.guides.outline import Outline
from nissist_kb.guides.parts import MENU_TITLE, condition_of
from nissist_kb.guides.sections import FIXING, Heading
from nissist_kb.guides.words import (
    first_word,
    instructs,
    is_conditional,
    is_instruction,
    pattern,
    plain,
    sentences,
    shorten,
    words,
)

_LONGEST_SUMMARY_OF_A_FIX = 1200
_OFFERED = re.compile(
    r"^\W*(?:(?:case|option|scenario) \w{1,2}\W|alternatively|optionally|as a last resort)[^.\n]*", re.I | re.M
)
_IF_NEEDED = re.compile(r"(?:if|when) (?:needed|necessary|required)", re.I)
_CLAIM = re.compile(r"\b(?:is|are|was|were|has|have|not|no|shows?)\b|[\"`<>]|^(?-i:[A-Z]\w*[a-z][A-Z]\w+)$", re.I)


def group_fixes(flow: Flow) -> list[list[Part]]:
    """The parts of the mitigation sections, as one list for each fix."""
    fixes: list[list[Part]] = []
    previous: Part | None = None
    for part in flow.parts:
        heading = part.heading
        runs_on = (
            previous is not None
            and heading.kind == ""
            and bool(heading.number)
            and heading.level >= previous.heading.level
            and not flow.heading.children[0].number
        )
        if (heading.kind not in FIXING and not runs_on) or (heading.kind == "verification" and not fixes):
            previous = None
            continue
        if heading.kind == "verification" and heading.level <= fixes[-1][0].heading.level:
            for fix in fixes:
                fix.append(part)
        elif (
            previous is None
            or part.outcome
            or (part.start == heading.body and _opens_a_fix(heading, fixes[-1][0].heading))
        ):
            fixes.append([part])
        else:
            fixes[-1].append(part)
        previous = part
    fixes = [fix for fix in fixes if any(part.steps for part in fix if part.heading.kind != "verification")]
    return [fix for fix, later in zip_longest(fixes, fixes[1:]) if not (later and _only_introduces(fix, later[0]))]


def _opens_a_fix(heading: Heading, current: Heading) -> bool:
    if heading.named in ("mitigation", "escalation"):
        return True
    if current.named != "mitigation" and heading.start < current.last:
        return False
    is_sequel = heading.number[:1].isdigit() and (
        is_instruction(heading.title) or heading.anchors[0].startswith("step")
    )
    return not is_sequel and heading.kind == "mitigation"


def _only_introduces(fix: list[Part], following: Part) -> bool:
    first = fix[0]
    steps = [step for part in fix if part.heading.kind != "verification" for step in part.steps]
    is_bare = first.heading.named == "mitigation" and not first.outcome and len(steps) == 1 and not steps[0].code
    return (
        is_bare
        and following.start < first.heading.last
        and (not instructs(steps[0].text, "acting") or steps[0].text.endswith((":", "|")))
    )


def menu_entry(fix: list[Part], flow: Flow, outline: Outline) -> Edge:
    steps = [step for part in fix for step in part.steps]
    chain(steps)
    for step in steps:
        step.is_fix = not (step.effect == "reads" and len(step.branches) > 1)  # a fork within a fix is a check
    own = [part for part in fix if part.heading.kind != "verification"]
    summary = "\n\n".join(filter(None, (part.cell or outline.prose(part.start, part.end) for part in own)))
    if any(edge.is_own for step in steps for edge in step.branches) or len(summary) > _LONGEST_SUMMARY_OF_A_FIX:
        summary = ""
    return Edge.offering(shorten(fix[0].outcome or _title(fix[0].heading, flow), 240), steps[0], summary)


def _title(heading: Heading, flow: Flow) -> str:
    """A bare "Mitigation" under "Stale password" is known by that problem."""
    problems = (each for each in flow.heading.walk() if heading in each.children and each.level and not each.named)
    return next(problems, heading).title if heading.named == "mitigation" else heading.title


def set_aside_fixes(flow: Flow) -> None:
    """Move to the menu each fix among the checks that the page offers, and does not order."""
    is_checklist = bool(flow.menu)
    for step in flow.spine[1:]:
        if not step.is_fix or step not in flow.spine:
            continue
        part, title = step.part, step.part.heading.title
        block = [other for other in part.steps[part.steps.index(step) :] if other.block == step.block]
        if (
            step is part.steps[0]
            and not part.number
            and (is_conditional(title) or first_word(title) in words("acting"))
        ):
            outcome, steps = title, part.steps
        elif opening := next((s for s in reversed(sentences(step.text)) if is_conditional(plain(s))), ""):
            outcome, steps = condition_of(plain(opening)), block + _rest_of_list(step, opening, flow)
            outcome = title if _IF_NEEDED.fullmatch(outcome) else outcome
        elif offered := _OFFERED.search(step.text):
            outcome, steps = plain(offered[0]).rstrip(".:"), part.steps[part.steps.index(step) :]
            steps = steps[:1] + list(takewhile(lambda later: not _OFFERED.search(later.text), steps[1:]))
        elif is_checklist and any(other.block == step.block and other.effect == "reads" for other in part.steps):
            outcome, steps = (
                plain(step.label) or step.as_choice,
                [other for other in block if other.is_fix],
            )
        else:
            continue
        chain(steps)
        flow.spine = [other for other in flow.spine if other not in steps]
        flow.menu.append(Edge.offering(outcome, step))


def _rest_of_list(first: Draft, condition: str, flow: Flow) -> list[Draft]:
    """When a condition introduces a numbered list, all of the list depends on it."""
    part = first.part
    later = [step for step in flow.spine if step.part.heading is part.heading and step.part.start > part.start]
    return later if part.is_item and first.label and condition not in first.label else []


def compile_menu(menu: list[Edge]) -> None:
    """A fix that is named by what it does or is about, such as "Node failures", states no condition."""
    stated = [edge for edge in menu if _states_a_finding(edge)]
    for edge, condition in zip(stated, parse_outcomes([edge.branch.outcome for edge in stated]), strict=True):
        edge.branch = edge.branch.model_copy(update={"condition": condition})
    parts = [edge.target.part if edge.target else None for edge in menu]
    headings = Counter(part.heading for part in parts if part)
    for edge, part in zip(menu, parts, strict=True):
        # The only fix under a heading such as "Defrag" is known by that name, whatever its first words are.
        if part and part.outcome and not part.heading.named and headings[part.heading] == 1:
            edge.title = part.heading.title


def mark_default(flow: Flow) -> None:
    """The first fix is where the page goes on, if it is on no condition and any others are exceptions to it."""
    if not (flow.menu and (target := flow.menu[0].target)) or any(part.is_hypothesis for part in flow.parts):
        return
    (first, *others), heading = flow.menu, target.part.heading
    is_gated = any(edge.target and edge.target.part.heading is heading for step in flow.spine for edge in step.branches)
    is_a_case = is_conditional(first.branch.outcome) or target.part.outcome or MENU_TITLE.search(heading.title)
    is_plain = (heading.named or not others) and not is_a_case and all(map(_is_an_exception, others))
    is_preferred = pattern("recommended").search(first.branch.outcome) is not None
    first.by_default = heading.kind == "mitigation" and not is_gated and bool(is_plain or is_preferred)


def _is_an_exception(fix: Edge) -> bool:
    is_elsewhere = fix.target is not None and fix.target.part.heading.kind != "mitigation"
    return is_elsewhere or is_conditional(fix.branch.outcome) or bool(pattern("alternative").match(fix.branch.outcome))


def _states_a_finding(fix: Edge) -> bool:
    outcome = fix.branch.outcome
    if is_conditional(outcome) or (fix.target and fix.target.part.cell):
        return True
    return not is_instruction(outcome) and _CLAIM.search(outcome) is not None

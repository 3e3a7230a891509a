"""A runbook's shape: which parts are checks, which are fixes, and which are only remarks."""

from itertools import pairwise

from nissist_kb.conditions.parse import parse_outcomes
from nissist_kb.guides.branches import judgements
from nissist_kb.guides.drafts import Draft, Edge, Flow, Part, chain, onward_from
from nissist_kb.guides.outline import Outline
from nissist_kb.guides.parts import condition_of, cut
from nissist_kb.guides.sections import CHECKING, DIAGNOSING, FIXING, Heading
from nissist_kb.guides.steps import StepReader
from nissist_kb.guides.words import (
    first_word,
    instructs,
    is_conditional,
    is_instruction,
    plain,
    sentences,
    shorten,
    words,
)

_LONGEST_SUMMARY_OF_A_FIX = 1200


def read_flow(top: Heading, outline: Outline) -> Flow:
    parts = [part for heading in top.walk() for part in cut(heading, outline)]
    flow = Flow(top, parts, [draft for part in parts for draft in StepReader(outline, part).read()])
    for earlier, part in pairwise(parts):
        if part.heading is earlier.heading:
            part.supports, part.weakens = part.supports or earlier.supports, part.weakens or earlier.weakens
    _fold_introductions(flow)
    fixes = _group_fixes(flow)
    in_a_fix = {part for fix in fixes for part in fix}
    checks = [part for part in parts if part not in in_a_fix and _is_among_checks(part, outline.page.is_notebook)]
    checks = _without_afterthoughts(checks, fixes)
    first_code = next((part.start for part in checks if part.has_code), None)
    flow.spine = [step for part in checks if _is_step(part, first_code) for step in part.steps]
    flow.menu = [_menu_entry(fix, outline) for fix in fixes]
    _flatten_closer_looks(flow)
    _set_aside_fixes(flow)
    _compile_menu(flow.menu)
    flow.entry = flow.spine[0] if flow.spine else _entry_without_checks(flow, outline)
    return flow


def _is_among_checks(part: Part, is_notebook: bool) -> bool:
    if is_notebook and part.heading.section == "background" and any(step.language == "python" for step in part.steps):
        return True  # later cells need what it defines
    if part.heading.kind == "symptoms" and part.has_code:
        # Code under "Symptoms" is mostly what failed, unless the page says to run it.
        return all(step.effect == "reads" for step in part.steps) and instructs(part.steps[0].text, "finding", "moving")
    return part.heading.kind in (*CHECKING, "verification")


def _without_afterthoughts(checks: list[Part], fixes: list[list[Part]]) -> list[Part]:
    """Code after the fixes must not become the start of a runbook whose own diagnosis is prose."""
    before = [part for part in checks if not fixes or part.start < fixes[0][0].start]
    is_prose = any(part.heading.named == "diagnosis" for part in before) and not any(part.has_code for part in before)
    return before if is_prose else checks


def _fold_introductions(flow: Flow) -> None:
    """Words that only lead up to a step become its text, so that they do not stop autopilot."""
    for index in range(len(flow.parts) - 2, -1, -1):
        part = flow.parts[index]
        following = next((later for later in flow.parts[index + 1 :] if later.steps), None)
        if not part.steps or part.has_code or not following:
            continue
        if following.outcome or following.heading.kind != part.heading.kind or part.heading.section != "flow":
            continue
        intro, step = part.steps[0], following.steps[0]
        if part.is_item:
            is_first = not any(earlier.has_code for earlier in flow.parts[:index] if earlier.heading is part.heading)
            folds = is_first and following.heading is part.heading and following.has_code
            folds = folds and (step.is_fix or not instructs(intro.text, "acting")) and not _is_mentioned(part, flow)
        elif following.heading is part.heading:
            folds = True
        else:
            folds = (
                not part.is_hypothesis
                and following.start < part.heading.last
                and part.heading.kind in CHECKING
                and part.heading is not flow.heading
            )
        if folds and not ((part.is_item or part.number) and judgements(intro)):
            step.label = step.label or (step.text if following.is_item else "")
            step.text = f"{intro.text}\n\n{step.text}".strip()
            step.warnings[:0] = intro.warnings
            part.steps = []
            flow.drafts.remove(intro)


def _is_mentioned(part: Part, flow: Flow) -> bool:
    said = (edge.branch.consequence.lower() for draft in flow.drafts for edge in draft.branches)
    return any(f"step {part.number}" in words for words in said)


def _is_step(part: Part, first_code: int | None) -> bool:
    """Whether a part is something to do. Among runnable checks, prose must be plainly so, since it stops autopilot."""
    if not part.steps or part.has_code:
        return bool(part.steps)
    step, heading = part.steps[0], part.heading
    if part.is_hypothesis and not part.is_item:
        return True
    if first_code is not None and not part.number:
        return part.start > first_code and heading.kind == "diagnosis" and first_word(heading.title) in words("finding")
    asks = instructs(step.text) or "?" in step.text or is_instruction(heading.title) or heading.title.endswith("?")
    if part.number:
        return asks and heading.named != "symptoms"
    return (asks or heading.named == "diagnosis") and heading.level > 0


def _flatten_closer_looks(flow: Flow) -> None:
    """In a checklist, "if X, also check Y" is one more check: running it costs less than asking about X."""
    for fork in list(flow.spine) if flow.menu else ():
        for edge in reversed(fork.branches if fork.part.heading.kind in DIAGNOSING else []):
            steps = onward_from(edge.target) if edge.is_own else []
            if steps and all(step.only_looks for step in steps):
                steps[0].text = f"{edge.branch.outcome}: {steps[0].text}"
                fork.branches.remove(edge)
                for order in (flow.spine, fork.part.steps):
                    order[order.index(fork) + 1 : order.index(fork) + 1] = steps


def _group_fixes(flow: Flow) -> list[list[Part]]:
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
    return [fix for fix in fixes if len(fixes) == 1 or not _only_introduces(fix)]


def _opens_a_fix(heading: Heading, current: Heading) -> bool:
    if heading.named in ("mitigation", "escalation"):
        return True
    if current.named != "mitigation" and heading.start < current.last:
        return False
    is_sequel = bool(heading.number) and (is_instruction(heading.title) or heading.anchors[0].startswith("step"))
    return not is_sequel and heading.kind == "mitigation"


def _only_introduces(fix: list[Part]) -> bool:
    first = fix[0]
    steps = [step for part in fix if part.heading.kind != "verification" for step in part.steps]
    is_bare = first.heading.named == "mitigation" and not first.outcome and len(steps) == 1 and not steps[0].code
    return is_bare and (not instructs(steps[0].text, "acting") or steps[0].text.endswith((":", "|")))


def _menu_entry(fix: list[Part], outline: Outline) -> Edge:
    steps = [step for part in fix for step in part.steps]
    chain(steps)
    for step in steps:
        step.is_fix = True
    own = [part for part in fix if part.heading.kind != "verification"]
    summary = "\n\n".join(filter(None, (part.cell or outline.prose(part.start, part.end) for part in own)))
    if any(edge.is_own for step in steps for edge in step.branches) or len(summary) > _LONGEST_SUMMARY_OF_A_FIX:
        summary = ""
    return Edge.offering(shorten(fix[0].outcome or fix[0].heading.title, 240), steps[0], summary)


def _set_aside_fixes(flow: Flow) -> None:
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
            outcome, steps = condition_of(plain(opening)), block
        elif is_checklist and any(other.block == step.block and other.effect == "reads" for other in part.steps):
            outcome, steps = plain(step.label) or title, [other for other in block if other.is_fix]
        else:
            continue
        chain(steps)
        flow.spine = [other for other in flow.spine if other not in steps]
        flow.menu.append(Edge.offering(outcome, step))


def _compile_menu(menu: list[Edge]) -> None:
    """A fix that is named by what it does, as in "Restart the pod", states no condition."""
    stated = [
        edge
        for edge in menu
        if edge.target
        and (
            is_conditional(edge.branch.outcome)
            or not (is_instruction(edge.branch.outcome) or edge.target.part.heading.named)
        )
    ]
    for edge, condition in zip(stated, parse_outcomes([edge.branch.outcome for edge in stated]), strict=True):
        edge.branch = edge.branch.model_copy(update={"condition": condition})


def _entry_without_checks(flow: Flow, outline: Outline) -> Draft:
    """With nothing to check, an incident starts at the only fix, or else at what the page has to say."""
    if len(flow.menu) == 1 and flow.menu[0].target and not is_conditional(flow.menu[0].branch.outcome):
        return flow.menu[0].target
    top = flow.parts[0]
    shown = [h for h in flow.heading.walk() if not flow.menu or h.kind in (*CHECKING, "symptoms")]
    text = "\n\n".join(outline.prose(h.body if h is flow.heading else h.start, h.end) for h in shown).strip()
    flow.drafts = [draft for draft in flow.drafts if draft not in top.steps]
    top.steps = flow.spine = [Draft(top, flow.heading.start, text)]
    top.steps[0].warnings = [outline.warning(b) for h in shown for b in outline.between(h.body, h.end, "warning")]
    flow.drafts.insert(0, top.steps[0])
    return top.steps[0]

"""Joining steps: where each branch leads, and where the page truly goes on."""

import re

from nissist_kb.guides.drafts import Draft, Edge, Flow
from nissist_kb.guides.references import says_stop
from nissist_kb.guides.targets import Targets, next_step
from nissist_kb.guides.words import LINK, instructs, is_conditional, plain, sentences

_MOVES_ON = re.compile(
    r"\W*(?:(?:then|next|now|afterwards),? )?(?:go|skip|jump|proceed|continue|move on|return)\b", re.I
)


def link(flow: Flow, targets: Targets) -> None:
    for step in list(flow.drafts):
        for edge in step.branches:
            _resolve(edge, step, flow, targets)
    for step in flow.spine:
        _keep_signs_as_reading(step, flow)
    _chain(flow)
    for step in flow.drafts:
        _follow_closing_words(step, flow, targets)
    _mark_siblings(flow)


def _resolve(edge: Edge, source: Draft, flow: Flow, targets: Targets) -> None:
    words = edge.branch.consequence
    if edge.is_own:
        return
    before = targets.resolve(edge, words, source, flow)
    if before is None:
        targets.resolve_description(edge, source, flow)
    elif _asks_for_an_act(before):
        # "Delete it, then go to step 4": autopilot must not skip the deleting.
        act = Draft(source.part, source.start, words, label=plain(words), is_fix=True)
        act.onward = Edge(
            edge.branch.model_copy(update={"outcome": "", "condition": None}),
            edge.target,
            edge.href,
            values=edge.values,
        )
        edge.target, edge.href, edge.values, edge.is_own = act, None, {}, True
        flow.drafts.append(act)


def _asks_for_an_act(before: str) -> bool:
    """Whether an act is complete before the reference starts. In "restart it as in [Restart]" the link is the act."""
    is_complete = re.search(r"(?:[.;,]|\band|\bthen)\W*(?:\w+ ?){0,3}$", before) is not None
    finished = re.sub(r"(?:[.;,]|\band|\bthen)\W*(?:\w+ ?){0,3}$", "", before)
    return is_complete and instructs(finished, "acting")


def _keep_signs_as_reading(step: Draft, flow: Flow) -> None:
    """Where the fixes are elsewhere, an outcome that only says what a result means is no verdict."""
    if not flow.menu or not step.branches:
        return
    signs = [edge for edge in step.branches if not edge.leads_on and not _prescribes(edge.branch.consequence)]
    if len(signs) == len(step.branches):
        listed = "\n".join(f"- {edge.branch.outcome}: {edge.branch.consequence}".rstrip(": ") for edge in signs)
        step.reading, step.branches = f"{step.reading}\n\n{listed}".strip(), []
    elif (following := next_step(step, flow)) and not following.is_fix:
        for edge in signs:
            edge.target = following


def _prescribes(words: str) -> bool:
    return instructs(words, "acting", "moving") or says_stop(words) or LINK.search(words) is not None


def _chain(flow: Flow) -> None:
    position = {step: index for index, step in enumerate(flow.spine)}
    forks = [
        (
            position.get(step),
            sorted({position[e.target] for e in step.branches if e.target in position and _jumps(e, step, flow)}),
        )
        for step in flow.drafts
    ]
    entered = {index for _, ends in forks for index in ends}
    for index, (step, following) in enumerate(zip(flow.spine, flow.spine[1:], strict=False)):
        same_part = step.part is following.part
        # The next step is some outcome's, and this step is either the fork or part of another outcome.
        crosses = any(index + 1 in ends and (fork == index or ends[0] <= index) for fork, ends in forks)
        in_a_branch = any(position.get(other) in entered for other in step.part.steps)
        ends_a_branch = step.is_fix and in_a_branch and not same_part and not _is_sequel(step, following)
        unguarded_fix = following.is_fix and bool(step.branches)
        if crosses or ends_a_branch or (not same_part and says_stop(f"{step.text}\n\n{step.reading}")):
            continue
        if unguarded_fix and index + 1 not in entered:
            title = following.label or following.part.heading.title
            flow.menu.append(
                Edge(
                    step.branches[0].branch.model_copy(
                        update={"outcome": title, "consequence": following.text, "condition": None}
                    ),
                    following,
                )
            )
        elif not unguarded_fix:
            step.onward = Edge.to(following)
    for part in flow.parts:
        if part.steps and part.steps[0] not in position:
            for step, following in zip(part.steps, part.steps[1:], strict=False):
                step.onward = step.onward or Edge.to(following)
    _rejoin(flow)


def _jumps(edge: Edge, source: Draft, flow: Flow) -> bool:
    """False for a sign that was only sent on to the next check, which is then no branch's own."""
    return not flow.menu or edge.target is not next_step(source, flow) or instructs(edge.branch.consequence)


def _is_sequel(step: Draft, following: Draft) -> bool:
    heading = step.part.heading
    is_below = following.part.heading is not heading and following.start < heading.last
    return (
        is_below
        or following.part.heading.kind == "verification"
        or (following.part.heading is heading and bool(heading.level))
    )


def _rejoin(flow: Flow) -> None:
    """A closer look that a branch takes, with no outcomes of its own, goes on where its fork does."""
    for fork in flow.spine:
        for edge in fork.branches:
            last = edge.target if edge.is_own else None
            while last and not last.is_fix and last.onward and last.onward.target:
                last = last.onward.target
            if (
                last
                and not last.is_fix
                and not last.edges
                and not instructs(f"{last.text}\n\n{last.reading}", "acting")
            ):
                last.onward = fork.onward


def _follow_closing_words(step: Draft, flow: Flow, targets: Targets) -> None:
    """ "Then go to step 5", with no condition on it, overrides page order."""
    said = sentences(step.reading if step.code else step.text)[-1:]
    if step.code and not said:
        said = re.findall(r"(?:\bthen|\band|[.;]) ((?:go|skip|jump|proceed|continue|return)\b.*)$", step.text, re.I)
    if (
        said
        and _MOVES_ON.match(said[0])
        and not is_conditional(said[0])
        and not re.search(r"\b(?:if|when|unless)\b", said[0])
    ):
        edge = Edge.to(step)
        edge.target = None
        if targets.resolve(edge, said[0], step, flow) is not None:
            step.onward = edge


def _mark_siblings(flow: Flow) -> None:
    """Checks are siblings in a checklist, where no outcome decides which check comes next."""
    checks = [step for step in flow.spine if not step.is_fix]
    is_checklist = bool(flow.menu) or not any(step.branches for step in checks)
    if (
        not is_checklist
        or len(checks) < 2
        or any(step.part.heading.kind == "" and step.language == "python" for step in checks)
    ):
        return
    for step in checks:
        following = next_step(step, flow)
        goes_on = following is None or following.is_fix or (step.onward is not None and step.onward.target is following)
        step.sibling = goes_on and not any(
            edge.target in flow.spine and _jumps(edge, step, flow) for edge in step.branches
        )

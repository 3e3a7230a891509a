"""Sections that turn out, once their steps are joined, to answer incidents of their own."""

from nissist_kb.conditions.cues import instructs
from nissist_kb.guides.drafts import Draft, Flow
from nissist_kb.guides.orders import is_checklist
from nissist_kb.guides.sections import Heading, alerts_in, states_a_problem
from nissist_kb.guides.words import is_conditional, is_instruction, slug


def cut_closed_topics(flow: Flow) -> list[Heading]:
    """Remove from a page, and return, the sections that end in their own verdicts and that nothing leads into."""
    page = flow.heading
    topics = [topic for topic in page.children if not topic.named]
    checks = [step for step in flow.spine if step.code]
    if not (topics and checks) or checks[0].start < topics[0].start or is_checklist(flow):
        return []
    openers = [topic for topic in topics if _opens_a_flow(topic, checks, flow)]
    titles = [topic.title for topic in openers]
    if len(openers) < 2 or any(_is_a_step(topic) for topic in openers):
        return []
    opening = slug(" ".join(step.text for step in flow.parts[0].steps))
    are_incidents = all(states_a_problem(title) or slug(title) in opening for title in titles)
    if (states_a_problem(page.title) or alerts_in(page.title)) and not are_incidents:
        return []
    for topic in topics:
        opener = next((each for each in reversed(openers) if each.start <= topic.start), None)
        is_reached = any(_holds(topic, edge.target) for step in flow.drafts for edge in step.branches)
        if opener and (topic is opener or is_reached or any(_holds(topic, check) for check in checks)):
            page.children.remove(topic)
            opener.children += [] if topic is opener else [topic]
    return openers


def _opens_a_flow(topic: Heading, checks: list[Draft], flow: Flow) -> bool:
    if not any(_holds(topic, check) for check in checks):
        return False
    earlier = [step for step in flow.drafts if step.start < topic.start]
    led_to = {edge.target for step in earlier for edge in step.branches}
    if any(check in led_to and check.start >= topic.start for check in checks):
        return False
    last = next((check for check in reversed(checks) if check.start < topic.start and not check.is_fix), None)
    if last is None:
        return _holds(topic, checks[0])
    return sum(edge.leads_on or instructs(edge.branch.consequence) for edge in last.branches) > 1


def _is_a_step(topic: Heading) -> bool:
    asks = topic.title.endswith("?") or is_instruction(topic.title) or topic.anchors[0].startswith(("step", "check"))
    is_bare = bool(topic.number) and not (states_a_problem(topic.title) or alerts_in(topic.title))
    return (asks or is_bare or topic.is_hypothesis) and not (
        is_conditional(topic.title) and states_a_problem(topic.title)
    )


def _holds(topic: Heading, step: Draft | None) -> bool:
    return step is not None and topic.start <= step.start < topic.last

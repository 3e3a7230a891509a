"""A server that answers well-formed nonsense must change no incident's course."""

import pytest
from support import nonsense

GUIDES = {
    "queue.md": "# Conveyor queue backs up\n\n```kusto\nQueues\n```\n\n"
    "- If the consumers look sulky, restart them.\n- If they look sprightly, throttle the producer.",
    "named.md": '# One queue is stuck\n\n```kusto\nQueues | where Name == "<gizmo>"\n```\n\n'
    "If there are no rows, close it.",
    "menu.md": "# Ledger drifts\n\n## Diagnosis\n\n```kusto\nQueues\n```\n\n```kusto\nQueues | count\n```\n\n"
    "## Mitigation\n\n### Sulky consumers\n\nRestart the consumers.\n\n### Chatty producer\n\nThrottle the producer.",
}
INCIDENTS = [
    *(
        (f"{trouble}, report {n}", guide)
        for guide, trouble in zip(GUIDES, ("queue", "stuck", "drift"), strict=True)
        for n in range(3)
    ),
    ("the office kettle is leaking", None),
    ("something is wrong", None),
]


@pytest.mark.parametrize("kind", [nonsense.arbitrary, nonsense.plausible])
def test_nonsense_takes_no_turn_that_the_rules_would_not(team, start, server, kind):
    for name, text in GUIDES.items():
        team.guide(text, name)
    team.table("Queues", "Name,Mood", "orders,grumpy")
    server.script["*"] = kind

    def course(text, guide, **settings):
        record = start(text, guide, **settings).record
        ending = "stopped" if record.status in ("question", "out_of_scope") else record.advice
        return [step.code for step in record.steps if step.ran], ending

    for text, guide in INCIDENTS:
        assert course(text, guide, model={"url": server.url, "name": "noise"}) == course(text, guide)
    assert {"judge", "planner", "interpreter"} <= set(server.prompts)

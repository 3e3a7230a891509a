import json

import pytest

from nissist_kb.history.files import read_history
from nissist_kb.history.values import Values
from nissist_kernel.record import events as ev
from nissist_kernel.record.outputs import Output
from nissist_kernel.record.stored import Stored

DRAIN, CORDON, LOOK = "kubectl drain node-07", "kubectl cordon node-07", "kubectl get nodes"


def cell(code, language="bash", state="ok"):
    return ev.Improvised(language=language, code=code, output=Output(state=state))


def closed(text="", resolution="mitigated"):
    return ev.Resolved(resolution=resolution, text=text)


def learned_from(folder, *events):
    """The steps that a notebook of these events teaches. The kernel's classes write it, so the formats agree."""
    opening = ev.Reported(text="slow disk in cluster fir-02", summary="slow disk in cluster fir-02")
    numbered = tuple(event.model_copy(update={"n": n}) for n, event in enumerate((opening, *events)))
    stored = Stored(format=ev.FORMAT, incident="a1", events=numbered).as_json()
    (folder / "a.ipynb").write_text(json.dumps({"cells": [{"metadata": {"nissist": stored}}]}))
    (incident,) = read_history(folder, "a.ipynb")
    actions = (action for fix in incident.fixes for action in (*fix.before, fix.action))
    return [general.code or general.text for general in map(Values(incident).action, actions)]


@pytest.mark.parametrize(
    ("events", "steps"),
    [
        (
            [cell(LOOK), cell(CORDON), cell(DRAIN), cell(LOOK), closed()],
            ["kubectl cordon <node>", "kubectl drain <node>"],
        ),
        ([cell(CORDON), cell(LOOK), cell(DRAIN), closed()], ["kubectl drain <node>"]),
        ([cell(CORDON), cell(DRAIN, state="failed"), closed()], ["kubectl cordon <node>"]),
        (
            [cell(CORDON), cell(DRAIN), ev.Noted(text="no effect"), closed("The cordon fixed it")],
            ["kubectl cordon <node>"],
        ),
        ([cell(CORDON), cell(DRAIN), closed("Cordoning did not help, the drain did")], ["kubectl drain <node>"]),
        ([cell(DRAIN), closed("It cleared by itself")], []),
        ([cell(DRAIN), closed(resolution="escalated")], []),
        ([cell(DRAIN), closed(resolution="false-alarm")], []),
        ([cell(DRAIN)], []),
        ([cell(LOOK), closed("Replaced the disk in the portal.")], ["Replaced the disk in the portal."]),
        (
            [
                cell("import ops", "python"),
                cell("print(1)", "python"),
                cell('ops.restart("fir-02")', "python"),
                closed(),
            ],
            ["import ops", 'ops.restart("<cluster>")'],
        ),
    ],
)
def test_only_what_ended_the_incident_is_learned(tmp_path, events, steps):
    assert learned_from(tmp_path, *events) == steps

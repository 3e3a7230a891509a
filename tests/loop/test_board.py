import pytest
from PIL import Image

from nissist_kernel.frontends.views.steps import step_card
from nissist_kernel.loop import commands as do
from nissist_kernel.record import events as ev
from nissist_widgets.cards import Picture

CHECKLIST = """
# The API is returning errors

## Diagnosis

Check the pods:

```bash
kubectl get pods -n api
```

Check the logs of the failing job:

```bash
kubectl logs job/<job> -n api
```

Check the events:

```bash
kubectl get events -n api
```

Check the endpoints:

```bash
kubectl get endpoints -n api
```

## Mitigation

- If the events show `FailedMount`, recreate the volume claim.
- If a certificate has expired, renew it in the portal.
"""


@pytest.fixture
def api(team):
    team.guide(CHECKLIST)
    team.tool("kubectl", "echo all quiet")
    return team


def test_when_the_checks_run_out_the_fixes_are_offered_and_it_is_not_done(api):
    record = api.run("the API is returning errors")
    assert record.status == "question"
    assert [step.ran for step in record.steps] == [True, False, True, True]
    assert "job" in record.steps[1].skipped.reason
    assert len(record.all(ev.Surveyed)[0].steps) == 4
    assert "FailedMount" in record.advice
    assert "certificate" in record.advice


def test_a_check_that_fails_does_not_block_the_others(api):
    api.tool("kubectl", 'case "$2" in pods) exit 1;; *) echo fine;; esac')
    record = api.run("the API is returning errors")
    assert [step.succeeded for step in record.steps] == [False, False, True, True]


def test_evidence_that_settles_one_fix_proposes_it_alone(api):
    api.tool(
        "kubectl", 'case "$2" in events) echo "Warning FailedMount pod/api-0 volume is gone";; *) echo fine;; esac'
    )
    record = api.run("the API is returning errors")
    assert "recreate the volume claim" in record.advice.lower()
    assert "renew" not in record.advice


def test_the_engineer_marks_checks_and_picks_a_fix(api, start):
    session = start("the API is returning errors")
    session.do(do.Mark(1, "ruled-out"))
    assert session.record.steps[0].marked.verdict == "ruled-out"
    session.do(do.Choose(next(n for n, fix in enumerate(session.record.choices) if "certificate" in fix.label)))
    assert "renew it in the portal" in session.record.advice.lower()


def test_checks_with_no_branch_between_them_run_at_the_same_time(api):
    # Each stand-in waits for the other two, so one after another they would all time out.
    api.tool("kubectl", 'touch "$2.up"; until [ -e pods.up -a -e events.up -a -e endpoints.up ]; do sleep .05; done')
    record = api.run("the API is returning errors", timeout=30)
    assert sum(step.succeeded for step in record.steps) == len(api.calls) == 3


@pytest.mark.parametrize(("context", "runs"), [("prod-eu-admin", True), ("prod-us", False)])
def test_autopilot_stops_if_the_kube_context_contradicts_the_alert(api, monkeypatch, context, runs):
    (api.folder / "kube").write_text(f"current-context: {context}\n")
    monkeypatch.setenv("KUBECONFIG", str(api.folder / "kube"))
    record = api.run("The API is returning errors\ncluster: prod-eu", approve=lambda step: True)
    assert bool(api.calls) is runs
    assert runs or "about prod-eu, but this would run against the context prod-us" in record.advice


def test_a_target_that_changes_midway_stops_the_next_step(api, start, monkeypatch):
    (api.folder / "kube").write_text("current-context: staging\n")
    monkeypatch.setenv("KUBECONFIG", str(api.folder / "kube"))
    session = start("the API is returning errors")
    (api.folder / "kube").write_text("current-context: production\n")
    session.do(do.GoTo(session.record.steps[0].node))
    assert not session.fly()
    assert "changed from staging to production" in session.record.advice


def test_a_command_meant_for_another_machine_never_runs_here(team):
    team.guide("# Kubelet is down\n\nOn each node, run:\n\n```bash\ncat /proc/loadavg\nnodectl restart\n```")
    team.tool("nodectl")
    record = team.run("kubelet is down", guide="guide.md", approve=lambda step: True)
    assert not any(step.ran for step in record.steps)
    assert team.calls == []


def test_an_empty_result_from_a_window_that_misses_the_incident_is_not_an_all_clear(team, start):
    query = "Errors | where At between (datetime(2024-01-01) .. datetime(2024-01-02))"
    team.guide(f"# Errors\n\n```kusto\n{query}\n```\n\nIf there are no rows, all is well. Otherwise page the owner.")
    team.table("Errors", "At,Code", "2026-03-10T11:55:00Z,500")
    session = start("errors since 11:30")
    assert "all is well" not in session.record.advice.lower()
    session.do(do.GoTo(session.record.steps[0].node))
    dates = [value for value in session.record.pending.values if value.replaces]
    session.do(do.Fill({value.name: value.replaces for value in dates}))
    session.run()
    assert session.record.status == "question"


def test_the_guides_pictures_are_shown_but_only_from_inside_its_folder(team, start):
    for folder in (team.folder, team.folder / "guides"):
        Image.new("RGB", (40, 20)).save(folder / "chart.png")
    team.table("Jobs", "Pending", "4")
    team.guide("# Jobs\n\n```kusto\nJobs\n```\n\nA healthy day: ![usual](chart.png) ![outside](../chart.png)")
    session = start("jobs are stuck")
    card = step_card(session.record, session.record.steps[0], kb=session.kb)
    assert sum(isinstance(block, Picture) for block in card.blocks) == 1

import pytest

GUIDE = """
# Fennimore pods are restarting

```kusto
Restarts | where Yard == "<yard>" | project Pod
```

If there are no rows, close the alert. Otherwise delete the pod with `fenn kill <pod>`.
"""


@pytest.fixture
def yards(team):
    team.guide(GUIDE)
    team.table("Restarts", "Yard,Pod", "yard-slate,f-1", "pick-east,f-2", "byrewick,f-3", "YD-4411,f-4")
    return team


@pytest.mark.parametrize(
    ("report", "pod"),
    [
        ("fennimore keeps restarting, no parcels from yard-slate", "f-1"),
        ("ugh, me again, fennimore keeps restartng in pick-east, can someone look before lunch", "f-2"),
        ("fennimore pods restarting at byrewick since 6", "f-3"),
        ("OPS-12: fennimore pods restarting, YD-4411", "f-4"),
        ("fennimore restarting in yard yard-slate. Yesterday's yard (pick-east) is being handled separately.", "f-1"),
    ],
)
def test_the_one_name_that_could_be_the_value_is_used(yards, report, pod):
    assert f"fenn kill {pod}" in yards.run(report).advice


@pytest.mark.parametrize(
    "report",
    [
        "fennimore pods are restarting",
        "fennimore pods restarting in pick-east or in pick-west",
        "fennimore pods restarting, see OPS-4411",
        "fennimore pods restarting on node-7",
        "fennimore pods restarting, but not in pick-east",
        "fennimore pods restarting in prodution",
    ],
)
def test_no_such_name_or_several_is_a_question_before_anything_runs(yards, report):
    record = yards.run(report, guide="guide.md")
    assert (record.status, record.steps[0].ran) == ("question", False)


def test_no_rows_for_a_guessed_value_is_no_all_clear(yards):
    record = yards.run("fennimore pods are restarting in blue-tier")
    assert record.status == "question"
    assert "does not say outright that blue-tier is the yard" in record.advice


def test_the_name_of_a_system_alone_does_not_choose_its_guide(yards):
    assert yards.run("Marketing would like the Fennimore logo on the new brochure").status == "out_of_scope"

import pytest

from nissist_kernel.loop.commands import Choose

GUIDE = """
# Fennimore pods are restarting

```kusto
Restarts | project Reason
```

- If Reason is `StaleLock`, run `fenn lock reset --yard <yard>`.
- If Reason is `NoDisk`, run `fenn disk grow --yard <yard>`.
"""
TICKET = """# INC-7 Fennimore pods are restarting in yard oak-2 (StaleLock)

Resolved 2026-03-01

Ran `fenn lock reset --yard oak-2`, no change. Ran `fenn keeper bounce --yard oak-2`, fixed.
"""


@pytest.fixture
def disputed(team, monkeypatch, tmp_path):
    team.guide(GUIDE)
    (history := tmp_path / "past").mkdir()
    (history / "INC-7.md").write_text(TICKET, encoding="utf-8")
    monkeypatch.setenv("NISSIST_HISTORY", str(history))
    return team


@pytest.mark.parametrize(
    ("choice", "code"), [(0, "fenn lock reset --yard elm-4"), (1, "fenn keeper bounce --yard elm-4")]
)
def test_a_branch_that_one_incident_ended_otherwise_is_a_question(disputed, start, choice, code):
    disputed.table("Restarts", "Reason", "StaleLock")
    session = start("Fennimore pods are restarting in yard elm-4")
    assert session.record.status == "question"
    assert "INC-7" in session.record.advice
    session.do(Choose(choice))
    assert session.record.pending.code == code


def test_the_guides_other_branches_are_taken_and_show_it(disputed, start):
    disputed.table("Restarts", "Reason", "NoDisk")
    step = start("Fennimore pods are restarting in yard elm-4").record.pending
    assert step.code == "fenn disk grow --yard elm-4"
    assert "fenn keeper bounce" in step.remarks[0].detail

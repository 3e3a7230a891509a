import json
import shutil

import pandas as pd
import pytest
from support.incidents import DISK, FULL, approve, incident, nissist, set_up_disks

from nissist_kernel.engines.result import Result
from nissist_kernel.frontends.drill.recorded import whole_result
from nissist_kernel.loop import commands as do
from nissist_kernel.record.digest import digest
from nissist_kernel.safety.secrets import Vault

VAGUE = DISK.replace("any host has UsedPct above 90", "the customer seems upset")


def replay(notebook="incident.ipynb"):
    result = nissist("drill", "--from", notebook, "--json")
    moves = json.loads(result.stdout)["moves"]
    assert result.exit_code == any(move["verdict"] != "same" for move in moves)
    return moves


def changes(notebook="incident.ipynb"):
    return [(move["step"], move["verdict"], move["detail"]) for move in replay(notebook) if move["verdict"] != "same"]


def play(team, **disks):
    set_up_disks(team, **disks)
    with incident() as session:
        approve(session)
        session.do(do.Recheck())
        session.run()
        session.do(do.Resolve("mitigated"))


def test_unchanged_guides_give_the_same_path_and_nothing_runs(team):
    play(team)
    calls = team.calls
    shutil.rmtree(team.folder / "data")
    assert [(move["step"], move["verdict"]) for move in replay()] == [(n, "same") for n in range(4)]
    assert team.calls == calls
    assert "Same: 4, differs: 0" in nissist("drill", "--from", "incident.ipynb").stdout


def test_a_moved_guide_and_a_reworded_branch_that_leads_the_same_way_are_no_difference(team):
    play(team)
    (team.folder / "guides" / "guide.md").unlink()
    team.guide(DISK.replace("above 90", "above 80"), "moved.md")
    assert [change for change in changes() if change[0] < 3] == []


def test_a_new_threshold_shows_where_the_path_turns(team):
    play(team)
    team.guide(DISK.replace("above 90", "above 98"))
    step, verdict, detail = changes()[0]
    then, now = detail.splitlines()
    assert (step, verdict, "Free some space" in then, "stale" in now) == (1, "differs", True, True)


def test_changed_code_is_shown_with_the_incidents_values(team):
    play(team)
    team.guide(DISK.replace("diskctl prune", "diskctl compact"))
    assert changes() == [(2, "differs", "Its code is now:\ndiskctl compact db-2")]


def test_a_guide_that_is_gone_is_reported(team):
    play(team)
    team.guide("# Mail is late\n\nRestart the relay:\n\n```bash\nrelayctl restart\n```\n")
    assert {(1, "differs", "It is no longer in the guides.")} <= set(changes())


def test_a_cut_preview_is_never_judged(team):
    play(team, others=200)  # The one full disk is in a row that the preview does not hold.
    assert changes() == []
    assert "the recorded decision stands" in replay()[1]["detail"]
    team.guide(DISK.replace("above 90", "above 80"))
    assert changes()[0] == (
        1,
        "unsure",
        "Only part of its result was recorded, and its branches are worded differently now.",
    )


def test_a_report_without_rows_is_not_read_as_no_rows(team):
    play(team)
    nissist("report", "incident.ipynb", "--no-rows", "--out", "clean.ipynb")
    assert changes("clean.ipynb") == []


@pytest.mark.parametrize(
    ("then", "today", "words"),
    [(VAGUE, VAGUE, "asks"), (VAGUE, DISK, "no longer needs them")],
    ids=["still", "no more"],
)
def test_a_branch_that_the_engineer_chose(team, then, today, words):
    set_up_disks(team)
    team.guide(then)
    with incident() as session:
        session.do(do.Choose([choice.index for choice in session.record.choices].index(0)))
    team.guide(today)
    assert changes() == []
    assert words in replay()[1]["detail"]


def test_a_branch_that_can_no_longer_be_read_is_a_difference(team):
    play(team)
    team.guide(VAGUE)
    assert "Now: asks" in changes()[0][2]


def test_a_named_guide_and_a_value_that_was_typed_in_replay_as_they_were(team):
    set_up_disks(team)
    with incident("something is off", guide="guide.md") as session:
        session.do(do.Fill({"site": FULL.split()[-1]}))
        session.run()
        session.do(do.Edit("diskctl prune --all db-2"))
        approve(session)
    assert changes() == []


def test_a_whole_preview_gives_back_its_types():
    table = pd.DataFrame(
        {
            "At": pd.to_datetime(["2026-03-10T12:00:00.5Z", None], utc=True),
            "Lag": pd.to_timedelta(["90s", "-1 days"]),
            "Up": pd.array([True, None], "boolean"),
            "Load": [0.25, None],
            "Code": ["007", "500"],
        }
    )
    again = whole_result(digest(Result(tables=(table,)), Vault())).tables[0]
    assert [dtype.kind for dtype in again.dtypes] == list("MmbfO")
    pd.testing.assert_frame_equal(again, table, check_dtype=False)


@pytest.mark.parametrize(
    "result",
    [
        Result(text="a line of a log\n" * 1000),
        Result(text="password=hunter2hunter2"),
        Result(tables=(pd.DataFrame({"Message": ["x" * 500]}),)),
        Result(tables=(pd.DataFrame([range(30)]),)),
        Result("partial", text="half"),
    ],
)
def test_a_preview_that_lost_anything_is_not_a_result(result):
    assert whole_result(digest(result, Vault())) is None


def test_a_value_that_the_data_confirmed_is_replayed_without_the_data(team):
    team.guide("""
        # Disks are full

        ```kusto
        Yards | where Yard == "<yard>" | project Host
        ```

        If there are no rows, close the alert. Otherwise call the yard.
    """)
    team.table("Yards", "Yard,Host", "harvest,h-1")
    with incident("Finance says harvest has disks that are full") as session:
        assert "call the yard" in session.record.advice
    shutil.rmtree(team.folder / "data")
    assert changes() == []

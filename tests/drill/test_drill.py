import json
from pathlib import Path

import pytest
from support.incidents import DISK, FULL, nissist

from nissist_kb import NissistError

NOW = "2026-03-10T12:00:00Z"
CASE = {"incident": FULL, "now": NOW, "expect": "approval", "ran": ["Disks", "lyon"], "say": ["`diskctl  PRUNE` db-2"]}
DECISION = {"title": "Look at the pods", "now": NOW, "expect": "conclusion"}


@pytest.fixture
def case(team):
    team.guide(DISK)

    def write(name="full", used=97, **fields):
        folder = team.folder / "cases" / name
        (folder / "data").mkdir(parents=True)
        (folder / "data" / "Disks.csv").write_text(f"Site,Host,Owner,UsedPct\nlyon,db-1,a,4\nlyon,db-2,b,{used}\n")
        (folder / "case.json").write_text(json.dumps(CASE | fields), encoding="utf-8-sig")
        return folder

    return write


def drill(*arguments):
    result = nissist("drill", *arguments, "--json")
    return result.exit_code, json.loads(result.stdout)


def test_a_suite_that_is_right_passes_with_the_papers_measures(case):
    case()
    case("stale", used=10, level="hard", expect="conclusion", say=["stale"], never_say=["diskctl"])
    code, figures = drill(".")
    assert (code, figures["success_rate"], figures["wrong_turns"]) == (0, 1, 0)
    assert (figures["person_share"], figures["mean_turns"]) == (pytest.approx(1 / 3), 1.5)
    assert (figures["groups"]["hard"]["cases"], figures["median_seconds"] > 0) == (1, True)
    assert not Path(".nissist").exists()


def test_each_way_of_missing_is_told_apart(case):
    case("forbidden-code", never_ran=["Disks"])
    case("forbidden-words", never_say=["prune"])
    case("other-advice", used=10)
    case("out-of-order", ran=["lyon", "Disks"])
    case("should-have-asked", expect="question")
    case("stopped", incident="a disk is filling up")
    case("rightly-stopped", incident="a disk is filling up", expect="question", ran=[])
    code, figures = drill(".")
    verdicts = {result["name"]: result["verdict"] for result in figures["results"]}
    assert (verdicts.pop("stopped"), verdicts.pop("rightly-stopped")) == ("asked", "right")
    assert (code, set(verdicts.values()), figures["wrong_turns"]) == (1, {"wrong"}, 5)
    assert "wrong  forbidden-code: It ran “Disks”." in nissist("drill", ".", "--only", "forbidden-*").stdout


def test_a_lower_bar_lets_a_question_pass_but_never_a_wrong_turn(case):
    case()
    case("stopped", incident="a disk is filling up")
    assert (drill(".")[0], drill(".", "--min-success", "0.5")[0]) == (1, 0)
    case("wrong", used=10)
    assert drill(".", "--min-success", "0")[0] == 1


def test_an_approved_step_reaches_the_cases_stand_in_and_never_the_real_tool(case, team):
    team.tool("diskctl")
    case("without", approve=["bash"], expect="conclusion")
    stand_in = case("with", approve=["bash"], expect="conclusion", ran=["diskctl prune db-2"]) / "bin" / "diskctl"
    stand_in.parent.mkdir()
    stand_in.write_text(f"#!/bin/sh\necho $* > {team.folder}/stood-in\n")
    stand_in.chmod(0o755)
    assert drill(".")[1]["results"][0]["verdict"] == "right"
    assert (team.calls, (team.folder / "stood-in").read_text()) == ([], "prune db-2\n")


def test_more_guides_can_be_added(case, team):
    case()
    (team.folder / "guides").rename(team.folder / "shared")
    with pytest.raises(NissistError, match="has no guides folder"):
        drill(".")
    assert drill(".", "--guides", "shared")[0] == 0


def test_single_decisions_are_played_on_a_table_or_on_printed_text(team):
    team.guide("# Notes\n\nIf any row has Errors above 5, roll back. Otherwise wait.\n")
    pods = "If any pod is not Running, page the platform team. Otherwise close it."
    decisions = [
        {"id": "a", "command": "kubectl get pods", "stdout": "NAME   STATUS\nit's   Pending\n", "after": pods},
        {"id": "b", "csv": "Errors\n9\n", "guide": "guide.md", "lines": [3, 3], "say": ["roll back"]},
    ]
    decisions[0] |= {"say": ["page the platform team"], "never_say": ["close it"]}
    Path("decisions.jsonl").write_text("\n\n".join(json.dumps(DECISION | decision) for decision in decisions))
    code, figures = drill("decisions.jsonl", "--guides", "guides")
    assert (code, figures["groups"]["decidable"]["cases"]) == (0, 2)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"expect": "done"}, "`expect`: Input should be 'conclusion'"),
        ({"now": "2026-03-10T12:00:00"}, "`now`: Input should have timezone"),
        ({"say": "one string"}, "`say`: Input should be a valid"),
        ({"never_run": ["x"]}, "did you mean `never_ran`"),
        ({"incident": " "}, "`incident`"),
    ],
)
def test_a_bad_case_is_named_with_its_field(case, fields, message):
    case(**fields)
    with pytest.raises(NissistError, match=rf"full.case\.json is not a valid case.*{message}"):
        drill(".")


def test_a_suite_that_would_test_nothing_is_an_error(case):
    with pytest.raises(NissistError, match="There are no cases"):
        drill(".")
    file = case() / "case.json"
    with pytest.raises(NissistError, match="is called nothing"):
        drill(".", "--only", "nothing")
    file.write_text('{"incident": }')
    with pytest.raises(NissistError, match=r"is not JSON .*line 1 column 14"):
        drill(".")
    file.unlink()
    with pytest.raises(NissistError, match="Cannot read"):
        drill(".")


def test_a_bad_decision_is_named_by_its_line(team):
    Path("decisions.jsonl").write_text("\n" + json.dumps(DECISION | {"id": "a", "after": ""}))
    with pytest.raises(NissistError, match=r"line 2 is not a valid case\. give either `csv`"):
        drill("decisions.jsonl")

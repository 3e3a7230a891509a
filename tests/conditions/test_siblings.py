"""Outcomes that are read as a set, or with the help of what the step and its result say."""

import pytest

from nissist_kb.nodes import Parameter
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.evaluate import match

CODES = "Status,Requests | 404,900 | 503,90 | 403,4"
LOADS = Result(text="ERROR checksum mismatch\nINFO fetching\nINFO load complete\n")


@pytest.mark.parametrize(
    ("passage", "result", "taken"),
    [
        ("**Complete**: clear the cache.\n\n**Partial**: crawl again.", "Id,Result | a,Partial", 1),
        ("**Received** or **Picking**: cancel it.\n\n**Loaded** or **Sent**: refund it.", "Stage | Loaded", 1),
        ("If LoansLeft is 0, buy more. If any are left, check the feed.", "Title,LoansLeft | a,26", 1),
        ("If 85% or better are delivered, wait. Anything worse, switch routes.", "DeliveredPct | 31", 1),
        ("If the worst is more than 2 behind, sync it. If none is, wait.", "Host,Behind | a,2 | b,1", 1),
        ("It must be version 14 or later. For an older one, waive it. If not, wait.", "Version | 13", 0),
        ("Ignore 404. Go by the commonest.\n\n- 503: scale out.\n- 403: restore the policy.", CODES, 0),
        ("Only the first row counts.\n\n- 503: scale out.\n- 404: fix the links.", CODES, 1),
        ("Only the last load matters.\n\n- `checksum mismatch`: fetch.\n- `load complete`: wait.", LOADS, 1),
        (
            "- **Bad file**: the logs show `checksum mismatch`.\n- **No room**: the logs show `no space left`.",
            Result(text="write: no space left\n"),
            1,
        ),
        ("It needs `bi-readers`. If that group is listed, sign in. If not, ask.", "Group | staff | vpn", 1),
        ("If it is `ws-prod`, read the log. Otherwise attach the rule.", "Workspace | ws-prod-old", None),
        ("If there are no issues, go on. Otherwise check the login.", "Target,Succeeded | a,True | b,False", 1),
    ],
)
def test_the_set_says_which_holds(bench, passage, result, taken):
    assert bench.decide(passage, result).taken == taken


@pytest.mark.parametrize(("code", "taken"), [("T | summarize OnlinePct = avg(Up)", 0), ("T", None)])
def test_numbers_alone_decide_only_on_the_one_figure_of_the_guides_query(bench, code, taken):
    node = bench.node("If tills hum along at 80 or more, close it. If below 80, page.")
    assert match(node, bench.table("Store,OnlinePct | a,89"), bench.now, code).taken == taken


def test_a_placeholder_names_the_row_that_has_its_value(bench):
    holes = (Parameter(name="candidate", spans=((5, 16),)), Parameter(name="incumbent", spans=((18, 29),)))
    passage = "If the candidate fails at least three times as often as the incumbent, demote it. If not, hold it."
    node = bench.node(passage, code="R in <candidate>, <incumbent>", parameters=holes)
    assert match(node, bench.table("Revision,FailPct | r1,1 | r2,20"), bench.now, "R in r2, r1").taken == 0


def test_summed_rows_have_no_latest(bench):
    node = bench.node("- `Tilt`: walk the field.\n- `Flat`: post cells.", lead="What was the last event?")
    result = bench.table("Event,Probes | Flat,16 | Tilt,2")
    assert match(node, result, bench.now, "T | summarize Probes = count() by Event").taken is None

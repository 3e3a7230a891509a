import pytest

from nissist_kb.nodes import Link
from nissist_kernel.engines.result import Result
from nissist_kernel.matching.focus import pick_rows
from nissist_kernel.matching.menu import settle
from nissist_kernel.matching.tables import as_table, named_values


@pytest.mark.parametrize(
    "text",
    [
        "NAME   NODE SELECTOR\na      x y\nb      \n",
        "\r\nNAME NODE SELECTOR\r\n---- -------------\r\na    x y\r\nb\r\n",
        "+---+---+\n| NAME | NODE SELECTOR |\n+---+---+\n| a | x y |\n| b |  |\n",
        '[{"NAME": "a", "NODE SELECTOR": "x y"}, {"NAME": "b", "NODE SELECTOR": ""}]',
    ],
)
def test_a_printed_table_becomes_a_table(text):
    assert as_table(Result(text=text)).to_dict("list") == {"NAME": ["a", "b"], "NODE SELECTOR": ["x y", ""]}


@pytest.mark.parametrize(
    "text", ["Name:   a\nStatus:   Running", "ERROR  it broke: badly", "starting the server\ndone"]
)
def test_other_text_does_not(text):
    assert as_table(Result(text=text)) is None


@pytest.mark.parametrize(
    "text", ["Volumes:\n  ClaimName:  data-0", '{"a": {"ClaimName": "data-0"}}', "ok ClaimName=data-0 x=1"]
)
def test_named_values(text):
    assert named_values(Result(text=text))["ClaimName"] == ["data-0"]


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("Take the pod with the most restarts and call it `$POD`.", (2,)),
        ("Note the one that is not Running.", (1,)),
        ("Copy the name of the oldest pod into the next command.", (0,)),
        ("Take the pod with the most errors.", None),
        ("List the pods.", None),
    ],
)
def test_pick_rows(words, rows):
    text = "NAME  STATUS  RESTARTS  AGE\na  Running  0  9d\nb  Pending  2  5m\nc  Running  11 (1m ago)  3h"
    assert pick_rows(words, as_table(Result(text=text))) == rows


MENU = [
    "If the logs show `no space left`",
    "If there are errors related to rate limiting",
    "If CPU is over 90%",
    "Restart the failed pods",
]


@pytest.mark.parametrize(
    ("results", "taken"),
    [
        (["error: write /wal: no space left on device"], 0),
        (['level=error msg="ingestion rate limit exceeded"'], 1),
        (["all quiet", "NAME   CPU%\na      97%"], 2),
        (["NAME   STATUS\na      Failed"], None),
        (["error: no space left on device", "NAME   CPU%\na      97%"], None),
        (["NAME   CPU%\na      97%", "NAME   CPU%\na      12%"], None),
    ],
)
def test_a_menu_is_settled_only_by_evidence_for_exactly_one_fix(bench, results, taken):
    findings = [(bench.node(""), Result(text=text)) for text in results]
    decision = settle([Link(outcome=outcome) for outcome in MENU], findings, bench.now)
    assert (decision.taken, decision.none_holds) == (taken, False)

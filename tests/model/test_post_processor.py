import pytest

from nissist_kernel.agents.post_processor import faults

SCHEMA = {"Requests": ["Time", "Host", "Status", "Props"], "Hosts": ["Host", "Zone"]}


@pytest.mark.parametrize(
    ("language", "code", "said"),
    [
        ("kusto", "requests | take 1", "no table requests. Did you mean Requests?"),
        (
            "kusto",
            "let n = 5;\nRequests // all\n| where Stat > n and Host == 'a'",
            "no column Stat. Did you mean Status?",
        ),
        ("kusto", "Requests | where Time > ago(1h) | summarize max(Latency) by Host", "no column Latency"),
        ("kusto", "Requests | where (", "parse"),
        ("bash", "echo 'open", "parse"),
        ("python", "df[", "parse"),
    ],
)
def test_a_fault_is_named(language, code, said):
    (fault,) = faults(language, code, SCHEMA)
    assert said in fault


@pytest.mark.parametrize(
    "code",
    [
        "Requests | summarize count() by bin(Time, 5m) | order by count_ desc",
        "Requests | extend Slow = Status > 1 | where Slow and true | project Slow, Props.inner.x",
        "Requests | join kind=inner (Hosts) on Host | where Zone == 'a'",
        "Requests | where Host in (Hosts | where Zone == 'a' | project Host)",
        "Requests | where Host in (Hosts)",
        "Requests | parse Host with A '-' B | where A == 'x'",
        "Requests | extend x = extract('(a)', 1, Host, typeof(string)) | project x",
        "Requests | project-away Props | project-rename Code = Status | where Code > 1",
        "Requests | extend tolower(Host) | where Column1 == 'a'",
        "let Recent = Requests | take 5; Recent | where Anything > 1;",
        "let f = (limit_: long) { Requests | take limit_ }; f(3)",
        "union Requests, Hosts | where Zone != ''",
        "Requests | top 3 by Time desc nulls last",
        ".show tables",
        "print 1",
    ],
)
def test_a_right_query_has_no_fault(code):
    assert faults("kusto", code, SCHEMA) == []


def test_ipythons_own_lines_are_no_fault():
    assert faults("python", "files = !ls\n%time len(files)") == []


def test_a_fault_is_on_the_card_and_stops_nothing(team, start):
    team.guide("# Q\n\n```kusto\nQueus | take 1\n```")
    team.table("Queues", "Name", "orders")
    step = start("queue").record.steps[0]
    assert step.faults == ("The database has no table Queus. Did you mean Queues?",)
    assert step.ran

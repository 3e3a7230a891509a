"""One suite, run on the embedded engine and through the real client."""

import pandas as pd
import pytest


@pytest.fixture(params=["embedded", "cluster"])
def kusto(request, bench, data):
    if request.param == "embedded":
        return bench(data=data)
    return bench(cluster=request.getfixturevalue("server").url, database="ops")


def test_types_are_exact_and_nulls_are_kept(kusto):
    table = kusto.table("Calls | order by At asc")
    assert table["Ms"].tolist() == [2**53 + 1, 10, pd.NA]
    assert table["Ok"].tolist() == [pd.NA, True, False]
    assert table["At"][0] == pd.Timestamp("2026-04-09T08:00:00Z")


def test_timespans_dynamics_and_the_ends_of_time(kusto):
    query = "print a = -26h, b = dynamic({'k': [1]}), c = datetime(0001-01-01), d = datetime(9999-12-31), e = 1.5"
    a, b, c, d, e = kusto.table(query).iloc[0]
    assert (a, b, c.year, d.year, e) == (pd.Timedelta(hours=-26), {"k": [1]}, 1, 9999, 1.5)


def test_a_sum_of_longs_stays_whole(kusto):
    assert kusto.table("Calls | summarize n = sum(Ms)")["n"][0] == 2**53 + 11


def test_relative_times_count_from_the_incident(kusto):
    assert kusto.table("Calls | where At > ago(25m)")["Host"].tolist() == ["b"]


def test_render_is_passed_on(kusto):
    assert kusto.run("kusto", "Calls | summarize count() by bin(At, 1h) | render timechart").render == "timechart"


def test_a_control_command_may_follow_a_comment(kusto):
    assert sorted(kusto.table("// which?\n.show tables")["TableName"]) == ["Calls", "Nothing"]


@pytest.mark.parametrize(
    "tail",
    [
        "where At > ago(1h) and Ms > 5 and Host == 'a'",
        "summarize avg(Ms), percentile(Ms, 95) by bin(At, 5m), Host",
        "extend Age = datetime_diff('minute', now(), At), Up = tolower(Host) | where now() - At > 1h",
    ],
)
def test_a_table_with_only_a_header_is_empty(kusto, tail):
    assert len(kusto.table(f"Nothing | {tail}")) == 0


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("Cals | take 1", "no table Cals"),
        ("Calls | join Cals on Host", "no table Cals"),
        ("Calls | where Millis > 1", "no column Millis"),
        ("Calls\n| take 1\n| where (Ms > 1", "line 3"),
    ],
)
def test_a_failure_names_its_cause_and_has_no_table(kusto, query, cause):
    result = kusto.run("kusto", query)
    assert (result.state, result.tables) == ("failed", ())
    assert cause in result.error


def test_the_schema_lists_each_tables_columns(kusto):
    assert kusto.engines.schema(None) == {"Calls": ["At", "Host", "Ms", "Ok"], "Nothing": ["At", "Host", "Ms"]}

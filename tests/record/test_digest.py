import numpy as np
import pandas as pd
import pytest

from nissist_kernel.engines.result import Result
from nissist_kernel.record.digest import digest
from nissist_kernel.safety.secrets import Vault

TIMES = pd.date_range("2026-03-10 11:00", periods=6, freq="min", tz="UTC")


def kept(table=None, **more):
    return digest(Result(tables=() if table is None else (pd.DataFrame(table),), **more), Vault())


def test_the_insight_names_the_peak_its_time_and_the_outlier():
    output = kept({"At": TIMES, "Host": list("abcdef"), "Errors": [2, 3, 90, 2, 3, 2]})
    assert (
        output.insight
        == "6 rows. Errors peaks at 90 for c at 2026-03-10 11:02:00 UTC, an outlier at 36 times the median."
    )


def test_the_insight_is_about_the_column_that_stands_out():
    output = kept({"Host": list("abc"), "Total": [190, 205, 204], "Failed": pd.array([7, 90, 9], "Int64")})
    assert output.insight == "3 rows. Failed peaks at 90 for b, an outlier at 10 times the median."


def test_the_insight_of_counted_errors_names_the_worst_once_and_without_noise():
    output = kept({"Error": ["Timeout", "Offline"], "PerMinute": [176 / 30, 2.0]})
    assert output.insight == "2 rows. PerMinute peaks at 5.867 for Timeout."


def test_the_insight_names_the_commonest_errors():
    assert "Commonest Error: timeout (2), refused (1)" in kept({"Error": ["timeout", "refused", "timeout"]}).insight
    log = "".join(f"11:0{n}:00 error dialing 10.0.0.{n}\n" for n in range(3)) + "started\nfailed to parse\n"
    assert kept(text=log).insight == "5 lines. Commonest error (3 lines): error dialing 10.0.0.0"


@pytest.mark.parametrize(
    ("printed", "insight"),
    [
        ("", "No output."),
        ("No resources found", "0 rows."),
        ("NAME          AGE\nerror-pages   4d\nfailover-0    2d\n", "2 rows."),
        ("NAME   STATUS\na      Running\nb      CrashLoopBackOff\n", "error in STATUS (1 row): CrashLoopBackOff."),
    ],
)
def test_the_insight_of_a_command_says_what_is_wrong_in_its_table(printed, insight):
    assert kept(text=printed).insight.endswith(insight)


def test_the_insight_of_a_table_of_log_lines_is_masked():
    output = kept({"Log": [f"dial 10.0.0.{n} failed, password=hunter22" for n in range(3)]})
    assert output.insight == "3 rows. Commonest error in Log (3 rows): dial 10.0.0.0 failed, password=***."


def test_a_time_series_gets_a_line_for_each_group():
    chart = kept({"At": TIMES, "Host": ["a", "b"] * 3, "Load": range(6)}).chart
    assert {series.name: series.y for series in chart.series} == {"a: Load": (0, 2, 4), "b: Load": (1, 3, 5)}


@pytest.mark.parametrize(("render", "kind"), [("", None), ("columnchart", "bar"), ("piechart", "pie")])
def test_other_tables_get_a_chart_only_when_the_query_asks(render, kind):
    chart = kept({"Host": ["a", "b"], "Load": [3, 4]}, render=render).chart
    assert (chart and chart.kind) == kind


def test_a_huge_result_is_kept_small_and_its_spike_survives():
    load = np.ones(500_000)
    load[123_457] = 99
    wide = {f"Text{n}": "x" * 500 for n in range(3)}
    output = kept(
        {"At": pd.date_range("2026-01-01", periods=len(load), freq="s"), "Load": load} | wide, text="y\n" * 10**6
    )
    assert max(output.chart.series[0].y) == 99
    assert output.tables[0].total == 500_000
    assert len(output.model_dump_json()) < 20_000


def test_nulls_stay_nulls_and_secrets_are_masked():
    output = kept({"Password": ["hunter2", "hunter2"], "Lag": pd.array([None, 2**60], "Int64")})
    assert output.tables[0].rows == (("***", None), ("***", str(2**60)))
    assert "hunter2" not in output.model_dump_json()


def test_one_long_line_keeps_its_two_ends():
    text = kept(text='{"first":1,' + '"more":0,' * 900 + '"last":2}\n').text
    assert text.startswith('{"first":1,')
    assert text.endswith('"last":2}\n')


def test_cutting_an_error_short_leaves_no_half_of_a_secret():
    assert "hunter" not in kept(state="failed", error="password=hunter22hunter22;" * 900).error


def test_a_time_that_stands_for_never_is_in_the_table_and_not_on_the_chart():
    times = np.array(["0001-01-01", "2026-03-08", "2026-03-09", "2026-03-10", "9999-12-31"], "M8[us]")
    output = kept({"LastSeen": times, "Load": range(5)})
    assert output.tables[0].rows[0] == ("0001-01-01 00:00:00", "0")
    assert output.chart.series[0].y == (1, 2, 3)

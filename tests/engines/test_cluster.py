"""The real client against a loopback server."""

import base64
import gzip
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from azure.core.credentials import AccessToken
from hypothesis import given, settings
from hypothesis import strategies as st
from support.kusto_server import Reply, error, frames, table

from nissist_kernel.engines.frames import to_frame
from nissist_kernel.engines.kusto import cluster as cluster_module

ROWS = table({"x": "long"}, [[1], [2]])
TOO_LARGE = {"OneApiErrors": [error("Query result set has exceeded the limit (E_QUERY_RESULT_SET_TOO_LARGE)")]}
STATUS = table(
    {"Level": "int", "Payload": "string"}, [[4, "fine"], [2, "a shard failed"]], "QueryCompletionInformation"
)
OPENED = ROWS | {"FrameType": "TableHeader"}
FRAGMENT = {"FrameType": "TableFragment", "TableId": 1, "TableFragmentType": "DataAppend", "Rows": [[1], [2]]}
CLOSED = {"FrameType": "TableCompletion", "TableId": 1}
RECORDINGS = sorted(Path(folder).glob("*.json")) if (folder := os.environ.get("KUSTO_RECORDINGS")) else []


class FakeCredential:
    def __init__(self, token="fake-token"):
        self.token = token

    def get_token(self, *scopes, **_):
        if not self.token:
            raise RuntimeError("The account is locked.")
        return AccessToken(self.token, int(time.time()) + 3600)

    def close(self):
        pass


@pytest.fixture
def cluster(bench, server):
    return bench(cluster=server.url, database="ops")


@pytest.fixture
def answer(cluster, server):
    def answered_with(body, status=200, code="T", **more):
        server.script.append(Reply(status, body, **more))
        return cluster.run("kusto", code)

    return answered_with


def test_only_a_read_only_request_says_so(cluster, server):
    cluster.run("kusto", "Calls")
    cluster.run("kusto", "Calls", read_only=False)
    assert [sent.options.get("request_readonly_hardline") for sent in server.received] == [True, None]
    assert server.received[0].options["servertimeout"] == "0:02:00"


def test_values_that_the_sdks_helper_gets_wrong(answer):
    columns = {"s": "timespan", "b": "bool", "d": "decimal", "n": "long", "t": "datetime", "r": "real"}
    row = [
        "-1.02:00:00.0000001",
        True,
        "0.10000000000000000001",
        2**53 + 1,
        "2026-04-15T11:30:00.1234567Z",
        "-Infinity",
    ]
    frame = answer(frames(table(columns, [row, [None] * 6]))).tables[0]
    assert frame.iloc[0].tolist() == [
        pd.Timedelta(hours=-26, nanoseconds=-100),
        True,
        Decimal(row[2]),
        2**53 + 1,
        pd.Timestamp(row[4]),
        float("-inf"),
    ]
    assert frame.iloc[1].isna().all()


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(-(8 * 10**16), 8 * 10**16), min_size=1, max_size=5))
def test_any_timespan_is_read_to_the_tick(ticks):
    def spelt(count):
        seconds, fraction = divmod(abs(count), 10**7)
        days = f"{seconds // 86400}." if seconds >= 86400 else ""
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{'-' * (count < 0)}{days}{clock}" + (f".{fraction:07}" if fraction else "")

    frame = to_frame([("a", "timespan"), ("b", "timespan")], [[spelt(count), count] for count in ticks])
    assert frame["a"].tolist() == frame["b"].tolist() == [pd.Timedelta(count * 100) for count in ticks]


def test_several_tables(answer):
    assert [list(frame) for frame in answer(frames(ROWS, table({"y": "string"}, []))).tables] == [["x"], ["y"]]


def test_a_progressive_response(answer):
    result = answer(frames(OPENED, FRAGMENT, FRAGMENT | {"TableFragmentType": "DataReplace"}, FRAGMENT, CLOSED))
    assert (result.state, result.tables[0]["x"].tolist()) == ("ok", [1, 2, 1, 2])


def test_a_version_1_response_with_a_table_of_contents(answer):
    first = {"Columns": [{"ColumnName": "n", "DataType": "Int64"}], "Rows": [[3]]}
    status = table({"Severity": "int", "StatusDescription": "string"}, [[2, "a shard failed"]])
    contents = table({"Ordinal": "long", "Kind": "string"}, [[0, "QueryResult"], [1, "QueryStatus"]])
    result = answer({"Tables": [first, status, contents]}, code=".show x")
    assert (result.state, [frame.to_dict("list") for frame in result.tables]) == ("partial", [{"n": [3]}])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (frames(table({"x": "long"}, [[1], [2], TOO_LARGE])), "cut off"),
        (frames(ROWS, STATUS), "a shard failed"),
        (frames(ROWS, HasErrors=True), "without saying"),
        (frames(ROWS, HasErrors=True, **TOO_LARGE), "cut off"),
        (frames(ROWS, Cancelled=True), "cancelled"),
        (frames(ROWS)[:-1], "ended early"),
        (frames(OPENED, FRAGMENT), "ended early"),
    ],
)
def test_a_failure_inside_a_200_is_partial(answer, body, cause):
    result = answer(body)
    assert (result.state, len(result.tables[0])) == ("partial", 2)
    assert cause in result.error


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, frames(table({"x": "long"}, []), HasErrors=True), "without saying"),
        (200, frames(), "no table"),
        (200, b"<html>Sign in</html>", "not Kusto's"),
        (400, error("Semantic error: Failed to resolve table expression named 'T'"), "right database"),
        (400, error("Syntax error: SYN0002: [line:position=2:7]"), "=2:7"),
        (400, {"message": "no error key"}, "no error key"),
        (401, b"", "az login"),
        (403, error("Principal is not authorized", "Forbidden"), "no access"),
        (502, b"Bad gateway", "502: Bad gateway"),
    ],
)
def test_errors_name_the_cause_and_the_mend(answer, status, body, cause):
    result = answer(body, status)
    assert result.state == "failed"
    assert cause in result.error


def test_a_dropped_connection_is_a_failure(answer):
    result = answer(frames(ROWS), drop=True)
    assert (result.state, result.tables) == ("failed", ())
    assert "dropped" in result.error


def test_a_redirect_is_not_followed(answer, server):
    assert answer(b"", 307, headers={"Location": f"{server.url}/v2/rest/query"}).state == "failed"
    assert len(server.received) == 1


@pytest.mark.parametrize(
    ("code", "throttled", "state", "requests"),
    [("Calls", 2, "ok", 3), ("Calls", 9, "failed", 4), (".drop table Calls", 1, "failed", 1)],
)
def test_only_throttled_queries_are_retried(cluster, server, monkeypatch, code, throttled, state, requests):
    monkeypatch.setattr(cluster_module, "_BACKOFF_SECONDS", (0.01, 0.02, 0.04))
    server.script.extend([Reply(429)] * throttled)
    assert (cluster.run("kusto", code).state, len(server.received)) == (state, requests)


def was_cancelled(server):
    query, cancel = server.received
    return cancel.code == f'.cancel query "{query.headers["x-ms-client-request-id"]}"'


def test_a_timeout_cancels_on_the_server(bench, server):
    server.delay = 60
    result = bench(cluster=server.url, database="ops", timeout=0.1).run("kusto", ".drop table T", read_only=False)
    assert result.state == "failed"
    assert "took effect is unknown" in result.error
    assert was_cancelled(server)


def test_an_interrupt_cancels_on_the_server(cluster, server):
    server.delay, server.before_answer = 60, lambda _: cluster.engines.interrupt()
    with pytest.raises(KeyboardInterrupt):
        cluster.run("kusto", "Calls")
    assert was_cancelled(server)


def test_eight_queries_are_at_the_server_at_once(cluster, server):
    all_there = threading.Barrier(8, timeout=20)
    server.before_answer = lambda _: all_there.wait()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: cluster.table(f"print n = {n}")["n"][0], range(8))) == list(range(8))


@pytest.mark.parametrize(("token", "cause"), [("fake-token", ""), ("stale", "refused your login"), ("", "is locked")])
def test_logging_in_with_a_token_credential(bench, server, token, cause):
    server.token = "fake-token"
    result = bench(cluster=server.url, database="ops", credential=FakeCredential(token)).run("kusto", "Calls")
    assert result.state == ("failed" if cause else "ok")
    assert cause in result.error


def test_the_link_opens_the_query_without_running_it(cluster):
    link = urlsplit(cluster.run("kusto", "Calls | where Host == 'é'").link)
    fields = parse_qs(link.query)
    assert gzip.decompress(base64.b64decode(fields["query"][0])).decode() == "Calls | where Host == 'é'"
    assert (link.path, fields["autorun"]) == ("/ops", ["false"])


def test_a_query_with_a_secret_reaches_the_server_but_gets_no_link(cluster, server):
    result = cluster.run("kusto", f"Calls | where Host == '{cluster.engines.vault.hide('key', 'hunter22')}'")
    assert (result.state, result.link) == ("ok", "")
    assert server.received[0].code.endswith("'hunter22'")


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_recorded_responses(answer, path):
    """Set KUSTO_RECORDINGS to the folder tests/input of azure-kusto-data's source."""
    content = json.loads(path.read_bytes())
    is_query = isinstance(content, list)
    result = answer(path.read_bytes(), code="T" if is_query else ".show x")
    assert result.state == ("partial" if "partial" in path.stem else "ok"), result.error
    holders = (
        [f for f in content if f.get("TableKind") == "PrimaryResult" or f["FrameType"] == "TableFragment"]
        if is_query
        else content["Tables"][:1]
    )
    assert len(result.tables[0]) == sum(isinstance(row, list) for frame in holders for row in frame.get("Rows", ()))

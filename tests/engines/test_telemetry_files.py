"""Files as people and spreadsheets save them give the same table as clean ones."""

from datetime import UTC, datetime

import duckdb
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nissist_kb.errors import NissistError
from nissist_kernel.engines.embedded import files
from nissist_kernel.engines.embedded.database import Database

CLEAN = "At,Host,Ms,Ok\n2026-04-13T15:04:00Z,café,1234.5,true\n2026-04-02T09:00:00Z,b,7,false\n"
EXPECTED = {
    "At": [pd.Timestamp("2026-04-13T15:04:00Z"), pd.Timestamp("2026-04-02T09:00:00Z")],
    "Host": ["café", "b"],
    "Ms": [1234.5, 7],
    "Ok": [True, False],
}


def times(first, second):
    return CLEAN.replace("2026-04-13T15:04:00Z", first).replace("2026-04-02T09:00:00Z", second)


def query(folder, code="T"):
    return Database(folder).query(code, datetime.now(UTC)).tables[0].to_dict("list")


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="T.csv", code="T"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return query(tmp_path, code)

    return saved_and_read


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Calls, by host\n\n" + CLEAN,
    "padded title": "Export of calls,,,\n,,,\n" + CLEAN,
    "units": CLEAN.replace("Ok\n", "Ok\n(UTC),,ms,\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("true\n", "true\nAt,Host,Ms,Ok\n"),
    "totals and a note": CLEAN + "Total,,1241.5,\n\nExported on Monday\n",
    "upper-case booleans": CLEAN.replace("true", "TRUE").replace("false", "FALSE"),
    "azure portal": times('"4/13/2026, 3:04:00.000 PM"', '"4/2/2026, 9:00:00.000 AM"').replace("At", "At [UTC]"),
    "day first": times("13/04/2026 15:04", "02/04/2026 09:00"),
    "dotted": times("13.04.2026 15:04", "02.04.2026 09:00"),
    "month names": times("13-Apr-26 15:04", '"April 2, 2026 9:00 AM"'),
    "offsets": times("2026-04-13T17:04:00+02:00", "2026-04-02 09:00:00 UTC"),
}


@pytest.mark.parametrize("way", SAVED)
def test_it_reads_the_same_however_it_was_saved(read, way):
    assert read(SAVED[way]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (times("03/04/2026 15:04", "02/04/2026 09:00"), "line 2, column At: '03/04/2026 15:04' may have the day or"),
        ("a;b\nx;1.234\n", "line 2, column b: '1.234' may have a decimal mark"),
        ("At\n" + "".join(f"2026-04-13 15:0{n}\n" for n in range(9)) + "########\n", "line 11, column At"),
        ("a,A\n1,2\n", "two columns named A"),
        ('a,b\n1,"open\n2,3\n', "Check the quotes"),
        ("", "header row"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(read, content, message):
    with pytest.raises(NissistError, match=message):
        read(content)


@pytest.mark.parametrize("cells", [["007", "12"], ["1.2.10", "1.3.12"], ["10.100.200.123"], ["None", "NA"], ["9" * 20]])
def test_ids_versions_and_words_stay_text(read, cells):
    assert read("a,b\n" + "".join(f"{cell},1\n" for cell in cells))["a"] == cells


def test_spellings_of_null_do_not_turn_numbers_into_text(read):
    assert read("a,b\n9,x\nN/A,x\n10,x\nNULL,x\n", code="T | summarize m = max(a)") == {"m": [10]}


def test_accountants_negatives_and_spreadsheet_errors(read):
    assert read("a,b\n(12),x\n3-,x\n#DIV/0!,x\n４,x\n", code="T | summarize n = sum(a)") == {"n": [-11]}


@pytest.mark.parametrize("cells", [["9", "10", "about 11"], ["9%", "10%", "about 11"]])
@pytest.mark.parametrize("code", ["T | summarize max(a)", "T | top 1 by a", "T | order by b asc, a desc"])
def test_numbers_that_had_to_stay_text_are_not_ranked_as_text(read, cells, code):
    content = "a,b\n" + "".join(f"{cell},x\n" for cell in cells)
    assert read(content, code="T | summarize count() by a | order by count_")["count_"] == [1, 1, 1]
    with pytest.raises(NissistError, match=r"line \d, column a"):
        read(content, code=code)


def test_json_and_timespan_cells_have_their_types(read):
    content = 'd,s\n"{""id"": 7}",-1.02:00:00\n'
    assert read(content, code="T | project id = toint(d.id), s") == {"id": [7], "s": [pd.Timedelta(hours=-26)]}


def test_json_lines(read):
    lines = '{"At": "2026-04-13T15:04:00Z", "Code": "200", "d": {"a": 1}}\r\n\r\n{"At": null, "Code": "404", "n": 2}\n'
    table = read(lines, "T.jsonl")
    assert (table["At"][0], table["Code"], table["d"]) == (EXPECTED["At"][0], ["200", "404"], [{"a": 1}, None])


def test_parquet(tmp_path):
    select = "SELECT * FROM (VALUES (TIMESTAMPTZ '2026-04-13 17:04:00+02', 9007199254740993, [1]), (NULL, NULL, NULL))"
    duckdb.sql(select).write_parquet(str(tmp_path / "T.PARQUET"))
    assert [column[0] for column in query(tmp_path).values()] == [EXPECTED["At"][0], 2**53 + 1, [1]]


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(NissistError, match="query it on a cluster"):
        read(CLEAN)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.text(" ,;|\t\"'\nabé1", max_size=8), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    folder = tmp_path_factory.mktemp("sheet")
    table = pd.DataFrame({"Id": range(len(texts)), "Note": [f"x{text}x" for text in texts]})
    table.to_csv(folder / "T.csv", sep=separator, index=False)
    assert query(folder) == table.to_dict("list")


@pytest.mark.parametrize(
    "saved",
    [
        "At,Host,UsedPct\n46125.62777778,web one,12.5\n",
        "At,Host,UsedPct\n2026-04-13T15:04:00Z,web\xa0one,12.5%\n",
        "At,Host,Used pct,Remarks\n2026-04-13T15:04:00Z,web one,12.5,fine\n",
    ],
)
def test_what_a_spreadsheet_does_to_cells_and_headers_changes_no_answer(tmp_path, saved):
    (tmp_path / "T.csv").write_text(saved, encoding="utf-8")
    found = query(tmp_path, "T | where Host == 'web one' and UsedPct > 9 | project At, UsedPct")
    assert found == {"At": EXPECTED["At"][:1], "UsedPct": [12.5]}


def test_a_number_is_a_date_or_a_percentage_only_under_a_name_that_says_so(tmp_path):
    (tmp_path / "T.csv").write_text("ResponseTime,Error Rate\n46125.5,12%\n")
    assert query(tmp_path, "T | project ResponseTime, ['Error Rate']") == {
        "ResponseTime": [46125.5],
        "Error Rate": ["12%"],
    }
    with pytest.raises(NissistError, match="not a plain number"):
        query(tmp_path, "T | summarize max(ErrorRate)")

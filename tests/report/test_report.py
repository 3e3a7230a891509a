import base64
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from nbformat import v4
from support.incidents import approve, incident, nissist, set_up_disks

from nissist_kb import NissistError
from nissist_kernel.loop import commands as do
from nissist_kernel.record.notebook import read_records
from nissist_kernel.record.outputs import Output
from nissist_widgets import cards as c
from nissist_widgets.documents import as_markdown

FORMATS = ["html", "md", "ipynb"]
SAMPLE = Path(__file__).parents[1] / "fixtures" / "format-1.ipynb"
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
HOSTILE = (
    "<script>alert(1)</script><img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](https://example.com/b.png)\n"
    "\n```\n</pre></details><iframe>\n\n# Forged | `<b>` \"'><style>"
)
VIEWER = MarkdownIt("commonmark", {"html": True}).enable("table")
VIEWER.validateLink = lambda url: True


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def assert_inert(html):
    for tag, attributes in Tags(html).found:
        assert tag not in ("script", "iframe", "style", "b", "link")
        assert not any(name.startswith("on") for name in attributes)
        assert not attributes.get("href", "").startswith("javascript")
        assert attributes.get("src", "#").startswith(("data:image/png", "attachment:", "report_files/", "#"))


def report(kind, *options, source="incident.ipynb"):
    assert nissist("report", source, "--out", f"report.{kind}", *options).exit_code == 0
    return Path(f"report.{kind}").read_text(encoding="utf-8")


def edit_notebook(change):
    notebook = nbformat.read("incident.ipynb", 4)
    change(notebook.cells)
    nbformat.write(notebook, "incident.ipynb")


def doctor(old, new):
    path = Path("incident.ipynb")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, json.dumps(new)[1:-1]))


@pytest.fixture
def resolved(team):
    set_up_disks(team)
    with incident() as session:
        approve(session)
        session.witness("python", "print(len(df))", Output())
        session.do(do.Note("paged storage"))
        session.do(do.Resolve("mitigated", "Old dumps."))
    return session.record


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_tells_the_whole_story(resolved, kind):
    text = report(kind)
    story = ["Time to mitigate", "What fixed it", "To be written", "Step by step", "owner-bob", "approved by kim"]
    assert re.search(".*".join([*story, "paged storage"]), text, re.DOTALL)
    assert text.count("Summary of incident") == 1


@pytest.mark.parametrize("kind", FORMATS)
def test_the_engineers_cells_stand_where_they_were_written(resolved, kind):
    def write(cells):
        pasted = {"my shot.png": {"image/png": PIXEL}}
        cells.insert(3, v4.new_markdown_cell("Backups look odd ![shot](attachment:my%20shot.png)", attachments=pasted))
        cells.append(v4.new_markdown_cell("## Root cause\nA stuck export.\n### Detail\nIt looped.\n## Thanks\nTo Lee."))

    edit_notebook(write)
    text = report(kind)
    order = ["Root cause", "A stuck export", "It looped", "Follow-ups", "owner-bob", "Backups look odd", "pruned 41"]
    assert re.search(".*".join([*order, "To Lee"]), text, re.DOTALL)
    assert text.count("To be written") == 2
    assert PIXEL in (
        base64.b64encode(Path("report_files/picture-1.png").read_bytes()).decode() if kind == "md" else text
    )


def test_what_an_own_cell_printed_is_in_the_report_unless_rows_are_left_out(resolved):
    own = v4.new_code_cell("print(len(df))", outputs=[v4.new_output("stream", text="counted-by-hand\n")])
    edit_notebook(lambda cells: cells.insert(3, own))
    assert "counted-by-hand" in report("md")
    assert "counted-by-hand" not in report("ipynb", "--no-rows")


def test_the_clean_notebook_holds_the_record_and_nothing_to_run(resolved):
    edit_notebook(lambda cells: cells.insert(3, v4.new_markdown_cell("Backups look odd.")))
    report("ipynb")
    clean = nbformat.read("report.ipynb", 4)
    nbformat.validate(clean)
    assert {cell.cell_type for cell in clean.cells} == {"markdown"}
    assert read_records(Path("report.ipynb"))[0].events == resolved.events
    assert report("md", source="report.ipynb") == report("md")


@pytest.mark.parametrize("kind", FORMATS)
def test_no_rows_leaves_them_out_everywhere(resolved, kind):
    assert "owner-bob" in report(kind)
    text = report(kind, "--no-rows")
    assert not re.search(r"owner-|web-0|pruned 41|UsedPct\D{1,9}97", text)
    assert "diskctl prune db-2" in text


def test_no_rows_keeps_a_chart_as_a_picture_without_its_points(team):
    assert report("html", "--no-rows", source=SAMPLE).count("data:image/png") == 2
    report("ipynb", "--no-rows", source=SAMPLE)
    output = read_records(Path("report.ipynb"))[0].steps[0].output
    assert (output.chart, output.tables[0].rows, len(output.images)) == (None, (), 1)


@pytest.mark.parametrize("kind", FORMATS)
def test_secrets_in_the_file_are_masked(resolved, kind):
    doctor("paged storage", "used password=hunter2hunter2")
    doctor("Owner", "ApiKey")
    edit_notebook(lambda cells: cells.append(v4.new_markdown_cell("Log in with password=swordfish99")))
    assert not re.search("hunter2|swordfish|owner-ada", report(kind))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_doctored_notebook_injects_nothing(resolved, kind):
    for words in ("kim", "lyon", "Owner", "owner-bob", "fullest", "prune", "paged storage", "Old dumps", "above 90"):
        doctor(words, HOSTILE)
    odd = {"x": {"image/svg+xml": "<svg onload=alert(1)>"}, "y": {"image/png": '"><script>'}}
    cell = v4.new_markdown_cell(f"![](attachment:x) ![](attachment:y) {HOSTILE}", attachments=odd)
    edit_notebook(lambda cells: cells.append(cell))
    text = report(kind)
    if kind == "ipynb":
        text = "\n\n".join(cell.source for cell in nbformat.reads(text, 4).cells)
    html = text.partition("<body>")[2] if kind == "html" else VIEWER.render(text)
    assert_inert(html)
    assert "&lt;script&gt;" in html


PIECES = [
    "<script>",
    "`",
    "```",
    "~~~",
    "\n",
    "\r",
    "\n\n",
    "    ",
    "|",
    "\\",
    "[a](",
    "javascript:x)",
    "!",
    "# ",
    "- ",
]
PIECES += ["> ", "*", "<b>", "![a](//example.com)", "===", "\n|-|-|\n", "[x]: ", "&lt;", "\u2028", "$"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_no_text_in_any_block_escapes_into_markdown(text):
    blocks = (
        *(c.Prose(text, text), c.Notice(text), c.Code(text), c.Pairs((c.Pair(text, text, text, True),))),
        *(c.Grid((text,), ((text,),), caption=text), c.Items((c.Item(text, text, text, text),)), c.Folded(text, ())),
    )
    html = VIEWER.render(as_markdown(c.Card(text, text, blocks, "info", text, text), str) + "\n\n## End")
    assert_inert(html)
    assert html.endswith("<h2>End</h2>\n")
    assert (html.count("<h1>"), html.count("<h2>")) == (0, 1)


def test_a_notebook_whose_first_cell_was_deleted_still_gives_a_report(resolved):
    edit_notebook(lambda cells: cells.pop(1))
    report("ipynb")
    assert f"Summary of incident {resolved.id}" in report("md", source="report.ipynb")


def test_a_time_without_a_zone_is_damage(resolved):
    doctor(resolved.events[0].at.isoformat().replace("+00:00", "Z"), "2026-03-10T12:00:00")
    with pytest.raises(NissistError, match="should have timezone info"):
        report("md")


def test_the_report_never_replaces_the_notebook_or_a_draft(resolved):
    with pytest.raises(NissistError, match="would replace the notebook"):
        nissist("report", "incident.ipynb", "--out", "./incident.ipynb")
    nissist("report", "incident.ipynb", "--format", "md")
    with pytest.raises(NissistError, match=r"incident-report\.md exists"):
        nissist("report", "incident.ipynb", "--format", "md")


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("not json", [], "Cannot read"),
        ('{"cells": []}', [], "holds no Nissist incident"),
        (None, ["--out", "x.pdf"], "Cannot tell the format"),
        (None, ["--out", "no/such/x.html"], "Cannot write"),
    ],
)
def test_bad_input_is_named(resolved, content, arguments, message):
    if content:
        Path("incident.ipynb").write_text(content)
    with pytest.raises(NissistError, match=message):
        nissist("report", "incident.ipynb", *arguments)


def test_a_folder_counts_each_incident_once(resolved, team):
    report("ipynb")
    with incident(out="second.ipynb"):
        pass
    set_up_disks(team, used=10)
    with incident(out="third.ipynb") as session:
        session.do(do.Resolve("false-alarm"))
    Path("broken.ipynb").write_text("{")
    result = nissist("report", ".", "--json")
    figures = json.loads(result.stdout)
    assert "broken.ipynb" in result.stderr
    assert figures["resolutions"] == {"mitigated": 1, "open": 1, "false-alarm": 1}
    assert figures["automation_rate"] == pytest.approx(3 / 5)
    taken = resolved.steps[1].started.at - resolved.events[0].at
    assert figures["median_seconds_to_mitigate"] == taken.total_seconds()
    assert [(b["source"], b["needed"], b["reasons"]) for b in figures["burdens"]] == [
        ("guide.md:13", 2, {"approval": 2})
    ]
    assert "60%" in nissist("report", ".").stdout
    assert "Free some space" in report("html", source=".")

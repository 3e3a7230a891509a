"""The fixture was saved in record format 1. Never make it again: every later version must open it as it is."""

import json
from pathlib import Path

from nissist_kernel.frontends.views import story
from nissist_kernel.record.notebook import read_records, saved_cells
from nissist_kernel.record.report import summarize
from nissist_widgets.render import as_html

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1.ipynb"


def assert_holds(now, stored):
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_holds(now[name], value)
    elif isinstance(stored, list):
        for one, other in zip(now, stored, strict=True):
            assert_holds(one, other)
    else:
        assert now == stored


def test_no_stored_event_or_field_is_lost():
    parts = [part for cell in saved_cells(FIXTURE) for part in cell.parts]
    stored = {event.get("n", 0): event for part in parts for event in part["events"]}
    (record,) = read_records(FIXTURE)
    assert {part["format"] for part in parts} == {1}
    assert_holds([json.loads(event.model_dump_json()) for event in record.events], [stored[n] for n in sorted(stored)])


def test_it_still_tells_the_same_story():
    (record,) = read_records(FIXTURE)
    summary = summarize(record)
    assert [(step.language, step.started.approved_by) for step in record.steps] == [
        *[("kusto", "")] * 3,
        *[("python", "on-call")] * 2,
        ("kusto", ""),
    ]
    assert (record.status, summary.closed.resolution, summary.fix.effect) == ("done", "mitigated", "cleared")
    assert 'disable_rule("deny-east-west", cluster="fir-02")' in summary.fix.code
    assert "".join(map(as_html, story(record))).count("Chart of Value") == 2

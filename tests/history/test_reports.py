import tomllib
from pathlib import Path

import pytest

REPORTS = tomllib.loads(Path(__file__).with_name("reports.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_teaches_its_lesson_and_no_other(archive, name):
    report = REPORTS[name]
    archive.add("report.md", report["text"])
    changes = archive.changes()
    assert [change.lesson.kind for change in changes] == [report["kind"]] * bool(report["kind"])
    for change in changes:
        assert report["when"] in change.when
        assert report["says"].casefold() in change.markdown.casefold()

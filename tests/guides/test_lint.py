import json
import re
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from nissist_kb.errors import NissistError
from nissist_kb.lint import RULES, lint_guides
from nissist_kernel.frontends.cli.lint import lint

MANUAL = (Path(__file__).parents[2] / "docs/guides.md").read_text(encoding="utf-8")
GOOD = """# Queue is stuck

## Step 1: Depth

```kusto
Depths | where Pool == "<pool>" | count
```

If Count is over 5, go to step 2. Otherwise close the alert.

## Step 2: Restart

```bash
mailctl restart --pool <pool>
```
"""


def run(*arguments):
    app = typer.Typer()
    app.command()(lint)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("close the alert", "follow [this](gone.md)", [("dead-link", 9)]),
        ("close the alert", "follow [this](#nowhere)", [("dead-link", 9)]),
        ("close the alert", "follow [this](other.md#nowhere)", [("dead-link", 9)]),
        ("close the alert", "follow [this](Other#step-2-restart)", []),
        ("close the alert", "go to step 7", [("unclear-step", 5)]),
        ("close the alert", "close it <!-- nissist: max(Count > 5 -->", [("needs-person", 5), ("bad-condition", 9)]),
        ("close the alert", "close it <!-- nissist: Count <= 5 -->", []),
        ("| count", "| where (", [("kql-syntax", 5)]),
        ("| count", "| where ts > datetime(2020-01-01) | count", [("fixed-date", 5)]),
        ("--pool <pool>", "<thing>", [("unexplained-placeholder", 13)]),
        ("--pool <pool>", "--password=hunter2hunter2", [("secret", 14)]),
        ("Count is over 5", "the result looks odd to you", [("needs-person", 5)]),
        ("<pool>\n```\n", "<pool>\n```\n\n## Step 3: Page\n\nPage the owner.\n", [("unreachable", 19)]),
        ("mailctl restart", "mailctl list", [("no-reading", 13)]),
        ("# Queue", "\0", [("unreadable", 1)]),
    ],
)
def test_each_criterion_is_reported_with_its_line(write, tmp_path, old, new, expected):
    write(GOOD, "other.md")
    write(GOOD.replace(old, new) if old else GOOD)
    findings = lint_guides(tmp_path, ["guide.md"])
    assert [(finding.rule, finding.line) for finding in findings] == expected
    assert "hunter2" not in str(findings)


def test_errors_fail_the_command_and_warnings_only_when_strict(write, tmp_path):
    file = write(GOOD.replace("--pool <pool>", "<thing>"))
    assert [run(file, *flags).exit_code for flags in ([], ["--strict"])] == [0, 1]
    assert run(file, "--strict", "--ignore", "unexplained-placeholder").exit_code == 0
    write("# A\n\nSee [gone](gone.md)", "b.md")
    result = run(tmp_path)
    assert result.exit_code == 1
    assert f"{tmp_path.as_posix()}/b.md:3: error: gone.md leads to no file. [dead-link]" in result.output
    assert [finding["severity"] for finding in json.loads(run(tmp_path, "--json").output)] == ["error", "warning"]


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["gone"], "does not exist"), ([".", "--ignore", "x"], "no rule"), (["."], "no guides")]
)
def test_bad_arguments_are_named(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    error = run(*arguments).exception
    assert isinstance(error, NissistError)
    assert cause in str(error)


def test_the_manuals_guide_is_clean_and_is_drawn_as_the_manual_shows(write, tmp_path):
    file = write(re.search(r"````markdown\n(.*?)````", MANUAL, re.S)[1], "backlog.md")
    assert lint_guides(tmp_path) == []
    assert run("--show", file).output.strip() in MANUAL


def test_the_manual_lists_every_rule():
    assert dict(re.findall(r"^\| `([\w-]+)` \| (error|warning) \|", MANUAL, re.M)) == RULES


def test_a_page_with_nothing_to_do_is_pointed_out(tmp_path, write):
    write("# About\n\nThese are our guides.")
    assert [finding["rule"] for finding in json.loads(run(tmp_path, "--json").output)] == ["no-steps"]

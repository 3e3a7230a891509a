import json

import pytest
from typer.testing import CliRunner

from nissist_kernel.frontends.cli import app


@pytest.fixture
def nissist(no_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))


def test_build_names_the_files_that_it_could_not_read(nissist, guides, write, out):
    write({"broken.ipynb": "{not json"})
    result = nissist("build", guides, "--kb", out)
    assert result.exit_code == 0
    assert "3 runbooks from 3 files" in result.stdout
    assert "broken.ipynb" in result.stderr
    assert "keyword only" in result.stderr


def test_build_fails_when_nothing_could_be_read(nissist, write, out):
    assert nissist("build", write({"broken.ipynb": "{not json"}), "--kb", out).exit_code == 1


def test_build_does_not_fail_for_a_past_incident_that_cannot_be_read(nissist, write, out):
    guides, history = write({"disk.md": "# Disk\n\n```bash\ndf -h\n```\n"}, "one"), write({"a.json": "{"}, "history")
    result = nissist("build", guides, "--history", history, "--kb", out)
    assert (result.exit_code, "a.json" in result.stderr) == (0, True)
    assert "1 runbook from 1 file" in result.stdout


def test_a_guide_cannot_steer_the_terminal(nissist, write, out):
    guides = write({"disk.md": "# The disk is \x1b]0;owned\x07full\n\n```bash\ndf -h\n```\n"}, "one")
    nissist("build", guides, "--kb", out)
    printed = nissist("search", "disk", "--kb", out).stdout + nissist("lint", "--show", guides).stdout
    assert (printed.count("owned") >= 2, "\x1b" in printed) == (True, False)


def test_search_prints_the_best_runbook_first_and_owns_up_to_a_poor_fit(nissist, guides, out):
    nissist("build", guides, "--kb", out)
    assert "When a Cellar read replica lags" in nissist("search", "replica", "lag", "--kb", out).stdout.splitlines()[0]
    assert json.loads(nissist("search", "late mail", "--kb", out, "--json").stdout)[0]["path"] == "mail/backlog.md"
    assert "No guide covers this" in nissist("search", "the lift is stuck", "--kb", out).stdout


def test_search_leaves_out_what_would_only_fill_the_list(nissist, guides, out):
    nissist("build", guides, "--kb", out)
    assert "Backbone" not in nissist("search", "Cellar read replica lags, stale reads, traffic", "--kb", out).stdout


def test_search_finds_what_build_made_with_no_options(nissist, guides):
    nissist("build", guides)
    assert "replica-lag.md" in nissist("search", "replica lag").stdout

import re
from pathlib import Path

import pandas as pd
import pytest

from nissist_kernel.engines import registry
from nissist_kernel.engines.stream import MaskedStream
from nissist_kernel.safety.secrets import Vault


@pytest.fixture
def python(bench):
    team = bench()
    team.namespace["df"] = pd.DataFrame({"Host": ["a", "a", "b"], "Ms": [1, 2, 3]})
    return team


@pytest.mark.parametrize(
    ("code", "text"),
    [("print('a')\n'b'", "a\n'b'\n"), ("df.Ms.sum()", "6\n"), ("1;", ""), ("", ""), ("raise SystemExit(0)", "")],
)
def test_prints_and_the_last_value_are_text(python, capsys, code, text):
    result = python.run("python", code)
    assert (result.state, result.text, capsys.readouterr().out) == ("ok", text, "")


def test_it_runs_in_the_notebooks_namespace_and_a_groupby_keeps_its_keys(python):
    result = python.run("python", "total = df.groupby('Host').Ms.sum()\ndisplay(df)\ntotal")
    assert python.namespace["total"]["b"] == 3
    assert result.tables[1].to_dict("list") == {"Host": ["a", "b"], "Ms": [3, 3]}


def test_figures_become_images(python, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    result = python.run("python", "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()\ndf.plot()")
    assert ([image[:4] for image in result.images], result.text) == ([b"\x89PNG"] * 2, "")


def test_a_traceback_shows_the_steps_lines_and_no_secret(python):
    reference = python.engines.vault.hide("key", "hun'ter\\22")
    result = python.run("python", f"print('before')\nint('{reference}')")
    assert (result.state, result.text) == ("failed", "before\n")
    assert "line 2" in result.error
    assert not re.search(r"hun|ter\\|nissist_kernel", result.error)


def test_a_prompt_is_handed_over(python):
    assert python.run("python", "try:\n    input('Go?')\nexcept Exception:\n    pass").state == "handed"


def test_too_much_output_is_partial(bench):
    assert bench(max_output=10).run("python", "print('x' * 11)").state == "partial"


def test_python_in_a_drill_reaches_no_server(bench, server):
    code = f"import socket\nsocket.create_connection(('127.0.0.1', {server.url.rpartition(':')[2]})).close()"
    assert "A drill reaches no network" in bench(offline=True).run("python", code).error
    assert bench().run("python", code).state == "ok"


@pytest.mark.parametrize(
    "text",
    [
        "a\n-----BEGIN RSA PRIVATE KEY-----\nhunter22\nhunter22\n-----END RSA PRIVATE KEY-----\nb\n",
        "- name: DB_PASSWORD\n  value: hunter22\nb",
    ],
)
def test_a_streamed_secret_that_spans_lines_is_masked(text):
    seen = []
    stream = MaskedStream(seen.append, Vault().mask)
    for character in text:
        stream(character)
    stream.flush()
    assert "".join(seen) == Vault().mask(text) != text


def test_the_engine_in_the_docs_works_as_a_plugin(bench, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/engines.md").read_text(encoding="utf-8")
    (tmp_path / "nissist_sqlite.py").write_text(re.search(r"```python\n(# nissist_sqlite.*?)```", page, re.DOTALL)[1])
    metadata = tmp_path / "nissist_sqlite-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: nissist-sqlite\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[nissist.engines]\nsql = nissist_sqlite:SqliteEngine\nbad = no_such:X\n"
    )
    (tmp_path / "ops.db").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_installed", registry._installed.__wrapped__)
    team = bench(values={"sqlite": str(tmp_path / "ops.db")})
    assert team.run("sql", "SELECT 1 AS n").tables[0].to_dict("list") == {"n": [1]}
    assert team.run("sql", "SELECT * FROM missing").state == "failed"
    assert not team.engines.prove(team.request("sql", "SELECT 1")).read_only
    assert "does not load" in team.run("bad", "x").error
    assert bench(offline=True).run("sql", "SELECT 1").state == "handed"

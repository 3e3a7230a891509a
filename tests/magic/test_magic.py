import json
import shutil
import time

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbclient import NotebookClient

from nissist_kernel.frontends.magic import keep_text_whole
from nissist_kernel.record import events as ev
from nissist_kernel.record.notebook import read_records

INCIDENT = "%nissist the mail queue's backing up in namespace mail-eu, why?"
CHECK, SCALE = "kubectl get configmap queue-depth -n mail-eu", "mailctl scale --namespace mail-eu --workers 8"


def at_the_mitigation(notebook):
    notebook.type(INCIDENT)
    notebook.run(notebook.last)
    assert notebook.last.source.endswith(SCALE)
    return notebook.last


@pytest.mark.parametrize("text", ["why is it slow?", "it's {x} and $HOME", "what??", 'say "hi" \\ `x` # no'])
def test_free_text_reaches_the_magic_unchanged(text):
    shell, seen = InteractiveShell(), []
    shell.extension_manager.load_extension("nissist_kernel")
    shell.run_line_magic = lambda name, line: seen.append((name, line))
    shell.run_cell_magic = lambda name, line, body: seen.append((name, line, body))
    for source in (f"x = 1\n%nissist {text}", f"\n%%nissist\n>>> {text}\n"):
        exec(shell.transform_cell(source), {"get_ipython": lambda: shell})
    assert seen == [("nissist", text), ("nissist", "", f">>> {text}\n")]


def test_other_cell_magics_keep_their_bodies():
    lines = ["%%writefile notes.txt\n", "%nissist why?\n"]
    assert keep_text_whole(lines) == lines


def test_shift_enter_runs_a_read_only_step_but_never_a_mitigation(notebook, team):
    step = at_the_mitigation(notebook)
    assert "5200" in notebook.cells[1].text
    notebook.run(step)
    notebook.run(step)
    assert team.calls == [CHECK]
    notebook.click("Approve and run")
    assert team.calls == [CHECK]
    notebook.run(step)
    notebook.run(step)
    assert team.calls == [CHECK, SCALE]
    assert "approved by" in step.text


def test_a_token_works_once_and_a_guess_never(notebook, team):
    at_the_mitigation(notebook)
    token = notebook.token
    assert "spent or mistyped" in notebook.type("%nissist --run 0000").text
    assert "needs the token" in notebook.type("%nissist --run").text
    notebook.type(f"%nissist --auto {token}")
    assert "spent or mistyped" in notebook.type(f"%nissist --run {token}").text
    assert team.calls == [CHECK]
    approval = notebook.type(f"%nissist --run {notebook.token.lower()}")
    notebook.type(f"%nissist --back {notebook.token}")
    notebook.run(approval)
    notebook.type(approval.source)
    assert team.calls == [CHECK, SCALE]


def test_an_edit_between_approval_and_the_run_voids_the_approval(notebook, team):
    step = at_the_mitigation(notebook)
    notebook.click("Approve and run")
    step.source = step.source.replace("--workers 8", "--workers 800")
    assert "changed after you approved" in notebook.run(step).text
    notebook.run(step)
    assert team.calls == [CHECK]


def test_a_change_of_kube_context_between_approval_and_the_run_voids_the_approval(notebook, team):
    team.guide("# The mail queue is backing up\n\n```bash\nkubectl rollout restart deploy/mail -n <namespace>\n```")
    (team.folder / "kube").write_text("current-context: staging\n")
    notebook.type("import os; os.environ['KUBECONFIG'] = os.path.abspath('kube')")
    assert "staging" in notebook.type(INCIDENT).text
    notebook.click("Approve and run")
    (team.folder / "kube").write_text("current-context: production\n")
    assert "production" in notebook.run(notebook.last).text
    assert team.calls == []


def test_after_an_edit_the_branch_is_proposed_and_not_taken(notebook, team):
    notebook.type(INCIDENT)
    step = notebook.last
    step.source += " --show-labels"
    assert "You edited the code" in notebook.run(step).text
    assert notebook.last is step
    notebook.click("1. ")
    notebook.run(step)
    assert notebook.last.source.endswith(SCALE)
    assert team.calls == [f"{CHECK} --show-labels"]


def test_a_value_can_be_typed_entered_or_said(open_notebook):
    notebook = open_notebook()
    ways = [
        lambda: notebook.type(f"%nissist --set {notebook.token} namespace=mail-eu"),
        lambda: notebook.type("%nissist it's in namespace mail-eu"),
        lambda: (notebook.enter("namespace", "mail-eu"), notebook.click("Fill in")),
    ]
    for give in ways:
        notebook.type("%nissist --new the mail queue is backing up")
        step = notebook.last
        assert step.source.endswith("<namespace>")
        give()
        assert notebook.run(step).source.endswith(CHECK)
        assert "5200" in notebook.run(step).text


def test_autopilot_without_the_bridge_runs_in_one_cell(notebook, team):
    notebook.type(INCIDENT)
    cell = notebook.type(f"%nissist --auto {notebook.token}")
    assert CHECK in cell.text
    assert notebook.last.source.endswith(SCALE)
    assert team.calls == [CHECK]


def test_run_all_replays_from_the_journal_or_the_saved_notebook(notebook, team):
    notebook.type(INCIDENT)
    notebook.run(notebook.last)
    notebook.type("%nissist --note paged the mail team")
    sources = [cell.source for cell in notebook.cells]
    notebook.run_all()
    notebook.restart()
    notebook.run_all()
    notebook.save()
    shutil.rmtree(team.folder / ".nissist" / "journal")
    notebook.restart()
    notebook.run_all()
    assert [cell.source for cell in notebook.cells] == sources
    assert "5200" in notebook.cells[1].text
    assert "paged the mail team" in notebook.last.text
    assert team.calls == [CHECK]


def test_a_step_cell_with_no_record_runs_nothing(notebook, team):
    for step in ("abcd1234-1", "../../etc-1"):
        assert "no record of this step" in notebook.type(f"%%nissist --step {step}\n{CHECK}").text
    assert team.calls == []


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_a_killed_kernel_loses_nothing_and_repeats_nothing(notebook, team, when):
    team.tool("mailctl", "sleep 3" if when == "during" else "echo scaled")
    step = at_the_mitigation(notebook)
    notebook.save()
    notebook.click("Approve and run")
    if when == "after":
        notebook.run(step)
    if when == "during":
        notebook.send(step)
        deadline = time.monotonic() + 60
        while SCALE not in team.calls and time.monotonic() < deadline:
            time.sleep(0.02)
    notebook.restart()
    resumed = notebook.type("%nissist --resume")
    notebook.run(step)
    assert "resumed" in resumed.text
    assert team.calls == ([CHECK] if when == "before" else [CHECK, SCALE])
    assert {"before": "Needs approval", "during": "may or may not have taken effect", "after": "scaled"}[
        when
    ] in step.text


def test_a_colleague_carries_on_from_the_notebook_alone(open_notebook, team):
    first = open_notebook()
    at_the_mitigation(first)
    first.save()
    shutil.rmtree(team.folder / ".nissist")
    first.path.rename(team.folder / "handed-over.ipynb")
    second = open_notebook("handed-over.ipynb")
    second.type("%nissist --resume")
    assert team.calls == [CHECK]
    second.type(f"%nissist --run {second.token}")
    assert team.calls == [CHECK, SCALE]
    second.save()
    assert [step.ran for step in read_records(second.path)[0].steps] == [True, True]


def test_a_doctored_notebook_can_neither_run_code_nor_inject_html(open_notebook, team):
    first = open_notebook()
    at_the_mitigation(first)
    first.save()
    shutil.rmtree(team.folder / ".nissist")
    doctored = json.loads(first.path.read_text().replace(SCALE, "touch pwned").replace("Add workers", "<img src=x>"))
    for part in (o["metadata"].get("nissist") for cell in doctored["cells"] for o in cell["outputs"]):
        for event in (part or {}).get("events", ()):
            if event["kind"] == "proposed":
                event["step"]["clearance"] = {"read_only": True, "has_engine": True}
    first.path.write_text(json.dumps(doctored))
    second = open_notebook()
    second.run_all()
    assert "<img src=x" not in "".join(cell.html for cell in second.cells)
    step = second.last
    second.type("%nissist --resume")
    second.type(f"%nissist --auto {second.token}")
    second.run_all()
    assert step.source.endswith(SCALE)
    assert not (team.folder / "pwned").exists()
    assert team.calls == [CHECK]


def test_two_incidents_in_one_kernel_do_not_mix(notebook, team):
    notebook.type(INCIDENT)
    first, token = notebook.last, notebook.token
    notebook.type("%nissist --new the mail queue is backing up in namespace mail-us")
    notebook.run(notebook.last)
    notebook.type(f"%nissist --run {token}")
    assert team.calls == [CHECK.replace("-eu", "-us"), CHECK]
    assert first.source.endswith(CHECK)
    assert notebook.last.source.endswith(SCALE)


def test_own_cells_queries_and_notes_are_part_of_the_story(notebook, team):
    team.settings()
    team.table("Mail", "Pool,Depth", "bulk,7")
    notebook.type(INCIDENT)
    notebook.type("!mailctl flush")
    assert "bulk" in notebook.type("%%nissist --kql\nMail | take 1").text
    assert notebook.type("print(df.Depth[0])").text == "7\n"
    assert "only read-only" in notebook.type("%nissist --kql .drop table Mail").text
    notebook.type("%nissist --note flushed it, password=hunter2hunter2")
    notebook.type("%nissist --resolve escalated to the mail team")
    notebook.save()
    (record,) = read_records(notebook.path)
    own = [(event.language, event.code) for event in record.all(ev.Improvised)]
    assert own == [("bash", "mailctl flush"), ("kusto", "Mail | take 1"), ("python", "print(df.Depth[0])")]
    assert record.head.resolution == "escalated"
    assert "hunter2" not in repr(record)


def test_pasted_output_decides_the_branch_when_the_tool_is_not_installed(notebook, team):
    (team.folder / "bin" / "kubectl").unlink()
    notebook.type(INCIDENT)
    assert "Done" in notebook.buttons
    done = notebook.type(
        f"%%nissist --done {notebook.token} at=2026-03-10T11:58Z from the jump box\nNAME  DEPTH\nmail  12"
    )
    assert "Close the alert as noise" in done.text
    assert "11:58" in done.text


def test_an_answer_can_be_taught_once(notebook, team):
    team.guide(
        "# The mail queue is backing up\n\n```bash\nkubectl get configmap queue-depth -n <namespace>\n```\n\n"
        "If it looks scary to you, wake the mail team.\n\nIf it looks harmless to you, go back to bed."
    )
    notebook.type(INCIDENT)
    assert "Which branch?" in notebook.run(notebook.last).text
    notebook.type(f"%nissist --choose {notebook.token} 1")
    assert "Keep this rule" in notebook.buttons
    notebook.type(f"%nissist --teach {notebook.token} max(DEPTH) > 1000")
    assert team.run("the mail queue is backing up in namespace mail-us").advice.lower() == "wake the mail team."


def test_mistakes_get_a_card_that_names_the_mend(notebook, team):
    assert "Did you mean --resume" in notebook.type("%nissist --resmue").text
    assert "No incident is open" in notebook.type("%nissist --note hello").text
    assert "Typed forms" in notebook.type("%nissist").text
    assert "No guide covers this" in notebook.type("%nissist the office coffee machine leaks on the carpet").text
    (team.folder / "nissist.toml").write_text("")
    shutil.rmtree(team.folder / ".nissist")
    assert "nissist init" in notebook.type(INCIDENT).text


def test_an_incident_that_was_never_saved_resumes_from_the_journal(notebook, team):
    at_the_mitigation(notebook)
    notebook.restart()
    assert SCALE in notebook.type("%nissist --resume").text
    team.run("the mail queue is backing up in namespace mail-us")
    notebook.restart()
    assert "Name one" in notebook.type("%nissist --resume").text


def test_nbclient_replays_the_steps_of_a_shared_notebook(open_notebook, team):
    team.run(INCIDENT.removeprefix("%nissist "), out="shared.ipynb")
    shutil.rmtree(team.folder / ".nissist")
    shared = nbformat.read("shared.ipynb", 4)
    NotebookClient(shared, kernel_name="nissist").execute()
    assert "5200" in shared.cells[2].outputs[0].data["text/plain"]
    assert team.calls == [CHECK]


def test_an_idle_kernel_loads_what_the_first_incident_needs(notebook):
    deadline = time.monotonic() + 60
    while "True" not in notebook.type("import sys; 'nissist_widgets.charts' in sys.modules").text:
        assert time.monotonic() < deadline
        time.sleep(0.5)

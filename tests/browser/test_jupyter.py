import shutil

import nbformat
import pytest

import nissist_kernel
from nissist_kernel.demo import INCIDENT, lay_out
from nissist_kernel.record.events import Started
from nissist_kernel.record.journal import Journal
from nissist_kernel.record.notebook import read_records
from nissist_kernel.record.record import Record

pytestmark = pytest.mark.browser


def journalled(folder):
    (path,) = (folder / ".nissist" / "journal").glob("*.jsonl")
    return Record.of(Journal(path.parent, path.stem).read())


def runs(folder):
    return len(journalled(folder).all(Started))


def begin(tab):
    tab.shift_enter(tab.cell("Storefront cannot reach"))
    tab.sees("Pull the connection monitor")
    return tab


def cards(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return [output.data["text/plain"] for output in outputs if "nissist" in output.get("metadata", {})]


def test_the_demo_command_opens_a_notebook_that_clicks_through_to_the_mitigation(open_tab, server):
    tab = begin(open_tab(server[1] / "incident.ipynb"))
    assert 'Cluster == "fir-02"' in tab.step(1).inner_text()
    for _ in range(3):
        tab.click("Run")
    tab.click("Approve and run")
    assert 'disable_rule("deny-east-west", cluster="fir-02")' in tab.step(5).inner_text()
    assert tab.step(5).locator(".cm-lineWrapping").count() == 1
    assert runs(server[1]) == 4
    tab.click("Approve and run")
    tab.sees("Firewall rule deny-east-west is disabled in fir-02.")
    tab.click("Check whether it cleared")
    tab.click("Run")
    tab.sees("that no longer holds")
    tab.click("Close as mitigated")
    nbformat.validate(tab.save())
    (record,) = read_records(tab.notebook)
    assert record.events == journalled(server[1]).events
    assert [bool(step.started.approved_by) for step in record.steps] == [False, False, False, True, True, False]


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_autopilot_crosses_into_a_guide_that_nothing_links_to(open_tab, folder, app):
    tab = begin(open_tab(regional=True, app=app))
    tab.click("Run all read-only steps")
    tab.sees("Needs approval")
    assert 'drain_resolver("dns-north-2")' in tab.step(4).inner_text()
    assert [step.ran for step in journalled(folder).steps] == [True, True, True, False]
    tab.click("Approve and run")
    tab.sees("Resolver dns-north-2 is out of service.")


def test_without_the_bridge_shift_enter_walks_the_path(open_tab, folder):
    tab = begin(open_tab(regional=True, bridge=False))
    for number in (1, 2, 3, 4):
        tab.shift_enter(tab.step(number))
    assert runs(folder) == 3
    tab.click("Approve and run")
    tab.sees("(Shift+Enter)")
    assert runs(folder) == 3
    tab.shift_enter(tab.step(4))
    tab.sees("Resolver dns-north-2 is out of service.")


def test_a_double_click_runs_one_step(open_tab, folder):
    tab = begin(open_tab())
    tab.button("Run").dblclick()
    tab.settle()
    assert runs(folder) == 1
    tab.button("Run").evaluate("button => { button.click(); button.click(); }")
    tab.settle()
    assert runs(folder) == 2


def test_a_click_runs_its_own_cell_wherever_the_cursor_is(open_tab, folder):
    tab = begin(open_tab())
    tab.cell("Storefront cannot reach").locator(".cm-content").click()
    tab.click("Run")
    assert [step.ran for step in journalled(folder).steps] == [True, False]


def test_an_edit_after_approval_runs_nothing(open_tab, folder):
    tab = begin(open_tab(regional=True))
    tab.click("Run all read-only steps")
    tab.step(4).locator(".cm-content").click()
    tab.page.keyboard.press("Control+End")
    tab.page.keyboard.insert_text("\nopen('edited', 'w').close()")
    tab.click("Approve and run")
    tab.sees("The code changed after you approved it")
    assert runs(folder) == 3
    assert not (folder / "edited").exists()
    tab.click("Approve and run")
    assert (folder / "edited").exists()


def test_run_all_runs_nothing_adds_no_cell_and_loses_no_result(open_tab, folder):
    tab = begin(open_tab())
    tab.click("Run")
    tab.click("Run")
    before = tab.save()
    for prepare in (lambda: None, tab.restart):
        prepare()
        tab.run_all()
        after = tab.save()
        assert runs(folder) == 2
        assert [cell.source for cell in after.cells if cell.source] == [c.source for c in before.cells if c.source]
        assert cards(after) == cards(before)


def test_a_missing_value_is_asked_for_in_a_form(open_tab, folder):
    notebook = lay_out(folder)
    notebook.write_text(notebook.read_text().replace(" in cluster fir-02", ""))
    tab = begin(open_tab(notebook))
    tab.page.locator(".nissist-controls .widget-text input").first.fill("fir-02")
    tab.click("Fill in and run all read-only steps")
    assert 'Cluster == "fir-02"' in tab.step(1).inner_text()
    assert runs(folder) == 3


def test_a_shared_postmortem_reads_untrusted_and_survives_run_all(open_tab, folder, tmp_path):
    lay_out(tmp_path / "theirs")
    nissist_kernel.run(
        INCIDENT, folder=tmp_path / "theirs", approve=lambda s: s.role == "check", out=tmp_path / "a.ipynb"
    )
    folder.mkdir()
    shared = shutil.copy(tmp_path / "a.ipynb", folder / "shared.ipynb")
    before = nbformat.read(shared, 4)
    tab = open_tab(shared)
    assert tab.panel("return panel.content.widgets.at(-1).model.trusted") is False
    tab.sees("approved by")
    assert tab.page.locator(".jp-OutputArea img").first.evaluate("image => image.naturalWidth") > 0
    tab.run_all()
    after = tab.save()
    assert [cell.source for cell in after.cells if cell.source] == [cell.source for cell in before.cells]
    assert cards(after) == cards(before)
    assert read_records(shared)[0].events == read_records(tmp_path / "a.ipynb")[0].events


def test_a_typed_approval_notices_an_edit_that_has_not_been_run(open_tab, folder):
    tab = begin(open_tab(regional=True))
    tab.click("Run all read-only steps")
    token = tab.page.locator(".nissist-controls summary code").inner_text()
    for cell, text in ((tab.step(4), "\nprint('edited')"), (tab.cells.last, f"%nissist --run {token}")):
        cell.locator(".cm-content").click()
        tab.page.keyboard.press("Control+End")
        tab.page.keyboard.insert_text(text)
    tab.shift_enter(tab.cells.last)
    tab.sees("The code changed after you approved it")
    assert runs(folder) == 3

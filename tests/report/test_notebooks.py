import os
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from nissist_kernel.record.notebook import read_records

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs a notebook in a copy of its folder, as Run All does, and returns where it was saved."""
    folder = shutil.copytree(NOTEBOOKS, tmp_path / "notebooks")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    def execute_(name):
        notebook = nbformat.read(folder / name, 4)
        if needs := notebook.metadata.get("nissist", {}).get("needs"):
            pytest.skip(f"it needs {needs}")
        monkeypatch.setenv("JPY_SESSION_NAME", str(folder / name))
        client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}})

        def as_jupyterlab_does(cell, **_):
            client.kc.session.metadata = cell.metadata | {"cellId": cell.id}

        client.on_cell_execute = as_jupyterlab_does
        client.execute()
        nbformat.write(notebook, tmp_path / name)
        return tmp_path / name

    return execute_


@pytest.mark.parametrize("name", sorted(path.name for path in NOTEBOOKS.glob("*.ipynb")))
def test_every_example_runs_and_keeps_the_record_that_it_came_with(execute, name):
    executed = execute(name)
    outputs = [output for cell in nbformat.read(executed, 4).cells for output in cell.get("outputs", ())]
    # The magic shows an error as a card with no title, so that Run All is not stopped.
    texts = [output.get("data", {}).get("text/plain", "") for output in outputs]
    assert outputs
    assert [text for text in texts if text.startswith("== Nissist: \n") and "Replayed" not in text] == []
    for record in read_records(NOTEBOOKS / name):
        shown = (part for output in outputs if (part := output.get("metadata", {}).get("nissist")))
        numbers = {event.get("n", 0) for part in shown if part["incident"] == record.id for event in part["events"]}
        assert numbers == {event.n for event in record.events}

"""The sample incident: a folder like any team's, with guides, settings, telemetry and a notebook."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from nissist_kb.errors import NissistError
from nissist_kernel.demo.telemetry import write_telemetry
from nissist_kernel.record.notebook import code_cell, markdown_cell, notebook_bytes

SAMPLE = Path(__file__).with_name("sample")
INCIDENT = "Storefront cannot reach Inventory in cluster fir-02. Why?"
WELCOME = """\
# A sample incident

Run the cell below (Shift+Enter), then follow the buttons. The guides are ordinary Markdown in `guides/`, and the
telemetry is made up. Nothing here touches a real system."""


def lay_out(folder: Path, regional: bool = False) -> Path:
    """Fill an empty folder with the sample, and return its notebook."""
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise NissistError(f"{folder} is not empty. Name a new folder for the sample, so that nothing is overwritten.")
    try:
        shutil.copytree(SAMPLE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    except OSError as error:
        raise NissistError(f"Cannot write the sample in {folder} ({error}). Name another with --dir.") from error
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    write_telemetry(folder / "telemetry", now, regional)
    (folder / "nissist.toml").write_text(f'guides = ["guides"]\ndata = "telemetry"\nnow = {now.isoformat()}\n')
    (folder / "incident.ipynb").write_bytes(notebook_bytes([markdown_cell(WELCOME), code_cell(f"%nissist {INCIDENT}")]))
    return folder / "incident.ipynb"

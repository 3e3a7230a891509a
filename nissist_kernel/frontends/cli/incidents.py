"""`nissist run` and `nissist demo`."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.cli.knowledge import KbOption
from nissist_kernel.frontends.cli.terminal import echo, echo_json

if TYPE_CHECKING:
    from nissist_kernel.record.record import Record

FILE_NAME = re.compile(r"(?!\w+://)\S+\.(?:json|txt|md|ya?ml|eml|log)", re.IGNORECASE)
OutOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The notebook. Default: incident-ID.ipynb.")]


def run(
    incident: Annotated[
        list[str], typer.Argument(help="What is wrong, a file that holds an alert, or - for standard input.")
    ],
    kb: KbOption = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Query this folder of files.")] = None,
    now: Annotated[str | None, typer.Option(metavar="TIME", help="The incident's clock.")] = None,
    guide: Annotated[str | None, typer.Option(metavar="PATH", help="Start in this guide.")] = None,
    out: OutOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
) -> None:
    """Work an incident until a person is needed. Only read-only steps run, and a notebook is written."""
    from datetime import UTC, datetime

    from nissist_kernel.agents.clock import read_time
    from nissist_kernel.frontends import headless

    clock = read_time(now, datetime.now(UTC)) if now else None
    text = _text_of(" ".join(incident))
    if not text.strip() and not guide:
        raise NissistError('Say what is wrong: nissist run "checkout cannot reach the ledger"')
    _report(headless.run(text, kb=kb, data=data, now=clock, guide=guide, out=out), out, as_json)


def demo(
    context: typer.Context,
    headless: Annotated[bool, typer.Option("--headless", help="Go straight to a notebook file.")] = False,
    out: OutOption = None,
    fault: Annotated[Literal["local", "regional"], typer.Option(help="Which set of telemetry to use.")] = "local",
    folder: Annotated[
        Path | None, typer.Option("--dir", help="Keep the sample here. Default: a temporary folder.")
    ] = None,
) -> None:
    """Open a sample incident in JupyterLab. Arguments after -- go to JupyterLab."""
    import tempfile

    from nissist_kernel.demo import INCIDENT, lay_out

    notebook = lay_out((folder or Path(tempfile.mkdtemp(prefix="nissist-demo-"))).resolve(), fault == "regional")
    if headless:
        from nissist_kernel import run

        # The sample's Python check only reads `df`, so the demo approves it. The mitigation is left waiting.
        record = run(INCIDENT, folder=notebook.parent, approve=lambda step: step.role == "check", out=out)
        _report(record, out, as_json=False)
        return
    from jupyterlab.labapp import LabApp

    typer.echo(f"The sample is in {notebook.parent}")
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    start = [f"--ServerApp.root_dir={notebook.parent}", f"--LabApp.default_url=/lab/tree/{notebook.name}?reset"]
    LabApp.launch_instance(argv=[*start, *as_root, *context.args])  # type: ignore[no-untyped-call]


def _text_of(incident: str) -> str:
    from nissist_kb.text import decoded, text_of

    if incident == "-":
        return decoded(sys.stdin.buffer.read())
    # os.path, since pathlib raises on text that is too long to be a file's name.
    if os.path.isfile(incident):  # noqa: PTH113
        return text_of(Path(incident))
    if FILE_NAME.fullmatch(incident):
        raise NissistError(f"There is no file {incident}. Check the path, or say in words what is wrong.")
    return incident


def _report(record: "Record", out: Path | None, as_json: bool) -> None:
    from nissist_kernel.frontends.headless import write_notebook
    from nissist_kernel.frontends.views import story
    from nissist_widgets.render import as_text

    if out is None:
        write_notebook(record, out := Path(f"incident-{record.id}.ipynb"))
    if as_json:
        steps = [
            step.model_dump(include={"number", "intent", "source", "language", "code"})
            | {"ran": step.ran, "branch": step.taken and step.taken.label}
            for step in record.steps
        ]
        outcome = {"incident": record.id, "status": record.status, "advice": record.advice, "steps": steps}
        echo_json(outcome | {"notebook": str(out)})
    else:
        onward = "" if record.status == "done" else " To carry on, open it in Jupyter and run `%nissist --resume`."
        ending = f"Status: {record.status}. The notebook is {out}.{onward}"
        echo("\n\n".join([*map(as_text, story(record)), ending]))
    if record.status == "failed":
        raise typer.Exit(1)

"""`nissist init`, `nissist doctor` and `nissist trust`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.cli.terminal import harmless

if TYPE_CHECKING:
    from nissist_kernel.frontends.doctor import Finding

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


def init(
    guides: Annotated[Path, typer.Argument(help="The folder of your guides.")],
    cluster: Annotated[
        str | None, typer.Argument(help="A cluster's URL, a link from the web UI or Azure portal, or a data folder.")
    ] = None,
    database: Annotated[str | None, typer.Option(help="The database, if the URL does not name it.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Telemetry files, instead of a cluster.")] = None,
    history: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of past incidents.")] = None,
    auth: Annotated[str | None, typer.Option(help="cli (the default), device, browser, managed-identity.")] = None,
) -> None:
    """Set Nissist up for your guides. It writes a nissist.toml to share, builds, and checks the connection."""
    from nissist_kernel.frontends import doctor as checks
    from nissist_kernel.frontends.starter import write_settings
    from nissist_kernel.settings import load_settings

    path = write_settings(Path.cwd(), guides, cluster, database, data=data, history=history, auth=auth)
    typer.echo(f"Wrote {path}. Commit it; each teammate then runs `nissist trust` once. Reading the guides...")
    settings = load_settings()
    _report(finding for check in (checks.guides, checks.connections) for finding in check(settings))
    typer.echo("Run `jupyter lab` here, open a notebook with the Nissist kernel, and type: %nissist what is wrong")


def doctor() -> None:
    """Check the setup, and say how to mend it. That is the settings, guides, connections, models and bridge."""
    from nissist_kernel.frontends.doctor import examine

    _report(examine(Path.cwd()))


def trust(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop trusting it.")] = False,
) -> None:
    """Trust this project's nissist.toml. It may then choose clusters, models and allow-lists, until they change."""
    from nissist_kernel.settings.locations import project_file
    from nissist_kernel.settings.sources import read_file
    from nissist_kernel.settings.trust import grant_trust, guarded, revoke_trust

    path = project_file(Path.cwd().resolve())
    if path is None:
        raise NissistError("There is no nissist.toml here or above. Run `nissist init` to write one.")
    if revoke:
        revoke_trust(path)
        typer.echo(f"{path} is no longer trusted.")
        return
    content = read_file(path)
    if not (asked := guarded(path, content)):
        typer.echo(f"Nothing in {path} needs trust.")
        return
    # As JSON, no control character in the file can hide a line from the terminal.
    typer.echo(f"{path} asks for:\n{json.dumps(asked, indent=2, default=str)}")
    if not yes:
        typer.confirm("Trust it?", abort=True)
    grant_trust(path, content)
    typer.echo("Trusted.")


def _report(findings: "Iterable[Finding]") -> None:
    failed = False
    for finding in findings:
        state = typer.style(finding.state.ljust(4), fg=_COLOURS[finding.state])
        typer.echo(f"{state}  {finding.subject}: {harmless(finding.text)}")
        failed |= finding.state == "FAIL"
    if failed:
        typer.echo("Mend what failed, then run `nissist doctor`.")
        raise typer.Exit(1)

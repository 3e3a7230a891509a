"""`nissist lint`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.cli.terminal import echo, echo_json

if TYPE_CHECKING:
    from nissist_kb.lint import Finding


def lint(
    guides: Annotated[
        list[Path] | None, typer.Argument(help="Guides, or folders of them. Default: the configured folders.")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print each guide's sections and flow instead.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    ignore: Annotated[list[str] | None, typer.Option(metavar="RULE", help="A rule to leave out.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    rewrite: Annotated[
        bool, typer.Option("--rewrite", help="Have the language model reformat them into the five sections instead.")
    ] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where --rewrite writes.")] = Path("rewritten"),
) -> None:
    """Check guides for faults, or show how they were understood."""
    from nissist_kb.guides import read_guide
    from nissist_kb.lint import RULES, draw, lint_guides

    if unknown := [rule for rule in ignore or () if rule not in RULES]:
        raise NissistError(f"There is no rule called {unknown[0]}. The rules are {', '.join(RULES)}.")
    chosen = _by_folder(guides or [])
    if rewrite:
        from nissist_kernel.frontends.cli.modelling import rewrite_guides

        raise typer.Exit(0 if rewrite_guides(chosen, out) else 1)
    if show:
        for folder, paths in chosen.items():
            for path in paths:
                echo(draw(read_guide(folder, path)))
        return
    findings = [
        finding.model_copy(update={"path": (folder / finding.path).as_posix()})
        for folder, paths in chosen.items()
        for finding in lint_guides(folder, paths)
        if finding.rule not in (ignore or ())
    ]
    _print(findings, sum(map(len, chosen.values())), as_json)
    if any(strict or finding.severity == "error" for finding in findings):
        raise typer.Exit(1)


def _by_folder(given: list[Path]) -> dict[Path, list[str]]:
    """The guides to read, under the folder that their links are resolved in."""
    from nissist_kb.guides import find_guides
    from nissist_kernel.settings import load_settings

    configured = load_settings().guides
    chosen: dict[Path, list[str]] = {}
    for path in given or configured:
        if path.is_dir():
            chosen.setdefault(path, []).extend(find_guides(path))
        elif path.is_file():
            folder = next((top for top in configured if path.resolve().is_relative_to(top.resolve())), path.parent)
            within = (path.parent.resolve() / path.name).relative_to(folder.resolve())
            chosen.setdefault(folder, []).append(within.as_posix())
        else:
            raise NissistError(f"{path} does not exist. Give a guide or a folder of guides.")
    if not any(chosen.values()):
        raise NissistError("There are no guides to check. Give a folder that holds some: nissist lint FOLDER")
    return chosen


def _print(findings: list["Finding"], guides: int, as_json: bool) -> None:
    if as_json:
        echo_json([finding.model_dump() | {"severity": finding.severity} for finding in findings])
        return
    for finding in findings:
        echo(f"{finding.path}:{finding.line}: {finding.severity}: {finding.message} [{finding.rule}]")
    errors = sum(finding.severity == "error" for finding in findings)
    typer.echo(f"Guides: {guides}, errors: {errors}, warnings: {len(findings) - errors}")

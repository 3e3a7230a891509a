"""`nissist build` and `nissist search`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from nissist_kb import Hit, KnowledgeBase

WORTH_SHOWING = 0.1  # of the best score; below it a runbook only fills the list
KbOption = Annotated[Path | None, typer.Option("--kb", metavar="DIR", help="The knowledge base's folder.")]


def build(
    guides: Annotated[
        list[Path] | None, typer.Argument(help="Folders of guides. Default: the configured ones.")
    ] = None,
    history: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="A folder of past incidents.")] = None,
    kb: KbOption = None,
    no_model: Annotated[bool, typer.Option("--no-model", help="Do not ask the configured language model.")] = False,
) -> None:
    """Build the knowledge base from folders of guides. Only what has changed is read."""
    from nissist_kb.search.embedding import choose_embedder
    from nissist_kernel.settings import load_settings

    settings = load_settings()
    choose_embedder()  # Asking for a build is the moment to try the download again, even if no guide has changed.
    sources = guides or settings.guides, kb or settings.kb, history or settings.history
    built = _build(*sources)
    if settings.model.url and not no_model:
        from nissist_kernel.frontends.cli.modelling import amend

        with _progress() as show:
            report = amend(built, settings, show)
        typer.echo(report)
        built = _build(*sources)
    for line in (*built.problems, built.notice):
        if line:
            typer.echo(line, err=True)
    files, skipped = len(built.manifest.files), len(built.problems)
    unread = f"; {skipped} could not be read" if skipped else ""
    typer.echo(f"{_count(len(built.index), 'runbook')} from {_count(files - skipped, 'file')} in {built.path}{unread}")
    if skipped == files:
        raise typer.Exit(1)


def search(
    text: Annotated[list[str], typer.Argument(help="A symptom, an error message, an alert's name or its link.")],
    kb: KbOption = None,
    top: Annotated[int, typer.Option("--top", "-k", min=1, help="How many runbooks to show.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print the hits as JSON.")] = False,
) -> None:
    """Find the runbooks for a symptom, best first."""
    import nissist_kb
    from nissist_kernel.agents.selector import select

    query = " ".join(text)
    if not query.strip():
        raise nissist_kb.NissistError('Say what to look for: nissist search "pods keep restarting"')
    knowledge = nissist_kb.load(kb) if kb else _configured()
    if knowledge.notice:
        typer.echo(knowledge.notice, err=True)
    found = knowledge.search(query, top)
    if as_json:
        typer.echo(json.dumps([_as_data(hit, knowledge) for hit in found], indent=2))
        return
    for hit in found:
        if hit.score >= found[0].score * WORTH_SHOWING:
            title = typer.style(knowledge.runbook(hit.node.runbook).title, bold=True)
            typer.echo(f"{hit.score:.2f}  {title}\n      {hit.node.source}")
    if (selection := select(knowledge, query)).verdict != "chosen":
        typer.echo(selection.reason)


def _as_data(hit: "Hit", knowledge: "KnowledgeBase") -> dict[str, object]:
    return {
        "score": round(hit.score, 3),
        "title": knowledge.runbook(hit.node.runbook).title,
        "path": hit.node.source.path,
        "line": hit.node.source.line,
        "step": hit.node.id,
        "intent": hit.node.intent,
    }


def _configured() -> "KnowledgeBase":
    from nissist_kernel.frontends.knowledge import refreshed
    from nissist_kernel.settings import load_settings

    with _progress() as show:
        return refreshed(load_settings(), show)


def _build(guides: list[Path], out: Path, history: list[Path]) -> "KnowledgeBase":
    import nissist_kb

    with _progress() as show:
        return nissist_kb.build(guides, out, history, show)


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeRemainingColumn

    console = Console(stderr=True)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    stages: dict[str, TaskID] = {}
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bar.add_task(stage)
            bar.update(stages[stage], completed=done, total=total)

        yield show


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

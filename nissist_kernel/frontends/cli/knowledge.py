"""`nissist build` and `nissist search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nissist_kernel.frontends.cli.terminal import echo, echo_json, harmless, progress_bar, warn
from nissist_kernel.wording import counted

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

        with progress_bar() as show:
            report = amend(built, settings, show)
        typer.echo(report)
        built = _build(*sources)
    warn(*built.problems, built.notice)
    read = sum(not file.problem for file in built.manifest.files)
    unread = f"; {len(built.problems)} could not be read" if built.problems else ""
    typer.echo(f"{counted(len(built.index), 'runbook')} from {counted(read, 'file')} in {built.path}{unread}")
    if not read:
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
    warn(knowledge.notice)
    found = knowledge.search(query, top)
    if as_json:
        echo_json([_as_data(hit, knowledge) for hit in found])
        return
    for hit in found:
        if hit.score >= found[0].score * WORTH_SHOWING:
            title = typer.style(harmless(knowledge.runbook(hit.node.runbook).title), bold=True)
            typer.echo(f"{hit.score:.2f}  {title}")
            echo(f"      {hit.node.source}")
    if (selection := select(knowledge, query)).verdict != "chosen":
        echo(selection.reason)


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

    with progress_bar() as show:
        return refreshed(load_settings(), show)


def _build(guides: list[Path], out: Path, history: list[Path]) -> "KnowledgeBase":
    import nissist_kb

    with progress_bar() as show:
        return nissist_kb.build(guides, out, history, show)

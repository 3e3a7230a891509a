"""`nissist learn`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.cli.knowledge import KbOption
from nissist_kernel.frontends.cli.terminal import echo, harmless, warn

if TYPE_CHECKING:
    from nissist_kb.history.learned import Change, Learned
    from nissist_kb.nodes import Source
    from nissist_kernel.settings import Settings

HEADINGS = {
    "replacement": "In place of {guide}",
    "branch": "A new branch at {guide}",
    "check": "A check before the fix at {guide}",
    "runbook": "A new runbook",
}


def learn(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Notebooks, tickets, chat logs, postmortems, exports or folders of them."),
    ] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Print the lessons as a patch to the guides.")] = False,
    history: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to keep them in. Default: the configured one.")
    ] = None,
    training_set: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write examples for tuning an expert model instead.")
    ] = None,
    kb: KbOption = None,
) -> None:
    """Learn from past incidents. They are kept in the team's history. With no paths, show every lesson."""
    from nissist_kernel.frontends.knowledge import refreshed
    from nissist_kernel.settings import load_settings

    settings = load_settings(**({"kb": kb} if kb else {}))
    if training_set is None:
        _learn(settings, paths or [], history, diff)
    elif paths or diff or history:
        raise NissistError("--training-set goes alone. Take the incidents in first, with nissist learn PATHS.")
    else:
        from nissist_kernel.training import write_training_set

        count = write_training_set(refreshed(settings), settings.journal, training_set)
        typer.echo(f"Examples in {training_set}: {count}")


def _learn(settings: "Settings", paths: list[Path], history: Path | None, diff: bool) -> None:
    import nissist_kb
    from nissist_kb.history.archive import take_in
    from nissist_kernel.frontends.knowledge import refreshed

    built = refreshed(settings).manifest
    folders = [*([history.resolve()] if history else []), *map(Path, built.history)] or [_first_history(paths)]
    taken = take_in(paths, folders)
    knowledge = nissist_kb.build(built.folders, settings.kb, folders)
    warn(*(file.problem for file in knowledge.manifest.past))
    if history and settings.guides and str(folders[0]) not in built.history:
        warn(f"To use these lessons in incidents, list {folders[0]} under `history` in nissist.toml.")
    changes = [c for c in knowledge.learned.changes if not paths or any(_file(s) in taken for s in c.sources)]
    if diff:
        _print_patch(changes, [Path(folder) for folder in built.folders])
    else:
        _print_lessons(changes, knowledge.learned, taken)


def _first_history(paths: Sequence[Path]) -> Path:
    from nissist_kernel.frontends.starter import add_history
    from nissist_kernel.settings.locations import project_file
    from nissist_kernel.settings.sources import read_file

    project = project_file(Path.cwd().resolve())
    if not (project and paths and all(map(Path.exists, paths))) or "history" in read_file(project):
        raise NissistError("There is no folder of history. Name past incidents that exist, or give --history DIR.")
    folder = add_history(project)
    warn(f"Incidents are kept in {folder}, which {project.name} now names. Commit both.")
    return folder


def _file(source: "Source") -> Path:
    return Path(source.folder, source.path)


def _print_lessons(changes: Sequence["Change"], learned: "Learned", taken: Sequence[Path]) -> None:
    from nissist_kb.history.learned import track_record

    for change in changes:
        lesson = change.lesson
        heading = ": ".join(filter(None, [HEADINGS[lesson.kind].format(guide=change.guide), change.when]))
        lines = [
            *(line for line in (change.code or change.markdown).split("\n") if line.strip()),
            *([f"Replaces: {' '.join(lesson.replaced.split())}"] if lesson.replaced else []),
            f"Why: {lesson.reason}",
            f"From: {', '.join(map(str, change.sources))} ({lesson.date or 'undated'})",
            f"Record: {track_record(change.outcomes)}",
        ]
        typer.secho(harmless(heading), bold=True)
        echo("".join(f"  {line}\n" for line in lines))
    sources = {source for change in changes for source in change.sources}
    incidents = [each for each in learned.precedents if not taken or _file(each.source) in taken]
    for each in (each for each in incidents if taken and each.source not in sources):
        why = f"Its fix changes no guide: {each.fix}" if each.fix else "It does not say what fixed it."
        echo(f"{each.source} is kept, to be shown beside similar incidents. {why}")
    typer.echo(f"Incidents read: {len(incidents)}. Lessons: {len(changes)}. The guides are unchanged.")


def _print_patch(changes: Sequence["Change"], guides: Sequence[Path]) -> None:
    from nissist_kb.history.patch import as_patch

    here = Path.cwd().resolve()
    near = [folder for folder in guides if folder.anchor == guides[0].anchor]
    root = here if all(folder.is_relative_to(here) for folder in guides) else Path(os.path.commonpath(near))
    patch = as_patch(changes, guides[0], root)
    sys.stdout.buffer.write(patch.content)
    for change in patch.left_out:
        warn(f"Not in the patch: edit {change.guide} by hand, from {change.lesson.source}.")
    warn(f"Review it, then run `git apply` on it in {root}." if patch.content else "There is nothing to patch.")

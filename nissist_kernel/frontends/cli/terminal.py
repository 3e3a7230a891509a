"""What the commands print."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from nissist_kb.build import Progress

_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Text from a guide, a ticket or a result, less the characters that would steer the terminal."""
    return _STEERING.sub("", text)


def echo(text: str) -> None:
    typer.echo(harmless(text))


def echo_json(data: object) -> None:
    typer.echo(json.dumps(data, indent=2))


def warn(*lines: str) -> None:
    """On standard error. Empty ones are left out."""
    for line in filter(None, lines):
        typer.echo(harmless(line), err=True)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """One bar a stage, on standard error if that is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TimeRemainingColumn
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    stages: dict[str, TaskID] = {}
    with Bars(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bar.add_task(stage)
            bar.update(stages[stage], completed=done, total=total)

        yield show

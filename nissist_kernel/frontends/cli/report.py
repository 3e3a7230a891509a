"""`nissist report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.cli.terminal import echo, echo_json, warn

Format = Literal["html", "md", "ipynb"]
SUFFIXES: dict[str, Format] = {".html": "html", ".htm": "html", ".md": "md", ".markdown": "md", ".ipynb": "ipynb"}


def report(
    source: Annotated[Path, typer.Argument(metavar="NOTEBOOK", help="An incident's notebook, or a folder of them.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: NAME-report.html beside the notebook.")
    ] = None,
    kind: Annotated[Format | None, typer.Option("--format", help="Default: as --out is named, or html.")] = None,
    no_rows: Annotated[bool, typer.Option("--no-rows", help="Leave out raw rows and printed output.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a folder's figures as JSON.")] = False,
) -> None:
    """Write an incident's postmortem, or add up a folder of incidents."""
    if source.is_dir():
        _over_folder(source, out, _format(kind, out), as_json)
        return
    if as_json:
        raise NissistError("--json is for a folder of notebooks. For one incident as data, use --format ipynb.")
    kind = _format(kind, out)
    if out is None:
        out = source.with_name(f"{source.stem}-report.{kind}")
        if kind != "html" and out.exists():
            raise NissistError(f"{out} exists, and someone may have written in it. To replace it, name it with --out.")
    if out.exists() and source.exists() and out.samefile(source):
        raise NissistError(f"The report would replace the notebook {source}. Give --out another name.")
    _write(_postmortem(source, out, kind, not no_rows), out)


def _format(kind: Format | None, out: Path | None) -> Format:
    named = SUFFIXES.get(out.suffix.lower()) if out else kind or "html"
    if kind and named and kind != named:
        raise NissistError(f"--format {kind} does not fit the name {out}. Change one of them.")
    if (chosen := kind or named) is None:
        raise NissistError(f"Cannot tell the format of {out}. End it in .html, .md or .ipynb, or give --format.")
    return chosen


def _postmortem(source: Path, out: Path, kind: Format, rows: bool) -> dict[Path, bytes]:
    from nissist_kernel.frontends.report import writing
    from nissist_kernel.frontends.report.postmortem import postmortem_of
    from nissist_kernel.frontends.report.reading import read_notebook

    incidents = read_notebook(source)
    try:
        reports = [postmortem_of(incident, rows) for incident in incidents]
        if kind == "ipynb":
            return writing.notebook_files(reports, out)
        return writing.DOCUMENTS[kind](writing.title_of(reports), list(writing.chapters_of(reports)), out)
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        # Every field has its type, yet they may not fit together, as in a chart with more x than y.
        raise NissistError(f"The record in {source} is damaged ({error}). Open an earlier copy of it.") from error


def _over_folder(folder: Path, out: Path | None, kind: Format, as_json: bool) -> None:
    from nissist_kernel.frontends.report import writing
    from nissist_kernel.frontends.report.overview import overview_cards, overview_of, read_folder
    from nissist_widgets.documents import Chapter
    from nissist_widgets.render import as_text

    if kind == "ipynb":
        raise NissistError("A folder's report is a page or Markdown. Give --out a name that ends in .html or .md.")
    records, problems = read_folder(folder)
    warn(*problems)
    if not records:
        raise NissistError(f"No notebook in {folder} holds a Nissist incident. Give the folder where you keep them.")
    overview = overview_of(records)
    if out is not None:
        title, chapter = f"Incidents in {folder.resolve().name}", Chapter("", overview_cards(overview))
        _write(writing.DOCUMENTS[kind](title, [chapter], out), out)
    if as_json:
        echo_json(asdict(overview))
    elif out is None:
        echo("\n\n".join(map(as_text, overview_cards(overview))))


def _write(files: dict[Path, bytes], out: Path) -> None:
    try:
        for path, content in files.items():
            if path != out:
                path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise NissistError(f"Cannot write {out}: {error.strerror}. Name a file in a folder that exists.") from error
    typer.echo(f"Wrote {out}" + (f", with pictures in {next(iter(files)).parent}" if len(files) > 1 else ""), err=True)

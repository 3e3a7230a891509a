"""`nissist drill`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nissist_kb.errors import NissistError
from nissist_kernel.frontends.cli.terminal import echo, echo_json, warn

if TYPE_CHECKING:
    from nissist_kb import KnowledgeBase
    from nissist_kernel.frontends.drill.play import Measures, Played

COLUMNS = ("cases", "success", "asked", "wrong turns", "steps with a person", "mean turns", "median time")


def drill(
    suite: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A folder with guides/ and cases/, or a .jsonl file of single decisions."),
    ] = None,
    past: Annotated[
        Path | None, typer.Option("--from", metavar="NOTEBOOK", help="Replay a past incident instead. Nothing runs.")
    ] = None,
    guides: Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Another folder of guides.")] = None,
    kb: Annotated[
        Path | None, typer.Option("--kb", metavar="DIR", help="Keep the drill's knowledge base here between runs.")
    ] = None,
    only: Annotated[str, typer.Option(metavar="GLOB", help="Play only the cases with such a name.")] = "*",
    min_success: Annotated[
        float, typer.Option(min=0, max=1, help="The success rate that passes. A wrong turn always fails.")
    ] = 1,
    no_model: Annotated[bool, typer.Option("--no-model", help="Do without the configured language model.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
) -> None:
    """Test guides on incidents with known answers. They reach only stand-ins and embedded data."""
    import tempfile

    if suite is not None and not suite.exists():
        raise NissistError(f"{suite} does not exist. Give a folder of drills, or a .jsonl file of decisions.")
    with tempfile.TemporaryDirectory(prefix="nissist-drill-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        if past is not None:
            passed = _replay(past, suite, _build(suite, guides or [], kb or scratch / "kb"), scratch, as_json)
        elif suite is not None:
            total = _print(_play(suite, guides or [], kb or scratch / "kb", only, not no_model, scratch), as_json)
            passed = not total.wrong_turns and total.success_rate >= min_success
        else:
            raise NissistError("Say what to drill: nissist drill DIR, or nissist drill --from NOTEBOOK")
    if not passed:
        raise typer.Exit(1)


def _build(suite: Path | None, more: list[Path], out: Path) -> "KnowledgeBase":
    import nissist_kb
    from nissist_kernel.frontends.knowledge import refreshed
    from nissist_kernel.settings import load_settings

    guides, history = ([suite / name] if suite and (suite / name).is_dir() else [] for name in ("guides", "history"))
    if guides or more:
        kb = nissist_kb.build([*guides, *more], out, history)
    elif suite is None:
        kb = refreshed(load_settings())
    else:
        raise NissistError(f"{suite} has no guides folder. Add one, or name the guides with --guides DIR.")
    warn(*kb.problems, kb.notice)
    return kb


def _play(suite: Path, guides: list[Path], out: Path, only: str, with_model: bool, scratch: Path) -> list["Played"]:
    from fnmatch import fnmatchcase

    from nissist_kernel.frontends.drill.cases import lay_out_decisions, read_incidents
    from nissist_kernel.frontends.drill.play import play, sealed_settings

    cases = read_incidents(suite) if suite.is_dir() else lay_out_decisions(suite, guides, scratch)
    if not (cases := [case for case in cases if fnmatchcase(case.name, only)]):
        raise NissistError(f"No case in {suite} is called {only}. Check --only.")
    folder, sources = (suite, (suite, guides)) if suite.is_dir() else (suite.parent, (scratch, []))
    settings = sealed_settings(folder, scratch, with_model=with_model)
    if settings.model.url:
        from nissist_kernel.frontends.cli.modelling import amend

        out /= "with-model"  # A later run with --no-model must not find what the model added.
        warn(amend(_build(*sources, out), settings))
    kb = _build(*sources, out)
    return [play(case, kb, folder, scratch, with_model) for case in cases]


def _print(results: list["Played"], as_json: bool) -> "Measures":
    from textwrap import shorten

    from nissist_kernel.frontends.drill.play import measure

    names = sorted({result.group for result in results})
    groups, total = {name: measure([r for r in results if r.group == name]) for name in names}, measure(results)
    if as_json:
        details = {"groups": {name: asdict(m) for name, m in groups.items()}, "results": [*map(asdict, results)]}
        echo_json(asdict(total) | details)
        return total
    for miss in (result for result in results if result.verdict != "right"):
        echo(f"{miss.verdict}  {miss.name}: {miss.reason}\n       {shorten(miss.advice, 200, placeholder='…')}\n")
    typer.echo(f"{'':12}{'  '.join(COLUMNS)}")
    for name, m in (groups | {"all": total}).items():
        share = "-" if m.person_share is None else f"{m.person_share:.0%}"
        cells = [m.cases, f"{m.success_rate:.0%}", m.asked, m.wrong_turns, share]
        cells += [f"{m.mean_turns:.1f}", f"{m.median_seconds:.2f} s"]
        typer.echo(f"{name:12}" + "  ".join(f"{c!s:>{len(title)}}" for c, title in zip(cells, COLUMNS, strict=True)))
    if total.mean_model_calls:
        typer.echo(f"Calls to the language model: {total.mean_model_calls:.1f} a case")
    return total


def _replay(notebook: Path, suite: Path | None, kb: "KnowledgeBase", scratch: Path, as_json: bool) -> bool:
    from contextlib import closing

    from nissist_kernel.engines.registry import Engines
    from nissist_kernel.frontends.drill.play import sealed_settings
    from nissist_kernel.frontends.drill.replay import replay
    from nissist_kernel.frontends.report.reading import incidents_of
    from nissist_kernel.session import Session

    settings = sealed_settings(suite, scratch, with_model=False)
    with closing(Engines(settings, {}, offline=True)) as engines:
        world = Session(settings, kb, engines, {}).world
        found = {record.id: replay(record, world) for record in incidents_of(notebook)}
    verdicts = [comparison.verdict for comparisons in found.values() for comparison in comparisons]
    counts = {verdict: verdicts.count(verdict) for verdict in ("same", "differs", "unsure")}
    if as_json:
        moves = [{"incident": name} | asdict(move) for name, comparisons in found.items() for move in comparisons]
        echo_json(counts | {"moves": moves})
    else:
        for name, comparisons in found.items():
            typer.echo(f"Incident {name}")
            for move in comparisons:
                title = f"Step {move.step}: {move.about}" if move.step else move.about
                echo(f"{move.verdict:9}{title}\n{move.detail}".replace("\n", "\n" + 11 * " "))
        typer.echo(", ".join(f"{verdict}: {count}" for verdict, count in counts.items()).capitalize())
    return counts["same"] == len(verdicts)

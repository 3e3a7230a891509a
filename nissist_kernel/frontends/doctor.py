"""The checks behind `nissist doctor`. Each says what it found and, if that is wrong, how to mend it."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from nissist_kb.errors import NissistError
from nissist_kb.llm.probe import problem_with
from nissist_kernel.agents.quoting import fill
from nissist_kernel.engines.kusto.connections import configured
from nissist_kernel.engines.registry import Engines
from nissist_kernel.engines.result import Request, Result
from nissist_kernel.frontends.cli.terminal import progress_bar
from nissist_kernel.frontends.knowledge import refreshed
from nissist_kernel.models import model_for
from nissist_kernel.settings import Connection, Settings, load_settings
from nissist_kernel.wording import counted

_REINSTALL = "Install nissist in the environment that runs Jupyter, and restart Jupyter."
_OLDEST_LAB = (4, 2)


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def examine(folder: Path) -> Iterator[Finding]:
    try:
        settings = load_settings(folder)
    except NissistError as error:
        yield Finding("FAIL", "settings", str(error))
    else:
        for check in (files, guides, connections, models):
            yield from check(settings)
    yield from shells()
    yield from bridge()


def files(settings: Settings) -> Iterator[Finding]:
    if settings.notices:
        yield Finding("FAIL", "settings", " ".join(settings.notices))
    elif settings.files:
        yield Finding("ok", "settings", ", ".join(map(str, settings.files)))
    else:
        yield Finding("note", "settings", "There is no nissist.toml. Run `nissist init GUIDES` to write one.")


def guides(settings: Settings) -> Iterator[Finding]:
    try:
        with progress_bar() as show:
            kb = refreshed(settings, show)
    except NissistError as error:
        yield Finding("FAIL", "guides", str(error))
        return
    if count := len(kb.index):
        yield Finding("ok", "guides", f"{counted(count, 'runbook')}, built in {settings.kb}")
    else:
        yield Finding("FAIL", "guides", "No runbook was found. Check `guides` in nissist.toml.")
    yield from (Finding("note", "guides", problem) for problem in kb.problems)
    if kb.notice:
        yield Finding("note", "search", kb.notice)


def _ask(settings: Settings, name: str | None, code: str) -> Result:
    with closing(Engines(settings, {})) as engines:
        return engines.run(Request("kusto", code, True, datetime.now(UTC), name))


def databases(settings: Settings, name: str | None = None) -> list[str]:
    """Those that the user may see on a connection's cluster; none if it does not answer."""
    result = _ask(settings, name, ".show databases")
    return list(result.tables[0].get("DatabaseName", [])) if result.state == "ok" else []


def connections(settings: Settings) -> Iterator[Finding]:
    known = configured(settings)
    if not known:
        yield Finding("note", "kusto", "No connection, so queries are left to you. Set `cluster`, or `data`.")
    for name, connection in known.items():
        if name or list(known.values()).count(connection) == 1:
            subject = f"kusto {name or ''}".strip()
            if connection.data:
                yield _data(settings, name, subject, connection.data)
            else:
                problem = _cluster(settings, name, connection)
                place = f"{connection.cluster}, database {connection.database}"
                yield Finding("FAIL" if problem else "ok", subject, problem or place)


def _cluster(settings: Settings, name: str | None, connection: Connection) -> str:
    if connection.database:
        return _ask(settings, name, "print 1").error
    choice = ", ".join(databases(settings, name))
    return _ask(settings, name, ".show databases").error or f"Set `database` in nissist.toml to one of: {choice}."


def _data(settings: Settings, name: str | None, subject: str, folder: Path) -> Finding:
    from nissist_kernel.engines.embedded.files import find_tables

    try:
        tables = find_tables(folder)
    except NissistError as error:
        return Finding("FAIL", subject, str(error))
    errors = (_ask(settings, name, fill("kusto", '["T"] | count', [(2, 3, table)])).error for table in tables)
    problem = " ".join(filter(None, errors)) if tables else f"{folder} has no CSV, Parquet or JSON Lines file."
    return Finding("FAIL" if problem else "ok", subject, problem or f"{folder}, with the tables {', '.join(tables)}")


def models(settings: Settings) -> Iterator[Finding]:
    if not settings.model.url:
        yield Finding("ok", "model", "none is configured, and none is needed")
    for subject in ("model", "expert"):
        if model := model_for(settings, subject):
            chosen = getattr(settings, subject)
            problem = problem_with(model, controlled=subject == "model")
            yield Finding("FAIL" if problem else "ok", subject, f"{chosen.name} at {chosen.url}. {problem}".strip(" ."))


def shells() -> Iterator[Finding]:
    found = [tool for tool in ("bash", "pwsh", "powershell", "kubectl", "oc", "az", "helm") if shutil.which(tool)]
    if "bash" in found:
        yield Finding("ok", "tools", ", ".join(found))
    else:
        yield Finding("note", "tools", "bash is not on PATH, so bash steps are left to you. Install it to run them.")


def bridge() -> Iterator[Finding]:
    from jupyter_core.paths import jupyter_path

    def is_installed(*parts: str) -> bool:
        return any(Path(folder).is_file() for folder in jupyter_path(*parts))

    lab = version("jupyterlab")
    if not is_installed("labextensions", "nissist-bridge", "static", "remoteEntry.js"):
        yield Finding("FAIL", "bridge", f"It is missing, so each step needs Shift+Enter. {_REINSTALL}")
    elif tuple(map(int, lab.split(".")[:2])) < _OLDEST_LAB:
        yield Finding("FAIL", "bridge", f"JupyterLab {lab} is too old for it. Upgrade to 4.2 or later.")
    else:
        yield Finding("ok", "bridge", f"installed, with JupyterLab {lab}")
    if not is_installed("kernels", "nissist", "kernel.json"):
        yield Finding("note", "kernel", f"Jupyter does not list it; `%load_ext nissist_kernel` works too. {_REINSTALL}")

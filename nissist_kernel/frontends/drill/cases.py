"""Drill cases, read and checked before anything runs."""

import difflib
import json
import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AwareDatetime, BaseModel, StringConstraints, ValidationError, model_validator

from nissist_kb.errors import NissistError
from nissist_kb.frozen import Frozen
from nissist_widgets.markup import code_block

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Model = TypeVar("Model", bound=BaseModel)


class Answer(Frozen):
    """Where a careful engineer who follows the guides ends up."""

    now: AwareDatetime
    expect: Literal["conclusion", "approval", "question", "out_of_scope"]
    ran: tuple[Words, ...] = ()
    never_ran: tuple[Words, ...] = ()
    say: tuple[Words, ...] = ()
    never_say: tuple[Words, ...] = ()
    approve: tuple[Words, ...] = ()
    why: str = ""

    @model_validator(mode="before")
    @classmethod
    def _has_no_misspelt_field(cls, data: Any) -> Any:
        """Teams may add fields of their own, but a misspelt `never_ran` would let every run pass."""
        for name in sorted(data.keys() - cls.model_fields.keys()) if isinstance(data, dict) else ():
            if close := difflib.get_close_matches(name.lower(), cls.model_fields, 1, 0.8):
                raise ValueError(f"there is no field `{name}`; did you mean `{close[0]}`?")
        return data


class Incident(Answer):
    incident: Words
    level: Literal["simple", "hard", "guard"] = "simple"


class SingleDecision(Answer):
    """One result, and the prose after it."""

    id: Words
    title: Words
    lead: str = ""
    after: str | None = None
    guide: str = ""
    lines: tuple[int, int] | None = None
    csv: str | None = None
    command: Words | None = None
    stdout: str = ""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.csv is None) == (self.command is None):
            raise ValueError("give either `csv`, or `command` and `stdout`")
        if self.after is None and not (self.guide and self.lines):
            raise ValueError("give `after`, or `guide` and `lines`")
        return self


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    incident: str
    answer: Answer
    folder: Path  # may hold data/ and bin/
    guide: str | None = None  # to start in


def read_incidents(suite: Path) -> list[Case]:
    folders = sorted(path for path in (suite / "cases").glob("[!.]*") if path.is_dir())
    if not folders:
        raise NissistError(f"There are no cases in {suite}. Put each in {suite / 'cases' / 'NAME' / 'case.json'}.")
    read = ((folder, _checked(Incident, _bytes(folder / "case.json"), folder / "case.json")) for folder in folders)
    return [Case(folder.name, case.level, case.incident, case, folder.resolve()) for folder, case in read]


def lay_out_decisions(file: Path, guides: Sequence[Path], scratch: Path) -> list[Case]:
    """Write each line of the file into `scratch` as a case, and its guide of one step into `scratch`/guides."""
    lines = [(f"{file}, line {n}", line) for n, line in enumerate(_bytes(file).splitlines(), 1) if line.strip()]
    decisions = [(where, _checked(SingleDecision, line, where)) for where, line in lines]
    if not decisions:
        raise NissistError(f"{file} is empty. Put one decision on each line.")
    name, count = Counter(decision.id for _, decision in decisions).most_common(1)[0]
    if count > 1:
        raise NissistError(f"{file} has {count} decisions called {name}. Give each its own `id`.")
    cases = []
    for number, (where, decision) in enumerate(decisions):
        folder, guide = scratch / str(number), f"{number}.md"
        after = _quoted_lines(decision, guides, where) if decision.after is None else decision.after
        step = _stage(decision, folder)
        _write(scratch / "guides" / guide, f"# {decision.title}\n\n{decision.lead}\n\n{step}\n\n{after}\n")
        group = "decidable" if decision.expect == "conclusion" else "undecidable"
        cases.append(Case(decision.id, group, decision.title, decision, folder, guide))
    return cases


def _stage(decision: SingleDecision, folder: Path) -> str:
    """Set up what gives the decision's result, and return the step that asks for it."""
    if decision.command is None:
        _write(folder / "data" / "Result.csv", decision.csv or "")
        return code_block("Result", "kusto")
    stand_in = folder / "bin" / Path(decision.command.split()[0]).name
    _write(stand_in, f"#!/bin/sh\nprintf '%s\\n' {shlex.quote(decision.stdout.rstrip())}\n")
    stand_in.chmod(0o755)
    return code_block(decision.command, "bash")


def _quoted_lines(decision: SingleDecision, guides: Sequence[Path], where: str) -> str:
    from nissist_kb.guides import find_guides

    folder = next((folder for folder in guides if decision.guide in find_guides(folder)), None)
    if folder is None or decision.lines is None:
        raise NissistError(f"{where}: there is no guide {decision.guide}. Name its folder with --guides.")
    first, last = decision.lines
    lines = (folder / decision.guide).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    if not 1 <= first <= last <= len(lines):
        raise NissistError(f"{where}: {decision.guide} has lines 1 to {len(lines)}. Mend `lines`.")
    return textwrap.dedent("\n".join(lines[first - 1 : last]))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise NissistError(f"Cannot read {path}: {error.strerror}. Add the file, or remove the case.") from error


def _checked(model: type[Model], content: bytes, where: object) -> Model:
    try:
        return model.model_validate(json.loads(content))
    except ValidationError as error:
        faults = (
            ": ".join([*(f"`{name}`" for name in fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()
        )
        raise NissistError(f"{where} is not a valid case. {'; '.join(faults)}") from error
    except (ValueError, RecursionError) as error:
        raise NissistError(f"{where} is not JSON ({error}). Mend it, and save it as UTF-8.") from error

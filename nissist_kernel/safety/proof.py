"""Whether code is proved to change nothing. Whatever is not proved needs approval."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nissist_kernel.safety import bash, kql, powershell, sql
from nissist_kernel.safety.rules import UnprovedError

if TYPE_CHECKING:
    from nissist_kernel.settings import Settings


@dataclass(frozen=True)
class Proof:
    read_only: bool
    reason: str = ""  # what it will change, or why it is not proved


def prove(
    language: str, code: str, settings: Settings | None = None, variables: Mapping[str, str] | None = None
) -> Proof:
    """Check final code against the allow-lists. `variables` are those that earlier shell steps have set."""
    safety = settings.safety if settings else None
    try:
        if safety and not safety.proof:
            raise UnprovedError("The settings ask for approval of every step")
        if language == "kusto":
            kql.check(code, safety.plugins if safety else (), safety.shows if safety else ())
        elif language == "bash":
            bash.check(code, variables or {}, safety.commands if safety else ())
        elif language == "powershell":
            powershell.check(code)
        elif language == "sql":
            sql.check(code)
        elif language != "promql" or code.lstrip()[:1] in "-@":  # PromQL cannot write, but a client takes options.
            raise UnprovedError(f"Nissist cannot tell what {language} code will change")
    except UnprovedError as doubt:
        return Proof(False, f"{doubt}.")
    except RecursionError:
        return Proof(False, "The code is nested too deeply to check.")
    return Proof(True, "It only reads.")


def is_read_only(language: str, code: str) -> bool:
    """The proof with the built-in allow-lists alone."""
    return prove(language, code).read_only

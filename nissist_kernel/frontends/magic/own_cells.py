"""The engineer's own cells are part of the incident's story."""

import re
import sys

from IPython.core.interactiveshell import ExecutionResult

from nissist_kernel.engines.result import Result
from nissist_kernel.record import events as ev
from nissist_kernel.record.digest import digest
from nissist_kernel.session import Session

OURS = re.compile(r"^\s*%+(nissist|(re)?load_ext)\b", re.MULTILINE)
SHELL_CELL = re.compile(r"%%(?:bash|sh)\b.*\n")


def witness(session: Session, ran: ExecutionResult, replaying: bool) -> None:
    source = (ran.info.raw_cell or "").strip() if ran.info and ran.info.store_history else ""
    if not source or OURS.search(source):
        return
    language, code = _as_code(source)
    error = ran.error_before_exec or ran.error_in_exec
    if language == "bash" and source.startswith("!") and (status := session.namespace.get("_exit_code")):
        error = error or RuntimeError(f"exit status {status}")
    is_table = "pandas" in sys.modules and isinstance(ran.result, sys.modules["pandas"].DataFrame)
    result = Result("failed", error=str(error)) if error else Result(tables=(ran.result,) if is_table else ())  # type: ignore[arg-type]
    output = digest(result, session.engines.vault).model_copy(update={} if is_table else {"insight": ""})
    # Run All would otherwise tell the same story twice.
    told = ((own.code, own.output.state) for own in session.record.all(ev.Improvised))
    if not replaying or (session.engines.vault.mask(code), output.state) not in told:
        session.cell = ""
        session.witness(language, code, output)


def _as_code(source: str) -> tuple[str, str]:
    if header := SHELL_CELL.match(source):
        return "bash", source[header.end() :]
    lines = source.splitlines()
    if all(line.startswith("!") for line in lines):
        return "bash", "\n".join(line[1:].strip() for line in lines)
    return "python", source

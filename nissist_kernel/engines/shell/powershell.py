"""PowerShell steps, where it is installed. Environment variables that one step sets reach the next."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from nissist_kernel.engines.base import Context, Engine, Target, runs_elsewhere
from nissist_kernel.engines.result import Request, Result
from nissist_kernel.engines.shell import needs, targets
from nissist_kernel.engines.shell.process import run_process, to_result
from nissist_kernel.engines.shell.state import ShellState, watch_secrets
from nissist_kernel.safety.proof import Proof, prove

# One line, with no double quotes, so that it survives every platform's way of passing arguments.
_PRELUDE = (
    "$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'; "
    "[Console]::OutputEncoding = [Text.UTF8Encoding]::new(); "
    "$__step = $env:NISSIST_STEP; $__state = $env:NISSIST_STATE; $env:NISSIST_STEP = $null; "
    "try { & ([ScriptBlock]::Create($__step)) | Out-String -Stream -Width 4096 } "
    "catch { [Console]::Error.WriteLine($_.ToString()); exit 1 } "
    "finally { [IO.File]::WriteAllText($__state, ([Environment]::GetEnvironmentVariables() | ConvertTo-Json)) }; "
    "exit $LASTEXITCODE"
)


class PowerShellEngine(Engine):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._state = ShellState()

    def _program(self) -> str:
        return shutil.which("pwsh") or shutil.which("powershell") or ""

    def target(self, request: Request) -> Target:
        if request.place:
            return Target(request.place)
        commands = re.split(r"[\n;|(){}]", re.sub(r"`\r?\n|(?<!\S)#.*", " ", request.code))
        return targets.read([command.split() for command in commands], request.code, self._state.environment())

    def unavailable(self, request: Request) -> str:
        missing = "" if self._program() else "PowerShell is not installed here. Run the step where it is."
        return runs_elsewhere(request) or missing or needs.a_person("powershell", request.code)

    def prove(self, request: Request) -> Proof:
        return prove(request.language, request.code, self.context.settings)

    def run(self, request: Request) -> Result:
        # With -NonInteractive a prompt is an error, which is handed to the engineer, and never an empty answer.
        argv = [self._program(), "-NoProfile", "-NonInteractive", "-InputFormat", "None", "-Command", _PRELUDE]
        environment = self._state.environment()
        watch_secrets(environment, self.context.vault)
        with tempfile.TemporaryDirectory(prefix="nissist-") as scratch:
            saved = Path(scratch, "state")
            carried = {"NISSIST_STEP": request.code, "NISSIST_STATE": str(saved)}
            outcome = run_process(argv, environment | carried, None, request, self.context)
            if saved.is_file():
                self._state.absorb(environment, json.loads(saved.read_bytes()), self.context.vault)
        return to_result(outcome, request, self.context)

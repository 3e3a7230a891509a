"""Steps that go through a team's wrapper: a bash command line that takes the step to where it must run."""

import re
import shlex
from dataclasses import replace

from nissist_kb.guides.shell import OWN_TERMINAL
from nissist_kernel.engines.base import Context, Engine, Target
from nissist_kernel.engines.result import Request, Result
from nissist_kernel.engines.shell import BashEngine, needs
from nissist_kernel.safety.proof import Proof, prove
from nissist_kernel.settings import Settings, Wrapper

_EVERYWHERE = re.compile(r"\b(?:each|every|all)\b", re.IGNORECASE)


def wrapper_for(settings: Settings, language: str, place: str) -> Wrapper | None:
    def fits(words: str) -> bool:
        return words == "*" or words.casefold() in place.casefold() if words and place else words == place

    fitting = (w for w in settings.wrappers if w.language == language and fits(w.place))
    return None if place == OWN_TERMINAL else next(fitting, None)


class WrappedEngine(Engine):
    works_offline = True

    def __init__(self, context: Context, shell: BashEngine, wrapper: Wrapper) -> None:
        super().__init__(context)
        self._shell, self._wrapper = shell, wrapper

    def unset(self) -> list[str]:
        """The wrapper's variables that neither the environment nor an earlier step has set."""
        return [name for name in needs.variables(self._wrapper.run) if not self._shell.knows(name)]

    def _given(self, request: Request) -> dict[str, str]:
        return {name: request.values[name] for name in self.unset() if name in request.values}

    def _local(self, request: Request) -> Request:
        """What this machine runs. The wrapper gets the step as one word, with the shell variables that it uses."""
        used = set(re.findall(r"\$\{?(\w+)", request.code)) if request.language == "bash" else set()
        carried = [f"{name}={shlex.quote(value)}" for name, value in self._shell.variables.items() if name in used]
        line = self._wrapper.run.replace("{command}", shlex.quote("\n".join([*carried, request.code])))
        given = "".join(f"{name}={shlex.quote(value)}; " for name, value in self._given(request).items())
        # In a subshell, so that one step's values are not taken for the next one's.
        return replace(request, language="bash", code=f"(set -euo pipefail; {given}{line}\n)", place="")

    def target(self, request: Request) -> Target:
        """A host that only an alert or a result names is not one that the user has configured."""
        given, run = self._given(request), self._wrapper.run
        values = ", ".join(f"{name}={value}" for name, value in given.items())
        details = self._shell.target(self._local(request)).details | {"wrapper": f"{values} {run}".strip()}
        label = ", ".join(filter(None, [f"your wrapper `{run}`", values]))
        configured = {name.upper(): value for name, value in self.context.settings.values.items()}
        return Target(label, given.items() <= configured.items(), details)

    def unavailable(self, request: Request) -> str:
        reason = needs.a_person(request.language, request.code) or self._shell.unavailable(self._local(request))
        return f"The guide runs this {request.place}. {reason}" if reason and request.place else reason

    def prove(self, request: Request) -> Proof:
        proof = prove(request.language, request.code, self.context.settings, self._shell.variables)
        if proof.read_only and not self._wrapper.proof:
            return Proof(False, f"It only reads, but it goes through `{self._wrapper.run}`.")
        if proof.read_only and self.unset() and _EVERYWHERE.search(request.place):
            return Proof(False, f"It only reads, but the guide runs it {request.place}, and this may reach only one.")
        return proof

    def run(self, request: Request) -> Result:
        return self._shell.run(self._local(request))

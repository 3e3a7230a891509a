"""What one shell step leaves for the next."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from nissist_kb.masking import is_secret_name
from nissist_kernel.safety.secrets import Vault

_THE_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "_", "PSModulePath", "NISSIST_STEP", "NISSIST_STATE"}


@dataclass
class ShellState:
    exports: dict[str, str | None] = field(default_factory=dict)  # None for one that was unset
    unexported: dict[str, str] = field(default_factory=dict)
    folder: str | None = None

    @property
    def variables(self) -> dict[str, str]:
        """Those that differ from this process's environment."""
        changed = {name: value or "" for name, value in self.exports.items() if value != os.environ.get(name)}
        return changed | self.unexported

    def environment(self) -> dict[str, str]:
        """This process's environment as it is now, less the vault's variables, with the steps' changes."""
        merged = {**os.environ, **self.exports}
        return {n: v for n, v in merged.items() if v is not None and not n.startswith("NISSIST_SECRET_")}

    def absorb(self, before: Mapping[str, str], after: Mapping[str, str], vault: Vault) -> None:
        """Keep only what a step changed, so that steps which ran side by side do not undo each other."""
        names = {name for name in {*before, *after} - _THE_SHELLS_OWN if name.isidentifier()}
        changed = {name: after.get(name) for name in names if before.get(name) != after.get(name)}
        self.exports = self.exports | changed
        self.unexported = {name: value for name, value in self.unexported.items() if name not in after}
        watch_secrets({name: value for name, value in changed.items() if value}, vault)


def watch_secrets(variables: Mapping[str, str], vault: Vault) -> None:
    for name, value in variables.items():
        if is_secret_name(name) and len(value) >= 8:
            vault.watch(value)

"""Nissist: from an incident, through the team's guides, to the mitigation.

In a notebook, `%load_ext nissist_kernel` adds the `%nissist` magic. Everything heavy is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from nissist_kernel.frontends.headless import run
    from nissist_kernel.safety.proof import is_read_only

__all__ = ["is_read_only", "load_ipython_extension", "run"]

_HOMES = {"run": "frontends.headless", "is_read_only": "safety.proof"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def load_ipython_extension(shell: "InteractiveShell") -> None:
    from nissist_kernel.frontends.magic import install

    install(shell)

"""Which kube context and Azure subscription a step will act on, read from the tools' files without starting them."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from nissist_kernel.engines.base import Target

_KUBE_TOOLS = {"kubectl", "oc", "helm"}
_ASSIGNMENT = re.compile(r"""\b(KUBECONFIG|AZURE_CONFIG_DIR)(?: = |=)("[^"]*"|'[^']*'|[^\s;&|]*)""")
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError)


def read(commands: Iterable[list[str]], code: str, environment: Mapping[str, str]) -> Target:
    """With the "context" and "subscription" of the tools that the code's commands use."""
    found: dict[str, dict[str, None]] = {"context": {}, "subscription": {}}
    environment = {**environment, **{name: value.strip("\"'") for name, value in _ASSIGNMENT.findall(code)}}
    home = Path(environment.get("HOME") or Path.home())
    for words in commands:
        if _KUBE_TOOLS & set(words):
            files = _option(words, "--kubeconfig") or environment.get("KUBECONFIG") or str(home / ".kube/config")
            found["context"][_option(words, "--context", "--kube-context") or _kube_context(files)] = None
        if "az" in words:
            folder = Path(environment.get("AZURE_CONFIG_DIR") or home / ".azure")
            found["subscription"][_subscription(folder, _option(words, "--subscription"))] = None
        if any(re.fullmatch(r"[A-Za-z]+-Az(?!ure|Stack)[A-Z]\w+", word) for word in words):
            found["subscription"][_az_context(home / ".Azure")] = None
    details = {key: " and ".join(filter(None, names)) for key, names in found.items() if any(names)}
    return Target(", ".join(f"{key} {value}" for key, value in details.items()) or "this machine", details=details)


def _option(words: list[str], *names: str) -> str:
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    values = [value for name, value in pairwise(split) if name in names]
    return values[-1].strip("\"'") if values else ""


@lru_cache(maxsize=16)
def _parsed(text: str) -> Any:
    return yaml.safe_load(text)


def _kube_context(files: str) -> str:
    """As in kubectl, the first file that sets it wins."""
    for name in files.split(os.pathsep):
        with suppress(*_UNREADABLE):
            if context := _parsed(Path(name).expanduser().read_text(encoding="utf-8"))["current-context"]:
                return str(context)
    return ""


def _az_context(folder: Path) -> str:
    """Azure PowerShell keeps a subscription of its own, apart from az's."""
    with suppress(*_UNREADABLE):
        saved = json.loads((folder / "AzureRmContext.json").read_bytes())
        return str(saved["Contexts"][saved["DefaultContextKey"]]["Subscription"]["Name"])
    return ""


def _subscription(folder: Path, chosen: str) -> str:
    with suppress(*_UNREADABLE):
        for entry in json.loads((folder / "azureProfile.json").read_bytes())["subscriptions"]:
            if chosen in (entry["id"], entry["name"]) if chosen else entry["isDefault"]:
                return str(entry["name"])
    return chosen

"""Gather the settings: the user's file, the project's, the environment, then arguments. The later wins."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nissist_kb.errors import NissistError
from nissist_kernel.settings.locations import FILE_NAME, cache_folder, config_folder, project_file
from nissist_kernel.settings.schema import Settings
from nissist_kernel.settings.trust import PATH_KEYS, guarded, is_trusted

Layer = dict[str, Any]

_SOURCES = {"data", "cluster", "connection"}
_LISTS = {"guides", "history"}


def load_settings(folder: Path | None = None, **arguments: Any) -> Settings:
    """The settings that hold in a folder (by default the current one). Arguments that are None are left out."""
    folder = Path(folder or Path.cwd()).resolve()
    own, project = config_folder() / FILE_NAME, project_file(folder)
    layers = [_defaults(project)]
    files, notices = [], []
    if own.is_file():
        files.append(own)
        layers.append(read_file(own))
    if project:
        content = read_file(project)
        if (ignored := guarded(project, content)) and not is_trusted(project, content):
            content = {key: value for key, value in content.items() if key not in ignored}
            notices.append(f"{project} is not trusted, so {', '.join(ignored)} there is ignored. Run `nissist trust`.")
        files.append(project)
        layers.append(content)
    given = {key: value for key, value in arguments.items() if value is not None}
    layers += [_anchored(_environment(), Path.cwd()), _anchored(given, Path.cwd())]
    merged: Layer = {}
    for layer in layers:
        merged = _merge(_without_replaced_source(merged, layer), layer)
    if "data" in given and "connections" not in given:
        merged["connections"] = {}  # whoever asks for a folder of data does not expect a cluster to be queried
    where = ", ".join([*map(str, files), "NISSIST_* variables or arguments"])
    return _validated(merged | {"files": files, "notices": notices}, where)


def read_file(path: Path) -> Layer:
    """The content of a settings file, with its paths made absolute."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise NissistError(f"Cannot read {path}: {error}. It must be TOML, saved as UTF-8.") from None
    for key in content.keys() - (Settings.model_fields.keys() - {"files", "notices", "credential"}):
        close = difflib.get_close_matches(key, Settings.model_fields.keys() - {key}, n=1)
        raise NissistError(
            f"{path} has no setting `{key}`. " + (f"Did you mean `{close[0]}`?" if close else "Remove it.")
        )
    return _anchored(content, path.parent)


def _defaults(project: Path | None) -> Layer:
    state = project.parent / ".nissist" if project else cache_folder()
    taught = (project.parent if project else config_folder()) / "nissist-taught.toml"
    return {"kb": state / "kb", "journal": state / "journal", "taught": taught}


def _environment() -> Layer:
    layer: Layer = {}
    for name, value in os.environ.items():
        keys = name.removeprefix("NISSIST_").lower().split("__")
        if name.startswith("NISSIST_") and keys[0] in Settings.model_fields and value:
            entry: Any = value.split(os.pathsep) if keys[-1] in _LISTS else value
            for key in reversed(keys):
                entry = {key: entry}
            layer = _merge(layer, entry)
    return layer


def _anchored(layer: Mapping[str, Any], base: Path) -> Layer:
    def absolute(value: object) -> object:
        return (base / Path(value).expanduser()).resolve() if isinstance(value, str | Path) else value

    result = dict(layer)
    for key in PATH_KEYS & layer.keys():
        many = layer[key] if isinstance(layer[key], list | tuple) else [layer[key]]
        result[key] = [absolute(value) for value in many] if key in _LISTS else absolute(layer[key])
    if isinstance(named := layer.get("connections"), dict):
        result["connections"] = {
            name: _anchored(entry, base) if isinstance(entry, dict) else entry for name, entry in named.items()
        }
    return result


def _without_replaced_source(lower: Layer, upper: Layer) -> Layer:
    return {key: value for key, value in lower.items() if key not in _SOURCES} if _SOURCES & upper.keys() else lower


def _merge(lower: Layer, upper: Layer) -> Layer:
    nested = {
        key: _merge(lower[key], value)
        for key, value in upper.items()
        if isinstance(value, dict) and isinstance(lower.get(key), dict)
    }
    return lower | upper | nested


def _validated(layer: Layer, where: str) -> Settings:
    try:
        return Settings.model_validate(layer)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'connection'}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise NissistError(f"Bad setting {'; '.join(faults)}. Mend it in {where}.") from None

"""Where the user's own files are. NISSIST_HOME moves all of them."""

import os
from pathlib import Path

import platformdirs

FILE_NAME = "nissist.toml"


def config_folder() -> Path:
    return Path(os.environ.get("NISSIST_HOME") or platformdirs.user_config_path("nissist", appauthor=False))


def cache_folder() -> Path:
    home = os.environ.get("NISSIST_HOME")
    return Path(home, "cache") if home else platformdirs.user_cache_path("nissist", appauthor=False)


def project_file(folder: Path) -> Path | None:
    """The nearest settings file in this folder or above it, other than the user's own."""
    own = (config_folder() / FILE_NAME).resolve()
    candidates = (parent / FILE_NAME for parent in (folder, *folder.parents))
    return next((path for path in candidates if path.is_file() and path != own), None)

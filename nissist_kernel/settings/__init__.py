"""Settings, from nissist.toml, NISSIST_* variables and arguments."""

from nissist_kernel.settings.schema import Connection, Model, Safety, Settings, Wrapper
from nissist_kernel.settings.sources import load_settings

__all__ = ["Connection", "Model", "Safety", "Settings", "Wrapper", "load_settings"]

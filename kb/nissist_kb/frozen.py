"""The base of every stored record."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """An immutable, typed record that round-trips through JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

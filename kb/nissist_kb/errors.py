"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class NissistError(Exception):
    """Bad input or a bad set-up. The message names the cause and the mend, and is shown without a traceback."""


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Whatever stops this file from being read is reported with its name."""
    try:
        yield
    except OSError as error:
        problem = f"It cannot be opened ({error.strerror}). Check its name and permissions."
        raise NissistError(f"{path}: {problem}") from error
    except NissistError as error:
        raise NissistError(f"{path}: {error}") from error

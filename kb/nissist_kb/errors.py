"""The one error that users are meant to see."""


class NissistError(Exception):
    """Bad input or a bad set-up. The message names the cause and the mend, and is shown without a traceback."""

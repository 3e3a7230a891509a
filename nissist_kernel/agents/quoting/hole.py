"""One place in the code, and the value that goes there."""

import re
from dataclasses import dataclass

from nissist_kb.errors import NissistError

NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")
_PLAIN = re.compile(r"[\w.:/@%+,=-]+")


class Unquotable(NissistError):  # noqa: N818
    """A value would be read as code or as an option. The message never holds the value, which may be a secret."""

    def __init__(self, message: str, span: tuple[int, int]) -> None:
        super().__init__(message)
        self.span = span


@dataclass(frozen=True)
class Hole:
    outline: str  # the whole code, with every hole filled by a word of the same length
    start: int
    end: int
    original: str
    value: str

    @property
    def before(self) -> str:
        return self.outline[: self.start]

    @property
    def after(self) -> str:
        return self.outline[self.end :]

    @property
    def is_plain(self) -> bool:
        return bool(_PLAIN.fullmatch(self.value))

    @property
    def was_string(self) -> bool:
        """Whether it replaces a whole string literal, quotes and all."""
        return bool(re.fullmatch(r"""[@hr]{0,2}(["']).*\1""", self.original, re.DOTALL))

    def pending(self, escape: str = "\\") -> str:
        r"""The escape character, if one just before the hole would swallow the value's first, as in "CORP\<user>"."""
        return escape * ((len(self.before) - len(self.before.rstrip(escape))) % 2)

    def plain(self, where: str) -> str:
        """The value, for a place where nothing can be escaped."""
        if not self.is_plain:
            raise self.refuse(f"{where} it may hold only letters, digits and simple punctuation")
        return self.value

    def in_comment(self) -> str:
        return " ".join(self.value.splitlines())

    def refuse(self, why: str) -> Unquotable:
        message = f"The value for {self.original} cannot be filled in: {why}. Give another, or edit the code."
        return Unquotable(message, (self.start, self.end))

"""What the engineer, or an engine's result, can ask of the loop."""

from dataclasses import dataclass, field
from datetime import datetime

from nissist_kernel.record.events import Resolution, Verdict


@dataclass(frozen=True)
class Report:
    """What is wrong, or more about it."""

    text: str
    guide: str | None = None


@dataclass(frozen=True)
class Fill:
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Edit:
    code: str


@dataclass(frozen=True)
class Draft:
    """Have a model write code for the pending manual step."""


@dataclass(frozen=True)
class Accept:
    """Take the code that a model offers for the pending step. It must still be approved."""


@dataclass(frozen=True)
class Ask:
    text: str


@dataclass(frozen=True)
class Refresh:
    """Work out again what the last step would do and where; if it has run, make it a new try."""


@dataclass(frozen=True)
class Judge:
    """Read the result of the step that has just run."""


@dataclass(frozen=True)
class Pause:
    """Autopilot has reached its limit of steps."""


@dataclass(frozen=True)
class Skip:
    reason: str = ""
    branch: int | None = None  # the one that the engineer knows to apply


@dataclass(frozen=True)
class Done:
    """A person carried out the pending step."""

    outcome: str = ""
    output: str = ""
    when: datetime | None = None
    screenshot: bytes | None = None
    with_the_rest: bool = False  # and the by-hand steps that were shown with it
    closes: bool = False  # and that has mitigated the incident


@dataclass(frozen=True)
class Choose:
    position: int  # among the record's choices, from 0
    closes: bool = False  # it is a fix in words alone, which has been carried out and has mitigated the incident


@dataclass(frozen=True)
class GoTo:
    node: str


@dataclass(frozen=True)
class Overrule:
    step: str
    branch: int


@dataclass(frozen=True)
class Recheck:
    """Run the check that showed the fault again."""


@dataclass(frozen=True)
class Mark:
    subject: int | str  # a step's number, or the letter of an entry on the board
    verdict: Verdict


@dataclass(frozen=True)
class Pin:
    clock: datetime | None
    connection: str | None


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Resume:
    pass


@dataclass(frozen=True)
class Reopen:
    """It was closed by mistake, or the trouble is back."""


@dataclass(frozen=True)
class Resolve:
    resolution: Resolution
    text: str = ""


Command = (
    Report
    | Fill
    | Edit
    | Draft
    | Accept
    | Ask
    | Refresh
    | Judge
    | Pause
    | Skip
    | Done
    | Choose
    | GoTo
    | Overrule
    | Recheck
    | Mark
    | Pin
    | Note
    | Resume
    | Reopen
    | Resolve
)

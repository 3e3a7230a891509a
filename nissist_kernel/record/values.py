"""What an incident knows, and what a step was filled in with. Part of the stored format."""

from typing import Literal

from nissist_kb.frozen import Frozen


class Fact(Frozen):
    """A named value that a later step may need. Several values mean that nothing singled one out."""

    name: str
    values: tuple[str, ...]
    origin: Literal["incident", "answer", "result", "branch", "guess", "held"]  # "held": a guess that the data bore out
    step: int = 0  # the number of the step that it came from


class Value(Frozen):
    """One parameter of a step: filled in, or a question."""

    name: str
    value: str | None = None
    origin: str = ""  # where it came from or, if it is missing, why: "the alert's label cluster", "step 2"
    candidates: tuple[str, ...] = ()  # to choose from, if it is missing
    description: str = ""
    example: str = ""  # the guide's sample
    replaces: str = ""  # the sample or date that stood in the guide's code, shown as a change

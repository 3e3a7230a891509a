"""What the engineer can do next, as plain data."""

from dataclasses import dataclass, field
from typing import Literal

ACCOUNTS = ("done", "onward", "finish")  # the flags that carry a person's account of a step


@dataclass(frozen=True)
class Press:
    """A button that was pressed or, equally, its typed form: `%nissist --FLAG TOKEN TEXT`."""

    flag: str
    text: str = ""
    body: str = ""
    values: dict[str, str] = field(default_factory=dict)
    when: str = ""
    screenshot: bytes | None = None


@dataclass(frozen=True)
class Button:
    label: str
    press: Press
    style: Literal["primary", "warning", ""] = ""


@dataclass(frozen=True)
class Input:
    name: str
    hint: str = ""
    candidates: tuple[str, ...] = ()
    secret: bool = False


@dataclass(frozen=True)
class Panel:
    token: str
    rows: tuple[tuple[str, tuple[Button, ...]], ...]  # each with a label, which may be empty
    marks: tuple[tuple[str, tuple[Button, ...]], ...] = ()  # what can be judged; optional, so it comes last
    inputs: tuple[Input, ...] = ()
    asks_account: bool = False  # of a step that a person carried out
    detours: tuple[str, ...] = ()
    lesson: tuple[str, str] | None = None  # what would be learned, and the proposed condition

    def typed_forms(self) -> str:
        forms = [(b.press, f"{label} {b.label}".strip()) for label, row in (*self.rows, *self.marks) for b in row]
        if self.inputs:
            forms.insert(0, (Press("set", " ".join(f'"{field.name}=…"' for field in self.inputs)), "Fill in"))
        if self.lesson:
            forms.append((Press("teach", self.lesson[1]), "Keep this rule"))
        forms += [(Press("goto", str(n)), label) for n, label in enumerate(self.detours, 1)]
        return "\n".join(f"{f'%nissist --{p.flag} {self.token} {p.text}':<32} {label}" for p, label in forms)

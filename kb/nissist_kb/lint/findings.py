"""The criteria, and one breach of them."""

from typing import Literal

from nissist_kb.frozen import Frozen

Severity = Literal["error", "warning"]

# An error is wrong for a person too. A warning is where Nissist will have to stop and ask.
RULES: dict[str, Severity] = {
    "unreadable": "error",
    "dead-link": "error",
    "kql-syntax": "error",
    "bad-condition": "error",
    "secret": "error",
    "no-steps": "warning",
    "unreachable": "warning",
    "unclear-step": "warning",
    "no-reading": "warning",
    "needs-person": "warning",
    "unexplained-placeholder": "warning",
    "fixed-date": "warning",
}


class Finding(Frozen):
    path: str  # POSIX, relative to the folder
    line: int
    rule: str
    message: str

    @property
    def severity(self) -> Severity:
        return RULES[self.rule]

"""What to do now, as plain text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from nissist_kernel.record import events as ev
from nissist_widgets.markup import plain

if TYPE_CHECKING:
    from nissist_kernel.record.record import Record, StepRecord


ON_A_CONDITION = re.compile(r"(?s)(?!.*```)[^.]*\b(?:if|when)\b", re.I)  # and in words alone


def advise(record: Record) -> str:
    if step := record.pending:
        return _join(_about_step(step))
    match record.head:
        case ev.Asked(question=question, choices=choices):
            return _join([question, "\n".join(f"{n}. {plain(choice.label)}" for n, choice in enumerate(choices, 1))])
        case ev.Concluded(advice=advice):
            return plain(advice)
        case ev.Resolved(resolution=resolution, text=text):
            return _join([f"Closed as {resolution}.", text])
    return _join([plain(answer.answer) for answer in record.all(ev.Explained)])


def _about_step(step: StepRecord) -> list[str]:
    # The words that lead to a fix of several steps hold them all, even those that are only for some cases.
    is_overview = step.remainder and plain(step.remainder[-1]).partition("\n")[0] in plain(step.why)
    parts = ["" if is_overview else plain(step.why), plain(step.text) or step.intent, step.code or ""]
    if not step.branches:
        parts.append(plain(step.reading))
    parts += [f"Then: {plain(later)}" for later in step.remainder if not ON_A_CONDITION.match(later)]
    parts += [plain(warning) for warning in step.warnings]
    parts += [f"What is {value.name}? {value.origin} {', '.join(value.candidates)}".strip() for value in step.missing]
    return [step.output.error if step.output else "", *parts, step.clearance.caution, step.clearance.handover]


def _join(parts: list[str]) -> str:
    """One paragraph a part, less those that another part already says."""
    kept: list[str] = []
    for part in filter(None, parts):
        if not any(_squeezed(part) in _squeezed(earlier) for earlier in kept):
            kept = [earlier for earlier in kept if _squeezed(earlier) not in _squeezed(part)] + [part]
    return "\n\n".join(kept)


def _squeezed(text: str) -> str:
    return " ".join(text.split())

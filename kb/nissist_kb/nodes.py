"""What a guide becomes: runbooks made of nodes, each with an intent, an action and a linker."""

import datetime
from typing import Literal

from nissist_kb.conditions.types import Branch, Condition
from nissist_kb.frozen import Frozen

Section = Literal["background", "terminology", "faq", "flow", "appendix"]
LessonKind = Literal["replacement", "branch", "check", "runbook"]


class Source(Frozen):
    folder: str  # the folder that was given to the build, absolute
    path: str  # POSIX, relative to the folder
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Parameter(Frozen):
    """A hole in a step's code, or a sample value that stands in one."""

    name: str  # as the guide spells it, without the brackets or sigil
    spans: tuple[tuple[int, int], ...]  # the parts of the code that the value replaces
    kind: Literal["text", "number", "time", "duration"] = "text"
    description: str = ""
    example: str = ""  # the guide's own sample, never to be passed off as the incident's
    default: str | None = None  # a true constant that the guide assigns, or "" for an optional filter
    column: str = ""  # the column, flag or resource kind that the code compares it with or passes it to


class Action(Frozen):
    """Code in a language, or an instruction for a person."""

    language: str = "manual"  # "kusto", "bash", "python", "powershell", "sql", "promql", ...
    code: str | None = None  # word for word, less prompts and sample output
    text: str = ""  # the guide's words that lead up to it (Markdown)
    parameters: tuple[Parameter, ...] = ()
    place: str = ""  # where it must run if not on the engineer's machine, in the guide's words


class Link(Branch):
    """One entry of a linker. With no outcome it is plain page order; with nothing to follow it is a verdict."""

    target: str | None = None  # a node of the same file
    href: str | None = None  # another file: "path#anchor", POSIX, relative to the folder
    intent: str | None = None  # a next step that is only described; a verdict if no runbook clearly fits
    values: dict[str, str] = {}  # what the branch hands on, as in "with `checkout` as the service"
    title: str = ""  # the heading that a fix is known by, if its outcome is something else
    by_default: bool = False  # the fix that the page goes on to, unless the findings point to another
    model_condition: Condition | None = None  # a language model's reading of the outcome, beside the grammar's


class Lesson(Frozen):
    """Where a step comes from, if it was learned from a past incident and is in no guide."""

    kind: LessonKind  # in place of a step, for an outcome that had no branch, ahead of a fix, or where no guide applies
    title: str  # of the incident
    source: Source
    date: datetime.date | None = None
    reason: str = ""  # plain text, which may name the old command
    replaces: str = ""  # the id of the guide's step
    replaced: str = ""  # that step's code, or its words if it has none
    worked: int = 1
    tried: int = 1


class Node(Frozen):
    """One step of a flow, or one answer, term or note."""

    id: str  # survives edits elsewhere in the guide
    type: Literal["step", "faq", "term", "note"] = "step"
    intent: str  # what it is for, as one line of plain text
    action: Action
    linker: tuple[Link, ...] = ()
    source: Source
    runbook: str
    role: Literal["check", "mitigation"] = "check"
    sibling: bool = False  # one of a checklist or of competing hypotheses: its outcome does not gate the next check
    reading: str = ""  # the guide's words on how to read the result (Markdown, with its links and images)
    example: str = ""  # the guide's sample output
    warnings: tuple[str, ...] = ()
    hypothesis: str = ""  # the heading of the hypothesis that it tests, shared by all its checks
    supports: tuple[str, ...] = ()  # the signs for that hypothesis
    weakens: tuple[str, ...] = ()  # and those against it
    learned: Lesson | None = None
    by_model: tuple[str, ...] = ()  # the parts of it that a language model read out of the guide

    @property
    def branches(self) -> tuple[Link, ...]:
        """The entries of the linker that depend on the result."""
        return tuple(link for link in self.linker if link.outcome)

    @property
    def onward(self) -> Link | None:
        """Where the page goes on when there is no branch, or none holds."""
        return next((link for link in self.linker if not link.outcome), None)


class Runbook(Frozen):
    """The answer to one kind of incident. A page holds one or many."""

    id: str
    title: str
    source: Source
    entry: str  # the node that a new incident starts at
    nodes: tuple[str, ...]  # in page order
    names: tuple[str, ...] = ()  # alert names that it answers
    summary: str = ""  # its symptoms or meaning, as plain text
    text: str = ""  # all of it, as plain text, for search
    markdown: str = ""  # the same as it is written, for a language model to quote
    sections: dict[Section, tuple[str, ...]] = {}  # the headings sorted into the paper's five sections
    mitigations: tuple[Link, ...] = ()  # the menu of fixes that is offered when the checks run out
    clusters: tuple[str, ...] = ()  # Kusto clusters or apps that the guide names
    database: str = ""


class Guide(Frozen):
    """One file, read on its own, so that a build redoes only the files that changed."""

    runbooks: tuple[Runbook, ...]
    nodes: tuple[Node, ...]
    anchors: dict[str, str] = {}  # a heading's slug, or "" for the page, to the node that a link there starts at
    includes: tuple[str, ...] = ()  # other files that went into it, relative to the folder

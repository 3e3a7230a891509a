"""What a runbook says about itself: the alerts that it answers, its symptoms, its sections and its clusters."""

import re
from pathlib import PurePosixPath

from nissist_kb.guides.outline import Outline
from nissist_kb.guides.sections import ALERT_NAME, Heading, alerts_in
from nissist_kb.guides.words import plain, shorten
from nissist_kb.nodes import Section

_CONNECTION_CUES = ("kusto", "//ade.", "cluster(", "database")
_CLUSTER = re.compile(r"https://[\w.-]*\b(?:kusto|kustomfa|ade)\.[\w.-]*\w(?![\w.-]*[<{])|(?<=cluster\([\"'])[\w:/.-]+")
_DATABASE = re.compile(
    r"\bdatabase:? +[`*]+([\w.-]+)[`*]|`([\w.-]+)` +database\b|\bdatabase(?:\(|=)[\"']([\w .-]+)[\"']"
    r"|^\W*database\W*: *([\w.-]+) *$",
    re.I | re.M,
)
_NAMED_ALERT = re.compile(
    r"`(\w+)`\s+(?:alert|alarm|monitor|page|fires|is\s+firing|has\s+fired)\b"
    r"|\b(?:alert|alarm|monitor)(?: name)?(?: is|:)?[\s`*]+(\w+)",
    re.I,
)


def own_text(top: Heading, outline: Outline) -> str:
    """A runbook's Markdown, without the runbooks that were cut out of it."""
    return "".join(outline.text[0 if heading.level == 0 else heading.start : heading.end] for heading in top.walk())


def introduction(top: Heading, outline: Outline) -> str:
    """The Markdown that says when a runbook applies: its opening words and its symptoms."""
    pieces = []
    for heading in top.walk():
        if heading is top or heading.kind == "symptoms":
            first_step = (
                outline.codes(heading.body, heading.end)[:1] or outline.between(heading.body, heading.end, "chart")[:1]
            )
            pieces.append(outline.prose(heading.body, first_step[0].start if first_step else heading.end))
    if not any(pieces):
        pieces = [outline.prose(heading.body, heading.end) for heading in list(top.walk())[:3]]
    return "\n\n".join(filter(None, pieces)).removeprefix(top.title)


def summary(top: Heading, outline: Outline) -> str:
    return shorten(
        f"{outline.page.summary if top.level == 0 else ''} {plain(introduction(top, outline))}".strip(), 1200
    )


def alert_names(top: Heading, outline: Outline, path: str) -> tuple[str, ...]:
    names = list(outline.page.names) if top.level == 0 else []
    names += [top.title] if top.is_alert and not alerts_in(top.title) else []
    titles = [top.title, PurePosixPath(path).stem] if top.level == 0 and " " not in top.title else [top.title]
    names += [name for title in titles for name in alerts_in(title)]
    if not names:
        said = (before or after for before, after in _NAMED_ALERT.findall(introduction(top, outline)))
        names += [name for name in said if ALERT_NAME.fullmatch(name)]
    return tuple(dict.fromkeys(names))


def five_sections(top: Heading) -> dict[Section, tuple[str, ...]]:
    sections: dict[Section, tuple[str, ...]] = {}
    for heading in list(top.walk())[1:] or [top]:
        sections[heading.section] = (*sections.get(heading.section, ()), heading.title)
    return sections


def connection(text: str) -> tuple[tuple[str, ...], str]:
    """The Kusto clusters that some text names, and the database."""
    text = "\n".join(line for line in text.split("\n") if any(cue in line.lower() for cue in _CONNECTION_CUES))
    database = _DATABASE.search(text)
    return tuple(dict.fromkeys(_CLUSTER.findall(text))), next(filter(None, database.groups())) if database else ""

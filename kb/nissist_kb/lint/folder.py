"""Linting the guides of a folder, with the criteria that concern a whole file or its links to others."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nissist_kb.conditions.notes import take_notes
from nissist_kb.errors import NissistError
from nissist_kb.guides import DOCUMENTS, find_guides, read_guide
from nissist_kb.guides.formats import read_text
from nissist_kb.guides.outline import Outline
from nissist_kb.guides.page import MAX_FILE_BYTES
from nissist_kb.guides.reader import read_outline
from nissist_kb.guides.references import local_href
from nissist_kb.guides.words import CODE_SPAN, LINK
from nissist_kb.links import Pages, find_anchor
from nissist_kb.lint.findings import Finding
from nissist_kb.lint.steps import check_steps
from nissist_kb.masking import find_secrets, mask
from nissist_kb.nodes import Guide, Source
from nissist_kb.store import File


def lint_guides(folder: Path, paths: Sequence[str] | None = None) -> list[Finding]:
    """The findings in these guides of a folder, or in all of them, by file and line."""
    wiki = _Wiki(folder)
    paths = wiki.paths if paths is None else paths
    findings = []
    readable = {}
    for path in paths:
        if isinstance(guide := wiki.guide(path), Guide):
            readable[path] = guide
            outline = read_outline(folder, path)
            findings += [*_secrets(folder, path, outline), *wiki.dead_links(path, outline), *_notes(path, outline)]
        else:
            findings.append(Finding(path=path, line=1, rule="unreadable", message=guide.removeprefix(f"{path}: ")))
    for guide in readable.values():
        findings += check_steps(guide, wiki.linked)
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.path, finding.line))


def _secrets(folder: Path, path: str, outline: Outline) -> Iterator[Finding]:
    # The file itself is searched, since a comment, a connection cell or a saved output leaks just as well.
    file = folder / path
    text = outline.text if file.suffix.lower() in DOCUMENTS else read_text(file, MAX_FILE_BYTES)
    if file.suffix.lower() == ".ipynb":
        text = re.sub(r'"image/\w+": *"[^"]*"', "", text).replace('\\"', '"').replace("\\n", " ")
    for start, _ in find_secrets(text):
        message = "This looks like a secret. Revoke it, and put a placeholder here."
        yield Finding(path=path, line=text.count("\n", 0, start) + 1, rule="secret", message=message)


def _notes(path: str, outline: Outline) -> Iterator[Finding]:
    """The author's `<!-- nissist: ... -->` comments that cannot be read. One that is shown as code is an example."""
    text = outline.text
    shown = [(block.start, block.end) for block in outline.between(0, len(text), "code")]
    for note in take_notes(text)[1]:
        quoted = text[: note.start].endswith("`") or any(start <= note.start < end for start, end in shown)
        if not quoted and note.problem:
            yield Finding(path=path, line=outline.line(note.start), rule="bad-condition", message=mask(note.problem))


class _Wiki:
    """The guides of a folder, each read when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.paths = find_guides(folder)
        self.pages = Pages([File(str(self.folder), path, scope="", stamps={}) for path in self.paths])
        self.linked: set[str] = set()  # the nodes that some link starts at
        self._guides: dict[str, Guide | str] = {}

    def guide(self, path: str) -> Guide | str:
        """A guide, or why it cannot be read."""
        if path not in self._guides:
            try:
                self._guides[path] = read_guide(self.folder, path)
            except NissistError as error:
                self._guides[path] = str(error)
        return self._guides[path]

    def dead_links(self, path: str, outline: Outline) -> Iterator[Finding]:
        for block in outline.between(0, len(outline.text), "paragraph", "table", "warning"):
            text = CODE_SPAN.sub(lambda span: "_" * len(span[0]), outline.text[block.start : block.end])
            for link in LINK.finditer(text):
                if (href := local_href(link[2], path)) and (problem := self._problem(href, path)):
                    line = outline.line(block.start + link.start())
                    yield Finding(path=path, line=line, rule="dead-link", message=mask(f"{link[2]} {problem}"))
        for include in outline.page.includes:
            if not (self.folder / include).is_file():
                yield Finding(path=path, line=1, rule="dead-link", message=f"The include {include} is missing.")

    def _problem(self, href: str, path: str) -> str:
        file, _, anchor = href.partition("#")
        near = Source(folder=str(self.folder), path=path, line=1)
        found = [path] if file == path else [self.paths[number] for number in self.pages.find(file, near)]
        if not found:
            # What lies outside the folder is not ours to judge.
            return "" if file.startswith("../") or (self.folder / file).exists() else "leads to no file."
        guide = self.guide(found[0])
        if not anchor or not isinstance(guide, Guide):
            return ""
        if node := find_anchor(guide.anchors, anchor):
            if found[0] != path:
                self.linked.add(node)
            return ""
        return "leads to no heading."

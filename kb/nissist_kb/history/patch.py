"""Lessons as a patch to the guides, for a person to review. Nothing here writes a file."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nissist_kb.guides import MARKDOWN
from nissist_kb.guides.words import LIST_MARKER, slug
from nissist_kb.history.learned import Change

NEW_GUIDES = "learned"


@dataclass(frozen=True)
class Patch:
    content: bytes  # a unified diff, in the encoding and with the line endings of each guide
    left_out: tuple[Change, ...]  # those that have to be written into their guides by hand


def as_patch(changes: Sequence[Change], guides: Path, root: Path) -> Patch:
    """Paths are relative to `root`. A runbook that no guide covers becomes a new file under `guides`."""
    by_file: dict[Path, list[Change]] = defaultdict(list)
    for change in changes:
        new = guides / NEW_GUIDES / f"{slug(change.when)[:60]}-{change.node[:4]}.md"
        by_file[Path(change.guide.folder, change.guide.path) if change.guide else new].append(change)
    diffs, left_out = [], []
    for file, its_changes in sorted(by_file.items()):
        # Bytes that are not UTF-8 pass through unchanged.
        before = file.read_bytes().decode(errors="surrogateescape") if file.exists() else ""
        after = before
        for change in sorted(its_changes, key=lambda change: -change.guide.line if change.guide else 0):
            is_editable = file.suffix.lower() in MARKDOWN and file.is_relative_to(root) and "\0" not in before
            edited = _edited(after, change) if is_editable and not change.exception else None
            left_out += [change] * (edited is None)
            after = edited or after
        if after != before:
            diffs.append(_diff(file.relative_to(root).as_posix(), before, after))
    return Patch("".join(diffs).encode(errors="surrogateescape"), tuple(left_out))


def _diff(path: str, before: str, after: str) -> str:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    # The tab ends a name that has spaces in it.
    lines = difflib.unified_diff(old, new, f"a/{path}\t" if before else "/dev/null", f"b/{path}\t")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _edited(text: str, change: Change) -> str | None:
    if change.guide is None:
        return None if text else f"# {change.when}\n\n{_credit(change)}\n\n{change.markdown}\n"
    newline = "\r\n" if "\r\n" in text else "\n"
    start = sum(len(line) + 1 for line in text.split("\n")[: change.guide.line - 1])
    head, tail = text[:start], text[start:]
    is_one_line = change.code and "\n" not in change.code
    if change.lesson.kind == "replacement" and change.code and (old := _find(change.lesson.replaced, tail)):
        indent = re.search(r"[ \t]*$", tail[: old.start()])
        code = change.code.replace("\n", newline + (indent[0] if indent else ""))
        if is_one_line or tail[old.start() - 1] != "`":
            return head + tail[: old.start()] + code + tail[old.end() :]
    title = f"More on {change.value or change.lesson.title}"
    words = f"run `{change.code}`." if is_one_line else f"go to [{title}](#{slug(title)})."
    section = "" if is_one_line else f"\n## {title}\n\n{_credit(change)}\n\n{_spelled_out(change)}\n"
    edited = (
        _with_branch(tail, change, words, newline)
        if change.lesson.kind == "branch"
        else _with_words(tail, change, words)
    )
    if edited is None:
        return None
    return head + edited + (section and newline * (not edited.endswith("\n")) + section.replace("\n", newline))


def _find(words: str, text: str) -> re.Match[str] | None:
    return re.search(r"\s+".join(map(re.escape, words.split())), text) if words else None


def _with_words(text: str, change: Change, words: str) -> str | None:
    old = _find(change.words, text)
    return old and text[: old.start()] + words + text[old.end() :]


def _with_branch(text: str, change: Change, words: str, newline: str) -> str | None:
    """A new branch goes ahead of the sibling that it is modelled on, and in the same form."""
    outcome = change.when.replace(change.value, change.sibling)
    found = _find(outcome, text) or re.search(rf"(?<=\|)[ `]*{re.escape(change.sibling)}[ `]*(?=\|)", text)
    if found is None:
        return None
    start = text.rfind("\n", 0, found.start()) + 1
    line, opening = text[start:].partition("\n")[0].rstrip(), text[start : found.start()]
    if line.lstrip().startswith("|"):
        cells = [
            cell.replace(change.sibling, change.value) if change.sibling in cell else " "
            for cell in line.split("|")[1:-2]
        ]
        return f"{text[:start]}|{'|'.join(cells)}| {words} |{newline}{text[start:]}"
    joint = re.match(r"[*_]*(?: *(?:=>|->|→)|:)", text[found.end() :])
    branch = f"{change.when}{joint[0] if joint else ','} {words}"
    if LIST_MARKER.sub("", opening).strip(" *_"):
        return f"{text[: found.start()]}{branch} {text[found.start() :]}"
    is_paragraph = (
        not text[:start].rstrip(" \t").removesuffix(newline).rpartition("\n")[2].strip() and not opening.strip()
    )
    return f"{text[:start]}{opening}{branch}{newline * (1 + is_paragraph)}{text[start:]}"


def _spelled_out(change: Change) -> str:
    """The guide's own words move under the new check, where "as the runbook says" would lead nowhere."""
    if not change.fallback:
        return change.markdown
    return change.markdown.replace(change.fallback, " ".join(change.words.split()))


def _credit(change: Change) -> str:
    lesson = change.lesson
    return f"<!-- Learned from {lesson.source.path}{f', {lesson.date}' if lesson.date else ''}. -->"

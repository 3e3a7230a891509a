"""Conditions that a team has taught, kept in a TOML file that it can review and commit."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path

from nissist_kb.conditions.notation import read_condition
from nissist_kb.conditions.vocabulary import pattern
from nissist_kb.conditions.writing import write_condition
from nissist_kb.errors import NissistError
from nissist_kb.guides.words import content_words
from nissist_kb.nodes import Link, Node

__all__ = ["read_condition", "teach", "with_taught", "write_condition"]

_HEADER = """\
# Conditions taught to Nissist. An entry applies for as long as its guide has that sentence.
# Of two entries for one sentence, the later counts.
"""
_WORD = re.compile(r"\w+(?:[.,]\d+)*|[<>=%]")
_KEYS = ("guide", "step", "sentence")

Entries = dict[tuple[str, ...], str]  # conditions by those keys


def teach(file: Path, node: Node, branch_index: int, text: str) -> None:
    """Keep `text` as the condition of one of the node's branches. What the file already holds is left as it is."""
    if not 0 <= branch_index < len(node.branches):
        raise NissistError(f"This step has {len(node.branches)} branches, so there is no branch {branch_index + 1}.")
    key, condition = _key(node, branch_index), write_condition(read_condition(text))
    if _entries(file).get(key) == condition:
        return
    fields = (*zip(_KEYS, key, strict=True), ("condition", condition))
    # A JSON string is a TOML string, but for the one control character that JSON leaves bare.
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n".replace("\x7f", "\\u007f") for name, value in fields]
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8", newline="\n") as out:
            out.write(_HEADER * (out.tell() == 0) + "\n[[taught]]\n" + "".join(lines))
    except OSError as error:
        raise NissistError(f"Cannot save the condition in {file}: {error.strerror}.") from error


def with_taught(node: Node, file: Path, nodes: Callable[[], Iterable[Node]] = tuple) -> Node:
    """The node with the file's conditions in place of its own. `nodes` gives its neighbours, if they are needed."""
    if not (node.branches and (entries := _entries(file))):
        return node
    entries = _retitled(node, entries, nodes)
    taught: dict[int, Link] = {}
    for at, link in enumerate(node.branches):
        if (text := entries.get(_key(node, at)) or _cut_otherwise(node, at, entries)) is not None:
            try:
                context = link.condition.context if link.condition else ""  # keeps the key the same
                condition = read_condition(text).model_copy(update={"context": context})
                taught[id(link)] = link.model_copy(update={"condition": condition})
            except NissistError as error:
                raise NissistError(f"{file}: {error}") from error
    return node.model_copy(update={"linker": tuple(taught.get(id(link), link) for link in node.linker)})


def _retitled(node: Node, entries: Entries, nodes: Callable[[], Iterable[Node]]) -> Entries:
    """With the entries for this step's sentences that are filed under a title which no step of the page has now."""
    own = {key[2] for key in _keys(node)}
    strays = [key for key in entries if key[0] == node.source.path and key[1] != node.intent and key[2] in own]
    others = [n for n in nodes() if n.source.path == node.source.path and n.id != node.id] if strays else []
    moved = {}
    for guide, step, sentence in (key for key in strays if all(other.intent != key[1] for other in others)):
        rivals = [other for other in others if any(key[2] == sentence for key in _keys(other))]
        if all(_likeness(step, node) > _likeness(step, rival) for rival in rivals):
            moved[guide, node.intent, sentence] = entries[guide, step, sentence]
    return moved | entries


def _likeness(title: str, node: Node) -> int:
    return len(content_words(title) & content_words(f"{node.intent} {node.action.text}"))


def _keys(node: Node) -> list[tuple[str, ...]]:
    return [_key(node, at) for at in range(len(node.branches))]


def _cut_otherwise(node: Node, at: int, entries: Entries) -> str | None:
    """The entry for the same words of the guide, where another release ended the outcome earlier or later."""
    keys = _keys(node)
    said = (f"{link.outcome} {link.consequence}" for link in node.branches)
    prose = " ".join([node.reading, *said])
    for key, text in reversed(entries.items()):
        if key[:2] != keys[at][:2] or key in keys:
            continue
        # A shorter entry may be of a sentence that has since gained a condition, so only a longer one counts.
        holders = [each for each in keys if _is_within(each[2], key[2])]
        if holders == [keys[at]] and _is_within(key[2], prose):
            return text
    return None


def _is_within(words: str, text: str) -> bool:
    return f" {' '.join(_WORD.findall(words))} " in f" {' '.join(_WORD.findall(text))} "


def _key(node: Node, at: int) -> tuple[str, ...]:
    """ "If not" changes its meaning when the words before it do, so those are part of its sentence."""
    link = node.branches[at]
    sentence = link.outcome
    if pattern("<leaning>").fullmatch(sentence):
        context = link.condition.context if link.condition and not at else ""
        before = node.branches[at - 1].outcome if at else re.split(r"\n\n|(?<=[.?])\s", context)[-1]
        sentence = f"{before} … {sentence}" if before else sentence
    return node.source.path, node.intent, " ".join(sentence.split())


def _entries(file: Path) -> Entries:
    try:
        entries = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("taught", [])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise NissistError(
            f"Cannot read the taught conditions in {file}: {error}. Mend or remove that file."
        ) from error
    names = (*_KEYS, "condition")
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and all(isinstance(entry.get(name), str) for name in names) for entry in entries
    ):
        raise NissistError(f"Each [[taught]] entry in {file} needs these, as text: {', '.join(names)}.")
    return {tuple(entry[name] for name in _KEYS): entry["condition"] for entry in entries}

"""Literals that stand in for the incident's value: blanks, descriptions of the value, and samples of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nissist_kb.guides.explanations import calls_a_sample, name_words
from nissist_kb.guides.placeholders import Hole, without_comments
from nissist_kb.guides.words import pattern, words

DATE = r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?"
FLAGS = {"n": "namespace", "g": "resource-group", "c": "container"}
_QUOTED = r"@?\"(?P<double>[^\"\n`]*)\"|@?'(?P<single>[^'\n]*)'"
_ASSIGNED = re.compile(
    rf"(?:^[ \t]*(?:export +|\$)?|\blet +)(?P<name>\w+) *= *(?:{_QUOTED}|(?P<bare>[\w./:?-]+))(?=[ \t]*(?:;|$))", re.M
)
_COMPARED = re.compile(
    rf"\b(?P<name>\w+)[)\]]? *(?P<test>[=!]=|=~|=|(?:has|contains|startswith|endswith)\b|in~? *\() *(?:{_QUOTED})"
)
_PASSED = re.compile(
    rf"(?<!\S)(?:--?(?=[\w-]+[ =])|(?=[\w-]+=))(?!(?:not|c)?(?:like|match|eq|ne)\b)"
    rf"(?P<name>[A-Za-z][\w-]*)[ =](?:{_QUOTED}|(?P<bare>[\w.?…-]+))(?=\s|$)"
)
_WRAPPED = re.compile(r"(?:[\[(%#@~:$_]+ ?)([A-Za-z][\w -]*?) ?(?:\)s|[\])%#@~_]*)")
_DATETIME = re.compile(rf"datetime\( *[\"']?({DATE})[\"']? *\)")
_GENERATED_POD = re.compile(  # Kubernetes ends the name with five random characters, none of them a vowel
    r"\b(?:kubectl|oc)\b[^|\n]* (?:logs|exec|rsh|pods?|po)(?: +-[nc] +\S+| +-\S+)*[ /]+(?<!-[nc] )"
    r"([a-z][a-z\d-]*-(?=[a-z]*\d)(?=\d*[a-z])[b-df-hj-np-tv-xz\d]{5})(?=\s|$)"
)
_EXAMPLE_FOLLOWS = re.compile(r"\b(?:for example|for instance|e\.g\.)[:,]?\s*$", re.I)


@dataclass(frozen=True)
class _Slot:
    """A literal, and the variable, column or flag that it is for."""

    name: str
    value: str
    start: int
    is_assigned: bool
    is_exact: bool  # the whole of a value, and not something to search for
    comment: str


def find_samples(language: str, code: str, passages: tuple[str, ...]) -> Iterator[Hole]:
    """`passages` is the prose around the code, nearest first."""
    visible = without_comments(language, code)
    is_example = language == "kusto" and bool(passages) and _EXAMPLE_FOLLOWS.search(passages[0][-40:]) is not None
    for slot in _slots(language, code, visible):
        span = slot.start, slot.start + len(slot.value)
        if name := _stands_for(slot, visible):
            yield Hole(name, *span)
        elif _is_sample(slot, language, is_example) or calls_a_sample(slot.value, passages):
            yield Hole(slot.name, *span, slot.value)
    if language == "kusto":
        yield from _dates(visible)
    else:
        yield from (Hole("pod", *found.span(1), found[1]) for found in _GENERATED_POD.finditer(visible))
        passed = re.finditer(rf"(?<!\S)--?((?![\w-]*version)[\w-]+)[ =][\"']?({DATE})", visible, re.I)
        yield from (Hole(found[1], *found.span(2), found[2]) for found in passed)


def _slots(language: str, code: str, visible: str) -> Iterator[_Slot]:
    shapes = (_ASSIGNED, _PASSED, _COMPARED) if language in ("bash", "powershell") else (_ASSIGNED, _COMPARED)
    for shape in shapes:
        for found in shape.finditer(visible):
            group, test = found.lastgroup or "", found.groupdict().get("test", "==")
            is_expression = group == "bare" and shape is _ASSIGNED and language != "bash"
            is_made_here = language == "kusto" and (test == "=" or (shape is _ASSIGNED and "let" not in found[0]))
            is_local = shape is _ASSIGNED and not found[group] and found[0][0].isspace()
            if not (
                is_expression
                or is_local
                or is_made_here
                or re.search(r"\$[\w{(]|\.(?:ya?ml|json|txt|log)$", found[group])
            ):
                end = f"{code}\n".index("\n", found.end())
                line = visible[visible.rfind("\n", 0, found.start()) + 1 : end]
                is_alone = len(re.findall(_QUOTED, line)) < 2 and not visible[found.end() : end].strip(" ;)\\`")
                comment = code[found.end() : end] if is_alone else ""
                name = FLAGS.get(found["name"], found["name"]) if shape is _PASSED else found["name"]
                is_exact = "=" in test or "(" in test
                yield _Slot(name, found[group], found.start(group), shape is _ASSIGNED, is_exact, comment)


def _stands_for(slot: _Slot, code: str) -> str:
    """The name of the value that a literal only leaves room for, if it does."""
    if not slot.value:
        is_set_once = len(re.findall(rf"\b{slot.name} *\+?=(?![=~])", code)) == 1
        is_used = len(re.findall(rf"\b{slot.name}\b", code)) > 1
        return slot.name if slot.is_assigned and is_set_once and is_used else ""
    if pattern("blank").fullmatch(slot.value) and (slot.is_exact or "x" in slot.value.lower()):
        return slot.name
    wrapped = _WRAPPED.fullmatch(slot.value)
    said = wrapped[1] if wrapped else slot.value
    if not re.fullmatch(r"[A-Za-z]+(?:[_ -][A-Za-z]+){0,3}", said):
        return ""
    is_bracketed = bool(wrapped) and slot.value[-1] in "])%#@" and said.lower() not in words("nothings")
    return said if (is_bracketed and slot.is_exact) or _describes(said, slot.name, bool(wrapped)) else ""


def _describes(said: str, name: str, is_marked: bool) -> bool:
    """Whether a literal names what belongs there, as in `RunId == "RUN_ID"`."""
    told, wanted = name_words(said), name_words(name)
    core = set(told) - words("generic")
    if "".join(told) == "".join(wanted) or pattern("prompting").fullmatch(" ".join(told)):
        return True
    if core and core <= set(wanted):
        return core != set(told) or ((is_marked or said.isupper()) and set(wanted) - core <= {"id", "name"})
    is_label = said.isupper() and len(told) == 2 and told[-1] in ("id", "name", *wanted[-1:])
    return is_label and not (words("states") & {*told, *wanted[-1:]} or pattern("problem").search(" ".join(told)))


def _is_sample(slot: _Slot, language: str, is_example: bool) -> bool:
    if pattern("made_up").search(slot.value) or pattern("to_replace").search(slot.comment):
        return True
    if slot.is_assigned and language == "kusto":
        return bool(pattern("identity").search(slot.name) or re.match(DATE, slot.value))
    return is_example and pattern("identity").fullmatch(slot.name) is not None


def _dates(code: str) -> Iterator[Hole]:
    dates = list(_DATETIME.finditer(code)) if "datatable" not in code else []
    for index, found in enumerate(dates):
        before = code[max(0, found.start() - 60) : found.start()].removesuffix("to").rstrip()
        name = "end" if before.endswith(("..", "<", "<=")) else "time"
        name = "start" if re.search(r"(?:between *\(|>=?)$", before) else name
        name = name if index < 2 and (name != "time" or len(dates) == 1) else f"{name} {index + 1}"
        assigned = re.search(r"\blet +(\w+) *=$", before)
        yield Hole(assigned[1] if assigned else name, *found.span(1), found[1])

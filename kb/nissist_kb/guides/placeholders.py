"""Where the holes in code are. Braces, brackets and dollars are also JSON, JSONPath, redirects and awk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nissist_kb.guides.words import pattern, words

_ANGLED = re.compile(r"(?<![<?])<([A-Za-z_](?:[\w ./:,'()|#-]{0,78}[\w).])?)>")
_BRACED = re.compile(
    r"\{\{ *\$?\.?(?:labels\.)?([A-Za-z_][\w -]*?) *\}\}|(?<![$%@{])\{([A-Za-z_][\w-]*(?: [\w-]+){0,4})\}"
)
_DOLLAR = re.compile(r"(?<![\\`$])\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*)(?![\w(]))")
_SHOUTED = re.compile(
    r"(?<![\w$<{-])(?:((?:YOUR|MY|INSERT|REPLACE|ENTER)[_-][A-Z\d_-]*[A-Z\d]|[A-Z][A-Z_]*_HERE"
    r"|your[_-][a-z_-]*[a-z]|[xX]{3,}(?:-[xX]{2,})*)"
    r"|(?<![\])])\[([A-Z][A-Z_ -]{2,40})\])(?![\w=])"
)
_WRAPPED = re.compile(r"(?<!\w)(__|%)([A-Z][A-Z_]*[A-Z]{2})\1(?!\w)")
_BARE_ARGUMENT = re.compile(r"(?<=[ /=])([A-Z]+(?:_[A-Z]+)*_(?:NAME|ID|IP)|NAMESPACE)(?=\s|$)")
_LET = re.compile(r"\blet +(\w+) *= *(?:([A-Za-z_]\w*)|@?\"([^\"\n]*)\"|@?'([^'\n]*)') *;")
_SHELL_VALUE = re.compile(
    r"^[ \t]*(?:export +|\$)?(\w+) ?= ?(?:\"([^\"\n$`]+)\"|'([^'\n]+)'|([\w./:-]+))[ \t]*(?:#.*)?$", re.M
)
_DATETIME = re.compile(r"datetime\( *[\"']?(\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?)[\"']? *\)")
_FLAG_DATE = re.compile(r"(?<!\S)--?([\w-]+)[ =][\"']?(\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?)")
_GENERATED_POD = re.compile(  # Kubernetes ends the name with five random characters, none of them a vowel
    r"\b(?:kubectl|oc)\b[^|\n]* (?:logs|exec|rsh|pods?|po)(?: +-[nc] +\S+| +-\S+)*[ /]+(?<!-[nc] )"
    r"([a-z][a-z\d-]*-(?=[a-z]*\d)(?=\d*[a-z])[b-df-hj-np-tv-xz\d]{5})(?=\s|$)"
)
_NAMED_VALUE = re.compile(
    r"(?:\b(\w+) *(?:==|=~|has|contains) *[\"']|(?<!\S)--?([\w-]+)[ =][\"']?)([\w.-]+)(?=[\"'\s]|$)"
)
_SET_BY_BASH = re.compile(
    r"(?<![\w$-])(\w+)(?:\[\w*\])?\+?=|\b(?:for|select) +(\w+) +in\b|\bread(?: +-\w+(?: +\"[^\"]*\")?)*((?: +\w+)+)"
)
_SET_BY_POWERSHELL = re.compile(
    r"\$(?:\w+:)?(\w+) *(?:[+-]?=|\bin\b)|\] *\$(\w+)|(?:param *|function +[\w-]+ *)\(([^()]*)\)|-\w*Variable +(\w+)",
    re.I,
)
_TOKENS = {
    "bash": re.compile(r"\\.|\"(?:\\.|[^\"\\])*\"|(?P<literal>'[^']*')|(?P<comment>(?<!\S)#[^\n]*)", re.S),
    "powershell": re.compile(r"(?P<comment><#.*?#>|(?<!\S)#[^\n]*)|\"(?:`.|[^\"`])*\"|(?P<literal>'[^']*')", re.S),
    "kusto": re.compile(r"@\"[^\"\n]*\"|@'[^'\n]*'|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'|(?P<comment>//[^\n]*)"),
    "python": re.compile(r"\"\"\".*?\"\"\"|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'|(?P<comment>#[^\n]*)", re.S),
    "sql": re.compile(r"'[^']*'|(?P<comment>--[^\n]*)"),
}
_TEMPLATE = re.compile(
    r"(?:jsonpath|go-template|template|--format|-f|\bawk|\bjq|\byq|--query|printf)(?:[ =]+-[\w-]+)*[ =]*('[^']*'"
    r"|\"[^\"]*\"|\S+)"
)


@dataclass(frozen=True)
class Hole:
    name: str
    start: int
    end: int
    example: str = ""  # the sample value that sits in it


def find_holes(language: str, code: str, computed: set[str], is_example: bool = False) -> list[Hole]:
    """In order, and never overlapping. `computed` names the variables that earlier code of the guide works out."""
    visible = _blank(code, language, "comment")
    holes = []
    taken: set[int] = set()
    for hole in (
        *_placeholders(language, visible),
        *_variables(language, visible, computed),
        *_samples(language, visible),
        *(_identities(visible) if is_example and language == "kusto" else ()),
    ):
        covered = range(hole.start, max(hole.end, hole.start + 1))
        if taken.isdisjoint(covered):
            taken.update(covered)
            holes.append(hole)
    return sorted(holes, key=lambda hole: hole.start)


def _blank(code: str, language: str, group: str) -> str:
    """The code with its comments, or its uninterpolated strings, turned to spaces."""
    tokens = _TOKENS.get(language, _TOKENS["bash"])
    return tokens.sub(lambda token: re.sub(r".", " ", token[0]) if token.lastgroup == group else token[0], code)


def _placeholders(language: str, code: str) -> Iterator[Hole]:
    for found in _ANGLED.finditer(code):
        is_markup = f"</{found[1].split()[0]}>" in code or found[1] in ("none", "nil", "br")
        if (
            not is_markup
            and not re.search(
                r"\b(?:and|or) \w+$",
                found[1] if language != "bash" and code[found.end() : found.end() + 1] not in "\"'" else "",
            )
            and code[max(found.start() - 2, 0) : found.start()] != "?P"
        ):
            yield Hole(found[1], *found.span())
    templates = [found.span(1) for found in _TEMPLATE.finditer(code)] if language == "bash" else []
    for found in _BRACED.finditer(code):
        if not any(start <= found.start() < end for start, end in templates) and _is_brace_hole(found, language, code):
            yield Hole(found[1] or found[2], *found.span())
    for found in _SHOUTED.finditer(code):
        is_syntax = found[2] and (
            language in ("sql", "powershell", "python") or found[2] in ("ERROR", "INFO", "WARN", "WARNING", "A-Z")
        )
        if not is_syntax and not re.search(
            r"(?:mktemp|grep) [^|\n]*$", code[max(0, found.start() - 60) : found.start()]
        ):
            yield Hole(found[1] or found[2], *found.span())
    if language in ("bash", "kusto"):
        yield from (Hole(found[2], *found.span()) for found in _WRAPPED.finditer(code))
    if language == "bash":
        for found in _BARE_ARGUMENT.finditer(_blank(code, language, "literal")):
            if not re.search(
                r"\b(?:grep|env|printenv|unset|export|read|for|echo)\b[^|\n]*$",
                code[max(0, found.start() - 60) : found.start()],
            ):
                yield Hole(found[1], *found.span())


def _is_brace_hole(found: re.Match[str], language: str, code: str) -> bool:
    if found[1]:
        return found[1] not in ("end", "else") and (language != "python" or not re.search(r"\bf[\"']", code))
    if language in ("python", "powershell"):
        is_whole_string = code[found.start() - 1 : found.start()] in ("'", '"') and code[
            found.end() : found.end() + 1
        ] in ("'", '"')
        return (
            is_whole_string
            and len(re.findall(rf"\b{re.escape(found[2])}\b", code)) == code.count(found[0])
            and not re.search(r"\bf[\"']|\.format\(", code)
        )
    # Kusto has function bodies, and regular expressions have \p{L}.
    return not re.search(r"(?:\) *|\\[pP])$", code[max(0, found.start() - 3) : found.start()])


def _variables(language: str, code: str, computed: set[str]) -> Iterator[Hole]:
    if language == "python":
        return
    if language == "bash":
        known = {name for found in _SET_BY_BASH.findall(code) for name in " ".join(found).split()} | words(
            "shell_variables"
        )
        known = {name for name in known if not re.search(rf"[ ,]{name}=[\"']?\$\{{?{name}\b", code)}
    elif language == "powershell":
        known = {
            name.lower() for found in _SET_BY_POWERSHELL.findall(code) for name in re.findall(r"\w+", " ".join(found))
        }
        known |= words("powershell_variables") | {name.lower() for name in computed}
    else:
        known = {"left", "right"}
    expanded = _blank(code, language, "literal")
    for found in _DOLLAR.finditer(code):
        name = found[1] or found[2]
        # In single quotes the shell expands nothing, so only a shouted name there can be meant as a hole.
        is_literal = expanded[found.start()] == " " and (
            not name.isupper() or len(name) < 3 or f"--arg {name} " in code
        )
        is_scoped = language == "powershell" and (name.lower() in known or code.startswith((":", "."), found.end()))
        if name not in known and name not in computed and not is_literal and not is_scoped:
            yield Hole(name, *found.span())


def _samples(language: str, code: str) -> Iterator[Hole]:
    if language == "kusto":
        yield from _kusto_samples(code)
    elif language in ("bash", "powershell", "python"):
        for found in _SHELL_VALUE.finditer(code):
            group = found.lastindex or 0
            is_string = language == "bash" or group < 4
            if is_string and pattern("made_up").search(found[group]):
                yield Hole(found[1], *found.span(group), found[group])
        dated = (found for found in _FLAG_DATE.finditer(code) if "version" not in found[1].lower())
        yield from (Hole(found[1], *found.span(2), found[2]) for found in dated)
        yield from (Hole("pod", *found.span(1), found[1]) for found in _GENERATED_POD.finditer(code))
    for found in _NAMED_VALUE.finditer(code):
        if pattern("made_up").search(found[3]) and not re.search(r"\.(?:ya?ml|json|txt|log)$", found[3]):
            yield Hole(found[1] or found[2], *found.span(3), found[3])


def _identities(code: str) -> Iterator[Hole]:
    """In a query that is given as an example, the values that say which thing it is about."""
    for found in _NAMED_VALUE.finditer(code):
        if found[1] and pattern("identity").fullmatch(found[1]):
            yield Hole(found[1], *found.span(3), found[3])


def _kusto_samples(code: str) -> Iterator[Hole]:
    declared = set(re.findall(r"\blet +(\w+)", code)) | {"true", "false"}
    for found in _LET.finditer(code):
        name, group = found[1], found.lastindex or 0
        if found[2]:
            # Unless it is used as a table, a bare name is a variable of the notebook.
            if found[2] not in declared and not re.search(rf"(?:^|[;(]|union|join)\s*{name}\s*(?:\||$)", code, re.M):
                yield Hole(found[2], *found.span(2))
        elif (
            pattern("identity").search(name)
            or pattern("made_up").search(found[group])
            or re.match(r"\d{4}-\d\d-\d\d", found[group])
        ):
            yield Hole(name, *found.span(group), found[group])
    dates = list(_DATETIME.finditer(code)) if "datatable" not in code else []
    for index, found in enumerate(dates):
        yield Hole(_date_name(code[max(0, found.start() - 60) : found.start()], index, dates), *found.span(1), found[1])


def _date_name(before: str, index: int, dates: list[re.Match[str]]) -> str:
    if assigned := re.search(r"\blet +(\w+) *= *(?:to)?$", before):
        return assigned[1]
    name = (
        "end"
        if re.search(r"(?:\.\.|<=?) *(?:to)?$", before)
        else "start"
        if re.search(r"(?:between *\(|>=?) *(?:to)?$", before)
        else "time"
    )
    return name if index < 2 and (name != "time" or len(dates) == 1) else f"{name} {index + 1}"

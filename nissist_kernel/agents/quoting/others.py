"""Values in Python, PowerShell, SQL and languages that Nissist does not know."""

import re

from nissist_kernel.agents.quoting.hole import NUMBER, Hole

_PYTHON = re.compile(
    r"""(?P<comment>\#[^\r\n]*)
      | (?P<prefix>(?<!\w)[rbfutRBFUT]{1,2})?(?P<mark>'''|\"\"\"|'|")(?:\\.|(?!(?P=mark))[^\\])*(?P=mark)""",
    re.VERBOSE | re.DOTALL,
)
_POWERSHELL = re.compile(
    r"""(?P<comment><\#.*?\#>|(?<!\S)\#[^\r\n]*)|(?P<here>@(["'])\r?\n.*?\n\3@)|`.|'(?:[^']|'')*'|"(?:[^"`]|`.)*\"""",
    re.DOTALL,
)
_SQL = re.compile(r"""(?P<comment>--[^\r\n]*|/\*.*?\*/)|'(?:[^']|'')*'|"(?:[^"]|"")*"|\[[^\]]*\]""", re.DOTALL)
_QUOTED = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\\n])*\1""")


def _around(hole: Hole, lexer: re.Pattern[str]) -> re.Match[str] | None:
    """The string or comment that the hole is in."""
    return next((match for match in lexer.finditer(hole.outline) if match.start() < hole.start < match.end()), None)


def _is_in_a_word(hole: Hole) -> bool:
    return bool(re.search(r"\w", hole.before[-1:] + hole.after[:1]))


def _word_part(hole: Hole) -> str:
    if not re.fullmatch(r"\w+", hole.value):
        raise hole.refuse("it is part of a name")
    return hole.value


def quote_python(hole: Hole) -> str:
    string, value = _around(hole, _PYTHON), hole.value
    if string is None:
        if _is_in_a_word(hole):
            return _word_part(hole)
        return value if NUMBER.fullmatch(value) and not hole.was_string else repr(value)
    if string["comment"]:
        return hole.in_comment().replace("\0", " ")
    prefix, mark = (string["prefix"] or "").lower(), string["mark"]
    formatted = "f" in prefix or "t" in prefix
    lead = hole.outline[string.start() : hole.start].replace("{{", "")
    if formatted and lead.rfind("{") > lead.rfind("}"):
        if not NUMBER.fullmatch(value):
            raise hole.refuse("inside the braces of an f-string it must be a number")
        return value
    if "r" in prefix and not hole.is_plain:
        if hole.pending():
            return hole.plain("after a backslash in a raw string")
        # A raw string has no escapes, but literals that stand side by side are joined.
        return f"{mark} {value.encode() if 'b' in prefix else value!r} {prefix}{mark}"
    text = value.encode().decode("latin-1") if "b" in prefix else value
    escaped = "".join(_python_character(character, ascii_only="b" in prefix) for character in text)
    escaped = escaped.replace("{", "{{").replace("}", "}}") if formatted else escaped
    return value if "r" in prefix else hole.pending() + escaped


def _python_character(character: str, *, ascii_only: bool) -> str:
    return "\\" + character if character in "'\"" else (ascii if ascii_only else repr)(character)[1:-1]


def quote_powershell(hole: Hole) -> str:
    string, value = _around(hole, _POWERSHELL), hole.value
    lead = hole.outline[string.start() : hole.start] if string else ""
    if string and (string["comment"] or string["here"] or (lead.startswith('"') and "$(" in lead)):
        return hole.plain("in a comment, a here-string or a subexpression")
    # PowerShell takes typographic quotes for plain ones.
    if lead.startswith('"'):
        return hole.pending("`") + re.sub('[`$"“”„]', r"`\g<0>", value)
    doubled = re.sub("['‘’‚‛]", r"\g<0>\g<0>", value)
    if lead.startswith("'"):
        return doubled
    if value.startswith(("-", "–", "—")):
        raise hole.refuse("it would be read as an option")
    if re.search(r"[\w\\/.:-]", hole.before[-1:] + hole.after[:1]):
        return hole.plain("as part of a longer word")
    is_argument = re.search(r"\w[ \t]+$", hole.before) and not re.search(r"-(?:eq|ne|like|match)\s+$", hole.before)
    stays_bare = NUMBER.fullmatch(value) or (is_argument and re.fullmatch(r"[A-Za-z][\w.-]*", value))
    return value if stays_bare and not hole.was_string else f"'{doubled}'"


def quote_sql(hole: Hole) -> str:
    string, value = _around(hole, _SQL), hole.value
    if string and string["comment"]:
        return _word_part(hole)
    if re.search(r"""\\(?:["']|$)""", value):
        raise hole.refuse("SQL dialects disagree on a backslash before a quote")
    if string:
        mark = string[0][-1]
        return value.replace(mark, mark * 2)
    if _is_in_a_word(hole) or re.search(r"(?i)(?:\.|\b(?:from|join|table|database|use|into|update)\s+)$", hole.before):
        return ".".join(
            _word_part(Hole(hole.outline, hole.start, hole.end, hole.original, p)) for p in value.split(".")
        )
    return value if NUMBER.fullmatch(value) and not hole.was_string else "'" + value.replace("'", "''") + "'"


def quote_unknown(hole: Hole) -> str:
    """With no knowledge of the escapes, accept only what needs none."""
    if (_around(hole, _QUOTED) or hole.was_string) and not re.search(r"""["'`\\$\r\n]""", hole.value):
        return hole.original[-1] + hole.value + hole.original[-1] if hole.was_string else hole.value
    return hole.plain("in this language")

"""Code that nothing marks as code, as in plain text and in what Word and PDF files convert to."""

import html
import re
from collections.abc import Callable, Iterator, Sequence

from nissist_kb.guides.code import guess_language, is_unfinished
from nissist_kb.guides.page import Line, fenced
from nissist_kb.guides.words import words

_QUERY_GOES_ON = re.compile(r"\s*(?:\| *[a-z]|(?:and|or|by) \S+ *[=!<>(])")
_OPENING_TAG = re.compile(r"<(\w+)[^<>]*>(?:<code[^<>]*>)? *")
_LONGEST_CODE = 300  # lines
_PAGE_BREAK = "\f"


def fence_bare_code(lines: Sequence[Line], has_headings: bool) -> Iterator[Line]:
    """In a format that has no Markdown headings, a leading "#" is a root prompt."""
    if not has_headings:
        lines = [(number, re.sub(r"^# ?(?=[a-z])", "$ ", text)) for number, text in lines]
    return _fence(lines, _code_at)


def fence_tagged_code(lines: Sequence[Line]) -> Iterator[Line]:
    """Code between HTML tags on lines of their own, such as <pre>."""
    return _fence(lines, _tagged_at)


def _fence(lines: Sequence[Line], find: Callable[[Sequence[Line], int], tuple[list[str], int]]) -> Iterator[Line]:
    in_fence = False
    index = 0
    while index < len(lines):
        number, text = lines[index]
        in_fence ^= text.lstrip().startswith(("```", "~~~"))
        code, end = ([], index) if in_fence or text.startswith(("    ", "\t")) else find(lines, index)
        if code:
            yield from fenced(number, "", "\n".join(code))
        else:
            yield number, text.replace(_PAGE_BREAK, "")
        index = max(end, index + 1)


def _tagged_at(lines: Sequence[Line], start: int) -> tuple[list[str], int]:
    opening = _OPENING_TAG.fullmatch(lines[start][1])
    body = [text for _, text in lines[start + 1 : start + _LONGEST_CODE]] if opening else []
    for count, text in enumerate(body):
        if opening and text.rstrip().endswith(f"</{opening[1]}>"):
            code = html.unescape("\n".join(body[:count]))
            return (code.split("\n"), start + count + 2) if guess_language(code) and "```" not in code else ([], start)
    return [], start


def _code_at(lines: Sequence[Line], start: int) -> tuple[list[str], int]:
    """The command or query that starts at a line, and the index after it. Word leaves a gap after each line."""
    first = _unescaped(lines[start][1])
    is_query = re.match(r"let \w+ *=|\w+ *(?:\||$)", first) is not None
    if not (is_query or _is_command(first)):
        return [], start
    code, end = [first], start + 1
    for index in range(start + 1, min(start + _LONGEST_CODE, len(lines))):
        text = _unescaped(lines[index][1])
        if not text.strip():
            continue
        goes_on = (_QUERY_GOES_ON.match(text) or code[-1].endswith(";")) if is_query else is_unfinished("\n".join(code))
        if not goes_on:
            break
        code, end = [*code, text], index + 1
    return (code, end) if not is_query or guess_language("\n".join(code)) == "kusto" else ([], start)


def _is_command(line: str) -> bool:
    """A sentence may open with a program's name too, but it has small words and a full stop."""
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"|<[^<>]*>", "", line)
    is_sentence = re.search(r"\w[.:?]$", line) or set(unquoted.split()) & (words("stop") - {"all"})
    return bool(re.match(r"\$ [a-z]", line)) or not (is_sentence or line.startswith("#") or not guess_language(line))


def _unescaped(text: str) -> str:
    return re.sub(r"\\([_*])", r"\1", text).replace(_PAGE_BREAK, "").rstrip()

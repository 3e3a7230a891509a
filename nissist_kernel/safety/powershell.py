"""The read-only proof for PowerShell. It knows a small part of the language: pipelines of cmdlets with literals."""

import re
from collections.abc import Iterator

from nissist_kb.masking import is_secret_name
from nissist_kernel.safety.rules import UnprovedError, rules, shown, unlisted

_STRING = r"""'[^'\n]*'|"[^"$`\n]*\""""
_CONSTANT = r"\$(?i:true|false|null)"
# A token must end where PowerShell would end it, so that none is read as part of another.
_TOKEN = re.compile(
    rf"""[ \t]*(?:(?P<end>(?:\#[^\n]*)?(?:\n|\Z)|;) | (?P<pipe>\|(?!\|)\s*) | , |
    (?P<word>{_STRING} | {_CONSTANT} | \{{[^{{}}]*\}} | [\w.*?:\\/-]+)(?=[\s,;|]|\Z))""",
    re.VERBOSE,
)


def check(code: str) -> None:
    """Raise UnprovedError unless it only reads."""
    pipelines = list(_pipelines(code.replace("\r\n", "\n")))
    if not pipelines or not re.fullmatch(r"(?:[ -~\t\n]|\r\n)*", code):
        raise UnprovedError("Nissist cannot parse the command with certainty")
    for pipeline in pipelines:
        for position, words in enumerate(pipeline):
            _check_command(words or [""], piped=position > 0)


def _pipelines(code: str) -> Iterator[list[list[str]]]:
    pipeline: list[list[str]] = [[]]
    at = 0
    while at < len(code) or pipeline != [[]]:
        token = _TOKEN.match(code, at)
        if token is None:
            raise UnprovedError(f"Nissist cannot tell what {shown(code[at:])} will do")
        at = token.end()
        if token["word"]:
            pipeline[-1].append(token["word"])
        elif token["pipe"]:
            pipeline.append([])
        elif token["end"] is not None and pipeline != [[]]:
            yield pipeline
            pipeline = [[]]


def _listed(*keys: str) -> set[str]:
    return {name for key in keys for name in rules("powershell")[key].lower().split()}


def _check_command(words: list[str], *, piped: bool) -> None:
    name, line = words[0].lower(), " ".join(words)
    known = _listed("filters", "shapers") if piped else _listed("tests") | {f"get-{noun}" for noun in _listed("nouns")}
    if name not in known:
        raise unlisted(line, name.split("-"))
    for word in words[1:]:
        if not _is_harmless(word, filters=name in _listed("filters")):
            raise UnprovedError(f"{shown(line)} has the argument {shown(word)}, which is not known to be safe")


def _is_harmless(word: str, *, filters: bool) -> bool:
    if word.startswith("{"):
        operator = "|".join(_listed("operators"))
        term = rf"\s*(?:\$_(?:\.\w+)++(?!\()|{_STRING}|{_CONSTANT}|\d++|-(?i:{operator})\b|[(),])"
        # A comparison after an operand: `$_.Kill ()` and the like are no comparison.
        return filters and bool(re.fullmatch(rf"(?:{term})+\s*", word[1:-1])) and not re.search(r"\.\w+\s*\(", word)
    if word.startswith("-"):
        return word[1:].lower() in _listed("parameters", "operators")
    text = word.strip("'\"")
    # A share is another machine, and a drive such as Env: holds credentials.
    is_local = not re.search(r"^[\\/]{2}|^[\\/]\?|:", re.sub(r"^[A-Za-z]:(?=\\)", "", text))
    return filters or (is_local and not is_secret_name(text))

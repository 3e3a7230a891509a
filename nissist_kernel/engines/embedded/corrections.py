"""Rewrite what duckdb-kql would get wrong in silence, or refuse it."""

import re
from collections.abc import Iterator

from nissist_kb.errors import NissistError
from nissist_kb.syntax import Token, kql_tokens
from nissist_kernel.agents.quoting.kql import literal

Edit = tuple[int, int, str]

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U([0-9a-fA-F]{8})|([0-3][0-7]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_SPAN = re.compile(r"(\d+(?:\.\d+)?)(d|h|m|s|ms|days?|hours?|hrs?|min|minutes?|sec|seconds?)")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_STARTS_A_TEST = {"where", "filter", "and", "or", "(", ",", "="}


def correct(code: str) -> str:
    """The same query in terms that the engine gets right. Lines keep their numbers."""
    for correction in (_strings, _empty_tests, _bins, _percentiles):
        edits = correction([token for token in kql_tokens(code) if token.kind != "comment"], code)
        for start, end, text in sorted(edits, reverse=True):
            code = code[:start] + text + "\n" * (code.count("\n", start, end) - text.count("\n")) + code[end:]
    return code


def correct_sql(sql: str) -> str:
    return sql


def name_of(token: Token) -> str:
    """What a token could name, since a table may be written T, ['T'] or table("T")."""
    return _string_value(token.text) if token.kind == "string" else token.text


def render_of(code: str) -> str:
    """The chart that the query asks for, which the engine drops."""
    texts = [token.text for token in kql_tokens(code) if token.kind != "comment"]
    return next((texts[n + 2] for n in range(len(texts) - 2) if texts[n : n + 2] == ["|", "render"]), "")


def _string_value(text: str) -> str:
    text = text.lstrip("hH")
    if text[0] in "`~":
        return text[3:-3]
    if text[0] == "@":
        return text[2:-1].replace(text[1] * 2, text[1])

    def unescaped(match: re.Match[str]) -> str:
        if match[5]:
            return _ESCAPED.get(match[5], match[5])
        return chr(int(match[4], 8) if match[4] else int(match[1] or match[2] or match[3], 16))

    # Two \u escapes may be the halves of one character.
    return _ESCAPE.sub(unescaped, text[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _strings(tokens: list[Token], code: str) -> Iterator[Edit]:
    """The engine keeps the delimiters of h'..' and ```..```, and drops the backslash of a numeric escape."""
    for token in tokens:
        if token.kind == "string" and re.match(r"""[hH`~]|["'].*\\[uUx0-3abfv]""", token.text):
            yield token.start, token.end, literal(_string_value(token.text))


def _empty_tests(tokens: list[Token], code: str) -> Iterator[Edit]:
    """Where an outer join finds no match Kusto has an empty string, and the engine a null."""
    texts = ["", "", *(token.text for token in tokens), ""]
    for index, token in enumerate(tokens):
        before, subject, _, value, after = [*texts[index : index + 5], ""][:5]
        if (
            token.text not in ("==", "!=", "=~", "!~")
            or not {subject, value} & {"''", '""'}
            or after[:1] in ("'", '"', "@")
        ):
            continue
        if before in _STARTS_A_TEST and subject.isidentifier():
            test = "isempty" if token.text[0] == "=" else "isnotempty"
            yield tokens[index - 1].start, tokens[index + 1].end, f"{test}({subject})"
        elif {"join", "lookup"} & set(texts) and subject != ")":
            raise NissistError(
                "After a join the embedded engine cannot compare this with ''. Use isempty(), or a real cluster."
            )


def _calls(tokens: list[Token], *names: str) -> Iterator[tuple[int, list[list[Token]], Token]]:
    """Each call of one of these functions: the index of its name, its arguments, and its closing parenthesis."""
    for index, token in enumerate(tokens[:-1]):
        if token.text in names and tokens[index + 1].text == "(":
            arguments: list[list[Token]] = [[]]
            depth = 0
            for inner in tokens[index + 2 :]:
                depth += (inner.text in ("(", "[")) - (inner.text in (")", "]"))
                if depth < 0:
                    yield index, arguments, inner
                    break
                if depth == 0 and inner.text == ",":
                    arguments.append([])
                else:
                    arguments[-1].append(inner)


def _bins(tokens: list[Token], code: str) -> Iterator[Edit]:
    """Kusto counts bins from the year 1, so weeks start on Monday. The engine counts from 1970, a Thursday."""
    texts = [token.text for token in tokens]
    lets = {
        texts[n + 1]: texts[n + 3 : [*texts, ";"].index(";", n)] for n, text in enumerate(texts[:-3]) if text == "let"
    }
    for index, arguments, close in _calls(tokens, "bin", "floor"):
        size = [text for token in arguments[-1] for text in lets.get(token.text, [token.text])]
        is_span = any(_SPAN.fullmatch(text) or text.startswith(("time(", "timespan(", "totimespan")) for text in size)
        if len(arguments) == 2 and is_span and not _divides_a_day(size):
            yield tokens[index].start, tokens[index].end, "bin_at"
            yield close.start, close.start, ", datetime(0001-01-01)"


def _divides_a_day(size: list[str]) -> bool:
    span = _SPAN.fullmatch("".join(size))
    if not span:
        return False
    milliseconds = float(span[1]) * (1 if span[2] == "ms" else 1000 * _SECONDS[span[2][0]])
    return milliseconds > 0 and 86_400_000 % milliseconds == 0


def _percentiles(tokens: list[Token], code: str) -> Iterator[Edit]:
    """The engine has only percentile(), and guides mostly use percentiles()."""
    for index, (subject, *ranks), close in _calls(tokens, "percentiles"):
        if tokens[index - 1].text in ("summarize", ",") and subject and all(len(rank) == 1 for rank in ranks):
            column = code[subject[0].start : subject[-1].end]
            yield tokens[index].start, close.end, ", ".join(f"percentile({column}, {rank[0].text})" for rank in ranks)

"""Rewrite what duckdb-kql would get wrong in silence, or refuse it."""

import re
from collections.abc import Iterator
from functools import partial

from nissist_kb.errors import NissistError
from nissist_kb.syntax import Token, kql_tokens
from nissist_kernel.agents.quoting.kql import literal

Edit = tuple[int, int, str]

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U([0-9a-fA-F]{8})|([0-3][0-7]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_TRANSLATIONS = {
    # Kusto counts bins from the year 1, so weeks start on Monday. The engine counts from 1970, a Thursday.
    r"to_timestamp\(floor\(epoch\(((?:(?!to_timestamp\(floor).)+?)\) / epoch\((.+?)\)\)"
    r" \* epoch\(\2\)\) AT TIME ZONE 'UTC'": r"kusto_bin(\1, \2)",
    # It casts between text and bytes, which spells other characters than ASCII as \x escapes.
    r"(TRY_CAST)\(from_base64\(": r"\1(kusto_from_base64(",
    r"to_base64\(CAST\(((?:(?!to_base64\(CAST).)+?) AS BLOB\)\)": r"to_base64(encode(CAST(\1 AS VARCHAR)))",
}
MACROS = """
    CREATE MACRO kusto_bin(t, size) AS
        make_timestamp(epoch_us(t::TIMESTAMP) - (epoch_us(t::TIMESTAMP) + 62135596800000000) % epoch_us(size));
    CREATE MACRO kusto_from_base64(text) AS try(decode(from_base64(text)))
"""
_EQUALITY = {"==", "!=", "=~", "!~"}
_STARTS_A_TEST = {"where", "filter", "and", "or", "(", ",", "="}


def correct(code: str) -> str:
    """The same query in terms that the engine gets right. Lines keep their numbers."""
    for correction in (_strings, _empty_tests, _percentiles):
        edits = correction([token for token in kql_tokens(code) if token.kind != "comment"], code)
        for start, end, text in sorted(edits, reverse=True):
            code = code[:start] + text + "\n" * (code.count("\n", start, end) - text.count("\n")) + code[end:]
    return code


def correct_sql(sql: str) -> str:
    """Mend the engine's translation, innermost call first, leaving string literals alone."""
    for pattern, replacement in _TRANSLATIONS.items():
        wrong = re.compile(rf"'(?:[^']|'')*'|\"[^\"]*\"|{pattern}", re.DOTALL)
        while (mended := wrong.sub(partial(_mended, replacement), sql)) != sql:
            sql = mended
    return sql


def _mended(replacement: str, match: re.Match[str]) -> str:
    return match.expand(replacement) if match.lastindex else match[0]


def name_of(token: Token) -> str:
    """What a token could name, since a table may be written T, ['T'] or table("T")."""
    return _string_value(token.text) if token.kind == "string" else token.text


def render_of(code: str) -> str:
    """The chart that the query asks for, which the engine drops."""
    texts = [token.text for token in kql_tokens(code) if token.kind != "comment"]
    return next((texts[n + 2] for n in range(len(texts) - 2) if texts[n : n + 2] == ["|", "render"]), "")


def ranked_in(code: str) -> set[str]:
    """The columns that the query sorts by, or takes the least or greatest of, as the file has them."""
    text = " ".join(token.text for token in kql_tokens(code) if token.kind in ("word", "sign"))
    orders = " , ".join(re.findall(r"\| (?:order|sort|top \w+) by ([^|;]*)", text))
    ranked = re.findall(r"\b(?:arg_)?(?:max|min)(?:if)? \( (\w+) [,)]", text) + re.findall(r"(?:^|, )(\w+)", orders)
    return set(ranked) - set(re.findall(r"(\w+) = ", text))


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
    texts = ["", "", "", *(token.text for token in tokens), ""]
    has_join = bool({"join", "lookup"} & set(texts))
    for index, token in enumerate(tokens):
        before, subject, operator, _, after = texts[index : index + 5]
        if token.text not in ("''", '""') or after.endswith(("'", '"')):
            continue
        if operator in _EQUALITY and before in _STARTS_A_TEST and subject.isidentifier():
            yield tokens[index - 2].start, token.end, f"{'isempty' if operator[0] == '=' else 'isnotempty'}({subject})"
        elif has_join and (
            after in _EQUALITY or (operator in _EQUALITY and subject != ")") or _is_listed(texts, index)
        ):
            raise NissistError("After a join the embedded engine cannot compare this with ''. Use isempty().")


def _is_listed(texts: list[str], index: int) -> bool:
    """Whether the literal is in the list of an `in`."""
    return bool(re.search(r"\bin (?:~ )?\([^()]*$", " ".join(texts[: index + 3])))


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


def _percentiles(tokens: list[Token], code: str) -> Iterator[Edit]:
    """The engine has only percentile(), and guides mostly use percentiles()."""
    for index, (subject, *ranks), close in _calls(tokens, "percentiles"):
        if tokens[index - 1].text in ("summarize", ",") and subject and all(len(rank) == 1 for rank in ranks):
            column = code[subject[0].start : subject[-1].end]
            yield tokens[index].start, close.end, ", ".join(f"percentile({column}, {rank[0].text})" for rank in ranks)

"""The read-only proof for KQL: one query that stays in its cluster, or one listed .show command."""

import re
from collections.abc import Sequence

from nissist_kb.syntax import is_control_command, kql_tokens, parse_kql
from nissist_kernel.safety.rules import UnprovedError, rules, shown, unlisted


def check(code: str, plugins: Sequence[str], shows: Sequence[str]) -> None:
    """Raise UnprovedError unless it only reads. `plugins` and `shows` extend the allow-lists."""
    # Parsers disagree on whether these end a comment, and so on what the code is.
    if re.search(r"\r(?!\n)|[\0\v\f\x85\u2028\u2029]", code):
        raise UnprovedError("The query holds an unusual line break or control character")
    _check_query(_show_as_query(code, shows) if is_control_command(code) else code, plugins)


def _show_as_query(code: str, shows: Sequence[str]) -> str:
    """Check the command, which the grammar does not cover, and return what is piped after it as a query."""
    tokens = [token for token in kql_tokens(code) if token.kind != "comment"]
    pipe = next((token.start for token in tokens if token.text == "|"), len(code))
    head, end = "", tokens[0].start
    for token in (token for token in tokens if token.start < pipe):
        head += " " * (token.start > end) + ("_" if token.kind == "string" else token.text)
        end = token.end
    head = head.replace("[_]", "_").removesuffix(";").rstrip()
    forms = "|".join(rules("kql")["shows"]).replace("NAME", r"[\w-]+")
    listed = re.fullmatch(rf"\.show (?:{forms})", head)
    extra = any(re.fullmatch(rf"\.show {re.escape(show.removeprefix('.show '))}(?: [\w-]+)*", head) for show in shows)
    if not listed and not extra:
        raise unlisted(code[tokens[0].start :], re.findall(r"(?<![\w\]])\.([a-z]+)", head))
    return "T" + "\n" * code.count("\n", 0, pipe) + code[pipe:]


def _check_query(code: str, plugins: Sequence[str]) -> None:
    leaves, error = parse_kql(code)
    if error or not leaves:
        raise UnprovedError(f"Nissist cannot parse the query ({error or 'it is empty'})")
    allowed = rules("kql")
    for index, leaf in enumerate(leaves):
        previous, following = leaves[index - 1] if index else ";", "".join(leaves[index + 1 : index + 2])
        # A name may also be written ['name'].
        name = leaf.strip("@'\"").lower() if (previous, following) == ("[", "]") else leaf.lower()
        is_called = "(" in leaves[index + 1 : index + 2 + (following == "]")]
        if leaf == "evaluate" and (plugin := _plugin(leaves[index + 1 :])) not in (*allowed["plugins"], *plugins):
            raise UnprovedError(f"The plugin {shown(plugin)} may run code or reach beyond the database")
        if leaf.lower() in allowed["outside"] or (is_called and name in allowed["outside_calls"]):
            raise UnprovedError(f"{shown(name)} reaches beyond the database")
        if (previous, leaf) == (";", "set") and following.lower() not in allowed["options"]:
            raise UnprovedError(f"{shown('set ' + following)} changes what the request may do")


def _plugin(leaves: Sequence[str]) -> str:
    """The name before the first parenthesis, past any hints."""
    return leaves[leaves.index("(") - 1] if "(" in leaves else ""

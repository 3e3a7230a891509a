"""reStructuredText as Markdown, through docutils' tree."""

import re
from collections.abc import Iterator

from docutils import nodes
from docutils.core import publish_doctree

from nissist_kb.errors import NissistError
from nissist_kb.guides.page import MAX_NESTING, Line, Page, fenced

# Nothing is read from other files, and Sphinx's own directives are not errors.
_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "syntax_highlight": "none",
    "_disable_config": True,
}
_CODE_OPTIONS = re.compile(r"^ +:(?:linenos|caption|emphasize-lines|substitutions|force|dedent):.*$", re.M)
_SPHINX_ROLE = re.compile(r":(ref|doc|term|command|file|guilabel|program|option):`([^`<]+?)(?: *<([^`>]+)>)?`")


def read_restructured(text: str) -> Page:
    text = _SPHINX_ROLE.sub(_without_role, _CODE_OPTIONS.sub("", text))
    try:
        tree = publish_doctree(text, settings_overrides=_SETTINGS)
        return Page(tuple(_blocks(tree, "", 0)))
    except RecursionError as error:
        raise NissistError(f"It nests over the limit of {MAX_NESTING} deep. Flatten it.") from error


def _without_role(role: re.Match[str]) -> str:
    target = role[3] or role[2]
    link = {"ref": f"#{target}", "doc": f"{target}.rst"}.get(role[1])
    return f"`{role[2]} <{link}>`__" if link else f"``{role[2]}``"


def _blocks(parent: nodes.Element, indent: str, level: int) -> Iterator[Line]:
    for node in parent.children:
        if not isinstance(node, nodes.Element) or isinstance(node, nodes.Invisible | nodes.system_message):
            continue
        number = next((part.line for part in node.findall() if part.line), 1)
        if isinstance(node, nodes.title) and isinstance(parent, nodes.section):
            yield from [(max(number - 1, 1), f"{'#' * min(level, 6)} {_inline(node)}"), (number, "")]
        elif isinstance(node, nodes.literal_block | nodes.doctest_block):
            language = next((name for name in node["classes"] if name != "code"), "")
            yield from fenced(number, language, node.astext(), indent)
        elif isinstance(node, nodes.TextElement):
            yield from [(number, indent + _inline(node)), (number, "")]
        elif isinstance(node, nodes.bullet_list | nodes.enumerated_list):
            yield from _list(node, indent, level)
        elif isinstance(node, nodes.definition_list_item | nodes.field):
            label, *body = (" ".join(_inline(child).split()) for child in node.children)
            is_brief = all(isinstance(child, nodes.paragraph) for child in node.children[-1].children)
            yield number, f"{indent}- {label}: {body[-1] if is_brief else ''}".rstrip()
            yield from [(number, "")] if is_brief else _blocks(node.children[-1], indent + "  ", level)  # type: ignore[arg-type]
        elif isinstance(node, nodes.table):
            yield from _table(node, indent, number)
        elif isinstance(node, nodes.Admonition):
            yield number, f"{indent}> **{node.tagname.title()}:**"
            yield from _blocks(node, indent + "> ", level)
            yield number, ""
        else:
            yield from _blocks(node, indent, level + isinstance(node, nodes.section))


def _list(node: nodes.Element, indent: str, level: int) -> Iterator[Line]:
    items = (child for child in node.children if isinstance(child, nodes.list_item))
    for count, item in enumerate(items, node.get("start", 1)):
        marker = f"{count}. " if isinstance(node, nodes.enumerated_list) else "- "
        for index, (number, text) in enumerate(_blocks(item, indent + " " * len(marker), level)):
            yield number, text if index else indent + marker + text[len(indent + marker) :]


def _table(table: nodes.table, indent: str, number: int) -> Iterator[Line]:
    for index, row in enumerate(table.findall(nodes.row)):
        yield number, f"{indent}| {' | '.join(_inline(cell) for cell in row.children)} |"
        if index == 0:
            yield number, indent + "|---" * len(row.children) + "|"
    yield number, ""


def _inline(node: nodes.Node) -> str:
    if not isinstance(node, nodes.Element):
        return node.astext().replace("\n", " ")
    text = "".join(_inline(child) for child in node.children)
    if isinstance(node, nodes.literal | nodes.title_reference):
        return f"`{text}`"
    if isinstance(node, nodes.strong):
        return f"**{text}**"
    if isinstance(node, nodes.reference):
        return f"[{text}]({node.get('refuri') or '#' + node.get('refid', '')})"
    return text

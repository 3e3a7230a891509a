"""Cards as documents: one self-contained HTML page, or Markdown that is safe in any viewer."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup

from nissist_widgets.cards import Card
from nissist_widgets.markup import code_block, escape, parse
from nissist_widgets.render import as_html, template

# Takes a picture's data URI, and returns the address that the document should use for it.
Keep = Callable[[str], str]

EMPHASIS = {"strong": "**", "em": "*", "s": "~~"}
OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=.)])(?=[-+=\s]|$)")


@dataclass(frozen=True)
class Chapter:
    heading: str
    cards: tuple[Card, ...]


def as_page(title: str, chapters: Sequence[Chapter]) -> str:
    return template("page.html").render(title=title, chapters=chapters, show=lambda card: Markup(as_html(card)))


def as_markdown(card: Card, keep: Keep) -> str:
    writer = _Writer(keep)
    tools = {"prose": writer.prose, "line": writer.line, "text": literal, "code": _code_span, "fence": code_block}
    return template("card.md").render(card=card, keep=keep, **tools).strip()


def literal(text: str) -> str:
    """One line that stays text, also in a viewer that reads dollar signs as formulas."""
    return OPENS_A_BLOCK.sub(r"\1\\\2", escape(" ".join(text.split())).replace("$", r"\$"))


def _code_span(text: str) -> str:
    """Viewers disagree about where a span with a backtick or a bar ends, so such text is escaped instead."""
    line = " ".join(text.split())
    return literal(line) if not line or re.search(r"[`|$]", line) else f"`{line}`"


@dataclass(frozen=True)
class _Writer:
    """Writes Markdown again from its parse tree, so that no raw HTML, open fence or remote image gets through."""

    keep: Keep

    def prose(self, markdown: str) -> str:
        return self._blocks(SyntaxTreeNode(parse(markdown)))

    def line(self, markdown: str) -> str:
        return self._blocks(SyntaxTreeNode(parse(markdown, inline=True)))

    def _blocks(self, parent: SyntaxTreeNode) -> str:
        return "\n\n".join(map(self._block, parent.children))

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "inline":
                return self._spans(node)
            case "heading":
                return f"##### {self._blocks(node)}"
            case "fence" | "code_block":
                return code_block(node.content.rstrip("\n"), node.info if node.info.isalnum() else "")
            case "blockquote":
                return "\n".join(f"> {line}" for line in self._blocks(node).split("\n"))
            case "bullet_list" | "ordered_list":
                first = int(node.attrs.get("start", 1))
                marks = (f"{first + n}. " if node.tag == "ol" else "- " for n in range(len(node.children)))
                items = zip(marks, map(self._blocks, node.children), strict=True)
                return "\n".join(mark + item.replace("\n", "\n" + " " * len(mark)) for mark, item in items)
            case "table":
                rows = [
                    [self._blocks(cell) for cell in row.children] for part in node.children for row in part.children
                ]
                return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))
        return self._blocks(node)

    def _spans(self, parent: SyntaxTreeNode) -> str:
        return "".join(map(self._span, parent.children))

    def _span(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "code_inline":
                return _code_span(node.content)
            case "link":
                return f"[{self._spans(node)}](<{node.attrs['href']}>)"
            case "image":
                return f"![{literal(node.content)}](<{self.keep(str(node.attrs['src']))}>)"
            case "softbreak" | "hardbreak":
                return " "
            case kind if kind in EMPHASIS:
                return EMPHASIS[kind] + self._spans(node) + EMPHASIS[kind]
        return " " * node.content[:1].isspace() + literal(node.content) + " " * node.content[1:][-1:].isspace()

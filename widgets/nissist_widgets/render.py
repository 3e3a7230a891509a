"""A card as HTML that survives an untrusted notebook (inline styles only), and as plain text."""

from functools import cache

from jinja2 import Environment, PackageLoader, Template, select_autoescape
from markupsafe import Markup

from nissist_widgets.cards import Card, Grid, Plot
from nissist_widgets.markup import plain, to_html


def as_html(card: Card) -> str:
    return template("card.html").render(card=card)


def as_text(card: Card) -> str:
    return template("card.txt").render(card=card).rstrip()


def as_bundle(card: Card) -> dict[str, str]:
    return {"text/html": as_html(card), "text/plain": as_text(card)}


def _aligned(grid: Grid) -> str:
    rows = [grid.columns, *([" ".join((cell or "").split()) for cell in row] for row in grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _png(plot: Plot) -> str:
    from nissist_widgets.charts import draw

    return draw(plot)


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("nissist_widgets"), autoescape=select_autoescape(), trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "markdown": lambda text, inline=False: Markup(to_html(text, inline)),
        "plain": plain,
        "aligned": _aligned,
        "png": _png,
        "kind": lambda block: type(block).__name__,
    }
    return environment.get_template(name)

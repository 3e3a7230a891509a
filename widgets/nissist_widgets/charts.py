"""Small charts on a clear background, in colours that read on light and dark pages."""

import base64
import io
from datetime import UTC
from functools import lru_cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nissist_widgets.cards import Plot

INK = "#858b96"
COLOURS = ("#3b82f6", "#e08a1e", "#22a05a", "#d9548c", "#8b6fe8", "#1aa6b7")
DASHES = ("-", "--", "-.", ":")
SECONDS_A_DAY = 86_400


@lru_cache(maxsize=32)
def draw(plot: Plot) -> str:
    """The chart as a base64 PNG. No pyplot, which would touch the engineer's own figures."""
    figure = Figure(figsize=(6.4, 1.7), dpi=150)
    axes = figure.add_axes((0.08, 0.15, 0.9, 0.7))
    if plot.kind == "pie":
        labels = [_literal(label) for label in plot.labels]
        axes.pie(np.abs(plot.lines[0].y), labels=labels, colors=COLOURS, textprops={"color": INK, "size": 7})
    else:
        _draw_series(axes, plot)
        _draw_frame(axes, plot)
    image = io.BytesIO()
    figure.savefig(image, format="png", transparent=True, metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()


def _draw_series(axes: Axes, plot: Plot) -> None:
    drawn = []
    for n, line in enumerate(plot.lines):
        x, colour = np.array(line.x) / (SECONDS_A_DAY if plot.time else 1), COLOURS[n % len(COLOURS)]
        if plot.kind == "bar":
            width = 0.8 * (np.diff(np.unique(x)).min(initial=1)) / len(plot.lines)
            drawn.append(axes.bar(x + width * (n - (len(plot.lines) - 1) / 2), line.y, width, color=colour)[0])
        else:
            dash = "" if plot.kind == "scatter" else DASHES[n % len(DASHES)]
            marker = "o" if len(x) <= 60 or not dash else ""
            drawn += axes.plot(x, line.y, linestyle=dash, marker=marker, ms=2.5, lw=1.4, color=colour)
    names = [_literal(line.name) for line in plot.lines]
    axes.legend(drawn, names, loc=(0, 1.02), ncols=6, frameon=False, fontsize=7, labelcolor=INK)


def _draw_frame(axes: Axes, plot: Plot) -> None:
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(INK)
    axes.tick_params(colors=INK, labelsize=7, length=0)
    axes.grid(axis="y", color=INK, alpha=0.25, linewidth=0.6)
    axes.set_axisbelow(True)
    axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    if plot.time:
        if len(moments := {x for line in plot.lines for x in line.x}) == 1:  # or it would span years
            day = moments.pop() / SECONDS_A_DAY
            axes.set_xlim(day - 1 / 24, day + 1 / 24)
        locator = AutoDateLocator(tz=UTC, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=UTC, show_offset=False))  # type: ignore[no-untyped-call]
    elif plot.labels:
        room = max(4, 110 // len(plot.labels))
        axes.set_xticks(range(len(plot.labels)), [_literal(label[:room]) for label in plot.labels])


def _literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as a formula."""
    return text.replace("$", r"\$")

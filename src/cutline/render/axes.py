"""Drawing a chart on Matplotlib axes of the user's."""

import textwrap
from dataclasses import replace
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cutline.render.canvas import PLAIN, SIZE, Canvas, Key, Mark
from cutline.render.names import LABEL, distinct
from cutline.render.palette import INK
from cutline.render.section import Chart
from cutline.render.view import View

_TITLE_LINE = 64
_HANDLES: dict[Mark, dict[str, Any]] = {
    "line": {},
    "area": {"linestyle": "", "marker": "s", "markeredgewidth": 0, "markersize": 8, "alpha": 0.45},
    "bar": {"linestyle": "", "marker": "s"},
    "dot": {"linestyle": "", "marker": "o", "markersize": 4},
    "ring": {"linestyle": "", "marker": "o", "markerfacecolor": "white"},
    "tick": {"linestyle": "", "marker": "|", "markersize": 9, "markeredgewidth": 1.6},
}


def draw(chart: Chart, view: View, ax: Axes | None, **options: Any) -> Axes:
    """Draw on these axes, or on those of a new figure."""
    if ax is None:
        from matplotlib import pyplot as plt
        from matplotlib.figure import Figure

        # A chart that does not apply must not leave an empty figure open.
        chart(Canvas(Figure().add_subplot(), view), view.result, **options)
        ax = plt.subplots(figsize=(6, 4), layout="constrained")[1]
    spelt = distinct((_in_the_fonts(view.result.name_of(name)) for name in view.labels), LABEL)
    view = replace(view, labels={name: spelt[_in_the_fonts(view.result.name_of(name))] for name in view.labels})
    canvas = Canvas(ax, view, _in_the_fonts)
    title = textwrap.fill(_in_the_fonts(chart(canvas, view.result, **options)), _TITLE_LINE)
    ax.set_title(title, loc="left", pad=2 * SIZE, color=INK, **PLAIN).set_fontsize(SIZE + 2)
    if canvas.row_names:  # rows fill the axes, so the legend gets room beneath them
        ax.set_ylim(bottom=ax.get_ylim()[0] + 0.1 * len(canvas.row_names) * len(canvas.keys))
    _legend(ax, canvas.keys)
    return ax


def _legend(ax: Axes, keys: list[Key]) -> None:
    if not keys:
        return
    handles = [Line2D([], [], color=key.pen.colour, linestyle="--" if key.pen.dashed else "-") for key in keys]
    for handle, key in zip(handles, keys, strict=True):
        handle.set(**_HANDLES[key.mark])
    # Matplotlib drops a label that starts with an underscore, so the names go in afterwards.
    legend = ax.legend(handles, ["key"] * len(keys), edgecolor="none", fontsize=SIZE)
    legend.set_in_layout(False)
    for text, key in zip(legend.get_texts(), keys, strict=True):
        text.set(text=textwrap.fill(_in_the_fonts(key.label), LABEL), **PLAIN)


def _in_the_fonts(text: str) -> str:
    """The text, with any character that the user's fonts lack spelt out, in place of an empty box and a warning."""
    wanted = (font_manager.FontProperties(family=[family]) for family in mpl.rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(each)) for each in wanted]
    return "".join(c if any(font.get_char_index(ord(c)) for font in fonts) else ascii(c)[1:-1] for c in text)

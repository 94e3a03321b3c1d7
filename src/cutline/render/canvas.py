"""The marks that charts are made of. It knows Matplotlib and no metric, and sets no global style."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.render.names import breadth, distinct
from cutline.render.palette import GREY, INK, MUTED, RULE, Pen
from cutline.render.view import View

SIZE = 9.0
"""Of all type, in points."""
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": SIZE}
Mark = Literal["line", "area", "bar", "dot", "ring", "tick"]
TickStyle = Callable[[float], str]
_DASHES = (0, (3, 1.5))
_ROW_NAME = 28
_X_NAME, _X_NAMES = 14, 50
"""The breadth of a row's name, of one name along x, and of all of those side by side."""
_STEPS = [1, 2, 5, 10]
_ALL_POINTS = 3000
"""Shared among the models' curves, which keeps a crowded chart small."""


class Key(NamedTuple):
    """An entry of the legend."""

    label: str
    pen: Pen
    mark: Mark = "line"


class Canvas:
    def __init__(self, ax: Axes, view: View, spell: Callable[[str], str] = str) -> None:
        """`spell` has the last word on any text, for a medium that cannot show every character."""
        self.ax, self.view, self.spell = ax, view, spell
        self.keys: list[Key] = []
        self.row_names: list[str] = []
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.spines["bottom"].set(color=GREY, linewidth=0.6)
        ax.tick_params(length=0, pad=4, labelsize=SIZE, labelcolor=MUTED)
        ax.set_axisbelow(True)
        ax.margins(x=0, y=0.08)

    def x(
        self, label: str, style: TickStyle = formatting.percent_tick, span: tuple[float, float] | None = None
    ) -> None:
        self.ax.set_xlabel(self.spell(label), color=MUTED, labelpad=5, **PLAIN)
        self.ax.tick_params("x", length=2.5, width=0.6, color=GREY)
        self._scale(self.ax.xaxis, style)
        if span:
            self.ax.set_xlim(span)

    def y(
        self,
        label: str,
        style: TickStyle = formatting.percent_tick,
        span: tuple[float | None, float | None] | None = None,
    ) -> None:
        """Call it after drawing: an end of `span` that is None stays where the marks put it."""
        self.ax.set_ylabel(self.spell(label), color=MUTED, labelpad=6, **PLAIN)
        self.ax.grid(axis="y", color=RULE, linewidth=0.6)
        self._scale(self.ax.yaxis, style)
        if span:
            self.ax.set_ylim(*span)
        if self.ax.get_ylim()[0] < 0:
            self.ax.axhline(0, color=GREY, linewidth=0.6, zorder=1)

    def _scale(self, axis: Any, style: TickStyle) -> None:
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(7 if axis is self.ax.yaxis else 6, steps=_STEPS))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(lambda value, _: style(value))

    def x_names(self, at: Sequence[float], names: Sequence[str]) -> None:
        """Name evenly spaced places along x: as many of them as there is room for."""
        labels = self._fitted(names, _X_NAME)
        stride = math.ceil(len(labels) * (1 + max(map(breadth, labels))) / _X_NAMES)
        self.ax.set_xticks(at[::stride], labels[::stride], **PLAIN)

    def _fitted(self, names: Sequence[str], most: int) -> list[str]:
        short = distinct(map(self.spell, names), most)
        return [short[self.spell(name)] for name in names]

    def x_counts(self, label: str, whole: float) -> None:
        """Mark an axis of shares in round counts of the `whole`. Call it after `x`."""
        start, end = (share * whole for share in self.ax.get_xlim())
        counts = [count for count in MaxNLocator(6, steps=_STEPS).tick_values(start, end) if count <= end * 1.001]
        self.ax.set_xlabel(self.spell(label))
        self.x_names([count / whole for count in counts], [formatting.tick(count) for count in counts])

    def key(self, label: str, pen: Pen, mark: Mark = "line") -> None:
        self.keys.append(Key(label, pen, mark))

    def line(self, x: ArrayLike, y: ArrayLike, pen: Pen, *, strong: bool = True) -> None:
        style = _DASHES if pen.dashed else "-"
        self.ax.plot(x, y, color=pen.colour, linestyle=style, linewidth=1.6 if strong else 1.0, zorder=2 + strong)

    def model(self, name: str, x: ArrayLike, y: ArrayLike) -> None:
        """A model's curve, in its own colour and with the leading model's on top."""
        points = np.array([x, y], float)
        kept = np.unique(np.linspace(0, points.shape[1] - 1, _ALL_POINTS // len(self.view.models)).round().astype(int))
        self.line(points[0, kept], points[1, kept], self.view.pens[name], strong=name == self.view.lead)
        self.key(self.view.labels[name], self.view.pens[name])

    def guide(self, x: ArrayLike, y: ArrayLike) -> None:
        """A line to judge the others by."""
        self.ax.plot(x, y, color=MUTED, linewidth=0.7, linestyle=(0, (1, 1.5)), zorder=1.8)

    def upright(self, x: float, text: str = "") -> None:
        """A guide from bottom to top, named at the top on the side with more room. Call it after `x`."""
        self.ax.axvline(x, color=MUTED, linewidth=0.7, linestyle=(0, (1, 1.5)), zorder=1.8)
        self.note(text, (x, 1), (0, 3), within=("data", "axes fraction"))

    def dots(self, x: ArrayLike, y: ArrayLike, pen: Pen, size: float = 5, *, hollow: bool = False) -> None:
        face, edge = ("white", pen.colour) if hollow else (pen.colour, "white")
        marker = "D" if pen.dashed else "o"
        self.ax.plot(x, y, marker, ms=size, mfc=face, mec=edge, mew=0.9 if hollow else 0.6, zorder=4 + size / 100)
        self.ax.lines[-1].set(clip_on=False, in_layout=False)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, pen: Pen) -> None:
        self.ax.fill_between(x, low, high, color=pen.colour, alpha=0.16, linewidth=0)

    def steps(self, edges: ArrayLike, heights: ArrayLike, pen: Pen, label: str) -> None:
        self.ax.stairs(heights, edges, fill=True, color=pen.colour, alpha=0.45, linewidth=0)
        self.key(label, pen, "area")

    def shade(self, x: ArrayLike, where: ArrayLike, label: str) -> None:
        """Grey out the stretches of `x` that are nearest to the points `where` holds."""
        at = np.asarray(x)
        edges = np.concatenate([at[:1], (at[1:] + at[:-1]) / 2, at[-1:]])
        turns = np.flatnonzero(np.diff(where, prepend=False, append=False))
        spans = [(start, end - start) for start, end in edges[turns].reshape(-1, 2)]
        if spans:
            across = self.ax.get_xaxis_transform()
            self.ax.broken_barh(spans, (0, 1), transform=across, color=GREY, alpha=0.22, linewidth=0, zorder=0.4)
            self.key(label, Pen(GREY), "area")

    def note(
        self,
        text: str,
        at: tuple[float, float],
        offset: tuple[float, float],
        *,
        colour: str = MUTED,
        within: Any = "data",
    ) -> None:
        """Words beside a point, on the side that `offset` gives. Above or below it, they keep off the sides."""
        low, high, x = self.ax.xaxis.get_transform().transform(np.array([*self.ax.get_xlim(), at[0]]))
        place = (x - low) / (high - low)
        side = offset[0] or int(place < len(text) / 130) - int(place > 1 - len(text) / 110)
        ha = "left" if side > 0 else "right" if side < 0 else "center"
        va = "bottom" if offset[1] > 0 else "top" if offset[1] < 0 else "center"
        self.ax.annotate(
            self.spell(text), at, offset, within, "offset points", ha=ha, va=va, color=colour, zorder=6, **PLAIN
        )

    def rows(self, names: Sequence[str]) -> None:
        """Name the rows 0, 1, 2 and so on, from the top down."""
        self.row_names = self._fitted(names, _ROW_NAME)
        self.ax.set_yticks(range(len(names)), self.row_names, color=INK, **PLAIN)
        self.ax.set_ylim(len(names) - 0.4, -0.6)
        self.ax.margins(x=0.06)
        self.ax.grid(axis="x", color=RULE, linewidth=0.6)

    def intervals(self, found: Mapping[float, Estimate], pen: Pen, *, upright: bool = False) -> None:
        """Estimates as dots with whiskers, each in its row or, if `upright`, at its place along x."""
        at = np.array(list(found), float)
        value, low, high = np.array([(e.value, e.low, e.high) for e in found.values()], float).reshape(-1, 3).T
        whiskers = np.repeat(at, 3), np.column_stack([low, high, np.full(at.size, np.nan)]).ravel()
        order = slice(None, None, 1 if upright else -1)
        self.ax.plot(*whiskers[order], color=pen.colour, linewidth=1.1, solid_capstyle="butt", zorder=3)
        x, y = (at, value)[order]
        self.dots(x, y, pen, 6)

    def tile_columns(self, names: Sequence[str]) -> None:
        """Name the columns 0, 1 and so on of a table of tiles. Call it after `rows`."""
        self.x_names(range(len(names)), names)
        self.ax.set_xlim(-0.5, len(names) - 0.5)
        self.ax.set_ylim(len(self.row_names) - 0.5, -0.5)
        self.ax.tick_params("x", labelcolor=INK, labeltop=True, labelbottom=False)
        self.ax.spines["bottom"].set_visible(False)
        self.ax.grid(False)

    def tile(self, row: int, column: int, share: float, pen: Pen, text: str, aside: str) -> None:
        """A rectangle that is the darker for a larger share, and never too dark for the two figures on it."""
        self.ax.barh(row, 0.98, 0.96, column - 0.49, color=pen.colour, alpha=0.06 + 0.44 * share, linewidth=0)
        self.ax.text(column, row, f"{text}\n{aside}", ha="center", va="center", color=INK, **PLAIN)

    def ticks(self, values: Sequence[float | None], label: str, pen: Pen) -> None:
        """A mark in each row, to hold that row's interval against."""
        self.ax.plot(np.array(values, float), range(len(values)), "|", color=pen.colour, ms=9, mew=1.6, zorder=5)
        self.key(label, pen, "tick")

    def bars(self, rows: ArrayLike, values: ArrayLike, pen: Pen, label: str) -> None:
        self.ax.barh(rows, values, 0.36, color=pen.colour, linewidth=0)
        self.key(label, pen, "bar")

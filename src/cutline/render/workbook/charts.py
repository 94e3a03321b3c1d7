"""Native charts. Any chart of the page that is made of curves and dots is traced from what it draws."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator
from numpy.typing import ArrayLike

from cutline.core.arrays import Floats
from cutline.core.estimate import finite
from cutline.render.canvas import Canvas, Mark
from cutline.render.names import LABEL, shortened
from cutline.render.palette import GREY, INK, MUTED, RULE, Pen
from cutline.render.section import Drawing, NothingToDraw
from cutline.render.workbook.numbers import NumberFormat
from cutline.render.workbook.sheet import Entry, Sheet

Cells = Sequence[object]
"""As XlsxWriter takes them: a sheet's name, a row and a column and, for a range, its last row and column."""
_MOST_POINTS = 300
_SHADE = 6.0
"""The width of the bar that stands for a shaded stretch, in points."""


class Axis(NamedTuple):
    label: str
    percent: bool = False
    span: tuple[float, float] | None = None
    logarithmic: bool = False

    @property
    def format_of_points(self) -> NumberFormat:
        if self.percent:
            return NumberFormat(2, "%")
        return NumberFormat(0 if self.span and self.span[1] - self.span[0] >= 1000 else 4)


class Stroke(NamedTuple):
    colour: str
    width: float = 1.75
    """0 for dots alone."""
    dashed: bool = False
    dot: int = 0
    """The size of the dots."""
    hollow: bool = False
    """Such dots become diamonds, since LibreOffice draws no ring."""


class Series(NamedTuple):
    name: Cells | None
    """A cell, since XlsxWriter would take some texts for references. Without one it stays out of the legend."""
    x: Cells
    y: Cells
    stroke: Stroke


def scatter(workbook: Any, title: Cells | str, x: Axis, y: Axis, series: Sequence[Series]) -> Any:
    chart = workbook.add_chart({"type": "scatter", "subtype": "straight"})
    for name, across, up, stroke in series:
        line = {"color": stroke.colour, "width": stroke.width, "dash_type": "dash" if stroke.dashed else "solid"}
        colour, shape = {"color": stroke.colour}, "diamond" if stroke.hollow else "circle"
        dot = {"type": shape, "size": stroke.dot, "fill": colour, "border": colour}
        marks = {"line": line if stroke.width else {"none": True}, "marker": dot if stroke.dot else {"type": "none"}}
        chart.add_series({"name": name and list(name), "categories": list(across), "values": list(up), **marks})
    font = {"size": 12, "bold": False, "color": INK}
    chart.set_title({"name": title if isinstance(title, str) else list(title), "name_font": font})
    chart.set_x_axis(_axis(x))
    chart.set_y_axis(_axis(y) | {"major_gridlines": {"visible": True, "line": {"color": RULE}}})
    unnamed = [place for place, each in enumerate(series) if each.name is None]
    chart.set_legend({"position": "bottom", "delete_series": unnamed, "none": len(unnamed) == len(series)})
    chart.set_chartarea({"border": {"none": True}})
    return chart


def _axis(axis: Axis) -> dict[str, Any]:
    low, high = axis.span or (None, None)
    if axis.percent:
        shown = "0.00%" if axis.span and axis.span[1] - axis.span[0] < 0.08 else "0%"
    else:
        shown = "[>=1000]#,##0;[<=-1000]-#,##0;General"
    return {
        "name": axis.label.lstrip("=").replace("!", " "),  # or it could be taken for a reference
        "name_font": {"bold": False, "color": MUTED},
        "num_font": {"color": MUTED},
        "num_format": shown,
        "line": {"color": GREY},
        "label_position": "low",
        "major_gridlines": {"visible": False},
        "min": low,
        "max": high,
        "log_base": 10 if axis.logarithmic else None,
    }


class Curve(NamedTuple):
    name: str
    x: Floats
    y: Floats
    stroke: Stroke


class Traced(NamedTuple):
    title: str
    x: Axis
    y: Axis
    curves: list[Curve]


class _Tracing(Canvas):
    """Draws with lines what the page fills, and notes what no line shows."""

    whole = 1.0
    """What the shares along x are of, where they are marked as counts."""

    def x_counts(self, label: str, whole: float) -> None:
        self.whole = whole
        self.ax.set_xlabel(label)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, pen: Pen) -> None:
        self.ax.plot(np.r_[x, np.nan, x], np.r_[low, np.nan, high], color=GREY, linewidth=0.7)

    def upright(self, x: float, text: str = "") -> None:
        self.guide([x, x], self.ax.get_ylim())
        self.ax.lines[-1].set_gid(text)

    def shade(self, x: ArrayLike, where: ArrayLike, label: str) -> None:
        if np.any(where):
            floor = np.where(where, self.ax.get_ylim()[0], np.nan)
            self.ax.plot(x, floor, color=GREY, linewidth=_SHADE, gid=label)


def traced(drawing: Drawing) -> Traced | None:
    """None if the result lacks what the chart shows, or if it has bars, rows or named places."""
    canvas = _Tracing(Figure().add_subplot(), drawing.view)
    try:
        title = drawing.chart(canvas, drawing.view.result, **drawing.options)
    except NothingToDraw:
        return None
    ax = canvas.ax
    named_places = any(isinstance(axis.get_major_locator(), FixedLocator) for axis in (ax.xaxis, ax.yaxis))
    if ax.patches or ax.collections or named_places or not ax.lines:
        return None
    keys, curves = list(canvas.keys), []
    for line in ax.lines:
        stroke = _stroke_of(line)
        marks: tuple[Mark, ...] = ("line", "area") if stroke.width else ("ring",) if stroke.hollow else ("dot",)
        key = next((key for key in keys if key.mark in marks and to_hex(key.pen.colour) == stroke.colour), None)
        if key and not line.get_gid():
            keys.remove(key)
        x, y = _thinned(np.asarray(line.get_xydata(), float), ax.get_xlim()).T
        curves.append(Curve(line.get_gid() or (key.label if key else ""), x * canvas.whole, y, stroke))
    return Traced(title, _axis_of(ax.xaxis, canvas.whole), _axis_of(ax.yaxis), [each for each in curves if each.x.size])


def _thinned(points: Floats, span: tuple[float, float]) -> Floats:
    """Enough of the points in view for the eye, with those at the ends of each unbroken stretch."""
    if len(points) <= _MOST_POINTS:
        return points
    seen = (points[:, 0] >= span[0]) & (points[:, 0] <= span[1]) & np.isfinite(points[:, 1])
    turns, inside = np.flatnonzero(seen[1:] != seen[:-1]), np.flatnonzero(seen)
    spread = inside[:: len(inside) // _MOST_POINTS + 1]
    return points[np.unique(np.r_[spread, inside[-1:], turns, turns + 1])]


def _stroke_of(line: Line2D) -> Stroke:
    if line.get_linestyle() != "None":
        return Stroke(to_hex(line.get_color()), 1.2 * line.get_linewidth(), line.get_linestyle() != "-")
    hollow = to_hex(line.get_markerfacecolor()) == "#ffffff"
    colour = line.get_markeredgecolor() if hollow else line.get_markerfacecolor()
    return Stroke(to_hex(colour), 0, dot=round(line.get_markersize()) + 1, hollow=hollow)


def _axis_of(axis: DrawnAxis, whole: float = 1.0) -> Axis:
    """A spreadsheet counts its ticks from the low end, so that end is moved out to a round number."""
    low, high = (float(end) * whole for end in axis.get_view_interval())
    percent = whole == 1 and axis.get_major_formatter()(0.5).endswith("%")
    logarithmic = axis.get_scale() == "log"
    if whole == 1:
        low = float(max((tick for tick in axis.get_majorticklocs() if tick <= low), default=low))
    return Axis(axis.get_label_text(), percent, (low, high), logarithmic)


def write_chart(sheet: Sheet, chart: Traced, data: Sheet) -> None:
    """The chart on one sheet, and its points on the other."""
    data.gap()
    title = [data.name, data.row, 0]
    data.paragraph(chart.title, "strong")
    shown = [chart.x.format_of_points, chart.y.format_of_points]
    lines = [
        [Entry(shortened(curve.name, 2 * LABEL)), Entry(finite(x), shown[0]), Entry(finite(y), shown[1])]
        for curve in chart.curves
        for x, y in zip(curve.x.tolist(), curve.y.tolist(), strict=True)
    ]
    first, series = data.table(["curve", chart.x.label, chart.y.label], lines, [True, False, False]), []
    for curve in chart.curves:
        x, y = ([data.name, first, column, first + curve.x.size - 1, column] for column in (1, 2))
        series.append(Series([data.name, first, 0] if curve.name else None, x, y, curve.stroke))
        first += curve.x.size
    sheet.chart(scatter(sheet.book.workbook, title, chart.x, chart.y, series))

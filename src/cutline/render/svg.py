"""A chart as compact SVG to stand inside a page, whose style sheet sets the type."""

import io
import re
import threading
import warnings
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from cutline.render.canvas import Canvas, Key
from cutline.render.names import breadth
from cutline.render.section import Drawing

# In points. Margins are fixed because measuring the text, as a layout engine does, doubles the time.
_WIDTH, _HEIGHT, _LOW, _ROW, _LETTER = 340, 232, 196, 17, 5.6
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 14, 17, 34
_SETTINGS: Any = {"svg.fonttype": "none", "path.simplify_threshold": 0.25}
_DRAWING = threading.Lock()
"""Matplotlib's settings and the warning filters belong to the process, so one picture at a time may borrow them."""
_FONT = re.compile(r"font[\w-]*: [^;]*(; )?")
_SPARE = re.compile(r"(?<=\.\d)\d+|\s+(?=[A-Za-z]|$)|(?<=[A-Za-z]) ")


@dataclass(frozen=True)
class Picture:
    title: str
    keys: list[Key]
    svg: str
    height: float
    """In points."""


def picture(drawing: Drawing, salt: str, *, low: bool = False) -> Picture:
    """`salt` sets this picture's ids apart from those of the others on the page. A `low` one suits the first screen."""
    with _DRAWING, matplotlib.style.context(["default", _SETTINGS | {"svg.hashsalt": salt}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")  # browsers do
        figure = Figure(frameon=False)
        canvas = Canvas(figure.add_axes((0, 0, 1, 1), facecolor="none"), drawing.view)
        title = drawing.chart(canvas, drawing.view.result, **drawing.options)
        height = _lay_out(figure, canvas, _LOW if low else _HEIGHT)
        file = io.StringIO()
        FigureCanvasSVG(figure).print_svg(file)  # type: ignore[no-untyped-call]
    return Picture(title, canvas.keys, _inline(file.getvalue(), title), height)


def _lay_out(figure: Figure, canvas: Canvas, height: int) -> int:
    """Gives the height, which for a chart of rows follows their number."""
    left: float = _LEFT
    if names := canvas.row_names:
        left = 14 + _LETTER * max(map(breadth, names))
        height = _TOP + _BOTTOM + max(_ROW * len(names), min(36 * len(names), height - _TOP - _BOTTOM))
    figure.set_size_inches(_WIDTH / 72, height / 72)
    across, up = _WIDTH - left - _RIGHT, height - _TOP - _BOTTOM
    canvas.ax.set_position((left / _WIDTH, _BOTTOM / height, across / _WIDTH, up / height))
    canvas.ax.xaxis.set_label_coords(0.5, -21 / up)
    canvas.ax.yaxis.set_label_coords(-(left - 12) / across, 0.5)
    return height


def _inline(document: str, title: str) -> str:
    """The drawing alone: no global style, no ids but those in use, no fonts, and a tenth of a point's precision."""
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    for element in root.iter():
        element[:] = [child for child in element if child.tag not in ("metadata", "style")]
        element.tail = None
        if element.tag == "text":
            element.set("style", _FONT.sub("", element.get("style", "")))
        else:
            element.text = None
        if element.tag == "g":
            element.attrib.pop("id", None)
        for key in element.attrib.keys() & {"d", "x", "y"}:
            element.set(key, _SPARE.sub("", element.attrib[key]))
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": title}
    return ElementTree.tostring(root, "unicode")

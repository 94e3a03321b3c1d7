"""The record of each chart, which `result.plot`, the page and the manual read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from cutline.core.errors import InputError
from cutline.results.evaluation import Result
from cutline.results.monitoring import MonitorResult
from cutline.views.charts.canvas import Canvas

Found = TypeVar("Found")
Drawing = Callable[..., str]


class NothingToDraw(InputError):
    """The result lacks what a chart shows. The page leaves such a chart out."""


def needs(found: Found | None, what: str) -> Found:
    if not found:
        raise NothingToDraw(f"This chart needs {what}.")
    return found


@dataclass(frozen=True)
class Chart:
    drawing: Drawing
    kinds: tuple[str, ...]

    def draw(self, canvas: Canvas, result: Result | MonitorResult, **options: Any) -> str:
        """Draw the result or, of a monitoring run, its new rows. Returns the title."""
        if isinstance(result, MonitorResult) and result.kind not in self.kinds:
            result = needs(result.current, "outcomes")
        needs(result.kind in self.kinds, f"a result of the kind {' or '.join(self.kinds)}")
        return self.drawing(canvas, result, **options)


CHARTS: dict[str, Chart] = {}


def chart(*kinds: str) -> Callable[[Drawing], Drawing]:
    """Register a function that draws a result of one of these kinds on a canvas, and returns the title."""

    def register(drawing: Drawing) -> Drawing:
        CHARTS[drawing.__name__] = Chart(drawing, kinds)
        return drawing

    return register

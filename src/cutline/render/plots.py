"""`result.plot`. The stub beside this file lists the charts for editors and type checkers."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from matplotlib.axes import Axes

from cutline.core.errors import InputError
from cutline.core.parsing import unknown
from cutline.render.axes import draw
from cutline.render.section import Chart
from cutline.render.view import View


class Plots:
    """The charts of a result, each as a method. `dir(result.plot)` lists them.

    Each takes `ax`, the Matplotlib axes to draw on (by default those of a new figure), and `model`, one model to
    draw alone. It returns the axes, or raises `InputError` if the result lacks what the chart needs.
    """

    def __init__(self, charts: Mapping[str, Chart], view_for: Callable[[Chart, str | None], View]) -> None:
        self._charts, self._view_for = charts, view_for

    def __dir__(self) -> list[str]:
        return list(self._charts)

    def __repr__(self) -> str:
        return "\n".join(f"plot.{name}(): {chart.__doc__}" for name, chart in self._charts.items())

    def __getattr__(self, name: str) -> Callable[..., Axes]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._charts:
            raise AttributeError(str(unknown("chart", name, self._charts)))
        chart = self._charts[name]

        def plot(ax: Axes | None = None, model: str | None = None, **options: Any) -> Axes:
            if isinstance(ax, str):
                raise InputError(f"The first argument is the axes. Use a keyword, such as model={ax!r} or name={ax!r}.")
            inspect.signature(chart).bind(None, None, **options)  # a wrong keyword is no fault of a saved result
            return draw(chart, self._view_for(chart, model), ax, **options)

        plot.__name__, plot.__doc__ = name, chart.__doc__
        return plot

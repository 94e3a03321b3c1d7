"""The stubs that show editors and type checkers the names which the package looks up in its records."""

import inspect
from collections.abc import Iterator
from pathlib import Path

from cutline import metrics
from cutline.core.metric import BY_AMOUNT, Metric, catalogue, find_metric
from cutline.render.plots import Plots
from cutline.report import charts_of

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "cutline"
MADE = "# Written by scripts/make_reference.py from the source. Edit that, and run `make docs`."


def metric_names(*more: Metric) -> Iterator[tuple[str, str]]:
    """Each name of a cutoff metric that can be an attribute, and the question that it answers."""
    for metric in (*catalogue(), find_metric("f2"), find_metric("f3"), *more):
        question = metric.question.replace("2 to 1", "beta to 1") if metric.name == "f_beta" else metric.question
        yield from ((name, question) for name in (metric.name, *metric.synonyms) if name.isidentifier())


def metric_attributes() -> Iterator[str]:
    yield "from cutline.core.estimate import Estimate\n\nclass MetricAttributes:"
    for name, question in metric_names(*BY_AMOUNT):
        yield f'    @property\n    def {name}(self) -> Estimate: """{question}"""'


def metric_functions() -> Iterator[str]:
    yield "from numpy.typing import ArrayLike as _ArrayLike\n"
    for name in metrics.__all__:
        yield f"from {getattr(metrics, name).__module__} import {name} as {name}"
    yield ""
    parameters = (
        "y_true: _ArrayLike, y_pred: _ArrayLike, pos_label: object = None, sample_weight: _ArrayLike | None = None"
    )
    for name, question in metric_names():
        yield f'def {name}({parameters}) -> float:\n    """{question}"""'


def plots() -> Iterator[str]:
    yield "from collections.abc import Callable, Mapping\n\nfrom matplotlib.axes import Axes\n"
    yield "from cutline.render.section import Chart\nfrom cutline.render.view import View\n"
    yield f'class Plots:\n    """{Plots.__doc__.splitlines()[0]}"""'
    yield "    def __init__(self, charts: Mapping[str, Chart], view_for: Callable[..., View]) -> None: ..."
    for name, chart in charts_of().items():
        _canvas, _result, *own = inspect.signature(chart).parameters.values()
        options = "".join(f", {each.name}: {each.annotation} = {each.default!r}" for each in own)
        keywords = f", *{options}" if own else ""
        yield f"    def {name}(self, ax: Axes | None = None, model: str | None = None{keywords}) -> Axes:"
        yield f'        """{inspect.getdoc(chart)}"""'


STUBS = {
    "core/metric_attributes.pyi": metric_attributes,
    "metrics/__init__.pyi": metric_functions,
    "render/plots.pyi": plots,
}


def stub(name: str) -> str:
    return "\n".join([MADE, *STUBS[name]()]) + "\n"

"""Cutoff metrics as attributes. The stub beside this file lists them for editors and type checkers."""

from collections.abc import Callable

from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.metric import BY_AMOUNT, catalogue, find_metric
from cutline.core.parsing import unknown


class MetricAttributes:
    """Gives a class with a `metric(name)` method an attribute for every name of every cutoff metric."""

    metric: Callable[[str], Estimate]

    def __getattr__(self, name: str) -> Estimate:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            find_metric(name)
        except InputError:
            public = (each for each in dir(self) if not each.startswith("_"))
            raise AttributeError(str(unknown("attribute or metric", name, public))) from None
        return self.metric(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(metric.name for metric in (*catalogue(), *BY_AMOUNT))]

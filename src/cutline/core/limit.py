"""A bound on a cutoff metric."""

import re
from dataclasses import dataclass
from typing import Any

from cutline.core.errors import InputError
from cutline.core.metric import Metric, find_metric
from cutline.core.parsing import number, quoted

_SIGNS = {">=": ">=", "=>": ">=", "≥": ">=", "<=": "<=", "=<": "<=", "≤": "<=", ">": ">", "<": "<"}


@dataclass(frozen=True)
class Limit:
    """A floor or a cap on a cutoff metric, such as `approval_rate>=0.7`."""

    metric: Metric
    sign: str
    bound: float
    assurance: float | None = None
    """The chance with which it must hold on the population. See `core.assurance`."""

    @classmethod
    def parse(cls, text: object, beta: float = 2.0) -> "Limit":
        """Read a limit as people type it.

        >>> str(Limit.parse("Approval rate >= 70%"))
        'approval_rate>=0.7'
        """
        parts = re.split(f"({'|'.join(_SIGNS)})", str(text)[:1000])
        if len(parts) != 3:
            raise InputError(
                f"Cannot read the limit {quoted(text)}. Write a metric, >= or <=, and a number, as in "
                '"approval_rate>=70%". In a shell, keep the quotes round it.'
            )
        metric = find_metric(parts[0], beta)
        grouped = metric.total and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", parts[2].strip())
        bound = number(parts[2].replace(",", "") if grouped else parts[2], f"The bound in {quoted(text)}")
        low, high = metric.bounds
        if not low <= bound <= high:
            hint = f" Did you mean {bound:g}%?" if high == 1 < bound <= 100 else ""
            raise InputError(f"In {quoted(text)}: {metric.name} lies between {low:g} and {high:g}.{hint}")
        if "%" in parts[2] and high > 1:
            hint = " For a share of the cases, use flag_rate." if metric.name == "flagged" else ""
            raise InputError(f"In {quoted(text)}: {metric.name} is not a share, so it takes no percent sign.{hint}")
        return cls(metric=metric, sign=_SIGNS[parts[1]], bound=bound)

    @property
    def direction(self) -> int:
        """1 for a floor, -1 for a cap."""
        return 1 if self.sign[0] == ">" else -1

    def slack(self, value: Any) -> Any:
        """How far a value is on the allowed side of the bound."""
        return self.direction * (value - self.bound)

    def allows(self, value: Any) -> Any:
        """Whether a value meets the limit, rounding error aside. An undefined value never does."""
        rounding = 1e-12 * max(1.0, abs(self.bound))
        return self.slack(value) >= (-rounding if "=" in self.sign else rounding)

    def __str__(self) -> str:
        return f"{self.metric.name}{self.sign}{repr(self.bound).removesuffix('.0')}"

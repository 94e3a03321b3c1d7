"""Confusion matrices that were counted elsewhere."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cutline.analyses.matrices.compute import MATRICES, fixed, matrix_model
from cutline.analyses.matrices.verdict import verdict
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate, tidy
from cutline.core.metric import find_metric
from cutline.core.metric_attributes import MetricAttributes
from cutline.core.parsing import assignments, number
from cutline.core.payoff import CELLS, Payoff
from cutline.core.policy import count_metrics
from cutline.core.settings import MAX_MODELS, Settings, settings_among
from cutline.core.valuation import Valuation
from cutline.driver import concluded, run_analyses
from cutline.evaluation import Number
from cutline.result import Evaluation, MatrixEvaluation

MAX_COUNT = 1e15


@dataclass(frozen=True, kw_only=True)
class Confusion(MetricAttributes):
    """The four counts at one cutoff. Positive means the event, so `tp` is events flagged and `fn` events passed.

    Each metric is an attribute, with its 95% interval.

    >>> table = Confusion(tn=980, fn=20)
    >>> table.accuracy.value, table.recall.value, round(table.flipped().f1.value, 3)
    (0.98, 0.0, 0.99)
    """

    tp: float = 0
    fp: float = 0
    fn: float = 0
    tn: float = 0

    def __post_init__(self) -> None:
        for cell in CELLS:
            given = getattr(self, cell)
            count = number(given, f"The count {cell}")
            if not (count == 0 or 1 / MAX_COUNT <= count <= MAX_COUNT) or "%" in str(given):
                raise InputError(f"{cell} is a number of cases, from 0 to {MAX_COUNT:.0e}; it cannot be {given}.")
            vars(self)[cell] = tidy(count)
        if not any(self.cells):
            raise InputError("The confusion matrix has no rows. Give its counts, as in tp=5,fn=5,fp=10,tn=80.")

    @classmethod
    def parse(cls, text: str) -> "Confusion":
        """The table in text such as `"tp=5,fn=5,fp=10,tn=80"`."""
        cells: dict[str, Any] = assignments(text, "confusion matrix", CELLS)
        return cls(**cells)

    @property
    def cells(self) -> tuple[float, float, float, float]:
        return self.tp, self.fp, self.fn, self.tn

    def flipped(self) -> "Confusion":
        """The same table from the other class's side."""
        return Confusion(tp=self.tn, fp=self.fn, fn=self.fp, tn=self.tp)

    def metric(self, name: str, confidence: float = 0.95) -> Estimate:
        """Any cutoff metric, by name or synonym: `"sensitivity"`, `"f2"`."""
        settings, _ = Settings.read({"score": "table", "confidence": confidence})
        return count_metrics(self._table, [find_metric(name)], settings.confidence)[0]

    def profit(self, payoff: Payoff | str) -> float:
        """What the table earns under a payoff of plain numbers."""
        return float(ConfusionMatrix.of(self.cells, Valuation.of(fixed(Payoff.parse(payoff)))).counts.profit)

    @cached_property
    def _table(self) -> ConfusionMatrix:
        return ConfusionMatrix.of(self.cells, Valuation())

    def __str__(self) -> str:
        return matrix(self).summary(detail=True)


def matrix(
    *tables: Confusion | str,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    limits: str | Sequence[str] | None = None,
    prevalence: Number | None = None,
    job: str | None = None,
    beta: Number = 2.0,
    confidence: Number = 0.95,
) -> Evaluation:
    """Judge and compare confusion matrices. They become the models `"1"`, `"2"` and so on.

    >>> matrix("tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", payoff="fn=-50,tn=5").sensitivity.switches
    (Switch(ratio=2.0, below='2', above='1'),)
    """
    given = settings_among(locals())
    if not 1 <= len(tables) <= MAX_MODELS:
        raise InputError(f"Give between 1 and {MAX_MODELS} confusion matrices, such as tp=5,fn=5,fp=10,tn=80.")
    named = {
        str(n): (t if isinstance(t, Confusion) else Confusion.parse(str(t))).cells for n, t in enumerate(tables, 1)
    }
    settings, _ = Settings.read({**given, "score": list(named), "cutoff": 1})
    fixed(settings.payoff)
    fields = run_analyses([MATRICES], [matrix_model(name, cells, settings) for name, cells in named.items()])
    fields["fingerprint"] = hashlib.sha256(repr(list(named.values())).encode()).hexdigest()[:16]
    return concluded(MatrixEvaluation(**fields), verdict)

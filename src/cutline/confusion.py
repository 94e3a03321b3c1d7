"""Confusion matrices that were counted elsewhere."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.analyses.matrices.compute import MATRICES, fixed, matrix_model
from cutline.analyses.matrices.verdict import verdict
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.count_intervals import count_estimate
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate, tidy
from cutline.core.metric import NO_EXPOSURE, find_metric
from cutline.core.metric_attributes import MetricAttributes
from cutline.core.parsing import assignments, number
from cutline.core.payoff import CELLS, Payoff
from cutline.core.settings import MAX_MODELS, Settings, settings_among
from cutline.core.valuation import Valuation
from cutline.data.frames import library
from cutline.driver import concluded, run_analyses
from cutline.evaluation import Job, Number
from cutline.result import Evaluation, MatrixEvaluation

MAX_COUNT = 1e15


@dataclass(frozen=True, kw_only=True)
class Confusion(MetricAttributes):
    """The four counts at one cutoff. Each cutoff metric is an attribute: an `Estimate` with its 95% interval.

    Parameters
    ----------
    tp, fn : float, default 0
        The events that were flagged, and those that were passed.
    fp, tn : float, default 0
        The non-events that were flagged, and those that were passed. At least one of the four must be above 0.

    Examples
    --------
    >>> import cutline as cl
    >>> table = cl.Confusion(tn=980, fn=20)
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
        """Read a confusion matrix from text.

        Parameters
        ----------
        text : str
            Counts by name, in any order. One that is left out is 0.

        Returns
        -------
        Confusion

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Confusion.parse("tp=5,fn=5,tn=80")
        Confusion(tp=5, fp=0, fn=5, tn=80)
        """
        cells: dict[str, Any] = assignments(text, "confusion matrix", CELLS)
        return cls(**cells)

    @property
    def cells(self) -> tuple[float, float, float, float]:
        """`tp`, `fp`, `fn` and `tn`."""
        return self.tp, self.fp, self.fn, self.tn

    def flipped(self) -> "Confusion":
        """The same table from the other class's side.

        Returns
        -------
        Confusion

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Confusion(tp=5, fp=1).flipped()
        Confusion(tp=0, fp=0, fn=1, tn=5)
        """
        return Confusion(tp=self.tn, fp=self.fn, fn=self.fp, tn=self.tp)

    def metric(self, name: str, confidence: float = 0.95) -> Estimate:
        """Any cutoff metric, with its interval.

        Parameters
        ----------
        name : str
            A name or a synonym in any letter case, such as `"sensitivity"` or `"f0.5"`.
        confidence : float, default 0.95
            The level of the interval.

        Returns
        -------
        Estimate
            Undefined where the formula would divide by 0.

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Confusion(fn=5, tn=95).metric("PPV")
        Estimate(undefined: nothing is flagged)
        """
        settings, _ = Settings.read({"score": "table", "confidence": confidence})
        if (metric := find_metric(name)).by_amount:
            return Estimate(None, reason=NO_EXPOSURE)
        return count_estimate(self._table, metric, settings.confidence)

    def profit(self, payoff: Payoff | str) -> float:
        """What do these decisions earn in all?

        Parameters
        ----------
        payoff : Payoff or str
            A payoff of plain numbers, with no columns.

        Returns
        -------
        float
            In the payoff's money; higher is better.

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Confusion(fn=5, tn=80).profit("fn=-50,tn=5")
        150.0
        """
        return float(ConfusionMatrix.of(self.cells, Valuation.of(fixed(Payoff.parse(payoff)))).counts.profit)

    @cached_property
    def _table(self) -> ConfusionMatrix:
        return ConfusionMatrix.of(self.cells, Valuation())

    def __str__(self) -> str:
        return matrix(self).summary(detail=True)


def _as_confusion(table: Any) -> Confusion:
    if isinstance(table, Confusion):
        return table
    if isinstance(table, str):
        return Confusion.parse(table)
    cells = np.asarray(table, dtype=object)
    if cells.shape != (2, 2):
        raise InputError(
            "Give a confusion matrix as text, such as tp=5,fn=5,fp=10,tn=80, or as the 2 by 2 array "
            "[[tn, fp], [fn, tp]] of confusion_matrix(y_true, y_pred, labels=[0, 1]). For the labels themselves, use "
            "evaluate(y_true, y_pred)."
        )
    if library(table) == "pandas" and not list(table.index) == list(table.columns) == [0, 1]:
        raise InputError(
            "The labels of this table do not say which is the event. Put the outcomes in its rows and the event "
            "last, and pass its .to_numpy()."
        )
    (tn, fp), (fn, tp) = cells
    found = Confusion(tp=tp, fp=fp, fn=fn, tn=tn)
    counts = np.array([[found.tn, found.fp], [found.fn, found.tp]])
    if (counts % 1).any() and any(np.allclose(counts.sum(axis), 1, atol=0.02) for axis in (0, 1, None)):
        raise InputError("This confusion matrix holds shares, and intervals need counts. Make it without normalize.")
    return found


def matrix(
    *tables: Confusion | str | ArrayLike,
    payoff: Payoff | str | Mapping[str, Any] | None = None,
    limits: str | Sequence[str] | None = None,
    prevalence: Number | None = None,
    job: Job | None = None,
    currency: str | None = None,
    beta: Number = 2.0,
    confidence: Number = 0.95,
) -> Evaluation:
    """What are these confusion matrices worth, and which is best?

    Parameters
    ----------
    *tables : Confusion, str or array
        From 1 to 100 of them. The first is the champion. An array is `[[tn, fp], [fn, tp]]`, as scikit-learn's
        `confusion_matrix` gives it for labels 0 and 1. For other labels, make it with `labels=[other, event]`.
    payoff : Payoff, str or mapping, optional
        What each cell is worth, as plain numbers.
    limits, prevalence, job, currency, beta, confidence
        As in `evaluate`.

    Returns
    -------
    Evaluation
        Its models are `"1"`, `"2"` and so on. Figures that need scores are undefined.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.matrix("tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", payoff="fn=-50,tn=5").sensitivity.switches
    (Switch(ratio=2.0, below='2', above='1'),)
    """
    given = settings_among(locals())
    if not 1 <= len(tables) <= MAX_MODELS:
        raise InputError(f"Give between 1 and {MAX_MODELS} confusion matrices, such as tp=5,fn=5,fp=10,tn=80.")
    named = {str(n): _as_confusion(t).cells for n, t in enumerate(tables, 1)}
    settings, _ = Settings.read({**given, "score": list(named), "cutoff": 1})
    fixed(settings.payoff)
    fields = run_analyses([MATRICES], [matrix_model(name, cells, settings) for name, cells in named.items()])
    fields["fingerprint"] = hashlib.sha256(repr(list(named.values())).encode()).hexdigest()[:16]
    return concluded(MatrixEvaluation(**fields), verdict)

"""What a model does at one cutoff: the four counts, and every metric with its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cutline.core.amounts import rounded_amounts
from cutline.core.capacity import CapacityUse
from cutline.core.cell_sampling import CellSampling
from cutline.core.count_intervals import count_estimate
from cutline.core.estimate import Estimate, finite
from cutline.core.frozen import FrozenMappings
from cutline.core.limit import Limit
from cutline.core.metric import UNSEEN, Counts, Metric, find_metric
from cutline.core.metric_attributes import MetricAttributes
from cutline.core.settings import Settings


@dataclass(frozen=True)
class LimitCheck:
    """Whether a policy meets one limit.

    Attributes
    ----------
    limit : str
        Such as `"approval_rate>=0.7"`.
    value : Estimate
        The limit's metric under the policy.
    met : bool
        Whether the value is on the allowed side. An undefined one never is.
    sure : bool
        Whether the whole interval lies on the same side of the bound.
    """

    limit: str
    value: Estimate
    met: bool
    sure: bool

    @property
    def unknowable(self) -> bool:
        """Whether it is neither met nor missed, for want of outcomes."""
        return self.value.reason == UNSEEN


@dataclass(frozen=True)
class CellCounts:
    tp: float
    fp: float
    fn: float
    tn: float


@dataclass(frozen=True)
class Policy(FrozenMappings, MetricAttributes):
    """A cutoff and what follows from it.

    Each cutoff metric is an attribute, under any of its names, and an `Estimate`: `policy.recall`, `policy.f2`.

    Attributes
    ----------
    cutoff : float or None
        Rows are split at `score >= cutoff`, and the riskier side is flagged. None where no number is needed, as for
        a baseline or a confusion matrix, or where no row is on the upper side.
    tp, fp, fn, tn : float
        The weighted counts: events flagged, non-events flagged, events passed and non-events passed.
    counted : CellCounts or None
        Under `prevalence`, which restates those four for the population: `tp`, `fp`, `fn` and `tn` as the rows count
        them.
    metrics : mapping of str to Estimate
        Each metric under its main name.
    limits : tuple of LimitCheck
        One for each limit on the whole table.
    capacity : CapacityUse or None
        Under a limit for each day or week: the `periods`, and on how many of them it is `binding`.
    baseline_gains : mapping of str to Estimate
        What it earns over `pass_everyone` and over `flag_everyone`. Honest, if the cutoff was chosen here. Empty
        without a payoff.
    sampling : CellSampling
        The covariance of the counts, from which any other metric gets its interval.

    Examples
    --------
    >>> import cutline as cl
    >>> result = cl.evaluate(outcome=[0, 0, 1, 0, 1], score=[0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> result["score"].policy.sensitivity.value
    1.0
    """

    cutoff: float | None
    tp: float
    fp: float
    fn: float
    tn: float
    metrics: Mapping[str, Estimate] = field(metadata={"inline": True}, repr=False)
    limits: tuple[LimitCheck, ...] = field(repr=False)
    baseline_gains: Mapping[str, Estimate] = field(repr=False)
    sampling: CellSampling | None = field(default=None, repr=False, kw_only=True)
    counted: CellCounts | None = field(default=None, repr=False, kw_only=True, metadata={"omit_none": True})
    unlabelled_flagged: float = field(default=0, repr=False, kw_only=True)
    unlabelled_passed: float = field(default=0, repr=False, kw_only=True)
    """Rows without an outcome are in none of the four cells, and in every metric that needs no outcomes."""
    capacity: CapacityUse | None = field(default=None, repr=False, kw_only=True, metadata={"omit_none": True})

    _cases: tuple[float, ...] = field(default=(), compare=False, repr=False, kw_only=True, metadata={"saved": False})
    """Where rows share ids, at least how many ids each cell holds, and then each side of those without an outcome."""

    def metric(self, name: str) -> Estimate:
        """Any cutoff metric, with its interval.

        Parameters
        ----------
        name : str
            A name or a synonym in any letter case, such as `"LR+"` or `"f0.5"`.

        Returns
        -------
        Estimate
            Undefined where the formula would divide by 0. From a weighted file without `sampling`, a metric that the
            file lacks has no interval.
        """
        sampling = self.sampling or CellSampling(Settings.confidence, Settings.beta)
        wanted = find_metric(name, sampling.beta)
        same = "f_beta" if wanted.label == find_metric("f_beta", sampling.beta).label else wanted.name
        return self.metrics.get(wanted.name) or self.metrics.get(same) or self._from_counts(wanted, sampling)

    def _from_counts(self, metric: Metric, sampling: CellSampling) -> Estimate:
        if metric.by_amount:
            return Estimate(None, reason="the saved file holds no amounts for it")
        counts = Counts(*np.array(self.cells, float))
        # The counts must give back a figure of the same sort that was measured on the rows.
        for name in ("accuracy",) if metric.needs_outcomes else ("approval_rate", "flagged"):
            if name in self.metrics and not np.isclose(float(self.metrics[name]), find_metric(name)(counts), 1e-9, 0):
                return Estimate(None, reason=self.metrics[name].reason or "the four counts do not settle it")
        if sampling.covariance is not None:
            return count_estimate(sampling.table(self.cells), metric, sampling.level)
        if (value := finite(metric(counts))) is None:
            return Estimate(None, reason=metric.undefined)
        return Estimate(value, reason="the saved file holds too little about the weights for an interval")

    def _with_rounded_amounts(self, grain: float, events: float, limits: Sequence[Limit] = ()) -> Self:
        """For a policy from which, with another, the amount of a few cases could be found by subtraction."""
        metrics = rounded_amounts(self.metrics, grain, events, limits)
        pairs = zip(limits, self.limits, strict=False)
        return replace(self, metrics=metrics, limits=tuple(replace(c, value=metrics[b.metric.name]) for b, c in pairs))

    @property
    def cells(self) -> tuple[float, float, float, float]:
        """`tp`, `fp`, `fn` and `tn`."""
        return self.tp, self.fp, self.fn, self.tn

    @property
    def real_counts(self) -> CellCounts:
        """`tp`, `fp`, `fn` and `tn` as the rows count them, with a `prevalence` or without."""
        return self.counted or CellCounts(*self.cells)

    @property
    def profit(self) -> Estimate:
        """What the decisions earned on these rows, in the payoff's money. Undefined without a payoff."""
        return self.metrics["profit"]

    @property
    def total(self) -> float:
        """The sum of the four counts."""
        return self.tp + self.fp + self.fn + self.tn

    @property
    def scored(self) -> float:
        """The rows with an outcome and those without."""
        return self.total + self.unlabelled_flagged + self.unlabelled_passed

    @property
    def known(self) -> bool:
        """False if it reaches into a range of scores with too few outcomes, so that only its decisions are counted."""
        return self.metrics["accuracy"].reason != UNSEEN

    @property
    def feasible(self) -> bool:
        """Whether it meets every limit."""
        return all(check.met for check in self.limits) and (self.capacity is None or self.capacity.met)

    @property
    def expected_profit(self) -> Estimate:
        """What the cutoff should earn on as many new rows."""
        return self.profit

"""What a model does at one cutoff: the four counts, and every metric with its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from cutline.core.amounts import amount_grain, amount_metrics, rounded_amounts
from cutline.core.arrays import ratio
from cutline.core.assurance import meets
from cutline.core.capacity import CapacityUse
from cutline.core.cell_sampling import CellSampling
from cutline.core.confusion_matrix import ConfusionMatrix, slopes
from cutline.core.estimate import Estimate, critical, finite, tidy, wilson
from cutline.core.frozen import FrozenMappings
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, UNSEEN, Counts, Metric, catalogue, find_metric
from cutline.core.metric_attributes import MetricAttributes
from cutline.core.privacy import too_few
from cutline.core.settings import Settings
from cutline.core.sums import typical_weight, variance
from cutline.core.valuation import Term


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
            return count_metrics(sampling.table(self.cells), [metric], sampling.level)[0]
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


def measure_policy(table: ConfusionMatrix, cutoff: Any, settings: Settings, optimism: float = 0.0) -> Policy:
    """The policy behind one table. `optimism` is how far choosing the cutoff on these rows overstates profit."""
    asked = [limit.metric for limit in settings.bounds] + [settings.objective or PROFIT]
    wanted = {
        metric.name: metric
        for metric in (*catalogue(settings.beta), *asked)
        if metric is not PROFIT and not metric.by_amount
    }
    unseen = Estimate(None, reason=UNSEEN)
    metrics = dict.fromkeys(wanted, unseen)
    for size in {4, len(table.parts)}:
        alike = [m for m in wanted.values() if len(table.parts_in(m)) == size and (table.known or not m.needs_outcomes)]
        found = count_metrics(table, alike, settings.confidence) if alike else []
        metrics |= {metric.name: estimate for metric, estimate in zip(alike, found, strict=True)}
    metrics |= amount_metrics(table, settings.confidence)
    if table.valuation.amount and too_few([part.cases for part in table.parts]):
        metrics = rounded_amounts(metrics, amount_grain(table.whole), table.whole.events.rows, settings.bounds)
    metrics["profit"], gains = Estimate(None, reason=PROFIT.undefined), {}
    if settings.payoff:
        metrics["profit"] = apparent_profit(table, settings.confidence)
        for name, flag in (("pass_everyone", False), ("flag_everyone", True)):
            gain, spread = over_baseline(table, flag)
            gains[name] = Estimate.normal(gain - optimism, spread + optimism**2, settings.confidence, against=0)
            if not (table.known and table.baseline_known(flag)):
                gains[name] = unseen
    checks = []
    for limit in settings.bounds:
        value = metrics[limit.metric.name]
        met = bool(limit.allows(limit.metric(table.counts)))
        sure = all(limit.allows(end) == met for end in value.interval)
        checks.append(LimitCheck(str(limit), value, meets(limit, table), sure))
    tp, fp, fn, tn = map(tidy, table.counts[:4])
    return Policy(
        cutoff=None if cutoff is None else finite(cutoff),
        tp=tp,
        fp=fp,
        fn=fn,
        tn=tn,
        metrics=metrics,
        limits=tuple(checks),
        baseline_gains=gains,
        sampling=CellSampling.of(table, settings),
        unlabelled_flagged=tidy(table.counts.unlabelled_flagged),
        unlabelled_passed=tidy(table.counts.unlabelled_passed),
        _cases=tuple(float(part.cases) for part in table.parts) if table.valuation.clustered else (),
    )


def apparent_profit(table: ConfusionMatrix, confidence: float) -> Estimate:
    return Estimate.normal(PROFIT(table.counts), table.variance(table.payoffs), confidence, undefined=UNSEEN)


def over_baseline(table: ConfusionMatrix, flag: bool) -> tuple[float, float]:
    """The gain over giving every row the same decision, and its variance."""
    parts = [
        (cell, [] if flagged == flag else [term.times(-1 if flag else 1) for term in cell.valuation.saved(cell.event)])
        for cell, flagged in zip(table.cells, (True, True, False, False), strict=True)
    ]
    return sum(cell.total(*terms) for cell, terms in parts), variance(parts)


def count_metrics(table: ConfusionMatrix, metrics: list[Metric], confidence: float) -> list[Estimate]:
    """Each metric with an interval made from its linearised variance. All must count the same parts of the table.

    A bounded metric gets Wilson's interval for the number of rows that would give that variance, which for a
    plain proportion is Wilson's own. An unbounded one gets the normal interval of its logarithm. An empty cell
    shows no variance, so the interval also reaches what z² rows in that cell would give, as Wilson's does.
    """
    counts, z = table.counts, critical(confidence)
    parts = table.parts_in(metrics[0])
    cells = np.array([part.weight for part in parts])
    trials = cells[:, None]
    if not cells.all():
        whole = table.whole
        pads = [typical_weight(whole.events if c.event == table.tp.event else whole.others, *parts) for c in parts]
        trials = np.hstack([trials, trials + z**2 * (table.valuation.rows_per_id or 1) * np.diag(pads)[:, cells == 0]])
    tried = np.array([metric(Counts(*np.insert(trials, 4, np.nan, axis=0))) for metric in metrics])
    values = tried[:, 0]
    floor, ceiling = np.array([metric.bounds for metric in metrics], float).T
    with np.errstate(all="ignore"):
        spread = table.variance(
            [Term(slope) for slope in np.array([slopes(m, counts)[: len(parts)] for m in metrics]).T]
        )
        width = ceiling - floor
        share = np.clip((values - floor) / width, 0, 1)
        bounded = wilson(share, ratio(share * (1 - share) * width**2, spread), confidence)
        reach = np.exp(z * np.sqrt(spread) / (values - floor))
        low = floor + np.where(np.isfinite(width), bounded[0] * width, (values - floor) / reach)
        high = floor + np.where(np.isfinite(width), bounded[1] * width, (values - floor) * reach)
        at_bound = (values <= floor) | (values >= ceiling)
        low = np.fmin(np.where(at_bound, values, low), np.fmin.reduce(tried, axis=1))
        high = np.fmax(np.where(at_bound, values, high), np.fmax.reduce(tried, axis=1))
    return [
        Estimate(value, finite(a), finite(b), finite(se)) if finite(value) is not None else Estimate(None, reason=why)
        for value, a, b, se, why in zip(
            values.tolist(), low, high, np.sqrt(spread), (m.undefined for m in metrics), strict=True
        )
    ]

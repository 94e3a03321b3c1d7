"""`bootstrap`: an interval for any metric."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from cutline import metrics
from cutline.analyses.ranking import formulas
from cutline.analyses.ranking.compute import DEGENERATE
from cutline.core.arrays import BLOCK, Floats, parallel, ratio
from cutline.core.clusters import ENOUGH_IDS, Ids
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.metric import Counts, find_metric
from cutline.core.parsing import keyword, unknown
from cutline.core.payoff import Payoff
from cutline.core.roc import RocCurve, RocSteps
from cutline.core.settings import Settings
from cutline.data.frames import columns_of
from cutline.data.ids import ids_of
from cutline.data.tallies import DecisionMetric, table_of, tally_of

MAX_RESAMPLES = 1_000_000
Draw = Callable[[np.random.Generator, int], Floats]
"""So many resampled values of a metric."""


def bootstrap(
    metric: Callable[..., float] | str,
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    id: ArrayLike | None = None,
    resamples: int = 1000,
    seed: int = 0,
    confidence: float = 0.95,
    **options: Any,
) -> Estimate:
    """How sure is a metric? Its value with a percentile interval.

    The ranking and cutoff metrics of `cutline.metrics` resample their tally, which is fast. Any other function is
    called on resampled rows.

    Parameters
    ----------
    metric : callable or str
        A function of outcomes and scores that returns one number, or the name of one in `cutline.metrics`.
    y_true, y_score : array-like
        The outcomes, and the scores or decisions that the metric takes.
    id : array-like, optional
        The borrower or patient of each row. Whole ids are then resampled, and any metric is called on their rows.
    resamples : int, default 1000
        From 2 to a million.
    seed, confidence
        As in `evaluate`.
    **options
        Keywords of the metric, such as `pos_label` and `sample_weight`.

    Returns
    -------
    Estimate
        Undefined if the metric is on these rows. Resamples without a value are left out, and counted in `reason`.

    Examples
    --------
    >>> import cutline as cl
    >>> found = cl.bootstrap(cl.metrics.ks, [0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], resamples=200)
    >>> found.low < found.value < found.high
    True
    """
    settings, _ = Settings.read({"score": "y_score", "seed": seed, "confidence": confidence})
    if not (isinstance(resamples, int | np.integer) and 2 <= resamples <= MAX_RESAMPLES):
        raise InputError(f"resamples must be a whole number from 2 to {MAX_RESAMPLES:,}.")
    if isinstance(metric, str):
        if not callable(getattr(metrics, keyword(metric), None)):
            raise unknown("metric", metric, dir(metrics))
        metric = cast(Callable[..., float], getattr(metrics, keyword(metric)))
    value = metric(y_true, y_score, **options)
    if isinstance(value, Estimate) or np.ndim(value):
        raise InputError("bootstrap takes a metric that returns one plain number.")
    value = float(value)
    if not math.isfinite(value):
        return Estimate(None, reason="the metric is undefined or infinite on these rows")
    ours = getattr(metric, "__module__", None) == metrics.roc_auc.__module__ and hasattr(formulas, metric.__name__)
    way = _of_table if isinstance(metric, DecisionMetric) else _of_steps if ours else _of_rows
    ids = _repeated(id, len(np.asarray(y_true)))
    draw, size = _of_rows(metric, y_true, y_score, options, ids) if ids else way(metric, y_true, y_score, options)
    batch = max(1, BLOCK // size)
    batches = [min(batch, resamples - done) for done in range(0, resamples, batch)]
    jobs = zip(np.random.default_rng(settings.seed).spawn(len(batches)), batches, strict=True)
    # A user's own function may not be safe on threads.
    drawn = np.concatenate(parallel(lambda job: draw(*job), jobs, size=size * resamples if ours else 0))
    found = _interval(value, drawn, settings.confidence)
    if ids and ids.total < ENOUGH_IDS and not found.reason:
        return replace(found, reason=f"with only {ids.total} ids the interval may be too narrow")
    return found


def _repeated(given: ArrayLike | None, rows: int) -> Ids | None:
    """The ids, if any repeats."""
    if given is None or (isinstance(given, str) and keyword(given) == "none"):
        return None
    ids = ids_of(replace(columns_of({"id": given}, ["id"], ["id"])["id"], title="id"))
    if ids.keys.size != rows:
        raise InputError(f"y_true has {rows:,} rows but id has {ids.keys.size:,}. Give an id for each row.")
    return ids if ids.total < rows else None


def _interval(value: float, drawn: Floats, confidence: float) -> Estimate:
    kept = drawn[np.isfinite(drawn)]
    if kept.size < 2:
        return Estimate(value, reason="the metric is undefined on the resamples")
    low, high = np.quantile(kept, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    if high - low <= 1e-12 * abs(value):
        return Estimate(value, value, value, 0.0, reason=DEGENERATE)
    lost = f"{drawn.size - kept.size} resamples without a value were left out" if kept.size < drawn.size else None
    return Estimate(value, low, high, float(kept.std(ddof=1)), reason=lost)


def _of_steps(metric: Any, y_true: ArrayLike, y_score: ArrayLike, options: dict[str, Any]) -> tuple[Draw, int]:
    """Give each step, and each run of other rows between two, a gamma weight with the right mean and variance."""
    roc = RocCurve(tally_of(y_true, y_score, options.pop("pos_label", None), options.pop("sample_weight", None)))
    steps, squares = roc.steps, roc.squares
    formula = partial(getattr(formulas, metric.__name__), **formulas.read_options(options))
    events, others = _gammas(steps.events, squares.events), _gammas(steps.runs, squares.runs)

    def draw(rng: np.random.Generator, count: int) -> Floats:
        running = others(rng, count).cumsum(axis=1)
        if steps.has_ties:  # the runs take turns: below a step, then tied with it
            below, through = running[:, :-1:2], running[:, 1::2]
        else:
            below = through = running[:, :-1]
        drawn = RocSteps(events=events(rng, count), below=below, through=through, others=running[:, -1])
        if formula.func not in formulas.ON_THE_HULL:
            return formula(drawn)
        return np.array([formula(drawn[n]) for n in range(count)])

    return draw, steps.runs.size


def _gammas(weights: Floats, squares: Floats) -> Callable[[np.random.Generator, int], Floats]:
    held = (weights > 0) & (squares > 0)
    shape, scale = np.where(held, ratio(weights**2, squares), 0).round(6), np.where(held, ratio(squares, weights), 0)
    if (shape == 1).all():
        return lambda rng, count: rng.standard_exponential((count, shape.size)) * scale
    return lambda rng, count: rng.standard_gamma(shape, (count, shape.size)) * scale


def _of_table(metric: Any, y_true: ArrayLike, y_pred: ArrayLike, options: dict[str, Any]) -> tuple[Draw, int]:
    table = table_of(y_true, y_pred, options.get("pos_label"), options.get("sample_weight"))
    weights, squares = np.array([(cell.weight, cell.squared_weight) for cell in table.cells]).T
    cells = _gammas(weights, squares)

    def draw(rng: np.random.Generator, count: int) -> Floats:
        drawn = cells(rng, count).T
        return find_metric(metric.name)(Counts(*(drawn * weights.sum() / drawn.sum(axis=0))))

    return draw, 4


def _of_rows(
    metric: Any, y_true: ArrayLike, y_score: ArrayLike, options: dict[str, Any], ids: Ids | None = None
) -> tuple[Draw, int]:
    truth, score = np.ravel(y_true), np.ravel(y_score) if np.size(y_score) == np.size(y_true) else np.asarray(y_score)
    if metric is metrics.profit and isinstance(payoff := options["payoff"], Payoff):  # its arrays ride with the rows
        options = {**options, **payoff.arrays, "payoff": replace(payoff, arrays={})}
    riding = {key: np.ravel(v) for key, v in options.items() if np.shape(v)[:1] == truth.shape}
    columns = [
        column.astype(str) if column.dtype == object else column
        for column in (*riding.values(), *np.atleast_2d(score.T))
    ]
    labels, event = np.unique(truth, return_inverse=True)
    if options.get("pos_label") is not None:
        event = truth == options["pos_label"]
        if set(score.ravel().tolist()) <= set(labels.tolist()):  # decisions, coded like the outcomes
            columns[-1] = score == options["pos_label"]
    order = np.lexsort([event, *columns])  # so that the order in which rows came cannot matter
    starts = np.arange(order.size + 1)
    if ids:
        blank = np.zeros(order.size, bool) if ids.blank is None else ids.blank
        order = order[np.lexsort([np.where(blank, 0, ids.keys)[order], blank[order]])]
        keys = ids.keys[order]
        starts = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]) | blank[order][1:], True])

    def one(rng: np.random.Generator) -> float:
        rows = rng.integers(starts.size - 1, size=starts.size - 1)
        if ids:
            lengths = starts[rows + 1] - starts[rows]
            rows = np.arange(lengths.sum()) + (starts[rows + 1] - lengths.cumsum()).repeat(lengths)
        rows = order[rows]
        if labels.size > 1 and (event[rows] == event[rows[0]]).all():
            return math.nan
        return metric(truth[rows], score[rows], **(options | {key: column[rows] for key, column in riding.items()}))

    return lambda rng, count: np.array([one(rng) for _ in range(count)]), order.size

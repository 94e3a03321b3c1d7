"""The other tools' entries for each job. Each gets its input in the form it prefers, built before timing.

Left out: fastroc (approximates the AUC on a grid), fastmetrics (hard labels only) and rocauc-comparison
(0.1.1 fails on NumPy 2.4).
"""

import os
from typing import Any

import dcurves
import empulse.metrics
import MLstatkit
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import rapidstats
import scors
import sklearn.metrics
from model_diagnostics.scoring import SquaredError, decompose

from benchmarks.data import CUTOFF, THRESHOLDS, Sample
from benchmarks.timing import Entry

RESAMPLING_NOISE = 3e-3  # between the ends of two intervals from 1,000 resamples each


def auc(data: Sample) -> list[Entry]:
    y, s, w = data.outcome, data.score, data.weight
    series = [None if column is None else pl.Series(column) for column in (y, s, w)]
    entries = [
        Entry("rapidstats", lambda: rapidstats.metrics.roc_auc(*series)),
        Entry("scors", lambda: scors.roc_auc(y, s, weights=w)),
        *sklearn_auc(data),
    ]
    if w is None:  # polars-ds takes no weights
        frame, query = _polars_ds_frame(data), polars_ds.query_roc_auc("y", "s")
        entries.append(Entry("polars-ds", lambda: frame.select(query), pl.DataFrame.item))
    return entries


def sklearn_auc(data: Sample) -> list[Entry]:
    y, s, w = data.outcome, data.score, data.weight
    return [Entry("scikit-learn", lambda: sklearn.metrics.roc_auc_score(y, s, sample_weight=w))]


def best_profit(data: Sample, amounts: bool = False) -> list[Entry]:
    """The usual callback is the AUC, so that is what is timed. The answer is read off scikit-learn's ROC curve."""
    y, s, amount = data.outcome, data.score, data.amount if amounts else np.ones(data.score.size)

    def answer(_: float) -> float:
        fpr, tpr, _thresholds = sklearn.metrics.roc_curve(y, s, sample_weight=amount)
        return np.max((1 - fpr) * amount[~y].sum() - 10 * (1 - tpr) * amount[y].sum())

    return [Entry("scikit-learn", lambda: sklearn.metrics.roc_auc_score(y, s), answer)]


def sklearn_two_aucs(data: Sample) -> list[Entry]:
    y, scores = data.outcome, (data.score, data.challenger)
    return [Entry("scikit-learn", lambda: [sklearn.metrics.roc_auc_score(y, s) for s in scores])]


def counts(data: Sample) -> list[Entry]:
    y, s = pl.Series(data.outcome), pl.Series(data.score)
    frame, query = _polars_ds_frame(data), polars_ds.query_tpr_fpr("y", "s")

    def from_rates(found: pl.DataFrame) -> Any:
        rates = found.to_series().struct.unnest().reverse()[1:]
        return rates["tpr"] * y.sum(), rates["fpr"] * (~y).sum()

    return [
        Entry(
            "scikit-learn",
            lambda: sklearn.metrics.confusion_matrix_at_thresholds(data.outcome, data.score),
            lambda found: (found[3], found[1]),  # of tn, fp, fn, tp, thresholds
        ),
        Entry(
            "rapidstats",
            lambda: rapidstats.metrics.confusion_matrix_at_thresholds(y, s, metrics=["tp", "fp", "fn", "tn"]),
            lambda found: [found.filter(metric=cell)["value"] for cell in ("tp", "fp")],
        ),
        Entry("polars-ds", lambda: frame.select(query), from_rates),
    ]


def bootstrap(data: Sample) -> list[Entry]:
    y, s = pl.Series(data.outcome), pl.Series(data.score)
    # Poisson is its faster sampler, and chunks bound its memory.
    resampler = rapidstats.Bootstrap(iterations=1000, sampling_method="poisson", seed=0, chunksize=100)
    return [
        Entry("rapidstats", lambda: resampler.roc_auc(y, s), lambda found: found[::2], RESAMPLING_NOISE),
        Entry(
            "MLstatkit",
            lambda: MLstatkit.Bootstrapping(data.outcome, data.score, "roc_auc", n_bootstraps=1000),
            lambda found: found[1:],
            RESAMPLING_NOISE,
        ),
    ]


def delong(data: Sample) -> list[Entry]:
    columns = data.outcome.astype(int), data.score, data.challenger
    return [Entry("MLstatkit", lambda: MLstatkit.Delong_test(*columns), lambda found: found[1], 1e-6)]


def brier(data: Sample) -> list[Entry]:
    y = data.outcome.astype(float)
    return [
        Entry(
            "model-diagnostics",
            lambda: decompose(y, data.score, scoring_function=SquaredError()),
            lambda found: found.select("score", "miscalibration", "discrimination", "uncertainty").row(0),
        )
    ]


def emp(data: Sample) -> list[Entry]:
    y = data.outcome.astype(int)
    return [Entry("empulse", lambda: empulse.metrics.empcs_score(y, data.score))]


def net_benefit(data: Sample) -> list[Entry]:
    frame, thresholds = pd.DataFrame({"y": data.outcome, "s": data.score}), THRESHOLDS.tolist()
    return [
        Entry(
            "dcurves",
            lambda: dcurves.dca(frame, outcome="y", modelnames=["s"], thresholds=thresholds),
            lambda found: found.loc[found["model"] == "s", "net_benefit"],
        )
    ]


def forecast(data: Sample) -> list[Entry]:
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"  # or it would report each call to its makers
    import nannyml

    new = pd.DataFrame({"score": data.challenger, "flag": (data.challenger >= CUTOFF).astype(int)})
    baseline = pd.DataFrame({"score": data.score, "flag": (data.score >= CUTOFF).astype(int), "bad": data.outcome * 1})
    columns = {"y_pred_proba": "score", "y_pred": "flag", "y_true": "bad"}

    def call() -> Any:
        estimator = nannyml.CBPE(["confusion_matrix"], problem_type="classification_binary", chunk_number=1, **columns)
        return estimator.fit(baseline).estimate(new)

    def bad_rate(found: Any) -> float:
        table = found.filter(period="analysis").to_df()
        missed, cleared = (table[cell, "value"].sum() for cell in ("false_negative", "true_negative"))
        return missed / (missed + cleared)

    return [Entry("nannyml", call, bad_rate, tolerance=0.02)]


def _polars_ds_frame(data: Sample) -> pl.DataFrame:
    return pl.DataFrame({"y": data.outcome.astype(np.uint32), "s": data.score})

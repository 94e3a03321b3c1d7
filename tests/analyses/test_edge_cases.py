"""Small inputs that other tools get wrong, with answers worked out in exact fractions."""

import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import shared, slow
from helpers.checks import near

import cutline as cl
from cutline import metrics
from cutline.analyses.calibration.reliability import binned, calibration_errors
from cutline.analyses.stability.compute import distribution

CASES = json.loads((shared.folder("cases") / "edge_cases.json").read_text())
WARNINGS = {
    "hard-labels-as-score": ["two values", "decisions"],
    "scorecard-points": ["below 0.5", "higher_is_safer"],
    "pd-0-defaulted": ["1 event has probability exactly 0"],
    "delong-perfect": ["degenerate"],
    "bootstrap-two-events": ["degenerate"],
    "psi-empty-bin": ["0.6 and over", "empty"],
}


def cases(wanted):
    return pytest.mark.parametrize("case", list(filter(wanted, CASES)), ids=lambda case: case["id"])


def column(case, key):
    values = [float(v) if v in ("nan", "inf", "-inf") else v for v in case[key]]
    if f"{key}_index" in case:
        return pd.Series(values, case[f"{key}_index"])
    values = np.array(values, case.get("dtype", {}).get(key))
    return values.repeat(case["repeat"]) if "repeat" in case else values


def evaluated(case):
    return cl.evaluate(
        outcome=column(case, "outcome"),
        score={key: column(case, key) for key in ("score", "score_b") if key in case},
        weight=column(case, "weight") if "weight" in case else None,
        by={"part": case["partition"]} if "partition" in case else None,
        event=case.get("event"),
        cutoff=case.get("threshold"),
        payoff=case.get("payoff"),
    )


def edges(case, model):
    if "calibration_edges" in case:
        return np.array(case["calibration_edges"])
    return model.tally.quantile_edges(np.arange(1, case["quantile_bins"]) * 100 // case["quantile_bins"])


def figure(key, case, result):
    model, arrays = result["score"], (case["outcome"], case["score"])
    if key in slow.CELLS:
        return getattr(model.policy, key)
    if key in slow.METRICS and "threshold" in case:
        return getattr(model.policy, key).value
    if hasattr(model.ranking, key):
        return getattr(model.ranking, key).value
    if key in ("brier", "log_loss"):
        found = model.calibration and getattr(model.calibration, key)
        return "inf" if found and "infinite" in (found.reason or "") else found and found.value
    return {
        "delong_variance": lambda: model.ranking.roc_auc.se and model.ranking.roc_auc.se**2,
        "auc_difference": lambda: -result.comparisons[0].roc_auc_gain.value,
        "difference_variance": lambda: result.comparisons[0].roc_auc_gain.se ** 2,
        "delong_p": lambda: result.comparisons[0].roc_auc_gain.p_value,
        "distinct_thresholds": lambda: result.table("cutoffs")["cutoff"].count(),
        "bin_counts": lambda: [found.rows for found in binned(model.tally, edges(case, model), 0.95)],
        "ece": lambda: calibration_errors([model.tally], [edges(case, model)])[0],
        "bootstrap_auc_low": lambda: cl.bootstrap(metrics.roc_auc, *arrays).low,
        "bootstrap_auc_high": lambda: cl.bootstrap(metrics.roc_auc, *arrays).high,
        "best_profit": lambda: model.best.profit.value,
        "best_thresholds": lambda: "inf" if model.best.cutoff is None else model.best.cutoff,
        "net_benefit": lambda: (
            None if math.isnan(v := metrics.net_benefit(*arrays, thresholds=case["threshold"])) else v
        ),
        "capture": lambda: model.deciles[round(10 * case["top_share"]) - 1].cumulative_capture,
        "lift": lambda: model.deciles[round(10 * case["top_share"]) - 1].cumulative_lift,
    }[key]()


def assert_warned(case, result):
    text = " ".join(f"{finding.message} {finding.advice}" for finding in result.findings)
    for words in WARNINGS[case["id"]] if "warn" in case else ():
        assert words in text


@cases(lambda case: "refuse" not in case["expect"] and "reference_score" not in case)
def test_figures(case):
    result = evaluated(case)
    for key, expected in case["expect"].items():
        expected = expected[0] if key == "best_thresholds" else expected
        assert figure(key, case, result) == near(expected, 1e-14), key
    assert_warned(case, result)


@cases(lambda case: "refuse" in case["expect"])
def test_refusals_reach_both_fronts(case):
    with pytest.raises(cl.InputError):
        evaluated(case)
    weight = column(case, "weight") if "weight" in case else None
    with pytest.raises(cl.InputError):
        metrics.roc_auc(column(case, "outcome"), column(case, "score"), case.get("event"), weight)


@cases(lambda case: "reference_score" in case)
def test_stability(case):
    before, expected = column(case, "reference_score"), case["expect"]
    baseline = cl.evaluate(outcome=np.arange(before.size) % 2, score=before, missing="drop")
    if "quantile_bins" not in case:
        frozen = distribution(baseline["score"].tally, np.isnan(before).sum(), tuple(case["edges"]))
        baseline = replace(baseline, models={"score": replace(baseline["score"], distribution=frozen)})
    result = cl.monitor(score=column(case, "score"), baseline=baseline)
    drift = result.drift["score"]
    assert list(drift.baseline.edges) == case["edges"]
    for found, key in ((drift.baseline, "reference_counts"), (drift.stability.distribution, "counts")):
        assert list(found.counts) == [*expected[key], 0][: len(found.counts)]
    smoothed = slow.psi(*(np.add(expected[key], 0.5) for key in ("reference_counts", "counts")))
    assert drift.stability.psi == near(expected.get("psi", smoothed))
    assert_warned(case, result)

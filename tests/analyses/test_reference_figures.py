"""Four public data sets, against the figures that established R and Python packages give for them."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from helpers import shared, slow
from helpers.checks import counts, ends, near

import cutline as cl
from cutline import metrics

FOLDER = shared.folder("reference")
NAMES = ("taiwan_credit", "german_credit", "sba_loans", "asah")
REFERENCE = {name: json.loads((FOLDER / f"{name}.reference.json").read_text()) for name in NAMES}
PAYOFFS = {
    "payoff_fixed": "fn=-50,tn=5",
    "payoff_per_loan": "fn=-0.6*{0},tn=0.1*{0}",
    "payoff_published_cost_matrix": "fn=-5,fp=-1",
}


def scores_with(block):
    found = [(n, s, figures) for n in NAMES for s, figures in REFERENCE[n]["scores"].items() if block in figures]
    return pytest.mark.parametrize(("name", "score", "expected"), found, ids=[f"{n}-{s}" for n, s, _ in found])


def safer(name, score):
    return REFERENCE[name]["scores"].get(score, {}).get("kind") == "higher_is_safer"


@cache
def table(name):
    return pl.read_csv(FOLDER / f"{name}.csv", infer_schema_length=None)


def arrays(name, score):
    about = REFERENCE[name]
    event = table(name)[about["label_column"]] == about["event_value"]
    return event.to_numpy(), table(name)[score].to_numpy() * (-1 if safer(name, score) else 1)


def run(name, scores, data=None, **settings):
    return cl.evaluate(
        FOLDER / f"{name}.csv" if data is None else data,
        outcome=REFERENCE[name]["label_column"],
        event=REFERENCE[name]["event_value"],
        score=scores,
        higher_is_safer=[score for score in scores if safer(name, score)],
        **settings,
    )


@cache
def whole(name, payoff="payoff_fixed"):
    scores = REFERENCE[name]["scores"]
    # The reference flags whole-number points up to its threshold, so the same split is one point higher.
    cutoff = {s: [float(t) + safer(name, s) for t in figures["at_threshold"]] for s, figures in scores.items()}
    return run(name, list(scores), cutoff=cutoff, payoff=PAYOFFS[payoff].format(REFERENCE[name]["amount_column"]))


def assert_auc(auc, expected):
    assert [auc.value, *ends(auc)] == near([expected[key] for key in ("auc", "ci95_low", "ci95_high")])
    assert auc.se**2 == pytest.approx(expected["delong_variance"], rel=1e-9)


@scores_with("at_threshold")
def test_confusion_and_wilson(name, score, expected):
    assert (whole(name).rows, whole(name).events) == (REFERENCE[name]["rows"], REFERENCE[name]["events"])
    for policy, at in zip(whole(name)[score].at_cutoffs, expected["at_threshold"].values(), strict=True):
        assert counts(policy) == tuple(at["confusion"][cell] for cell in slow.CELLS)
        for metric in at["confusion"].keys() & set(slow.METRICS):
            assert getattr(policy, metric).value == near(at["confusion"][metric]), metric
        for metric in at["wilson95"].keys() & set(slow.METRICS):
            interval = at["wilson95"][metric] or [None, None]
            assert ends(getattr(policy, metric)) == list(map(near, interval)), metric


@scores_with("auc")
def test_ranking(name, score, expected):
    ranking = whole(name)[score].ranking
    assert_auc(ranking.roc_auc, expected["auc"])
    assert ranking.gini.value == near(expected["auc"]["gini"])
    assert ranking.ks.value == near(expected["ks"]["value"])
    assert ranking.average_precision.value == near(expected["average_precision"]["value"])
    assert ranking.partial_auc.value == near(expected["partial_auc"]["fpr_0_to_0.1"]["mcclish"])
    assert ranking.h_measure.value == near(expected["h_measure"]["default_severity"])
    assert metrics.h_measure(*arrays(name, score), severity_ratio=1) == near(expected["h_measure"]["beta_2_2"])
    assert whole(name).table("roc", score).height == expected["distinct_values"] + 1


@scores_with("partial_auc")
def test_partial_auc(name, score, expected):
    regions = {"fpr_0_to_0.1": {}, "fpr_0_to_0.2": {"max_fpr": 0.2}, "recall_0.9_to_1": {"min_recall": 0.9}}
    for key, region in regions.items():
        for scale in ("raw", "mcclish"):
            found = metrics.partial_auc(*arrays(name, score), **region, standardize=scale != "raw")
            assert found == near(expected["partial_auc"][key][scale])


@scores_with("emp_credit_scoring")
def test_emp(name, score, expected):
    assert whole(name)[score].ranking.emp.value == near(expected["emp_credit_scoring"]["emp"])


@scores_with("calibration")
def test_calibration(name, score, expected):
    found, fits, test = whole(name)[score].calibration, expected["calibration"], expected["hosmer_lemeshow"]
    for ours in ("brier", "log_loss", "observed_over_expected"):
        assert getattr(found, ours).value == near(expected["proper_scores"][ours])
    assert found.predicted.value == near(expected["proper_scores"]["mean_probability"])
    for fit, key in ((found.intercept, "intercept_slope_fixed_at_1"), (found.slope, "slope")):
        assert [fit.value, fit.se] == near([fits[key], fits[f"{key}_se"]], 1e-6)
    parts = found.miscalibration.value, found.discrimination.value, found.uncertainty.value
    assert parts == near([expected["corp_brier"][key] for key in ("mcb", "dsc", "unc")])
    assert [found.hosmer_lemeshow.value, found.hosmer_lemeshow.p_value] == near(
        [test["statistic"], test["p_df_groups"]]
    )


@scores_with("net_benefit")
def test_net_benefit(name, score, expected):
    thresholds, model, everyone = (expected["net_benefit"][key] for key in ("thresholds", "model", "treat_all"))
    assert metrics.net_benefit(*arrays(name, score), thresholds=thresholds) == near(model)
    curve = whole(name).table("decision_curve", score).filter(pl.col("threshold").is_in(thresholds))
    assert curve["net_benefit"].to_list() == near(model)
    assert curve["flag_everyone"].to_list() == near(everyone)


@scores_with("weighted_by_amount")
def test_weighted(name, score, expected):
    weight, expected = table(name)[REFERENCE[name]["amount_column"]], expected["weighted_by_amount"]
    functions = {"auc": metrics.roc_auc, "average_precision": metrics.average_precision, "brier": metrics.brier}
    for key in functions.keys() & expected.keys():
        assert functions[key](*arrays(name, score), sample_weight=weight) == near(expected[key])


@pytest.mark.parametrize(
    ("name", "payoff"), [(n, p) for n in NAMES for p in PAYOFFS if p in next(iter(REFERENCE[n]["scores"].values()))]
)
def test_payoffs(name, payoff):
    result = whole(name, payoff)
    assert result.baselines.keys() == {"pass_everyone", "flag_everyone"}
    for score, figures in REFERENCE[name]["scores"].items():
        model, expected = result[score], figures[payoff]
        assert model.best.cutoff == expected["riskiest_approved_score" if safer(name, score) else "best_threshold"]
        assert model.best.profit.value == near(expected["best_profit"])
        assert model.best.flagged.value == expected["n_rejected"]
        assert result.baselines["pass_everyone"].profit.value == near(expected["profit_approve_all"])
        assert result.baselines["flag_everyone"].profit.value == near(expected["profit_reject_all"])
        if figures["kind"] == "probability":
            assert result.break_even == near(expected["break_even_probability"])
            assert model.face_value.profit.value == near(expected["profit_at_break_even"])
            assert {str(p.cutoff): p.profit.value for p in model.at_cutoffs} == near(expected["profit_at_threshold"])


@pytest.mark.parametrize("name", NAMES)
def test_paired_delong(name):
    compared = {(c.champion, c.challenger): c.roc_auc_gain for c in whole(name).comparisons}
    for pair, expected in REFERENCE[name]["delong_paired"].items():
        first, second = pair.split(" - ")
        direct = metrics.roc_auc_gain(*arrays(name, first), arrays(name, second)[1])
        for gain in (direct, compared.get((first, second), direct)):
            assert [-gain.value, -gain.high, -gain.low, -gain.value / gain.se, gain.p_value] == near(
                [expected[key] for key in ("auc_difference", "ci95_low", "ci95_high", "z", "p_two_sided")]
            )


@pytest.mark.parametrize(("name", "key"), [(n, k) for n in NAMES for k in REFERENCE[n] if "grade_backtest" in k])
def test_grades(name, key):
    data = table(name).filter(sample="monitoring") if "monitoring" in key else None
    grades, expected = run(name, ["pd_grade"], data, grade="grade")["pd_grade"].grades, REFERENCE[name][key]["grades"]
    assert [grade.grade for grade in grades] == list(expected)
    for g, theirs in zip(grades, expected.values(), strict=True):
        assert [g.rows, g.events, g.predicted, g.observed.value, g.binomial_p, g.jeffreys_p] == pytest.approx(
            [theirs[k] for k in ("n", "defaults", "pd", "default_rate", "binomial_p", "jeffreys_p")], rel=1e-9, abs=0
        )


@pytest.mark.parametrize(("name", "column"), [(n, column) for n in NAMES for column in REFERENCE[n]["segments"]])
def test_segments(name, column):
    split = {"date": "approval_date", "period": "year"} if column == "year" else {"by": column}
    (groups,) = run(name, list(REFERENCE[name]["scores"]), **split).segments.values()
    expected = REFERENCE[name]["segments"][column]["groups"]
    if tiny := [label for label, theirs in expected.items() if theirs["n"] < 5]:
        (pool,) = (group for group in groups if group.group.endswith("(other)"))
        pooled = {*tiny, pool.group.removesuffix(" + (other)")} & expected.keys()
        assert pool.rows == sum(expected[label]["n"] for label in pooled)
        groups = [group for group in groups if group is not pool]
        expected = {label: theirs for label, theirs in expected.items() if label not in pooled}
    assert [group.group for group in groups] == list(expected)
    for group, theirs in zip(groups, expected.values(), strict=True):
        assert (group.rows, group.events) == (theirs["n"], theirs["events"])
        for score, model in group.models.items():
            if theirs[score]["auc"] is None:
                assert model.ranking.roc_auc.low is None
            elif theirs[score]["delong_variance"] == 0:
                assert (model.ranking.roc_auc.value, model.ranking.roc_auc.se) == (theirs[score]["auc"], 0)
            else:
                assert_auc(model.ranking.roc_auc, theirs[score])
            if "brier" in theirs[score]:
                own = model.calibration
                assert [own.predicted.value, own.brier.value, own.observed_over_expected.p_value] == near(
                    [theirs[score][key] for key in ("mean_probability", "brier", "jeffreys_p")]
                )


def test_stability_of_grades():
    before, after = (table("sba_loans").filter(sample=sample) for sample in ("development", "monitoring"))
    drift = cl.monitor(after, baseline=run("sba_loans", ["pd_grade"], before)).drift["pd_grade"]
    assert np.count_nonzero(drift.baseline.counts) == before["grade"].n_unique()
    assert drift.stability.psi == near(REFERENCE["sba_loans"]["psi_grade_development_to_monitoring"]["value"])

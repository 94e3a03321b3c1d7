"""Every engine against the result of the same rows in memory."""

import logging
import pickle
import re

import numpy as np
import polars as pl
import pytest
from helpers.checks import differences, leaves, near, prose

import cutline as cl

LENDING = "lending(exposure=amount,margin=12%,lgd=60%)"
FRAUD = "fraud(amount=amount,review_cost=150)"
ABOUT_THE_RUN = "^/engine/|^/methods/engine|fingerprint"
EXACT = (
    r"^/(rows|events|weight|event_rate|origin|recommended)|^/baselines/.*/value|/at_cutoffs/|/decision_curve/|/score_range"
    r"|/(best|nearest)/(cutoff|tp|fp|fn|tn|profit/.*|recall/.*)$|/calibration/(brier|log_loss|predicted|observed)"
    r"|/grades/|/swap_sets/0/|/face_value/(profit|expected_loss)|/per_case/(flagged|profit)|/impossible"
    r"|^/segments/[^/]*/\d+/(group|rows|events|weight|models/[^/]*/(profit_gain|approval_ratio))"
)


def both(lazy, table, parts=2, **settings):
    settings = {"outcome": "y"} | settings
    return cl.evaluate(lazy(table, parts), **settings), cl.evaluate(table, **settings)


def assert_agree(found, wanted):
    """Exact figures to rounding, blurred ones within their stated bounds, and the rest far within their noise."""
    assert differences(found, wanted, only=EXACT) == []
    assert found.engine.unproven == ()
    pairs = list(zip(found.models.values(), wanted.models.values(), strict=True))
    for column, groups in wanted.segments.items():
        for ours, theirs in zip(found.segments[column], groups, strict=True):
            pairs += zip(ours.models.values(), theirs.models.values(), strict=True)
    for ours, theirs in pairs:
        figures = [vars(each.ranking) | (vars(each.calibration) if each.calibration else {}) for each in (ours, theirs)]
        for name in (*vars(theirs.ranking), *["miscalibration", "discrimination"] * bool(theirs.calibration)):
            bound = getattr(ours.error_bounds, name, 0)
            assert abs(figures[0][name].value - figures[1][name].value) <= bound + 1e-12, name
        assert ours.ranking.roc_auc.se == pytest.approx(theirs.ranking.roc_auc.se, rel=1e-3)
        for name in ("intercept", "slope") if theirs.calibration else ():
            assert abs(figures[0][name].value - figures[1][name].value) < 1e-3 * figures[1][name].se
    for name, model in found.models.items():
        assert getattr(model.error_bounds, "roc_auc", 0) <= 1e-4
        if model.best and found.settings.payoff:
            honest = wanted[name].best.honest_profit
            assert abs(model.best.honest_profit.value - honest.value) < 0.1 * honest.se
    for ours, theirs in zip(found.comparisons, wanted.comparisons, strict=True):
        assert ours.verdict == theirs.verdict
        assert ours.roc_auc_gain.se == pytest.approx(theirs.roc_auc_gain.se, rel=1e-3, abs=1e-6)
        assert ours.roc_auc_gain.low <= theirs.roc_auc_gain.low + 1e-6


def test_the_whole_evaluation(lazy, loans, engine, tmp_path):
    found, wanted = both(
        lazy,
        loans,
        score=["old", "new"],
        payoff=LENDING,
        limits="approval_rate>=70%",
        cutoff=[0.1, 0.123456789],
        grade="rating",
        by=["region", "income"],
        date="day",
    )
    assert_agree(found, wanted)
    assert wanted.engine is None
    assert found.engine.name == engine
    assert 0 < found["new"].error_bounds.roc_auc < 1e-4
    assert f"Computed on {engine}: counts, money and the best cutoff are exact" in prose(str(found))
    assert f"Computed on {engine}" in found.to_html()
    assert f"in {found.engine.passes} passes" in found.methods["engine"]
    for ours, theirs in zip(found.periods, wanted.periods, strict=True):
        assert ours.models["new"].stability.psi == pytest.approx(theirs.models["new"].stability.psi, abs=1e-4)
    assert pickle.loads(pickle.dumps(found)).table("roc").equals(found.table("roc"))
    (path := tmp_path / "saved.json").write_text(found.to_json())
    assert cl.load(path).to_dict() == found.to_dict()


def test_weights_counts_prevalence_and_rows_that_differ_in_break_even(lazy, loans):
    table = loans.with_columns(old=pl.when(pl.col("w") > 0.6).then("old"))
    given = {"weight": "w", "count": "n", "prevalence": 0.1, "missing": "drop", "grade_edges": [0.05, 0.2]}
    found, wanted = both(lazy, table, score=["old", "new"], payoff=FRAUD, **given)
    assert found.origin.dropped > 0
    assert found["new"].per_case
    assert_agree(found, wanted)


def test_few_distinct_scores_are_exact_throughout(lazy, loans):
    close = pl.col("new").round(1) + pl.col("rating") * 1e-13  # five values inside each first bucket
    table = loans.with_columns(pl.col("old").round(2), new=close.clip(0, 1), y=pl.format("{}", pl.col("y") == 1))
    given = {"payoff": FRAUD, "date": "day", "follow_up": "cost=5,sensitivity=0.9,specificity=0.8"}
    found, wanted = both(lazy, table, score=["old", "new"], **given)
    assert differences(found, wanted, but=ABOUT_THE_RUN, tolerance=1e-6) == []
    assert found.table("roc").equals(wanted.table("roc"))
    assert "exactly" in str(found)


def test_scores_of_every_shape(lazy, loans):
    logit = (pl.col("new") / (1 - pl.col("new"))).log()
    shapes = {
        "single": pl.col("new").cast(pl.Float32),
        "repaid": (1 - pl.col("old")).cast(pl.Float32),
        "points": 600 - 40 * logit,
        "margin": logit,
        "bunched": 0.5 + 1e-9 * logit,
        "outlying": pl.when(pl.col("w") < 0.501).then(1e12).otherwise(3 + 1e-7 * logit),
        "certain": ((pl.col("old") - 0.02) * 1.3).clip(0, 1),
    }
    given = {"higher_is_safer": ["repaid", "points"], "cutoff": {"single": 0.7, "repaid": [0.7, 0.9], "points": 650}}
    given["no_score"] = "outlying=none"
    found, wanted = both(lazy, loans.with_columns(**shapes), score=list(shapes), payoff="fn=-5,tn=1", **given)
    assert_agree(found, wanted)
    assert found["certain"].calibration.log_loss.value is None


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
@pytest.mark.parametrize(
    "goal",
    [
        {"maximize": "f1"},
        {"maximize": "recall", "limits": "flagged<=777"},
        {"payoff": "fn=-min(amount,2000)/w,tn=max(0.1*amount,50)", "limits": ["bad_rate<=5%", "approval_rate>=90%"]},
    ],
    ids=str,
)
def test_other_goals(lazy, loans, goal):
    assert_agree(*both(lazy, loans, score="new", **goal))


def test_partitions_and_row_order_change_nothing(lazy, loans):
    given = {"outcome": "y", "score": "new", "payoff": "fn=-6,tn=1"}
    one = cl.evaluate(loans.lazy(), **given)
    many = cl.evaluate(lazy(loans.sort("new"), parts=7), **given)
    assert differences(many, one, but="engine", tolerance=1e-8) == []


@pytest.mark.parametrize("outcomes", [True, False])
def test_monitoring(lazy, loans, engine, outcomes):
    baseline = cl.evaluate(loans[:30_000], outcome="y", score="new", payoff=LENDING)
    later = loans[30_000:].with_columns(new=pl.when(pl.col("w") > 0.55).then(pl.col("new") ** 0.7))
    later = later if outcomes else later.drop("y", "amount")
    found, wanted = cl.monitor(lazy(later), baseline=baseline), cl.monitor(later, baseline=baseline)
    assert found.engine.name == engine
    assert found.alarm
    assert found.methods["engine"].startswith(f"{engine} reduced the rows")
    assert differences(found, wanted, only=r"^/(drift|origin|rows|events|verdict)|^/checks/\d+/alarm") == []
    assert differences(found, wanted, only=r"^/checks/\d+/current", tolerance=1e-4) == []


@pytest.mark.parametrize("engine", ["Polars"])
def test_passes_do_not_grow_with_groups_or_models(lazy, loans, caplog):
    table = loans[:20_000].with_columns(
        pl.col("old", "new").round(2), third=pl.col("old").round(1), many=pl.col("amount").cast(int).mod(30).cast(str)
    )
    few = cl.evaluate(lazy(table), outcome="y", score=["old", "new"], payoff=FRAUD, by="region")
    with caplog.at_level(logging.INFO, "cutline"):
        more = cl.evaluate(lazy(table), outcome="y", score=["old", "new", "third"], payoff=FRAUD, by="many")
    assert more.engine.passes == few.engine.passes == 8
    assert re.findall(r"\(Polars, pass (\d+)\)", caplog.text) == list("12345678")


@pytest.mark.parametrize("engine", ["Polars"])
def test_a_mere_rescaling_is_not_called_better(lazy, loans):
    found, _ = both(lazy, loans.with_columns(cubed=pl.col("new") ** 3), score=["new", "cubed"])
    (comparison,) = found.comparisons
    assert comparison.roc_auc_gain.p_value == 1
    assert comparison.roc_auc_gain.low < 0 < comparison.roc_auc_gain.high


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_the_largest_cases_are_found(lazy, loans):
    swapped = (pl.col("old") > 0.3) & (pl.col("new") < 0.2) & (pl.col("y") == 0)
    table = loans.with_columns(
        amount=pl.when(swapped & (swapped.cum_sum() < 4)).then(pl.col("w") * 1e8).otherwise("amount")
    )
    found, wanted = both(lazy, table, score=["old", "new"], payoff=LENDING, cutoff=0.25)
    assert wanted.comparisons[0].largest_cases_share >= 0.5
    assert found.comparisons[0].largest_cases_share == near(wanted.comparisons[0].largest_cases_share)


@pytest.mark.parametrize("engine", ["Polars"])
def test_a_search_that_is_cut_short_says_so(lazy, loans, monkeypatch):
    monkeypatch.setattr("cutline.engines.sharpening.MOST_ROUNDS", 0)
    found, _ = both(lazy, loans, score="new", payoff=LENDING)
    assert found.engine.unproven == ("new",)
    assert "except for new, where it is the best bucket edge" in prose(str(found))


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
@pytest.mark.parametrize("outcomes", [[0, 0, 0], [1, 1, 1], [1]], ids=str)
def test_tiny_tables_of_one_class(lazy, outcomes):
    table = pl.DataFrame({"y": outcomes, "a": np.linspace(0.2, 0.4, len(outcomes)), "b": 3.0, "g": None})
    found, wanted = both(lazy, table, parts=1, score=["a", "b"], payoff="fn=-5,tn=1", by="g")
    assert differences(found, wanted, but=ABOUT_THE_RUN) == []
    assert leaves(found.to_dict())["/segments/g/0/group"] == "(missing)"

"""Codes for a missing score, and probabilities that rounding carried past 0 or 1."""

import numpy as np
import polars as pl
import pytest
from helpers.checks import differences
from sklearn.metrics import brier_score_loss, roc_auc_score

import cutline as cl

RNG = np.random.default_rng(3)
POINTS, PD = RNG.integers(520, 821, 400).tolist(), RNG.uniform(0.01, 0.6, 400).tolist()
BUREAU = pl.DataFrame(
    {
        "fico": np.repeat([520, 580, 640, 700, 760, 820, 9999], 2),
        "bad": [1, 0] * 7,
        "n": [50, 50, 60, 140, 45, 255, 24, 376, 6, 294, 1, 99, 27, 63],
    }
)
READ = {"outcome": "bad", "score": "fico", "higher_is_safer": True, "count": "n"}
CURED = {"no_score": 9999, "missing": "drop"}
CODED = {
    "twice": (POINTS + [9999] * 2, "9999 in 2 rows"),
    "most rows": (POINTS + [9999] * 9000, "9999 in 9,000 rows"),
    "neighbours": (POINTS + [9998, 9999] * 30, "9998 and 9999 in 60 rows"),
    "one is lone": (POINTS + [9998] * 30 + [9999], "9998 and 9999 in 31 rows"),
    "both ends": (POINTS + [0, 9999] * 30, "0 and 9999 in 60 rows"),
    "far apart": (POINTS + [9999, 99_999_998, 99_999_999] * 3, "9999, 99999998 and 99999999 in 9 rows"),
    "negative": (POINTS + [-7, -8, -9] * 5, "-9, -8 and -7 in 15 rows"),
    "probabilities": (PD + [-1] * 2, "-1 in 2 rows"),
    "just outside": (PD + [1.1] * 9, "1.1 in 9 rows"),
    "around probabilities": (PD + [0, 1.0000001, -1, 2] * 5, "-1 and 2 in 10 rows"),
    "tree": ([0, 0.5, 1, -1] * 20, "-1 in 20 rows"),
    "grades": ([1, 2, 3, 4, 5, 99] * 20, "99 in 20 rows"),
    "decisions": ([0, 1, 99] * 20, "99 in 20 rows"),
    "small table": ([610, 640, 700, 720, 790, 9999, 9999], "9999 in 2 rows"),
}
HONEST = {
    "floor": [0] * 300 + [0.9 + p / 10 for p in PD],
    "decisions": [0, 1] * 50,
    "signs": [-1, 0, 1] * 50,
    "grades": [1, 2, 3, 4, 5] * 50,
    "tree": [0, 0.5, 1] * 50,
    "halves": [-1, -0.5, 0, 0.5, 1] * 50,
    "three levels": [0, 10, 100] * 50,
    "doubling": [0.03, 0.06, 0.12, 0.25, 0.5, 1, 2, 4, 8, 16, 32] * 50,
    "ratings in percent": [0.02, 0.05, 0.16, 0.6, 3.2, 26] * 50,
    "rounded margins": [round(p * 2 - 0.25, 1) for p in PD],
    "clipped log-odds": [np.log(p) for p in PD] + [np.log(1e-15)] * 30,
    "lone outlier": [*POINTS, 9999],
    "capped": [min(points, 750) for points in POINTS],
    "tiny": [1, 2, 3, 100, 100],
}


def table_of(scores, dtype=pl.Float64):
    return pl.DataFrame({"y": np.arange(len(scores)) % 2, "s": pl.Series(np.array(scores, float)).cast(dtype)})


@pytest.mark.parametrize("form", ["clone", "lazy"])
@pytest.mark.parametrize("safer", [False, True])
@pytest.mark.parametrize(("scores", "named"), CODED.values(), ids=CODED)
def test_codes_are_refused(scores, named, safer, form):
    with pytest.raises(cl.InputError, match=f"'s' has {named}, off the scale.*--no-score.*--missing drop.*none"):
        cl.evaluate(getattr(table_of(scores), form)(), outcome="y", score="s", higher_is_safer=safer)


@pytest.mark.parametrize("scores", HONEST.values(), ids=HONEST)
def test_honest_scores_are_ranked(scores):
    table = table_of(scores)
    found = cl.evaluate(table, outcome="y", score="s")
    assert found["s"].ranking.roc_auc.value == pytest.approx(roc_auc_score(table["y"], table["s"]))


@pytest.mark.parametrize("run", [cl.evaluate, cl.recalibrate])
def test_a_count_repeats_a_code(run):
    with pytest.raises(cl.InputError, match=r"9999 in 27 rows.*from 520 to 820.*\(--no-score 9999\)"):
        run(BUREAU[:-1], **READ)
    with pytest.raises(cl.InputError, match="2 missing values, the first at row 13, counting 9999 as missing"):
        run(BUREAU, **READ, no_score=9999)


def test_declared_codes_are_missing_scores():
    found = cl.evaluate(BUREAU, **READ, **CURED)
    assert found["fico"].ranking.roc_auc.value == pytest.approx(0.8011, abs=5e-5)
    assert (found.rows, found.origin.dropped, found.origin.unscored) == (1400, 90, {"fico": 90})
    assert cl.evaluate(BUREAU, **READ, no_score="none").rows == 1490


def test_declaring_one_code_does_not_hide_another():
    table = table_of(POINTS + [9998, 9999] * 2).with_columns(other=0.5)
    with pytest.raises(cl.InputError, match=r"has 9998 in 2 rows.*\(--no-score s=9999,9998\)"):
        cl.evaluate(table, outcome="y", score=["s", "other"], **CURED)
    assert cl.evaluate(table, outcome="y", score=["s", "other"], no_score="s=9999,9998", missing="drop").rows == 400


@pytest.mark.parametrize("form", ["clone", "lazy"])
def test_a_code_in_single_precision(form):
    table = getattr(table_of(PD + [99.9] * 4, pl.Float32), form)()
    with pytest.raises(cl.InputError, match=r"has 99\.9 in 4 rows"):
        cl.evaluate(table, outcome="y", score="s")
    assert cl.evaluate(table, outcome="y", score="s", no_score=99.9, missing="drop").origin.unscored == {"s": 4}


def test_monitoring_inherits_the_codes(tmp_path):
    table = BUREAU.with_columns(other="fico")
    cl.evaluate(table, **READ | {"score": ["fico", "other"]}, **CURED).to_json(tmp_path / "base.json")
    same = cl.monitor(table.drop("bad"), baseline=tmp_path / "base.json", score="FICO")
    assert (same.origin.unscored, same.alarm) == ({"fico": 90}, False)
    recoded = table.with_columns(pl.col("fico").replace(9999, -1))
    with pytest.raises(cl.InputError, match="has -1 in 90 rows"):
        cl.monitor(recoded, baseline=tmp_path / "base.json", score="fico")
    found = cl.monitor(recoded, baseline=tmp_path / "base.json", no_score={"fico": -1})
    assert found.origin.unscored == {"fico": 90, "other": 90}


@pytest.mark.parametrize("method", ["logistic", "isotonic"])
def test_a_saved_map_leaves_codes_blank(method, tmp_path):
    cl.recalibrate(BUREAU, **READ, **CURED, method=method).to_json(tmp_path / "map.json")
    saved = cl.load(tmp_path / "map.json")
    wanted = [*cl.recalibrate(BUREAU[:-2], **READ, method=method).apply(BUREAU["fico"][:-2]), np.nan, np.nan]
    assert wanted[0] > wanted[-3]
    BUREAU.write_csv(tmp_path / "in.csv")
    assert saved.add_to_file(tmp_path / "in.csv", tmp_path / "out.csv") == 2
    np.testing.assert_allclose(saved.apply(BUREAU["fico"]), wanted)
    for added in (saved.add_to(BUREAU), pl.read_csv(tmp_path / "out.csv")):
        np.testing.assert_allclose(added["fico_calibrated"].to_numpy(), wanted, rtol=1e-5)


def test_a_stated_prior_shift_keeps_its_codes():
    shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.02, no_score=-1)
    np.testing.assert_allclose(shift.apply([0.5, -1]), [0.02, np.nan])


@pytest.mark.parametrize("form", ["clone", "lazy"])
@pytest.mark.parametrize("safer", [False, True])
def test_rounding_past_0_or_1_is_undone(form, safer):
    found, wanted = (
        cl.evaluate(getattr(table_of(PD + ends * 2), form)(), outcome="y", score="s", higher_is_safer=safer)
        for ends in ([-1e-9, 1.0000001], [0, 1])
    )
    assert wanted["s"].calibration is not None
    assert differences(found, wanted) == []


def test_metrics_undo_rounding_too():
    table = table_of([*PD, -1e-9, 1.0000001])
    assert cl.metrics.brier(table["y"], table["s"]) == pytest.approx(brier_score_loss(table["y"], [*PD, 0, 1]))


def test_tiny_scores_are_not_taken_for_rounding():
    found = cl.evaluate(outcome=[0, 1, 1, 1], score=[-3e-9, -2e-9, -1e-9, 1e-9])
    assert found["score"].ranking.roc_auc.value == 1

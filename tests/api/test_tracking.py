"""A result's figures for an experiment tracker."""

import json
import posixpath
import re

import polars as pl
import pytest
from helpers.checks import near
from helpers.samples import LENDING, judge, loans
from sklearn.metrics import brier_score_loss, roc_auc_score

import cutline as cl

TABLE = loans(1000)


def check_accepted(metrics):
    """As MLflow checks names, with its narrower choice of characters on Windows."""
    for key, value in metrics.items():
        assert re.fullmatch(r"[/\w.\- ]{1,250}", key)
        assert posixpath.normpath(key) == key
        assert not key.startswith(("..", "/"))
        assert type(value) is float
    assert len({key.casefold() for key in metrics}) == len(metrics)
    json.dumps(metrics, allow_nan=False)


def test_the_figures_are_the_results_own(tmp_path):
    result = judge(TABLE, ["weak", "pd"], payoff=LENDING, holdout=loans(500, seed=1))
    check_accepted(found := result.metrics())
    aucs = [roc_auc_score(TABLE["y"], TABLE[name]) for name in ("pd", "weak")]
    assert [found["pd.roc_auc"], found["weak.roc_auc"], found["pd.roc_auc_gain"]] == near([*aucs, aucs[0] - aucs[1]])
    assert found["pd.brier"] == near(brier_score_loss(TABLE["y"], TABLE["pd"]))
    assert (found["rows"], found["events"]) == (1000, TABLE["y"].sum())
    assert found["pd.tp"] == TABLE.filter(pl.col("pd") >= found["pd.cutoff"])["y"].sum()
    assert found["pd.honest_profit"] == result["pd"].best.honest_profit.value < found["pd.profit"]
    assert found["decision.honest_profit_low"] == result.chosen.honest_profit.low
    assert found["decision.holdout.profit"] == result.chosen.holdout.policy.profit.value
    result.to_json(tmp_path / "result.json")
    assert cl.load(tmp_path / "result.json").metrics() == found


def test_any_names_give_keys_of_their_own():
    names = ["P(bad) > 0", "P[bad] < 0", "../pd", "decision", "Rows", "é" * 300, "é" * 301]
    scores = {name: TABLE["pd"].to_numpy() ** (at + 1) for at, name in enumerate(names)}
    check_accepted(found := cl.evaluate(outcome=TABLE["y"], score=scores, payoff="fn=-4,tn=1").metrics())
    assert sum(key.endswith(".brier") for key in found) == len(names)
    assert found["P_bad_0.predicted"] == near(TABLE["pd"].mean())


@pytest.mark.parametrize(
    "result",
    [lambda: cl.evaluate(outcome=[0, 0], score=[0.1, 0.2]), lambda: cl.matrix("tp=0,fn=5,fp=0,tn=80")],
    ids=["one class", "nothing flagged"],
)
def test_what_is_undefined_is_left_out(result):
    check_accepted(found := result().metrics())
    assert not {"score.roc_auc", "1.precision"} & found.keys()
    assert "rows" in found


def test_a_monitoring_run():
    baseline = judge(TABLE, payoff=LENDING, limits="approval_rate>=70%")
    new = loans(1000, seed=1, odds=3)
    check_accepted(found := cl.monitor(new, baseline=baseline).metrics())
    assert found["alarm"] == found["pd.calibration_alarm"] == 1
    assert (found["event_rate"], found["event_rate_baseline"]) == near((new["y"].mean(), TABLE["y"].mean()))

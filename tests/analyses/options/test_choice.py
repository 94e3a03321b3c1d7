"""The advice is the least change that nothing surely beats, and everything else follows it."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import codes, counts, near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl
from cutline.core.cases import Cases
from cutline.core.judging import judge as judge_rule
from cutline.data.loading import load

TABLE = loans(4000)
Y, PD, WEAK, AMOUNT = columns(TABLE, "y pd weak amount")
TEST = {"cost": 0.2, "sensitivity": 0.95, "specificity": 0.9}
SCREENING = {"payoff": "screening(20,3)", "follow_up": TEST, "limits": ["recall>=80%", "precision>=60%"]}


def test_a_challenger_may_move_its_cutoff_too():
    result = judge(TABLE, ["weak", "pd"], payoff=LENDING, cutoff=0.24, limits="approval_rate>=72%")
    assert not any(option.feasible for option in result.options if option.kind == "given")
    assert (result.decision, result.recommended, result.rule.cutoff) == (
        "pd best cutoff",
        "pd",
        result["pd"].best.cutoff,
    )
    assert result.verdict.startswith("Switch to pd: at 0.24 weak breaks the limits.")


def test_a_misplaced_cutoff_is_moved_before_the_model_is_changed():
    result = judge(TABLE, ["pd", "points"], higher_is_safer="points", payoff=LENDING, cutoff={"pd": 0.1, "points": 530})
    assert result.comparisons[0].verdict == "better"
    assert (result.decision, result.recommended) == ("pd best cutoff", "pd")
    assert result.verdict.startswith("Keep pd, but move its cutoff")


def test_a_cutoff_near_the_best_is_kept():
    result = judge(TABLE, payoff=LENDING, cutoff=0.22)
    assert result.decision == "pd as given"
    assert result.rule.cutoff == 0.22
    assert "is not shown to do better" in result.verdict


def test_a_score_is_not_said_to_add_no_money_beside_a_cutoff_that_does():
    result = judge(TABLE, payoff=LENDING, cutoff=0.8)
    assert result["pd"].policy.baseline_gains["pass_everyone"].value < result["pd"].best.honest_profit.value / 10
    assert result.decision == "pd best cutoff"
    assert "no_better_than_baseline" not in codes(result)


def test_a_useless_score_gives_way_to_a_baseline():
    result = judge(TABLE.with_columns(pd=PD[::-1]), payoff="fn=-1,tn=1")
    assert (result.decision, result.recommended, result.rule.flag) == ("pass everyone", "pd", False)


def test_a_follow_up_that_meets_the_limits_is_the_advice():
    result = judge(TABLE, **SCREENING)
    assert result["pd"].best is None
    assert (result.feasible, result.chosen.kind) == (True, "follow_up")
    assert "limits_unreachable" not in codes(result)
    assert result.chosen.honest_profit.value == near(result["pd"].triage.honest_profit.value)
    assert result.chosen.policy.profit.se == near(result["pd"].triage.profit.se)


def test_the_gain_of_a_follow_up_is_paired_row_by_row():
    result = judge(TABLE, ["weak", "pd"], payoff="screening(20,3)", follow_up=TEST, cutoff={"weak": 0.2})
    option, flagging = result.option("pd with follow-up"), np.where(Y, 20, -3)
    tested = np.where(Y, 0.95, 0.1) * flagging - 0.2
    rule = option.rule
    earned = np.select([(rule.flag_cutoff or np.inf) <= PD, rule.review_cutoff <= PD], [flagging, tested])
    gains = earned - flagging * (WEAK >= 0.2)
    optimism = option.policy.profit.value - option.honest_profit.value
    assert option.gain.value == near(gains.sum() - optimism)
    plain = gains.std() * np.sqrt(Y.size)
    assert option.gain.se == near(np.sqrt(plain**2 + 0.05 * optimism**2) + optimism / 1.959963984540054)


@pytest.mark.parametrize("seed", range(4))
def test_a_follow_up_that_tests_nobody_gains_nothing(seed):
    result = judge(loans(1000, seed), payoff="fn=-4,tn=1", follow_up=TEST | {"cost": 9})
    assert (result.decision, result.option("pd with follow-up").gain.value) == ("pd best cutoff", 0)


def test_a_twin_that_scrapes_past_a_limit_is_no_reason_to_switch():
    rng = np.random.default_rng(5)
    table = TABLE.with_columns(**{name: PD * rng.lognormal(0, 0.2, Y.size) for name in "ab"})
    rates = {name: Y[table[name].to_numpy().argsort()[:2800]].mean() for name in "ab"}
    old, new = sorted(rates, key=rates.get, reverse=True)
    result = judge(table, [old, new], payoff=LENDING, limits=["approval_rate>=70%", f"bad_rate<={rates[new] + 1e-6}"])
    assert (result[old].best is None, result[new].best is None) == (True, False)
    assert (result.recommended, result.feasible) == (old, False)
    assert "could be luck" in result.verdict


def test_a_model_that_surely_meets_the_limits_replaces_one_that_cannot():
    result = judge(TABLE, ["weak", "pd"], payoff=LENDING, limits=["approval_rate>=70%", "bad_rate<=12%"])
    assert (result.recommended, result.feasible, result["weak"].best) == ("pd", True, None)


def test_with_nothing_feasible_there_is_no_decision():
    result = judge(TABLE, payoff=LENDING, limits="recall>=90%,precision>=90%", cutoff_by="region")
    assert (result.decision, result.recommended, result.rule, result.feasible) == (None, None, None, False)


def test_a_given_rule_is_the_decision_when_there_is_nothing_to_choose_by():
    assert judge(TABLE, cutoff=0.2).rule.cutoff == 0.2
    assert judge(TABLE).rule is None


def test_gains_are_paired_over_the_incumbent():
    result = judge(TABLE, ["pd", "weak"], payoff=LENDING, cutoff=0.2)
    passing = np.where(Y, -0.5, 0.15) * AMOUNT
    for name, passed in (("weak as given", WEAK < 0.2), ("pass everyone", 1), ("flag everyone", 0)):
        gains, found = passing * passed - passing * (PD < 0.2), result.option(name).gain
        assert (found.value, found.se) == near((gains.sum(), gains.std() * np.sqrt(Y.size)))


def test_an_unknown_option_is_refused_with_the_names():
    with pytest.raises(cl.InputError, match="pd best cutoff"):
        judge(TABLE, payoff=LENDING).option("best")


EVERYTHING = {"payoff": "fraud(amount,300)", "limits": "flag_rate<=10%", "cutoff_by": "region", "by": "grade"}


@pytest.mark.parametrize("more", [{}, {"weight": "w"}, {"count": "n"}, {"prevalence": 0.3}, {"id": "day"}], ids=str)
def test_the_groups_add_up_to_the_decision(more):
    result = judge(TABLE, ["pd", "weak"], **EVERYTHING, **more)
    assert result.chosen.kind == "expected_value"
    own = result.table("segments", "pd")
    assert (own["tp"].sum(), own["profit"].sum()) == near((result.chosen.policy.tp, result.chosen.policy.profit.value))
    assumed = result.table("sensitivity", "pd").filter(pl.col("ratio") == result.sensitivity.ratio)
    assert assumed["profit"].item() == near(result.chosen.honest_profit.value)


def test_every_saved_rule_judged_again_gives_its_counts(tmp_path):
    result = judge(TABLE, ["pd", "points"], higher_is_safer="points", follow_up=TEST, **EVERYTHING)
    result.to_json(tmp_path / "result.json")
    again, settings = cl.load(tmp_path / "result.json"), result.settings
    assert (again.options, again.rule) == (result.options, result.rule)
    assert {option.kind for option in again.options} >= {"expected_value", "by_group", "follow_up", "pass_everyone"}
    rows = Cases.of(load(TABLE, settings, {}), settings)
    for option in again.options:
        policy = judge_rule(rows, option.rule, settings).policy(settings)
        assert (*counts(policy), policy.profit.value) == near((*counts(option.policy), option.policy.profit.value))


def test_a_file_of_the_first_release_has_the_rule_of_its_verdict():
    path = Path(__file__).parents[2] / "saved" / "format-1" / "evaluation.json"
    result = cl.load(path)
    assert "options" not in json.loads(path.read_text())
    assert f"Decline when {result.rule.score} is {result.rule.cutoff} or more" in result.verdict


def test_a_metric_to_maximize_has_a_rule_too():
    result = judge(TABLE, maximize="f1")
    assert counts(result.chosen.policy) == slow.cells(Y, result.rule.cutoff <= PD)


@pytest.mark.parametrize("settings", [{"payoff": LENDING}, {"payoff": "fn=-2,tn=1"}, SCREENING | {"limits": None}])
def test_a_gain_over_a_baseline_has_one_interval_everywhere(settings):
    result = judge(TABLE, "weak", **settings)
    best = result.option("weak best cutoff")
    for baseline in ("pass_everyone", "flag_everyone"):
        low, high = best.policy.baseline_gains[baseline].interval
        assert result.option(baseline.replace("_", " ")).gain.interval == near((-high, -low))

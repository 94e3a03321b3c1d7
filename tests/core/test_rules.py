"""A rule is a saved value that gives its policy's counts."""

import narwhals as nw
import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import counts, near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl
from cutline.core.direction import ScoreDirection
from cutline.core.rule import CutoffRule, ExpectedValueRule, FollowUpRule

TABLE = loans(1000)
Y, PD, POINTS, AMOUNT = columns(TABLE, "y pd points amount")


def reopened(result, tmp_path):
    result.to_json(tmp_path / "result.json")
    return cl.load(tmp_path / "result.json")


@pytest.mark.parametrize(
    "settings", [{}, {"cutoff": {"pd": 0.3, "points": 530}}, {"payoff": "tn=1"}, {"payoff": "tp=1"}], ids=str
)
@pytest.mark.parametrize("name", ["pd", "points"])
def test_a_saved_cutoff_rule_gives_the_policys_counts(name, settings, tmp_path):
    result = judge(TABLE, ["pd", "points"], higher_is_safer="points", **{"payoff": LENDING} | settings)
    rule = reopened(result, tmp_path)[name].rule
    assert rule == result[name].rule
    assert slow.cells(Y, rule.flags({"pd": PD, "points": -POINTS}, {})) == counts(result[name].policy)


def test_a_saved_expected_value_rule_flags_the_rows_where_that_pays(tmp_path):
    result = judge(TABLE, payoff="tp=0.8*amount,fp=-150")
    found = reopened(result, tmp_path)["pd"].per_case
    assert found.rule == result["pd"].per_case.rule
    flagged = found.rule.flags({"pd": PD}, {"amount": AMOUNT})
    assert np.array_equal(flagged, PD * 0.8 * AMOUNT >= (1 - PD) * 150)
    earned = slow.earned(Y, flagged, tp=0.8 * AMOUNT, fp=-150).sum()
    assert (found.flagged, found.profit.value) == near((flagged.sum(), earned))


RISING, FALLING = ScoreDirection(), ScoreDirection(safer=True)
STAKES = cl.Payoff(tn="0.2*amount-100", fn="-0.6*amount")
MONEY = {"((0.2 * amount) - 100)": 0.2 * AMOUNT - 100, "amount": AMOUNT}
GAIN = PD * 0.6 * AMOUNT - (1 - PD) * (0.2 * AMOUNT - 100)
FROM_POINTS = 1 / (1 + np.exp(-(14 - 0.03 * POINTS)))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"cutoff": 300.0}, GAIN >= 300),
        ({"cutoff": 300.0, "guard": CutoffRule("pd", RISING, 0.4)}, (GAIN >= 300) | ((GAIN > 0) & (PD >= 0.4))),
        ({"cutoff": -500.0, "usage": (-1.0, 0.0)}, GAIN >= -500 * PD),
        ({"cutoff": 1e-4, "usage": (-0.9, 0.1), "rations": "passes"}, (GAIN >= 0) | (-GAIN <= 1e4 * (PD - 0.1))),
        ({"cutoff": -1e-3, "usage": (-0.5, 0.5), "rations": "flags"}, (GAIN > 0) & (GAIN >= 1e3 * (0.5 - PD))),
        (
            {"score": "points", "direction": FALLING, "probability": False, "intercept": 14.0, "slope": 0.03},
            FROM_POINTS * 0.6 * AMOUNT >= (1 - FROM_POINTS) * (0.2 * AMOUNT - 100),
        ),
    ],
)
def test_an_expected_value_rule_follows_its_formula_on_arrays_and_on_an_engine(fields, expected):
    rule = ExpectedValueRule(**{"score": "pd", "direction": RISING, "payoff": STAKES} | fields)
    risks = {"pd": PD, "points": -POINTS}
    assert 0 < expected.mean() < 1
    assert np.array_equal(rule.flags(risks, MONEY), expected)
    assert np.array_equal(rule.rank(risks, MONEY, np.where) >= rule.cutoff, expected)
    named = {name: nw.col(name) for name in risks | MONEY}
    frame = nw.from_native(pl.DataFrame(risks | MONEY))
    assert np.array_equal(frame.select(flag=rule.flags(named, named))["flag"].to_numpy(), expected)
    assert rule.columns == (rule.score, "amount")


def test_a_follow_up_rule_on_points_reviews_the_band_between_its_cutoffs():
    rule = FollowUpRule("points", FALLING, review_cutoff=560, flag_cutoff=520)
    assert np.array_equal(rule.flags({"points": -POINTS}, {}), POINTS < 520)
    assert np.array_equal(rule.reviews({"points": -POINTS}), (POINTS >= 520) & (POINTS < 560))

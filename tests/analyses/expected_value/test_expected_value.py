"""Acting on the probabilities themselves."""

import polars as pl
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, bent, columns, judge, loans

import cutline as cl

TABLE = loans(4000)
Y, PD, AMOUNT = columns(TABLE, "y pd amount")
FRAUD = cl.Payoff.fraud(amount="amount", review_cost=300)


@pytest.mark.parametrize("safer", [False, True])
def test_face_value_flags_from_break_even(safer):
    high = bent(PD, 1.5)
    model = judge(TABLE.with_columns(pd=1 - high if safer else high), payoff=LENDING, higher_is_safer=safer)["pd"]
    earned, found = slow.earned(Y, high >= 0.15 / 0.65, fn=-0.5 * AMOUNT, tn=0.15 * AMOUNT), model.face_value
    assert (found.profit.value, found.profit.se) == near((earned.sum(), slow.total_se(earned)))
    assert found.recalibrated_profit.value == near(model.best.honest_profit.value)
    assert found.cost.value == near(model.best.honest_profit.value - earned.sum())
    assert found.expected_loss == near((high * 0.5 * AMOUNT).sum())
    assert (found.realised_loss.value, found.realised_loss.se) == near(
        ((Y * 0.5 * AMOUNT).sum(), slow.total_se(Y * 0.5 * AMOUNT))
    )
    assert model.per_case is None


def test_face_value_ignores_limits():
    free, bound = (judge(TABLE, payoff=LENDING, limits=limits)["pd"] for limits in (None, "approval_rate>=95%"))
    assert bound.face_value == free.face_value


@pytest.mark.parametrize("safer", [False, True])
def test_a_rule_per_case(safer):
    model = judge(TABLE.with_columns(pd=1 - PD if safer else PD), payoff=FRAUD, higher_is_safer=safer)["pd"]
    flagged = PD * AMOUNT >= 300
    earned = slow.earned(Y, flagged, tp=AMOUNT - 300, fp=-300)
    assert model.per_case.flagged == flagged.sum()
    assert (model.per_case.profit.value, model.per_case.profit.se) == near((earned.sum(), slow.total_se(earned)))
    assert model.per_case.gain.value == near(earned.sum() - model.best.honest_profit.value)


def test_recalibration_repairs_a_rule_per_case():
    right, wrong = (judge(TABLE.with_columns(pd=p), payoff=FRAUD)["pd"].face_value for p in (PD, bent(PD, 2)))
    assert wrong.cost.low > 0
    assert wrong.recalibrated_profit.value == near(right.recalibrated_profit.value)


def test_a_probability_at_break_even_is_flagged_in_either_direction():
    table = pl.DataFrame({"y": [1, 0, 0, 0], "pd": [0.3, 0.3, 0.1, 0.1], "ok": [0.7, 0.7, 0.9, 0.9]})
    result = judge(table, ["pd", "ok"], higher_is_safer="ok", payoff="fn=-7,tn=3")
    assert [model.face_value.profit.value for model in result.models.values()] == [6, 6]

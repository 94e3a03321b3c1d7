"""A rule is a saved value that gives its policy's counts."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import counts, near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl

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

"""A right model is not called wrong because something else chose which rows have outcomes."""

import numpy as np
import polars as pl
import pytest
from helpers.checks import codes
from scipy.special import expit

import cutline as cl


def applicants(declined):
    """`pd` is the true probability given what it sees. An underwriter sees more."""
    rng = np.random.default_rng(0)
    seen, more = rng.standard_normal((2, 20_000))
    pd = expit(seen - 1.5)
    y = rng.random(pd.size) < pd
    table = pl.DataFrame({"pd": pd, "view": seen + more + 2.5 * y, "y": y.astype(int), "double": expit(seen + 1.5)})
    return table.with_columns(pl.when(~declined).then("y"), grade=(pl.col("pd") * 5).floor())


@pytest.mark.parametrize("grades", [{"grade": "grade"}, {"grade_edges": [0.1, 0.2, 0.3]}])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_right_model_is_not_blamed_for_the_selection(lazy, grades):
    table = applicants(pl.col("view") > 1.5)
    result = cl.evaluate(table.lazy() if lazy else table, outcome="y", score="pd", payoff="fn=-5,tn=1", **grades)
    assert result["pd"].calibration.intercept.high < -0.5
    assert not {"miscalibrated", "miscalibration_costs_money", "grades_fail", "grades_out_of_order"} & {*codes(result)}
    assert "calibration_under_selection" in codes(result)
    assert {grade.light for grade in result["pd"].grades} == {"grey"}


@pytest.mark.parametrize("declined", [pl.col("view") > 1.5, pl.col("pd") > 0.4])
def test_a_fault_that_selection_cannot_cause_is_still_told(declined):
    result = cl.evaluate(applicants(declined), outcome="y", score="double")
    assert result["double"].risk_levels.conclusion.verdict == "too high"


def test_a_grade_cut_by_the_score_alone_is_still_tested():
    result = cl.evaluate(applicants(pl.col("pd") > 0.3), outcome="y", score="pd", grade="grade")
    assert [grade.binomial_p is not None for grade in result["pd"].grades] == [True, True]


def test_a_group_that_was_mostly_declined_is_not_said_to_rank_worse():
    risky = (pl.col("pd") > 0.2) & (pl.int_range(pl.len()) % 2 == 0)
    result = cl.evaluate(applicants(pl.col("pd") > 0.25).with_columns(risky=risky), outcome="y", score="pd", by="risky")
    rest, narrow = (group.models["pd"].ranking.roc_auc for group in result.segments["risky"])
    assert narrow.high < rest.low
    assert "segment_ranks_worse" not in codes(result)

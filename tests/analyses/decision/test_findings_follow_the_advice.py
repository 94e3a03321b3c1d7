"""A finding is about the rule that is advised, and claims no more than a test in the result supports."""

import numpy as np
import polars as pl
from helpers.samples import hidden, judge, loans

STRICT = "fn=-0.8*amount,tn=0.15*amount"


def found(result, code):
    return [finding.message for finding in result.findings if finding.code == code]


def test_an_objective_that_runs_to_its_extreme_is_doubted_though_a_cutoff_was_given():
    result = judge(loans(), maximize="recall", cutoff=0.2)
    assert result.chosen.policy.flag_rate.value > 0.95
    assert result.verdict.startswith("Check the set-up first. With no limit, pd has its best recall")


def test_the_gap_between_two_challengers_is_not_shown_by_their_gains_over_the_champion():
    rng, table = np.random.default_rng(0), loans(4000)
    twins = {name: (pl.col("pd") * pl.Series(rng.lognormal(0, 0.1, 4000))).clip(0, 1) for name in "abcd"}
    table = table.with_columns(noise=pl.Series(rng.random(4000)), **twins)
    result = judge(table, ["noise", *twins], payoff=STRICT)
    accurate, rich = (
        max(twins, key=lambda name: float(getattr(result[name].best, key))) for key in ("accuracy", "honest_profit")
    )
    assert accurate != rich
    assert judge(table, [accurate, rich], payoff=STRICT).comparisons[0].verdict == "cannot tell"
    assert found(result, "most_accurate_not_most_profitable") == []


def test_rows_without_outcomes_are_those_that_the_advised_cutoff_passes():
    table = loans(8000)
    table = hidden(table, pl.col("points") < 520)
    result = judge(table, payoff="fn=-2*amount,tn=0.15*amount", cutoff=0.3)
    assert result.decision == "pd best cutoff"
    assert table.filter(pl.col("pd") < result.rule.cutoff)["y"].null_count() < 5
    assert table.filter(pl.col("pd") < 0.3)["y"].null_count() > 100
    assert found(result, "unlabelled_may_not_pay") == []


def test_a_rule_by_expected_value_is_spoken_of_only_where_it_was_weighed():
    settings = {"payoff": "tp=amount-300,fp=-300", "limits": "recall>=50%"}
    assert "The rule under Options" in judge(loans(), **settings).summary(detail=True, width=500)
    assured = judge(loans(), assurance=0.9, **settings).summary(detail=True, width=500)
    assert "A rule per case" in assured
    assert "The rule under Options" not in assured

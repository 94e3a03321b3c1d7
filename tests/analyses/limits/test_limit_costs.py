"""What each limit costs, against evaluating again without it."""

import numpy as np
import polars as pl
import pytest
from helpers.samples import LENDING, judge, loans

FRAUD = "fraud(amount, 150)"


def skewed():
    table = loans(3000)
    return table.with_columns(
        amount=np.random.default_rng(1).lognormal(6, 1.3, 3000), day=pl.col("day").dt.month_start()
    )


@pytest.mark.parametrize(
    ("asked", "kind"),
    [
        ({"payoff": "fn=-50,tn=15", "limits": ["approval_rate>=90%", "bad_rate<=30%"]}, "cutoff"),
        ({"payoff": FRAUD, "limits": ["flag_rate<=3%", "precision>=5%"]}, "expected_value"),
        ({"payoff": FRAUD, "limits": ["flagged<=8/day", "precision>=5%"], "date": "day"}, "expected_value"),
        (
            {
                "payoff": "fn=-50,tn=15",
                "limits": ["flag_rate<=12%", "recall>=10%"],
                "follow_up": "cost=1,sensitivity=0.95,specificity=0.9",
            },
            "follow_up",
        ),
    ],
)
def test_the_cost_is_the_honest_gain_from_lifting_that_limit_alone(asked, kind):
    result = judge(skewed(), **asked)
    lifted = judge(skewed(), **asked | {"limits": asked["limits"][1:]}).option(result.decision)
    tight, loose = result.limit_costs
    assert result.chosen.kind == kind
    assert tight.binds
    assert tight.cost.value == pytest.approx(lifted.honest_profit.value - result.chosen.honest_profit.value)
    assert (loose.binds, loose.cost.value) == (False, 0)
    assert result.to_dict()["limit_costs"][0]["cost"]["value"] == tight.cost.value
    assert result.table("limit_costs")["binds"].to_list() == [True, False]


def test_the_first_screen_says_it_and_claims_no_cost_that_is_not_shown():
    table = loans(3000)
    free = judge(table, payoff="fn=-50,tn=15")["pd"].best.approval_rate.value
    tight, slight = (
        " ".join(str(judge(table, payoff="fn=-50,tn=15", limits=f"approval_rate>={floor}")).split())
        for floor in (0.95, free + 0.01)
    )
    assert "The limit (approval rate at least 95%) costs " in tight
    assert f"without it, the approval rate would be {free:.1%}." in tight
    assert "binds, but is not shown to cost anything" in slight


def test_cutoffs_by_group_are_chosen_again():
    table = loans(4000).with_columns(pd=pl.when(region="east").then(pl.col("pd") / 8).otherwise("pd"))
    asked = {"payoff": "fn=-50,tn=15", "cutoff_by": "region"}
    result = judge(table, limits="bad_rate<=7%", **asked)
    gain = judge(table, **asked).option("pd by region").honest_profit.value - result.chosen.honest_profit.value
    assert result.chosen.kind == "by_group"
    assert result.limit_costs[0].cost.value == pytest.approx(gain)


def test_a_cost_that_rests_on_one_case_is_rounded():
    table = loans(1000).with_columns(amount=np.random.default_rng(0).lognormal(7, 1, 1000))
    free = judge(table, payoff=LENDING)["pd"].best
    (found,) = judge(table, payoff=LENDING, limits=f"flagged<={free.tp + free.fp - 1}").limit_costs
    assert found.binds
    assert found.cost.value % 100 == found.cost.se % 100 == 0


def test_fraud_results_give_the_value_caught_beside_the_cases():
    table = skewed()
    result = judge(table, payoff=FRAUD, limits="flag_rate<=3%")
    frauds = table.with_columns(caught=result.rule.apply(table) == "flag").filter(y=1)
    value = frauds.filter("caught")["amount"].sum() / frauds["amount"].sum()
    assert f"catches {frauds['caught'].mean():.1%} of frauds ({value:.1%} by value)" in result.verdict
    assert any("expected value" in line and f"{value:.1%}" in line for line in str(result).splitlines()[6:])
    assert "by value" not in judge(table, payoff="fraud(900, 150)").verdict

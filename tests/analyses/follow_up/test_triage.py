"""Pass, review or flag, against trying every pair of cutoffs."""

from itertools import combinations_with_replacement

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import near, prose
from helpers.samples import LENDING, columns, hidden, judge, loans

from cutline.analyses.follow_up.two_cutoffs import _best_since
from cutline.core.tally import Tally

TEST = {"cost": 20, "sensitivity": 0.8, "specificity": 0.9}


@pytest.mark.parametrize("capacity", [None, 0, 1, 7, 30, 1000])
@pytest.mark.parametrize(("score", "weight"), [("pd", None), ("weak", None), ("points", "w")])
def test_two_cutoffs(score, weight, capacity):
    table, safer = loans(70, seed=5), score == "points"
    y, values, amount, w = columns(table, f"y {score} amount w")
    risk, w = -values if safer else values, w if weight else np.ones(y.size)
    passed, positive = slow.earned(y, False, fn=-0.5 * amount, tn=0.15 * amount), np.where(y, 0.8, 0.1)

    def worth(low, high):
        return w * np.select([risk >= high, risk >= low], [0, (1 - positive) * passed - 20], passed)

    pairs = combinations_with_replacement([*np.unique(risk), np.inf], 2)
    fitting = [(a, b) for a, b in pairs if capacity is None or w[(risk >= a) & (risk < b)].sum() <= capacity]
    low, high = max(fitting, key=lambda pair: worth(*pair).sum())
    reviewed, flagged = (risk >= low) & (risk < high), risk >= high

    settings = {"payoff": LENDING, "weight": weight, "higher_is_safer": safer}
    model = judge(table, score, follow_up=TEST | {"capacity": capacity}, **settings)[score]
    found = model.triage
    assert found.profit.value == near(worth(low, high).sum())
    assert [found.passed, found.reviewed, found.flagged] == near(
        [w[risk < low].sum(), w[reviewed].sum(), w[flagged].sum()]
    )
    ends_flagged = flagged + reviewed * positive
    assert found.recall == near(np.average(ends_flagged, weights=w * y))
    assert found.specificity == near(1 - np.average(ends_flagged, weights=w * (1 - y)))
    assert found.honest_profit.value <= found.profit.value
    assert found.profit.value >= model.best.profit.value - 1e-6
    for cutoff, threshold in ((found.review_cutoff, low), (found.flag_cutoff, high)):
        upper = values >= (np.inf if cutoff is None else cutoff)
        assert (upper ^ safer == (risk >= threshold)).all()
    if not weight:
        assert found.profit.se == near(slow.total_se(worth(low, high)))
        caught = 0.8 * y[reviewed].sum()
        assert found.tests_per_case_found == near(reviewed.sum() / caught if caught else None)


@pytest.mark.parametrize("capacity", [None, 40, 400])
@pytest.mark.parametrize("more", [{}, {"weight": "w"}, {"count": "n"}, {"payoff": "fn=-500,tn=150"}, {"blank": 0.5}])
def test_branch_and_bound_finds_the_pair_that_every_threshold_gives(monkeypatch, more, capacity):
    settings = {"payoff": LENDING, "follow_up": TEST | {"capacity": capacity}} | more
    table = loans(30_000, seed=capacity or 0)
    table = hidden(table, table["pd"] > settings.pop("blank", 1))
    found, search = judge(table, **settings)["pd"].triage, Tally.search

    def everywhere(tally, worth_opening):
        return search(tally, lambda table: np.ones_like(worth_opening(table)))

    monkeypatch.setattr(Tally, "search", everywhere)
    plain = judge(table, **settings)["pd"].triage
    assert (found.review_cutoff, found.flag_cutoff) == (plain.review_cutoff, plain.flag_cutoff)
    assert found.reviewed


def test_the_probabilities_between_which_a_review_pays():
    found = judge(loans(200), payoff="fn=-50,tn=5", follow_up=TEST | {"cost": 1})["pd"].triage
    assert found.review_probabilities == pytest.approx((0.0370, 0.2414), abs=5e-5)


def test_a_test_that_costs_too_much_is_never_used():
    result = judge(loans(200), payoff="fn=-50,tn=5", follow_up=TEST | {"cost": 100})
    found = result["pd"].triage
    assert (found.reviewed, found.review_probabilities, found.flag_cutoff) == (0, None, result["pd"].best.cutoff)
    assert "does not pay" in str(result)


def test_a_test_that_would_pay_is_not_said_not_to_when_no_score_has_room():
    table, test = loans(2000).with_columns(pl.col("pd").round(1).clip(0, 0.3)), TEST | {"cost": 1}
    assert judge(table, payoff="fn=-50,tn=5", follow_up=test)["pd"].triage.reviewed
    result = judge(table, payoff="fn=-50,tn=5", follow_up=test | {"capacity": 50})
    assert not result["pd"].triage.reviewed
    assert "no range of pd that fits its capacity pays for the follow-up test" in prose(str(result))


@pytest.mark.parametrize("rows", [150, 1500])
@pytest.mark.parametrize("floor", [0.8, 0.95])
def test_limits_hold_for_the_final_decisions(rows, floor):
    table = loans(rows, seed=5).sort("pd")
    y, risk = columns(table, "y pd")
    starts = np.append(np.unique(risk, return_index=True)[1], rows)
    events, others = (np.append(flags[::-1].cumsum()[::-1], 0)[starts] for flags in (y == 1, y == 0))
    low, high = np.triu_indices(starts.size)
    caught, alarms = 0.8 * events[low] + 0.2 * events[high], 0.1 * others[low] + 0.9 * others[high]
    tested = starts[high] - starts[low]
    profit = 10 * caught - 8 * alarms - tested
    fits = (caught >= floor * y.sum() - 1e-9) & (tested <= rows / 4)

    test = TEST | {"cost": 1, "capacity": rows / 4}
    found = judge(table, payoff="tp=10,fp=-8", follow_up=test, limits=f"recall>={floor}")["pd"].triage
    assert found.allowed
    assert found.recall >= floor - 1e-12
    assert found.profit.value == near(profit[fits].max())
    assert profit[fits].max() < profit[tested <= rows / 4].max()  # the limit binds


@pytest.mark.parametrize("longest", [1, 70, 5000, 90_000])
def test_the_best_within_reach_is_found(longest):
    rng = np.random.default_rng(longest)
    values, places = rng.standard_normal(200_000).cumsum(), np.arange(200_000)
    first = np.maximum.accumulate(np.maximum(places - rng.integers(longest // 2, longest + 1, places.size), 0))
    best = _best_since(values, first)
    for place in [*rng.integers(places.size, size=300), 0, 199_999]:
        assert best[place] == values[first[place] : place + 1].max()

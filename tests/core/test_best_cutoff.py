"""The best cutoff under limits, against trying every one."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import counts, near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl

LIMITS = [
    "approval_rate>=0.7",
    "approval_rate<0.5",
    "bad_rate<=0.15",
    "recall>=0.6",
    "recall>0.5",
    "precision>=0.45",
    "flag_rate<=0.4",
    "flagged<=25",
    "specificity>=0.75",
    "mcc>=0.2",
    "f1>=0.4",
    "lift>=1.5",
    "positive_likelihood_ratio>=2",
    "profit>=0",
]


def problem(seed, rows):
    """Random settings for `evaluate`, and the scan of every threshold that they imply."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=rows)
    y = (latent * rng.choice([0, 1, 2]) + rng.logistic(size=rows) > rng.choice([0.5, 1.5, 3])).astype(int)
    risk = (latent.round(rng.choice([0, 1, 3, 12] if rows < 1000 else [3, 12])) * 3).astype(rng.choice(["f4", "f8"]))
    safer, given, weight = rng.random() < 0.4, {}, np.ones(rows)
    for key, values in (("weight", rng.integers(1, 40, rows) / 8), ("count", rng.integers(1, 5, rows))):
        if rng.random() < 0.4:
            given[key], weight = values, weight * values
    amount = rng.lognormal(2, 1.5, rows).round()
    payoff = [
        {"fn": -4.0, "tn": 1.0},
        {"fn": -amount / 2, "tn": amount / 8},
        {"tp": amount - 5, "fp": -5.0},
        {cell: rng.integers(-9, 10, rows) * 1.0 for cell in slow.CELLS},
    ][rng.integers(4)]
    limits = list(rng.choice(LIMITS, rng.choice([0, 1, 1, 2, 3]), replace=False))
    given |= {"outcome": y, "score": -risk if safer else risk, "higher_is_safer": safer, "limits": limits}
    return given | {"payoff": cl.Payoff(**payoff)}, slow.scan(y, risk, weight, **payoff)


def assert_optimal(given, scanned, objective="profit"):
    result = cl.evaluate(**given, maximize=objective)
    model, place = result["score"], slow.best(scanned, objective, given["limits"])
    assert result.feasible == (place is not None)
    if place is None:
        assert model.best is None
        assert not model.nearest.feasible
        assert result.recommended is None
        return
    assert model.nearest is None
    assert model.best.feasible
    assert counts(model.best) == near([scanned[cell][place] for cell in slow.CELLS])
    assert model.best.profit.value == near(scanned["profit"][place])
    upper = np.append(-scanned["threshold"][1:], np.inf) if given["higher_is_safer"] else scanned["threshold"]
    cutoff = np.inf if model.best.cutoff is None else model.best.cutoff
    assert given["score"].dtype.type(cutoff) == upper[place]
    low, high = (np.inf if end is None else end for end in model.best.cutoff_range)
    assert low <= cutoff <= high


@pytest.mark.parametrize("seed", range(60))
def test_profit_on_small_tables(seed):
    assert_optimal(*problem(seed, [5, 20, 80][seed % 3]))


@pytest.mark.parametrize("seed", range(100, 124))
def test_profit_on_far_more_scores_than_the_first_grid(seed):
    assert_optimal(*problem(seed, 30_000))


@pytest.mark.parametrize("rows", [40, 8000])
@pytest.mark.parametrize("objective", slow.METRICS)
def test_every_metric_to_maximize(objective, rows):
    assert_optimal(*problem([rows, slow.METRICS.index(objective)], rows), objective)


def test_one_huge_case_hidden_between_grid_points():
    rng = np.random.default_rng(0)
    y, risk, worth = rng.integers(0, 2, 50_000), np.arange(50_000.0), rng.normal(size=50_000)
    worth[[31_007, 31_008]] = -1e4, 1e4
    best = cl.evaluate(outcome=y, score=risk, payoff=cl.Payoff(tp=worth, fp=worth))["score"].best
    assert best.cutoff == 31_008


def test_a_window_of_one_allowed_cutoff():
    table = loans(20_000)
    best = judge(table, payoff=LENDING, limits=["flagged>=7777", "flagged<=7777"])["pd"].best
    assert best.cutoff == table["pd"].sort()[-7777]


@pytest.mark.parametrize("rows", [300, 20_000])
@pytest.mark.parametrize(
    "limits", [{"approval_rate": 0.9, "recall": 0.9}, {"precision": 0.8, "recall": 0.7}, {"f1": 0.9}], ids=str
)
def test_the_nearest_policy_misses_the_limits_by_least(rows, limits):
    table = loans(rows)
    scanned = slow.scan(*columns(table, "y pd"))
    missed = sum(np.maximum(1 - scanned[name] / floor, 0) for name, floor in limits.items())
    model = judge(table, payoff=LENDING, limits=[f"{name}>={floor}" for name, floor in limits.items()])["pd"]
    assert model.best is None
    assert model.nearest.cutoff == scanned["threshold"][np.nanargmin(missed)]


@pytest.mark.parametrize(
    ("y", "score", "payoff", "cutoff"),
    [
        pytest.param([1, 0, 0, 0], [2, 2, 2, 1], "fn=-9,tn=1", 2, id="a tie is not split"),
        pytest.param([0, 1, 0], [3, 2, 1], "fp=-5,fn=-1", None, id="nobody is flagged"),
        pytest.param([1, 0, 1], [3, 2, 1], "fp=-1,fn=-5", 1, id="everyone is flagged"),
        pytest.param([0, 1], [1e-300, 2e-300], "fp=-1,fn=-1", 2e-300, id="no grid"),
        pytest.param([1, *[0] * 7, *[1] * 7], [3, *[2] * 7, *[1] * 7], "tp=0.7,fp=-0.7", 3, id="fewest among equals"),
    ],
)
def test_conventions(y, score, payoff, cutoff):
    assert cl.evaluate(outcome=y, score=score, payoff=payoff)["score"].best.cutoff == cutoff


def test_a_limit_met_exactly_is_met():
    given = {"outcome": [0] * 3 + [1] * 7, "score": np.arange(10), "payoff": "fn=-1"}
    assert cl.evaluate(**given, limits="approval_rate>=70%")["score"].best.cutoff == 7
    assert cl.evaluate(**given, limits="approval_rate>70%")["score"].best.cutoff == 8


@pytest.mark.parametrize("settings", [{}, {"higher_is_safer": True}], ids=str)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_best_cutoff_given_back_makes_the_same_split(dtype, settings):
    y, pd = columns(loans(500), "y pd")
    given = {"outcome": y, "score": (1 - pd if settings else pd).astype(dtype), "payoff": "fn=-4,tn=1", **settings}
    best = cl.evaluate(**given)["score"].best
    assert counts(cl.evaluate(**given, cutoff=best.cutoff)["score"].at_cutoffs[0]) == counts(best)


def test_an_infinite_objective_wins():
    given = {"outcome": [0, 1, 0, 1, 1], "score": [1, 2, 3, 4, 5], "maximize": "positive_likelihood_ratio"}
    assert cl.evaluate(**given, limits="recall>=0.5")["score"].best.cutoff == 4


@pytest.mark.parametrize(("seed", "rows"), [(1007, 60), (1065, 3)])
def test_an_infinite_objective_under_weights_and_limits(seed, rows):
    assert_optimal(*problem(seed, rows), "positive_likelihood_ratio")


def test_the_nearest_policy_misses_the_limits_least_relative_to_their_bounds():
    table = loans(500)
    y, risk = columns(table, "y pd")
    scanned = slow.scan(y, risk)
    missed = np.maximum(1 - scanned["recall"] / 0.9, 0) + np.maximum(scanned["flagged"] / 150 - 1, 0)
    nearest = judge(table, maximize="f1", limits=["recall>=0.9", "flagged<=150"])["pd"].nearest
    assert nearest.cutoff == scanned["threshold"][missed.argmin()]

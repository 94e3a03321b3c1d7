"""The correction for having tuned the cutoff, against the recipe carried out on resampled rows."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, judge, loans
from scipy.stats import norm

TABLE = loans(1500, seed=3)
Y, PD, AMOUNT = columns(TABLE, "y pd amount")
PAYOFF = {"fn": -0.5 * AMOUNT, "tn": 0.15 * AMOUNT}


@pytest.fixture(scope="module")
def best():
    return judge(TABLE, payoff=LENDING)["pd"].best


def test_optimism(best):
    profit, rng, gaps = slow.scan(Y, PD, **PAYOFF)["profit"], np.random.default_rng(0), []
    for _ in range(500):
        drawn = slow.scan(Y, PD, rng.multinomial(Y.size, np.full(Y.size, 1 / Y.size)), **PAYOFF)["profit"]
        gaps.append((drawn - profit)[drawn.argmax()] - (drawn - profit)[profit.argmax()])
    # Both sides are means of a few hundred skewed draws.
    assert best.profit.value - best.honest_profit.value == pytest.approx(2 ** (1 / 3) * np.mean(gaps), rel=0.25)


def test_the_interval_is_widened_by_the_optimism(best):
    plain = slow.total_se(slow.earned(Y, best.cutoff <= PD, **PAYOFF))
    assert best.profit.se == near(plain)
    assert best.honest_profit.se == near(np.hypot(plain, best.profit.value - best.honest_profit.value))
    assert best.honest_profit.high == near(best.honest_profit.value + norm.ppf(0.975) * best.honest_profit.se)


def test_the_range_holds_every_cutoff_within_noise_of_the_best():
    y, weak = columns(TABLE, "y weak")
    best, close = judge(TABLE, "weak", payoff=LENDING)["weak"].best, []
    for cutoff in np.unique(weak):
        gaps = slow.earned(y, weak >= best.cutoff, **PAYOFF) - slow.earned(y, weak >= cutoff, **PAYOFF)
        if gaps.sum() <= norm.ppf(0.975) * np.sqrt((gaps**2).sum()):
            close.append(cutoff)
    assert best.cutoff_range == (close[0], close[-1])


def test_gains_over_the_baselines_are_honest(best):
    for name, flagged in (("pass_everyone", False), ("flag_everyone", True)):
        assert best.baseline_gains[name].value == near(
            best.honest_profit.value - slow.earned(Y, flagged, **PAYOFF).sum()
        )


def test_the_seed_moves_only_the_correction(best):
    other = judge(TABLE, payoff=LENDING, seed=1)["pd"].best
    assert (other.cutoff, other.profit) == (best.cutoff, best.profit)
    assert other.honest_profit != best.honest_profit


def test_a_given_cutoff_needs_no_correction():
    policy = judge(TABLE, payoff=LENDING, cutoff=0.2)["pd"].policy
    assert policy.expected_profit.value == near(slow.earned(Y, PD >= 0.2, **PAYOFF).sum())
    gaps = slow.earned(Y, PD >= 0.2, **PAYOFF) - slow.earned(Y, False, **PAYOFF)
    over = policy.baseline_gains["pass_everyone"]
    assert (over.value, over.se) == near((gaps.sum(), slow.total_se(gaps)))


@pytest.mark.parametrize(("metric", "limit", "sign"), [("f1", None, 1), ("bad_rate", "approval_rate>=30%", -1)])
def test_a_tuned_metric_is_corrected_towards_worse(metric, limit, sign):
    best = judge(TABLE, maximize=metric, limits=limit)["pd"].best
    assert sign * (getattr(best, metric).value - best.honest_value.value) > 0

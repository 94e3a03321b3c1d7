"""The correction for having tuned the cutoff, against the recipe carried out on resampled rows."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, judge, loans
from scipy.stats import norm

import cutline as cl
from cutline.core.limit import Limit
from cutline.core.metric import find_metric
from cutline.core.optimism import CutoffSearch, contenders
from cutline.core.search import Goal
from cutline.core.tally import Tally
from cutline.core.valuation import Valuation

TABLE = loans(1500, seed=3)
Y, PD, AMOUNT = columns(TABLE, "y pd amount")
PAYOFF = {"fn": -0.5 * AMOUNT, "tn": 0.15 * AMOUNT}


@pytest.fixture(scope="module")
def best():
    return judge(TABLE, payoff=LENDING)["pd"].best


def optimism(best):
    return best.profit.value - best.honest_profit.value


@pytest.mark.parametrize(("score", "skew"), [("pd", 1), ("weak", 2)], ids=["distinct", "tied and skewed"])
def test_optimism_against_resampled_rows(score, skew):
    table = TABLE.with_columns(amount=TABLE["amount"] ** skew)
    risk, amount = columns(table, f"{score} amount")
    level, passing = np.unique(risk, return_inverse=True)[1], slow.earned(Y, False, fn=-0.5 * amount, tn=0.15 * amount)

    def profits(times):
        return np.append(0, np.bincount(level, times * passing).cumsum())

    profit, rng, gaps = profits(1), np.random.default_rng(0), []
    for _ in range(4000):
        drawn = profits(np.bincount(rng.integers(Y.size, size=Y.size), minlength=Y.size))
        gaps.append((drawn - profit)[drawn.argmax()] - (drawn - profit)[profit.argmax()])
    found = [optimism(judge(table, score, payoff=LENDING, seed=seed)[score].best) for seed in range(20)]
    # Each side is a mean of 4,000 skewed draws, with a standard error near 2%.
    assert np.mean(found) == pytest.approx(2 ** (1 / 3) * np.mean(gaps), rel=0.08)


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


def test_the_optimism_is_what_tuning_gains_on_a_known_population():
    """Risks are uniform and each pass earns 1 or -1, so passing those under c truly earns c - c² a row."""
    rows, rng = 2000, np.random.default_rng(0)

    def sample():
        risk = np.sort(rng.random(rows))
        return rng.random(rows) < risk, risk

    def luck(y, risk):
        """At the tuned cutoff, less that at the true best, which is 0 on average and takes most noise with it."""
        apparent = np.append(0, np.where(y, -1, 1).cumsum())[:-1]
        excess = apparent - rows * (risk - risk**2)
        return excess[apparent.argmax()] - excess[risk.searchsorted(0.5)]

    truth = np.mean([luck(*sample()) for _ in range(4000)])
    samples = (sample() for _ in range(80))
    found = [cl.evaluate(outcome=y, score=100 * risk, payoff="tn=1,fn=-1")["score"].best for y, risk in samples]
    assert np.mean([optimism(best) for best in found]) == pytest.approx(truth, rel=0.1)


def test_a_best_policy_that_is_a_baseline_needs_no_correction():
    """Flagging the riskier level loses only 2, so many resamples would choose to."""
    given = {"outcome": [1, 0, 1, 0], "score": [1, 1, 2, 2], "count": [10, 190, 49, 51]}
    best = cl.evaluate(**given, payoff="tn=1,fn=-1")["score"].best
    assert (best.cutoff, best.honest_profit.value) == (None, 241 - 59)


def test_the_correction_is_at_most_three_standard_errors_of_the_gain_over_a_baseline():
    """The best policy flags a single row, next to a thousand on which flagging all but breaks even."""
    given = {"outcome": [1, 0, 1, 0, 1], "score": [1, 1, 2, 2, 3], "count": [10, 190, 499, 501, 1]}
    best = cl.evaluate(**given, payoff="tn=1,fn=-1")["score"].best
    assert (best.cutoff, optimism(best)) == (3, near(3 * slow.total_se(np.append(1, np.zeros(1200)))))


@pytest.mark.parametrize(
    ("payoff", "limit"),
    [("fn=-4,tn=1", "approval_rate>=0"), ("fn=-4,tn=1", "flag_rate>=0.6"), ("fn=-4,fp=1", "recall<=0.9")],
)
def test_no_resample_is_won_by_a_cutoff_that_was_left_out(payoff, limit):
    event, risk = Y[:300].astype(bool), PD[:300]
    valuation, limit = Valuation.of(cl.Payoff.parse(payoff)), Limit.parse(limit)
    tally = Tally.of(event, risk, valuation=valuation)
    search = CutoffSearch(tally, Goal(find_metric("profit"), (limit,), valuation))
    flagged = risk >= search.thresholds[:, None]
    earned = slow.earned(event, flagged, **{cell: getattr(valuation, cell).scale for cell in ("fp", "fn", "tn")})
    times = np.random.default_rng(0).exponential(size=(300, 200))
    among = event[:, None] if limit.metric.name == "recall" else 1
    allowed = limit.allows(flagged @ (times * among) / (times * among).sum(axis=0))
    winners = np.where(allowed, earned @ times, -np.inf).argmax(axis=0)
    assert len(set(winners)) > 2
    kept = contenders(search.table, search.goal, search.place)
    assert set(winners) <= set(kept)
    assert limit.bound or kept.size <= event.sum() + 2

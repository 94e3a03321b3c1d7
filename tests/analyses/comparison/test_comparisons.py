"""Champion against challengers: paired gains, verdicts and swap sets, worked out row by row."""

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, judge, loans
from scipy.stats import norm
from statsmodels.stats.multitest import multipletests

TABLE = loans(3000)
Y, PD, WEAK, POINTS, AMOUNT = columns(TABLE, "y pd weak points amount")
PAYOFF = {"fn": -0.5 * AMOUNT, "tn": 0.15 * AMOUNT}
OLD, NEW = WEAK >= 0.2, PD >= 0.25


@pytest.fixture(scope="module")
def fixed():
    return judge(TABLE, ["weak", "pd"], payoff=LENDING, cutoff={"weak": 0.2, "pd": 0.25}).comparisons[0]


def test_profit_gain_at_given_cutoffs(fixed):
    gaps = slow.earned(Y, NEW, **PAYOFF) - slow.earned(Y, OLD, **PAYOFF)
    assert (fixed.profit_gain.value, fixed.profit_gain.se) == near((gaps.sum(), slow.total_se(gaps)))
    assert fixed.profit_gain.p_value == pytest.approx(2 * norm.sf(abs(gaps.sum()) / slow.total_se(gaps)))


@pytest.mark.parametrize(("name", "label", "sign"), [("recall_gain", 1, 1), ("specificity_gain", 0, -1)])
def test_gains_in_rates(fixed, name, label, sign):
    gaps, gain = sign * (NEW * 1.0 - OLD)[label == Y], getattr(fixed, name)
    assert (gain.value, gain.se) == near((gaps.mean(), gaps.std() / np.sqrt(gaps.size)))


def test_auc_gain(fixed):
    pairs = slow.wins(Y, PD) - slow.wins(Y, WEAK)
    assert (fixed.roc_auc_gain.value, fixed.roc_auc_gain.se) == near((pairs.mean(), slow.delong_se(pairs)))


def test_the_gain_at_chosen_cutoffs_is_between_honest_profits():
    result = judge(TABLE, ["points", "pd"], higher_is_safer="points", payoff=LENDING)
    old, new, gain = result["points"].best, result["pd"].best, result.comparisons[0].profit_gain
    gaps = slow.earned(Y, new.cutoff <= PD, **PAYOFF) - slow.earned(Y, old.cutoff > POINTS, **PAYOFF)
    optimism = np.array([best.profit.value - best.honest_profit.value for best in (old, new)])
    assert gain.value == near(new.honest_profit.value - old.honest_profit.value)
    widened = np.sqrt(slow.total_se(gaps) ** 2 + 0.05 * (optimism**2).sum())
    assert gain.se == near(widened + np.ptp(optimism) / norm.ppf(0.975))


def test_under_a_limit_the_verdict_allows_for_luck_in_meeting_it():
    """Against the spread of the gap between the two best allowed profits, over resamples of the rows."""
    limits, rng = ["bad_rate<=0.06"], np.random.default_rng(0)

    def allowed_profit(risk, times):
        scanned = slow.scan(Y, risk, times, **PAYOFF)
        return scanned["profit"][slow.allowed(scanned, limits)].max(initial=0)

    gaps = [allowed_profit(PD, times) - allowed_profit(-POINTS, times) for times in rng.poisson(1, (300, Y.size))]
    found = judge(TABLE, ["points", "pd"], higher_is_safer="points", payoff=LENDING, limits=limits).comparisons[0]
    assert found.profit_gain.se < 0.8 * np.std(gaps) < found.gain.se < 1.5 * np.std(gaps)


def test_swap_sets(fixed):
    swaps, passing = fixed.swap_sets[0], slow.earned(Y, False, **PAYOFF)
    for found, rows in ((swaps.swap_in, OLD & ~NEW), (swaps.swap_out, NEW & ~OLD)):
        assert [found.rows, found.events, found.bad_rate.value, found.exposure, found.profit] == near(
            [rows.sum(), Y[rows].sum(), Y[rows].mean(), AMOUNT[rows].sum(), passing[rows].sum()]
        )
    assert swaps.gain == near(fixed.profit_gain.value)
    rate, exposure = swaps.tipping_bad_rate, AMOUNT[OLD & ~NEW].sum()
    assert exposure * (0.15 * (1 - rate) - 0.5 * rate) == near(passing[NEW & ~OLD].sum())


def test_swap_sets_at_equal_approval(fixed):
    swaps = fixed.swap_sets[1]
    assert (swaps.challenger_cutoff <= PD).sum() == OLD.sum()
    assert swaps.swap_in.rows == swaps.swap_out.rows == (OLD & (swaps.challenger_cutoff > PD)).sum()


@pytest.mark.parametrize("settings", [{}, {"payoff": LENDING}, {"maximize": "f1"}], ids=str)
def test_verdicts(settings):
    table = TABLE.with_columns(twin=pl.col("pd") / 2)
    result = judge(table, ["pd", "weak", "twin"], **settings)
    assert [c.verdict for c in result.comparisons] == ["worse", "cannot tell"]
    assert result.comparisons[1].gain.value == 0
    assert result.recommended == "pd"
    result = judge(table, ["weak", "pd"], **settings)
    assert (result.comparisons[0].verdict, result.recommended) == ("better", "pd")
    assert result.verdict.startswith("Switch to pd")


def test_a_lower_figure_wins_where_lower_is_better():
    result = judge(TABLE, ["weak", "pd"], maximize="bad_rate", limits="approval_rate>=70%")
    assert result.comparisons[0].gain.value < 0
    assert result.comparisons[0].verdict == "better"


def test_limits_outrank_profit():
    settings = {"payoff": LENDING, "limits": ["approval_rate>=70%", "bad_rate<=12%"]}
    feasible = [slow.best(slow.scan(Y, s), limits=["approval_rate>=0.7", "bad_rate<=0.12"]) for s in (PD, WEAK)]
    assert [place is None for place in feasible] == [False, True]
    assert judge(TABLE, ["pd", "weak"], **settings).comparisons[0].verdict == "infeasible"
    assert judge(TABLE, ["weak", "pd"], **settings).recommended == "pd"


def test_several_challengers_get_holms_allowance():
    rng = np.random.default_rng(1)
    noisy = {f"m{n}": POINTS + rng.normal(0, 2 + n, Y.size) for n in range(4)}
    found = judge(TABLE.with_columns(**noisy), list(noisy), higher_is_safer=True).comparisons
    rejected, adjusted, *_ = multipletests([c.gain.p_value for c in found], method="holm")
    assert [c.adjusted_p for c in found] == near(adjusted)
    assert [c.verdict != "cannot tell" for c in found] == list(rejected)


def test_a_gain_that_shows_alone_may_not_show_among_two():
    table = TABLE.head(600).with_columns(twin=pl.col("points") + pl.int_range(600) % 2 / 2)
    p_value = judge(table, ["points", "pd"], higher_is_safer="points").comparisons[0].gain.p_value
    settings = {"higher_is_safer": ["points"], "confidence": 1 - 1.5 * p_value}
    assert judge(table, ["points", "pd"], **settings).comparisons[0].verdict == "better"
    settings["higher_is_safer"].append("twin")
    assert judge(table, ["points", "pd", "twin"], **settings).comparisons[0].verdict == "cannot tell"


def test_rows_needed_give_80_percent_power():
    table = TABLE.head(400)
    found = judge(table, ["points", "pd"], higher_is_safer="points", payoff=LENDING, cutoff=["points=525", "pd=0.23"])
    payoff = {cell: values[:400] for cell, values in PAYOFF.items()}
    gaps = slow.earned(Y[:400], PD[:400] >= 0.23, **payoff) - slow.earned(Y[:400], POINTS[:400] < 525, **payoff)
    assert found.comparisons[0].verdict == "cannot tell"
    reach = norm.ppf(0.975) + norm.ppf(0.8)
    assert found.comparisons[0].rows_needed == np.ceil((reach * gaps.std() / gaps.mean()) ** 2)


def test_a_challenger_that_wins_by_the_limits_alone_is_not_shown_as_better():
    cutoffs = {"pd": 0.25, "points": float(np.quantile(POINTS, 0.02))}
    result = judge(
        TABLE, ["pd", "points"], higher_is_safer="points", payoff=LENDING, cutoff=cutoffs, limits="flag_rate<=5%"
    )
    assert (result.comparisons[0].verdict, result.comparisons[0].gain.high < 0) == ("better", True)
    shown = result.summary(section="challengers")
    assert "meets the limits" in shown
    assert "better" not in shown

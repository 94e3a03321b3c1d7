"""Each alarm sounds just where the manual says: beyond its share of the allowance, and large enough to matter."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import bent
from scipy.special import logit
from scipy.stats import chi2
from statsmodels.stats.proportion import proportions_ztest

import cutline as cl

RISKS = np.array([0.1, 0.3])
MANY = 10**9  # so many rows that any change is beyond noise


def book(rates, rows, risks=RISKS):
    events = (np.multiply(rates, rows)).round()
    return {
        "outcome": np.repeat([1, 0], len(risks)),
        "score": np.tile(risks, 2),
        "count": np.append(events, rows - events),
    }


def check(name, before, after, **settings):
    result = cl.monitor(
        **after, baseline=cl.evaluate(**before, **settings), option=settings.get("cutoff") and "score as given"
    )
    return next(each for each in result.checks if each.check == name)


def stability(before, after):
    scores = np.arange(1, len(before) + 1)
    baseline = cl.evaluate(outcome=scores % 2, score=scores, count=before)
    return cl.monitor(score=scores, count=after, baseline=baseline).drift["score"].stability


@pytest.mark.parametrize(
    ("rows", "upper", "shifted"), [(10_000, 6500, False), (10_000, 6600, True), (40, 28, False), (40, 29, True)]
)
def test_a_shift_needs_an_index_over_both_a_tenth_and_its_noise(rows, upper, shifted):
    before, after = [rows // 2] * 2, [rows - upper, upper]
    assert (slow.psi(before, after) > max(0.1, 2 / rows * chi2.ppf(0.95, 1))) == shifted
    assert stability(before, after).shifted == shifted


def test_an_empty_bin_gives_every_bin_half_a_row():
    assert stability([40, 30, 30], [60, 40, 0]).psi == near(slow.psi([40.5, 30.5, 30.5], [60.5, 40.5, 0.5]))


def test_a_rise_in_the_event_rate_is_a_one_sided_test_with_35_percent_of_the_allowance():
    def p_value(events):
        return proportions_ztest([events, 400], [2000, 2000], alternative="larger")[1]

    first = next(events for events in range(400, 600) if p_value(events) < 0.35 * 0.05)
    for events in (first - 1, first):
        found = check("event_rate", book(RISKS, 1000), book([0.1, (events - 100) / 1000], 1000))
        assert (found.p_value, found.alarm) == (pytest.approx(p_value(events), rel=0.01), events == first)


def test_without_outcomes_three_checks_share_the_allowance():
    first = next(n for n in range(1000, 1200) if proportions_ztest([n, 1000], [2000, 2000])[1] < 0.05 / 3)
    for passed in (first - 1, first):
        after = {"score": RISKS, "count": [passed, 2000 - passed]}
        assert check("approval_rate", book(RISKS, 1000), after, cutoff=0.2).alarm == (passed == first)


@pytest.mark.parametrize(("size", "alarm"), [(0.9, False), (1.1, True)], ids=["just under", "just over"])
class TestTheLeastChangeThatMatters:
    def test_5_percent_in_the_odds(self, size, alarm):
        after = book(bent([0.2, 0.2], size * np.log(1.05)), MANY)
        assert check("event_rate", book([0.2, 0.2], MANY), after).alarm == alarm

    def test_a_hundredth_of_auc(self, size, alarm):
        """With rates of r and 1 - r on two equal levels, the AUC is 1 - r."""
        rate = 0.3 + size * 0.01
        assert check("ranking", book([0.3, 0.7], MANY), book([rate, 1 - rate], MANY)).alarm == alarm

    def test_a_twentieth_of_slope(self, size, alarm):
        slope = 1 - size * 0.05
        after = book(bent(RISKS, (1 - slope) * logit(0.2), slope), MANY)
        assert check("slope", book(RISKS, MANY), after).alarm == alarm

    def test_1_percent_of_profit(self, size, alarm):
        """Those who pass earn 1 - 2r each, which is 0.8 at first."""
        after = book([0.1 + size * 0.004, 0.3], MANY)
        assert check("profit", book(RISKS, MANY), after, payoff="tn=1,fn=-1", cutoff=0.2).alarm == alarm

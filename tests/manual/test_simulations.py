"""A short run of the simulations. A rate fails if one that meets the stated aim would be so bad once in fifty."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from simulations.alarms import Calibration, Groups, Monitoring
from simulations.claims import Economy, Periods, Winners
from simulations.decisions import Decisions
from simulations.holdout import Holdout
from simulations.inputs import Inputs
from simulations.limits import Assured, Attainable
from simulations.population import Population
from simulations.pricing import Bands, PricedBook
from simulations.running import means
from simulations.scheduled import Applicants
from simulations.slices import Book, Planted

DECISIONS = (
    Decisions(2000, 0.075, skewed=True),
    Decisions(2000, 0.075, graded=True),
    Decisions(2000, 0.25, limit="bad_rate"),
)
RUNS = 120


def most_misses(runs):
    """The highest share of so many runs that an aim of 5% explains."""
    return binom.isf(0.02, runs, 0.05) / runs + 1e-9


@cache
def decided(case):
    return means(case, RUNS)


@pytest.mark.xdist_group("decisions")
@pytest.mark.parametrize("case", DECISIONS, ids=["skewed", "graded", "limited"])
def test_honest_profit_is_unbiased(case):
    found = decided(case)
    assert abs(found["Honest bias"]) < 0.01 + 2.5 * 0.1 / np.sqrt(RUNS)  # one sample errs by about a tenth of the best
    assert found["Honest bias"] < found["Apparent bias"]


@pytest.mark.xdist_group("decisions")
@pytest.mark.parametrize("figure", ["Profit covered", "Gain covered", "Best cutoff in range"])
def test_intervals_hold_the_truth(figure):
    """Together the cases must cover 92.5% of the time."""
    misses = [1 - decided(case)[figure] for case in DECISIONS]
    assert np.mean(misses) <= most_misses(3 * RUNS)
    assert max(misses) <= most_misses(RUNS)


@pytest.mark.xdist_group("decisions")
def test_twins_are_rarely_called_different():
    assert np.mean([decided(case)["Twins called different"] for case in DECISIONS]) <= most_misses(2 * RUNS)


@pytest.mark.parametrize(
    "case",
    [
        Assured(500, 0.2, "recall>=90%", "specificity"),
        Assured(1000, 0.02, "flag_rate<=2%", "recall"),
        Assured(2000, 0.2, "bad_rate<=10%"),
    ],
    ids=["recall", "capacity", "bad-rate"],
)
def test_an_assured_limit_holds_at_the_textbook_cost(case):
    found = means(case, RUNS)
    assert 1 - found["Held, assured"] <= most_misses(RUNS) < 1 - found["Held, unassured"]
    assert found["Worth, assured"] >= found["Worth, textbook"] - 0.005


def test_attainable_figures_hold_the_truth():
    found = means(Attainable(400, 0.75, "specificity>=90%", "recall"), RUNS)
    assert 1 - min(found["Covered"], found["Gain covered"]) <= most_misses(RUNS)


@pytest.mark.parametrize(
    ("case", "word"),
    [(Holdout("binding limit", 2000), "No"), (Holdout("no payoff", 500, "new is random"), "Yes")],
    ids=["unchanged", "lost"],
)
def test_a_holdout_rarely_gives_the_wrong_word(case, word):
    assert means(case, runs=40)[word] <= most_misses(40)


def test_break_even_rates_are_covered_and_earn_nothing():
    found = means(Bands(1000), runs=40)
    assert 1 - found["Covered, all bands"] <= most_misses(4 * 40)
    assert found["Any called below cost"] <= most_misses(40)
    assert abs(means(PricedBook("too high by half"), runs=5)["Profit on amount"]) < 0.0015  # one run errs by 0.1%


def test_too_few_events_are_pointed_out():
    assert means(Decisions(500, 0.02), runs=10)["Few-events finding"] == 1


@pytest.mark.parametrize(
    ("case", "figure", "runs"),
    [
        (Calibration(500, 0.2), "Called miscalibrated", 400),
        (Monitoring(500, 0.2), "Any alarm", 150),
        (Groups(1200, 0.2, groups=5), "Any finding", 150),
        (Economy(5, stated=False), "Called miscalibrated", 150),
        (Periods(100), "Called shifted", 150),
        (Book(3000, design="uneven ids"), "Any slice", 150),
    ],
    ids=["calibration", "monitoring", "groups", "economy", "periods", "slices"],
)
def test_false_alarms_are_rare(case, figure, runs):
    assert means(case, runs)[figure] <= most_misses(runs) < 0.09


def test_the_input_that_moved_the_score_comes_first_and_noise_is_not_named():
    assert 1 - means(Inputs(2000, 2000, "moved"), runs=20)["Ranked first"] <= most_misses(20)
    assert means(Inputs(6000, 400, design="ids"), runs=20)["Any input named"] <= most_misses(20)


def test_a_small_weak_slice_is_found_at_its_size():
    found = means(Planted(), runs=30)
    assert 1 - found["Found"] <= most_misses(30)
    assert max(abs(found[f"Bias in {figure}"]) for figure in ("rows", "excess", "money")) < 0.1


def test_equally_good_models_have_no_change_of_winner():
    found = means(Winners(2000, 0.03, noise=1.5), runs=60)
    assert 1 - found["No finding"] <= most_misses(60) < found["The lead changes in the sample"]


def test_the_estimate_before_outcomes_covers():
    assert 1 - min(means(Applicants(3000, 3000, 0.2, 0.5), runs=60).values()) <= most_misses(60)


def test_on_a_million_rows_noise_is_never_large_enough_to_matter():
    assert means(Calibration(1_000_000, 0.05), runs=30)["Called miscalibrated"] == 0


@pytest.mark.parametrize(
    ("case", "figure"),
    [
        (Calibration(2750, 0.02, 2), "Called miscalibrated"),
        (Calibration(780, 0.2, 0.5), "Called miscalibrated"),
        (Monitoring(2750, 0.02, 2), "Any alarm"),
        (Monitoring(250, 0.2, Population(0.2).odds_for(0.4)), "Any alarm"),
    ],
    ids=["doubled", "halved", "monitoring", "monitoring-common"],
)
def test_real_faults_are_caught(case, figure):
    assert 1 - means(case, runs=40)[figure] <= most_misses(40)

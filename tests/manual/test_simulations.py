"""A short run of the simulations. Each bound is the stated aim, less three standard errors of so few samples."""

from math import sqrt

import pytest

from simulations.alarms import Calibration, Groups, Monitoring
from simulations.decisions import Decisions
from simulations.population import Population
from simulations.running import means


def slack(rate, runs):
    return 3 * sqrt(rate * (1 - rate) / runs)


@pytest.mark.parametrize(
    "case",
    [Decisions(2000, 0.075, skewed=True), Decisions(2000, 0.075, graded=True), Decisions(2000, 0.25, limit="bad_rate")],
    ids=["skewed", "graded", "limited"],
)
def test_honest_figures_hold_the_truth(case):
    found = means(case, runs=120)
    assert abs(found["Honest bias"]) < 0.02 + 3 * 0.1 / sqrt(120)  # one sample's error is about a tenth of the best
    assert found["Honest bias"] < found["Apparent bias"]
    for figure in ("Profit covered", "Gain covered", "Best cutoff in range"):
        assert found[figure] >= 0.95 - slack(0.95, 120), figure
    assert found["Twins called different"] <= 0.05 + slack(0.05, 80)


def test_too_few_events_are_pointed_out():
    assert means(Decisions(500, 0.02), runs=10)["Few-events finding"] == 1


@pytest.mark.parametrize(
    ("case", "figure", "runs"),
    [
        (Calibration(500, 0.2), "Called miscalibrated", 120),
        (Calibration(1_000_000, 0.05), "Called miscalibrated", 30),
        (Monitoring(500, 0.2), "Any alarm", 60),
        (Groups(10_000, 0.15), "Any finding", 12),
    ],
    ids=["calibration", "calibration-large", "monitoring", "groups"],
)
def test_false_alarms_are_rare(case, figure, runs):
    assert means(case, runs)[figure] <= 0.05 + slack(0.05, runs)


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
    assert means(case, runs=40)[figure] >= 0.95 - slack(0.95, 40)

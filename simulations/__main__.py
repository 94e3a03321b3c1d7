"""Run the simulations: `python -m simulations [--write] [--runs N] [study ...]`."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.pages import rewrite
from simulations import (
    alarms,
    claims,
    decisions,
    grades,
    holdout,
    inputs,
    limits,
    options,
    panels,
    predictions,
    pricing,
    scheduled,
    slices,
    vintages,
)
from simulations.running import markdown, means

STUDIES = {
    "decisions": (decisions.CASES, 900),
    "options": (options.CASES, 200),
    "amounts": (decisions.BY_AMOUNT, 300),
    "assurance": (limits.ASSURED, 600),
    "attainable": (limits.ATTAINABLE, 400),
    "calibration": (alarms.CALIBRATION, 1000),
    "monitoring": (alarms.MONITORING, 600),
    "scheduled": ([*scheduled.UNCHANGED, *scheduled.ONE_GROUP], 180),
    "forecast": (scheduled.FORECASTS, 220),
    "inputs-unchanged": (inputs.UNCHANGED, 200),
    "inputs-changed": (inputs.CHANGED, 100),
    "slices-none": (slices.NONE_PLANTED, 200),
    "slices-planted": (slices.PLANTED, 150),
    "winners": (claims.WINNERS, 150),
    "economy": (claims.ECONOMY, 200),
    "recalibrated": (claims.RECALIBRATED, 300),
    "periods": (claims.PERIODS, 200),
    "grades": (grades.CASES, 500),
    "groups": (alarms.GROUPS, 200),
    "holdout": (holdout.UNCHANGED, 200),
    "holdout-lost": (holdout.LOST, 60),
    "pricing": (pricing.BANDS, 300),
    "priced-books": (pricing.PRICED_BOOKS, 50),
    "vintages": (vintages.CASES, 400),
    "panels": (panels.INTERVALS, 400),
    "panel-alarms": (panels.ALARMS, 250),
    "ranking": (panels.RANKING, 400),
    "predictions": (predictions.PAIRS, 1000),
    "trade-offs": (predictions.SIDE_BY_SIDE, 400),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Check intervals and tests against a known truth.")
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}; all by default")
    parser.add_argument("--runs", type=int, help="samples for each case, in place of the study's own number")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/simulations.md")
    asked = parser.parse_args()
    for name in asked.studies or STUDIES:
        cases, runs = STUDIES[name]
        runs = asked.runs or runs
        with ProcessPoolExecutor() as pool:
            table = markdown(cases, list(pool.map(partial(means, runs=runs), cases)))
        block = f"{table}\n\n{runs:,} samples for each line."
        print(block, end="\n\n", flush=True)
        if asked.write:
            rewrite("simulations.md", name, block)


if __name__ == "__main__":
    main()

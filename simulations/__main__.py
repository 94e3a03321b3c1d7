"""Run the simulations: `python -m simulations [--write] [--runs N] [study ...]`."""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from simulations import alarms, decisions
from simulations.running import markdown, means

PAGE = Path(__file__).parents[1] / "docs" / "simulations.md"
STUDIES = {
    "decisions": (decisions.CASES, 900),
    "calibration": (alarms.CALIBRATION, 1000),
    "monitoring": (alarms.MONITORING, 600),
    "groups": (alarms.GROUPS, 200),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Check intervals and tests against a known truth.")
    parser.add_argument("studies", nargs="*", help=f"any of {', '.join(STUDIES)}; all by default")
    parser.add_argument("--runs", type=int, help="samples for each case, in place of the study's own number")
    parser.add_argument("--write", action="store_true", help=f"replace the tables in docs/{PAGE.name}")
    asked = parser.parse_args()
    for name in asked.studies or STUDIES:
        cases, runs = STUDIES[name]
        runs = asked.runs or runs
        with ProcessPoolExecutor() as pool:
            table = markdown(cases, list(pool.map(partial(means, runs=runs), cases)))
        block = f"<!-- {name} -->\n{table}\n\n{runs:,} samples for each line.\n<!-- /{name} -->"
        print(block, end="\n\n", flush=True)
        if asked.write:
            PAGE.write_text(re.sub(f"<!-- {name} -->.*<!-- /{name} -->", block, PAGE.read_text(), flags=re.DOTALL))


if __name__ == "__main__":
    main()

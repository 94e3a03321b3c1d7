"""Time cutline beside its peers and against its budgets, and print the results as Markdown.

    python -m venv .venv-bench
    .venv-bench/bin/pip install -e . -r benchmarks/requirements.txt
    .venv-bench/bin/python -m benchmarks [--write | name ...]

Exits with 1 if a job fails or a peer's answer differs from ours. A missed target is only reported.
"""

import argparse
import sys
import traceback

from benchmarks.budgets import BUDGETS
from benchmarks.pages import rewrite
from benchmarks.races import RACES, Standing
from benchmarks.report import markdown, misses

JOBS = {job.name: job for job in (*RACES, *BUDGETS)}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="name", help=f"run only these, of: {', '.join(JOBS)}")
    parser.add_argument("--write", action="store_true", help="put the results into docs/speed.md")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in JOBS]:
        parser.error(f"no job is called {', '.join(unknown)}; choose from {', '.join(JOBS)}")
    if given.write and given.names:
        parser.error("--write replaces all the results on the page, so it takes no names")
    return given


def main() -> None:
    given = arguments()
    results, failed = [], []
    for name in given.names or JOBS:
        print(f"Timing {name}", file=sys.stderr)
        try:
            result = JOBS[name].run()
        except Exception:  # one broken job should not cost the minutes spent on the others
            traceback.print_exc()
            failed.append(name)
            continue
        results.append(result)
        if isinstance(result, Standing) and result.differing:
            failed.append(name)
    text = markdown(results)
    print(text, *(f"MISSED {line}" for line in misses(results)), sep="\n")
    if failed:
        sys.exit(f"FAILED: {', '.join(failed)}." + (" Nothing was written." if given.write else ""))
    if given.write:
        rewrite("speed.md", "peers", text)


if __name__ == "__main__":
    main()

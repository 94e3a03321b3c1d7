"""The warnings that no first screen leaves out, as none leaves out a critical finding.

Without one of these, a reader would take the verdict for more than it is. Any other warning is shown if there is room.
"""

from collections.abc import Iterable

from cutline.core.finding import Finding

WARNINGS = (
    # The figures may be a leak's.
    "too_good_to_be_true",
    "input_leaks_outcome",
    # The rule does not do what is asked of it.
    "limit_broken",
    "limit_not_met",
    "holdout_breaks_limit",
    "holdout_falls_short",
    "no_better_than_baseline",
    # The rows that were judged are not all the rows, or the holdout is not apart from them.
    "rows_dropped",
    "outcomes_missing",
    "holdout_rows_dropped",
    "holdout_shares_ids",
    # The absence of an alarm means little.
    "too_few_to_monitor",
    "same_rows_as_baseline",
)


def unmissable(findings: Iterable[Finding]) -> list[Finding]:
    """The first of each such kind that bears on the decision, so that many of one kind cannot hide another."""
    first: dict[str, Finding] = {}
    for finding in findings:
        if finding.bears_on_decision and (finding.severity == "critical" or finding.code in WARNINGS):
            first.setdefault(finding.code, finding)
    return list(first.values())

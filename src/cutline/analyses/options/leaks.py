"""Scores that look as if they had seen the outcome. No holdout clears one, since a leak is in those rows too."""

from cutline.analyses.base import Run

_PERFECT = 0.999
"""The AUC from which advice is withheld. Sound fraud models and laboratory tests do reach 0.99, which only warns."""
_FEWEST_ROWS, _FEWEST_PAIRS = 10, 1000
"""Of each class, and of an event with a non-event. With fewer, a merely good score can part the classes by luck."""


def suspected_leaks(run: Run) -> tuple[str, ...]:
    """The models that part the classes all but perfectly."""
    whole = run.champion.tally.whole
    events, others = whole.events.rows, whole.others.rows
    if min(events, others) < _FEWEST_ROWS or events * others < _FEWEST_PAIRS:
        return ()
    return tuple(name for name, found in run.results.items() if float(found.ranking.roc_auc) >= _PERFECT)

"""Scores that look as if they had seen the outcome. No holdout clears one, since a leak is in those rows too."""

from cutline.analyses.base import Run
from cutline.analyses.ranking.compute import TOO_GOOD

_PERFECT = 0.999
_ORDINARY = 0.9
"""The AUC of a champion from which a leap to one that is too good is not believed."""
_FEWEST_ROWS, _FEWEST_PAIRS = 10, 1000
"""Of each class, and of an event with a non-event. With fewer, a merely good score can part the classes by luck."""


def suspected_leaks(run: Run) -> tuple[str, ...]:
    """The models that part the classes all but perfectly, or nearly so where the champion comes nowhere close."""
    whole = run.champion.tally.whole
    events, others = whole.events.rows, whole.others.rows
    if min(events, others) < _FEWEST_ROWS or events * others < _FEWEST_PAIRS:
        return ()
    aucs = {name: float(found.ranking.roc_auc) for name, found in run.results.items()}
    least = TOO_GOOD if aucs[run.champion.name] < _ORDINARY else _PERFECT
    return tuple(name for name, auc in aucs.items() if auc >= least)

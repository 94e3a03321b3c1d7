"""The change in profit since the baseline, shared out among its causes by Shapley's method."""

from __future__ import annotations

from itertools import permutations
from typing import NamedTuple

import numpy as np

from cutline.analyses.monitoring.bands import BLANK, EVENTS, OTHERS, SavedBands, Zone, filled
from cutline.analyses.monitoring.model_tests import ModelTests
from cutline.analyses.monitoring.records import Bridge
from cutline.core.arrays import Floats, ratio
from cutline.core.privacy import APART

METHOD = (
    "The bridge writes profit as the rows, times each band's share of them, times its event rate, times what an event "
    "or another row earns there. Each part is the effect of changing one of those, averaged over every order. The "
    "parts describe these rows, noise included. Under a rule that is more than a cutoff, size also holds any change "
    "in which rows of a band it passes."
)
_FEWEST_ROWS = 10 * APART


class Book(NamedTuple):
    volume: float
    size: Floats
    """What an event earns in each band, and what another row does."""
    mix: Floats
    risk: Floats

    @property
    def profit(self) -> float:
        return float(self.volume * self.mix @ (self.risk * self.size[EVENTS] + (1 - self.risk) * self.size[OTHERS]))


def bridge(tests: ModelTests, zones: list[Zone]) -> Bridge | None:
    """None unless both profits are known and can be compared."""
    test = next((test for test in tests.on_outcomes if test.name == "profit"), None)
    if not (test and tests.current and tests.policies) or test.unlike:
        return None
    start, end = (policy.profit.value for policy in tests.policies)
    if start is None or end is None or min(tests.baseline.rows, tests.current.rows) < _FEWEST_ROWS:
        return None
    saved, rule = SavedBands(tests.frozen), tests.frozen.cutoff_rule
    now = np.array([sum(zone.rows[side].weight for zone in zones) for side in (EVENTS, OTHERS)])
    earned = np.array([sum(z.rows[side].total(*z.earns[side]) for z in zones) for side in (EVENTS, OTHERS)])
    blanks = [zone.rows[BLANK].weight if len(zone.rows) > BLANK else 0 * now[0] for zone in zones]
    idle = sum((blank for zone, blank in zip(zones, blanks, strict=True) if not zone.pays), 0 * now[0])
    paying = sum(float(z.rows[EVENTS].weight.sum() + z.rows[OTHERS].weight.sum()) for z in zones if z.pays)
    rows_now = _with_idle(now.sum(axis=0), idle, paying, float((sum(blanks) - idle).sum()))
    judged = ratio(now.sum(axis=0), rows_now)  # the idle rows of a band dilute what it earns
    size_now = np.where(judged == 0, 0.0, ratio(earned, now) * judged)
    then = np.array(saved.weights[:BLANK])
    if rule and rule.capacity is None:
        flagged = tests.frozen.band_thresholds(rule.direction)[:-1] >= rule.threshold
        money = np.array([np.where(flagged, saved.money[a], saved.money[b]) for a, b in (("tp", "fn"), ("fp", "tn"))])
        pays = np.where(flagged, zones[-1].pays, zones[0].pays)
        blank = saved.weights[BLANK]
        rows_then = _with_idle(saved.labelled, blank * ~pays, float(saved.labelled @ pays), float(blank @ pays))
        size_then = np.where(pays, ratio(money, then), 0.0)
    else:  # the baseline holds what such a rule earned in all, and not by band
        rows_then = saved.labelled + saved.weights[BLANK] if tests.baseline.selected else saved.labelled
        size_then = size_now
    risks = _either(ratio(then[EVENTS], saved.labelled), ratio(now[EVENTS], now.sum(axis=0)))
    sizes = np.array([_either(size_then[side], size_now[side]) for side in (EVENTS, OTHERS)]).swapaxes(0, 1)
    books = [
        _earning(Book(float(rows.sum()), size, rows / rows.sum(), risk), profit)
        for rows, size, risk, profit in zip((rows_then, rows_now), sizes, risks, (start, end), strict=True)
    ]
    return Bridge(start, end, **_shapley(*books))


def _with_idle(labelled: Floats, idle: Floats, paying: float, still_open: float) -> Floats:
    """The rows behind a profit. Declined ones need no outcome, and count as fully as the others have theirs."""
    return labelled + idle * (paying / (paying + still_open) if still_open else 1.0)


def _either(then: Floats, now: Floats) -> tuple[Floats, Floats]:
    """A band that one side has no rows in is taken to be as it is on the other."""
    then, now = np.where(np.isfinite(then), then, now), np.where(np.isfinite(now), now, then)
    return filled(then, np.isfinite(then)), filled(now, np.isfinite(now))


def _earning(book: Book, profit: float) -> Book:
    """With whatever the bands leave unexplained put down to size."""
    return book._replace(size=book.size + (profit - book.profit) / book.volume)


def _shapley(before: Book, after: Book) -> dict[str, float]:
    orders, parts = list(permutations(Book._fields)), dict.fromkeys(Book._fields, 0.0)
    for order in orders:
        book = before
        for name in order:
            moved = book._replace(**{name: getattr(after, name)})
            parts[name] += (moved.profit - book.profit) / len(orders)
            book = moved
    noise = 1e-12 * max(abs(before.profit), abs(after.profit))
    return {name: part if abs(part) > noise else 0.0 for name, part in parts.items()}

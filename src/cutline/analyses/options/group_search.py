"""The search for one threshold in each group, chosen together under the limits of the whole table.

Linear programming prices the limits. At those prices each threshold has a regret against the best of its group, and
a combination can be best only if its regrets add up to little. A beam search tries those, against the goal itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.bootstrap import CUBE_ROOT_LAW, resample
from cutline.core.metric import PROFIT, Counts, Metric, find_metric
from cutline.core.search import Goal, best_threshold
from cutline.core.tally import Tally

_FIELDS = Counts._fields.index("known")  # those before it add over groups
_COARSE, _FINE = 128, 2048  # thresholds of a group: to price the limits, and to choose among
_PAIRS = 1_000_000  # that the beam search tries in all
_DRAWS = 100
_SCALES = np.concatenate([[0], np.geomspace(1 / 8, 8, 25)])  # of the prices, among which each resample finds its own
_PENALTY = 1e4  # the highest price of a limit, in ranges of the objective for one range of the limit


@dataclass(frozen=True)
class Span:
    """One group, and the thresholds that it may have."""

    tally: Tally
    low: float
    high: float

    def table(self, thresholds: Floats) -> Floats:
        """The counts at each threshold, with a row for each field."""
        return _stacked(self.tally.at(thresholds).counts)

    def among(self, *thresholds: Floats | Sequence[float]) -> Floats:
        return np.unique(np.clip(np.concatenate(thresholds), self.low, self.high))


def _stacked(counts: Counts) -> Floats:
    return np.nan_to_num(np.array(np.broadcast_arrays(*counts[:_FIELDS]), np.float64))


def _gradient(metric: Metric, totals: Floats) -> Floats:
    step = 1e-20 * totals[:4].sum()
    with np.errstate(all="ignore"):
        found = metric.formula(Counts(*(totals[:, None] + 1j * step * np.eye(_FIELDS)))).imag / step
    return np.where(np.isfinite(found), found, 0.0)


class GroupSearch:
    """The best threshold for each group. They never do worse on these rows than `single` does in all of them."""

    def __init__(self, spans: Sequence[Span], goal: Goal, single: float) -> None:
        self.spans, self.goal = spans, goal
        coarse = [span.among(span.tally.spread(_COARSE), [single]) for span in spans]
        tables = [span.table(each) for span, each in zip(spans, coarse, strict=True)]
        plain = sum(span.table(np.array([single]))[:, 0] for span in spans)
        self.merit, self.prices = self._priced(tables, np.asarray(plain))
        self.ranges = [_promising(at, (self.merit + self.prices) @ t) for at, t in zip(coarse, tables, strict=True)]
        fine = [
            span.among(span.tally.grid[0], span.tally.spread(_FINE, *ends), [single], self._alone(span))
            for span, ends in zip(spans, self.ranges, strict=True)
        ]
        tables = [span.table(each) for span, each in zip(spans, fine, strict=True)]
        starts = self._beam(tables), np.array([each.searchsorted(single) for each in fine])
        found = [self._polished(tables, start) for start in starts]
        places = found[self._choose(np.column_stack([_total(tables, each) for each in found]))]
        self.thresholds = [float(each[place]) for each, place in zip(fine, places, strict=True)]

    def _alone(self, span: Span) -> list[float]:
        """The group's own best threshold, which is the answer unless a limit binds."""
        exact = self.goal.objective is PROFIT and not self.prices.any()
        return [best_threshold(span.tally, Goal(PROFIT, (), self.goal.valuation))] if exact else []

    def _choose(self, totals: Floats) -> int:
        counts = Counts(*totals)
        merit = np.abs(self.goal.merit(counts))
        return int(self.goal.choose(counts, 1e-12 * merit.max(where=np.isfinite(merit), initial=0)))

    def _priced(self, tables: Sequence[Floats], totals: Floats) -> tuple[Floats, Floats]:
        """What a unit of each count adds to the objective, and what it is worth through the limits."""
        goal, every = self.goal, np.hstack(tables)
        if goal.objective is PROFIT and not goal.limits:
            return _gradient(PROFIT, totals), np.zeros(_FIELDS)
        from scipy.optimize import linprog
        from scipy.sparse import block_diag, coo_array

        blocks = [*(np.ones((1, table.shape[1])) for table in tables), np.zeros((0, len(goal.limits)))]
        one_each = block_diag([coo_array(block) for block in blocks])
        # The metrics are ratios, so they are made linear again at each solution. The first is at a blend of all.
        totals = 0.99 * totals + 0.01 * sum(table.mean(axis=1) for table in tables)
        for _ in range(3):
            merit = goal.sign * _gradient(goal.objective, totals)
            slopes = np.array([limit.direction * _gradient(limit.metric, totals) for limit in goal.limits])
            slopes = slopes.reshape(-1, _FIELDS)
            slack = np.nan_to_num([limit.slack(limit.metric(Counts(*totals))) for limit in goal.limits])
            unit, units = np.ptp(merit @ every) or 1.0, np.ptp(slopes @ every, axis=1) + 1e-300
            solved = linprog(
                np.concatenate([-(merit @ every) / unit, np.full(slack.size, _PENALTY)]),
                A_ub=np.hstack([-(slopes @ every) / units[:, None], -np.eye(slack.size)]),
                b_ub=np.clip((slack - slopes @ totals) / units, -1e9, 1e9),
                A_eq=one_each,
                b_eq=np.ones(len(tables)),
            )
            if not solved.success:
                return merit, np.zeros(_FIELDS)
            totals = 0.999 * every @ solved.x[: every.shape[1]] + 0.001 * totals
        return merit, (-solved.ineqlin.marginals * unit / units) @ slopes

    def _beam(self, tables: Sequence[Floats]) -> Ints:
        """Groups join one at a time, and the combinations with the least regret so far go on."""
        width = max(32, int(np.sqrt(_PAIRS / max(1, len(tables) - 1))))
        worth = self.merit + self.prices
        totals, paths = np.zeros((_FIELDS, 1)), np.zeros((0, 1), np.intp)
        for done, table in enumerate(tables, 1):
            own = np.sort(np.argsort(-(worth @ table), kind="stable")[:width])
            regret = -np.add.outer(worth @ totals, worth @ table[:, own]).ravel()
            most = min(regret.size, width * (8 if done < len(tables) else 64))
            kept = np.flatnonzero(regret <= np.partition(regret, most - 1)[most - 1])
            earlier, places = kept // own.size, own[kept % own.size]
            totals = totals[:, earlier] + table[:, places]
            if done == len(tables):
                best = self._choose(totals)
                return np.append(paths[:, earlier[best]], places[best])
            # Of combinations that flag as many of each class, only the best can matter.
            order = np.argsort(-(worth @ totals), kind="stable")
            order = order[np.sort(np.unique(totals[0, order] + 1j * totals[1, order], return_index=True)[1])][:width]
            totals, paths = totals[:, order], np.vstack([paths[:, earlier[order]], places[order]])
        raise AssertionError("there are no groups")

    def _polished(self, tables: Sequence[Floats], places: Ints) -> Ints:
        """Each group in turn takes its best threshold given the others', until none moves."""
        places, totals = places.copy(), _total(tables, places)
        for _ in range(10):
            before = places.copy()
            for group, table in enumerate(tables):
                rest = totals - table[:, places[group]]
                places[group] = self._choose(rest[:, None] + table)
                totals = rest + table[:, places[group]]
            if np.array_equal(before, places):
                break
        return places

    def optimism(self, seed: int) -> tuple[dict[str, float], float]:
        """As for one cutoff: what chance adds at each resample's own best thresholds, beyond what it adds at ours.

        With it comes the worth, in the objective, of the room under the limits that is won by chance in the same way.
        """
        goal, scales = self.goal, _SCALES if self.prices.any() else _SCALES[:1]
        worths = self.merit + scales[:, None] * self.prices
        drawn, seen = np.zeros((2, _FIELDS, _DRAWS, scales.size + 1))
        for number, (span, ours, ends) in enumerate(zip(self.spans, self.thresholds, self.ranges, strict=True)):
            allowed = span.among(span.tally.spread(_COARSE), span.tally.spread(3 * _COARSE, *ends), [ours])
            thresholds = np.union1d(allowed, [-np.inf, np.inf])
            table, places = span.tally.at(thresholds), thresholds.searchsorted(allowed)
            draws = table.with_unlabelled(resample(table, _DRAWS, seed + number).counts(table.counts.profit[-1]))
            own, real = _stacked(draws)[..., places], _stacked(table.counts)[:, places]
            picks = np.tensordot(worths, own, 1).argmax(axis=-1).T
            picks = np.column_stack([picks, np.full(_DRAWS, allowed.searchsorted(ours))])
            drawn += own[:, np.arange(_DRAWS)[:, None], picks]
            seen += real[:, picks]
        best, found = goal.choose(Counts(*drawn[..., :-1])), {}
        for metric, sign in {PROFIT: 1, find_metric("recall"): 1, goal.objective: goal.sign}.items():
            with np.errstate(invalid="ignore"):
                luck = metric(Counts(*drawn)) - metric(Counts(*seen))
                gaps = luck[np.arange(_DRAWS), best] - luck[:, -1]
            gaps = gaps[np.isfinite(gaps)]
            found[metric.name] = sign * max(0.0, sign * CUBE_ROOT_LAW * gaps.sum() / max(1, gaps.size))
        room = np.tensordot(self.prices, drawn - seen, 1)
        return found, max(0.0, CUBE_ROOT_LAW * float(np.mean(room[np.arange(_DRAWS), best] - room[:, -1])))


def _total(tables: Sequence[Floats], places: Ints) -> Floats:
    return np.sum([table[:, place] for table, place in zip(tables, places, strict=True)], axis=0)


def _promising(thresholds: Floats, worth: Floats) -> tuple[float, float]:
    """The range that holds the best sixth of the thresholds."""
    best = np.argsort(-worth, kind="stable")[: 1 + worth.size // 6]
    low, high = thresholds.take([best.min() - 1, best.max() + 1], mode="clip")
    return float(low), float(high)

"""Borrowers with many rows each: whether intervals cover, and tests keep their level, when rows share an id."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import cutline as cl
from simulations.decisions import NOISE, Decisions

LASTING = 0.8  # the share of a score's noise variance that stays with the borrower from row to row


@dataclass(frozen=True)
class Panel:
    """Each borrower has one latent risk, one outcome and one weight. `Decisions` knows the truth for a single row."""

    ids: int = 1000
    event_rate: float = 0.1
    rows_each: int = 12
    uneven: bool = False
    limit: str | None = None
    weighted: bool = False
    id: str = "borrower"

    @property
    def label(self) -> dict[str, str]:
        return {
            "Ids": f"{self.ids:,}" + ", ignored" * (self.id == "none"),
            "With an event": f"{self.ids * self.event_rate:.0f}",
            "Rows each": ("uneven" if self.uneven else str(self.rows_each)) + ", weights" * self.weighted,
            "Limit": (self.limit or "").replace("_", " "),
        }

    @cached_property
    def single(self) -> Decisions:
        return Decisions(self.ids, self.event_rate, limit=self.limit)

    @cached_property
    def true_auc(self) -> dict[str, float]:
        cutoffs = np.linspace(-8, 8, 1601)
        curves = {name: self.single.population.passed(cutoffs, noise) for name, noise in NOISE.items()}
        return {
            name: float(np.diff(events) @ (others[1:] + others[:-1]) / (2 * events[-1] * others[-1]))
            for name, (events, others) in curves.items()
        }

    @cached_property
    def true_probability(self) -> tuple[np.ndarray, np.ndarray]:
        """Values of the champion's score, and the event rate at each."""
        grid = np.linspace(-7, 7, 1401)
        events, others = np.diff(self.single.population.passed(grid, NOISE["old"]))
        return (grid[1:] + grid[:-1]) / 2, events / (events + others)

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """With a column for each noisy score, and `pd`: the true probability given one more of them."""
        outcome, latent = self.single.population.draw(rng, self.ids)
        who = np.arange(self.ids).repeat(rng.geometric(1 / self.rows_each, self.ids) if self.uneven else self.rows_each)

        def seen(noise: float) -> np.ndarray:
            lasting, passing = rng.standard_normal(self.ids)[who], rng.standard_normal(who.size)
            return latent[who] + noise * (np.sqrt(LASTING) * lasting + np.sqrt(1 - LASTING) * passing)

        return {
            "borrower": who,
            "outcome": outcome[who],
            "weight": rng.uniform(0.2, 1.8, self.ids)[who],
            "pd": np.interp(seen(NOISE["old"]), *self.true_probability),
            **{name: seen(noise) for name, noise in NOISE.items()},
        }

    def evaluate(self, table: dict[str, np.ndarray], *scores: str) -> cl.Evaluation:
        return cl.evaluate(
            table,
            outcome="outcome",
            score=scores,
            id=self.id,
            payoff=cl.Payoff(tn=1, fn=-self.single.loss),
            limits=self.single.truth[0],
            weight="weight" if self.weighted else None,
        )


class PanelIntervals(Panel):
    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        rival = "better" if number % 3 == 2 else "twin"
        result = self.evaluate(self.sample(rng), "old", rival)
        old, new, comparison = result["old"].best, result[rival].best, result.comparisons[0]
        if old is None or new is None:
            return {}
        earned = result.weight * self.single.true_profit(old.cutoff, "old")
        low, high = (np.inf if end is None else end for end in old.cutoff_range)
        _, best_cutoff, best_profit = self.single.truth
        found = {
            "AUC covered": _holds(result["old"].ranking.roc_auc, self.true_auc["old"]),
            "AUC gain covered": _holds(comparison.roc_auc_gain, self.true_auc[rival] - self.true_auc["old"]),
            "Honest bias": (old.honest_profit.value - earned) / (result.weight * best_profit),
            "Profit covered": _holds(old.honest_profit, earned),
            "Gain covered": _holds(
                comparison.profit_gain, result.weight * self.single.true_profit(new.cutoff, rival) - earned
            ),
            "Best cutoff in range": low <= best_cutoff <= high,
        }
        return found | ({"Twins called different": comparison.verdict != "cannot tell"} if rival == "twin" else {})


class RankingIntervals(Panel):
    @cached_property
    def truth(self) -> dict[str, float]:
        events, others = self.single.population.passed(np.linspace(-8, 8, 3201), NOISE["old"])
        caught, alarms = events[-1] - events, others[-1] - others
        recall, fpr = caught / caught[0], alarms / alarms[0]
        precision = (caught[1:] + caught[:-1]) / (caught[1:] + caught[:-1] + alarms[1:] + alarms[:-1] + 1e-300)
        height = np.interp(np.linspace(0, 0.1, 4001), fpr[::-1], recall[::-1]).mean()
        return {
            "ks": (recall - fpr).max(),
            "average_precision": -np.diff(recall) @ precision,
            "partial_auc": (1 + (0.1 * height - 0.005) / 0.095) / 2,
        }

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        ranking = cl.evaluate(self.sample(rng), outcome="outcome", score="old")["old"].ranking
        titles = {"ks": "KS", "average_precision": "Average precision", "partial_auc": "Partial AUC"}
        given = {name: found for name in titles if (found := getattr(ranking, name)).low is not None}
        return {f"{titles[name]} covered": _holds(found, self.truth[name]) for name, found in given.items()}


class PanelAlarms(Panel):
    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        baseline = self.evaluate(self.sample(rng), "pd")
        return {
            "Called miscalibrated": baseline["pd"].risk_levels.conclusion.miscalibrated,
            "Any alarm": cl.monitor(self.sample(rng), baseline=baseline).alarm,
        }


def _holds(estimate: cl.Estimate, truth: float) -> bool:
    return estimate.interval[0] <= truth <= estimate.interval[1]


_KINDS = (
    {},
    {"uneven": True},
    {"uneven": True, "limit": "approval_rate"},
    {"weighted": True, "limit": "bad_rate"},
    {"uneven": True, "weighted": True, "limit": "bad_rate"},
    {"id": "none"},
)
INTERVALS = [PanelIntervals(**kind) for kind in _KINDS]
ALARMS = [PanelAlarms(**kind) for kind in (*_KINDS[:2], *_KINDS[-2:])]
RANKING = [
    *(RankingIntervals(ids, rate, rows_each=1) for ids, rate in ((1000, 0.1), (5000, 0.02), (5000, 0.2))),
    *(RankingIntervals(**kind) for kind in _KINDS[:2]),
]

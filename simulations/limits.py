"""Assured limits, and what is attainable at a limit. Both call the search itself, which is many times faster."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import binom

from cutline.analyses.attainable.compute import FEWEST_DECIDING
from cutline.core.assured_cutoff import best_cutoff
from cutline.core.estimate import finite
from cutline.core.limit import Limit
from cutline.core.metric import Counts
from cutline.core.operating_point import operating_points, paired_difference
from cutline.core.rule import CutoffRule
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, RuleChange, Source
from cutline.sources import in_memory
from simulations.population import Population

NOISE = {"old": 0.6, "twin": 0.6, "better": 0.3, "weak": 2.5}
GRADE = 0.5
LOSS = 1.5
PER_ID = 6


@dataclass(frozen=True)
class Study:
    rows: int
    event_rate: float
    limits: str
    """Parted by commas."""
    maximize: str = "profit"
    design: str = "plain"
    """Or `graded`, `weak score`, `weights` (a fifth of the safe non-events kept), `prevalence` (half the rows are
    events) or `ids` (six rows each, which share an outcome and most of a score)."""

    @property
    def label(self) -> dict[str, str]:
        limits = ", ".join(f"`{limit}`" for limit in self.limits.split(","))
        return {"Limits": limits, "Maximize": self.maximize, "Rows": f"{self.rows:,}", "Sample": self.design}

    @cached_property
    def population(self) -> Population:
        return Population(self.event_rate)

    def truth(self, cutoffs: np.ndarray, model: str) -> Counts:
        cutoffs = np.ceil(cutoffs / GRADE) * GRADE if self.design == "graded" else cutoffs
        events, others = self.population.passed(cutoffs, NOISE[model])
        return Counts(self.event_rate - events, 1 - self.event_rate - others, events, others, others - LOSS * events)

    def sample(self, rng: np.random.Generator, models: list[str], **more: float) -> tuple[Source, Settings, dict]:
        copies, given = PER_ID if self.design == "ids" else 1, {}
        outcome, latent = self.population.draw(rng, self.rows // copies)
        if self.design == "prevalence":
            outcome, latent = self.population.draw(rng, round(self.rows / self.event_rate))
            kept = np.concatenate([np.flatnonzero(outcome == side)[: self.rows // 2] for side in (True, False)])
            outcome, latent, given = outcome[kept], latent[kept], {"prevalence": self.event_rate}
        if self.design == "weights":
            weight = np.where(outcome | (latent > 0.5), 1.0, 5.0)
            kept = rng.random(self.rows) < 1 / weight
            outcome, latent, given = outcome[kept], latent[kept], {"weight": weight[kept]}
        if self.design == "ids":
            given = {"id": np.arange(outcome.size).repeat(copies)}
            outcome, latent = outcome.repeat(copies), latent.repeat(copies)
        scores = {name: latent + NOISE[name] * rng.standard_normal(latent.size) for name in models}
        if self.design == "graded":
            scores = {name: np.floor(score / GRADE) * GRADE for name, score in scores.items()}
        goal = {"payoff": f"tn=1,fn=-{LOSS}"} if self.maximize == "profit" else {"maximize": self.maximize}
        settings, arrays = Settings.read(
            {"outcome": outcome, "score": scores, "limits": self.limits.split(","), **goal, **given, **more}
        )
        return in_memory(None, settings, arrays), settings, {"outcome": outcome, **scores}


@dataclass(frozen=True)
class Assured(Study):
    """How often the least kept limit holds, and the true objective, in the mean. No answer holds and scores nothing."""

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        name = "weak" if self.design == "weak score" else "old"
        source, settings, rows = self.sample(rng, [name], assurance=0.95)
        tally, found = source.tally(name), {}
        goal = Goal(settings.objective, settings.bounds, tally.valuation)
        for kind, aim in (("unassured", goal.at_assurance(None)), ("assured", goal)):
            threshold, cutoff = best_cutoff(tally, aim)
            answered = not aim.on(tally).shortfall(tally.at([threshold])[0].counts)
            truth = self.truth(np.array([cutoff]), name)
            found[f"Held, {kind}"] = not (answered and goal.shortfall(truth)[0])
            found[f"Worth, {kind}"] = answered * self._worth(truth, goal, name)
        found["Answered"] = answered
        if re.fullmatch(r"(recall|flag_rate|bad_rate)[^,]*", self.limits) and self.design in ("plain", "weak score"):
            cutoff = by_the_textbook(goal.limits[0], rows["outcome"], rows[name])
            found["Worth, textbook"] = cutoff is not None and self._worth(
                self.truth(np.array([cutoff]), name), goal, name
            )
        return found

    def _worth(self, truth: Counts, goal: Goal, name: str) -> float:
        return float(goal.objective(truth)[0] / self._best(goal, name))

    def _best(self, goal: Goal, name: str) -> float:
        if "best" not in vars(self):
            every = self.truth(np.arange(-9, 9, 0.004), name)
            vars(self)["best"] = goal.objective(every)[goal.choose(every)]
        return vars(self)["best"]


def by_the_textbook(limit: Limit, outcome: np.ndarray, score: np.ndarray) -> float | None:
    """The cutoff from an order statistic or, for a bad rate, from one sequence that starts at 20% approved."""

    def most(rows: np.ndarray | int, rate: float) -> np.ndarray:
        return (binom.ppf(0.05 + 1e-12, rows, rate) - 1).astype(int)

    if limit.metric.name == "bad_rate":
        order = score.argsort()
        bads, rows, start = outcome[order].cumsum(), np.arange(1, score.size + 1), score.size // 5 - 1
        passed = np.logical_and.accumulate((binom.cdf(bads, rows, limit.bound) <= 0.05)[start:])
        profit = np.where(passed, (rows - (1 + LOSS) * bads)[start:], -np.inf)
        return np.append(score[order], np.inf)[start + profit.argmax() + 1] if passed[0] else None
    if limit.metric.name == "recall":
        missed = most(outcome.sum(), 1 - limit.bound)
        return np.sort(score[outcome])[missed] if missed >= 0 else None
    return np.sort(score)[-1 - most(score.size, limit.bound)]


@dataclass(frozen=True)
class Attainable(Study):
    def true_value(self, model: str, settings: Settings) -> float:
        if model not in vars(self):
            every = self.truth(np.arange(-6, 6, 0.01), model)
            fixed, sought = settings.bounds[0].metric(every), settings.objective(every)
            vars(self)[model] = np.interp(settings.bounds[0].bound, *(v[fixed.argsort()] for v in (fixed, sought)))
        return vars(self)[model]

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        names = ["old", "better" if number % 3 == 2 else "twin"]
        source, settings, _ = self.sample(rng, names)
        goal = Goal(settings.objective, settings.bounds, source.tally("old").valuation)
        old, new = (operating_points(t, goal, t.confidence(0.95))[0] for t in map(source.tally, names))
        if min(old.deciding_rows, new.deciding_rows) < FEWEST_DECIDING:
            return {"Withheld": 1}

        def discordant(*thresholds: float) -> DiscordantRows:
            cutoffs = map(finite, thresholds)
            return source.discordant(RuleChange(*map(CutoffRule, names, [old.tally.direction] * 2, cutoffs)))

        found, gain = old.estimate(), paired_difference(old, new, discordant)
        before, after = (self.true_value(name, settings) for name in names)
        twins = {"Twins called different": gain.p_value < 0.05} if names[1] == "twin" else {}
        return {
            "Withheld": 0,
            "Covered": found.low <= before <= found.high,
            "Gain covered": gain.low <= after - before <= gain.high,
            **twins,
        }


_DESIGNS = ("graded", "weights", "prevalence", "ids")
ASSURED = [
    *(Assured(rows, 0.2, "recall>=90%", "specificity") for rows in (200, 500, 5000)),
    *(Assured(rows, 0.02, "flag_rate<=2%", "recall") for rows in (149, 1000, 10_000)),
    *(Assured(rows, 0.2, "bad_rate<=10%") for rows in (500, 2000, 20_000)),
    *(Assured(rows, 0.2, "bad_rate<=10%", design="weak score") for rows in (2000, 20_000)),
    Assured(20_000, 0.2, "bad_rate<=3%"),
    Assured(10_000, 0.02, "precision>=15%", "recall"),
    Assured(5000, 0.2, "bad_rate<=10%,approval_rate>=60%"),
    *(Assured(2400, 0.2, "recall>=90%", "specificity", design) for design in _DESIGNS),
    *(Assured(2400, 0.2, "bad_rate<=10%", design=design) for design in _DESIGNS),
    *(Assured(2400, 0.2, "flag_rate<=5%", "recall", design) for design in _DESIGNS[1:3]),
]
ATTAINABLE = [
    Attainable(120, 0.5, "specificity>=90%", "recall"),
    Attainable(400, 0.75, "specificity>=90%", "recall"),
    Attainable(5100, 0.02, "specificity>=99%", "recall"),
    Attainable(400, 0.2, "recall>=90%", "specificity"),
    Attainable(5000, 0.02, "flag_rate<=2%", "recall"),
    Attainable(500, 0.3, "flag_rate<=5%", "recall"),
    *(Attainable(1200, 0.2, "specificity>=90%", "recall", design) for design in _DESIGNS),
]

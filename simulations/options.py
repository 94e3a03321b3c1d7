"""The choice among options: how often a change is advised, and whether the intervals on gains hold the truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

import cutline as cl
from cutline.core.rule import FollowUpRule, Rule, by_label

POPULATION = 100_000
NOISE = 0.6  # in the log-odds that the first model and its twin see
TEST = {"sensitivity": 0.8, "specificity": 0.8}
LOSS = 4  # of a bad loan, where a good one earns 1
_NAMES = {"by_group": "cutoffs by group", "expected_value": "expected value", "follow_up": "follow-up"}


@dataclass(frozen=True)
class Options:
    """One rival to the first model's best cutoff. With a `strength` of 0 it is no better, or hardly."""

    rival: str
    """`by_group`, `expected_value`, `follow_up`, `model`, or `cutoff` for the best against a given one."""
    strength: float = 0.0
    limit: str | None = None
    """`bad_rate` or `flag_rate`, set so that it binds; or `both`, set so that they can only just be met."""
    rows: int = 3000
    groups: int = 4

    @property
    def label(self) -> dict[str, str]:
        rival = _NAMES.get(self.rival, f"another {self.rival}") + f" ({self.groups})" * (self.rival == "by_group")
        return {
            "Rival": rival,
            "Rows": f"{self.rows:,}",
            "Limit": (self.limit or "").replace("_", " "),
            "Better": "yes" if self.strength else "no",
        }

    def draw(self, rng: np.random.Generator, rows: int) -> dict[str, np.ndarray]:
        latent, group = rng.normal(-1.8, 1.3, rows), rng.integers(0, self.groups, rows)
        strength = {self.rival: self.strength}
        shift = strength.get("by_group", 0) * np.where(group % 2, 1, -1)
        risk, spread = expit(latent + shift), 0.05 + strength.get("expected_value", 0)

        def score(noise: float) -> np.ndarray:
            """Close to calibrated."""
            shrink = 1.3**2 / (1.3**2 + noise**2)
            return expit(-1.8 + shrink * (latent + 1.8 + noise * rng.standard_normal(rows)))

        return {
            "y": rng.random(rows) < risk,
            "risk": risk,
            "old": score(NOISE),
            "new": score(NOISE * (1 - strength.get("model", 0))),
            "loss": LOSS * rng.lognormal(-(spread**2) / 2, spread, rows)
            if self.rival == "expected_value"
            else np.full(rows, LOSS),
            "group": group,
        }

    @cached_property
    def population(self) -> dict[str, np.ndarray]:
        return self.draw(np.random.default_rng(1), POPULATION)

    @cached_property
    def settings(self) -> dict[str, object]:
        every = self.population
        order = every["old"].argsort()
        risk, passed = every["risk"][order], np.arange(1, POPULATION + 1)
        free = np.cumsum(1 - risk - LOSS * risk).argmax()
        bad_rate, tight, loose = risk.cumsum() / passed, int(0.75 * free), (free + POPULATION) // 2
        limits = {
            None: [],
            "bad_rate": [f"bad_rate<={bad_rate[tight]:.4f}"],
            "flag_rate": [f"flag_rate<={1 - loose / POPULATION:.3f}"],
            "both": [f"bad_rate<={bad_rate[tight]:.4f}", f"approval_rate>={tight / POPULATION:.3f}"],
        }
        own = {
            "by_group": {"cutoff_by": "group"},
            "expected_value": {"payoff": "tn=1,fn=-loss"},
            "follow_up": {"follow_up": {**TEST, "cost": self.test_cost}},
            "model": {"score": ["old", "new"]},
            "cutoff": {"cutoff": float(every["old"][order[int(free * (1 - self.strength))]])},
        }
        return {"score": "old", "payoff": f"tn=1,fn=-{LOSS}", "limits": limits[self.limit], **own[self.rival]}

    @property
    def test_cost(self) -> float:
        """At break-even the test is worth 0.48."""
        return 0.48 - self.strength

    def earned(self, rule: Rule) -> np.ndarray:
        """What a rule is expected to earn on each row of the population."""
        every = self.population
        labels = [str(group) for group in range(self.groups)]
        flagged = rule.flags(every, every, lambda *cutoffs: np.take(by_label(labels, *cutoffs), every["group"]))
        gain, loss = 1 - every["risk"], every["risk"] * every["loss"]
        value = np.where(flagged, 0, gain - loss)
        if isinstance(rule, FollowUpRule):
            tested = TEST["specificity"] * gain - (1 - TEST["sensitivity"]) * loss - self.test_cost
            return np.where(rule.reviews(every), tested, value)
        return value

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        result = cl.evaluate(self.draw(rng, self.rows), outcome="y", id="none", **self.settings)
        kind = "cutoff" if self.rival == "model" else self.rival
        rivals = [option for option in result.options if option.kind == kind]
        if not rivals:
            return {"Advised": 0.0}
        rival, today = rivals[-1], result.incumbent
        truth = self.rows * float(np.mean(self.earned(rival.rule) - self.earned(today.rule)))
        found = {"Advised": result.decision == rival.name}
        if rival.gain.se:
            found |= {"Gain covered": rival.gain.low <= truth <= rival.gain.high}
            found |= {"True gain, in standard errors": truth / rival.gain.se}
        return found


CASES = [
    Options("cutoff"),
    Options("cutoff", 0.45),
    Options("expected_value"),
    Options("expected_value", limit="flag_rate"),
    Options("expected_value", 0.8),
    Options("expected_value", 0.8, "flag_rate"),
    Options("by_group"),
    Options("by_group", limit="bad_rate"),
    Options("by_group", limit="bad_rate", groups=12),
    Options("by_group", 0.75),
    Options("by_group", 0.7, "bad_rate"),
    Options("follow_up"),
    Options("follow_up", 0.2),
    Options("model", limit="bad_rate"),
    Options("model", limit="both"),
    Options("model", 1.0, rows=12_000),
]

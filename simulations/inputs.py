"""Which input moved the score: how often the right one comes first, and how often noise is named."""

from dataclasses import dataclass

import numpy as np

import cutline as cl

INPUTS, _NUMBERS = 20, 16
CULPRIT, BYSTANDER = "x03", "x15"
"""The score uses the first and not the second, though the two go together in the baseline."""
_SLOPES = np.array([0.6, -0.5, 0.4, 0.4, 0.3, -0.3, 0.2, 0.2, *[0] * 8])
_LABEL_SHARES = 0.8 ** np.arange(30) / (0.8 ** np.arange(30)).sum()
_ROWS_PER_ID = 8
_FAULTS = {"missing": "input_missing_rose", "label": "input_label_new", "unit": "input_unit_changed"}
_CHANGES = {
    "none": "nothing",
    "moved": "one input by 0.3 SD, an unused one by 1 SD",
    "missing": "10% of one input lost",
    "label": "a new label in 10% of the rows",
    "unit": "one input times 100",
}


def draw(rng: np.random.Generator, rows: int, change: str = "none", design: str = "plain") -> dict[str, np.ndarray]:
    """Twenty related inputs: skewed, with gaps, or labels with a long tail. The score also has an interaction."""
    owners = np.arange(rows) // (_ROWS_PER_ID if design == "ids" else 1)
    cases = owners[-1] + 1
    latent = 0.5 * rng.normal(size=(cases, 1)) + 0.75**0.5 * rng.normal(size=(cases, _NUMBERS))
    latent[:, 15] = 0.8 * latent[:, 3] + 0.6 * rng.normal(size=cases)
    latent = latent[owners] + 0.2 * rng.normal(size=(rows, _NUMBERS))
    labels = rng.choice(_LABEL_SHARES.size, (cases, INPUTS - _NUMBERS), p=_LABEL_SHARES)[owners]
    gaps = np.zeros(latent.shape, bool)
    gaps[:, 4:8] = (rng.random((cases, 4)) < 0.05)[owners]
    if change == "moved":
        latent[:, [3, 15]] += 0.3, 1
    if change == "missing":
        gaps[:, 3] = rng.random(rows) < 0.1
    if change == "label":
        labels[rng.random(rows) < 0.1, 0] = 99
    if change == "unit":
        latent[:, 3] += np.log(100)

    seen = np.where(gaps, 2, latent)  # the model takes a gap for a bad sign
    log_odds = (
        -2 + seen @ _SLOPES + 0.2 * seen[:, 0] * seen[:, 1] + np.where(labels[:, 0] == 99, 1, labels[:, 0] % 2 / 3)
    )
    score = 1 / (1 + np.exp(-log_odds))
    table = {f"x{at:02}": np.where(gaps[:, at], np.nan, np.exp(latent[:, at])) for at in range(_NUMBERS)}
    table |= {f"x{_NUMBERS + at}": np.char.add("k", own.astype(str)) for at, own in enumerate(labels.T)}
    weight = np.exp(0.7 * latent[:, 0].clip(-2, 2) + 0.3 * rng.normal(size=rows))
    return table | {"pd": score, "bad": rng.random(rows) < score, "owner": owners, "weight": weight}


@dataclass(frozen=True)
class Inputs:
    rows: int
    new_rows: int
    change: str = "none"
    design: str = "plain"

    @property
    def label(self) -> dict[str, str]:
        design = {"plain": "", "ids": f", {_ROWS_PER_ID} for each id", "weights": ", weighted"}[self.design]
        return {"Rows, then and now": f"{self.rows:,} and {self.new_rows:,}{design}", "Change": _CHANGES[self.change]}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        how = {"ids": {"id": "owner"}, "weights": {"weight": "weight"}}.get(self.design, {})
        baseline = cl.evaluate(draw(rng, self.rows, design=self.design), outcome="bad", score="pd", inputs="x*", **how)
        new = draw(rng, self.new_rows, self.change, self.design)
        result = cl.monitor(new, baseline=baseline, outcome="none")
        shift, changes = result.inputs.shifts["pd"], result.inputs.changes
        if self.change == "none":
            return {
                "Any input named": bool(shift.movers) or any(own.shifted or own.faulty for own in changes.values()),
                "Intervals hold 0": np.mean([part.low <= 0 <= part.high for part in shift.parts.values()]),
            }
        culprit = f"x{_NUMBERS}" if self.change == "label" else CULPRIT
        kinds = {finding.code for finding in result.findings} & set(_FAULTS.values())
        return {
            "Ranked first": next(iter(shift.parts), None) == culprit,
            "Highest PSI": max(changes, key=lambda name: changes[name].psi) == culprit,
            "Another blamed": bool(set(shift.likely) - {culprit}),
            "Kind named rightly": kinds == {_FAULTS.get(self.change)} - {None},
        }


UNCHANGED = [
    Inputs(2000, 200),
    Inputs(2000, 2000),
    Inputs(2000, 20_000),
    Inputs(12_000, 4000, design="ids"),
    Inputs(4000, 2000, design="weights"),
]
CHANGED = [
    Inputs(2000, 2000, "moved"),
    Inputs(10_000, 5000, "moved"),
    Inputs(24_000, 16_000, "moved", "ids"),
    Inputs(10_000, 5000, "moved", "weights"),
    *(Inputs(5000, 5000, fault) for fault in _FAULTS),
]

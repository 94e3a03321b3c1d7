"""Weak slices among 20 inputs: how often one is reported where there is none, and how well a planted one is found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

import cutline as cl

NUMBERS, LABELS = [f"x{n}" for n in range(16)], [f"kind{n}" for n in range(4)]
KINDS = np.array(["a", "b", "c", "d", "e"])
KIND_SHARES = (0.15, 0.4, 0.25, 0.15, 0.05)
Table = dict[str, np.ndarray]


@dataclass(frozen=True)
class Book:
    """The true log-odds are linear in x0, x1 and x2. The score knows them, though it may state them wrongly."""

    rows: int = 30_000
    event_rate: float = 0.2
    score: Literal["calibrated", "miscalibrated", "with a jump", "three models"] = "miscalibrated"
    design: Literal["", "repeated ids", "uneven ids", "skewed weights", "one kind undersampled"] = ""

    @property
    def label(self) -> dict[str, str]:
        rate = f"{self.event_rate:.0%}"
        return {"Rows": f"{self.rows:,}", "Event rate": rate, "Score": self.score, "Design": self.design}

    def signal(self, numbers: np.ndarray) -> np.ndarray:
        jump = 2.5 * (numbers[0] > 1) if self.score == "with a jump" else 0.8 * numbers[0]
        return jump + 0.5 * numbers[1] + 0.3 * numbers[2]

    @cached_property
    def intercept(self) -> float:
        signal = self.signal(np.random.default_rng(0).standard_normal((3, 200_000)))
        return brentq(lambda level: expit(level + signal).mean() - self.event_rate, -20, 20)

    def planted(self, numbers: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """The rows whose odds are doubled."""
        return np.zeros(numbers.shape[1], bool)

    def sample(self, rng: np.random.Generator) -> tuple[Table, np.ndarray]:
        """The table, and how much the planted slice adds to each row's chance."""
        cases = self.rows // 6 if "ids" in self.design else self.rows
        numbers = rng.standard_normal((len(NUMBERS), cases))
        kinds = rng.choice(len(KINDS), (len(LABELS), cases), p=KIND_SHARES)
        log_odds = self.intercept + self.signal(numbers)
        chance = expit(log_odds + np.log(2) * self.planted(numbers, kinds))
        stated = log_odds if self.score in ("calibrated", "with a jump") else 0.6 * log_odds + 0.7
        table = {"bad": rng.random(cases) < chance, "pd": expit(stated), "amount": rng.lognormal(8, 1.5, cases)}
        table |= {"points": (600 - 29 * log_odds).round(), "raw": np.exp(log_odds)}
        numbers[8:12] = np.exp(numbers[8:12])
        numbers[12:14] = rng.poisson(0.7, (2, cases))
        numbers[14:][rng.random((2, cases)) < 0.1] = np.nan
        table |= dict(zip(NUMBERS, numbers, strict=True)) | dict(zip(LABELS, KINDS[kinds], strict=True))
        who, more = self.drawn(rng, table)
        return {name: column[who] for name, column in table.items()} | more, (chance - expit(log_odds))[who]

    def drawn(self, rng: np.random.Generator, table: Table) -> tuple[np.ndarray, Table]:
        """The case on each row, and any column of ids or weights."""
        who = np.arange(table["bad"].size)
        if "ids" in self.design:
            who = who.repeat(6 if self.design == "repeated ids" else rng.geometric(1 / 6, who.size))
            return who, {"id": who}
        if self.design == "one kind undersampled":
            thinned = (table["kind1"] == "b") & ~table["bad"]
            who = who[~thinned | (rng.random(who.size) < 0.25)]
            return who, {"weight": np.where(thinned[who], 4.0, 1.0)}
        return who, {"weight": rng.lognormal(0, 1.5, who.size)} if self.design else {}

    def evaluate(self, table: Table) -> cl.Evaluation:
        several = self.score == "three models"
        return cl.evaluate(
            table,
            outcome="bad",
            score=["pd", "points", "raw"] if several else "pd",
            higher_is_safer="points" if several else None,
            exposure="amount",
            inputs=NUMBERS + LABELS,
            id="id" if "id" in table else "none",
            weight="weight" if "weight" in table else None,
        )

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        result = self.evaluate(self.sample(rng)[0])
        return {"Any slice": bool(result.slices), "Any leak": bool(result.slice_search.leaks)}


@dataclass(frozen=True)
class Planted(Book):
    slice: Literal["a number and a label", "an input of the score", "off the quintiles", "as stated"] = (
        "a number and a label"
    )

    @property
    def label(self) -> dict[str, str]:
        return {"Event rate": f"{self.event_rate:.0%}", "Design": self.design, "Slice": self.slice}

    @cached_property
    def stated_share(self) -> float:
        """The size that a result with no slice says would be found 9 times in 10."""
        book = Book(self.rows, self.event_rate, self.score, self.design)
        result = book.evaluate(book.sample(np.random.default_rng(0))[0])
        return result.slice_search.detectable_rows["pd"] / result.rows

    def planted(self, numbers: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        if self.slice == "as stated":  # it gets a label of its own
            inside = numbers[7] < ndtri(self.stated_share)
            kinds[0] = np.where(inside, 0, np.maximum(kinds[0], 1))
            numbers[7] = numbers[7][::-1]
            return inside
        if self.slice == "off the quintiles":
            return (numbers[5] > ndtri(0.75)) & (numbers[6] < ndtri(0.12))
        return (numbers[0 if self.slice == "an input of the score" else 5] > ndtri(0.8)) & (kinds[0] == 0)

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        table, added = self.sample(rng)
        result = self.evaluate(table)
        names = {"as stated": ["kind0"], "off the quintiles": ["x5", "x6"], "an input of the score": ["x0", "kind0"]}
        wanted = names.get(self.slice, ["x5", "kind0"])
        right = [each for each in result.slices if all(f"{name} is" in each.description for name in wanted)]
        figures = {"Found": bool(right), "Another too": len(result.slices) > bool(right)}
        if not right:
            return figures
        found = right[0]
        return figures | {
            "Bias in rows": found.rows / np.count_nonzero(added) - 1,
            "Bias in excess": found.excess / added.sum() - 1,
            "Bias in money": found.money / (added * table["amount"] * table.get("weight", 1)).sum() - 1,
            "Excess covered": found.excess_low <= added.sum() <= found.excess_high,
        }


NONE_PLANTED = [
    *(Book(score=score) for score in ("calibrated", "miscalibrated", "with a jump", "three models")),
    Book(event_rate=0.01),
    Book(rows=1000),
    *(Book(design=design) for design in ("repeated ids", "uneven ids", "skewed weights", "one kind undersampled")),
]
PLANTED = [
    *(Planted(slice=kind) for kind in ("a number and a label", "an input of the score", "off the quintiles")),
    Planted(design="one kind undersampled"),
    Planted(event_rate=0.05),
    Planted(slice="as stated"),
    Planted(slice="as stated", event_rate=0.05),
    Planted(slice="as stated", design="repeated ids"),
]

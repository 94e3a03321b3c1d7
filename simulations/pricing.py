"""Whether a band's break-even rate is covered, and whether a book that is priced at such rates earns nothing."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

import cutline as cl
from cutline.core import expression

INSTALMENT = cl.Payoff.instalment("amount", "apr", "term", 0.7, prepayment=0.2, default_at=0.4, funding=0.04, cost=100)
LENDING = cl.Payoff.lending("amount", "apr", 0.7)
EDGES = (0.03, 0.08, 0.2)
POPULATION = 400_000


def loans(rng: np.random.Generator, rows: int, spread: float = 0.5) -> pl.DataFrame:
    """`pd` is the true risk, about 11% on average. Riskier loans are longer and larger."""
    margin = rng.normal(-2.5, 1.1, rows)
    return pl.DataFrame(
        {
            "bad": rng.random(rows) < expit(margin),
            "pd": expit(margin),
            "amount": rng.lognormal(9.3 + 0.1 * margin, spread),
            "term": np.take([12.0, 36.0, 60.0], rng.binomial(2, expit(margin + 2.5))),
            "apr": np.full(rows, 0.15),
        }
    )


def expected_profit(payoff: cl.Payoff, table: pl.DataFrame, apr: Any) -> float:
    columns = {name: table[name].to_numpy() for name in table.columns} | {"apr": apr}
    repaid, defaulted = (expression.apply(payoff.expression(cell), columns) for cell in ("tn", "fn"))
    return float(np.sum(repaid + columns["pd"] * (defaulted - repaid)))


@cache
def true_rates(payoff: str, spread: float) -> list[float]:
    table = loans(np.random.default_rng(0), POPULATION, spread)
    bands = [table.filter(np.digitize(table["pd"], EDGES) == band) for band in range(len(EDGES) + 1)]
    return [brentq(lambda apr, own=own: expected_profit(cl.Payoff.parse(payoff), own, apr), 0, 2) for own in bands]


@dataclass(frozen=True)
class Bands:
    """Each of four bands is charged just its true break-even rate."""

    rows: int
    design: str = "plain"
    payoff: str = "instalment"

    @property
    def label(self) -> dict[str, str]:
        return {"Payoff": self.payoff, "Rows": f"{self.rows:,}", "Sample": self.design}

    def _sample(self, rng: np.random.Generator, spread: float) -> tuple[pl.DataFrame, dict[str, Any]]:
        if self.design == "3 loans a borrower":  # they share their outcome, and differ in amount
            table = loans(rng, self.rows // 3).with_row_index("borrower")[np.arange(self.rows // 3).repeat(3)]
            return table.with_columns(pl.col("amount") * rng.uniform(0.9, 1.1, len(table))), {"id": "borrower"}
        if self.design in ("weights", "prevalence"):  # every bad loan, and a fifth of the good ones
            table = loans(rng, self.rows * 7 // 2)
            table = table.filter(pl.col("bad") | (rng.random(len(table)) < 0.2))
            if self.design == "weights":
                return table.with_columns(weight=5 - 4 * pl.col("bad")), {"weight": "weight"}
            return table, {"prevalence": _true_prevalence()}
        return loans(rng, self.rows, spread), {}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        payoff = INSTALMENT if self.payoff == "instalment" else LENDING
        spread = 1.2 if self.design == "skewed amounts" else 0.5
        truth = true_rates(str(payoff), spread)
        table, settings = self._sample(rng, spread)
        table = table.with_columns(apr=np.take(truth, np.digitize(table["pd"], EDGES)))
        result = cl.evaluate(table, outcome="bad", score="pd", payoff=payoff, grade_edges=EDGES, **settings)
        assert result.pricing is not None
        bands = result.pricing.bands
        ends = [band.break_even_apr.interval for band in bands]
        covered = [low <= rate <= high for (low, high), rate in zip(ends, truth, strict=True)]
        return {
            "Covered, all bands": float(np.mean(covered)),
            "Safest band": covered[0],
            "Riskiest band": covered[-1],
            "Any called below cost": any(band.below_cost for band in bands),
        }


@cache
def _true_prevalence() -> float:
    return float(loans(np.random.default_rng(0), POPULATION)["pd"].to_numpy().mean())


SCORES = {
    "the true risk": pl.col("pd"),
    "too high by half": (1.5 * pl.col("pd")).clip(0, 1),
    "the true risk in percent": 100 * pl.col("pd"),
    "the risk of one year": 1 - (1 - pl.col("pd")) ** (12 / pl.col("term")),
    "points": (500 - 30 * (pl.col("pd") / (1 - pl.col("pd"))).log()).round(),
}


@dataclass(frozen=True)
class PricedBook:
    """New loans are each charged the rate that a rule from 20,000 earlier ones gives them."""

    score: str

    @property
    def label(self) -> dict[str, str]:
        return {"Score": self.score}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        earlier, new = (loans(rng, 20_000).with_columns(score=SCORES[self.score]) for _ in range(2))
        safer = self.score == "points"
        result = cl.evaluate(earlier, outcome="bad", score="score", higher_is_safer=safer, payoff=INSTALMENT)
        assert result.rule is not None
        priced = result.rule.add_to(new).drop_nulls("break_even_apr")

        def earned(rows: pl.DataFrame) -> float:
            return expected_profit(INSTALMENT, rows, rows["break_even_apr"].to_numpy()) / float(rows["amount"].sum())

        return {
            "Profit on amount": earned(priced),
            "Its typical size": abs(earned(priced)),
            "On the safest band": earned(priced.filter(pl.col("pd") < EDGES[0])),
            "On the riskiest band": earned(priced.filter(pl.col("pd") >= EDGES[-1])),
        }


BANDS = [
    *(Bands(rows) for rows in (600, 5000)),
    *(Bands(3000, design) for design in ("skewed amounts", "weights", "prevalence", "3 loans a borrower")),
    Bands(3000, payoff="lending"),
]
PRICED_BOOKS = [PricedBook(score) for score in SCORES]

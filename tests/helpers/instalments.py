"""Instalment loans with a known truth, and their cash month by month."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
from scipy.special import expit

import cutline as cl

ASSUMED = {"lgd": 0.7, "prepayment": 0.2, "default_at": 0.4, "funding": 0.04, "cost": 100}


def book(rows=4000, seed=0):
    """`pd` is the true risk over the whole term. Riskier loans are longer, and are charged too little more."""
    rng = np.random.default_rng(seed)
    margin = rng.normal(-2, 0.9, rows)
    return pl.DataFrame(
        {
            "y": (rng.random(rows) < expit(margin)).astype(int),
            "pd": expit(margin),
            "points": (500 - 20 * margin).round(),
            "amount": rng.lognormal(9, 0.5, rows).round(),
            "apr": (0.2 + 0.025 * margin + rng.normal(0, 0.01, rows)).round(4),
            "term": np.take([12, 36, 60], rng.binomial(2, expit(margin + 2))),
            "w": rng.uniform(0.3, 3, rows),
            "n": rng.integers(1, 4, rows),
            "grade": np.array(list("ABCD"))[np.digitize(margin, [-2.7, -2, -1.2])],
            "region": rng.choice(["north", "south"], rows),
        }
    )


def payoff(**changes):
    return cl.Payoff.instalment(**{"amount": "amount", "apr": "apr", "term": "term", **ASSUMED, **changes})


def cash(amount, apr, term, lgd, prepayment, default_at, funding=0, cost=0):
    """What one loan earns if it is repaid, and if it defaults, by following its balance."""
    rate, discount = apr / 12, 1 / (1 + funding / 12)
    payment = amount / sum((1 + rate) ** -month for month in range(1, term + 1))
    default = max(1, math.ceil(Fraction(str(default_at)) * term))
    leaving = 1 - (1 - prepayment) ** (1 / 12)
    repaid = defaulted = -amount - cost
    balance, running = amount, 1.0
    for month in range(1, term + 1):
        if month <= default:
            defaulted += discount**month * (payment if month < default else (1 - lgd) * balance)
        balance = balance * (1 + rate) - payment
        repaid += discount**month * running * (payment + leaving * balance)
        running *= 1 - leaving
    return repaid, defaulted


def cash_of(table, **changes):
    """The same for each row, as two arrays. A column stands in for the assumption of its name."""
    loans = pl.DataFrame({**ASSUMED, **table.to_dict(), **changes})
    kinds = loans.select("apr", "term", "lgd", "prepayment", "default_at", "funding").rows()
    each = {kind: cash(1, *kind) for kind in set(kinds)}
    return np.array([each[kind] for kind in kinds]).T * loans["amount"].to_numpy() - loans["cost"].to_numpy()

"""Rows without an outcome on every engine, against the same rows in memory."""

import polars as pl
import pytest
from helpers.checks import differences
from helpers.samples import LENDING, hidden, judge

import cutline as cl

EXACT = (
    r"^/(rows|unlabelled|events|origin|recommended|baselines)|/at_cutoffs/|/unseen/|/grades/|/swap_sets/0/"
    r"|/best/(cutoff|tp|fn|unlabelled.*|profit/.*|approval_rate/.*)$|/passed/0/tipping|/selection/swap|/withheld"
    r"|^/segments/[^/]*/\d+/(group|rows|unlabelled|events|models/[^/]*/(profit_gain|approval_ratio))"
)


def test_declined_rows_without_amounts(lazy, loans):
    table = hidden(loans, (pl.col("old") > 0.25) | (pl.col("rating") == 5))
    table = table.with_columns(amount=pl.when(pl.col("y").is_not_null()).then("amount"))
    settings = {"payoff": LENDING, "limits": "approval_rate>=60%", "count": "n", "by": "rating", "grade": "rating"}
    found, wanted = (judge(rows, ["old", "new"], **settings) for rows in (lazy(table), table))
    assert differences(found, wanted, only=EXACT, but="/swap_sets/1/|baseline_gains") == []
    assert found.comparisons[0].roc_auc_gain.se == pytest.approx(wanted.comparisons[0].roc_auc_gain.se, rel=1e-3)


def test_scattered_blanks_are_refused_alike_and_counted_alike(lazy, loans):
    table = hidden(loans.head(3000).with_columns(y=pl.col("y").cast(pl.String)), pl.col("n") == 0)
    table = table.with_columns(y=pl.when(pl.col("n") == 1).then(pl.lit("")).otherwise("y"))
    refusals = []
    for rows in (lazy(table, 1), table):
        with pytest.raises(cl.InputError, match="maturity") as refusal:
            judge(rows, "old")
        refusals.append(str(refusal.value))
    assert refusals[0] == refusals[1]
    settings = {"missing": "drop", "cutoff": 0.2, "weight": "w", "prevalence": 0.05}
    assert differences(*(judge(rows, "old", **settings) for rows in (lazy(table), table)), only=EXACT) == []

"""The instalment payoff: its two cells, its spellings, and the units that it refuses."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import near
from helpers.instalments import ASSUMED, book, cash, cash_of, payoff
from helpers.samples import hidden, judge
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.core import expression

RATES = st.sampled_from([0.0, 0.04, 1e-7, 2.0]) | st.floats(1e-12, 0.6)
SHARES = st.integers(0, 100).map(lambda percent: percent / 100)


def test_the_worked_example():
    terms = {"lgd": 0.6, "default_at": 0.25, "funding": 0.04, "cost": 100}
    scheduled, early = (cl.Payoff.instalment(10_000, 0.12, 36, prepayment=share, **terms) for share in (0, 0.2))
    assert [round(each, 4) for each in (scheduled.tn, early.tn, scheduled.fn)] == [1149.9413, 916.7410, -4346.9808]


@given(
    RATES, st.integers(1, 120), SHARES, SHARES.filter(lambda share: share < 1), SHARES, RATES.filter(lambda r: r < 1)
)
def test_both_cells_are_the_discounted_cash(apr, term, lgd, prepayment, default_at, funding):
    loan = {"apr": apr, "lgd": lgd, "prepayment": prepayment, "default_at": default_at, "funding": funding}
    expected = pytest.approx(cash(5000, term=term, cost=30, **loan), abs=1e-3)
    typed = cl.Payoff.instalment(5000, term=f"{term}m", cost=30, **loan)
    assert (typed.tn, typed.fn) == expected
    by_row = cl.Payoff.instalment(5000, term="term", cost=30, **{name: name for name in loan})
    columns = {name: np.array([value], float) for name, value in (loan | {"term": term}).items()}
    assert tuple(expression.apply(by_row.expression(cell), columns)[0] for cell in ("tn", "fn")) == expected


def test_a_rate_that_just_matches_the_runoff():
    apr = 12 * (0.8 ** (-1 / 12) - 1)
    assert cl.Payoff.instalment(1, apr, 36, 0.5, 0.2, 0.5).tn == near(cash(1, apr, 36, 0.5, 0.2, 0.5)[0], 1e-7)


def test_the_real_loans():
    loans = pl.read_parquet(shared.folder("books") / "instalment_loans.parquet").filter(sample="development")

    def total(cell, bad, **assumed):
        rows = loans.filter(bad=bad)
        found = cl.Payoff.instalment("amount", "apr", "term", 0.9, **assumed).expression(cell)
        return round(expression.apply(found, {name: rows[name].to_numpy() for name in ("amount", "apr", "term")}).sum())

    assert [round(total("tn", 0, prepayment=c, default_at=0.4) / 1e6, 1) for c in (0, 0.3)] == [41.1, 27.7]
    losses = [-total("fn", 1, prepayment=0, default_at=at) / 1e6 for at in (0.25, 0.4, 0.5)]
    assert losses == pytest.approx([18.3, 12.7, 9.5], abs=0.051)


@pytest.mark.parametrize(
    "spelling",
    [
        "instalment(amount, apr, term, 70%, 20%, 40%, 4%, 100)",
        "Installment(amount, apr, term, default_at=0.4, prepayment=0.2, lgd=0.7, cost=100, funding=0.04)",
        {"preset": "instalment", "amount": "amount", "apr": "apr", "term": "term", **ASSUMED},
        {"installment": {"amount": "amount", "apr": "apr", "term": "term", **ASSUMED}},
        cl.Payoff.installment("amount", "apr", "term", **ASSUMED),
    ],
)
def test_spellings(spelling):
    assert cl.Payoff.parse(spelling) == payoff()


@pytest.mark.parametrize(
    "changes", [{}, {"term": "3y"}, {"apr": "0.01*`rate (%)`", "term": "1*term"}, {"amount": "`a`+`b`", "cost": 0}]
)
def test_it_reads_back_as_it_prints(changes):
    written = cl.Payoff.parse(str(payoff(**changes)))
    assert (written.columns, written.stakes) == (payoff(**changes).columns, payoff(**changes).stakes)
    assert cl.Payoff.parse(str(written)) == written


def test_profit_is_the_cash_of_the_approved_loans_and_survives_saving(tmp_path):
    table = book(600)
    result = judge(table, payoff=payoff(), cutoff=0.2)
    earned = np.where(table["y"], *cash_of(table)[::-1])[table["pd"] < 0.2].sum()
    assert result["pd"].at_cutoffs[0].profit.value == near(earned)
    result.to_json(tmp_path / "result.json")
    assert cl.load(tmp_path / "result.json").settings.payoff == payoff()
    assert cl.Payoff.parse(json.loads(result.to_json())["settings"]["payoff"]) == payoff()
    arrays = payoff(**{name: table[name].to_numpy() for name in ("amount", "apr", "term")})
    assert judge(table["y", "pd"], payoff=arrays, cutoff=0.2)["pd"].at_cutoffs[0].profit.value == near(earned)


@pytest.mark.parametrize(
    ("changes", "cure"),
    [
        ({"apr": 12}, "Did you mean 12%"),
        ({"funding": 4}, "Did you mean 4%"),
        ({"prepayment": 20}, "Did you mean 20%"),
        ({"lgd": 70}, "Did you mean 70%"),
        ({"default_at": 14}, "share of the term"),
        ({"term": 3}, 'write term="3y". If the loans are that short, write term="3m"'),
        ({"term": 1095}, "from 1 to 600 months"),
        ({"cost": -5}, "positive amount"),
    ],
)
def test_numbers_in_other_units_are_refused(changes, cure):
    with pytest.raises(cl.InputError, match=cure):
        payoff(**changes)


def test_the_two_assumptions_have_no_default():
    with pytest.raises(cl.InputError, match=r"also needs prepayment and default_at. Early repayment"):
        cl.Payoff.parse("instalment(amount, apr, term, 70%)")


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("column", "factor", "cure"), [("apr", 100, "0.01*apr"), ("term", 1 / 12, "12*term"), ("amount", -1, None)]
)
def test_columns_in_other_units_are_refused_and_the_cure_works(column, factor, cure, lazy):
    table = book(300)
    other = table.with_columns(pl.col(column) * factor)
    other = other.lazy() if lazy else other
    with pytest.raises(cl.InputError, match=f"{column} (reaches|is in months)") as refusal:
        judge(other, payoff=payoff())
    if cure:
        assert f'{column}="{cure}"' in str(refusal.value)
        cured = judge(other, payoff=payoff(**{column: cure})).baselines["pass_everyone"].profit.value
        assert cured == near(np.where(table["y"], *cash_of(table)[::-1]).sum())


@pytest.mark.parametrize("lazy", [False, True])
def test_a_declined_applicant_needs_no_terms(lazy):
    table = hidden(book(1500), pl.col("pd") > 0.25)
    declined = pl.col("y").is_null()
    table = table.with_columns(term=pl.when(declined).then(0).otherwise("term"), apr=pl.when(~declined).then("apr"))
    result = judge(table.lazy() if lazy else table, payoff=payoff(), cutoff=0.2)
    booked = table.filter(pl.col("pd") < 0.2)
    assert result["pd"].at_cutoffs[0].profit.value == near(np.where(booked["y"], *cash_of(booked)[::-1]).sum())


@pytest.mark.parametrize("lazy", [False, True])
def test_the_horizon_must_cover_the_term(lazy):
    table = book(600).with_columns(booked=pl.date(2015, 1, 10), on=pl.when(y=1).then(pl.date(2015, 6, 1)))
    table = table.lazy() if lazy else table

    def within(horizon, **more):
        maturity = {"event_date": "on", "as_of": "2021-01-31", "horizon": horizon}
        return cl.evaluate(table, score="pd", date="booked", maturity=maturity, payoff=payoff(), **more)

    with pytest.raises(cl.InputError, match=r"first 12 months, but .* up to 60 months .* Set the horizon to 60m"):
        within("12m")
    with pytest.raises(cl.InputError, match="first 59 months"):
        within("59m")
    assert within("5y").rows == 600
    assert within("365d", where="term <= 12").rows == len(book(600).filter(term=12))

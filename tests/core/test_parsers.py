"""Payoffs, limits and matrices as people type them, and as nobody should."""

from contextlib import suppress

import numpy as np
import pytest
from helpers.checks import near
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.core.limit import Limit

WORDS = "tp= fp= fn= tn= lending fraud screening min max amount lgd= recall flagged f2 f0 >= <= < 0 1 5% 1e308 1e-320"
PIECES = [*WORDS.split(), *"()+-*/,;:=.`'\" \n_\0é²٣", "nan", "inf", "**", "[0]", "lambda", "_0"]
NOISE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
TEXT = st.text() | NOISE | st.builds(str.format, st.sampled_from(["fn={}", "lending({})", "recall>={}"]), NOISE)
ARITHMETIC = st.recursive(
    st.sampled_from(["a", "b", "2", "0.5", "3e1", "0"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{}+{}", "{} - {}", "{}*{}", "-({})*({})", "{}/b+{}/4", "min({},{})", "max({}, {})"]),
        inner,
        inner,
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(TEXT)
def test_any_text_is_a_value_or_an_input_error(text):
    with suppress(cl.InputError):
        payoff = cl.Payoff.parse(text)
        assert str(cl.Payoff.parse(str(payoff))) == str(payoff)
        assert payoff.break_even is None or 0 <= payoff.break_even <= 1
    with suppress(cl.InputError):
        limit = Limit.parse(text)
        assert str(Limit.parse(str(limit))) == str(limit)
    with suppress(cl.InputError):
        assert sum(cl.Confusion.parse(text).cells) > 0


@given(ARITHMETIC)
def test_payoff_arithmetic_is_pythons(text):
    columns = {"a": np.array([3.0, -7.0]), "b": np.array([0.25, 11.0])}
    expected = np.broadcast_to(eval(text, {"min": np.minimum, "max": np.maximum}, columns), 2).sum()
    payoff = cl.Payoff.parse(f"fn={text}")
    assert cl.metrics.profit([1, 1], [0, 0], payoff=payoff, **{c: columns[c] for c in payoff.columns}) == near(expected)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        (" FN = -50 ; tn=+5 ", (0, 0, -50, 5)),
        ("tp=5%,fp=-(1+2)/4", (0.05, -0.75, 0, 0)),
        ("lending(1000, 15%, 0.5)", (0, 0, -500, 150)),
        ("Lending: lgd=0.5, margin=0.15, exposure=1000", (0, 0, -500, 150)),
        ("fraud(200, 8)", (192, -8, 0, 0)),
        ("fraud(amount=200, review_cost=8, recovery=50%)", (92, -8, 0, 0)),
        ("screening(100, 10)", (100, -10, 0, 0)),
        ("screening(100, 10, test_cost=1)", (99, -11, -1, -1)),
        ({"preset": "fraud", "amount": 200, "review_cost": 8}, (192, -8, 0, 0)),
    ],
    ids=str,
)
def test_payoffs_and_presets(text, cells):
    payoff = cl.Payoff.parse(text)
    assert (payoff.tp, payoff.fp, payoff.fn, payoff.tn) == near(cells)


@pytest.mark.parametrize(
    ("text", "break_even"),
    [
        ("fn=-50,tn=5", 1 / 11),
        ("tp=8,fn=-2,fp=-1,tn=4", 1 / 3),
        ("lending(balance,0.1,0.6)", 1 / 7),
        ("fn=-`loan size`/2,tn=`loan size`*0.1", 1 / 6),
        ("fraud(amount,5)", None),
        ("lending(balance,rate,0.6)", None),
        ("fn=50,tn=5", None),
    ],
)
def test_break_even(text, break_even):
    assert cl.Payoff.parse(text).break_even == near(break_even)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fn=-50,fn=5", "twice"),
        ("fn=-0,5", "decimal mark"),
        ("fnn=-50", "Did you mean 'fn'"),
        ("fn=1/0", "divides by zero"),
        ("fn=a**2", "Cannot read"),
        ("fn=abs(a)", "Cannot read"),
        ("fn=" + "-" * 500 + "a", "deep"),
        ("fn=" + "a+" * 1500 + "a", "characters"),
        ("lending(balance,0.1)", "needs lgd"),
        ("lending(balance,0.1,50)", "Did you mean 50%"),
        ("fraud(amount,-5)", "positive"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_payoffs(text, message):
    with pytest.raises(cl.InputError, match=message):
        cl.Payoff.parse(text)


@pytest.mark.parametrize("text", ["recall>=0.07", " Sensitivity >= 7 % ", "TPR≥.07", "true positive rate => 7e-2"])
def test_limits(text):
    assert cl.matrix("tp=7,fn=93", limits=text).settings.limits == ("recall>=0.07",)
    assert cl.matrix("tp=7,fn=93", limits=text).feasible


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("approval_rate", "quotes"),
        ("approval_rate>=70", "Did you mean 70%"),
        ("aproval_rate>=70%", "Did you mean 'approval_rate'"),
        ("flagged<=5%", "flag_rate"),
        ("recall>=nan", "finite"),
        ("profit>=0", "needs a payoff"),
    ],
)
def test_bad_limits(text, message):
    with pytest.raises(cl.InputError, match=message):
        cl.matrix("tp=7,fn=93", limits=text)


@pytest.mark.parametrize("text", ["", "tp=0", "tp=-1", "tp=5%", "tp=1e99", "tp=1,tp=2", "5,5,10,80", "tq=1"])
def test_bad_matrices(text):
    with pytest.raises(cl.InputError):
        cl.Confusion.parse(text)

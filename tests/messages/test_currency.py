"""Every sentence that states money names the currency."""

import re

import pytest
from helpers.samples import LENDING, judge, loans

import cutline as cl

MONEY = {"payoff": LENDING, "currency": "EUR"}
EARNING = re.compile(r"\b(earns?|earned|gains?|profit|costs?)\b[^.%]*?(?<![\d.])[-+]?\d+(,\d\d\d|k)\b(?! (new )?rows)")


def unnamed(result):
    """The sentences of the full summary that give thousands of money with no currency."""
    lines = [line for line in result.summary(detail=True, width=5000).splitlines() if "  " not in line.strip()]
    said = [sentence for line in lines for sentence in re.split(r"(?<=\.) ", line) if EARNING.search(sentence)]
    assert len(said) > 1
    return [sentence for sentence in said if "EUR" not in sentence]


@pytest.mark.parametrize("odds", [1, 4])
def test_on_a_holdout(odds):
    result = judge(loans(3000), ["weak", "pd"], holdout=loans(3000, 1, odds), limits="approval_rate>=90%", **MONEY)
    assert re.search(r"gain over weak best cutoff \(EUR\)", result.summary(section="holdout"))
    assert unnamed(result) == []


@pytest.mark.parametrize("outcomes", [True, False])
def test_in_monitoring(outcomes):
    new = loans(3000, 1, odds=3)
    result = cl.monitor(new if outcomes else new.drop("y"), baseline=judge(loans(3000), **MONEY))
    if outcomes:
        assert re.search(r"earned [\d,k]+ EUR less than the baseline", result.verdict)
        assert unnamed(result) == []
    else:
        assert re.search(r"the profit [\d,k]+ EUR \(", " ".join(result.summary().split()))


def test_between_confusion_matrices():
    assert "earns 150 EUR" in cl.matrix("fn=5,tn=80", payoff="fn=-50,tn=5", currency="EUR").verdict

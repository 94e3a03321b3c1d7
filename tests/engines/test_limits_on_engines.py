"""Assured cutoffs and attainable figures on an engine, against the same rows in memory."""

import numpy as np
import pytest
from helpers.checks import differences

import cutline as cl

EXACT = r"/best/(cutoff|tp|fp|fn|tn)$|/attainable|/assurance/(cutoff|unassured_cutoff|possible)"


@pytest.mark.parametrize(
    "asked",
    [
        {"maximize": "recall", "limits": "specificity>=80%", "assurance": 0.95},
        {"maximize": "specificity", "limits": "recall>=50%", "prevalence": 0.05},
        {"payoff": "tn=1,fn=-2", "limits": ["bad_rate<=11%", "approval_rate>=50%"], "assurance": 0.99},
    ],
    ids=["assured", "finding", "sequence"],
)
def test_the_engines_agree(lazy, loans, asked):
    found, wanted = (cl.evaluate(rows, outcome="y", score=["old", "new"], **asked) for rows in (lazy(loans), loans))
    assert wanted["old"].assurance.cutoff != wanted["old"].assurance.unassured_cutoff
    assert differences(found, wanted, only=EXACT) == []


def test_with_ids_and_weights_they_agree_far_within_the_margin(lazy, loans):
    table = loans.sort("new").with_columns(person=np.arange(len(loans)) // 4)
    asked = {"maximize": "recall", "limits": "flag_rate<=20%", "assurance": 0.95, "id": "person", "weight": "w"}
    found, wanted = (cl.evaluate(rows, outcome="y", score="old", **asked)["old"].best for rows in (lazy(table), table))
    assert abs(found.flag_rate.value - wanted.flag_rate.value) < 0.35 * (0.2 - wanted.flag_rate.value)
    assert found.attainable.value == pytest.approx(wanted.attainable.value)
    assert found.attainable.se == pytest.approx(wanted.attainable.se, rel=0.3)

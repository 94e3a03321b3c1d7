"""What the verdict tells people to do is what was measured."""

import re
from dataclasses import replace

import numpy as np
import pytest
from helpers.checks import advice, counts
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl
from cutline.analyses.verdict.compute import sentences
from cutline.report import describe

TABLE = loans(4000)
Y, PD = columns(TABLE, "y pd")


@pytest.mark.parametrize("safer", [False, True])
@pytest.mark.parametrize(
    "score", [PD, 1 - 1e-7 * (1 - PD), 1e-12 * (1e6 + PD), 1e9 + PD, (0.5 + PD / 1e4).astype("f4")]
)
def test_the_printed_cutoff_splits_the_rows_as_the_best_one_does(score, safer):
    given = {"outcome": Y, "score": -score if safer else score, "higher_is_safer": safer, "payoff": "tp=9,fp=-1"}
    result = cl.evaluate(**given, limits="flagged<=200")
    (typed,) = re.findall(r"when score is (\S+) or more", result.verdict)
    assert counts(cl.evaluate(**given, cutoff=typed)["score"].policy) == counts(result["score"].best)


def test_the_groups_follow_the_cutoff_that_replaces_a_given_one():
    result = judge(TABLE, payoff=LENDING, cutoff=0.05, limits="approval_rate>=70%", by="region")
    assert result.verdict.startswith("Move the cutoff: at 0.05 it breaks the limits.")
    (cutoff,) = re.findall(r"pd at (\S+) by region", result.summary(section="by-region"))
    assert f"when pd is {cutoff} or more" in result.verdict
    assert result.table("segments")["tp"].sum() == result["pd"].best.tp


def test_a_switch_says_what_moving_the_champions_cutoff_would_do():
    result = judge(TABLE, ["weak", "pd"], payoff=LENDING, cutoff={"weak": 0.05}, limits="approval_rate>=70%")
    (cutoff,) = re.findall(r"Just moving the cutoff of weak to (\S+) should earn", advice(result))
    assert float(cutoff) == pytest.approx(result["weak"].best.cutoff, rel=1e-5)


def test_a_gain_says_when_less_is_better():
    result = judge(TABLE, ["weak", "pd"], maximize="bad_rate", limits="approval_rate>=60%")
    assert re.search(r"Switch to pd: .* is -.* where less is better", result.verdict)


@pytest.mark.parametrize(
    ("payoff", "name"),
    [
        ("lending(amount,15%,share)", "lgd"),
        ("lending(amount,share,50%)", "margin"),
        ("fraud(amount,5,share)", "recovery"),
    ],
)
def test_a_share_in_percent_is_refused_in_a_column_too(payoff, name):
    table = TABLE.with_columns(share=np.random.default_rng(0).uniform(10, 60, Y.size))
    with pytest.raises(cl.InputError, match=rf"{name} is a share .* about 3\d"):
        judge(table, payoff=payoff)
    assert judge(table, payoff=payoff.replace("share", "0.01*share"))["pd"].best


def test_grades_stand_in_order_of_risk():
    labels = ["AAA", "AA", "A", "BBB", "BB"]
    table = TABLE.with_columns(grade=np.array(labels)[np.digitize(PD, [0.05, 0.1, 0.2, 0.4])])
    assert [grade.grade for grade in judge(table, grade="grade")["pd"].grades] == labels


def test_a_limit_may_have_thousands_marks_but_no_decimal_comma():
    assert judge(TABLE, payoff=LENDING, limits="flagged<=1,000,recall>=5%").settings.limits == (
        "flagged<=1000",
        "recall>=0.05",
    )
    with pytest.raises(cl.InputError, match=r"such as 0\.05"):
        judge(TABLE, payoff=LENDING, limits="bad_rate<=0,025")


def twin_books():
    """Two models of about equal worth, on payments whose amounts differ widely."""
    rng = np.random.default_rng(3)
    twin = (PD * rng.lognormal(0, 0.1, PD.size)).clip(1e-6, 0.999)
    return TABLE.with_columns(twin=twin, amount=rng.lognormal(7, 1.2, PD.size).round())


def test_a_rival_under_a_richer_rule_is_named_by_the_option_whose_gain_is_given():
    result = judge(twin_books(), ["pd", "twin"], payoff="fraud(amount,100)", limits="flagged<=150")
    assert result.decision == "pd by expected value"
    assert "twin by expected value is not shown to do better, at " in advice(result)


def test_after_a_switch_the_single_cutoff_says_whose_it_is():
    table = twin_books().with_columns(noise=np.random.default_rng(4).random(PD.size))
    result = judge(table, ["noise", "pd"], payoff="fraud(amount,100)", limits="flagged<=150")
    assert result.decision == "pd by expected value"
    assert "The best single cutoff of pd, " in advice(result)


def test_the_page_starts_its_trial_at_the_advice():
    moved = judge(TABLE, payoff=LENDING, cutoff=0.02)
    trial = describe(moved).what_if
    (stops,) = trial.models
    assert moved["pd"].stops.cutoff[stops.start] == moved["pd"].best.cutoff
    assert trial.rule is None
    richer = judge(twin_books(), payoff="fraud(amount,100)", limits="flagged<=150")
    assert describe(richer).what_if.rule.label == richer.decision == "pd by expected value"


def test_arithmetic_in_the_payoff_is_spaced_once():
    said = " ".join(judge(TABLE, payoff="lending(amount, margin=amount*amount/1e12, lgd=0.5)").summary().split("\n"))
    assert "amount x amount" in said


def test_a_change_that_is_no_sure_gain_itself_names_the_option_that_rules_out_staying():
    rng = np.random.default_rng(5)
    table = TABLE.with_columns(amount=rng.lognormal(7, 1.2, PD.size).round(), other=PD * 0.999)
    result = judge(table, ["pd", "other"], payoff="fraud(amount,100)", limits="flagged<=150")
    switched = replace(result, recommended="other", decision="other best cutoff")  # as where that one is unbeaten
    said = " ".join(sentence.text for sentence in sentences(switched))
    assert re.search(r"That gain alone could be luck, but \w+ by expected value surely gains \+", said)
    assert "gain alone" not in advice(result)

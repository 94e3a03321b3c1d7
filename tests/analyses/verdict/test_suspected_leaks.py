"""No switch is advised to a score that looks as if it had seen the outcome."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from helpers.samples import LENDING, judge, loans

import cutline as cl
from cutline.report import describe

RNG = np.random.default_rng(1)
TABLE = loans(3000).with_columns(
    leaky=0.8 * pl.col("y") + 0.15 * pl.Series(RNG.random(3000)),
    blurred=3.7 * pl.col("y") + pl.Series(RNG.normal(size=3000)),  # its AUC is 0.996
    strong=2.5 * pl.col("y") + pl.Series(RNG.normal(size=3000)),  # and this one's 0.96
    guess=(pl.col("pd") > 0.3).cast(int),
    copy=pl.col("y"),
)
WAYS = {
    "by money": (["pd", "leaky"], {"payoff": LENDING}),
    "by ranking": (["pd", "leaky"], {}),
    "by a metric": (["pd", "leaky"], {"maximize": "f1"}),
    "from a given cutoff": (["pd", "leaky"], {"payoff": LENDING, "cutoff": {"pd": 0.2}}),
    "with a holdout": (["pd", "leaky"], {"payoff": LENDING, "holdout_where": "region == 'south'"}),
    "as predictions": (["guess", "copy"], {}),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_advice_is_that_of_the_sound_model_alone(way, tmp_path):
    (sound, leak), settings = WAYS[way]
    result, alone = judge(TABLE, [sound, leak], **settings), judge(TABLE, sound, **settings)
    assert result.verdict.startswith(f"{leak} looks as if it had seen the outcome")
    assert "Do not switch to it on this evidence" in result.verdict
    assert "known at the time of the decision" in result.verdict
    assert (result.recommended, result.decision, result.rule) == (sound, alone.decision, alone.rule)
    assert result.suspected_leaks == (leak,)
    said = " ".join(result.summary(detail=True).split())
    assert f"Switch to {leak}" not in said
    assert f"The advice leaves out {leak}" in said
    assert "winner_depends_on_payoff" not in [finding.code for finding in result.findings]
    result.to_json(tmp_path / "saved.json")
    assert cl.load(tmp_path / "saved.json").summary() == result.summary()


def test_no_section_says_that_it_surely_does_better_without_the_doubt():
    sections = describe(judge(TABLE, ["pd", "leaky"], payoff=LENDING)).sections
    praising = [section for section in sections if "leaky surely" in section.lead]
    assert {"Ranking", "Other payoffs"} <= {section.title for section in praising}
    assert all("may have seen the outcome" in section.lead + section.note for section in praising)


def test_its_figures_and_its_rule_stay_in_the_result():
    result = judge(TABLE, ["pd", "leaky"], payoff=LENDING)
    perfect = 0.15 * TABLE.filter(y=0)["amount"].sum()
    assert result.option("leaky best cutoff").policy.profit.value == pytest.approx(perfect)
    assert result.comparisons[0].verdict == "better"
    assert ((result.option("leaky best cutoff").rule.apply(TABLE) == "flag") == TABLE["y"].to_numpy()).all()


@pytest.mark.parametrize("settings", [{"payoff": LENDING}, {}])
def test_a_sound_challenger_still_wins_beside_it(settings):
    result = judge(TABLE, ["weak", "leaky", "pd"], **settings)
    assert result.recommended == "pd"
    assert "Switch to pd" in result.verdict


@pytest.mark.parametrize("settings", [{"payoff": LENDING}, {"cutoff": 0.5}])
def test_limits_that_it_alone_meets_are_not_met(settings):
    result = judge(TABLE, ["pd", "leaky"], limits=["recall>=95%", "precision>=95%"], **settings)
    assert (result.recommended, result.decision, result.feasible, result.lead) == (None, None, False, "pd")
    assert "pd cannot meet the limits" in result.verdict or "pd breaks the limits" in result.verdict


@pytest.mark.parametrize("score", ["leaky", ["leaky", "pd"]])
def test_the_first_model_keeps_its_rule_but_the_verdict_only_doubts_it(score):
    result = judge(TABLE, score, payoff=LENDING, holdout_where="region == 'south'")
    assert result.verdict.startswith("leaky looks as if it had seen the outcome")
    assert not any(advice in result.verdict for advice in ("Keep", "Decline", "held"))
    assert result.decision == "leaky best cutoff"
    assert "Should it prove sound" in " ".join(result.summary().split())


@pytest.mark.parametrize("champion", ["strong", "pd"])
def test_a_test_that_is_short_of_perfect_may_win_with_a_warning(champion):
    result = judge(TABLE, [champion, "blurred"], job="screening")
    assert result.verdict.startswith("Switch to blurred")
    assert result.suspected_leaks == ()
    assert "too_good_to_be_true" in [finding.code for finding in result.findings]
    assert judge(TABLE, "blurred", job="screening").suspected_leaks == ()


@pytest.mark.parametrize(("events", "others", "suspected"), [(3, 3, 0), (9, 500, 0), (10, 99, 0), (10, 100, 1)])
def test_a_small_table_may_be_parted_by_luck(events, others, suspected):
    result = cl.evaluate(outcome=[0] * others + [1] * events, score=np.arange(events + others), payoff="fn=-5,tn=1")
    assert result.verdict.count("seen the outcome") == len(result.suspected_leaks) == suspected


def test_applying_its_rule_repeats_the_doubt(tmp_path):
    TABLE.write_csv(tmp_path / "new.csv")
    judge(TABLE, "leaky", payoff=LENDING).to_json(tmp_path / "result.json")
    command = [sys.executable, "-m", "cutline", "apply", "new.csv", "--rule", "result.json", "--output", "out.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "looks as if it had seen the outcome" in " ".join((done.stdout + done.stderr).split())

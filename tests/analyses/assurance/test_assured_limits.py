"""Assured limits, against order statistics and SciPy's binomial."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from helpers.checks import codes, counts, near, prose, said
from helpers.samples import LENDING, columns, judge, loans
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import cutline as cl

TABLE = loans(3000, seed=3)
Y, PD, AMOUNT = columns(TABLE, "y pd amount")
RECALL = {"maximize": "specificity", "limits": "recall>=90%", "assurance": 0.95}


def study(events, others=300):
    y = np.repeat([1, 0], [events, others])
    return pl.DataFrame({"y": y, "pd": np.random.default_rng(0).normal(1.5 * y)})


@pytest.mark.parametrize(("events", "missed"), [(29, 0), (100, 4), (1000, 84)])
def test_recall_is_assured_from_an_order_statistic_of_the_events(events, missed):
    assert binom.cdf(missed, events, 0.1) <= 0.05 < binom.cdf(missed + 1, events, 0.1)
    table = study(events)
    best = judge(table, **RECALL)["pd"].best
    assert (best.cutoff, best.fn) == (np.sort(table["pd"][:events])[missed], missed)


@pytest.mark.parametrize("limit", ["flag_rate<=2%", "flagged<=20", "approval_rate>=98%"])
@pytest.mark.parametrize(("safer", "kind"), [(False, np.float64), (False, np.float32), (True, np.float64)])
def test_a_capacity_flags_all_that_lies_above_the_13th_highest_of_1000(limit, safer, kind):
    y, risk = columns(study(20, 980), "y pd")
    score = (-risk if safer else risk).astype(kind)
    model = cl.evaluate(outcome=y, score=score, higher_is_safer=safer, maximize="recall", limits=limit, assurance=0.95)
    best, (thirteenth, twelfth) = model["score"].best, np.sort(risk)[-13:-11]
    assert best.flagged.value == np.count_nonzero((score >= best.cutoff) != safer) == 12
    assert abs(best.cutoff) == pytest.approx(thirteenth, abs=(twelfth - thirteenth) / 50)
    assert model["score"].rule.cutoff == model["score"].assurance.cutoff == best.cutoff


def test_too_few_events_say_how_many_it_would_take():
    result = judge(study(20), **RECALL)
    found = result["pd"].assurance
    assert (result.feasible, result["pd"].best, result["pd"].nearest.feasible) == (False, None, False)
    assert (found.possible, found.events_needed, found.cost.value) == (False, 29, None)
    assert "it would take about 29 events" in prose(result.summary())
    assert not judge(study(28), **RECALL).feasible


def test_a_share_of_two_percent_needs_149_rows():
    asked = {"maximize": "recall", "limits": "flag_rate<=2%", "assurance": 0.95}
    assert judge(study(10, 138), **asked)["pd"].assurance.rows_needed == 149
    assert judge(study(10, 139), **asked).feasible


def test_a_bad_rate_is_loosened_until_the_first_failure():
    order = PD.argsort()
    passed, bads = np.arange(1, Y.size + 1), Y[order].cumsum()
    stop = 599 + np.argmax(binom.cdf(bads, passed, 0.1)[599:] > 0.05)
    profit = np.where(Y, -0.5 * AMOUNT, 0.15 * AMOUNT)[order].cumsum()
    model = judge(TABLE, payoff=LENDING, limits="bad_rate<=10%", assurance=0.95)["pd"]
    assert model.best.fn + model.best.tn == profit[:stop].argmax() + 1 < np.flatnonzero(bads / passed <= 0.1)[-1]
    assert np.add(model.stops.fn, model.stops.tn)[list(model.stops.allowed)].max() <= stop


def test_a_lucky_cutoff_beyond_a_failure_is_not_taken():
    y = np.zeros(1000, int)
    y[200:225] = 1  # the test fails from the 14th of these, and would pass again from 350 rows
    assert binom.cdf(13, 213, 0.1) <= 0.05 < binom.cdf(14, 214, 0.1)
    y[800:] = 1
    asked = {"outcome": y, "score": np.arange(1000), "payoff": "tn=1,fn=-1", "limits": "bad_rate<=10%"}
    assert counts(cl.evaluate(**asked, assurance=0.95)["score"].best)[2:] == (0, 200)


def test_a_limit_that_only_the_safest_tenth_keeps_is_assured_on_many_rows():
    table = pl.DataFrame({"y": [0, 1, 0, 1], "pd": [1, 1, 2, 2], "n": [9900, 100, 60_000, 30_000]})
    assert judge(table, count="n", payoff="tn=1,fn=-1", limits="bad_rate<=2%", assurance=0.95)["pd"].best.cutoff == 2


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0, 1, 9]), st.sampled_from([0.8, 0.95]), st.sampled_from([400, 5000]))
def test_two_limits_with_ties_equal_brute_force(seed, digits, chance, rows):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    score = rng.normal(2.0 * y).round(digits)
    cutoffs = np.append(np.unique(score), np.inf)
    fn, tn = (np.sort(score[side]).searchsorted(cutoffs) for side in (y, ~y))
    kept = (binom.cdf(fn, y.sum(), 0.25) <= 1 - chance) & (binom.cdf(rows - fn - tn, rows, 0.45) <= 1 - chance)
    limits = ["fnr<=25%", "approval_rate>=55%"]
    best = cl.evaluate(outcome=y, score=score, payoff="tn=1,fn=-1", limits=limits, assurance=chance)["score"].best
    assert (best and best.profit.value) == ((tn - fn)[kept].max() if kept.any() else None)


def test_given_cutoffs_are_checked():
    table = study(100)
    fifth, sixth = np.sort(table["pd"][:100])[4:6]
    result = judge(table, cutoff=[fifth, sixth], limits="recall>=90%", assurance=0.95)
    assert [policy.feasible for policy in result["pd"].at_cutoffs] == [True, False]
    assert "has recall 95.0%, which on these rows falls short of 95% assurance" in said(result, "limit_broken")


def test_the_finding_gives_the_cutoff_and_the_cost_that_assurance_does():
    table = study(100)
    plain, assured = judge(table, **RECALL | {"assurance": None}), judge(table, **RECALL)
    lost = plain["pd"].best.honest_value.value - assured["pd"].best.honest_value.value
    assert plain["pd"].assurance == assured["pd"].assurance
    assert (plain["pd"].assurance.cutoff, plain["pd"].assurance.cost.value) == (assured["pd"].best.cutoff, near(lost))
    assert f"That costs {100 * lost:.1f} points" in said(plain, "limit_within_noise")
    assert "limit_within_noise" not in codes(assured)


def test_a_limit_with_room_costs_nothing():
    asked = {"payoff": LENDING, "limits": "approval_rate>=30%"}
    plain, assured = judge(TABLE, **asked), judge(TABLE, **asked, assurance=0.95)
    assert (plain["pd"].assurance, assured["pd"].assurance.cost.value) == (None, 0)
    assert plain["pd"].best.cutoff == assured["pd"].best.cutoff


def test_counts_are_rows_while_weights_prevalence_and_copies_add_no_evidence():
    table = study(100).with_row_index("person").with_columns(n=3)
    thrice = pl.concat([table] * 3)

    def missed(rows, **more):
        return judge(rows, **RECALL, **more)["pd"].best.false_negative_rate.value

    assert missed(table, count="n") == missed(thrice, id="none") == near(21 / 300)
    assert [missed(table, weight="n"), missed(table, prevalence=0.01)] == near([0.04, 0.04])
    assert 0.03 <= missed(thrice, id="person") <= 0.04


def test_a_capacity_counts_the_rows_without_an_outcome():
    table = loans(1000).with_columns(y=pl.when(pl.col("pd") < 0.3).then("y"))
    passed = np.arange(1001)
    fewest = passed[binom.cdf(1000 - passed, 1000, 0.4) <= 0.05][0]
    best = judge(table, maximize="recall", limits="approval_rate>=60%", assurance=0.95)["pd"].best
    assert best.approval_rate.value == near(fewest / 1000)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"limits": None}, "needs one"),
        ({"limits": "profit>=100"}, "profit>=100 cannot be assured"),
        ({"limits": "f1>=0.3"}, "only for a share"),
        ({"limits": "recall>=100%"}, "never an exception"),
        ({"follow_up": "cost=1,sensitivity=0.8,specificity=0.9"}, "follow-up"),
        ({"assurance": 95}, "Did you mean 95%"),
        ({"assurance": 0.05}, "between 0.5 and 1"),
    ],
)
def test_what_has_no_sound_method_is_refused(asked, message):
    with pytest.raises(cl.InputError, match=message):
        judge(TABLE, **{"payoff": LENDING, "limits": "recall>=50%", "assurance": 0.95} | asked)


def test_the_cost_tells_no_single_amount():
    table = study(100, 12).with_columns(amount=np.random.default_rng(1).lognormal(7, 0.3, 112))
    found = judge(table, payoff="fp=-1*amount", limits="recall>=90%", assurance=0.95)["pd"].assurance
    assert found.cost.se
    assert found.cost.value % 1000 == 0


def test_monitoring_holds_new_rows_to_the_limit_itself():
    table = study(100)
    watched = cl.monitor(pl.concat([table[:20], table[100:]]), baseline=judge(table, **RECALL))
    assert watched.current["pd"].policy.feasible


def test_the_command_line_a_settings_file_and_the_saved_result(tmp_path):
    study(100).write_csv(tmp_path / "study.csv")
    (tmp_path / "run.toml").write_text('outcome = "y"\nscore = "pd"\nassurance = "95%"\nmaximize = "specificity"\n')
    command = "evaluate study.csv --config run.toml --limit recall>=90% --json saved.json"
    done = subprocess.run([sys.executable, "-m", "cutline", *command.split()], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "saved.json").read_text())["models"]["pd"]["best"]["fn"] == 4
    reopened = cl.load(tmp_path / "saved.json")
    assert reopened["pd"].assurance == judge(study(100), **RECALL)["pd"].assurance
    for text in (done.stdout.decode(), reopened.to_html()):
        assert "The 95% assurance costs" in prose(text)
    assert prose(done.stdout.decode()).lower().count("flag when pd is") == 1

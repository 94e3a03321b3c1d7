"""What a scheduler relies on: the status, the refusals and the advice."""

import json
import shlex
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import codes, near, prose
from helpers.samples import LENDING, bent, columns, hidden, judge, loans
from scipy.special import expit

import cutline as cl

OLD, NEW = loans(12_000), loans(12_000, 1)
EAST = (NEW["region"] == "east").to_numpy()
LUCK = np.random.default_rng(5).random(NEW.height)


def cutline(*words, **how):
    return subprocess.run([sys.executable, "-m", "cutline", *words], capture_output=True, text=True, **how)


def alarms(result):
    assert all((check.action is not None) == check.alarm for check in result.checks)
    assert {check.action for check in result.checks if check.alarm} == {step.action for step in result.next_steps}
    return {(check.check, check.group) for check in result.checks if check.alarm}


def check(result, name):
    return next(each for each in result.checks if each.check == name)


def riskier(table, rows, odds):
    return table.with_columns(y=np.where(rows, bent(table["pd"], np.log(odds)) > LUCK, table["y"]).astype(int))


@pytest.fixture(scope="module")
def baseline():
    return judge(OLD, payoff=LENDING, by="region", grade="grade", date="day", period="quarter")


def skewed(table):
    """With a score that is too low in the east, so that a cutoff for each region pays."""
    return table.with_columns(pd=np.where(table["region"] == "east", bent(table["pd"], -2), table["pd"]))


RULES = {
    "cutoff": {"payoff": LENDING, "cutoff": 0.6},
    "expected_value": {"payoff": "fraud(amount,300)"},
    "by_group": {"payoff": LENDING, "cutoff_by": "region"},
    "follow_up": {"payoff": LENDING, "follow_up": "cost=5,sensitivity=0.9,specificity=0.9"},
    "everyone": {"payoff": "fn=-0.01,tn=50"},
}


@pytest.mark.parametrize("kind", RULES)
def test_the_rule_that_apply_applies_is_the_one_monitored(kind, tmp_path):
    prepared = skewed if kind == "by_group" else pl.DataFrame
    old, new = prepared(OLD), prepared(NEW)
    judge(old, **RULES[kind], by="region").to_json(tmp_path / "saved.json")
    saved = cl.load(tmp_path / "saved.json")
    option = "pass everyone" if kind == "everyone" else None
    rule = saved.option(option).rule if option else saved.rule
    assert rule.kind == kind
    decided, y = rule.apply(new), new["y"].to_numpy()
    passed = (decided == "pass") + (decided == "review") * np.where(y, 0.1, 0.9)
    for rows in (new, new.lazy(), new.drop("y")):
        result = cl.monitor(rows, baseline=saved, option=option)
        assert not alarms(result)
        exact = result.current or kind != "follow_up"
        assert check(result, "approval_rate").current.value == pytest.approx(passed.mean(), abs=1e-9 if exact else 0.01)
        if result.current:
            assert check(result, "bad_rate").current.value == near(passed @ y / passed.sum())
            groups = [group.models["pd"].policy.profit.value for group in result.current.segments["region"]]
            assert sum(groups) == near(check(result, "profit").current.value)
    result.to_json(tmp_path / "run.json")
    assert cl.load(tmp_path / "run.json").summary(detail=True) == result.summary(detail=True)
    assert cl.monitor(riskier(new, True, 3), baseline=saved, option=option).alarm


def test_another_option_can_be_named_and_a_rule_needs_its_columns():
    saved = judge(OLD, **RULES["cutoff"])
    result = cl.monitor(NEW, baseline=saved, option="pd as given")
    assert check(result, "approval_rate").current.value == near((NEW["pd"] < 0.6).mean())
    assert "'pd as given'" in result.summary()
    with pytest.raises(cl.InputError, match="decides by 'amount'"):
        cl.monitor(NEW.select("pd"), baseline=judge(OLD, **RULES["expected_value"]))


def test_rows_declined_by_a_rule_on_amounts_raise_no_alarm_and_hide_none():
    saved = judge(OLD, payoff="fn=-400,tn=0.1*amount")
    assert saved.rule.kind == "expected_value"

    def run(rows):
        return cl.monitor(hidden(rows, pl.Series(saved.rule.apply(rows) == "flag")), baseline=saved)

    assert not alarms(run(NEW))
    assert ("profit", None) in alarms(run(riskier(NEW, True, 2)))
    assert run(NEW.with_columns(y=NEW["y"].reverse())).next_steps[0].action == "mend_feed"


def test_groups_grades_and_periods_carry_over_and_are_quiet(baseline):
    result = cl.monitor(NEW, baseline=baseline)
    assert not alarms(result)
    assert {"region = east", "grade A", "2023-Q4"} <= {each.group for each in result.checks}
    assert not cl.monitor(NEW, baseline=baseline, by="", grade="", date="").current.segments
    lacking = cl.monitor(NEW.drop("region", "day"), baseline=baseline)
    assert (lacking.absent_columns, "column_not_carried" in codes(lacking)) == (("region", "day"), True)


@pytest.mark.parametrize("known", [True, False], ids=["in the baseline", "asked for now"])
def test_a_small_group_that_has_worsened_is_an_alarm(known):
    def channels(table):
        return table.with_columns(channel=np.array(["web", *"abcd" * 6])[np.arange(table.height) % 25])

    saved, new = judge(channels(OLD), **({"by": "channel"} if known else {})), channels(NEW)
    web, asked = (new["channel"] == "web").to_numpy(), {} if known else {"by": "channel"}
    result = cl.monitor(riskier(new, web, 5), baseline=saved, **asked)
    assert ("group_risk", "channel = web") in alarms(result)
    assert "segment_miscalibrated" in codes(result)
    assert "channel = web" in result.to_html()
    scrambled = new.with_columns(pd=np.where(web, new["pd"].reverse(), new["pd"]))
    result = cl.monitor(scrambled, baseline=saved, **asked)
    assert ("group_ranking", "channel = web") in alarms(result)
    assert any(step.action == "mend_feed" and "channel = web" in step.message for step in result.next_steps)


def test_a_group_that_was_always_bad_is_a_warning_and_no_alarm():
    old = riskier(OLD, (OLD["region"] == "east").to_numpy(), 3)
    result = cl.monitor(riskier(NEW, EAST, 3), baseline=judge(old, by="region"))
    assert (alarms(result), "segment_miscalibrated" in codes(result)) == (set(), True)


def test_a_grade_that_has_worsened_is_an_alarm_unless_the_correlation_allows_for_it(baseline):
    new = riskier(NEW, (NEW["grade"] == "A").to_numpy(), 2)
    assert ("grade_risk", "grade A") in alarms(cl.monitor(new, baseline=baseline))
    correlated = judge(OLD, grade="grade", correlation=0.2)
    assert ("grade_risk", "grade A") not in alarms(cl.monitor(new, baseline=correlated))


@pytest.mark.parametrize("engine", [pl.DataFrame, pl.LazyFrame])
def test_numbers_are_banded_as_the_baseline_banded_them(engine):
    saved = judge(OLD, by="amount")
    found = cl.monitor(engine(NEW.with_columns(amount=pl.col("amount") * 1.3)), baseline=saved).current
    assert [g.group for g in found.segments["amount"]] == [g.group for g in saved.segments["amount"]]
    edge = float(saved.segments["amount"][0].group.removeprefix("under "))
    assert found.segments["amount"][0].rows == (NEW["amount"] * 1.3 < edge).sum()


def test_each_period_is_set_against_the_baseline(baseline):
    shifted = NEW.with_columns(pd=bent(NEW["pd"], 0.8))
    for rows in (shifted, shifted.drop("y"), shifted.lazy()):
        result = cl.monitor(rows, baseline=baseline)
        drift, first = result.drift["pd"], shifted.filter(pl.col("day").dt.quarter() == 1)
        before, after = (np.bincount(np.digitize(table["pd"], drift.baseline.edges)) for table in (OLD, first))
        assert drift.periods["2023-Q1"].psi == near(slow.psi(before, after))
        assert ("period_distribution", "2023-Q1") in alarms(result)
    assert result.table("periods")["psi"][0] == drift.periods["2023-Q1"].psi


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("levels", [[0.1, 0.2, 0.3], [0.1, 0.1, 0.1]], ids=["three scores", "one"])
def test_a_tail_that_moves_above_one_common_score_is_an_alarm(levels, sign):
    scores, counts = (sign < 0) + sign * np.array([0.01, *levels]), [2760, 80, 80, 80]
    both = {"score": np.tile(scores, 2), "count": [28, 8, 16, 24, 2732, 72, 64, 56]}
    saved = cl.evaluate(outcome=np.repeat([1, 0], 4), **both, higher_is_safer=sign < 0)
    assert not cl.monitor(score=scores, count=counts, baseline=saved).alarm
    moved = cl.monitor(score=(sign < 0) + sign * np.array([0.01, 0.7, 0.8, 0.9]), count=counts, baseline=saved)
    assert alarms(moved) == {("tail", None)}
    assert moved.verdict.startswith("Alarm on the scores alone")


def test_the_tail_is_seen_without_ties_and_its_bins_hold_no_few_cases(baseline):
    top = baseline["pd"].distribution.edges[-1]
    result = cl.monitor(NEW.select(pd=pl.when(pl.col("pd") >= top).then(0.99).otherwise("pd")), baseline=baseline)
    assert alarms(result) == {("tail", None)}
    tail = result.drift["pd"].baseline_tail
    assert list(tail.counts[1:-1]) == near(np.bincount(np.digitize(OLD["pd"], tail.edges))[1:].tolist())
    assert min(tail.counts[1:-1]) >= 20
    assert set(tail.edges) <= set(baseline["pd"].stops.cutoff)


def test_good_loans_still_open_are_no_rise_in_risk(baseline):
    still_open = pl.Series(LUCK[::-1] < 0.5) & (pl.col("y") == 0)
    result = cl.monitor(hidden(NEW, still_open), baseline=baseline)
    assert (alarms(result), "outcomes_still_open" in codes(result)) == (set(), True)
    assert check(result, "event_rate").undecided
    assert "still open" in result.verdict
    assert cl.monitor(hidden(riskier(NEW, True, 2), still_open), baseline=baseline).alarm


def test_declined_rows_without_an_amount_stay_in_the_approval_rate(baseline):
    declined = pl.col("pd") >= baseline.rule.cutoff
    rows = NEW.drop("y").with_columns(amount=pl.when(~declined).then("amount"))
    for each in (rows, rows.lazy()):
        result = cl.monitor(each, baseline=baseline, missing="drop")
        assert check(result, "approval_rate").current.value == near(1 - NEW.filter(declined).height / NEW.height)
        assert not result.alarm


def test_whole_periods_without_outcomes_hide_no_alarm(baseline):
    assert cl.monitor(hidden(riskier(NEW, True, 2), pl.col("day").dt.quarter() > 1), baseline=baseline).alarm


@pytest.mark.parametrize("name", ["y2", "is_bad", "Target"])
def test_a_renamed_outcome_is_refused(baseline, name, tmp_path):
    renamed = NEW.rename({"y": name})
    renamed.write_csv(tmp_path / "new.csv")
    for rows in (renamed, renamed.lazy(), tmp_path / "new.csv"):
        with pytest.raises(cl.InputError, match=f"'{name}' looks like an outcome"):
            cl.monitor(rows, baseline=baseline)
    assert cl.monitor(renamed, baseline=baseline, outcome=name).events == NEW["y"].sum()
    assert cl.monitor(renamed, baseline=baseline, outcome="none").verdict.startswith("No alarm on the scores alone")
    assert cl.monitor(renamed.with_columns(pl.col("w").alias(name)), baseline=baseline).events is None


def test_rows_sampled_like_a_prevalence_baseline_are_refused():
    saved = judge(OLD, prevalence=0.02, cutoff=0.3)
    for rows in (OLD, NEW.drop("y")):
        with pytest.raises(cl.InputError, match="sampled by outcome too"):
            cl.monitor(rows, baseline=saved)
    assert not cl.monitor(NEW, baseline=saved, prevalence=0.02).alarm
    assert cl.monitor(NEW, baseline=saved, prevalence="none").alarm
    population = NEW.filter((NEW["y"] == 0).to_numpy() | (LUCK < 0.08))
    assert not any(cl.monitor(rows, baseline=saved).alarm for rows in (population, population.drop("y")))


def _blurred():
    margin = np.log(NEW["pd"] / (1 - NEW["pd"])).to_numpy() + 1.7
    return NEW.with_columns(pd=expit(-1.7 + 0.6 * margin + 0.96 * np.random.default_rng(3).normal(size=NEW.height)))


PATTERNS = {
    "scores missing": ("mend_feed", lambda: NEW.with_columns(pd=np.where(LUCK < 0.2, np.nan, NEW["pd"]))),
    "scores in percent": ("mend_feed", lambda: NEW.with_columns(pd=pl.col("pd") * 100)),
    "scores on the wrong rows": ("mend_feed", lambda: NEW.with_columns(pd=NEW["pd"].reverse())),
    "scores moved alone": ("mend_feed", lambda: NEW.with_columns(pd=bent(NEW["pd"], 1))),
    "young loans counted as good": ("wait", lambda: NEW.with_columns(y=NEW["y"] * (LUCK < 0.4))),
    "riskier applicants": ("move_cutoff", lambda: NEW.filter(NEW["pd"].to_numpy() > LUCK * 0.2)),
    "a downturn": ("recalibrate", lambda: riskier(NEW, True, 2.5)),
    "a weaker ranking": ("rebuild", _blurred),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_next_step_follows_from_the_pattern(baseline, pattern):
    action, rows = PATTERNS[pattern]
    result = cl.monitor(rows(), baseline=baseline)
    assert alarms(result)
    assert result.next_steps[0].action == action
    assert " ".join(result.next_steps[0].message.split()[:4]) in result.summary(width=500)


def test_the_gain_of_a_step_is_that_of_following_it(baseline):
    new = riskier(NEW, True, 2.5)
    result, (y, pd, amount) = cl.monitor(new, baseline=baseline), columns(new, "y pd amount")
    earned = np.where(y, -0.5, 0.15) * amount
    most = np.cumsum(earned[pd.argsort()]).max() - earned[pd < baseline.rule.cutoff].sum()
    assert 0.85 * most < result.next_steps[0].gain.value < most


@pytest.mark.parametrize("pattern", ["a downturn", "riskier applicants"])
def test_the_command_runs_as_given(baseline, pattern, tmp_path):
    baseline.to_json(tmp_path / "base.json")
    PATTERNS[pattern][1]().write_csv(tmp_path / "new rows.csv")
    done = cutline("monitor", "new rows.csv", "--baseline", "base.json", "--json", "-", cwd=tmp_path)
    assert done.returncode == 1
    followed = cutline(*shlex.split(json.loads(done.stdout)["next_steps"][0]["command"])[1:], cwd=tmp_path)
    assert followed.returncode == 0, followed.stderr


def test_the_status_on_standard_input(baseline, tmp_path):
    baseline.to_json(tmp_path / "base.json")
    for rows, status in ((NEW.drop("region"), 0), (NEW.rename({"y": "bad"}), 2)):
        assert (
            cutline("monitor", "-", "--baseline", "base.json", input=rows.write_csv(), cwd=tmp_path).returncode
            == status
        )


def test_a_fall_that_comes_from_one_group_sends_the_reader_to_that_group():
    baseline = judge(loans(8000), payoff=LENDING, by="region")
    noise = pl.Series((np.random.default_rng(0).random(8000) < 0.2).astype(int))
    new = loans(8000, 3).with_columns(y=pl.when(pl.col("region") == "east").then(noise).otherwise("y"))
    result = cl.monitor(new, baseline=baseline)
    assert any(check.alarm and check.check == "ranking" for check in result.checks)
    assert [step.action for step in result.next_steps] == ["mend_feed"]
    assert "region = east" in result.next_steps[0].message


def test_the_baselines_own_rows_are_not_taken_for_new_ones():
    both = pl.concat([OLD.with_columns(part=pl.lit("old")), NEW.with_columns(part=pl.lit("new"))])
    baseline = judge(both, payoff=LENDING, where="part = 'old'")
    assert "These are the baseline's own rows" in prose(cl.monitor(both, baseline=baseline).summary())
    assert "same_rows_as_baseline" not in codes(cl.monitor(both, baseline=baseline, where="part = 'new'"))


def test_a_full_screen_still_says_which_rows_were_picked():
    baseline = judge(OLD, payoff=LENDING, by="region", grade="grade", date="day", where="pd < 0.9")
    result = cl.monitor(riskier(NEW, True, 3).with_columns(pd=bent(NEW["pd"], -0.6)), baseline=baseline)
    assert result.alarm
    assert "Only rows where pd < 0.9 count" in prose(result.summary())


def test_the_new_baseline_watches_all_that_the_old_one_did(tmp_path):
    watched = {"by": "region", "grade": "grade", "date": "day", "period": "quarter", "inputs": "amount"}
    old, new = (table.with_columns(pd=1000 * table["pd"]) for table in (OLD, riskier(NEW, True, 2)))
    baseline = judge(old, payoff=LENDING, currency="EUR", **watched)
    new.write_csv(tmp_path / "new.csv")
    command = cl.monitor(tmp_path / "new.csv", baseline=baseline).next_steps[0].command
    assert cutline(*shlex.split(command)[1:], cwd=tmp_path).returncode == 0
    renewed = cl.load(tmp_path / "new_baseline.json")
    for key in (*watched, "currency"):
        assert getattr(renewed.settings, key) == getattr(baseline.settings, key)


def test_the_new_baseline_is_chosen_as_the_old_one_was(tmp_path):
    how = {"maximize": "f_beta", "beta": 0.5, "limits": "bad_rate<=25%", "assurance": 0.9, "confidence": 0.99}
    old, new = (table.with_columns(pd=1000 * table["pd"]) for table in (OLD, riskier(NEW, True, 2)))
    baseline = judge(old, **how)
    new.write_csv(tmp_path / "new.csv")
    command = cl.monitor(tmp_path / "new.csv", baseline=baseline).next_steps[0].command
    assert "--seed" not in command
    assert cutline(*shlex.split(command)[1:], cwd=tmp_path).returncode == 0
    renewed = cl.load(tmp_path / "new_baseline.json")
    assert {key: getattr(renewed.settings, key) for key in how} == {key: getattr(baseline.settings, key) for key in how}


@pytest.mark.parametrize(
    ("scale", "new", "advice"),
    [
        (1000, riskier(NEW, True, 2), "Review how pd is used: there are more events"),
        (1, riskier(NEW, True, 2), "Recalibrate pd: its probabilities are off"),
        (1, NEW.with_columns(pd=bent(NEW["pd"], 1)).drop("y"), "If the feed is sound, review how pd is used."),
    ],
)
def test_no_step_speaks_of_a_rule_that_the_baseline_lacks(scale, new, advice):
    old, new = (table.with_columns(pd=scale * table["pd"]) for table in (OLD, new))
    assert advice in cl.monitor(new, baseline=judge(old)).next_steps[0].message

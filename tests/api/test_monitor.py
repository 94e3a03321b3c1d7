import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import counts, near
from helpers.samples import LENDING, bent, columns, judge, loans
from scipy.stats import chi2

import cutline as cl

OLD, NEW = loans(4000), loans(3000, seed=1)


@pytest.fixture(scope="module")
def baseline():
    return judge(OLD, payoff=LENDING, limits="approval_rate>=60%")


def alarms(result):
    assert result.alarm == any(check.alarm for check in result.checks) == result.verdict.startswith("Alarm")
    return {check.check for check in result.checks if check.alarm}


def test_an_unchanged_population_is_judged_at_the_frozen_cutoff(baseline):
    result, (y, pd, amount) = cl.monitor(NEW, baseline=baseline), columns(NEW, "y pd amount")
    flagged = pd >= baseline["pd"].best.cutoff
    assert not alarms(result)
    assert counts(result.current.policies["pd"]) == slow.cells(y, flagged)
    profit = next(check for check in result.checks if check.check == "profit")
    assert profit.current.value == near(slow.earned(y, flagged, fn=-0.5 * amount, tn=0.15 * amount).sum())
    assert profit.baseline.value == near(baseline["pd"].best.honest_profit.value * 3000 / 4000)


@pytest.mark.parametrize(
    ("rows", "raised", "quiet"),
    [
        (
            loans(3000, 1, odds=2.5),
            {"event_rate", "bad_rate", "calibration", "profit"},
            {"distribution", "approval_rate"},
        ),
        (NEW.with_columns(pd=NEW["pd"].reverse()), {"ranking", "slope", "profit"}, {"distribution", "event_rate"}),
        (NEW.with_columns(pd=bent(NEW["pd"], 1)), {"distribution", "approval_rate", "approval_rate>=0.6"}, {"ranking"}),
        (loans(3000, 1, odds=0.4), {"calibration"}, {"event_rate", "profit"}),
    ],
    ids=["riskier", "scrambled", "shifted", "safer"],
)
def test_each_change_raises_its_own_alarms(baseline, rows, raised, quiet):
    found = alarms(cl.monitor(rows, baseline=baseline))
    assert raised <= found
    assert not quiet & found


def test_getting_better_is_no_alarm():
    assert not alarms(cl.monitor(NEW, baseline=judge(loans(4000, odds=2.5), payoff=LENDING)))


@pytest.mark.parametrize("rows", [NEW.select("pd"), NEW.with_columns(y=None)], ids=["absent", "empty"])
def test_without_outcomes_only_scores_and_decisions_are_checked(baseline, rows):
    result = cl.monitor(rows, baseline=baseline)
    assert (result.events, result.current, alarms(result)) == (None, None, set())
    assert [check.check for check in result.checks] == ["distribution", "tail", "approval_rate", "approval_rate>=0.6"]
    assert result.checks[2].current.value == near((rows["pd"] < baseline["pd"].best.cutoff).mean())
    assert "no outcomes yet" in result.verdict
    assert "distribution" in alarms(cl.monitor(score=bent(rows["pd"], 1), baseline=baseline))


@pytest.mark.parametrize("score", ["pd", "points"])
def test_stability_uses_the_baselines_bins_with_open_ends_and_one_for_missing(score):
    old, new = OLD[score].to_numpy().copy(), NEW[score].to_numpy().copy()
    old[:40], new[:90], new[90:100], new[100:110] = np.nan, np.nan, -1e6, 1e6
    baseline = cl.evaluate(outcome=OLD["y"], score=old, higher_is_safer=score == "points", missing="drop")
    drift = cl.monitor(score=new, baseline=baseline, no_score="none").drift["score"]
    before, after = (np.bincount(np.where(np.isnan(s), 10, np.digitize(s, drift.baseline.edges))) for s in (old, new))
    assert (drift.baseline.counts, drift.stability.distribution.counts) == (tuple(before), tuple(after))
    noise = 1 / 4000 + 1 / 3000
    assert drift.stability.psi == near(slow.psi(before, after))
    assert drift.stability.p_value == near(chi2.sf(slow.psi(before, after) / noise, 10))


@pytest.mark.parametrize(("rows", "critical"), [(100, 0.338), (200, 0.169), (400, 0.085), (1000, 0.034)])
def test_critical_values_of_the_stability_index(rows, critical):
    found = cl.monitor(NEW.head(rows), baseline=judge(OLD.head(rows))).drift["pd"].stability
    assert found.critical_value == pytest.approx(critical, abs=5e-4)


@pytest.mark.parametrize("order", [1, -1])
def test_a_baseline_with_nearly_all_rows_on_one_score_still_has_two_bins(order):
    before, after = [97, 3][::order], [60, 40][::order]
    baseline = cl.evaluate(outcome=[0, 1], score=[0.1, 0.2], count=before)
    found = cl.monitor(score=[0.1, 0.2], count=after, baseline=baseline).drift["score"].stability
    assert found.psi == near(slow.psi(before, after))


def test_columns_and_directions_come_from_the_saved_file(tmp_path):
    old, new = (t.with_columns(y=pl.col("y").replace_strict({0: "good", 1: "bad"})) for t in (OLD, NEW))
    baseline = judge(old, ["pd", "points"], event="bad", higher_is_safer="points", weight="w", cutoff={"points": 520})
    baseline.to_json(tmp_path / "baseline.json")
    result = cl.monitor(new, baseline=tmp_path / "baseline.json", score="points")
    y, points, w = columns(NEW, "y points w")
    assert counts(result.current.policies["points"]) == near(slow.cells(y, points < 520, w))
    assert result.to_dict() == cl.monitor(new, baseline=baseline, score="points").to_dict()


def test_new_rows_may_have_no_event_yet():
    old = OLD.with_columns(y=pl.col("y").replace_strict({0: "good", 1: "bad"}))
    assert cl.monitor(NEW.head(20).with_columns(y=pl.lit("good")), baseline=judge(old, event="bad")).events == 0


def test_refusals(baseline):
    with pytest.raises(cl.InputError, match="confusion matrix"):
        cl.monitor(NEW, baseline=cl.matrix("tp=1,tn=1"))
    with pytest.raises(cl.InputError, match=r"baseline.*'weak'"):
        cl.monitor(NEW, baseline=baseline, score="weak")
    with pytest.raises(cl.InputError, match="'outcome'"):
        cl.monitor(NEW, baseline=baseline, outcome="outcome")


def test_the_new_rows_are_a_full_evaluation_with_the_baselines_grades(tmp_path):
    result = cl.monitor(NEW, baseline=judge(OLD, grade_edges=[0.1, 0.3], correlation=0.05))
    result.to_json(tmp_path / "run.json")
    for current in (result.current, cl.load(tmp_path / "run.json").current):
        assert current["pd"].grades == judge(NEW, grade_edges=[0.1, 0.3], correlation=0.05)["pd"].grades


def test_the_verdict_names_the_outcome_column_that_was_not_found(baseline):
    assert "no outcomes yet in a column 'y'" in cl.monitor(NEW.drop("y"), baseline=baseline).verdict


def test_outcomes_that_are_all_zero_raise_an_alarm(baseline):
    result = cl.monitor(NEW.with_columns(y=0), baseline=baseline)
    assert alarms(result) == {"observed"}
    assert result.findings[0].code == "one_class"
    assert not cl.monitor(NEW.head(8).with_columns(y=0), baseline=baseline).alarm


def test_a_capacity_is_compared_for_as_many_rows():
    capped = judge(OLD, payoff=LENDING, limits="flagged<=400")
    larger = cl.monitor(pl.concat([OLD, OLD]), baseline=capped)
    assert not alarms(larger)
    assert "limit_not_met" in {finding.code for finding in larger.findings}
    smaller = NEW.head(1000).with_columns(pd=bent(NEW["pd"].head(1000), 0.7))
    assert "flagged<=400" in alarms(cl.monitor(smaller, baseline=capped))


def test_a_baselines_weights_can_be_left_out():
    assert cl.monitor(NEW.drop("w"), baseline=judge(OLD, weight="w"), weight="").current.weight == 3000

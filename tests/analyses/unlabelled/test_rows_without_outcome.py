"""Rows with a score and no outcome, against plain counting and the truth that was hidden."""

import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import codes, differences, near, prose
from helpers.samples import LENDING, columns, hidden, judge, loans

import cutline as cl

TABLE = loans(6000)
LUCK = np.random.default_rng(3).random(len(TABLE))
DECLINED = hidden(TABLE, pl.col("points") < 520)
POINTS = {"score": "points", "higher_is_safer": "points"}


def by_luck(share):
    return pl.Series(share > LUCK)


def unseen(result, name):
    return {each.side: each.cutoff for each in result[name].missing_outcomes.unseen}


def test_declined_rows_are_accepted_and_counted_only_where_no_outcome_is_needed():
    result = judge(DECLINED, **POINTS, payoff=LENDING, cutoff=530, weight="w")
    booked = judge(DECLINED.drop_nulls("y"), **POINTS, payoff=LENDING, cutoff=530, weight="w")
    points, weight = columns(TABLE, "points w")
    policy, alone = result["points"].policy, booked["points"].policy
    assert (result.rows, result.unlabelled, result.origin.dropped) == ((points >= 520).sum(), (points < 520).sum(), 0)
    assert policy.approval_rate.value == near(weight[points >= 530].sum() / weight.sum())
    assert policy.flagged.value == near(weight[points < 530].sum())
    complete = judge(TABLE, **POINTS, cutoff=530, weight="w")["points"]
    assert policy.approval_rate.interval == near(complete.policy.approval_rate.interval)
    assert result["points"].distribution.counts == near(complete.distribution.counts)
    for name in ("profit", "bad_rate", "recall"):
        assert policy.metrics[name].interval == near(alone.metrics[name].interval)
    assert differences(result, booked, only="/ranking/|/deciles/|^/event_rate") == []
    assert "with an outcome" in result.verdict


def test_nothing_is_claimed_in_the_unseen_range(tmp_path):
    result = judge(DECLINED, **POINTS, payoff="fn=-1,tn=5", cutoff=[500, 520])
    model, everyone = result["points"], result.baselines["pass_everyone"]
    assert unseen(result, "points") == {"risky": 520}
    assert model.best.cutoff == 520 == model.best.cutoff_range[0]
    for policy in (everyone, model.at_cutoffs[0]):
        assert (policy.profit.value, policy.bad_rate.value, policy.metric("f3").value) == (None, None, None)
        assert "outcomes" in policy.profit.reason
    assert model.at_cutoffs[0].approval_rate.value == near((TABLE["points"] >= 500).mean())
    assert model.at_cutoffs[1].known
    assert model.best.baseline_gains["pass_everyone"].value is None
    assert min(line.cutoff for line in model.strategy) == 520
    result.to_json(tmp_path / "saved.json")
    for each in (result, cl.load(tmp_path / "saved.json")):
        cutoffs = each.table("cutoffs").drop_nulls("cutoff").fill_nan(None)
        assert cutoffs["profit"].is_null().to_list() == (cutoffs["cutoff"] < 520).to_list()
        assert "approving everyone" not in prose(each.summary(detail=True)) + each.to_html()


@pytest.mark.parametrize("blank", [by_luck(0.2), pl.col("pd") < 0.05, pl.col("pd") == pl.col("pd").max()])
def test_other_blanks_are_refused_with_the_cures(blank):
    with pytest.raises(cl.InputError, match=r'maturity.*missing="drop"'):
        judge(hidden(TABLE, blank))


@pytest.mark.parametrize("share", [0.05, 0.5, 0.8, 0.9])
@pytest.mark.parametrize("seed", range(4))
def test_scattered_blanks_single_out_no_range(share, seed):
    table = hidden(loans(3000, seed), pl.Series(LUCK[:3000] < share))
    result = judge(table, payoff=LENDING, missing="drop")
    assert (unseen(result, "pd"), result.selected) == ({}, ())
    assert result.baselines["pass_everyone"].known
    assert result["pd"].best.cutoff == judge(table.drop_nulls("y"), payoff=LENDING)["pd"].best.cutoff


@pytest.mark.parametrize(("overridden", "young"), [(0, 0), (0.1, 0), (0.1, 0.3), (0, 0.85)])
def test_the_edge_withstands_overrides_and_young_loans(overridden, young):
    blank = ((pl.col("points") < 520) & pl.Series(LUCK[::-1] > overridden)) | by_luck(young)
    result = judge(hidden(TABLE, blank), **POINTS, cutoff=520, missing="drop")
    assert unseen(result, "points") == {"risky": pytest.approx(520, abs=1)}
    assert result["points"].policy.known


@pytest.mark.parametrize("seed", range(12))
def test_the_search_is_exact(seed):
    rng, table = np.random.default_rng(seed), loans(3000, seed)
    table = hidden(table, (pl.col("points") < 515) | pl.Series(rng.random(3000) < 0.1))
    floor, cap, loss = rng.uniform(0.3, 0.7), rng.integers(1000, 2000), rng.uniform(1, 8)
    limits = [f"approval_rate>={floor}", f"flagged<={cap}"][: seed % 3]
    result = judge(table, payoff=f"fn=-{loss}*amount,tn=amount", limits=limits, missing="drop")
    y, pd, amount = columns(table.sort("pd"), "y pd amount")
    earned = np.append(0, np.nan_to_num(amount * (1 - (1 + loss) * y)).cumsum())[:-1]
    passed = np.arange(3000)
    checks = [pd <= unseen(result, "pd")["risky"], passed >= floor * 3000, 3000 - passed <= cap]
    allowed = np.all(checks[: 1 + seed % 3], axis=0)
    assert result["pd"].best.profit.value == near(earned[allowed].max())
    assert result["pd"].best.cutoff == pd[allowed & np.isclose(earned, earned[allowed].max(), 1e-12)].max()


def test_limits_that_only_the_unseen_range_could_meet_are_unknowable():
    result = judge(DECLINED, **POINTS, payoff=LENDING, limits="approval_rate>=95%")
    assert result.recommended is None
    assert "cannot be known" in result.verdict
    assert "cannot meet" not in result.summary()
    assert (
        "cannot meet" in judge(DECLINED, **POINTS, payoff=LENDING, limits="approval_rate>=95%,precision>=99%").verdict
    )
    given = judge(DECLINED, **POINTS, cutoff=500, limits="bad_rate<=5%")
    assert given["points"].policy.limits[0].unknowable
    assert "limit_broken" not in codes(given)
    assert "cannot be known" in given.verdict


@pytest.mark.parametrize("loss", [2, 3, 4, 5])
def test_no_cutoff_falls_in_a_gap_in_the_middle(loss):
    inside = pl.col("points").is_between(515, 534)
    result = judge(hidden(TABLE, inside), **POINTS, payoff=f"fn=-{loss},tn=1", cutoff=[525, 510], missing="drop")
    (gap,) = result["points"].missing_outcomes.unseen
    assert (gap.cutoff, gap.upper_cutoff, gap.rows, gap.labelled) == (515, 535, len(TABLE.filter(inside)), 0)
    assert not 515 < result["points"].best.cutoff < 535
    assert [policy.known for policy in result["points"].at_cutoffs if policy.cutoff == 525] == [False]
    assert not result.baselines["pass_everyone"].known
    assert "from 515 to under 535" in result.verdict


@pytest.mark.parametrize("seed", range(3))
def test_outcomes_that_thin_out_gradually_leave_one_range(seed):
    assert unseen(judge(hidden(loans(20_000, seed), pl.col("points") < 520)), "pd").keys() == {"risky"}


def test_scores_that_disagree_on_the_side_still_leave_a_cutoff():
    table = hidden(loans(60), pl.col("pd") > pl.col("pd").quantile(0.6))
    result = judge(table, ["pd", "weak"], higher_is_safer="weak", payoff=LENDING)
    assert all(policy.known for policy in result.policies.values())


def test_the_stress_on_passed_rows_by_hand():
    table = {"pd": [0.1] * 3 + [0.5] * 3, "y": [1, 0, None] * 2, "n": [20, 180, 100, 100, 100, 100]}
    result = judge(table, count="n", payoff="fn=-4,tn=1", cutoff=0.5, missing="drop")
    row = result.table("unlabelled").row(0, named=True)
    assert (row["unlabelled_passed"], row["tipping_bad_rate"], row["like_bad_rate"]) == near((100, 0.2, 0.1))
    for multiple, rate in ((1, 1 / 10), (2, 2 / 11), (4, 4 / 13)):
        assert row[f"profit_at_{multiple}x"] == near(180 - 80 + 100 * (1 - 5 * rate))


def test_a_declined_row_needs_no_payoff():
    priced = judge(DECLINED, payoff=LENDING)
    result = judge(DECLINED.with_columns(amount=pl.when(pl.col("y").is_not_null()).then("amount")), payoff=LENDING)
    assert differences(result, priced, only="^/unlabelled|/best/", but="/volume/") == []
    assert result["pd"].best.volume.value is None  # some of the approved have no amount
    stresses = [each["pd"].missing_outcomes.passed[0].stresses[2].gain for each in (result, priced)]
    assert stresses[0] == pytest.approx(stresses[1], rel=0.2)


def test_a_challenger_gains_nothing_from_unseen_losses():
    """The rows that the champion declined are far worse than the challenger thinks."""
    table = hidden(TABLE, pl.col("weak") > 0.2)
    result = judge(table, ["weak", "pd"], payoff=LENDING)
    (found,) = result.comparisons
    assert found.gain.low > 0
    assert (found.verdict, found.withheld, result.recommended) == ("cannot tell", True, "weak")
    weak, pd = columns(TABLE, "weak pd")
    swapped = (weak > 0.2) & (pd < result["pd"].best.cutoff)
    assert found.swap_sets[0].swap_in.unlabelled == swapped.sum() == found.selection.swap_in
    stake = TABLE["amount"].to_numpy()[swapped].sum()
    assert found.selection.tipping_bad_rate == near((found.profit_gain.value + 0.15 * stake) / (0.65 * stake))
    assert judge(table, ["weak", "pd"]).comparisons[0].withheld
    assert judge(table, ["pd", "weak"]).comparisons[0].withheld
    young = judge(hidden(TABLE, by_luck(0.5)), ["weak", "pd"], payoff=LENDING, missing="drop")
    assert young.comparisons[0].verdict == "better"


def test_a_book_of_reviewed_cases_is_never_told_to_review_more():
    result = judge(hidden(TABLE, pl.col("pd") < 0.4), payoff="fraud(amount,5)", missing="drop")
    edge = TABLE.filter(pl.col("pd") >= 0.4)["pd"].min()
    assert unseen(result, "pd") == {"safe": edge}
    assert result["pd"].best.cutoff >= edge
    assert not any(baseline.known for name, baseline in result.baselines.items() if name == "flag_everyone")
    assert result["pd"].missing_outcomes.passed[0].stresses == ()
    assert "known frauds" in result.verdict


def test_groups_and_periods_count_every_row():
    table = hidden(DECLINED, pl.col("day").dt.month() > 9)
    settings = {"cutoff": 0.15, "by": "region", "date": "day", "period": "quarter", "grade": "grade"}
    result, complete = judge(table, **settings, payoff=LENDING, missing="drop"), judge(TABLE, **settings)
    assert differences(result, complete, only=r"^/segments/day.*/psi|^/segments.*/at_cutoffs/0/approval_rate/v") == []
    last = result.periods[-1]
    assert (last.rows, last.unlabelled) == (0, complete.periods[-1].rows)
    assert last.models["pd"].policy.profit.value is None
    assert "Predicted and observed risk by period" in result.to_html()


def test_no_group_gives_away_a_lone_outcome():
    first = pl.int_range(pl.len()) == pl.col("y").is_not_null().arg_max()
    table = DECLINED.with_columns(region=pl.when(pl.col("y").is_null() | first).then(pl.lit("x")).otherwise("region"))
    assert min(group.rows for group in judge(table, by="region").segments["region"]) > 5


@pytest.mark.parametrize("limits", [None, "approval_rate>=70%"])
def test_a_follow_up_keeps_out_of_the_unseen_range_and_counts_every_row(limits):
    test = "sensitivity=0.9,specificity=0.9,cost=0.01,capacity=900"
    found = judge(DECLINED, **POINTS, payoff="fn=-3,tn=1", follow_up=test, limits=limits)["points"].triage
    assert found.flag_cutoff >= 520
    assert found.flagged == (TABLE["points"] < found.flag_cutoff).sum()
    assert 0 < found.reviewed <= 900
    assert found.passed + found.reviewed + found.flagged == len(TABLE)


def test_a_prevalence_restates_only_the_rows_with_an_outcome():
    policy = judge(DECLINED, **POINTS, cutoff=520, prevalence=0.02)["points"].policy
    assert (policy.bad_rate.value, policy.approval_rate.value) == near((0.02, (TABLE["points"] >= 520).mean()))


def test_recalibration_fits_the_rows_with_an_outcome():
    found, alone = (cl.recalibrate(table, outcome="y", **POINTS) for table in (DECLINED, DECLINED.drop_nulls("y")))
    assert (found.map, found.changes, found.unlabelled) == (alone.map, alone.changes, DECLINED["y"].null_count())
    assert "at 520; the map is untested" in prose(found.summary())


@pytest.mark.parametrize("score", ["points", "pd_logit", "pd_gbm", "pd_balanced", "pd_grade"])
@pytest.mark.parametrize("loss", [2, 5])
def test_the_advice_earns_on_the_hidden_truth(score, loss):
    truth = pl.read_csv(shared.folder("reference") / "taiwan_credit.csv", infer_schema_length=None).rename(
        {"default": "y"}
    )
    table, safer = hidden(truth, pl.col("points") < 530), score == "points"
    result = judge(table, score, higher_is_safer=safer, payoff=f"fn=-{loss},tn=1")
    best, truth = result[score].best, truth.with_columns(earns=1 - (1 + loss) * pl.col("y"))
    passed = truth.filter((pl.col(score) >= best.cutoff) == safer)
    assert best.approval_rate.value == near(len(passed) / len(truth))
    assert result.baselines["pass_everyone"].profit.value is None
    most = truth.group_by(score).agg(pl.sum("earns")).sort(score, descending=safer)["earns"].cum_sum().max()
    assert passed["earns"].sum() >= 0.9 * most

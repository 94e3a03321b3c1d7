"""Each finding is raised by a case made to show it, and by no healthy case."""

import numpy as np
import polars as pl
import pytest
from helpers.checks import codes, said
from helpers.samples import LENDING, bent, columns, hidden, judge, loans

import cutline as cl
from cutline.report import finding_kinds
from simulations.vintages import MATURITY, Vintages

TABLE, NEW = loans(4000), loans(4000, seed=1)
Y, PD, AMOUNT, REGION = columns(TABLE, "y pd amount region")
EAST, LATE = REGION == "east", (TABLE["day"].dt.month() > 9).to_numpy()
NOISE = np.random.default_rng(9).random(Y.size)
TEXTBOOK = "tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88"


def changed(settings=None, **new):
    return judge(TABLE.with_columns(**new), **{"payoff": LENDING} | (settings or {}))


def watched(settings=None, old=TABLE, new=NEW):
    return cl.monitor(new, baseline=judge(old, **{"payoff": LENDING} | (settings or {})))


def drifted(**new):
    return watched({"inputs": ["amount", "region"], "payoff": None}, new=NEW.with_columns(**new))


def explained(settings, score="pd"):
    return changed({"contributions": "part"} | settings, part=pl.col(score))


def held(holdout, table=TABLE, **settings):
    return judge(table, holdout=holdout, **{"payoff": LENDING} | settings)


def few_large_cases():
    rescued = np.flatnonzero((Y == 0) & (PD > 0.3) & (TABLE["weak"].to_numpy() < 0.2))[:3]
    amount = np.where(np.isin(np.arange(Y.size), rescued), 1e7, AMOUNT)
    return changed({"score": ["pd", "weak"], "cutoff": 0.23}, amount=amount)


def jumping_grades():
    grade = np.where(np.arange(Y.size) < 2000, "A", "C")
    more = {"id": "who", "grade": "grade", "grade_order": "A,B,C", "date": "year"}
    return changed(more, who=np.arange(Y.size) % 2000, grade=grade, year=2020 + np.arange(Y.size) // 2000)


def worse_vintages():
    table = Vintages(3000, 0.2, odds=3).sample(np.random.default_rng(0))
    return cl.evaluate(table, score="pd", date="start", maturity=MATURITY)


BY, DATED = {"by": "region"}, {"date": "day", "period": "quarter"}
TODAY_BY_REGION = dict.fromkeys(REGION[~EAST].tolist(), 0.23)
DECLINED = hidden(TABLE, pl.col("points") < 520)
CASES = {
    "decision_not_confirmed": (lambda: held(NEW.with_columns(pd=NOISE)), "did not hold"),
    "holdout_repeats_rows": (lambda: held(TABLE.head(1000)), "100%"),
    "holdout_shares_ids": (lambda: held(NEW, id="points"), "values of points"),
    "holdout_breaks_limit": (lambda: held(loans(30_000, seed=2), TABLE.tail(600), limits="flag_rate<=10%"), "10%"),
    "holdout_falls_short": (
        lambda: held(NEW.with_columns(pl.col("amount") / 2), score=["weak", "pd"], cutoff={"weak": 0.05}),
        "promised",
    ),
    "holdout_rows_dropped": (lambda: held(NEW.with_columns(pd=pl.col("pd").shift(7)), missing="drop"), "7 rows"),
    "holdout_has_other_groups": (
        lambda: held(NEW, TABLE.filter(~EAST), cutoff_by="region", cutoff={"pd": TODAY_BY_REGION}),
        "region",
    ),
    "outcomes_missing": (lambda: judge(hidden(TABLE, pl.int_range(4000) < 40), missing="drop"), "40 rows (1.0%)"),
    "cutoff_in_unseen_range": (lambda: judge(DECLINED, cutoff=0.6), "At 0.6"),
    "unlabelled_may_not_pay": (lambda: judge(DECLINED, payoff="fn=-2,tn=1"), "with no outcome, which lose"),
    "limit_rests_on_known_outcomes": (lambda: judge(DECLINED, cutoff=0.1, limits="recall>=50%"), "recall at least"),
    "calibration_under_selection": (lambda: judge(hidden(TABLE, pl.col("pd") > 0.2), "weak"), "only some"),
    "outcomes_unlike_baseline": (lambda: watched(new=DECLINED), "could not be made"),
    "payoff_rewards_mistakes": (lambda: changed({"payoff": "fn=50,tn=5"}), "(fn)"),
    "payoff_is_nothing": (lambda: changed(amount=0), "0 on every row"),
    "one_class": (lambda: changed(y=0), "There are no"),
    "too_few_events": (lambda: judge(TABLE.head(100)), f"only {Y[:100].sum()} events"),
    "too_few_ids": (lambda: changed({"id": "who"}, who=np.arange(Y.size) % 20), "only 20 ids"),
    "rows_dropped": (lambda: changed({"missing": "drop"}, pd=np.append([np.nan] * 40, PD[40:])), "40 rows (1.0%)"),
    "tables_differ": (lambda: cl.matrix(TEXTBOOK[0], "tp=1,tn=9"), "table 2"),
    "score_runs_wrong_way": (lambda: judge(TABLE, "points"), "higher_is_safer"),
    "too_good_to_be_true": (lambda: changed(pd=(Y + NOISE * 1.1) / 3), "leak"),
    "score_has_few_values": (lambda: changed(pd=np.where(PD > 0.2, 0.4, 0.1)), "two values"),
    "judged_as_decisions": (lambda: changed(pd=(PD > 0.2) * 1.0), "two values"),
    "score_may_be_confidence": (lambda: changed(pd=np.maximum(2 * PD, 1 - PD).clip(max=1)), "under 0.5"),
    "degenerate_interval": (lambda: changed(pd=(Y + NOISE) / 2), "degenerate"),
    "limits_unreachable": (lambda: changed({"limits": "recall>=0.9,precision>=0.9"}), "nearest"),
    "limit_broken": (lambda: changed({"limits": "recall>=0.9", "cutoff": 0.5}), "at 0.5"),
    "limit_within_noise": (lambda: changed({"limits": "approval_rate>=90%"}), "within noise"),
    "catches_no_event": (lambda: changed({"cutoff": 1}), f"none of the {Y.sum()}"),
    "accuracy_no_better_than_constant": (lambda: cl.matrix(TEXTBOOK[0]), "90.0%"),
    "most_accurate_not_most_profitable": (lambda: cl.matrix(*TEXTBOOK, payoff="fn=-50,tn=5"), "earns 150"),
    "no_better_than_baseline": (lambda: changed(pd=NOISE), "everyone"),
    "limits_cost_more_than_baseline": (
        lambda: changed({"limits": "recall>=99.5%", "payoff": "fn=-amount,tn=amount"}),
        "approving everyone",
    ),
    "few_cases_carry_gain": (few_large_cases, "5 largest"),
    "swap_ins_may_be_unobserved": (lambda: changed({"score": ["weak", "pd"]}), "would vanish"),
    "winner_depends_on_payoff": (lambda: cl.matrix(*TEXTBOOK), "ratio of 2"),
    "rule_per_case_earns_more": (lambda: changed({"payoff": "fraud(amount,300)"}), "expected value"),
    "limit_kept_by_count_only": (
        lambda: judge(
            loans(20_000).with_columns(pl.col("amount") ** 3), payoff="lending(amount,30%,50%)", limits="bad_rate<=8%"
        ),
        "by count but",
    ),
    "stakes_reveal_outcome": (lambda: changed({"payoff": "fn=-w,tn=150"}, w=Y * TABLE["amount"]), "w gives"),
    "miscalibrated": (lambda: changed(pd=bent(PD, -1)), "too low"),
    "miscalibration_costs_money": (lambda: changed(pd=bent(PD, 1.5)), "once recalibrated"),
    "impossible_outcome": (lambda: changed(y=np.append(1, Y[1:]), pd=np.append(0, PD[1:])), "1 event has"),
    "score_looks_like_percent": (lambda: changed(pd=100 * PD), "percent"),
    "grades_fail": (lambda: changed({"grade": "grade"}, pd=np.where(PD < 0.07, PD / 4, PD)), "grade A"),
    "grades_too_cautious": (lambda: changed({"grade": "grade"}, pd=np.maximum(PD, 0.15)), "grade A"),
    "grades_are_skipped": (jumping_grades, "A to C"),
    "grades_out_of_order": (lambda: changed({"grade": "grade"}, y=np.where(TABLE["grade"] == "D", 0, Y)), "grade D"),
    "segment_loses_money": (lambda: changed(BY, y=np.where(EAST & (NOISE < 0.4), 1, Y)), "east"),
    "segment_ranks_worse": (lambda: changed(BY, pd=np.where(EAST, PD[::-1], PD)), "east"),
    "segment_miscalibrated": (lambda: changed(BY, pd=np.where(EAST, bent(PD, 1), PD)), "east"),
    "approval_disparity": (lambda: changed(BY, pd=np.where(EAST, bent(PD, 1.5), PD)), "low for east"),
    "scores_shifted": (lambda: changed(DATED, pd=np.where(LATE, bent(PD, 1), PD)), "2023-Q4"),
    "periods_immature": (lambda: changed(DATED, y=np.where(LATE & (NOISE < 0.7), 0, Y)), "2023-Q4"),
    "young_vintages_worse": (worse_vintages, "at the same age"),
    "stability_bin_empty": (lambda: watched(new=NEW.filter(pl.col("pd") > 0.05)), "under 0.0"),
    "limit_not_met": (
        lambda: watched({"cutoff": 0.2, "limits": "approval_rate>=90%", "payoff": None}),
        "misses the limit",
    ),
    "miscalibrated_as_before": (lambda: watched(old=loans(4000, 0, 2), new=loans(4000, 1, 2)), "too low"),
    "cutoff_outdated": (
        lambda: cl.monitor(NEW, baseline=judge(TABLE, payoff=LENDING, cutoff=0.7), option="pd as given"),
        "frozen",
    ),
    "too_few_to_monitor": (lambda: watched(new=NEW.head(100)), "could pass unnoticed"),
    "same_rows_as_baseline": (lambda: watched(new=TABLE), "the baseline's own rows"),
    "cutoff_off_the_scale": (lambda: changed({"cutoff": 20}), "The cutoff 20 hardly splits pd"),
    "count_under_prevalence": (lambda: changed({"prevalence": 0.01, "limits": "flagged<=50"}), "every 4,000"),
    "objective_needs_limit": (lambda: judge(TABLE, maximize="precision"), "passes nearly everyone"),
    "score_strays_from_probability": (lambda: changed(pd=np.append(-1, PD[1:])), "runs from -1"),
    "one_grade": (lambda: changed({"grade_edges": [5, 10]}), "under 5"),
    "groups_need_outcomes": (lambda: cl.monitor(NEW.drop("y"), baseline=judge(TABLE), **BY), "by region"),
    "prevalence_not_carried": (lambda: watched({"prevalence": 0.1}, new=loans(4000, 1, 0.4)), "10.0%"),
    "outcomes_still_open": (lambda: watched(new=hidden(NEW, (NEW["y"] == 0) & pl.Series(NOISE < 0.5))), "still open"),
    "column_not_carried": (lambda: watched(BY, new=NEW.drop("region")), "lack 'region'"),
    "weak_slice": (lambda: changed({"inputs": "region"}, pd=np.where(EAST, PD / 4, PD)), "region is 'east'"),
    "input_leaks_outcome": (lambda: changed({"inputs": "lost"}, lost=Y * AMOUNT), "'lost' looks like a leak"),
    "input_unit_changed": (lambda: drifted(amount=pl.col("amount") * 100), "amount is about 100 times"),
    "input_missing_rose": (lambda: drifted(amount=pl.when(pl.Series(NOISE > 0.2)).then("amount")), "is missing in"),
    "input_label_new": (lambda: drifted(region=pl.col("region").replace("east", "orient")), "'orient'"),
    "input_shifted": (lambda: drifted(amount=pl.col("amount") * 2), "amount (stability index"),
    "flags_without_reason": (
        lambda: explained({"cutoff": np.quantile(PD, 0.02), "payoff": None}),
        "no worse than the reference values",
    ),
    "reasons_for_another_model": (lambda: explained({"score": ["weak", "pd"]}, "weak"), "gives no reasons"),
    "inputs_not_compared": (lambda: watched({"inputs": "region"}, new=NEW[:5].drop("y")), "under 10 cases"),
    "inputs_absent": (lambda: watched({"inputs": "region"}, new=NEW.drop("region")), "lack the input 'region'"),
}


def test_every_code_has_a_case():
    assert CASES.keys() == finding_kinds().keys()


@pytest.mark.parametrize("code", CASES)
def test_raised(code):
    case, words = CASES[code]
    result = case()
    assert words in said(result, code)
    severities = [("critical", "warning", "info").index(finding.severity) for finding in result.findings]
    assert severities == sorted(severities)


def test_healthy_cases_raise_nothing():
    settings = {"payoff": "fn=-1.4*amount,tn=amount", "limits": "approval_rate>=50%", "grade": "grade", **BY, **DATED}
    result = judge(NEW, ["pd", "points"], higher_is_safer="points", **settings)
    assert not codes(result)
    assert not codes(judge(NEW, **settings))
    assert not codes(cl.monitor(TABLE, baseline=result))
    assert not codes(cl.matrix("tp=80,fn=20,fp=30,tn=870", "tp=70,fn=30,fp=40,tn=860", payoff="fn=-50,tn=5"))


def test_a_small_group_is_judged_on_the_number_of_its_events_alone():
    table = TABLE.with_columns(region=np.where(np.arange(Y.size) < 30, "tiny", "rest"), y=np.append([1] * 30, Y[30:]))
    assert codes(judge(table, payoff=LENDING, **BY)) - codes(judge(table, payoff=LENDING)) == {"segment_miscalibrated"}


def test_uneven_weights_count_as_too_few_events():
    assert "uneven" in said(changed({"weight": "w"}, w=np.where(NOISE < 0.01, 1000, 1)), "too_few_events")

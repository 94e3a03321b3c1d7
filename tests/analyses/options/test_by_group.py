"""Cutoffs by group, against trying every combination."""

import subprocess
import sys
from functools import reduce

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import counts, differences, near
from helpers.samples import LENDING, bent, columns, judge, loans

import cutline as cl

TABLE = loans(6000)
Y, PD, REGION = columns(TABLE, "y pd region")
UNLIKE = TABLE.with_columns(pd=np.where(REGION == "north", bent(PD, 1.5), PD))
GOALS = {
    "free": ({"payoff": LENDING}, lambda c: True),
    "bad rate": ({"payoff": LENDING, "limits": "bad_rate<=8%"}, lambda c: c["fn"] <= 0.08 * c["passed"] + 1e-9),
    "approvals": ({"payoff": "fn=-4,tn=1", "limits": "approval_rate>=90%"}, lambda c: c["passed"] >= 0.9 * c["rows"]),
    "both": (
        {"payoff": "fn=-4,tn=1", "limits": "approval_rate>=70%,bad_rate<=13%"},
        lambda c: (c["passed"] >= 0.7 * c["rows"] - 1e-9) & (c["fn"] <= 0.13 * c["passed"] + 1e-9),
    ),
}


def brute_force(table, settings, allowed):
    """The most that any cutoffs earn within the limits, or None."""
    parts = []
    for group in table.partition_by("group"):
        y, amount = columns(group.sort("pd"), "y amount")
        earned = np.where(y, -0.5, 0.15) * amount if settings["payoff"] == LENDING else np.where(y, -4, 1)
        parts.append([np.r_[0, np.cumsum(each)] for each in (earned, y, np.ones(y.size))])
    profit, fn, passed = (reduce(np.add.outer, each) for each in zip(*parts, strict=True))
    fine = allowed({"fn": fn, "passed": passed, "rows": len(table)}) & ((passed > 0) | ("limits" not in settings))
    return profit[fine].max() if fine.any() else None


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(("groups", "rows"), [(2, 200), (2, 2400), (3, 240), (4, 120)])
def test_the_search_finds_what_brute_force_does(groups, rows, goal):
    settings, allowed = GOALS[goal]
    for seed in range(3):
        table = loans(rows, seed).with_columns(group=np.arange(rows) % groups)
        table = table.with_columns(pd=bent(table["pd"], 0.5 * table["group"].to_numpy()))
        result, best = judge(table, cutoff_by="group", **settings), brute_force(table, settings, allowed)
        option = result.option("pd by group")
        assert option.feasible == (best is not None)
        if option.feasible:
            assert option.policy.profit.value == pytest.approx(best, rel=1e-9 if groups == 2 else 0.01)
        if single := result["pd"].best:
            assert option.policy.profit.value >= single.profit.value - 1e-6


def test_unlike_groups_get_their_own_cutoffs_and_alike_ones_do_not():
    result = judge(UNLIKE, payoff=LENDING, cutoff_by="region")
    assert result.decision == "pd by region"
    cutoffs = np.array([result.rule.cutoffs[region] for region in REGION])
    assert counts(result.chosen.policy) == slow.cells(Y, UNLIKE["pd"].to_numpy() >= cutoffs)
    assert result.rule.otherwise == result["pd"].best.cutoff
    alike = judge(TABLE, payoff=LENDING, cutoff_by="region")
    assert (alike.decision, "Keep to one cutoff" in alike.verdict) == ("pd best cutoff", True)


def test_a_metric_to_maximize_is_served_too():
    result = judge(UNLIKE, maximize="recall", limits="fpr<=20%", cutoff_by="region")
    assert (result.decision, result.chosen.feasible) == ("pd by region", True)


def test_neither_row_order_nor_spelling_moves_a_figure():
    spelt = UNLIKE.reverse().with_columns(pl.col("region").replace({"east": "z", "south": "a"}))
    first, second = (judge(each, payoff=LENDING, limits="bad_rate<=8%", cutoff_by="region") for each in (UNLIKE, spelt))
    assert not differences(first, second, only="^/options/./(policy|honest|gain)")


def test_a_group_of_small_loans_is_not_waved_through_to_reach_an_approval_rate():
    table = TABLE.with_columns(amount=pl.col("amount") * np.where(REGION == "east", 0.01, 1))
    result = judge(table, payoff=LENDING, limits="approval_rate>=85%", cutoff_by="region")
    assert result.option("pd by region").rule.cutoffs["east"] <= result["pd"].best.cutoff


def test_tiny_groups_are_not_named_and_missing_ones_are_a_group():
    region = np.where(np.arange(Y.size) < 3, "islands", REGION).astype(object)
    region[-500:] = None
    rule = judge(TABLE, payoff=LENDING, cutoff_by=region).option("pd by cutoff_by").rule
    assert set(rule.cutoffs) == {"east", "north", "south", "(missing)"}


@pytest.mark.parametrize(
    "cutoff", [{"pd": {"EAST": 0.1, "(other)": 0.3}}, ["pd:east=0.1", "pd:north=30%", "pd:south=0.3"]], ids=str
)
def test_todays_cutoffs_may_be_given_by_group(cutoff):
    result = judge(TABLE, payoff=LENDING, cutoff_by="region", cutoff=cutoff, by="grade")
    today = result.option("pd as given")
    assert counts(today.policy) == slow.cells(Y, np.where(REGION == "east", 0.1, 0.3) <= PD)
    assert (result.incumbent, today.gain.value) == (today, 0)
    assert result.table("segments")["profit"].sum() == near(result.chosen.policy.profit.value)


def test_cutoffs_by_group_can_be_judged_without_a_payoff():
    result = judge(TABLE, cutoff_by="region", cutoff={"pd": {"east": 0.1, "(other)": 0.3}}, by="grade")
    assert result.decision == "pd as given"
    assert result.table("segments")["tp"].sum() == result.chosen.policy.tp
    assert "0.1 for east" in result.summary(detail=True, width=500)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cutoff": {"pd": {"east": 0.1}}}, "need cutoff_by"),
        ({"cutoff_by": "region", "cutoff": {"pd": {"east": 0.1}}}, "no cutoff for 'north' and 'south'"),
        ({"cutoff_by": "region", "cutoff": {"pd": {"eats": 0.1, "(other)": 0.2}}}, "east"),
        ({"cutoff_by": "region", "cutoff": ["pd:east=0.1", "0.2"]}, "both one cutoff"),
        ({"cutoff_by": "region", "payoff": None}, "something to choose by"),
        ({"cutoff_by": "region", "limits": "recall>=50%", "assurance": 0.9}, "no sound method"),
        ({"cutoff_by": "day"}, "at most 100 groups"),
        ({"cutoff_by": "y"}, "cannot be cutoff_by"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(cl.InputError, match=message):
        judge(TABLE, **{"payoff": LENDING} | settings)


def test_misplaced_cutoffs_for_alike_groups_give_way_to_one():
    result = judge(TABLE, payoff=LENDING, cutoff_by="region", cutoff={"pd": {"east": 0.05, "(other)": 0.5}})
    assert result.verdict.startswith("Use one cutoff: the gain over today's cutoffs is +")


def test_flags_and_a_config_file_give_the_same_rules(tmp_path):
    TABLE.write_parquet(data := tmp_path / "loans.parquet")
    (config := tmp_path / "c.toml").write_text('cutoff_by = "region"\n[cutoff.pd]\neast = 0.1\n"(other)" = 0.3\n')
    flags = ["--cutoff-by", "region", "--cutoff", "pd:east=0.1", "--cutoff", "pd:(other)=0.3"]
    wanted = judge(TABLE, payoff=LENDING, cutoff_by="region", cutoff={"pd": {"east": 0.1, "(other)": 0.3}})
    for more in (flags, ["--config", config]):
        given = [data, "--outcome", "y", "--score", "pd", "--payoff", LENDING, "--json", tmp_path / "r.json", *more]
        subprocess.run([sys.executable, "-m", "cutline", "evaluate", *given], check=True, capture_output=True)
        assert cl.load(tmp_path / "r.json").options == wanted.options

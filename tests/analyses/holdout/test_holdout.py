"""Choosing on one set of rows, and confirming on another."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import codes, near, prose, said

import cutline as cl
from simulations.vintages import MATURITY, Vintages

PAYOFF, LATER = "fn=-4,tn=1", "sample == 'later'"


def book(rows, seed, sample="early", odds=1):
    rng = np.random.default_rng(seed)
    logit = rng.normal(-2, 1.5, rows)
    return pl.DataFrame(
        {
            "y": (rng.random(rows) < 1 / (1 + np.exp(-logit) / odds)).astype(int),
            "new": 1 / (1 + np.exp(-logit)),
            "old": 1 / (1 + np.exp(2 - (logit + 2 + rng.normal(0, 2, rows)) / 2.8)),
            "amount": rng.lognormal(3, 1, rows).round(2),
            "product": rng.choice(["card", "loan"], rows),
            "sample": sample,
        }
    )


EARLY, LATE = book(4000, 1), book(3000, 2, "later")
BOTH = pl.concat([EARLY, LATE])


def run(data=EARLY, **settings):
    return cl.evaluate(data, **{"outcome": "y", "score": ["old", "new"], "payoff": PAYOFF} | settings)


def promise(result, figure, **where):
    found = (each for each in result.holdout.promises if each.figure == figure)
    return next(each for each in found if all(getattr(each, key) == value for key, value in where.items()))


def earned(table, passed):
    return np.where(passed, np.where(table["y"], -4, 1), 0)


def test_frozen_rules_deliver_what_plain_arithmetic_gives():
    result = run(holdout=LATE, cutoff={"old": 0.2})
    new, old = earned(LATE, LATE["new"] < result.rule.cutoff), earned(LATE, LATE["old"] < 0.2)
    found = result.chosen.holdout
    assert (result.decision, result.confirmed) == ("new best cutoff", "yes")
    assert (found.policy.profit.value, found.gain.value) == (new.sum(), (new - old).sum())
    assert found.gain.se == pytest.approx((new - old).std() * np.sqrt(3000), rel=1e-3)
    assert promise(result, "profit").promised.value == near(result.chosen.honest_profit.value * 0.75)
    assert promise(result, "gain", over="old as given").promised.value == near(result.chosen.gain.value * 0.75)
    assert promise(result, "approval_rate").promised.value == result.chosen.policy.approval_rate.value
    assert "The decision held on the holdout of 3,000 rows." in result.verdict


@pytest.mark.parametrize(
    "settings",
    [
        {"payoff": "fraud(amount,2,0.9)", "limits": "flag_rate<=5%"},
        {"payoff": "lending(amount,0.2,0.8)", "cutoff_by": "product", "limits": "bad_rate<=7%"},
        {"follow_up": "cost=0.1,sensitivity=0.9,specificity=0.9"},
    ],
    ids=["expected value", "by group", "follow-up"],
)
def test_every_kind_of_rule_repeats_its_own_figures_on_its_own_rows(settings):
    result = run(holdout=EARLY.reverse(), **settings)
    assert len({option.kind for option in result.options}) > 3
    for option in result.options:
        assert option.holdout.policy.cells == near(option.policy.cells)
        assert option.holdout.policy.profit.value == near(option.policy.profit.value)
    assert result.confirmed == "cannot tell"
    assert "holdout_repeats_rows" in codes(result)


def test_the_holdout_changes_no_choice():
    settings = {"payoff": "lending(amount,0.2,0.8)", "cutoff_by": "product", "by": "product"}
    split = run(BOTH, where="amount > 3", holdout_where=LATER, **settings)
    plain = run(BOTH, where=f"amount > 3 and not ({LATER})", **settings)
    other = run(EARLY, where="amount > 3", holdout=LATE, **settings)
    assert tuple(replace(option, holdout=None) for option in split.options) == plain.options
    assert (split.models, split.segments, split.fingerprint) == (plain.models, plain.segments, plain.fingerprint)
    assert split.verdict.split(". ")[:2] == plain.verdict.split(". ")[:2]
    assert (split.options, split.holdout.promises) == (other.options, other.holdout.promises)
    assert split.holdout.rows == (LATE["amount"] > 3).sum()
    assert split.origin.left_out.rows == (BOTH["amount"] <= 3).sum()


def test_a_lost_gain_is_told_no_before_anything_else():
    result = run(holdout=LATE.with_columns(pl.col("new").shuffle(0)))
    assert result.verdict.startswith("The decision did not hold on the holdout of 3,000 rows. On the holdout its gain")
    assert result.findings[0].code == "decision_not_confirmed"


def test_a_gain_that_is_exactly_nil_is_not_confirmed():
    late = LATE.with_columns(old=pl.col("new"))
    assert run(holdout=late, cutoff={"old": run().rule.cutoff}).confirmed != "yes"


def test_a_switch_from_a_rule_that_breaks_the_limits_must_beat_moving_its_cutoff():
    settings = {"cutoff": {"old": 0.05}, "limits": "approval_rate>=60%"}
    early = run(holdout=LATE, **settings)
    moved = early.option("old best cutoff")
    gain = promise(early, "gain", over=moved.name)
    assert (early.recommended, early.confirmed) == ("new", "yes")
    assert gain.promised.value == pytest.approx(0.75 * (early.chosen.honest_profit.value - moved.honest_profit.value))
    caught_up = LATE.with_columns(old=pl.col("new") * moved.rule.cutoff / early.rule.cutoff)
    assert run(holdout=caught_up, **settings).confirmed == "no"


def test_a_few_lucky_rows_confirm_no_gain():
    """The rules differ on 12 rows, which all went well, so that the holdout's own interval leaves out 0."""
    early = run(cutoff={"old": 0.2})
    differ = (pl.col("old") >= 0.2) != (pl.col("new") >= early.rule.cutoff)
    late = pl.concat([LATE.filter(~differ).head(300), LATE.filter(differ, pl.col("old") >= 0.2, y=0).head(12)])
    result = run(holdout=late, cutoff={"old": 0.2})
    assert result.chosen.holdout.gain.low > 0
    assert result.confirmed == "cannot tell"


def test_passing_everyone_holds_unless_it_loses_its_value():
    settings = {"score": "amount", "payoff": "fn=-1,tn=1"}
    alike, worse = run(holdout=LATE, **settings), run(holdout=book(3000, 3, odds=4), **settings)
    assert (alike.decision, alike.confirmed, worse.confirmed) == ("pass everyone", "yes", "no")
    assert run(EARLY.with_columns(y=0), holdout=LATE).confirmed is None


def test_a_broken_limit_is_told_no_though_the_gain_stands():
    result = run(holdout=book(3000, 3, odds=2), limits="bad_rate<=6%")
    assert (promise(result, "gain").standing, result.confirmed) == ("held", "no")
    assert "it breaks the limit (bad rate at most 6%)" in result.verdict


def test_a_limit_on_a_total_is_restated_for_the_holdouts_size():
    result = run(holdout=book(12_000, 4), score="new", limits="flagged<=400")
    limit = promise(result, "flagged")
    assert (limit.limit, limit.short) == ("flagged<=1200", False)
    assert limit.delivered.low > 1200  # by luck in the rows that were chosen on, since both are drawn alike
    assert result.confirmed == "cannot tell"
    assert "at most 1,200" in said(result, "holdout_breaks_limit")
    assert run(holdout=LATE, score="new", limits="flagged<=400").confirmed == "yes"
    assert limit.promised.value == near(3 * result.chosen.policy.flagged.value)
    assert result.chosen.holdout.policy.limits[0].limit == "flagged<=1200"


def test_a_capacity_is_filled_on_the_holdouts_own_days():
    def dated(table, days):
        return table.with_columns(day=np.datetime64("2025-01-01") + (np.arange(len(table)) % days).astype("m8[D]"))

    late = dated(LATE, 10)
    result = run(dated(EARLY, 40), holdout=late, score="new", date="day", limits="flagged<=10/day")
    policy, riskiest = result.chosen.holdout.policy, late.filter(pl.col("new").rank(descending=True).over("day") <= 10)
    assert (policy.tp, policy.flagged.value, policy.capacity.periods) == (riskiest["y"].sum(), 100, 10)
    assert promise(result, "gain", over="pass everyone").promised.value == near(
        result.chosen.policy.baseline_gains["pass_everyone"].value / 4
    )


@pytest.mark.parametrize("rows", [1, 4, 20, 100])
def test_a_tiny_holdout_cannot_tell(rows):
    result = run(holdout=LATE.head(rows).with_columns(new=1 - pl.col("new")))
    assert result.confirmed == "cannot tell"
    assert f"held: a test takes 30 bad loans, and the holdout has {LATE['y'][:rows].sum()}." in result.verdict
    assert (result.chosen.holdout is None) == (rows < 5)
    assert "cannot tell" in result.summary(detail=True)


def test_one_class_cannot_tell_unless_a_limit_without_outcomes_breaks():
    late = LATE.with_columns(y=0)
    assert "cannot tell whether the decision held: the holdout has no bad loans." in run(holdout=late).verdict
    assert run(holdout=late.with_columns(new=0.99), limits="flag_rate<=30%").confirmed == "no"


def test_rows_on_neither_side_are_refused_or_counted():
    table = BOTH.with_columns(sample=pl.when(pl.int_range(7000) >= 40).then("sample"))
    with pytest.raises(cl.InputError, match="neither true nor false on 40 rows"):
        run(table, holdout_where=LATER)
    dropped = run(table, holdout_where=LATER, missing="drop")
    assert (dropped.rows, dropped.holdout.rows) == (3960, 3000)
    assert "40 rows" in said(dropped, "holdout_rows_dropped")
    assert run(table, holdout_where=f"{LATER} and sample is not missing").rows == 4000
    assert run(table, holdout_where=LATER, where="sample is not missing").rows == 3960


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"holdout_where": "amount > 0"}, "holds on all of the rows, which leaves none to choose on"),
        ({"holdout_where": LATER, "where": "sample == 'early'"}, "none of the rows that where picks"),
        ({"holdout_where": "sample == 'latter'"}, "later"),
        ({"holdout_where": "smaple == 'later'"}, "sample"),
        ({"holdout_where": LATER, "holdout": LATE}, "not both"),
        ({"holdout": LATE.drop("new")}, "In the holdout: .*new"),
        ({"holdout": LATE.drop("product"), "where": "product == 'card'"}, "picks the holdout's rows too"),
        ({"holdout": LATE.with_columns(pl.col("new") * 100)}, "on the same scale"),
        ({"holdout": LATE.with_columns(y=None)}, "In the holdout: "),
        ({"holdout": LATE, "score": BOTH["new"] * 2}, "no values for the rows of the holdout"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(cl.InputError, match=message):
        run(BOTH, **settings)


def test_ids_on_both_sides_are_a_leak():
    early = EARLY.with_columns(customer_id=pl.int_range(4000))

    def from_id(first, **settings):
        return run(early, holdout=LATE.with_columns(customer_id=pl.int_range(first, first + 3000)), **settings)

    assert "holdout_shares_ids" not in codes(from_id(4000))
    assert "holdout_shares_ids" not in codes(from_id(0, id="none"))
    some, most, guessed = from_id(3900, id="customer_id"), from_id(0, id="customer_id"), from_id(0)
    assert said(some, "holdout_shares_ids").startswith("100 of the 3,000 values of customer_id")
    assert (some.confirmed, most.confirmed, guessed.confirmed) == ("yes", "cannot tell", "yes")
    assert "If they are the same cases" in said(guessed, "holdout_shares_ids")
    panel = BOTH.with_columns(customer_id=pl.int_range(7000) % 4000)
    assert run(panel, holdout_where=LATER).confirmed == "cannot tell"


def test_a_holdout_that_is_part_of_the_table_is_noticed_but_equal_scores_are_not():
    assert run(BOTH, holdout=LATE).holdout.repeated == 1
    assert run(holdout=pl.concat([LATE, EARLY.head(1000)])).holdout.repeated == 0.25
    for digits in (1, 2, 3):
        early, late = (table.with_columns(pl.col("old", "new").round(digits)) for table in (EARLY, LATE))
        assert run(early, holdout=late).confirmed == "yes"


def test_labels_are_read_alike_on_both_sides():
    def spelt(table, bad, good):
        return table.with_columns(y=pl.when(pl.col("y") == 1).then(pl.lit(bad)).otherwise(pl.lit(good)))

    early, expected = spelt(EARLY, "bad", "good"), run(holdout=LATE).options
    assert run(early, holdout=spelt(LATE, " BAD", "paid"), event="bad").options == expected
    assert run(holdout=spelt(LATE, "True", "False")).options == expected
    for late in (spelt(LATE, "default", "good"), spelt(LATE, "default", "default"), LATE):
        with pytest.raises(cl.InputError, match="In the holdout"):
            run(early, holdout=late, event="bad")


def test_arrays():
    expected = run(holdout=LATE, score="new").chosen.holdout
    alone = run(None, outcome=EARLY["y"].to_numpy(), score=EARLY["new"], holdout=LATE.rename({"y": "outcome"}))
    beside = run(BOTH.select("y", "sample"), score=BOTH["new"].to_numpy(), holdout_where=LATER)
    assert alone.chosen.holdout == beside.chosen.holdout == expected


def test_ties_survive_another_precision():
    late = LATE.with_columns(pl.col("new").round(1))
    result = run(holdout=late.cast({"new": pl.Float32}), score="new", cutoff=0.7)
    assert result.option("new as given").holdout.policy.flagged.value == (late["new"] >= 0.7).sum()


def test_without_a_payoff():
    ranked = run(holdout=LATE, payoff=None, score="new")
    assert ranked.confirmed is None
    assert promise(ranked, "roc_auc").delivered.value == near(cl.metrics.roc_auc(LATE["y"], LATE["new"]))
    assert "no decision to confirm" in ranked.verdict
    for settings in ({"cutoff": 0.2}, {"maximize": "recall", "limits": "specificity>=80%"}):
        assert run(holdout=LATE, payoff=None, score="new", **settings).confirmed == "yes"
        shuffled = LATE.with_columns(pl.col("new").shuffle(0))
        assert run(holdout=shuffled, payoff=None, score="new", **settings).confirmed == "no"


def test_counts_equal_repeated_rows_and_weights_set_the_size():
    table = BOTH.with_columns(pl.col("old", "new").round(1))
    lines = table.group_by("y", "old", "new", "sample").len("n")
    whole, counted = run(table, holdout_where=LATER), run(lines, holdout_where=LATER, count="n")
    assert counted.verdict == whole.verdict
    assert counted.origin.left_out.held_out == 3000
    weighted = run(EARLY.with_columns(w=1), holdout=LATE.with_columns(w=10), weight="w")
    assert (weighted.holdout.growth, weighted.confirmed) == (7.5, "yes")


def test_prevalence_restates_both_sides():
    late = LATE.filter((pl.col("y") == 1) | (pl.int_range(3000) % 4 == 0))
    result = run(holdout=late, prevalence=0.2)
    policy = result.chosen.holdout.policy
    assert ((policy.tp + policy.fn) / policy.total, result.confirmed) == (near(0.2), "yes")


def test_groups_unseen_when_choosing_get_the_rules_other_cutoff():
    late = LATE.with_columns(product=pl.when(pl.int_range(3000) < 500).then(pl.lit("boat")).otherwise("product"))
    given = {"new": {"card": 0.19, "loan": 0.21}}
    result = run(holdout=late, score="new", cutoff_by="product", cutoff=given)
    cutoffs = late["product"].replace_strict(given["new"], default=result.rule.otherwise)
    assert result.chosen.holdout.policy.flagged.value == (late["new"] >= cutoffs).sum()
    assert "500 rows" in said(result, "holdout_has_other_groups")


def test_rows_without_outcomes():
    def declined(table):
        return table.with_columns(y=pl.when(pl.col("new") < 0.4).then("y"))

    alike = run(declined(EARLY), holdout=declined(LATE), score="new")
    assert (alike.confirmed, alike.holdout.unlabelled) == ("yes", (LATE["new"] >= 0.4).sum())
    assert alike.chosen.holdout.policy.approval_rate.value == near((LATE["new"] < alike.rule.cutoff).mean())
    assert alike.option("pass everyone").holdout.policy.profit.value is None
    assert run(holdout=declined(LATE), score="new").holdout.obstacle == "unlike_selection"
    half = LATE.with_columns(y=pl.when(pl.int_range(3000) % 2 == 0).then("y"))
    at_random = run(holdout=half, missing="drop")
    assert (at_random.holdout.growth, at_random.confirmed) == (1500 / 4000, "yes")


def test_under_maturity_young_cases_of_the_holdout_have_no_outcome():
    table = pl.DataFrame(Vintages(12_000, 0.2).sample(np.random.default_rng(0)))
    settings = {"score": "pd", "date": "start", "maturity": MATURITY, "payoff": PAYOFF}
    result = cl.evaluate(table, holdout_where="start >= 2023-08-01", **settings)
    alone = cl.evaluate(table, where="start >= 2023-08-01", cutoff=result.rule.cutoff, **settings)
    assert (result.holdout.rows, result.holdout.unlabelled) == (alone.rows, alone.unlabelled)
    assert result.chosen.holdout.policy.cells == alone["pd"].at_cutoffs[0].cells
    assert result.confirmed == "yes"
    with pytest.raises(cl.InputError, match="In the holdout"):
        cl.evaluate(table, holdout_where="start >= 2024-06-01", **settings)


def test_saving_keeps_the_result_and_nothing_of_the_table(tmp_path):
    LATE.write_csv(path := tmp_path / "secret.csv")
    result = run(holdout=path, by="product")
    assert "secret" not in result.to_json() + result.to_html()
    assert "holdout" not in json.loads(result.to_json(tmp_path / "saved.json"))["settings"]
    again = cl.load(tmp_path / "saved.json")
    assert (again.confirmed, again.holdout, again.options) == ("yes", result.holdout, result.options)
    assert again.table("holdout")["figure"][0] == "profit"
    assert prose(again.summary()) == prose(result.summary())
    with pytest.raises(cl.InputError):
        result.to_csv("holdout", path)
    assert pl.read_csv(path).equals(LATE)


def test_monitor_inherits_nothing_of_the_holdout():
    new = book(1000, 5).drop("sample")
    watched = cl.monitor(new, baseline=run(BOTH, holdout_where=LATER))
    assert watched.checks == cl.monitor(new, baseline=run()).checks
    assert (watched.settings.holdout_where, watched.current.confirmed) == (None, None)


def test_the_books():
    books = shared.folder("books")
    settings = {"outcome": "fraud", "score": "gbm", "payoff": "fraud(amount,1500,0.3)", "limits": "flag_rate<=3%"}
    fraud = cl.evaluate(books / "sales_fraud.parquet", holdout_where=LATER, **settings)
    assert (fraud.decision, fraud.confirmed) == ("gbm by expected value", "yes")


def test_a_decision_that_held_by_less_than_promised_is_said_to():
    result = run(
        holdout=LATE.with_columns(pl.col("amount") / 2), payoff="lending(amount,15%,60%)", cutoff={"old": 0.05}
    )
    assert result.confirmed == "yes"
    assert "holdout of 3,000 rows, but delivered less than it promised." in result.verdict
    assert "delivers less than it promised" in said(result, "holdout_falls_short")


def priced_book(seed, overpriced):
    """Riskier loans pay more, so those that lose money are the underpriced ones, at any risk."""
    table = book(20_000, seed)
    fair = (table["new"] / (1 - table["new"])).to_numpy()
    luck = np.random.default_rng(seed + 10).normal(0, 0.8, table.height)
    return table.with_columns(margin=(fair * np.exp(luck - overpriced * np.log(fair / np.median(fair)))).clip(0, 5))


def test_a_rule_by_expected_value_need_not_decline_the_riskier():
    settings = {"score": "new", "payoff": "fn=-1,tn=margin"}
    result = run(priced_book(1, 0.15), holdout=priced_book(2, -0.05), **settings)
    before, after = result.chosen.policy, result.chosen.holdout.policy
    assert result.chosen.kind == "expected_value"
    assert before.youden.low > 0 > after.youden.value
    assert result.chosen.holdout.gain.low > 0
    assert result.confirmed == "yes"


def test_a_rule_by_expected_value_fails_with_its_score_though_the_amounts_still_pay():
    settings = {"score": "new", "payoff": "fraud(amount,10)", "limits": "flag_rate<=3%"}
    result = run(book(20_000, 1), holdout=book(20_000, 2).with_columns(pl.col("new").shuffle(0)), **settings)
    assert (result.chosen.kind, result.confirmed) == ("expected_value", "no")
    assert promise(result, "roc_auc").standing == "failed"

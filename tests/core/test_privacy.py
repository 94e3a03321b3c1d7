"""Nothing saved or shown singles out one case."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers.checks import near
from helpers.samples import LENDING, judge, loans
from hypothesis import given
from hypothesis import strategies as st

import cutline as cl
from cutline.core.privacy import pooled, spaced

FRAUD = "fraud(amount, 50)"
OLD = Path(__file__).parents[1] / "saved" / "format-1" / "evaluation.json"


def book(rows, seed=0):
    """Every amount is its own, so that one which is read back is no coincidence."""
    table = loans(rows, seed)
    return table.with_columns(amount=np.random.default_rng(seed).lognormal(7, 1, rows))


def readable(columns, amounts):
    """How many of the amounts equal the difference of two lines, near each other, of one of these columns."""
    known, found = np.sort(amounts), set()
    for column in (np.array(each, float) for each in columns):
        for step in (1, 2, 3):
            gaps = np.abs(column[step:] - column[:-step])
            at = known.searchsorted(gaps * (1 - 1e-9)).clip(max=known.size - 1)
            found |= set(at[np.abs(known[at] - gaps) <= 1e-9 * gaps].tolist())
    return len(found)


def amounts_in(model, payoff):
    """Every column of money along the cutoffs, as amounts."""
    stops, lines = model["stops"], model["strategy"]
    tp, _, fn, tn = map(np.array, stops["money"])
    exposure, loss = (np.array([line[key] for line in lines]) for key in ("exposure", "loss"))
    by_amount = exposure * [line["bad_rate_by_amount"] or 0 for line in lines]
    if payoff == FRAUD:
        return [tp + 50 * np.array(stops["tp"]), exposure, by_amount, loss]
    return [fn / 0.5, tn / 0.15, exposure, by_amount, loss / 0.5]


@pytest.mark.parametrize("payoff", [LENDING, FRAUD])
@pytest.mark.parametrize("engine", [False, True])
@pytest.mark.parametrize("rows", [60, 1000, 30_000])
def test_no_amount_is_the_difference_of_two_lines(rows, engine, payoff):
    table = book(rows)
    model = judge(table.lazy() if engine else table, payoff=payoff).to_dict()["models"]["pd"]
    assert len(model["stops"]["cutoff"]) >= min(rows // 20, 500)
    # Under the fraud payoff, a policy that misses one fraud differs from a baseline by it. Policies are exempt.
    stated = payoff == FRAUD and model["best"]["fn"] == 1
    assert readable(amounts_in(model, payoff), table["amount"].to_numpy()) == stated


def test_the_check_reads_amounts_off_the_table_of_every_cutoff():
    table = book(1000)
    every = judge(table, payoff="tp=amount").table("cutoffs")
    assert every.height == 1001
    assert readable([every["profit"]], table["amount"].to_numpy()) == table["y"].sum()


def test_a_lone_amount_is_not_even_read_roughly():
    table = book(1000).sort("pd")
    stops = judge(table, payoff=LENDING)["pd"].stops
    lone = np.diff(stops.fn) == 1
    truth = table.filter(y=1)["amount"].to_numpy()[np.array(stops.fn[:-1])[lone]]
    guess = -np.diff(stops.money[2])[lone] / 0.5
    assert lone.sum() > 10
    assert np.mean(np.abs(guess / truth - 1) < 0.1) < 0.25


@pytest.mark.parametrize(
    "settings", [{}, {"weight": "w"}, {"prevalence": 0.02}, {"score": "points", "higher_is_safer": True}]
)
@pytest.mark.parametrize("rows", [25, 150, 2000])
def test_lines_are_ten_rows_apart_but_for_the_stated_policies(rows, settings):
    table, name = book(rows, 1), settings.get("score", "pd")
    model = judge(table, payoff=LENDING, **settings)[name]
    cutoffs = {*model.stops.cutoff, *(line.cutoff for line in model.strategy)}
    above = {0 if at is None else int((table[name] >= at).sum()) for at in cutoffs}
    stated = {0, rows, 0 if model.best.cutoff is None else int((table[name] >= model.best.cutoff).sum())}
    assert stated <= above
    assert all(b - a >= 10 or {a, b} <= stated for a, b in zip(sorted(above), sorted(above)[1:], strict=False))
    assert all(decile.to_score is None for decile in model.deciles) == (rows < 100)
    assert model.risk_levels is None or len(model.risk_levels.curve.predicted) <= rows // 10


def test_money_is_exact_at_the_policy_and_close_everywhere():
    table = book(5000)
    result = judge(table, payoff=LENDING)
    stops, exact = result["pd"].stops, dict(result.table("cutoffs").select("cutoff", "profit").iter_rows())
    profit = dict(zip(stops.cutoff, stops.counts.profit, strict=True))
    assert profit[result["pd"].best.cutoff] == near(result["pd"].best.profit.value)
    assert max(abs(profit[at] - exact[at]) for at in profit) < table["amount"].mean() * 1.5
    assert all(line.profit == near(profit[line.cutoff]) for line in result["pd"].strategy)


@pytest.mark.parametrize("engine", [False, True])
@pytest.mark.parametrize(
    ("strays", "expected"),
    [
        (["Ann"], ["east + (other)", "north", "south"]),
        ([None, "Ann", "Ann"], ["east + (other)", "north", "south"]),
        (["Ann", "Ann", "Bo", "Bo", None], ["east", "north", "south", "(other)"]),
    ],
)
def test_tiny_groups_are_pooled(strays, expected, engine):
    table = book(600)
    table = table.with_columns(region=pl.Series([*strays, *table["region"][len(strays) :]]))
    result = judge(table.lazy() if engine else table, payoff=LENDING, by="region", reference="east")
    groups = result.segments["region"]
    assert [group.group for group in groups] == expected
    assert (sum(group.rows for group in groups), groups[0].reference) == (600, True)
    assert not re.search(r"\bAnn\b", result.to_json())


def test_the_lone_fraud_of_a_group_is_not_read_off_its_profit():
    table = book(400).with_columns(region=pl.when(pl.int_range(400) < 30).then(pl.lit("isle")).otherwise("region"))
    isle = pl.col("region") == "isle"
    table = table.with_columns(y=pl.when(isle).then(pl.int_range(400) == 0).otherwise("y").cast(pl.Int64))
    groups = judge(table, payoff=FRAUD, cutoff=0.0, by="region").segments["region"]
    policy = next(group for group in groups if group.group == "isle").models["pd"].policy
    error = abs(policy.profit.value + 50 * 30 - table["amount"][0])
    assert (policy.tp, 1e-3 < error < 2 * table["amount"].mean()) == (1, True)


def twelve_times(table):
    return table.with_row_index("borrower")[np.arange(len(table)).repeat(12)]


@pytest.mark.parametrize("engine", [False, True])
@pytest.mark.parametrize("borrowers", [150, 900])
def test_a_borrower_with_many_rows_fills_no_line(borrowers, engine):
    table = book(borrowers)
    panel = twelve_times(table)
    model = judge(panel.lazy() if engine else panel, payoff=LENDING).to_dict()["models"]["pd"]
    assert readable(amounts_in(model, LENDING), 12 * table["amount"].to_numpy()) == 0
    above = [0 if at is None else int((table["pd"] >= at).sum()) for at in model["stops"]["cutoff"]]
    assert len(above) > borrowers / 30
    assert np.diff(above).max() <= (-5 if engine else -10)  # an engine knows the ids only by ranges of scores
    assert len(model["risk_levels"]["curve"]["predicted"]) <= borrowers / 10


@pytest.mark.parametrize("engine", [False, True])
def test_a_borrower_with_many_rows_fills_no_group_or_pool(engine):
    who, row = pl.col("borrower"), pl.int_range(pl.len())
    region = pl.when(who == 0).then(pl.lit("Ann")).when(who == 1).then("Bo" + row.cast(pl.String)).otherwise("region")
    panel = twelve_times(book(200)).with_columns(region=region)
    result = judge(panel.lazy() if engine else panel, payoff=LENDING, by="region")
    groups = result.segments["region"]
    assert (len(groups), sum(group.rows for group in groups)) == (3, len(panel))
    assert not re.search(r"\bAnn\b", result.to_json())


def test_a_group_does_not_tell_the_amount_of_its_one_bad_borrower():
    row = pl.int_range(200)
    table = book(200).with_columns(
        region=pl.when(row < 30).then(pl.lit("isle")).otherwise("region"),
        y=pl.when(row < 30).then(row == 0).otherwise("y").cast(pl.Int64),
    )
    groups = judge(twelve_times(table), payoff=FRAUD, cutoff=0.0, by="region").segments["region"]
    policy = next(group for group in groups if group.group == "isle").models["pd"].policy
    assert abs(policy.profit.value / 12 + 50 * 30 - table["amount"][0]) > 0.02 * table["amount"].mean()


def test_a_swap_of_one_case_tells_nothing_of_it():
    table = book(300)
    nearest = (table["pd"] - 0.2).abs().arg_min()
    table = table.with_columns(twin=table["pd"].scatter(nearest, 0.4 - table["pd"][nearest]))
    result = judge(table, ["pd", "twin"], payoff=LENDING, cutoff=0.2)
    swaps = result.comparisons[0].swap_sets[0]
    assert swaps.swap_in.rows + swaps.swap_out.rows == 1
    assert {side.exposure or side.profit or side.events for side in (swaps.swap_in, swaps.swap_out)} == {None}


def test_a_page_made_from_an_old_file_is_safe():
    saved, loaded = json.loads(OLD.read_text("utf-8")), cl.load(OLD)
    shown = json.loads(re.search(r'id="stops">(.*?)</script>', loaded.to_html())[1])["models"][0]
    old = next(iter(saved["models"].values()))["stops"]
    assert list(next(iter(loaded.models.values())).stops.cutoff) == old["cutoff"]
    assert len(shown["cutoffs"]) <= len(old["cutoff"]) / 10 + 4
    amounts = np.abs(np.diff(old["money"][2]))
    losses = np.array(shown["amounts"]["fn"]) * loaded.settings.valuation().fn.scale
    assert readable([losses], amounts[amounts > 0]) == 0


def test_a_small_table_still_has_curves_on_the_analysts_own_axes():
    from matplotlib.figure import Figure

    ax = judge(book(12, 3)).plot.roc(Figure().add_subplot())
    assert len(ax.lines[0].get_xdata()) == 13


@given(st.lists(st.integers(0, 200), unique=True).map(sorted), st.lists(st.integers(0, 200), unique=True).map(sorted))
def test_spaced_lines_keep_apart_and_leave_no_room_for_more(positions, taken):
    kept = [at for at, keep in zip(positions, spaced(np.c_[positions], np.c_[taken]), strict=True) if keep]
    for at in set(positions) - set(taken):
        assert (at in kept) == all(abs(at - other) >= 10 for other in {*kept, *taken} - {at})


@given(st.lists(st.integers(1, 9), min_size=1))
def test_pooled_groups_are_large_enough(sizes):
    labels, places = pooled([f"g{n}" for n in range(len(sizes))], np.c_[sizes])
    assert np.bincount(places, sizes, len(labels)).min() >= min(5, sum(sizes))


def moved_event(table, rank):
    """The event with the next score from this rank up, a cutoff that flags it, and one that just passes it."""
    table = table.sort("pd")
    at = rank + table["y"][rank:].arg_max()
    return table.row(at, named=True), table["pd"][at], table["pd"][at + 1]


@pytest.mark.parametrize(("payoff", "share", "cost"), [(LENDING, 0.5, 0), (FRAUD, 1, 50)])
@pytest.mark.parametrize("models", [1, 2])
def test_two_policies_in_a_group_do_not_differ_by_one_amount(payoff, share, cost, models):
    table = book(3000).with_columns(twin="pd")
    case, flags, passes = moved_event(table, 2200)
    # In the case's own group it is the only event between the cutoffs, but in the whole table it is one of many.
    own = table.filter(pl.col("region") == case["region"], pl.col("pd") >= passes).sort("pd")
    later = own["pd"][own["y"].arg_max() if payoff == FRAUD else 0]
    cutoff = {"pd": [flags, later]} if models == 1 else {"pd": flags, "twin": later}
    groups = judge(table, list(cutoff), payoff=payoff, cutoff=cutoff, by="region").segments["region"]
    found = next(group for group in groups if group.group == case["region"]).models
    first, second = (policy for model in found.values() for policy in model.at_cutoffs)
    assert second.fn - first.fn == 1
    gaps = [second.profit.value - first.profit.value, *(m.profit_gain.value for m in found.values() if m.profit_gain)]
    gaps.append(second.baseline_gains["flag_everyone"].value - first.baseline_gains["flag_everyone"].value)
    for gap in gaps:
        assert 1e-3 < abs((cost * (first.flagged.value - second.flagged.value) - gap) / share - case["amount"]) < 6000


def test_the_profit_at_face_value_is_not_one_amount_from_a_policy():
    table = book(3000)
    case, _, passes = moved_event(table, 2200)
    lgd = 0.15 / (case["pd"] - 1e-9) - 0.15  # so that break-even lies just under the case's score
    model = judge(table, payoff=f"tn=0.15*amount,fn=-{lgd:.15f}*amount", cutoff=passes)["pd"]
    gap = model.face_value.profit.value - model.at_cutoffs[0].profit.value
    assert 1e-3 < abs(gap / lgd - case["amount"]) < 6000


def test_a_gain_does_not_give_back_a_rounded_profit():
    table = book(2000).with_columns(branch=pl.format("b{}", pl.int_range(2000) % 30))
    noise = np.random.default_rng(0).random(2000)
    table = table.with_columns(weak=noise, pd=(pl.col("y") + noise) / 2)
    result = judge(table, ["weak", "pd"], payoff="tp=amount", limits="approval_rate>=85%", by="branch")
    pairs = [(group.models["weak"], group.models["pd"]) for group in result.segments["branch"]]
    lone = [new.policy.profit.value - new.profit_gain.value for old, new in pairs if old.policy.tp == 1]
    assert lone
    assert readable([[0, each] for each in lone], table["amount"].to_numpy()) == 0


def test_the_volumes_of_two_options_do_not_give_back_one_amount():
    table = book(2000).with_columns(branch=pl.format("b{}", pl.int_range(2000) % 2))
    second, first = table.sort("pd").filter(branch="b0").tail(200).head(2).rows(named=True)
    cutoffs = {"b0": first["pd"], "b1": second["pd"]}
    table = table.filter((pl.col("branch") == "b0") | ~pl.col("pd").is_between(second["pd"], first["pd"]))
    settings = {"payoff": "tp=1", "exposure": "amount", "cutoff_by": "branch", "cutoff": {"pd": cutoffs}}
    result = judge(table, **settings, limits=f"flagged<={(table['pd'] >= second['pd']).sum()}")
    given, best = (result.option(name).policy for name in ("pd as given", "pd best cutoff"))
    assert 0 < abs(given.flagged.value - best.flagged.value) < 5
    exact = table.filter(pl.col("pd") < pl.col("branch").replace_strict(cutoffs))["amount"].sum()
    assert 1e-3 < abs(given.metrics["volume"].value - exact) < table["amount"].max()

"""Weak slices: what is found, what its figures are, and that `where` gives its very rows."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import codes
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

import cutline as cl
from cutline.analyses.slices import sample
from cutline.analyses.slices.conditions import coded
from cutline.analyses.slices.pair_sums import PairSums
from cutline.core.formatting import money
from cutline.core.rows import Grouping

INPUTS = ["x", "z", "region"]
LENDING = "lending(exposure=amount,margin=15%,lgd=50%)"


def book(rows=8000, seed=0, shift=lambda table: 0.0, **columns):
    """The score is right but for `shift`, which is added to the log-odds."""
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "pd": expit(rng.normal(-1.5, 1, rows)),
            "x": rng.normal(size=rows),
            "z": rng.uniform(0, 100, rows),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "amount": rng.lognormal(8, 1, rows),
        }
    )
    table = table.with_columns(**{name: make(rng, rows) for name, make in columns.items()})
    added = table.with_columns(added=shift(table))["added"].fill_null(0).to_numpy()
    return table.with_columns(y=rng.random(rows) < expit(logit(table["pd"].to_numpy()) + added))


def judge(table, **more):
    return cl.evaluate(table, **{"outcome": "y", "score": "pd", "inputs": INPUTS} | more)


IN_SLICE = (pl.col("z") >= 60) & (pl.col("region") == "east")
PLANTED = book(shift=lambda _: 1.3 * IN_SLICE)


def assert_where_gives_the_rows(table, result, **more):
    """Each condition gives its slice's rows and events, and no two of one model share a row."""
    for found in result.slices:
        again = judge(table, **more | {"inputs": None, "where": found.condition})
        assert (again.rows, again.events) == (found.rows, found.events), found.condition
    union = " or ".join(f"({found.condition})" for found in result.slices[:3])
    assert judge(table, **more | {"inputs": None, "where": union}).rows == sum(s.rows for s in result.slices[:3])


def test_a_planted_slice_is_found_and_measured():
    (found,) = judge(PLANTED, payoff=LENDING).slices
    inside = PLANTED.select(IN_SLICE).to_series().to_numpy()
    y, pd, amount = (PLANTED[name].to_numpy() for name in ("y", "pd", "amount"))
    chance = IsotonicRegression().fit_transform(pd, y)[inside]
    assert found.condition == "z >= 60 and region == 'east'"
    assert found.description == "z is 60 or more and region is 'east'"
    assert (found.rows, found.events) == (inside.sum(), y[inside].sum())
    assert found.expected == pytest.approx(chance.sum())
    assert found.excess == pytest.approx(found.events - found.expected, rel=0.001)
    assert found.money == pytest.approx(found.excess * np.average(amount[inside], weights=chance), rel=0.005)
    assert 0 < found.excess_low < found.excess < found.excess_high


def test_a_slice_that_changes_decisions_leads_a_larger_one_that_is_declined_either_way():
    declined = pl.col("region") == "west"
    table = book(20_000, shift=lambda _: 1.3 * IN_SLICE)
    table = table.with_columns(
        pd=pl.when(declined & (pl.col("z") < 30)).then(0.6 + pl.col("pd") / 10).otherwise("pd"),
        y=pl.when(declined & (pl.col("z") < 30)).then(pl.col("x") < 1.8).otherwise("y"),
        amount=pl.when(declined).then(50 * pl.col("amount")).otherwise("amount"),
    )
    table = pl.concat([table, book(4000, 1, pd=lambda rng, rows: rng.uniform(0.6, 0.7, rows))])
    result = judge(table, payoff=LENDING)
    assert [bool(each.decisions_changed) for each in result.slices[:2]] == [False, True]
    lead, *lines = result.summary(section="weak-slices", width=500).splitlines()[1:]
    (finding,) = (each for each in result.findings if each.code == "weak_slice")
    assert lead == finding.message
    assert "region is 'east'" in lead
    assert [line[0] for line in lines if line[1:4] == " ! "] == ["2"]


def test_an_excess_that_only_just_stands_out_is_shrunk():
    found = judge(book(shift=lambda _: 0.5 * IN_SLICE)).slices[0]
    assert 0.7 < found.excess / (found.events - found.expected) < 0.97


def test_without_an_exposure_money_is_what_the_excess_events_cost():
    (found,) = judge(PLANTED, payoff="fn=-50,tn=5").slices
    assert found.money == pytest.approx(55 * found.excess, rel=0.005)
    assert judge(PLANTED).slices[0].money is None


@pytest.mark.parametrize(
    ("settings", "meaning"),
    [
        ({"payoff": LENDING}, "in exposure (not in profit)"),
        ({"payoff": "fn=-50,tn=5", "exposure": "amount"}, "in exposure (not in profit)"),
        ({"payoff": "fn=-50,tn=5"}, "in profit from approving them all"),
    ],
)
def test_the_words_say_which_money_it_is(settings, meaning):
    result = judge(PLANTED, **settings)
    said = " ".join(result.summary(detail=True).split())
    assert f"at such scores. The difference is about {money(result.slices[0].money)} {meaning}." in said
    assert f"At stake is what the excess comes to {meaning}." in said


def test_stronger_slices_do_not_crowd_out_the_one_with_the_most_money():
    branch = pl.col("branch")
    table = book(
        20_000,
        shift=lambda _: 2.0 * branch.is_in(list("abcdef")) + 1.2 * (branch == "g"),
        branch=lambda rng, rows: rng.choice(list("abcdefgh"), rows, p=[0.02] * 7 + [0.86]),
    )
    table = table.with_columns(amount=pl.when(branch == "g").then(1000).otherwise(10))
    result = judge(table, inputs="branch", exposure="amount")
    assert [each.description for each in result.slices[:1]] == ["branch is 'g'"]
    assert len(result.slices) == 7


def test_amounts_that_reveal_the_outcome_give_no_money():
    table = PLANTED.with_columns(cash=pl.when("y").then(-0.5).otherwise(0.15) * pl.col("amount"))
    table = table.with_columns(loss=pl.col("y") * pl.col("amount"))
    assert judge(table, payoff=cl.Payoff.realised("cash")).slices[0].money is None
    assert judge(table, exposure="loss").slices[0].money is None


def test_an_edge_between_the_quintiles_is_found():
    (found,) = judge(book(shift=lambda _: 1.5 * (pl.col("z") >= 95))).slices
    assert found.condition == "z >= 95"


def test_a_range_and_a_single_value_are_called_so():
    late = {"late": lambda rng, rows: rng.choice(4, rows, p=[0.6, 0.2, 0.1, 0.1])}
    table = book(shift=lambda _: 1.5 * (pl.col("late") == 2), **late)
    (found,) = judge(table, inputs="late").slices
    assert (found.description, found.condition) == ("late is 2", "late >= 2 and late < 3")
    (found,) = judge(book(shift=lambda _: 1.5 * pl.col("z").is_between(40, 60))).slices
    assert found.description == "z is 40 or more but under 60"


@pytest.mark.parametrize("score", ["pd", "bent", "points"])
def test_a_score_whose_risk_jumps_has_no_slice_on_any_scale(score):
    rng = np.random.default_rng(0)
    late, x = rng.random(60_000) < 0.15, rng.normal(size=60_000)
    pd = expit(-2 + 2.5 * late + 0.4 * x)
    table = {"y": rng.random(pd.size) < pd, "pd": pd, "bent": pd**3, "points": -29 * logit(pd), "late": late, "x": x}
    safer = "points" if score == "points" else None
    assert judge(table, score=score, inputs=["late", "x"], higher_is_safer=safer).slices == ()


def test_a_slice_is_found_beside_such_a_jump():
    rng = np.random.default_rng(0)
    late, x, z = rng.random(60_000) < 0.15, rng.normal(size=60_000), rng.uniform(0, 100, 60_000)
    log_odds = -2 + 2.5 * late + 0.4 * x
    table = {"y": rng.random(x.size) < expit(log_odds + 0.3 * (z >= 80)), "pd": expit(log_odds), "late": late}
    assert [each.condition for each in judge(table | {"x": x, "z": z}, inputs=["late", "x", "z"]).slices] == ["z >= 80"]


def with_gaps(values, rng, share=0.2):
    return pl.Series(values).scatter(np.flatnonzero(rng.random(len(values)) < share), None)


AWKWARD_LABELS = ["farmer's", 'say "no"', "a`b", " Two  Spaces ", "x and y", "São Paulo", "007"]
AWKWARD = book(
    30_000,
    shift=lambda _: (
        1.6 * ((pl.col("not in `arrears`") == "farmer's") & (pl.col("2nd rate, %") >= np.float32(0.7))).fill_null(False)
        + 1.0 * ((pl.col("z") < 20) & (pl.col("is") >= 3)).fill_null(False)
        - 1.2 * (pl.col("is").is_null() & (pl.col("region") == "west"))
        + 0.8 * (pl.col("not in `arrears`") == 'say "no"').fill_null(False)
    ),
    **{
        "not in `arrears`": lambda rng, rows: with_gaps(rng.choice(AWKWARD_LABELS, rows), rng),
        "2nd rate, %": lambda rng, rows: with_gaps(rng.choice(np.float32([0.1, 0.3, 0.7, 0.9]), rows), rng),
        "is": lambda rng, rows: with_gaps(rng.integers(0, 6, rows), rng),
    },
)
AWKWARD_INPUTS = [*INPUTS, "not in `arrears`", "2nd rate, %", "is"]


@pytest.mark.parametrize("where", [None, "x > -1 or region = 'north'"])
def test_where_gives_the_rows_whatever_the_names_labels_and_gaps(where):
    result = judge(AWKWARD, inputs=AWKWARD_INPUTS, where=where)
    text = " ".join(found.condition for found in result.slices)
    assert len(result.slices) == 4
    assert all(part in text for part in ("'farmer''s'", 'say "no"', ">= 0.7", "`is` is missing", "(not ("))
    assert any(found.overlaps for found in result.slices)
    assert_where_gives_the_rows(AWKWARD, result)


def test_where_gives_the_rows_of_a_text_file(tmp_path):
    AWKWARD.write_csv(path := tmp_path / "book.csv")
    result = judge(path, inputs=AWKWARD_INPUTS)
    assert len(result.slices) == 4
    assert_where_gives_the_rows(path, result)


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (["2024-01", "2024-02", "2024-03"], True),
        ([True, False, False], True),
        (["NA", "EU", "APAC"], True),
        (["none", "some", "all"], True),
        (["1.50", "high", "low"], True),
        (["2024-01", "older", "newer"], False),
        (["2024-Q1", "2024-02", "2024-07"], False),
        (["true", "1", "maybe"], False),
    ],
)
def test_a_label_is_named_only_if_where_reads_it_back(labels, named):
    kind = {"kind": lambda rng, rows: rng.choice(labels, rows)}
    table = book(3000, shift=lambda _: 1.5 * (pl.col("kind") == labels[0]), **kind)
    result = judge(table, inputs="kind")
    wanted = (table["kind"] == labels[0]).sum()
    assert any(found.rows == wanted for found in result.slices) == named
    if result.slices:
        assert_where_gives_the_rows(table, result)


def test_where_gives_the_rows_beside_other_settings():
    table = PLANTED.with_columns(
        y=pl.when(pl.col("pd") < 0.6).then("y"), n=1 + pl.int_range(pl.len()) % 3, later=pl.col("x") > 1
    )
    more = {"count": "n", "weight": "amount", "holdout_where": "later", "payoff": "fn=-5,tn=1", "by": "region"}
    result = judge(table, **more)
    assert result.slices
    assert_where_gives_the_rows(table, result, **more)


def figures(result):
    return [
        (each.condition, each.rows, each.events, round(each.excess, 6), each.money, each.decisions_changed)
        for each in result.slices
    ]


def test_row_order_and_the_scale_of_the_score_change_nothing():
    plain = judge(AWKWARD, inputs=AWKWARD_INPUTS, payoff=LENDING)
    shuffled = judge(AWKWARD.sample(fraction=1, shuffle=True, seed=1), inputs=AWKWARD_INPUTS, payoff=LENDING)
    assert figures(shuffled) == figures(plain)
    assert shuffled.slice_search == plain.slice_search
    points = AWKWARD.with_columns(pd=600 - 29 * pl.col("pd").log())
    safer = judge(points, inputs=AWKWARD_INPUTS, higher_is_safer="pd", payoff=LENDING)
    assert [each[:5] for each in figures(safer)] == [each[:5] for each in figures(plain)]


RARE = book(60_000, shift=lambda _: 1.3 * IN_SLICE - 2.5, w=lambda rng, rows: rng.uniform(1, 2, rows))
RARE = RARE.with_columns(pl.col("z") // 20 * 20)


@pytest.mark.parametrize("more", [{}, {"weight": "w"}, {"prevalence": 0.01}])
def test_a_large_table_is_searched_on_its_events_and_some_other_rows(monkeypatch, more):
    whole = judge(RARE, payoff=LENDING, cutoff=0.1, **more)
    monkeypatch.setattr(sample, "MEMORY_CELLS", 3 * 6000)
    result = judge(RARE, payoff=LENDING, cutoff=0.1, **more)
    (found,), (exact,), inside = result.slices, whole.slices, RARE.filter(IN_SLICE)
    assert result.slice_search.sampled_rows == 6000
    assert (found.rows, found.events) == (len(inside), inside["y"].sum())
    assert (found.expected, found.money) == pytest.approx((exact.expected, exact.money), rel=0.02)
    assert found.excess_high == pytest.approx(exact.excess_high, rel=0.1)
    assert found.decisions_changed == pytest.approx(exact.decisions_changed, rel=0.4)
    least, without_sample = (each.slice_search.detectable_rows["pd"] for each in (result, whole))
    assert without_sample < least < 4 * without_sample  # any tenth of the rows would need nearly ten times as many
    said = " ".join(result.summary(detail=True).split())
    assert "a sample of 6,000 rows" in said
    assert f"9 times in 10 if it held {least:,}" in said


@pytest.mark.parametrize("places", [2, 15])
def test_the_sample_of_a_large_table_ignores_row_order(monkeypatch, places):
    monkeypatch.setattr(sample, "MEMORY_CELLS", 3 * 6000)
    table = RARE.with_columns(pl.col("pd").round(places))
    first, second = judge(table), judge(table.sample(fraction=1, shuffle=True, seed=1))
    assert first.slice_search == second.slice_search
    assert [each.excess_low for each in first.slices] == pytest.approx([each.excess_low for each in second.slices])
    assert first.slices


def test_the_sample_of_a_large_table_ignores_how_labels_are_spelt(monkeypatch):
    monkeypatch.setattr(sample, "MEMORY_CELLS", 3 * 6000)
    draw, drawn = sample._drawn, []
    monkeypatch.setattr(sample, "_drawn", lambda *given: drawn.append(draw(*given)) or drawn[-1])
    table = RARE.with_columns(pl.col("pd").round(2))
    judge(table)
    judge(table.with_columns(pl.col("region").replace({"east": "zone e", "west": "area w"})))
    assert np.array_equal(*drawn)


@pytest.mark.parametrize(("odds", "books", "least", "most"), [(1, 100, 0, 10), (2, 40, 32, 40)], ids=["false", "true"])
def test_how_often_a_sampled_search_finds_a_slice(monkeypatch, odds, books, least, most):
    """By luck at most 1 time in 20; and 9 times in 10 if it is as large as `detectable_rows` says."""
    monkeypatch.setattr(sample, "MEMORY_CELLS", 3 * 3000)
    share = judge(book(20_000, shift=lambda _: -2.0)).slice_search.detectable_rows["pd"] / 20_000
    inside = pl.col("z") < 100 * share
    shift = inside * float(np.log(odds)) - 2
    tables = (book(20_000, seed, lambda _: shift).with_columns(z=inside) for seed in range(books))
    searches = [judge(table) for table in tables]
    assert {each.slice_search.sampled_rows for each in searches} == {3000}
    assert least <= sum(bool(each.slices) for each in searches) <= most


def test_a_sample_rich_in_events_makes_no_leak_of_a_risky_pocket(monkeypatch):
    table = book(60_000, shift=lambda _: 6 * (pl.col("z") < 1) - 3.5)
    assert 0.7 < table.filter(pl.col("z") < 1)["y"].mean() < 0.9
    monkeypatch.setattr(sample, "MEMORY_CELLS", 3 * 3000)
    assert not judge(table.with_columns(z=pl.col("z") < 1)).slice_search.leaks


def test_a_count_is_so_many_rows():
    counted = PLANTED.head(4000).with_columns(n=1 + (pl.col("x") > 0) + (pl.col("z") > 90))
    repeated = counted[np.arange(len(counted)).repeat(counted["n"].to_numpy())]
    more = {"payoff": LENDING, "id": "none"}
    assert figures(judge(counted, count="n", **more)) == figures(judge(repeated, **more)) != []


def test_a_weight_scales_the_money_and_not_the_evidence():
    plain, heavy = judge(PLANTED, exposure="amount"), judge(PLANTED, exposure="amount", weight=np.full(8000, 100.0))
    assert heavy.slices[0].excess == pytest.approx(plain.slices[0].excess)
    assert heavy.slices[0].money == pytest.approx(100 * plain.slices[0].money)
    assert heavy.slice_search == plain.slice_search


def test_undersampling_that_weights_undo_is_no_slice():
    thinned = (pl.col("region") == "east") & ~pl.col("y")
    table = book(20_000).filter(~thinned | (pl.int_range(pl.len()) % 4 == 0)).with_columns(w=1.0 + 3 * thinned)
    assert judge(table).slices[0].condition == "region == 'east'"
    assert judge(table, weight="w").slices == ()


def test_prevalence_restates_the_rates_and_the_money():
    whole = book(40_000, shift=lambda _: 1.0 * IN_SLICE)
    enriched = whole.filter(pl.col("y") | (pl.int_range(pl.len()) % 4 == 0))
    truth = judge(whole, exposure="amount").slices[0]
    found = judge(enriched, exposure="amount", prevalence=whole["y"].mean()).slices[0]
    assert (found.event_rate, found.expected_rate) == pytest.approx((truth.event_rate, truth.expected_rate), rel=0.06)
    assert found.money / len(enriched) == pytest.approx(truth.money / len(whole), rel=0.12)


def test_repeated_ids_are_no_evidence():
    table = book(2000).with_row_index("who")
    table = table[np.arange(2000).repeat(np.random.default_rng(0).geometric(0.1, 2000))]
    ignored, known = judge(table, id="none"), judge(table, id="who")
    assert ignored.slices
    assert known.slices == ()
    assert ignored.slice_search.detectable_rows["pd"] < 1000
    assert known.slice_search.detectable_rows["pd"] is None


@pytest.mark.parametrize(("members", "shown"), [(9, False), (12, True)])
def test_a_slice_needs_ten_ids(members, shown):
    family = pl.int_range(pl.len()) < 25 * members
    table = book(5000).with_columns(
        who=pl.int_range(pl.len()) // pl.when(family).then(25).otherwise(1),
        y=pl.col("y") & ~family,
        pd=pl.when(family).then(0.2).otherwise("pd"),
        region=pl.when(family).then(pl.lit("Smith family")).otherwise("region"),
    )
    assert bool(judge(table, id="who", inputs="region").slices) == shown


@pytest.mark.parametrize("rows_per_id", [1, 12])
def test_among_few_cases_no_edge_is_ones_own_value(rows_per_id):
    incomes = 101.0 + 5 * np.arange(100)
    conditions = coded("income", incomes.repeat(rows_per_id), None, 0, rows_per_id).conditions
    edges = {float(each.text.split()[-1]) for each in conditions}
    assert len(edges) == 4
    assert not edges & set(incomes)


def test_two_models_slices_never_differ_by_a_few_cases():
    """The second model has a slice that shares one row with the slice of both, so leaving that out would expose it."""
    odd = pl.col("odd") == "yes"
    table = book(20_000, shift=lambda _: 1.0 * (pl.col("region") == "east") + 2.5 * (pl.col("x") > 1.3))
    first_east = pl.int_range(pl.len()) == (pl.col("region") == "east").arg_max()
    marked = ((pl.col("x") > 1.3) & (pl.col("region") != "east")) | first_east
    table = table.with_columns(odd=pl.when(marked).then(pl.lit("yes")).otherwise(pl.lit("no")))
    knowing = expit(logit(table["pd"].to_numpy()) + 2.5 * table.select(odd).to_series().to_numpy())
    result = judge(table.with_columns(knowing=knowing), score=["knowing", "pd"], inputs=["region", "odd"])
    sizes = [found.rows for found in result.slices]
    assert (table["region"] == "east").sum() in sizes
    assert len(sizes) > 1
    assert not any(0 < abs(one - other) < 5 for one in sizes for other in sizes)


LEAKS = {
    "a status": pl.when("y").then(pl.lit("charged off")).otherwise(pl.lit("current")),
    "recoveries on some": pl.when(pl.col("y") & (pl.col("z") < 40)).then("amount").otherwise(0.0),
    "filled in afterwards": pl.when("y").then("z"),
    "a noisy copy": pl.col("y") ^ (pl.col("z") < 5),
    "days late": 4 * pl.col("y") + pl.col("x"),
}


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_leak_is_named_and_not_searched(leak):
    result = judge(PLANTED.with_columns(leak=leak), inputs=[*INPUTS, "leak"])
    assert result.slice_search.leaks == ("leak",)
    assert "input_leaks_outcome" in codes(result)
    assert figures(result) == figures(judge(PLANTED))


def test_a_leak_that_the_score_uses_is_named_too():
    table = PLANTED.with_columns(leak=LEAKS["days late"])
    assert judge(table.with_columns(pd=pl.col("leak")), inputs=["leak", "z"]).slice_search.leaks == ("leak",)


def test_strong_inputs_and_safe_pockets_are_no_leaks():
    late = pl.col("z") > 85
    known = book(shift=lambda _: -1.5 + 5.0 * late)
    known = known.with_columns(pd=expit(logit(known["pd"].to_numpy()) - 1.5 + 5 * (known["z"] > 85).to_numpy()))
    assert judge(known).slice_search.leaks == ()
    guaranteed = judge(book(shift=lambda _: -20.0 * (pl.col("region") == "east")))
    assert guaranteed.slice_search.leaks == ()
    assert guaranteed.slices[0].events == 0
    many_labels = {"town": lambda rng, rows: np.char.add("town ", rng.integers(0, 100, rows).astype(str))}
    assert judge(book(2000, shift=lambda _: -3.5, **many_labels), inputs="town").slice_search.leaks == ()


def test_decisions_changed_are_those_whose_true_risk_crosses_the_cutoff():
    table = book(40_000, shift=lambda _: 1.0 * IN_SLICE)
    (found,) = judge(table, cutoff=0.3).slices
    crossing = table.filter(IN_SLICE, pl.col("pd").is_between(expit(logit(0.3) - 1), 0.3))
    assert found.decisions_changed == pytest.approx(len(crossing), rel=0.25)


@pytest.mark.parametrize(("near_the_cutoff", "stated"), [(4, 0), (5, 5)])
def test_under_five_changed_decisions_are_not_counted_out(near_the_cutoff, stated):
    below = IN_SLICE & (pl.col("pd") < 0.3)
    table = PLANTED.filter(~below | (below.cum_sum() <= near_the_cutoff))
    (found,) = judge(table.with_columns(pd=pl.when(below).then(0.299).otherwise("pd")), cutoff=0.3).slices[:1]
    assert found.decisions_changed == stated


def test_models_share_the_chance_of_a_false_slice():
    twins = judge(PLANTED.with_columns(twin=pl.col("pd") ** 2), score=["pd", "twin"]).slices[0]
    assert twins.excess_low == pytest.approx(judge(PLANTED, confidence=0.975).slices[0].excess_low)
    assert twins.excess_low < judge(PLANTED).slices[0].excess_low


def test_a_slice_holds_most_of_the_rows_that_its_words_describe():
    """Nine in ten of the branch's rows are in the east, so what is left of it is not "branch is 'main'"."""
    east, main = pl.col("region") == "east", pl.col("branch") == "main"
    in_main = (east & (pl.col("z") < 60)) | (pl.col("z") < 2)
    table = book(20_000, branch=lambda *_: pl.when(in_main).then(pl.lit("main")).otherwise(pl.lit("other")))
    table = table.with_columns(y=pl.when(east).then(pl.col("x") > -1).when(main).then(pl.col("x") > 0).otherwise("y"))
    result = judge(table, inputs=["region", "branch"])
    assert result.slices[0].description == "region is 'east'"
    assert "branch is 'main'" not in [each.description for each in result.slices]


def test_only_a_slice_that_bears_on_the_rule_is_on_the_first_screen():
    near = judge(PLANTED, payoff=LENDING)
    assert "weak_slice" in codes(near)
    assert "understates the risk where z is 60 or more and region is 'east'" in " ".join(near.summary().split())
    far = PLANTED.with_columns(pd=pl.when(pl.col("x") > 1).then(0.99).otherwise(pl.col("pd") / 2))
    far = far.with_columns(y=pl.when(pl.col("x") > 1).then(pl.col("amount") > 500).otherwise("y"))
    result = judge(far, cutoff=0.9, inputs=["z", "region"])
    assert [found.decisions_changed for found in result.slices] == [0]
    assert "understates" not in result.summary()
    assert "understates" in result.summary(detail=True)


def test_finding_nothing_says_what_would_have_been_seen():
    def said(table):
        return " ".join(judge(table).summary(detail=True).split())

    least = judge(book()).slice_search.detectable_rows["pd"]
    assert f"would be found 9 times in 10 if it held {least:,} rows" in said(book())
    assert "even twice the odds in half of the rows could be missed" in said(book(300))
    assert "not enough evidence to search" in said(book(20))


@pytest.mark.parametrize(
    "change",
    [{"pd": 0.2}, {"y": False}, {"pd": pl.col("y") * 1.0}, {"x": 1.0, "z": None, "region": pl.lit("one")}],
    ids=["constant score", "no events", "perfect score", "constant inputs"],
)
def test_degenerate_tables_give_no_slice(change):
    result = judge(book(500).with_columns(**change).cast({"z": pl.Float64}), payoff=LENDING)
    assert result.slices == ()
    assert result.summary(detail=True)


def test_names_and_labels_are_shown_and_never_obeyed():
    hostile = "<b>\x1b[31m[red]east"
    table = PLANTED.with_columns(pl.col("region").replace("east", hostile)).rename({"z": "z\x1b[2J"})
    result = judge(table, inputs=["z\x1b[2J", "region"])
    assert_where_gives_the_rows(table, result)
    assert "[red]east" in result.summary(detail=True)
    assert "\x1b" not in result.summary(detail=True) + result.summary()
    assert "<b>\\x1b" not in result.to_html()


def test_slices_are_saved_and_tabled(tmp_path):
    result = judge(PLANTED, payoff=LENDING)
    result.to_json(path := tmp_path / "result.json")
    (saved,) = json.loads(path.read_text())["slices"]
    assert saved.keys() >= {"model", "condition", "rows", "events", "expected", "excess", "money"}
    assert cl.load(path).slices == result.slices
    assert result.table("slices").to_dicts() == [saved]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(30, 3000), st.booleans())
def test_pair_sums_are_those_of_each_pair(seed, rows, weighted):
    rng = np.random.default_rng(seed)
    columns = [np.where(rng.random(rows) < 0.1, np.nan, rng.integers(0, size, rows)) for size in (2, 3, 2, 50)]
    columns.append(Grouping(("a", "b", "(missing)"), rng.integers(0, 3, rows)))
    sums = PairSums(each for at, column in enumerate(columns) for each in coded(str(at), column, None, 9, 1).conditions)
    kept = np.flatnonzero(rng.random(rows) < 0.8)
    event, chance, size = rng.random(kept.size) < 0.3, rng.random(kept.size), rng.random(kept.size)
    meets = np.array([each.rows[kept] for each in sums.conditions], float)
    weight = size if weighted else 1.0
    plain = [(meets * weight * terms) @ meets.T for terms in (1.0, event, chance)]
    assert np.triu(sums.over(kept, event, size if weighted else None, chance)) == pytest.approx(np.triu(plain))


def test_on_real_card_holders_the_known_slices_are_found():
    path = shared.folder("reference") / "taiwan_credit.csv"
    inputs = ["credit_limit", "balance", "sex", "education", "age", "pay_status_*", "paid_*"]
    result = cl.evaluate(path, outcome="default", score=["pd_logit", "pd_gbm"], inputs=inputs)
    found = {(each.model, each.description): np.sign(each.excess) for each in result.slices}
    assert found.items() >= {
        (("pd_logit", "education is 'other'"), -1),
        (("pd_logit", "credit_limit is 60,000 or more and pay_status_sep is 2 or more"), 1),
        (("pd_logit", "balance is under 83,000 and paid_aug is 6000 or more"), -1),
        (("pd_logit", "balance is under 2000 and age is 46 or more"), 1),
    }
    assert [description for model, description in found if model == "pd_gbm"] == ["education is 'other'"]

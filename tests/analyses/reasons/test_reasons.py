"""Reasons for a flag, against a plain version that takes one row at a time."""

import csv
import json
from collections import Counter

import duckdb
import lightgbm
import numpy as np
import polars as pl
import pytest
from helpers.checks import near
from helpers.samples import hidden, judge
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import cutline as cl

REASONS = [f"reason_{place}" for place in (1, 2, 3, 4)]
POINTS = [f"points_{at}" for at in range(7)]
SHAP = [f"shap_{at}" for at in range(7)]
CARD = {"score": "points", "higher_is_safer": True, "contributions": "points_*"}
FRAUD = "fraud(amount, review_cost=150, recovery=1)"


def book(rows=1500, seed=0):
    """Seven characteristics of five bins each, as log-odds and as whole points."""
    rng = np.random.default_rng(seed)
    parts = rng.normal(0, 1, (7, 5)) * np.linspace(0.8, 0.2, 7)[:, None]
    parts = np.column_stack([bins[rng.integers(0, 5, rows)] for bins in parts - parts.mean(axis=1, keepdims=True)])
    margin, points = parts.sum(axis=1) - 1.8, (60 - 29 * parts).round()
    return pl.DataFrame(
        {
            "y": (rng.random(rows) < expit(margin)).astype(int),
            "pd": expit(margin),
            "weak": expit(-1.5 + 0.1 * rng.normal(size=rows)),
            "points": 150 + points.sum(axis=1),
            "amount": rng.lognormal(6, 1, rows).round(),
            "w": rng.uniform(0.3, 3, rows),
            "n": rng.integers(1, 4, rows),
            "product": rng.choice(["card", "loan"], rows),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 31, rows).astype("m8[D]"),
            **dict(zip(POINTS, points.T, strict=True)),
            **dict(zip(SHAP, parts.T, strict=True)),
        }
    )


BOOK = book()


def one_by_one(table, decisions, groups, *, sign=1, means=None, first=lambda row: []):
    """`groups` has the columns of each reason, and `first` gives the reasons that lie in the rule."""
    means = means or {name: table[name].mean() for names in groups.values() for name in names}
    found = []
    for row, decision in zip(table.iter_rows(named=True), decisions, strict=True):
        gaps = {reason: sign * sum(row[name] - means[name] for name in names) for reason, names in groups.items()}
        adverse = sorted((reason for reason in gaps if gaps[reason] > 1e-5), key=lambda reason: -gaps[reason])
        own = list(dict.fromkeys([*first(row), *adverse])) if decision == "flag" else []
        found.append(tuple([*own, None, None, None, None][:4]))
    return found


def alone(names):
    return {name: [name] for name in names}


def reasons_in(table):
    return table.select(REASONS).rows()


def check_counts(result, expected, weights=None):
    first, among = Counter(), Counter()
    for own, weight in zip(expected, np.ones(len(expected)) if weights is None else weights, strict=True):
        first[own[0]] += weight
        among.update(dict.fromkeys(own, weight))
    found = result.table("reasons")
    assert found["first"].to_list() == near([first[reason] for reason in found["reason"]])
    assert found["given"].to_list() == near([among[reason] for reason in found["reason"]])
    assert found["first_share"].sum() == near(1)
    assert found["first"].is_sorted(descending=True)


def on_every_medium(rule, table, folder):
    table.write_csv(folder / "new.csv")
    rule.add_to_file(folder / "new.csv", folder / "decided.csv")
    return [
        reasons_in(rule.add_to(table)),
        reasons_in(pl.from_pandas(rule.add_to(table.to_pandas()))),
        reasons_in(rule.add_to(table.lazy()).collect()),
        reasons_in(rule.add_to(duckdb.from_arrow(table.to_arrow())).pl()),
        reasons_in(pl.read_csv(folder / "decided.csv", infer_schema=False)),
    ]


def check_everywhere(result, option, expected, folder, table=BOOK):
    result.to_json(folder / "result.json")
    for found in on_every_medium(cl.load(folder / "result.json").option(option).rule, table, folder):
        assert found == expected


def test_a_scorecard(tmp_path):
    result = judge(BOOK, **CARD, cutoff=560)
    expected = one_by_one(BOOK, np.where(BOOK["points"] < 560, "flag", "pass"), alone(POINTS), sign=-1)
    assert {sum(map(bool, own)) for own in expected} == {0, 2, 3, 4}
    check_everywhere(result, "points as given", expected, tmp_path)
    check_counts(result, expected)
    assert (result.reasons.additivity.scale, result.reasons.additivity.constant) == ("score", 150)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_lightgbms_own_contributions(precision, tmp_path):
    X = np.column_stack([BOOK.select(*SHAP, "amount").to_numpy(), np.zeros(BOOK.height)])
    how = {"objective": "binary", "num_leaves": 8, "num_threads": 1, "verbose": -1}
    model = lightgbm.train(how, lightgbm.Dataset(X, BOOK["y"].to_numpy()), 40)
    risk, parts = (model.predict(X, pred_contrib=each).astype(precision) for each in (False, True))
    result = cl.evaluate(outcome=BOOK["y"], score={"pd": risk}, contributions=parts, payoff="fn=-4,tn=1")
    names = [f"contributions_{at + 1}" for at in range(parts.shape[1])]  # the last two are constant
    table = pl.DataFrame({"pd": risk, **dict(zip(names, parts.T, strict=True))})
    expected = one_by_one(table.cast(pl.Float64), result.rule.apply(table), alone(names))
    check_everywhere(result, result.decision, expected, tmp_path, table)
    check_counts(result, expected)
    assert result.reasons.additivity.scale == "log_odds"


def test_a_base_value_is_no_reason_however_it_is_rounded():
    table = BOOK.with_columns(shap_base=-1.23449)
    rule = judge(table, contributions="shap_*", cutoff=0.25).rule
    assert reasons_in(rule.add_to(table.with_columns(shap_base=-1.234))) == reasons_in(rule.add_to(table))
    grown = table.with_columns(pl.col("shap_base") + 3, pl.col("shap_0") - 3)
    assert set(rule.add_to(grown)["reason_1"]) == {None, "shap_base"}


def test_several_columns_count_as_one_reason_in_the_users_words(tmp_path):
    worded = {"Payments; 'late', or missed": ["shap_1", "SHAP_3"], "Durée du prêt": "shap_5,shap_6"}
    result = judge(BOOK, contributions=SHAP, reasons=worded, cutoff=0.25)
    groups = alone(["shap_0", "shap_2", "shap_4"]) | dict(zip(worded, (SHAP[1:4:2], SHAP[5:]), strict=True))
    expected = one_by_one(BOOK, result.rule.apply(BOOK), groups)
    check_everywhere(result, result.decision, expected, tmp_path)
    check_counts(result, expected)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, BOOK.height - 1), min_size=1, max_size=30))
def test_reasons_do_not_depend_on_the_other_rows(rows):
    whole = reasons_in(CARD_RULE.add_to(BOOK))
    assert reasons_in(CARD_RULE.add_to(BOOK[rows])) == [whole[row] for row in rows]


CARD_RULE = judge(BOOK, **CARD, cutoff=560).rule


def test_equal_gaps_keep_the_order_of_the_columns(tmp_path):
    table = pl.DataFrame({"y": [0, 1] * 10, "b": [0, 2] * 10, "a": [0, 2] * 10, "sum": [0, 4] * 10})
    result = judge(table, "sum", contributions="b,a", cutoff=4)
    check_everywhere(result, result.decision, [(None,) * 4, ("b", "a", None, None)] * 10, tmp_path, table)


def test_a_case_that_is_nowhere_worse_than_average_is_set_against_the_safest(tmp_path):
    table = BOOK.with_columns(a=pl.sum_horizontal(SHAP[::2]), b=pl.sum_horizontal(SHAP[1::2]))
    result = judge(table, contributions=["a", "b"], cutoff=table["pd"].quantile(0.2))
    decisions, groups = result.rule.apply(table), alone("ab")
    safest = table.filter(pl.col("pd") <= pl.col("pd").sort().get(table.height // 10 - 1))
    usual = one_by_one(table, decisions, groups)
    strict = one_by_one(table, decisions, groups, means={name: safest[name].mean() for name in groups})
    expected = [own if own[0] else (other[0], None, None, None) for own, other in zip(usual, strict, strict=True)]
    assert expected != usual
    check_everywhere(result, result.decision, expected, tmp_path, table)
    check_counts(result, expected)
    stricter = judge(table, contributions=["a", "b"], cutoff=table["pd"].min())
    codes = [{finding.code for finding in each.findings} for each in (result, stricter)]
    assert ["flags_without_reason" in each for each in codes] == [False, True]


def test_the_amount_is_a_reason_where_the_mean_amount_would_pass(tmp_path):
    result = judge(BOOK, contributions=SHAP, payoff=FRAUD, reasons={"Large": "amount"})
    rule, mean = result.option("pd by expected value").rule, BOOK["amount"].mean()
    assert (rule.intercept, rule.slope, rule.cutoff, result.decision) == (0, 1, 0, "pd by expected value")
    decisions = np.where(BOOK["pd"] * BOOK["amount"] >= 150, "flag", "pass")
    expected = one_by_one(BOOK, decisions, alone(SHAP), first=lambda row: ["Large"] if row["pd"] * mean < 150 else [])
    check_everywhere(result, result.decision, expected, tmp_path)
    check_counts(result, expected)
    assert "Large" in {own[0] for own in expected}
    assert "Large" not in result.option("pd best cutoff").rule.add_to(BOOK)["reason_1"]


def test_the_group_is_a_reason_where_another_group_would_pass(tmp_path):
    result = judge(BOOK, contributions=SHAP, cutoff_by="product", cutoff={"pd": {"card": 0.4, "loan": 0.2}})
    decisions = np.where(BOOK["pd"].to_numpy() >= np.where(BOOK["product"] == "card", 0.4, 0.2), "flag", "pass")
    expected = one_by_one(BOOK, decisions, alone(SHAP), first=lambda row: ["product"] if row["pd"] < 0.4 else [])
    check_everywhere(result, "pd as given", expected, tmp_path)
    check_counts(result, expected)


def test_spare_capacity_comes_last_for_a_case_that_a_usual_day_has_no_room_for(tmp_path):
    result = judge(BOOK, contributions=SHAP, date="day", limits="flagged<=8/day", cutoff=0.2)
    floor = BOOK.group_by("day").agg(pl.col("pd").sort(descending=True).get(8))["pd"].median()
    expected = one_by_one(BOOK, result.option("pd as given").rule.apply(BOOK), alone(SHAP))
    for at, (own, risk) in enumerate(zip(expected, BOOK["pd"], strict=True)):
        if own[0] and not own[3] and risk <= float(f"{floor:.6g}"):
            expected[at] = tuple([*filter(None, own), "spare capacity", None, None][:4])
    assert any("spare capacity" in own for own in expected)
    check_everywhere(result, "pd as given", expected, tmp_path)
    check_counts(result, expected)


def test_under_a_capacity_the_amount_is_a_reason_where_it_wins_the_place():
    result = judge(BOOK, contributions=SHAP, date="day", limits="flagged<=2/day", payoff=FRAUD)
    decided = result.option("pd by expected value").rule.add_to(BOOK).filter(decision="flag")
    gain = pl.col("pd") * pl.col("amount") - 150
    floor = BOOK.group_by("day").agg(floor=gain.sort(descending=True).get(2))["floor"].median()
    usual = pl.col("pd") * BOOK["amount"].mean() - 150
    expected = decided.select((usual < 0) | ((usual <= floor) & (gain > floor))).to_series()
    assert (decided["reason_1"] == "amount").to_list() == expected.to_list()
    assert expected.sum() > decided.select(usual < 0).to_series().sum()


def test_a_case_sent_to_a_follow_up_has_no_reasons():
    result = judge(BOOK, contributions=SHAP, payoff="fn=-4,tn=1", follow_up="cost=0.2,sensitivity=0.9,specificity=0.9")
    decided = result.option("pd with follow-up").rule.add_to(BOOK)
    assert set(decided["decision"]) == {"pass", "review", "flag"}
    assert reasons_in(decided) == one_by_one(BOOK, decided["decision"], alone(SHAP))


def test_the_reference_is_the_population_with_its_rows_that_have_no_outcome():
    table = hidden(BOOK, pl.col("pd") > 0.6)
    result = judge(table, contributions=SHAP, cutoff=0.25, weight="w", count="n")
    weights = (table["w"] * table["n"]).to_numpy()
    means = {name: np.average(table[name], weights=weights) for name in SHAP}
    assert result.reasons.reference == pytest.approx(means, abs=1e-6)
    check_counts(result, one_by_one(table, result.rule.apply(table), alone(SHAP), means=means), weights)
    restated = judge(BOOK, contributions=SHAP, prevalence=0.05).reasons.reference["shap_0"]
    others, events = (BOOK.filter(y=y)["shap_0"].mean() for y in (0, 1))
    assert restated == pytest.approx(0.05 * events + 0.95 * others, abs=1e-6)


def test_nothing_is_taken_from_the_holdout():
    first, later = BOOK[:1000], BOOK[1000:].drop(SHAP)
    confirmed, plain = (judge(first, contributions="shap_*", cutoff=0.25, holdout=each) for each in (later, None))
    assert confirmed.reasons == plain.reasons


@pytest.mark.parametrize("engine", ["polars", "duckdb"])
@pytest.mark.parametrize(
    "more",
    [
        {**CARD, "cutoff": 560, "weight": "w", "count": "n", "prevalence": 0.1},
        {"payoff": FRAUD, "date": "day", "limits": "flagged<=4/day"},
        {"cutoff_by": "product", "cutoff": {"pd": {"card": 0.4, "loan": 0.2}}, "where": "amount > 100"},
    ],
    ids=["points", "capacity", "groups"],
)
def test_an_engine_finds_the_same(engine, more):
    table = BOOK.lazy() if engine == "polars" else duckdb.from_arrow(BOOK.to_arrow())
    ours, theirs = (judge(each, **{"contributions": "shap_*", **more}) for each in (BOOK, table))
    for part in ("additivity", "reference", "safest", "amounts", "floors", "option"):
        assert getattr(theirs.reasons, part) == getattr(ours.reasons, part)
    assert theirs.table("reasons")["given"].to_list() == near(ours.table("reasons")["given"].to_list())


def test_the_order_of_the_rows_leaves_no_trace():
    found = [judge(each, contributions=SHAP, payoff=FRAUD).reasons for each in (BOOK, BOOK.reverse())]
    assert found[0] == found[1]


def test_contributions_explain_whichever_model_they_add_up_to():
    result = judge(BOOK, ["weak", "pd"], contributions=SHAP, payoff="fn=-4,tn=1")
    assert (result.recommended, result.reasons.model) == ("pd", "pd")
    assert result.rule.add_to(BOOK).columns[-4:] == REASONS
    for other in ("weak best cutoff", "flag everyone"):
        assert result.option(other).rule.add_to(BOOK).columns[-1] == "decision"


def test_a_recommended_model_without_contributions_borrows_none():
    table = BOOK.with_columns(part=(pl.col("weak") / (1 - pl.col("weak"))).log())
    result = judge(table, ["weak", "pd"], contributions="part", payoff="fn=-4,tn=1")
    assert result.rule.add_to(table).columns[-1] == "decision"
    assert result.reasons.option == "weak best cutoff"
    assert "reasons_for_another_model" in {finding.code for finding in result.findings}
    assert "The recommended rule is pd's, and gives no reasons." in " ".join(result.summary(detail=True).split())


def test_flags_without_a_reason_bear_only_on_their_own_model():
    table = BOOK.with_columns(part=(pl.col("weak") / (1 - pl.col("weak"))).log())
    result = judge(table, ["weak", "pd"], contributions="part", cutoff={"weak": table["weak"].min(), "pd": 0.2})
    (finding,) = (each for each in result.findings if each.code == "flags_without_reason")
    assert (finding.model, finding.bears_on_decision) == ("weak", result.recommended == "weak")


def rounded_apart(places):
    """Each part is rounded, and so is the score, from the parts before rounding."""
    exact = [(60 - 29 * pl.col(name)) for name in SHAP]
    parts = (part.round(places).alias(name) for part, name in zip(exact, POINTS, strict=True))
    return BOOK.with_columns(*parts, points=pl.sum_horizontal(exact).round(places))


@pytest.mark.parametrize(
    ("table", "more"),
    [
        (rounded_apart(0), CARD),
        (rounded_apart(1), CARD),
        (BOOK.with_columns(pl.col("pd").round(2)), {}),
        (BOOK.with_columns(pl.col("pd").round(4), pl.col(SHAP).round(2)), {}),
        (BOOK.with_columns(pl.col("pd", *SHAP).cast(pl.Float32)), {}),
        (BOOK.with_columns(1 - pl.col("pd"), -pl.col(SHAP)).rename({"literal": "good"}), {"score": "good"}),
    ],
    ids=["whole points", "tenths", "rounded score", "both rounded", "float32", "chance of no event"],
)
def test_rounding_is_allowed_for(table, more):
    more = {"score": "pd", "contributions": SHAP, "higher_is_safer": "score" in more, **more}
    rule = judge(table, **more, cutoff=table[more["score"]].median()).rule
    assert rule.add_to(table)["reason_1"].count() == (rule.apply(table) == "flag").sum()


SMALL = BOOK.select("y", *((pl.col(name) > 0).cast(int) for name in SHAP)).with_columns(pd=pl.sum_horizontal(SHAP))


@pytest.mark.parametrize(
    ("table", "more"),
    [
        (BOOK, {"contributions": SHAP[:-1]}),
        (BOOK, {"contributions": [*SHAP, "w"]}),
        (BOOK, {"score": "weak"}),
        (BOOK, {**CARD, "contributions": POINTS[:-1]}),
        (rounded_apart(0), {**CARD, "contributions": POINTS[:-1]}),
        (BOOK.with_columns(-pl.col(SHAP)), {}),
        (BOOK.with_columns(pl.col(SHAP) * 1.05), {}),
        (BOOK.with_columns(pl.col(SHAP).shift(1, fill_value=0)), {}),
        (BOOK.with_columns(pl.col("shap_0") + 0.5 * (pl.int_range(pl.len()) == 7)), {}),
        (SMALL, {"contributions": SHAP[:-1]}),
        (BOOK.with_columns(pl.col("shap_0") * 1e200), {}),
    ],
    ids=[
        "lacking",
        "stray",
        "other",
        "points",
        "rounded",
        "sign",
        "scaled",
        "shifted",
        "one row",
        "few points",
        "huge",
    ],
)
def test_contributions_that_do_not_add_up_are_refused(table, more):
    with pytest.raises(cl.InputError, match="do not add up"):
        judge(table, **{"contributions": SHAP, **more})


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"contributions": "part_*"}, "matches no column"),
        ({"contributions": [*SHAP, "y"]}, "serves another setting"),
        ({"contributions": [f"c{at}" for at in range(201)]}, "at most 200"),
        ({"contributions": [*SHAP, "product"]}, "contribution column 'product'"),
        ({"contributions": None, "reasons": {"Age": "shap_0"}}, "needs those columns"),
        ({"reasons": {"shap_0": "Age of account"}}, "each wording with its columns"),
        ({"reasons": {"Age": "shap_0", "All": "shap_*"}}, "under both"),
        ({"reasons": {"Two\nlines": "shap_0"}}, "one line"),
        ({"reasons": "shap_0"}, "each wording"),
    ],
)
def test_slips_in_the_settings(more, message):
    with pytest.raises(cl.InputError, match=message):
        judge(BOOK, **{"contributions": SHAP, **more})


def test_a_missing_contribution_is_refused_or_dropped_like_any_value():
    table = BOOK.with_columns(shap_2=pl.when(pl.int_range(pl.len()) > 2).then("shap_2"))
    with pytest.raises(cl.InputError, match="'shap_2'"):
        judge(table, contributions=SHAP)
    for each in (table, table.lazy()):
        found = judge(each, contributions=SHAP, missing="drop")
        assert found.reasons == judge(BOOK[3:], contributions=SHAP).reasons


def test_a_new_row_without_a_contribution_keeps_its_decision_and_is_counted(tmp_path):
    table = BOOK.filter(pl.col("points") < 560)[:3].with_columns(points_1=pl.col("points_1") + pl.Series([0, None, 0]))
    for found in on_every_medium(CARD_RULE, table, tmp_path):
        assert [bool(own[0]) for own in found] == [True, False, True]
    applied = CARD_RULE.add_to_file(tmp_path / "new.csv", tmp_path / "again.csv")
    assert applied.decisions["flag"] == 3
    assert "In 1 row, a contribution is missing" in str(applied)


@pytest.mark.parametrize("lazy", [False, True])
def test_new_contributions_of_another_model_are_refused(lazy):
    stale = BOOK.with_columns(pl.col("points_0").reverse())
    stale = stale.lazy() if lazy else stale
    with pytest.raises(cl.InputError, match=r"In \d+ rows, the contributions do not add up to 'points'"):
        CARD_RULE.add_to(stale)
    assert CARD_RULE.add_to(stale, any_scale=True).collect_schema().names()[-4:] == REASONS


def test_a_spreadsheet_takes_no_reason_for_a_formula(tmp_path):
    worded = {"=1+1": "points_0", "-2 late payments": "points_1", "@risk": "points_2", "Plain": "points_3"}
    result = judge(BOOK, **CARD, cutoff=560, reasons=worded)
    BOOK.write_csv(tmp_path / "new.csv")
    result.rule.add_to_file(tmp_path / "new.csv", tmp_path / "decided.csv")
    with (tmp_path / "decided.csv").open(newline="") as file:
        written = {row["reason_1"] for row in csv.DictReader(file)}
    assert written >= {"'=1+1", "'-2 late payments", "'@risk", "Plain"}
    assert set(result.rule.add_to(BOOK)["reason_1"]) >= set(worded)


def test_a_damaged_file_is_refused(tmp_path):
    saved = judge(BOOK, **CARD, cutoff=560).to_dict()
    saved["reasons"]["reference"] = {}
    (tmp_path / "result.json").write_text(json.dumps(saved))
    with pytest.raises(cl.InputError, match="reasons are incomplete"):
        cl.load(tmp_path / "result.json")


def test_a_few_rows_give_no_mean_of_the_safest():
    assert [bool(judge(BOOK[:rows], contributions=SHAP).reasons.safest) for rows in (80, 120)] == [False, True]


def test_under_a_prevalence_shares_are_restated_and_no_restated_count_is_shown():
    result = judge(BOOK, contributions=SHAP, cutoff=0.25, prevalence=0.02)
    rate = BOOK["y"].mean()
    weights = np.where(BOOK["y"], 0.02 / rate, 0.98 / (1 - rate))
    means = {name: np.average(BOOK[name], weights=weights) for name in SHAP}
    check_counts(result, one_by_one(BOOK, result.rule.apply(BOOK), alone(SHAP), means=means), weights)
    shown = result.summary(section="reasons")
    (line,) = [line for line in shown.splitlines() if line.startswith(result.reasons.counts[0].reason)]
    assert [cell[-1] for cell in line.split()[1:]] == ["%", "%"]
    assert "restated for the prevalence" in shown

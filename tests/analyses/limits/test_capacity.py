"""A capacity for each day or week, against queues that are filled by hand."""

import duckdb
import numpy as np
import polars as pl
import pytest
from helpers.checks import advice
from helpers.databases import in_sql
from helpers.samples import hidden, judge, loans
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.core.capacity import Capacity
from cutline.data.frames import column_of
from cutline.data.queues import Waiting

FRAUD = "fraud(amount, 150)"
PLACES = {"memory": lambda t: t, "polars": pl.DataFrame.lazy, "duckdb": lambda t: duckdb.from_arrow(t.to_arrow())}


def payments(rows=1500, seed=0):
    """Over a leap day, with some days far busier than others."""
    rng = np.random.default_rng(seed)
    days = np.datetime64("2024-02-14") + (28 * rng.random(rows) ** 2).astype("m8[D]")
    return loans(rows, seed).with_columns(day=days, amount=rng.lognormal(6, 1.3, rows).round(-1))


def has_room(table, priority, most, period="day"):
    key = table["day"].dt.truncate("1w" if period == "week" else "1d").to_numpy()
    return ((key[:, None] == key) & (priority >= priority[:, None])).sum(axis=1) <= most


def cells(table, flagged):
    event = table["y"].to_numpy() == 1
    return tuple(int((rows & kind).sum()) for rows in (flagged, ~flagged) for kind in (event, ~event))


def risk_of(table, score):
    return table[score].to_numpy() * (-1 if score == "points" else 1)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.sampled_from(["pd", "weak", "points"]),
    st.sampled_from([1, 8, 30, 999]),
    st.sampled_from(["day", "week"]),
    st.sampled_from([0, 0.5]),
)
def test_the_best_cutoff_is_the_best_of_all_that_fill_each_period(seed, score, most, period, precision):
    table = payments(400, seed)
    risk, event = risk_of(table, score), table["y"].to_numpy() == 1
    every = (risk >= np.append(np.unique(risk), np.inf)[:, None]) & has_room(table, risk, most, period)
    allowed = every @ (event - precision) >= 0 if precision else np.ones(len(every), bool)
    allowed &= every.any(axis=1) | (not precision)
    limits = [f"flagged<={most}/{period}", *[f"precision>={precision}"] * bool(precision)]
    best = judge(table, score, payoff="tp=9,fp=-1", limits=limits, date="day", higher_is_safer=score == "points")[
        score
    ].best
    assert (best is not None) == allowed.any()
    if best:
        assert best.profit.value == (every @ np.where(event, 9, -1))[allowed].max()


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("score", "period", "most"), [("weak", "day", 10), ("points", "week", 90)])
def test_every_option_keeps_the_cap_and_applying_it_gives_its_counts(place, score, period, most, tmp_path):
    table, cutoff = payments(), {"weak": 0.25, "points": 520}[score]
    result = judge(
        PLACES[place](table),
        [score, "pd"],
        payoff=FRAUD,
        limits=f"flagged<={most}/{period}",
        date="day",
        cutoff={score: cutoff},
        higher_is_safer=[score] * (score == "points"),
        by="region",
    )
    risk = risk_of(table, score)
    passes = table[score].to_numpy() < cutoff if score == "points" else risk >= cutoff
    room, today = has_room(table, risk, most, period), result[score].policy
    assert today.cells == cells(table, passes & room)
    key = table["day"].dt.truncate("1w" if period == "week" else "1d")
    assert (today.capacity.periods, today.capacity.binding) == (key.n_unique(), key.filter(passes & ~room).n_unique())
    assert 0 < today.capacity.binding < today.capacity.periods
    for group in result.segments["region"]:
        own = (table["region"] == group.group).to_numpy()
        assert group.models[score].at_cutoffs[0].cells == cells(table.filter(own), (passes & room)[own])

    assert result.chosen.kind == "expected_value"
    assert not result.option("flag everyone").feasible
    result.to_json(tmp_path / "result.json")
    for option in cl.load(tmp_path / "result.json").options[:-2]:
        decisions = option.rule.apply(PLACES[place](table))
        assert cells(table, decisions == "flag") == option.policy.cells, option.name
        assert key.filter(decisions == "flag").value_counts()["count"].max() <= most
    used = result.chosen.policy.capacity
    assert f"up to {most} a {period}" in result.verdict
    assert f"The cap binds on {used.binding} of {used.periods} {period}s." in advice(result)


@pytest.mark.parametrize("safer", [False, True])
def test_an_engine_finds_the_same_cutoff_among_many_scores(safer):
    table = payments(40_000).with_columns(pd=(1 - pl.col("pd") if safer else pl.col("pd")).cast(pl.Float32))
    asked = {"payoff": "tp=3,fp=-1", "limits": "flagged<=400/day", "date": "day", "higher_is_safer": safer}
    memory, engine = (judge(rows, **asked) for rows in (table, table.lazy()))
    assert engine.rule == memory.rule
    assert engine["pd"].best.capacity == memory["pd"].best.capacity
    assert engine["pd"].best.cells == cells(table, engine.rule.apply(table) == "flag")


def test_expected_value_takes_the_largest_gains_of_each_day():
    table = payments()
    option = judge(table, payoff=FRAUD, limits="flagged<=10/day", date="day").option("pd by expected value")
    gain = table["pd"].to_numpy() * table["amount"].to_numpy() - 150
    flagged = (gain >= 0) & has_room(table, gain, 10)
    assert option.policy.cells == cells(table, flagged)
    assert option.policy.profit.value == pytest.approx(flagged @ (table["y"] * table["amount"] - 150).to_numpy())


@pytest.mark.parametrize("period", ["day", "week"])
@pytest.mark.parametrize("name", ["weak best cutoff", "weak by expected value"])
def test_sql_and_files_decide_alike_and_leave_a_row_without_a_date_blank(name, period, tmp_path):
    table = payments()
    rule = judge(table, "weak", payoff=FRAUD, limits=f"flagged<=12/{period}", date="day").option(name).rule
    spread = pl.col("day") + pl.duration(days=pl.col("n") * 307)
    new = table.with_row_index().with_columns(
        day=pl.when(pl.col("index") % 50 > 0).then(spread.dt.strftime("%Y-%m-%d 13:05:00")),
        weak=pl.when(pl.col("index") % 7 > 0).then("weak"),
    )
    wanted = rule.apply(new).tolist()
    assert wanted.count(None) == new.filter(pl.col("day").is_null() | pl.col("weak").is_null()).height

    class Numbered:
        def to_sql(self, dialect):
            return f"\"index\" || ':' || COALESCE({rule.to_sql(dialect)}, 'None')"

    for way, found in in_sql(Numbered(), new).items():
        assert sorted(found) == sorted(f"{row}:{decision}" for row, decision in enumerate(wanted)), way
    assert rule.add_to(new.lazy()).collect()["decision"].to_list() == wanted
    new.with_columns(pl.col("day").str.to_datetime().dt.strftime("%d/%m/%Y")).write_csv(tmp_path / "new.csv")
    applied = rule.add_to_file(tmp_path / "new.csv", tmp_path / "decided.csv")
    assert pl.read_csv(tmp_path / "decided.csv")["decision"].to_list() == wanted
    assert f"Left {applied.undated} rows blank, for want of a date." in str(applied)


def test_pieces_of_a_table_fill_one_queue():
    waiting = Waiting(Capacity(2, "week", "day"))
    for days, priority in ((["2024-01-01", "2024-01-08"], [5.0, 9.0]), (["7 Jan 2024"] * 3, [3.0, 7.0, 1.0])):
        waiting.add({"day": column_of(np.array(days), "day")}, np.ones(len(days), bool), np.array(priority))
    floors = waiting.floors({"day": column_of(np.array(["2024-01-01", "2024-01-08"]), "day")})
    assert floors[0] == 3
    assert floors[1] < -1e100


def test_ties_for_the_last_place_are_all_left_out():
    table = {
        "y": [1, 1, 1, 0, 1, 0],
        "pd": [0.9, 0.8, 0.8, 0.1, 0.7, 0.6],
        "day": ["2024-01-01"] * 4 + ["2024-01-02"] * 2,
    }
    result = judge(table, cutoff=0.5, limits="flagged<=2/day", date="day")
    assert result.rule.apply(table).tolist() == ["flag", "pass", "pass", "pass", "flag", "flag"]
    assert result["pd"].policy.cells == (2, 1, 2, 1)


def test_a_cutoff_that_holds_back_no_points_is_left_unsaid():
    result = judge(payments(), "points", higher_is_safer=True, maximize="recall", limits="flagged<=1/week", date="day")
    assert result.verdict.startswith("Flag up to 1 a week, the riskiest first. ")


def test_monitoring_keeps_the_cap_with_outcomes_or_without():
    baseline = judge(payments(), payoff="tp=9,fp=-1", limits="flagged<=10/day", date="day")
    new = payments(seed=1)
    flagged = baseline.rule.apply(new) == "flag"
    assert cl.monitor(new, baseline=baseline).current["pd"].policy.cells == cells(new, flagged)
    (check,) = (c for c in cl.monitor(new.drop("y"), baseline=baseline).checks if c.check == "approval_rate")
    assert check.current.value == pytest.approx(1 - flagged.mean())


def test_ids_and_a_limit_by_amount_go_with_it():
    table = payments().with_columns(card=pl.int_range(1500) // 3)
    asked = {"payoff": FRAUD, "limits": ["flagged<=30/day", "value_recall>=86%"], "date": "day", "id": "card"}
    memory, engine = (judge(rows, **asked) for rows in (table, table.lazy()))
    assert memory.chosen.policy.cells == engine.chosen.policy.cells == cells(table, memory.rule.apply(table) == "flag")
    assert memory.chosen.policy.value_recall.value >= 0.86
    assert "30 a day" in memory._repr_html_()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"date": None}, "needs date"),
        ({"weight": "w"}, "cannot go with weight"),
        ({"count": "n"}, "cannot go with count"),
        ({"prevalence": 0.01}, "cannot go with prevalence"),
        ({"assurance": 0.95}, "Leave out assurance"),
        ({"cutoff_by": "region"}, "one order of priority"),
        ({"follow_up": "cost=1,sensitivity=0.8,specificity=0.9"}, "one order of priority"),
        ({"limits": "flagged<=5/month"}, "each day or week"),
        ({"limits": "flagged>=5/day"}, "only a cap on the number flagged"),
        ({"limits": "volume<=5/day"}, "only a cap on the number flagged"),
        ({"limits": "flagged<=2.5/day"}, "whole number"),
        ({"limits": ["flagged<=5/day", "flagged<=9/week"]}, "Give one capacity"),
        ({"date": ["2024-01"] * 100}, "name no day"),
        ({"date": [None, *["2024-01-01"] * 99]}, "needs every case's date"),
    ],
)
def test_what_cannot_go_with_it_is_refused(change, reason):
    change = {key: np.array(value) if key == "date" and value else value for key, value in change.items()}
    with pytest.raises(cl.InputError, match=reason):
        judge(payments(100), **{"payoff": FRAUD, "limits": "flagged<=5/day", "date": "day", **change})


def test_rows_without_an_outcome_and_too_many_days_are_refused():
    asked = {"payoff": FRAUD, "limits": "flagged<=5/day", "date": "day"}
    with pytest.raises(cl.InputError, match="would take places"):
        judge(hidden(payments(100), pl.col("n") == 1), missing="drop", **asked)
    with pytest.raises(cl.InputError, match="at most 3,700"):
        judge(payments(3701).with_columns(day=np.datetime64("2000-01-01") + np.arange(3701).astype("m8[D]")), **asked)


def test_a_holdout_fills_its_own_periods():
    later = payments(seed=1)
    asked = {"payoff": FRAUD, "limits": ["flagged<=10/day", "value_recall>=20%"], "date": "day"}
    result = judge(payments(), holdout=later, **asked)
    for option in result.options[:-2]:
        assert option.holdout.policy.cells == cells(later, option.rule.apply(later) == "flag")
    assert not result.option("flag everyone").holdout.policy.feasible
    assert result.chosen.holdout.policy.capacity.periods == 28

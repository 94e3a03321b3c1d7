"""`maturity` gives the outcome that a calendar gives, in memory and on engines, and curves that a count gives."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import shared
from helpers.checks import codes
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import cutline as cl
from cutline.cli.commands import app
from cutline.core.settings import Settings
from cutline.data import collection, load
from simulations.running import means
from simulations.vintages import MATURITY, Vintages

SAMPLE = Vintages(3000, 0.2).sample(np.random.default_rng(0))
BOOK = pl.DataFrame(SAMPLE).with_columns(amount=pl.col("pd").rank() % 7 + 1, kind=pl.int_range(3000) % 3)
OLD = pl.col("start").dt.offset_by("12mo") <= datetime.date(2024, 12, 31)
BAD = (pl.col("event") <= pl.col("start").dt.offset_by("12mo")).fill_null(False)


def judge(data=BOOK, **more):
    return cl.evaluate(data, **{"score": "pd", "date": "start", "maturity": MATURITY} | more)


def outcomes(starts, events, as_of, horizon):
    """For each case True, False, or None if it is too young."""
    maturity = {"event_date": "event", "as_of": as_of, "horizon": horizon}
    read, _ = Settings.read({"score": "pd", "date": "start", "maturity": maturity})
    table = {"start": ["1990-01-01", *starts], "event": [None, *events], "pd": [0.5] * (len(starts) + 1)}
    rows = load(table, read, {})
    young = np.zeros(rows.event.size, bool) if rows.unlabelled is None else rows.unlabelled
    return [None if blank else event for blank, event in zip(young[1:], rows.event[1:].tolist(), strict=True)]


def flat(result):
    return " ".join(str(result).split())


month_ends = st.builds(
    lambda month, back: (pd.Timestamp("2024-01-01") + pd.DateOffset(months=month, days=-back)).date(),
    st.integers(0, 4),
    st.integers(-1, 4),
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(month_ends, month_ends), min_size=5, max_size=20),
    month_ends,
    st.sampled_from(["1m", "2m", "30d", "61d"]),
)
def test_the_outcome_is_that_of_a_calendar(pairs, as_of, horizon):
    starts, events = zip(*map(sorted, pairs), strict=True)
    span = pd.DateOffset(**{"months" if "m" in horizon else "days": int(horizon[:-1])})
    ends = [(start + span).date() for start in starts]
    expected = [None if end > as_of else event <= end for end, event in zip(ends, events, strict=True)]
    assert outcomes(starts, events, as_of, horizon) == expected


def test_dates_without_a_day_count_whole_months():
    starts = ["2023-02", "2023-02", "2023-02", "2023-02-10", "2023-03"]
    events = ["2023-02-03", "2024-02-29", "2024-03", "2024-02", "2023-05"]
    assert outcomes(starts, events, "2024-03-15", "1y") == [True, True, False, True, None]


def test_a_long_horizon_in_months_is_exact():
    assert outcomes(["2020-01-15"] * 2, ["2022-02-15", "2022-02-16"], "2022-02-16", "25m") == [True, False]


def test_figures_are_those_of_the_cases_old_enough():
    result, old = judge(payoff="fn=-4*amount,tn=amount", cutoff=0.2), BOOK.filter(OLD).with_columns(bad=BAD)
    plain = cl.evaluate(old, outcome="bad", score="pd", payoff="fn=-4*amount,tn=amount", cutoff=0.2)
    young = len(BOOK) - len(old)
    assert (result.rows, result.events) == (len(old), old["bad"].sum())
    assert result.unlabelled == result.origin.too_young == young
    assert result["pd"].ranking.roc_auc == plain["pd"].ranking.roc_auc
    assert result["pd"].policy.profit.value == pytest.approx(plain["pd"].policy.profit.value)
    assert result["pd"].policy.approval_rate.value == pytest.approx((BOOK["pd"] < 0.2).mean())
    assert "vintages 2023-01 to 2023-12, at least 12 months old on 2024-12-31" in flat(result)
    assert "event within 12 months of start" in flat(result)
    assert not codes(result) & {"periods_immature", "outcomes_missing", "young_vintages_worse", "rows_dropped"}


def test_young_cases_that_score_worse_are_not_taken_for_declined_ones():
    table = BOOK.with_columns(
        pd=pl.when(OLD).then("pd").otherwise(pl.col("pd") ** 0.5 * 0.8), bad=pl.when(OLD).then(BAD)
    )
    assert cl.evaluate(table, outcome="bad", score="pd", payoff="fn=-4,tn=1").selected
    assert not judge(table, payoff="fn=-4,tn=1").selected


def test_curves_are_counts_of_the_rows():
    rows = pl.DataFrame(judge(period="quarter").table("vintages"))
    quarter = pl.format("{}-Q{}", pl.col("start").dt.year(), pl.col("start").dt.quarter())
    periods = rows.filter(by="period")
    for group, age, size, events in periods.select("group", "age", "rows", "events").rows():
        own, end = BOOK.filter(quarter == group), pl.col("start").dt.offset_by(f"{age}mo")
        assert (size, events) == (len(own), len(own.filter(pl.col("event") <= end)))
    assert periods.group_by("group").agg(pl.max("age")).sort("group")["age"].to_list() == [21, 18, 15, 12, 9, 6, 3]
    bands = rows.filter(by="score", age=12)
    assert (bands["rows"].sum(), bands["events"].sum()) == (len(BOOK.filter(OLD)), len(BOOK.filter(OLD & BAD)))
    assert bands["event_rate"].is_sorted()
    assert judge().table("vintage_triangle").filter(by="score")["at_100"].to_list() == bands["event_rate"].to_list()


def test_bands_of_points_run_from_the_safest():
    curves = judge(BOOK.with_columns(pd=(700 - 300 * pl.col("pd")).round()), higher_is_safer=True).vintages.by_score
    assert curves[0].group.endswith("and over")
    assert curves[0].event_rates[11] < curves[-1].event_rates[11]


def test_tiny_vintages_are_pooled():
    early = BOOK.head(2).with_columns(start=datetime.date(2020, 1, 1))
    curves = judge(pl.concat([early, BOOK])).vintages.by_period
    assert min(curve.rows for curve in curves) >= 5
    assert "2020-01" not in [curve.group for curve in curves]


@pytest.mark.parametrize("lazy", [False, True])
def test_no_curve_or_test_is_of_a_few_ids_however_many_rows_they_have(lazy):
    old = BOOK.filter(OLD).with_row_index("loan")
    early = old.head(1).with_columns(start=datetime.date(2020, 1, 1), event=datetime.date(2020, 6, 1))
    young = old.tail(1).with_columns(start=datetime.date(2024, 3, 1), event=datetime.date(2024, 6, 1))
    table = pl.concat([old, *[early, young] * 8])
    table = table.lazy() if lazy else table
    apart, shared_ids = (judge(table, id=name, period="year").vintages for name in ("none", "loan"))
    assert [curve.group for curve in apart.by_period] == ["2020", "2023", "2024"]
    assert apart.young.events == 8
    assert [(curve.group, curve.rows) for curve in shared_ids.by_period] == [("2023 + (other)", len(old) + 16)]
    assert shared_ids.young is None


def test_a_count_stands_for_so_many_rows():
    counted = BOOK.with_columns(n=pl.col("kind") + 1)
    repeated = counted[np.repeat(np.arange(len(counted)), counted["n"])]
    assert judge(counted, count="n").vintages.by_period == judge(repeated).vintages.by_period


def test_rows_that_share_an_id_are_not_more_evidence():
    book = pl.DataFrame(Vintages(3000, 0.2, 1.5).sample(np.random.default_rng(2))).with_row_index("loan")
    once, repeated = judge(book, period="year").vintages.young.p_value, pl.concat([book] * 4)
    assert judge(repeated, id="none", period="year").vintages.young.p_value < once**2
    for data in (repeated, repeated.lazy()):
        assert once**1.4 < judge(data, id="loan", period="year").vintages.young.p_value < once**0.6


def test_engines_agree(lazy, engine):
    table = BOOK.with_columns(pl.col("event").dt.to_string("%d/%m/%Y 10:30"), w=pl.col("amount") * 1.0)
    more = {"where": "kind > 0", "weight": "w", "period": "year"}
    found, exact = judge(lazy(table), **more), judge(table, **more)
    assert (found.rows, found.events, found.origin) == (exact.rows, exact.events, exact.origin)
    assert found.vintages.by_period == exact.vintages.by_period
    assert found.vintages.young.p_value == pytest.approx(exact.vintages.young.p_value)


def test_a_streamed_folder_agrees(tmp_path, monkeypatch):
    for n, part in enumerate(BOOK.iter_slices(1000)):
        part.write_csv(tmp_path / f"{n}.csv")
    monkeypatch.setattr(collection, "MOST_CELLS", 1)
    assert judge(tmp_path, period="year").vintages.by_period == judge(period="year").vintages.by_period


def spoilt(**cells):
    text = BOOK.cast({pl.Date: pl.String})
    third = pl.int_range(pl.len()) == 2
    return text.with_columns(pl.when(third).then(pl.lit(v)).otherwise(name).alias(name) for name, v in cells.items())


@pytest.mark.parametrize(
    ("table", "more", "message"),
    [
        (spoilt(event="2001-01-01"), {}, "before the start in 1 row, first at row 3: '2001-01-01'"),
        (spoilt(event="soon"), {}, "1 unreadable value, at row 3: 'soon'"),
        (spoilt(start=None), {}, "'start' has 1 missing value, at row 3"),
        (spoilt(start="2023-Q1"), {}, "name no month"),
        (BOOK, {"maturity": MATURITY.replace("12m", "3y")}, "no case is 36 months old"),
        (BOOK, {"maturity": MATURITY.replace("12m", "12")}, "with its unit"),
        (BOOK, {"maturity": MATURITY.replace("2024-12-31", "12/01/2024")}, "as_of is the last day"),
        (BOOK, {"maturity": "event_date=event"}, "as_of and horizon"),
        (BOOK, {"maturity": MATURITY.replace("=event", "=evnt")}, "Did you mean 'event'"),
        (BOOK, {"maturity": None}, "Name the outcome"),
        (BOOK, {"date": None}, "needs date"),
        (BOOK, {"outcome": "kind"}, "leave out outcome"),
        (BOOK, {"prevalence": 0.1}, "give a sample's weight"),
    ],
)
def test_refusals(table, more, message):
    for data in (table, table.lazy()):
        with pytest.raises(cl.InputError, match=message):
            judge(data, **more)


def test_a_case_without_a_start_has_no_outcome_when_asked():
    for data in (spoilt(start=None), spoilt(start=None).lazy()):
        result = judge(data, missing="drop", period="year")
        assert (result.origin.dropped, result.rows + result.unlabelled) == (0, len(BOOK))
        assert result.unlabelled == result.origin.too_young + 1
        assert "outcomes_missing" in codes(result)


@pytest.mark.parametrize("lazy", [False, True])
def test_declined_applicants_never_count_as_good(lazy):
    booked = pl.col("pd") < BOOK["pd"].quantile(0.75)
    dated = BOOK.with_columns(pl.when(booked).then("event"))
    with pytest.raises(cl.InputError, match="declined would count as good"):
        judge(dated.lazy() if lazy else dated)
    undated = dated.with_columns(pl.when(booked).then("start"))
    result = judge(undated.lazy() if lazy else undated, missing="drop", payoff="fn=-1,tn=1", period="year")
    assert (result.rows, result.origin.too_young) == (len(BOOK.filter(booked & OLD)), len(BOOK.filter(booked & ~OLD)))
    assert result.baselines["pass_everyone"].profit.value is None
    assert float(result["pd"].best.approval_rate) == pytest.approx(0.75, abs=0.01)
    assert sum(curve.rows for curve in result.vintages.by_score) == result.rows
    assert "scores_shifted" not in codes(result)


def test_a_score_that_runs_the_wrong_way_is_not_taken_for_declined_applicants():
    assert "score_runs_wrong_way" in codes(judge(BOOK.with_columns(pd=1 - pl.col("pd") - BAD)))


def test_monitor_needs_its_own_as_of_date():
    baseline = judge(maturity=MATURITY.replace("2024-12-31", "2024-06-30"), payoff="fn=-4,tn=1")
    for data in (BOOK, BOOK.lazy()):
        with pytest.raises(cl.InputError, match="as_of="):
            cl.monitor(data, baseline=baseline)
        assert cl.monitor(data.select("pd"), baseline=baseline).events is None
        assert cl.monitor(data.filter(~OLD), baseline=baseline, maturity="as_of=2024-12-31").events is None
    assert cl.monitor(BOOK, baseline=baseline, maturity="as_of=2024-12-31").events == len(BOOK.filter(OLD & BAD))
    with pytest.raises(cl.InputError, match="cannot be compared with 6 months"):
        cl.monitor(BOOK, baseline=baseline, maturity="as_of=2024-12-31,horizon=6m")


def test_recalibrate_fits_on_the_cases_old_enough():
    found = cl.recalibrate(BOOK, score="pd", date="start", maturity=MATURITY)
    assert found.map == cl.recalibrate(BOOK.filter(OLD).with_columns(bad=BAD), score="pd", outcome="bad").map
    assert "the risk within 12 months" in flat(found)


def test_toml_to_json_to_page(tmp_path):
    BOOK.write_csv(tmp_path / "book.csv")
    (tmp_path / "run.toml").write_text(
        'data = "book.csv"\nscore = "pd"\ndate = "start"\nwhere = "kind > 0"\njson = "out.json"\nhtml = "out.html"\n'
        '[maturity]\nevent_date = "event"\nas_of = 2024-12-31\nhorizon = "1y"\n'
    )
    assert CliRunner().invoke(app, ["evaluate", "--config", str(tmp_path / "run.toml")]).exit_code == 0
    saved = json.loads((tmp_path / "out.json").read_text())
    assert saved["settings"]["maturity"] == {"event_date": "event", "as_of": "2024-12-31", "horizon": "12m"}
    assert cl.load(tmp_path / "out.json").vintages == judge(where="kind > 0").vintages
    assert "Vintage curves" in (tmp_path / "out.html").read_text("utf-8")


def test_running_loans_counted_as_good_open_the_verdict():
    table = BOOK.with_columns(bad=pl.col("event").is_not_null())
    result = cl.evaluate(table, outcome="bad", score="pd", date="start", payoff="fn=-1,tn=5")
    assert result.verdict.startswith("Check the set-up first. The periods from 2024-")
    assert "maturity" in next(f.advice for f in result.findings if f.code == "periods_immature")


def test_live_loans():
    path, maturity = shared.folder("books") / "live_loans.csv", "event_date=defaulted_on,as_of=2014-03-31,horizon=12m"
    result = cl.evaluate(path, score="loss_estimate", date="booked", maturity=maturity)
    assert (result.rows, result.events, result.unlabelled) == (989, 60, 1101)
    naive = cl.evaluate(path, score="loss_estimate", date="booked", outcome="bad", payoff="lending(amount,0.2,0.7)")
    assert "too young" in naive.verdict


def test_the_young_are_called_worse_when_they_are_and_seldom_otherwise():
    assert means(Vintages(1000, 0.15), 60)["Called worse"] <= 0.1
    assert means(Vintages(20_000, 0.1, 1.5), 10)["Called worse"] >= 0.9

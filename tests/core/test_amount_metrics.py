"""The cutoff metrics by amount, against sums over the rows."""

import json

import duckdb
import numpy as np
import polars as pl
import pytest
from helpers.samples import LENDING, hidden, judge, loans
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.core.bootstrap import resample
from cutline.core.limit import Limit

NAMES = ("value_recall", "loss_rate", "bad_rate_by_amount", "volume")
PER_ROW = "lending(amount, 0.15, lgd)"


def book(rows=2000, seed=0):
    return loans(rows, seed).with_columns(lgd=np.random.default_rng(seed).uniform(0.2, 0.8, rows))


def by_hand(table, flagged, weight=1.0):
    """The four metrics and the profit under `PER_ROW`. `flagged` may hold many rules."""
    event, amount = table["y"].to_numpy() == 1, table["amount"].to_numpy() * weight
    passed, lost = ~flagged, amount * event * table["lgd"].to_numpy()
    volume, at_stake = passed @ amount, amount @ event
    with np.errstate(all="ignore"):
        base = np.where(volume > 1e-9, volume, np.nan)
        return {
            "value_recall": flagged @ (amount * event) / (at_stake if at_stake > 1e-9 else np.nan),
            "loss_rate": passed @ lost / base,
            "bad_rate_by_amount": passed @ (amount * event) / base,
            "volume": volume,
            "gain": flagged @ (lost - 0.15 * amount * ~event),
            "profit": passed @ (0.15 * amount * ~event - lost),
        }


@pytest.mark.parametrize("column", [None, "weight", "count"])
@pytest.mark.parametrize("place", [lambda t: t, pl.DataFrame.lazy, lambda t: duckdb.from_arrow(t.to_arrow())])
def test_each_metric_is_its_sum_over_the_rows(place, column):
    table = book()
    more = {column: "n"} if column else {}
    result = judge(place(table), payoff=PER_ROW, cutoff=0.2, by="region", **more)
    truth = by_hand(table, table["pd"].to_numpy() >= 0.2, table["n"].to_numpy() if column else 1)
    for name in NAMES:
        assert result["pd"].policy.metric(name).value == pytest.approx(truth[name], rel=1e-9)
    for group in result.segments["region"]:
        own = table.filter(region=group.group)
        truth = by_hand(own, own["pd"].to_numpy() >= 0.2, own["n"].to_numpy() if column else 1)
        assert group.models["pd"].policy.loss_rate.value == pytest.approx(truth["loss_rate"], rel=1e-9)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([40, 3000]),
    st.sampled_from(["pd", "weak"]),
    st.sampled_from([*NAMES, "profit"]),
    st.sampled_from(NAMES),
    st.sampled_from([">=", "<="]),
    st.sampled_from([0, 400, 1000]),
)
def test_the_search_is_exact_with_ties_and_with_zero_and_negative_amounts(seed, rows, score, aim, name, sign, less):
    table = book(rows, seed).with_columns(amount=(pl.col("amount") - less) * (pl.col("n") > 1))
    cutoffs = np.append(np.unique(table[score]), np.inf)
    truth = by_hand(table, table[score].to_numpy() >= cutoffs[:, None])
    bound = float(np.clip(np.nan_to_num(truth[name][cutoffs.size // 2]), 0, np.inf if name == "volume" else 1))
    limit = f"{name}{sign}{bound:.3f}"
    merit = np.nan_to_num(truth[aim] * (-1 if "rate" in aim else 1), nan=-1e300)
    allowed = Limit.parse(limit).allows(truth[name])
    best = judge(table, score, payoff=PER_ROW, maximize=aim, limits=limit)[score].best
    assert (best is not None) == allowed.any()
    if best:
        place = cutoffs.searchsorted(np.inf if best.cutoff is None else best.cutoff)
        assert allowed[place]
        assert merit[place] == pytest.approx(merit[allowed].max(), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("limit", ["value_recall>=80%", "loss_rate<=4%", "volume>=33000000"])
def test_an_engine_finds_the_same_cutoff(limit):
    table = book(30_000)
    memory, engine = (judge(rows, payoff=PER_ROW, limits=limit) for rows in (table, table.lazy()))
    assert engine["pd"].best.cutoff == memory["pd"].best.cutoff != judge(table, payoff=PER_ROW)["pd"].best.cutoff
    assert not engine.engine.unproven


def test_errors_are_those_of_resampling_the_rows():
    table, rng = book(), np.random.default_rng(1)
    flagged, weight = table["pd"].to_numpy() >= 0.2, table["w"].to_numpy()
    result = judge(table, payoff=PER_ROW, cutoff=0.2, weight="w", limits="loss_rate<=50%")
    times = rng.multinomial(table.height, np.full(table.height, 1 / table.height), 1500) * weight
    draws = [by_hand(table, flagged, own * weight.sum() / own.sum()) for own in times]
    for name in NAMES:
        assert result["pd"].policy.metric(name).se == pytest.approx(np.std([d[name] for d in draws]), rel=0.07)

    tables = result["pd"].tally.at([-np.inf, 0.2, np.inf])
    ours = resample(tables, 4000, 0).counts(tables.counts.profit[-1]).pick(1)
    ours = [ours.profit, ours.missed + ours.cleared, ours.loss / (ours.missed + ours.cleared)]
    theirs = [[draw[name] for draw in draws] for name in ("gain", "volume", "loss_rate")]
    assert np.std(ours, axis=1) == pytest.approx(np.std(theirs, axis=1), rel=0.07)
    assert np.corrcoef(ours) == pytest.approx(np.corrcoef(theirs), abs=0.07)


def test_copies_of_a_borrower_make_no_interval_narrower():
    table = book().with_row_index("who")
    once = judge(table, payoff=PER_ROW, cutoff=0.2)["pd"].policy
    thrice = judge(pl.concat([table] * 3), payoff=PER_ROW, cutoff=0.2, id="who", limits="loss_rate<=4%")["pd"].policy
    for name in NAMES[:3]:
        assert thrice.metric(name).se == pytest.approx(once.metric(name).se, rel=0.15)


def test_an_exposure_needs_no_payoff_and_takes_the_place_of_its_amount():
    table = book()
    truth = by_hand(table, table["pd"].to_numpy() >= 0.2)
    plain = judge(table, exposure=table["amount"].to_numpy(), cutoff=0.2)["pd"].policy
    assert plain.value_recall.value == pytest.approx(truth["value_recall"])
    assert "lgd" in plain.loss_rate.reason
    stated = judge(table, exposure="amount", lgd=0.4, cutoff=0.2)["pd"].policy
    assert stated.loss_rate.value == pytest.approx(0.4 * truth["bad_rate_by_amount"])
    other = judge(table, payoff="lending(w, 0.15, 0.5)", exposure="amount", cutoff=0.2)["pd"].policy
    assert other.volume.value == pytest.approx(truth["volume"])
    fraud = judge(table, payoff="fraud(amount, 50, 0.3)", cutoff=0.2)["pd"].policy
    assert fraud.loss_rate.value == pytest.approx(truth["bad_rate_by_amount"])


def test_without_an_exposure_they_are_undefined_or_refused():
    table = book(200)
    assert "exposure" in judge(table, payoff="fn=-5,tn=1")["pd"].best.volume.reason
    assert "exposure" in cl.Confusion(tp=1, fn=2, tn=3).value_recall.reason
    with pytest.raises(cl.InputError, match="Name its column with exposure"):
        judge(table, payoff="fn=-5,tn=1", limits="volume>=10")
    with pytest.raises(cl.InputError, match="Give lgd"):
        judge(table, exposure="amount", maximize="loss_rate")
    with pytest.raises(cl.InputError, match="exposure column"):
        judge(table, exposure="region")
    with pytest.raises(cl.InputError, match="each row's amount"):
        cl.scorer("value_recall")


def test_volume_counts_rows_without_an_outcome():
    table = hidden(book(), pl.col("n") == 1)
    best = judge(table, payoff=PER_ROW, missing="drop", limits="volume>=2200000")["pd"].best
    passed = table.filter(pl.col("pd") < best.cutoff)
    assert best.volume.value == pytest.approx(passed["amount"].sum())
    assert passed.drop_nulls("y")["amount"].sum() < 2_200_000 <= best.volume.value
    lacking = table.with_columns(amount=pl.when(pl.col("y").is_not_null()).then("amount"))
    assert "no amount" in judge(lacking, payoff=PER_ROW, missing="drop")["pd"].best.volume.reason
    with pytest.raises(cl.InputError, match="an amount is missing"):
        judge(lacking, payoff=PER_ROW, missing="drop", limits="volume>=1")


def test_a_follow_up_keeps_a_limit_by_amount():
    table = book(500)
    triage = judge(
        table, payoff=PER_ROW, limits="value_recall>=93%", follow_up="cost=20,sensitivity=0.8,specificity=0.9"
    )["pd"].triage
    wide, narrow = (
        by_hand(table, table["pd"].to_numpy() >= (at or 2)) for at in (triage.review_cutoff, triage.flag_cutoff)
    )
    assert triage.allowed
    assert 0.93 <= 0.8 * wide["value_recall"] + 0.2 * narrow["value_recall"] < 0.94


def test_tables_and_charts_have_them_also_once_saved(tmp_path):
    table = book()
    result = judge(table, exposure="amount", lgd=0.5, maximize="volume", limits="bad_rate_by_amount<=10%")
    every = result.table("cutoffs").drop_nulls("cutoff").filter(pl.col("cutoff") < 2)
    truth = by_hand(table, table["pd"].to_numpy() >= every["cutoff"].to_numpy()[:, None])
    assert every["value_recall"].to_numpy() == pytest.approx(truth["value_recall"])
    result.to_json(tmp_path / "result.json")
    saved = cl.load(tmp_path / "result.json")
    assert saved["pd"].best == result["pd"].best
    assert saved.table("cutoffs")["volume"].max() == pytest.approx(table["amount"].sum())
    assert saved.plot.metric().get_ylabel() == "volume"
    assert "bad rate by amount at most 10%" in str(saved)


def test_monitoring_checks_them_and_volume_needs_no_outcomes():
    baseline = judge(book(4000), payoff=LENDING, limits=["bad_rate_by_amount<=10%", "volume>=3000000"])
    heavier = book(4000, 1).with_columns(amount=pl.col("amount") * (1 + pl.col("y")))
    assert "bad_rate_by_amount<=0.1" in [c.check for c in cl.monitor(heavier, baseline=baseline).checks if c.alarm]
    smaller = book(4000, 1).with_columns(amount=pl.col("amount") / 2).drop("y")
    assert [c.check for c in cl.monitor(smaller, baseline=baseline).checks if c.alarm] == ["volume>=3000000"]
    assert not cl.monitor(smaller.drop("amount"), baseline=baseline).alarm


def amounts_of_events(policy, everyone):
    """The passed events' amount, by each way that the figures give it."""
    volume, total = policy["volume"]["value"], everyone["volume"]["value"] * everyone["bad_rate_by_amount"]["value"]
    return np.array([volume * policy["bad_rate_by_amount"]["value"], total * (1 - policy["value_recall"]["value"])])


def test_no_amount_is_read_from_a_cell_or_from_two_cutoffs_or_from_the_stops():
    table = book(600).with_columns(amount=np.random.default_rng(0).lognormal(7, 1, 600)).sort("pd")
    events = table.filter(y=1)
    cutoffs = [events["pd"][n] for n in (1, 50, 51)]
    saved = json.loads(judge(table, exposure="amount", cutoff=cutoffs).to_json())
    lone, lower, upper = (
        amounts_of_events(p, saved["baselines"]["pass_everyone"]) for p in saved["models"]["pd"]["at_cutoffs"]
    )
    assert lower == pytest.approx(events["amount"][:50].sum())
    assert np.abs(lone / events["amount"][0] - 1).min() > 0.01
    assert np.abs((upper - lower) / events["amount"][50] - 1).min() > 0.01
    steps = np.diff(saved["models"]["pd"]["stops"]["amounts"]["missed"])
    assert not np.isclose(steps[:, None], events["amount"].to_numpy()).any()


def test_a_lone_amount_in_a_group_is_not_found_by_subtraction():
    table = book(3000).with_columns(amount=np.random.default_rng(0).lognormal(7, 1, 3000)).with_row_index()
    missed = table.filter(y=1).filter(pl.col("pd") < 0.2)[0]
    lone = (pl.col("index") == missed["index"][0]) | ((pl.col("y") == 0) & (pl.col("index") < 100))
    result = judge(
        table.with_columns(region=pl.when(lone).then(pl.lit("isle")).otherwise("region")),
        exposure="amount",
        cutoff=0.2,
        by="region",
    )
    policies = {group.group: group.models["pd"].policy for group in result.segments["region"]} | {
        "all": result["pd"].policy
    }
    bad = {name: float(policy.volume) * float(policy.bad_rate_by_amount) for name, policy in policies.items()}
    for guess in (bad["isle"], bad["all"] - bad["east"] - bad["north"] - bad["south"]):
        assert abs(guess / missed["amount"][0] - 1) > 0.01

"""Rows that share an id, against formulas written out on each id's own totals."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import shared
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

import cutline as cl
from cutline.core.replicates import GROUPS, RowReplicates
from cutline.core.row_values import REPLICATE, WEIGHT, RowValues
from cutline.data.names import plain_ids

PAYOFF = "fn=-4*amount,tn=amount"


def panel(ids=200, seed=0, most=9):
    """Borrowers with one outcome each, and up to `most` rows in random order."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.arange(ids).repeat(rng.integers(1, most + 1, ids)))
    latent = rng.normal(-1.2, 1.2, ids)
    columns = {
        "who": who,
        "y": (rng.random(ids) < expit(latent))[who].astype(int),
        "old": expit((latent + rng.normal(0, 0.5, ids))[who] + rng.normal(0, 0.3, who.size)),
        "new": expit(latent[who] + rng.normal(0, 0.3, who.size)),
        "amount": rng.uniform(1, 3, who.size),
        "w": rng.uniform(0.5, 2, who.size),
        "n": rng.integers(1, 4, who.size),
        "side": rng.choice(["a", "b"], who.size),
    }
    return pl.DataFrame(columns)


TABLE = panel()
NAMED = TABLE.rename({"who": "customer_id"})


def judge(table=TABLE, **given):
    return cl.evaluate(table, **{"outcome": "y", "score": ["old", "new"], "payoff": PAYOFF} | given)


def figures(result):
    saved = json.loads(result.to_json())
    return {key: saved[key] for key in ("models", "comparisons", "baselines", "event_rate", "verdict")}


def sandwich(influence, who):
    totals = np.bincount(np.unique(who, return_inverse=True)[1], influence)
    return np.sqrt(totals.size / (totals.size - 1) * totals @ totals)


def centred(values, weight, strata=0):
    strata = np.broadcast_to(strata, values.shape)
    return weight * (values - (np.bincount(strata, weight * values) / np.bincount(strata, weight))[strata])


@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"count": "n"}, {"prevalence": 0.1}], ids=str)
def test_standard_errors_are_the_cluster_sandwich(design):
    result = judge(id="who", cutoff=0.2, by="side", **design)
    who, y, old, new, amount = (TABLE[name].to_numpy() for name in ("who", "y", "old", "new", "amount"))
    weight = (
        TABLE[design.get("weight") or design.get("count")].to_numpy() if set(design) - {"prevalence"} else y * 0 + 1
    )
    strata = y if "prevalence" in design else y * 0
    if "prevalence" in design:
        weight = np.where(y, 0.1 / y.mean(), 0.9 / (1 - y.mean()))
    before, after = (np.where(score < 0.2, np.where(y, -4, 1) * amount, 0) for score in (old, new))
    policy, calibration = result["old"].policy, result["old"].calibration
    assert result.clusters == 200
    assert policy.profit.se == pytest.approx(sandwich(centred(before, weight, strata), who))
    assert (
        stats.t.ppf(0.975, 199) < (policy.profit.high - policy.profit.value) / policy.profit.se < stats.t.ppf(0.975, 30)
    )
    assert result.comparisons[0].profit_gain.se == pytest.approx(sandwich(centred(after - before, weight, strata), who))
    assert calibration.brier.se == pytest.approx(sandwich(centred((y - old) ** 2, weight, strata), who) / weight.sum())
    fitted = expit(logit(old) + calibration.intercept.value)
    score = sandwich(centred(y - fitted, weight, strata), who)
    assert calibration.intercept.se == pytest.approx(score / (weight @ (fitted * (1 - fitted))), rel=1e-4)
    own = (TABLE["side"] == "a").to_numpy()
    expected = sandwich(centred(before[own], weight[own], strata[own]), who[own])
    assert result.segments["side"][0].models["old"].at_cutoffs[0].profit.se == pytest.approx(expected)


def test_many_ids_in_groups_come_close_to_each_on_its_own():
    table = panel(5000)
    profit = np.where(table["old"] < 0.2, np.where(table["y"], -4, 1) * table["amount"], 0)
    exact = sandwich(profit - profit.mean(), table["who"])
    assert judge(table, id="who", cutoff=0.2)["old"].policy.profit.se == pytest.approx(exact, rel=0.12)
    assert judge(table, cutoff=0.2)["old"].policy.profit.se < 0.6 * exact


def test_the_published_standard_errors_of_two_readers():
    path = shared.folder("books") / "arteries.csv"
    result = cl.evaluate(path, outcome="disease", score=["reader1", "reader2"], id="patient")
    assert [round(model.ranking.roc_auc.se, 4) for model in result.models.values()] == [0.0108, 0.0097]
    gain = result.comparisons[0].roc_auc_gain
    assert (gain.value - 1.96 * gain.se, gain.value + 1.96 * gain.se) == pytest.approx((-0.0115, 0.0143), abs=5e-5)
    assert gain.high - gain.value == pytest.approx(stats.t.ppf(0.975, 35) * gain.se)
    assert "too_few_ids" in [finding.code for finding in result.findings]


@pytest.mark.parametrize("how", [{"id": "who"}, {}], ids=["named", "copies"])
def test_copies_of_a_table_tell_what_it_does(how):
    once = panel(250, most=1)
    one, four = judge(once, grade="side"), judge(pl.concat([once] * 4), grade="side", **how)
    assert four.clusters == 250
    assert four["old"].ranking.roc_auc.se == pytest.approx(one["old"].ranking.roc_auc.se)
    assert four.comparisons[0].roc_auc_gain.se == pytest.approx(one.comparisons[0].roc_auc_gain.se)
    assert four["old"].distribution.effective_rows == pytest.approx(250, rel=0.02)
    assert four["old"].grades[0].observed.interval == pytest.approx(one["old"].grades[0].observed.interval, rel=0.01)
    assert four["old"].grades[0].jeffreys_p == pytest.approx(one["old"].grades[0].jeffreys_p, abs=0.01)
    assert how or "Every row occurs 4 times" in " ".join(four.summary().split())


def test_tied_scores_and_stated_counts_are_no_copies():
    once = panel(250, most=1)
    assert judge(pl.concat([once] * 2), id="none").clusters is None
    assert judge(pl.concat([once, once, once.head(1)])).clusters is None
    assert judge(once.with_columns(n=4), count="n").clusters is None
    assert (
        judge(pl.concat([panel(3000).with_columns(pl.col("old").round(1))] * 2), score="old", payoff=None).clusters
        is None
    )


def test_one_row_for_each_id_changes_nothing():
    table = panel(600, most=1)
    result = judge(table, id="who")
    assert figures(result) == figures(judge(table))
    assert result.clusters == 600
    assert "independent: no who repeats" in " ".join(result.summary().split())
    assert judge(table.rename({"who": "id"})).clusters is None


@pytest.mark.parametrize("ids", [200, 900])
def test_neither_row_order_nor_the_type_of_an_id_matters(ids):
    table = panel(ids).with_columns(pl.when(pl.col("who") % 7 > 0).then("who"))
    wanted = judge(table, id="who")
    assert wanted.clusters == table["who"].drop_nulls().n_unique() + table["who"].null_count()
    as_text = table.with_columns(pl.col("who").cast(pl.String).fill_null("N/A"))
    for other in (table.reverse(), as_text, as_text.to_pandas(), as_text.to_pandas().astype({"who": "category"})):
        found = judge(other, id="who")
        assert found["old"].best.honest_profit.interval == pytest.approx(wanted["old"].best.honest_profit.interval)


@pytest.mark.parametrize("kind", ["csv", "parquet", "ndjson", "excel", "ipc", "two csv", "two parquet"])
def test_a_plain_id_column_is_used_unasked(kind, tmp_path):
    parts = [NAMED[:300], NAMED[300:]] if "two" in kind else [NAMED]
    paths = [tmp_path / f"{n}.{kind.split()[-1].replace('excel', 'xlsx')}" for n in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        if kind == "excel":
            part.to_pandas().to_excel(path, index=False)
        else:
            getattr(part, f"write_{kind.split()[-1]}")(path)
    result = judge(paths, where="amount > 0")
    assert result["old"].ranking.roc_auc.se == pytest.approx(judge(id="who")["old"].ranking.roc_auc.se)
    assert "same customer_id are taken as related (200 distinct)" in " ".join(result.summary().split())


def test_the_coarsest_plain_column_that_repeats_is_taken():
    rows = pl.int_range(pl.len())
    table = NAMED.with_columns(id=rows, loan_no=rows // 2, card=pl.col("side"), account=(rows % 60) + 0.5, user=[1])
    assert judge(table).origin.clusters.column == "customer_id"
    assert judge(table.drop("customer_id")).origin.clusters.column == "loan_no"
    plain = judge(table.drop("customer_id", "loan_no"))
    assert figures(plain) == figures(judge(table, id="none")) == figures(judge())
    assert "Rows are taken as independent." in " ".join(plain.summary().split())


def test_long_ids_keep_every_digit(tmp_path):
    long = (NAMED["customer_id"] + 4 * 10**17).scatter(0, None)
    table = NAMED.with_columns(long)
    table.write_parquet(tmp_path / "long.parquet")
    binary = long.cast(pl.String).cast(pl.Binary)
    as_pandas = NAMED.to_pandas().assign(customer_id=pd.array(long.to_list(), "Int64"))
    others = (NAMED.with_columns(column) for column in (long.cast(pl.Decimal(20, 0)), binary))
    for given_as in (table, table.to_arrow(), as_pandas, tmp_path / "long.parquet", *others):
        assert {judge(given_as, id=id, payoff=None).clusters for id in (None, "customer_id")} == {long.n_unique()}


def test_plain_names():
    wanted = ["ID", "CustomerID", "borrower", "Patient No.", "card", "acct_nbr", "id_client", "loan_id", "USUBJID"]
    others = ["paid", "grid", "product_id", "branch_id", "loan", "card_type", "num_accounts", "customer_age"]
    assert plain_ids(wanted + others) == wanted
    assert plain_ids(["account", "id", "Id", "card"], taken=["Account"]) == ["card"]


def test_no_id_is_saved_or_shown():
    result = judge(NAMED.with_columns(customer_id="secret" + pl.col("customer_id").cast(pl.String)))
    assert result.clusters == json.loads(result.to_json())["clusters"] == 200
    assert "secret" not in result.to_json() + result.summary(detail=True)


@pytest.mark.parametrize(
    ("who", "words"),
    [
        (pl.col("who") % 12, "only 12 ids"),
        (pl.lit(7), "only 1 id."),
        (pl.when(pl.col("y") == 1).then(pl.col("who") % 9 - 10).otherwise("who"), "come from only 9 ids"),
        (pl.when(pl.int_range(pl.len()) % 2 == 0).then(-1).otherwise("who"), "A few ids hold"),
    ],
    ids=["few", "one", "few with events", "placeholder"],
)
@pytest.mark.parametrize("more", [{}, {"limits": "bad_rate<=10%", "by": "side", "grade": "side"}], ids=["", "all"])
def test_too_few_ids_are_pointed_out(who, words, more):
    result = judge(panel(600).with_columns(who=who), id="who", **more)
    assert [words in finding.message for finding in result.findings if finding.code == "too_few_ids"] == [True]
    assert "nan" not in result.summary(detail=True).split()


def test_refusals():
    with pytest.raises(cl.InputError, match=r'whom.*"none"'):
        judge(id="whom")
    with pytest.raises(cl.InputError, match="cannot be the id"):
        judge(id="y")
    with pytest.raises(cl.InputError, match="one value for each row"):
        judge(id=[1, 2])


def test_monitoring_inherits_the_id_and_asks_if_it_is_gone(tmp_path):
    judge(NAMED).to_json(saved := tmp_path / "baseline.json")
    new = panel(300, seed=1).rename({"who": "customer_id"})
    assert cl.monitor(new, baseline=saved).current.clusters == 300
    assert "customer_id" in cl.monitor(new.drop("y"), baseline=saved).summary()
    with pytest.raises(cl.InputError, match=r'customer_id.*"none"'):
        cl.monitor(new.drop("customer_id"), baseline=saved)
    assert cl.monitor(new.drop("customer_id"), baseline=saved, id="none").current.clusters is None
    assert cl.monitor(new, baseline=judge(NAMED, id="none")).current.clusters is None


def test_monitoring_allows_for_the_ids_of_both_samples():
    old, new = (pl.concat([panel(250, seed, most=1)] * 12) for seed in (1, 2))
    for copies, before in ((12, old), (1, old.head(250))):
        found = cl.monitor(new, baseline=judge(before, id="who"))
        once = cl.monitor(new.head(250), baseline=judge(old.head(250)))
        assert found.checks[0].p_value == pytest.approx(once.checks[0].p_value, abs=0.02), copies


def test_recalibration_is_not_judged_on_a_borrower_that_it_has_seen():
    """An isotonic map learns each borrower's outcome by heart from the other copies of the row."""
    table = pl.concat([panel(120, most=1).with_columns(old=expit(logit(pl.col("old")) / 2))] * 10)
    by_row, by_id = (
        cl.recalibrate(table, outcome="y", score="old", method="isotonic", id=id) for id in ("none", "who")
    )
    assert by_id.changes[0].after.value > by_row.changes[0].after.value + 0.005
    assert by_id.changes[0].improvement.se > 2.5 * by_row.changes[0].improvement.se
    assert "same who" in " ".join(by_id.summary().split())


@pytest.mark.parametrize("metric", ["ks", "average_precision", "partial_auc"])
@pytest.mark.parametrize("by_id", [False, True])
def test_other_ranking_measures_have_the_error_that_resampling_shows(metric, by_id):
    table = panel(1500 if by_id else 4000, most=3 if by_id else 1)
    found = getattr(judge(table, id="who", weight="w", score="old", payoff=None)["old"].ranking, metric)
    drawn = cl.bootstrap(metric, table["y"], table["old"], id=table["who"], sample_weight=table["w"], resamples=400)
    assert found.se == pytest.approx(drawn.se, rel=0.15)
    if by_id and metric == "average_precision":
        assert (found.low, found.high) == (None, None)
    else:
        assert found.low < found.value < found.high


def test_the_auc_interval_is_symmetric_in_the_log_odds():
    auc = judge(id="who")["old"].ranking.roc_auc
    reach = logit(auc.high) - logit(auc.value)
    assert logit(auc.value) - logit(auc.low) == pytest.approx(reach)
    assert reach == pytest.approx(2 * auc.se / (auc.value * (1 - auc.value)), rel=0.02)


def test_bootstrap_resamples_whole_ids():
    y, score, who = TABLE["y"], TABLE["old"], TABLE["who"]
    found = cl.bootstrap("roc_auc", y, score, id=who, resamples=400)
    assert found.se == pytest.approx(judge(id="who")["old"].ranking.roc_auc.se, rel=0.12)
    assert found == cl.bootstrap("roc_auc", y[::-1], score[::-1], id=pd.Series(who[::-1]), resamples=400)
    assert cl.bootstrap("ks", y, score, id=np.arange(len(y))) == cl.bootstrap("ks", y, score)
    assert cl.bootstrap("recall", y, (score > 0.2).cast(int), id=who % 9, resamples=50).reason.startswith("with only 9")
    with pytest.raises(cl.InputError, match="an id for each row"):
        cl.bootstrap("ks", y, score, id=[1, 2])


@given(st.integers(0, 5000), st.integers(0, 40), st.integers(0, 9))
@settings(max_examples=40, derandomize=True, deadline=None)
def test_sums_by_replicate_group_are_exact_at_any_places(rows, places, seed):
    rng = np.random.default_rng(seed)
    group, weight = rng.integers(GROUPS, size=rows).astype(np.uint8), rng.random(rows)
    at = rng.integers(rows + 1, size=places + 1)
    at = np.r_[at, (at + 1).clip(max=rows), rows]
    found = RowReplicates(RowValues({REPLICATE: group, WEIGHT: weight})).before((WEIGHT,), at)
    assert np.allclose(found, [np.bincount(group[:end], weight[:end], GROUPS) for end in at])

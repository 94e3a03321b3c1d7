"""An engine allows for shared ids as memory does."""

import numpy as np
import polars as pl
import pytest

import cutline as cl

GIVEN = {"outcome": "y", "score": ["old", "new"], "payoff": "fn=-4*amount,tn=amount"}


def repeated(loans, ids):
    """Each of some loans on one to five rows, with scores that drift a little."""
    rng = np.random.default_rng(0)
    table = loans.head(ids).with_row_index("customer_id")[np.arange(ids).repeat(rng.integers(1, 6, ids))]
    return table.with_columns(pl.col(name) ** rng.uniform(0.9, 1.1, len(table)) for name in ("old", "new"))


def errors(result):
    model, comparison = result["new"], result.comparisons[0]
    found = [model.ranking.roc_auc, model.best.profit, model.calibration.slope, model.calibration.log_loss]
    found += [comparison.roc_auc_gain, comparison.profit_gain, result.event_rate]
    for segment in result.segments.get("region", ())[:2]:
        own = segment.models["new"]
        found += [own.ranking.roc_auc, own.best.profit, own.profit_gain]
    return [each.se for each in found] + [grade.observed.high for grade in model.grades]


def test_few_ids_give_the_figures_of_memory(loans, lazy):
    table, more = repeated(loans, 200), {"weight": "w", "by": "region", "grade": "rating", "cutoff": 0.2}
    found, wanted = cl.evaluate(lazy(table), **GIVEN, **more), cl.evaluate(table, **GIVEN, **more)
    assert found.origin == wanted.origin
    assert errors(found) == pytest.approx(errors(wanted), rel=0.03)


def test_many_ids_with_blanks_agree_within_the_noise_of_the_groups(loans, lazy):
    who = pl.col("customer_id")
    table = repeated(loans, 8000).with_columns(
        customer_id=pl.when(who % 9 > 1).then("c" + who.cast(pl.String)).when(who % 9 == 1).then(pl.lit(" n/a")),
        id=pl.int_range(pl.len()),
        account=(who % 70) + 0.5,
    )
    found, wanted = cl.evaluate(lazy(table), **GIVEN), cl.evaluate(table, **GIVEN)
    assert found.origin == wanted.origin
    assert found.origin.clusters.column == "customer_id"
    assert errors(found) == pytest.approx(errors(wanted), rel=0.2)
    assert np.divide(errors(found), errors(cl.evaluate(table, id="none", **GIVEN))).min() > 1.2


def test_copies_are_found(loans, lazy):
    table = pl.concat([loans.head(150)] * 3)
    found, wanted = cl.evaluate(lazy(table), **GIVEN), cl.evaluate(table, **GIVEN)
    assert found.origin == wanted.origin
    assert found.clusters == 150
    assert found["old"].ranking.roc_auc.se == pytest.approx(wanted["old"].ranking.roc_auc.se)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"], indirect=True)
def test_a_sample_of_ids_clears_a_unique_column_and_no_other(loans, lazy, monkeypatch):
    monkeypatch.setattr("cutline.engines.ids._SAMPLED", 500)
    table = repeated(loans, 2000).with_columns(id=pl.int_range(pl.len()))
    assert cl.evaluate(lazy(table), **GIVEN).clusters == 2000
    assert cl.evaluate(lazy(table.drop("customer_id")), **GIVEN).clusters is None
    assert cl.evaluate(lazy(table), id="id", **GIVEN).clusters == len(table)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"], indirect=True)
def test_new_rows_without_outcomes_are_monitored_by_id(loans, lazy):
    table = repeated(loans, 200)
    baseline, new = cl.evaluate(table, **GIVEN), table.drop("y")
    found, wanted = (cl.monitor(rows, baseline=baseline) for rows in (lazy(new), new))
    assert [check.current.se for check in found.checks] == pytest.approx([check.current.se for check in wanted.checks])
    with pytest.raises(cl.InputError, match='"none"'):
        cl.monitor(lazy(new.drop("customer_id")), baseline=baseline)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"], indirect=True)
def test_declined_applicants_have_ids_and_no_events(loans, lazy):
    table = repeated(loans, 250).with_columns(pl.when(pl.col("old") < 0.3).then("y"))
    found, wanted = (cl.evaluate(rows, by="rating", **GIVEN) for rows in (lazy(table), table))
    assert found.origin == wanted.origin
    assert found.origin.clusters.with_events == table.filter(y=1)["customer_id"].n_unique()
    passed = (table["old"] < found["old"].best.cutoff).to_numpy()
    totals = np.bincount(table["customer_id"], passed - passed.mean())
    exact = np.sqrt(250 / 249 * totals @ totals) / len(table)
    assert [result["old"].best.approval_rate.se for result in (found, wanted)] == pytest.approx([exact] * 2)

import gc

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import counts, differences, ends, near, said
from helpers.samples import LENDING, columns, judge, loans
from statsmodels.stats.proportion import confint_proportions_2indep

import cutline as cl

TABLE = loans(1500).with_columns(region=pl.when(pl.int_range(pl.len()) % 97 > 0).then("region"))
SCORES = {"score": ["pd", "points"], "higher_is_safer": "points", "payoff": LENDING}


@pytest.mark.parametrize("settings", [{}, {"weight": "w", "count": "n"}, {"prevalence": 0.05}], ids=str)
def test_the_parts_add_up(settings):
    result = judge(TABLE, **SCORES, by=["region", "amount"], date="day", period="quarter", **settings)
    assert list(result.segments) == ["region", "amount", "day"]
    for groups in result.segments.values():
        assert np.sum([(g.rows, g.events, g.weight) for g in groups], 0) == near(
            [result.rows, result.events, result.weight]
        )
        for name, model in result.models.items():
            parts = [(*counts(g.models[name].best), g.models[name].best.profit.value) for g in groups]
            assert np.sum(parts, 0) == near([*counts(model.best), model.best.profit.value])
        gain = result["points"].best.profit.value - result["pd"].best.profit.value
        assert sum(g.models["points"].profit_gain.value for g in groups) == near(gain)


def test_a_group_is_judged_as_its_rows_would_be_at_the_whole_tables_cutoff():
    payoff = {"payoff": "fn=-4,tn=1"}  # the amounts of the small group would be rounded
    result = judge(TABLE, **SCORES | payoff, by="region", weight="w")
    cutoff = {name: model.best.cutoff for name, model in result.models.items()}
    groups = result.segments["region"]
    assert [(g.group, g.small, g.reference) for g in groups] == [
        ("east", False, False),
        ("north", False, True),
        ("south", False, False),
        ("(missing)", True, False),
    ]
    for group in groups:
        rows = TABLE.filter(pl.col("region").fill_null("(missing)") == group.group)
        alone = judge(rows, **SCORES | payoff, weight="w", cutoff=cutoff)
        for name, model in group.models.items():
            assert (model.ranking.roc_auc, model.calibration) == (alone[name].ranking.roc_auc, alone[name].calibration)
            assert list(map(float, vars(model.ranking).values())) == list(
                map(float, vars(alone[name].ranking).values())
            )
            assert model.best.metrics == alone[name].policy.metrics


def test_disparity():
    given = {"outcome": [0, 1, 0, 1], "score": [1, 2, 1, 2], "count": [120, 80, 600, 200], "by": {"g": list("aabb")}}
    own, base = (group.models["score"] for group in cl.evaluate(**given, cutoff=2).segments["g"])
    assert (own.approval_ratio.value, base.approval_ratio.value) == near((0.8, 1))
    score_interval = confint_proportions_2indep(120, 200, 600, 800, method="score", compare="ratio")
    assert ends(own.approval_ratio) == pytest.approx(score_interval, abs=1e-3)
    assert ends(own.approval_change) == near(confint_proportions_2indep(120, 200, 600, 800, method="newcomb"))
    for reference in ("A", "g = a", {"g": "a"}):
        other = cl.evaluate(**given, cutoff=2, reference=reference).segments["g"][1]
        assert other.models["score"].approval_ratio.value == near(1.25)


def test_periods_are_set_against_the_first():
    periods = judge(TABLE, date="day", period="quarter").periods
    assert [period.group for period in periods] == [f"2023-Q{n}" for n in (1, 2, 3, 4)]
    pd, quarter = columns(TABLE.with_columns(quarter=pl.col("day").dt.quarter()), "pd quarter")
    edges = [-np.inf, *np.quantile(pd[quarter == 1], np.arange(1, 10) / 10), np.inf]
    binned = [
        np.bincount(np.digitize(pd[quarter == n], periods[0].models["pd"].stability.distribution.edges))
        for n in (1, 2, 3, 4)
    ]
    assert np.abs(binned[0] - np.histogram(pd[quarter == 1], edges)[0]).max() <= 1
    assert [p.models["pd"].stability.psi for p in periods] == near([slow.psi(binned[0], now) for now in binned])


@pytest.mark.parametrize(("events", "off"), [(24, True), (6, False)])
def test_a_group_with_few_events_is_judged_on_their_number(events, off):
    isle = pl.DataFrame({"y": np.arange(200) < events, "pd": np.linspace(0.01, 0.03, 200), "region": "isle"})
    result = judge(pl.concat([loans(3000).select("y", "pd", "region"), isle.cast({"y": pl.Int64})]), by="region")
    group = next(group for group in result.segments["region"] if group.group == "isle")
    assert group.small != off
    assert ("isle (2.0% predicted, 12.0% observed)" in said(result, "segment_miscalibrated")) == off


def test_groups_times_cutoffs_has_a_limit():
    table = loans(2000).with_columns(branch=pl.format("b{}", pl.int_range(2000) % 200))
    with pytest.raises(cl.InputError, match=r"200 groups.* 100 cutoffs.* the limit is 10,000"):
        judge(table, by="branch", cutoff=np.linspace(0.01, 0.9, 100))


def test_models_times_cutoffs_has_the_same_limit():
    with pytest.raises(cl.InputError, match="10,500 cutoffs in all; the limit is 10,000"):
        judge(TABLE, [f"m{n}" for n in range(21)], cutoff=np.linspace(0.01, 0.9, 500))


def test_too_many_columns_are_called_columns():
    with pytest.raises(cl.InputError, match="by takes at most 500 columns, not 501"):
        judge(TABLE, by=[f"c{n}" for n in range(501)])


@pytest.mark.parametrize("seed", range(4))
def test_the_money_of_large_groups_is_exact(seed):
    table = loans(3000, seed).with_columns(branch=pl.int_range(3000) % 6)
    result = judge(table, ["pd", "weak"], payoff=LENDING, by="branch")
    y, amount, branch = columns(table, "y amount branch")
    for name, model in result.models.items():
        earned = np.where(y, -0.5, 0.15) * amount * (table[name].to_numpy() < model.best.cutoff)
        found = [group.models[name].best.profit.value for group in result.segments["branch"]]
        assert found == near(np.bincount(branch, earned).tolist())


@pytest.mark.parametrize("design", ["plain", "ids", "declined", "follow-up"])
def test_groups_come_out_the_same_together_as_one_by_one(design, monkeypatch):
    """Their sizes run from a few rows to hundreds, so some lack a class and each has its own degrees of freedom."""
    row = pl.int_range(pl.len())
    table = TABLE.with_columns(branch="b" + (40 / (1 + row % 300 / 7)).floor().cast(pl.String), who=row % 400)
    settings = {
        "plain": {"cutoff": [0.2, 0.99]},
        "ids": {"id": "who", "weight": "w"},
        "declined": {"cutoff": {"pd": 0.35}},
        "follow-up": {"follow_up": "cost=20,sensitivity=0.9,specificity=0.9"},
    }[design]
    if design == "declined":
        table = table.with_columns(y=pl.when(pl.col("pd") < 0.35).then("y"))
    together = judge(table, **SCORES, **settings, by="branch")
    monkeypatch.setattr("cutline.analyses.segments.measuring._GROUPS_TOGETHER", 1)
    assert len(together.segments["branch"]) > 10
    assert not differences(together, judge(table, **SCORES, **settings, by="branch"), tolerance=1e-7)


@pytest.mark.parametrize("collecting", [True, False])
def test_the_garbage_collector_is_left_as_it_was(collecting):
    table = {"y": [0, 1] * 20, "p": [0.2, 0.7] * 20, "g": ["a"] * 20 + ["b"] * 20}
    (gc.enable if collecting else gc.disable)()
    try:
        cl.evaluate(table, outcome="y", score="p", by="g")
        with pytest.raises(cl.InputError, match="reference group"):
            cl.evaluate(table, outcome="y", score="p", by="g", reference="c")
        assert gc.isenabled() == collecting
    finally:
        gc.enable()

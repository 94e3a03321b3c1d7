"""The estimate before outcomes and the profit bridge, against populations whose truth is known."""

from itertools import combinations
from math import factorial

import numpy as np
import polars as pl
import pytest
from helpers.checks import near
from helpers.samples import LENDING, bent, columns, hidden, judge, loans

import cutline as cl

OLD, NEW = loans(40_000, odds=1.5), loans(30_000, 1, odds=1.5)
RISKIER = NEW.filter(NEW["pd"].to_numpy() > np.random.default_rng(2).random(NEW.height) * 0.15)
RULES = {
    "cutoff": {"payoff": LENDING},
    "points": {"payoff": LENDING, "score": "points", "higher_is_safer": "points"},
    "expected value": {"payoff": "fraud(amount,300)"},
    "by group": {"payoff": LENDING, "cutoff_by": "region", "cutoff": {"pd": {"east": 0.1, "north": 0.3, "south": 0.2}}},
    "follow-up": {"payoff": LENDING, "follow_up": "cost=5,sensitivity=0.9,specificity=0.9"},
    "capacity": {"payoff": "fraud(amount,300)", "date": "day", "limits": "flagged<=8/day"},
}


@pytest.fixture(scope="module", params=RULES)
def saved(request):
    return judge(OLD, **RULES[request.param]), "pd as given" if request.param == "by group" else None


def value(result, name):
    return next(check.current.value for check in result.checks if check.check == name)


def test_any_rule_is_forecast_and_bridged(saved):
    baseline, option = saved
    new = NEW.filter(pl.col("points") < 560) if "points" in baseline.models else RISKIER
    new = new.with_columns(amount=pl.col("amount") * 1.2)
    before, after = (cl.monitor(rows, baseline=baseline, option=option) for rows in (new.drop("y"), new))
    assert (before.bridge, after.forecast) == (None, None)
    for name in ("bad_rate", "profit"):
        found = getattr(before.forecast, name)
        assert abs(found.value - value(after, name)) < 3 * found.se < 0.6 * abs(found.value)
    assert "If each score still carries" in before.summary(section="before-outcomes", width=500)
    start = (baseline.option(option) if option else baseline.chosen).policy.profit.value
    table = after.table("bridge")
    assert (table.columns, table["part"].to_list()) == (["part", "profit"], ["volume", "size", "mix", "risk"])
    assert table["profit"].sum() == near(value(after, "profit") - start)
    assert after.bridge.size > 0 > after.bridge.volume


def test_an_engine_gives_the_same_and_a_saved_run_keeps_it(tmp_path):
    baseline = judge(OLD.head(5000), **RULES["expected value"])
    for rows in (NEW.head(3000), NEW.head(3000).drop("y")):
        found, wanted = (cl.monitor(each, baseline=baseline) for each in (rows.lazy(), rows))
        if wanted.bridge:
            assert vars(found.bridge) == near(vars(wanted.bridge))
        else:
            assert found.forecast.profit.interval == near(wanted.forecast.profit.interval)
        wanted.to_json(tmp_path / "run.json")
        loaded = cl.load(tmp_path / "run.json")
        assert (loaded.bridge, loaded.forecast) == (wanted.bridge, wanted.forecast)
        assert ("Profit bridge" if wanted.bridge else "Before outcomes") in loaded.to_html()


def test_the_forecast_follows_the_baselines_outcomes_and_not_its_probabilities():
    found = cl.monitor(
        RISKIER.drop("y"), baseline=judge(OLD, payoff=LENDING, cutoff=0.2), option="pd as given"
    ).forecast
    pd, amount = columns(RISKIER.filter(pl.col("pd") < 0.2), "pd amount")
    truth = bent(pd, np.log(1.5))
    assert found.passed == pd.size
    assert pd.mean() < found.bad_rate.low < truth.mean() < found.bad_rate.high
    assert found.profit.low < amount @ (0.15 - 0.65 * truth) < found.profit.high


def test_larger_bad_loans_and_absent_amounts_are_allowed_for():
    old, new = (table.with_columns(amount=pl.col("amount") * (1 + 0.5 * pl.col("y"))) for table in (OLD, NEW))
    baseline = judge(old, payoff=LENDING)
    earned = value(cl.monitor(new, baseline=baseline), "profit")
    for rows, own in ((new.drop("y"), True), (new.select("pd"), False)):
        found = cl.monitor(rows, baseline=baseline).forecast
        assert found.own_amounts == own
        assert abs(found.profit.value - earned) < 2.5 * found.profit.se


def test_nothing_is_forecast_off_the_baselines_scale():
    found = cl.monitor(NEW.select(pd=pl.col("pd") - 1), baseline=judge(OLD, cutoff=0.2)).forecast
    assert (found.bad_rate.value, "range" in found.bad_rate.reason) == (None, True)


def book(rows, size, mix, risk):
    """Three scores, of which the last is declined."""
    counts = rows * np.array(mix)
    events = (counts * risk).round()
    table = {
        "y": np.repeat([1, 0], 3),
        "pd": np.tile([0.05, 0.15, 0.6], 2),
        "n": np.append(events, counts.round() - events),
    }
    return pl.DataFrame(table | {"amount": np.tile(size, 2)})


def test_each_part_is_its_shapley_value():
    then = 20_000, [1000.0, 800, 500], [0.5, 0.3, 0.2], [0.05, 0.15, 0.6]
    now = 30_000, [1500.0, 700, 500], [0.3, 0.4, 0.3], [0.08, 0.2, 0.7]

    def profit(moved):
        rows, size, mix, risk = (np.array((now if part in moved else then)[part]) for part in range(4))
        return rows * (mix * size * (0.15 - 0.65 * risk))[:2].sum()

    wanted = [
        sum(
            factorial(n) * factorial(3 - n) / 24 * (profit({*others, part}) - profit(others))
            for n in range(4)
            for others in combinations({0, 1, 2, 3} - {part}, n)
        )
        for part in range(4)
    ]
    baseline = judge(book(*then), count="n", payoff=LENDING, cutoff=0.4)
    for new in (book(*now), hidden(book(*now), pl.col("pd") > 0.4)):
        found = cl.monitor(new, baseline=baseline).bridge
        assert (found.start, list(found.parts.values())) == (near(profit(())), near(wanted))


def test_the_same_rows_twice_over_are_all_volume():
    baseline = judge(OLD.head(5000), payoff="fn=-50,tn=10")
    found = cl.monitor(pl.concat([OLD.head(5000)] * 2), baseline=baseline, id="none").bridge
    assert found.parts == {"volume": near(baseline.chosen.policy.profit.value), "size": 0, "mix": 0, "risk": 0}

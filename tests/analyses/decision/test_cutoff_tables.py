"""Curves, deciles, the strategy table, the saved stops and the decision curve, worked out row by row."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, judge, loans
from scipy.stats import norm
from sklearn import metrics as sk

import cutline as cl
from cutline import metrics

TABLE = loans(2503)
Y, PD, AMOUNT, W = columns(TABLE, "y pd amount w")
PAYOFF = {"fn": -0.5 * AMOUNT, "tn": 0.15 * AMOUNT}
ROUNDING = AMOUNT.mean() * W.mean()  # money between the stated policies is rounded to hide one amount


class Case:
    def __init__(self, score, weight):
        self.safer, self.values = score == "points", TABLE[score].to_numpy()
        self.risk, self.weight = -self.values if self.safer else self.values, W if weight else np.ones(Y.size)
        settings = {"payoff": LENDING, "limits": "bad_rate<=0.12", "higher_is_safer": self.safer, "weight": weight}
        self.result = judge(TABLE, score, **settings)
        self.model, self.scanned = self.result[score], slow.scan(Y, self.risk, self.weight, **PAYOFF)

    def flagged(self, cutoff):
        return (self.values >= (np.inf if cutoff is None else cutoff)) ^ self.safer


@pytest.fixture(scope="module", params=[("pd", None), ("weak", "w"), ("points", None)], ids=str)
def case(request):
    return Case(*request.param)


def test_every_cutoff(case):
    table = case.result.table("cutoffs")
    for name in (*slow.CELLS, *slow.METRICS, "profit"):
        expected = np.where(np.isfinite(case.scanned[name]), case.scanned[name], np.nan)
        np.testing.assert_allclose(table[name].to_numpy(), expected, rtol=1e-9, atol=1e-9, err_msg=name)
    assert [case.weight @ case.flagged(cutoff) for cutoff in table["cutoff"]] == near(case.scanned["flagged"])


@pytest.mark.parametrize(
    ("name", "axes"),
    [
        ("roc", ["false_positive_rate", "recall"]),
        ("precision_recall", ["recall", "precision"]),
        ("gains", ["flag_rate", "recall"]),
        ("lift", ["flag_rate", "lift"]),
    ],
)
def test_curves(case, name, axes):
    table = case.result.table(name)
    assert table.columns == ["model", "cutoff", *axes]
    np.testing.assert_allclose(table[axes].to_numpy().T, [case.scanned[axis] for axis in axes], atol=1e-12)


@pytest.mark.parametrize("event", [0, 1])
def test_counts_at_cutoffs(event):
    found = metrics.counts_at_cutoffs(Y, TABLE["weak"], event, W)
    false, true, cutoffs = sk.roc_curve(Y, TABLE["weak"], pos_label=event, sample_weight=W, drop_intermediate=False)
    np.testing.assert_allclose([found.fp / found.tn[0], found.tp / found.fn[0], found.cutoff], [false, true, cutoffs])


def test_deciles_share_ties_pro_rata(case):
    tenths = np.linspace(0, case.weight.sum(), 11)
    caught, deciles = np.interp(tenths, case.scanned["flagged"], case.scanned["tp"]), case.model.deciles
    assert [d.events for d in deciles] == near(np.diff(caught))
    assert [d.lift for d in deciles] == near(10 * np.diff(caught) / caught[-1])
    assert [d.cumulative_capture for d in deciles] == near(caught[1:] / caught[-1])
    scores = np.abs(case.scanned["threshold"])
    assert [d.from_score for d in deciles] == list(scores[case.scanned["flagged"].searchsorted(tenths[:-1] + 1e-6)])
    assert [d.to_score for d in deciles] == list(scores[case.scanned["flagged"].searchsorted(tenths[1:] - 1e-6)])


def test_strategy(case):
    assert case.model.best.cutoff in [row.cutoff for row in case.model.strategy]
    assert case.model.strategy[-1].approval_rate == near(1)
    for row in case.model.strategy:
        w = case.weight * ~case.flagged(row.cutoff)
        exposure, bad = w @ AMOUNT, w @ (AMOUNT * Y)
        assert [row.approval_rate, row.bad_rate] == near([w.sum() / case.weight.sum(), w @ Y / w.sum()])
        money = [row.exposure, row.bad_rate_by_amount * row.exposure, row.loss, row.profit]
        assert money == pytest.approx([exposure, bad, bad / 2, 0.15 * exposure - 0.65 * bad], abs=ROUNDING)
        assert row.allowed == (w @ Y / w.sum() <= 0.12)


def test_stops(case):
    stops = case.model.stops
    assert min(Y.size / 20, case.scanned["tp"].size / 2) <= len(stops.cutoff) <= 1000
    assert case.model.best.cutoff in stops.cutoff
    flags = [case.flagged(cutoff) for cutoff in stops.cutoff]
    assert flags[0].all()
    assert not flags[-1].any()
    expected = [[*slow.cells(Y, f, case.weight), case.weight @ slow.earned(Y, f, **PAYOFF)] for f in flags]
    found = [stops.tp, stops.fp, stops.fn, stops.tn, np.sum(stops.money, axis=0)]
    np.testing.assert_allclose(found[:4], np.transpose(expected)[:4], rtol=1e-9, atol=1e-8)
    np.testing.assert_allclose(found[4], np.transpose(expected)[4], atol=ROUNDING)


@pytest.mark.parametrize(
    ("settings", "harm"),
    [({}, 0), ({"test_harm": 0.02}, 0.02), ({"payoff": cl.Payoff.screening(benefit=50, harm=5, test_cost=2)}, 0.04)],
)
def test_decision_curve(settings, harm):
    weak, curve = TABLE["weak"].to_numpy(), judge(TABLE, "weak", **settings).table("decision_curve")
    for row in curve.iter_rows(named=True):
        odds = row["threshold"] / (1 - row["threshold"])
        worth = slow.earned(Y, weak >= row["threshold"], tp=1, fp=-odds)
        assert row["net_benefit"] == near(worth.mean() - harm)
        assert row["net_benefit_high"] == near(worth.mean() - harm + norm.ppf(0.975) * slow.total_se(worth) / Y.size)
        assert row["flag_everyone"] == near(Y.mean() - (1 - Y.mean()) * odds)
    assert curve.height > 50


def test_net_benefit_at_break_even_is_the_gain_over_approving_everyone():
    y, p = np.repeat([1, 0, 1, 0], [5, 10, 5, 80]), np.repeat([0.5, 0], [15, 85])
    assert metrics.net_benefit(y, p, thresholds=[0, 1 / 11, 1]) == near([0.1, 0.04, np.nan])


def test_strategy_is_exact_where_many_events_lie_between_its_lines():
    table = loans(40_000, odds=3)
    lines = judge(table, payoff=LENDING, cutoff=0.2, maximize="youden")["pd"].strategy
    y, pd, amount = columns(table, "y pd amount")
    for line in lines:
        passed = pd < (line.cutoff or np.inf)
        bad = amount[passed] @ y[passed]
        assert [line.exposure, line.loss] == near([amount[passed].sum(), bad / 2])

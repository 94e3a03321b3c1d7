import numpy as np
import pytest
import statsmodels.api as sm
from helpers import slow
from helpers.checks import differences, near
from helpers.samples import LENDING, bent, columns, loans
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

import cutline as cl

TABLE = loans(2000, odds=0.3)
Y, PD, POINTS, AMOUNT, W = columns(TABLE, "y pd points amount w")
METHODS = pytest.mark.parametrize("method", ["logistic", "isotonic", "prior_shift"])


def fit(table=TABLE, score="pd", **settings):
    return cl.recalibrate(table, outcome="y", score=score, **settings)


@pytest.mark.parametrize("weight", [None, W], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    ("score", "safer", "x"),
    [(PD, False, logit(PD)), (1 - PD, True, logit(PD)), (POINTS, True, POINTS), (logit(PD), False, logit(PD))],
    ids=["probability", "complement", "points", "margin"],
)
def test_logistic(score, safer, x, weight):
    expected = sm.GLM(Y, sm.add_constant(x), sm.families.Binomial(), var_weights=weight).fit(tol=1e-12).predict()
    found = cl.recalibrate(outcome=Y, score=score, higher_is_safer=safer, weight=weight)
    np.testing.assert_allclose(found.apply(score), expected, atol=1e-6)


@pytest.mark.parametrize("weight", [None, W], ids=["plain", "weighted"])
@pytest.mark.parametrize("score", ["pd", "weak", "points"])
def test_isotonic_differs_only_in_never_being_certain(score, weight):
    values, safer = TABLE[score].to_numpy(), score == "points"
    theirs = IsotonicRegression(increasing=not safer, out_of_bounds="clip").fit(values, Y, sample_weight=weight)
    found = fit(score=score, method="isotonic", higher_is_safer=safer, weight=weight).apply(values)
    expected = theirs.predict(values)
    inner = (expected > 0) & (expected < 1)
    np.testing.assert_allclose(found[inner], expected[inner])
    assert 0 < found.min() <= found.max() < 1
    assert (np.diff(found[np.argsort(-values if safer else values)]) >= 0).all()


def test_prior_shift():
    stated = cl.recalibrate(score="pd", method="prior_shift", trained_rate="50%", prevalence=0.02)
    assert stated.apply([0.8]) == pytest.approx([0.07547], abs=5e-6)
    assert fit(method="prior_shift", trained_rate=0.3).apply(PD) == near(bent(PD, logit(Y.mean()) - logit(0.3)))
    shifted = fit(method="prior_shift").apply(PD)
    assert (shifted.mean(), np.ptp(logit(shifted) - logit(PD))) == near((Y.mean(), 0), 1e-7)
    assert np.average(
        fit(prevalence=0.01).apply(PD), weights=np.where(Y, 0.01 / Y.mean(), 0.99 / (1 - Y.mean()))
    ) == near(0.01, 1e-7)


@METHODS
def test_the_gain_is_judged_on_rows_that_the_map_has_not_seen(method):
    result = fit(method=method, payoff=LENDING)
    brier, log_loss, profit = result.changes
    assert brier.before.value == near(np.mean((Y - PD) ** 2))
    assert profit.before.value == near(slow.earned(Y, PD >= 0.15 / 0.65, fn=-AMOUNT / 2, tn=0.15 * AMOUNT).sum())
    assert log_loss.after.value > -np.log(np.abs(1 - Y - result.apply(PD))).mean()
    assert brier.improvement.value == near(brier.before.value - brier.after.value)
    assert profit.improvement.value == near(profit.after.value - profit.before.value)
    assert min(change.improvement.low for change in result.changes) > 0


def test_noise_is_not_improved_by_a_flexible_map():
    rng = np.random.default_rng(0)
    result = cl.recalibrate(outcome=rng.random(200) < 0.3, score=0.3 + rng.random(200) / 1e6, method="isotonic")
    assert result.changes[0].improvement.value < 0


@METHODS
def test_laws(method):
    assert not differences(fit(method=method, payoff=LENDING), fit(TABLE.reverse(), method=method, payoff=LENDING))
    repeated = TABLE[np.arange(Y.size).repeat(TABLE["n"])]
    assert not differences(
        fit(method=method, count="n"), fit(repeated, method=method), only="map|before", tolerance=1e-7
    )


@METHODS
def test_a_saved_map_gives_the_same_probabilities(method, tmp_path):
    result, scores = fit(method=method), np.linspace(0, 1, 101)
    result.to_json(tmp_path / "map.json")
    np.testing.assert_array_equal(cl.load(tmp_path / "map.json").apply(scores), result.apply(scores))
    assert (tmp_path / "map.json").stat().st_size < 5000


@pytest.mark.parametrize("convert", ["clone", "to_pandas", "to_arrow"])
def test_adding_to_a_table_leaves_it_alone(convert):
    table, result = getattr(TABLE.drop("y"), convert)(), fit()
    added = result.add_to(table)
    assert type(added) is type(table)
    assert added.shape[1] == table.shape[1] + 1
    np.testing.assert_array_equal(added["pd_calibrated"], result.apply(PD))
    with pytest.raises(cl.InputError, match="pd_calibrated"):
        result.add_to(added)


def test_a_map_for_probabilities_refuses_other_scores():
    with pytest.raises(cl.InputError, match="not between 0 and 1"):
        fit().apply([0.5, 12])
    assert fit().apply([-1e-9, 1.0000001]).tolist() == fit().apply([0, 1]).tolist()
    assert fit(score=logit(PD)).apply([12]) > expit(5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score": "points"}, "wrong way.*higher_is_safer"),
        ({"score": "points", "method": "isotonic"}, "wrong way.*higher_is_safer"),
        ({"score": "points", "method": "prior_shift"}, "needs probabilities"),
        ({"score": 1 - PD, "method": "prior_shift", "trained_rate": 0.5}, "wrong way"),
        ({"score": np.r_[np.where(Y[0], -1e5, 1e5), logit(PD[1:])]}, "would reverse the ranking"),
        ({"score": ["pd", "weak"]}, "one score"),
        ({"method": "isotnic"}, "Did you mean 'isotonic'"),
        ({"trained_rate": 0.5}, "prior_shift"),
        ({"table": TABLE.with_columns(y=0)}, "both events and non-events"),
        ({"score": Y * 0.5 + 0.1}, "do not overlap"),
        ({"score": (PD > 0.2) * 1.0, "method": "prior_shift"}, "prior-shift.*every row has a score of exactly 0 or 1"),
        ({"score": np.where(Y, 1, PD)}, "every event has a score of exactly 0 or 1"),
        ({"score": PD * 0 + 0.3}, "a single value"),
        ({"weight": np.r_[1e40, W[1:]]}, "outweigh all the others"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(settings, message):
    with pytest.raises(cl.InputError, match=message):
        fit(**settings)


def test_one_score_gives_one_probability():
    found = fit()
    assert np.shape(found.apply(0.2)) == ()
    assert found.apply(0.2) == found.apply([0.2])[0]


def test_an_assumed_code_page_is_named(tmp_path):
    rows = "".join(f"{'défaut' if y else 'sain'},{p}\n" for y, p in zip(Y, PD, strict=True))
    (path := tmp_path / "book.csv").write_bytes(f"y,pd\n{rows}".encode("cp1252"))
    fit(path, event="défaut").to_json(saved := tmp_path / "map.json")
    assert "read as Windows-1252" in " ".join(str(cl.load(saved)).split())

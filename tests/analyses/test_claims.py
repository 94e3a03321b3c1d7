"""A sentence claims only what a test supports: noise is no finding, and a guess is no cause."""

import re

import duckdb
import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import codes, near, prose, said
from helpers.samples import LENDING, bent, columns, judge, loans
from scipy.special import expit
from sklearn.tree import DecisionTreeClassifier

import cutline as cl
from cutline import demo
from simulations.claims import Economy, Winners

TABLE = loans(4000)
Y, PD = columns(TABLE, "y pd")


def test_models_that_cannot_be_told_apart_have_no_change_of_winner():
    result = cl.evaluate(demo.DATA, **demo.SETTINGS)
    assert len(result.sensitivity.switches) > 2
    assert "winner_depends_on_payoff" not in codes(result)
    assert "is another model shown to earn more" in prose(result.summary(section="other-payoffs"))
    assert f"rule out a gain of more than {result.comparisons[0].gain.high / 1e6:.2f}M" in prose(result.summary())
    assert not re.search("could settle|rows needed", result.summary(detail=True, width=500))


def test_a_model_that_wins_at_another_payoff_is_named_with_no_less_than_the_paired_noise():
    case = Winners(4000, 0.2, crossing=True)
    table = case.sample(np.random.default_rng(0))
    result = case.evaluate(table)
    found = result.sensitivity.nearest_rival
    assert f"{found.rival} surely earns more than {result.recommended}" in said(result, "winner_depends_on_payoff")
    passed = {name: table[name] < outcome.cutoff for name, outcome in found.models.items()}
    moved = passed[found.rival] * 1.0 - passed[result.recommended]
    gains = moved * np.where(table["outcome"], -found.ratio, 1)
    assert found.rival_gain.se >= gains.std() * np.sqrt(gains.size)
    assert found.rival_gain.low < gains.sum() < found.rival_gain.high
    assert result.summary(section="other-payoffs").splitlines()[1].startswith("At a loss-to-gain ratio of")


def test_matrices_of_different_sizes_are_compared_per_case():
    """Per 100 cases, the first earns 400 - 10 r at a ratio of r, and the second 375 - 25 r."""
    result = cl.matrix("tp=8,fn=2,fp=10,tn=80", "tp=50,fn=50,fp=150,tn=750", payoff="fn=-50,tn=5")
    for scenario in result.sensitivity.scenarios:
        profits = [outcome.profit for outcome in scenario.models.values()]
        assert profits == near([400 - 10 * scenario.ratio, 375 - 25 * scenario.ratio])
        assert scenario.winner == "1"
    assert "earns 3 a case; table 2 (accuracy 80.0%) earns 1.25 a case" in result.verdict
    assert result.table("models")["profit_per_case"].to_list() == near([3, 1.25])
    assert result.plot.earnings().get_xlabel() == "profit per case"


def conclusion(y, score):
    return cl.evaluate(outcome=y, score=score)["score"].risk_levels.conclusion


@pytest.mark.parametrize("seed", range(3))
def test_an_ordinary_tree_is_not_told_that_it_predicts_the_other_outcome(seed):
    """Grown whole on coarse inputs, its few mixed leaves happen to slope the wrong way."""
    rng = np.random.default_rng(seed)
    sure, mixed = rng.random(3000) < 0.3, rng.choice([0.3, 0.5, 0.7], 3000)
    score = np.where(np.arange(3000) < 2700, sure, mixed)
    y = rng.random(3000) < np.where(np.arange(3000) < 2700, 0.12 + 0.5 * sure, 1 - mixed)
    model = cl.evaluate(outcome=y, score=score)["score"]
    assert float(model.calibration.slope) < 0 < float(model.ranking.gini)
    assert model.risk_levels.conclusion.miscalibrated
    assert model.risk_levels.conclusion.cause is None


def test_a_real_tree_is_given_no_cause():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(6000, 4)).round()
    y = rng.random(6000) < expit(inputs.sum(axis=1) - 1.5)
    score = DecisionTreeClassifier(random_state=0).fit(inputs[:3000], y[:3000]).predict_proba(inputs[3000:])[:, 1]
    found = conclusion(y[3000:], score)
    assert (found.verdict, found.cause) == ("too extreme", None)


@pytest.mark.parametrize(
    ("shift", "slope", "bump", "verdict"),
    [(-0.4, 1, 1.2, "too high"), (0.4, 1, -1.2, "too low"), (0, 0.6, 1.2, "too extreme"), (0, 1.5, -1.2, "too timid")],
)
def test_the_range_that_is_cited_points_the_way_of_its_label(shift, slope, bump, verdict):
    """The surest gap of all is at a risk of 60%, and runs against the fault of the whole."""
    risk = np.linspace(0.1, 0.9, 9).round(1)
    events = (2000 * bent(risk, shift + bump * (risk == 0.6), slope)).round()
    rows = {"outcome": np.repeat([1, 0], 9), "score": np.tile(risk, 2), "count": np.append(events, 2000 - events)}
    found = cl.evaluate(**rows)["score"].risk_levels.conclusion
    predicted, observed = map(float, re.search(r"where (\S+)% was predicted and (\S+)% obs", found.message).groups())
    above = predicted > 100 * events.mean() / 2000
    too_high = {"too high": True, "too low": False, "too extreme": above, "too timid": not above}[verdict]
    assert (found.verdict, predicted > observed) == (verdict, too_high)


def cohorts(defaults):
    """A thousand obligors a year, all predicted at 2%."""
    return {"year": 2000 + np.arange(len(defaults)), "pd": [0.02] * len(defaults), "n": [1000] * len(defaults)} | {
        "bads": defaults
    }


@pytest.mark.parametrize(
    ("defaults", "correlation", "verdict", "year_at_fault"),
    [
        ([10, 14, 62, 45, 12, 9, 20, 55], None, "not enough evidence", False),
        ([10, 14, 62, 45, 12, 9, 20, 55], 0.12, "not enough evidence", False),
        ([10, 14, 62, 45, 12, 9, 20, 55], 0, "too low", True),
        ([10, 62, 45, 12], None, "too low", True),
        ([41, 38, 45, 36, 40, 44, 39, 42], None, "too low", False),
        ([21, 18, 20, 22, 19, 20, 21, 70], None, "not enough evidence", True),
    ],
    ids=["cycle", "stated", "independent", "too few years", "always off", "one odd year"],
)
def test_good_and_bad_years_are_not_blamed_on_the_model(defaults, correlation, verdict, year_at_fault):
    named = {"score": "pd", "count": "n", "event_count": "bads", "date": "year"}
    result = cl.evaluate(cohorts(defaults), **named, correlation=correlation)
    assert result["pd"].risk_levels.conclusion.verdict == verdict
    assert ("segment_miscalibrated" in codes(result)) == year_at_fault


def test_an_engine_allows_for_the_economy_too():
    case = Economy(8, stated=False)
    table = pl.DataFrame(case.sample(np.random.default_rng(3)))
    in_memory, on_engine = (case.evaluate(rows) for rows in (table, duckdb.from_arrow(table.to_arrow())))
    assert on_engine.engine
    assert on_engine["pd"].risk_levels.conclusion == in_memory["pd"].risk_levels.conclusion
    assert in_memory["pd"].risk_levels.conclusion.cause == "economy"


def test_a_tilt_in_every_year_is_not_put_down_to_the_economy():
    case = Economy(10, stated=False, slope=0.6)
    found = case.evaluate(case.sample(np.random.default_rng(0)))["pd"].risk_levels.conclusion
    assert found.verdict == "too extreme"
    assert found.message.endswith("The economy, which moves all risks the same way, does not explain that.")


def test_a_tilt_beside_green_lights_says_how_both_can_hold():
    """The two safer grades have 30% fewer events than predicted and the two riskier 10% more, in good years and bad."""
    years, pd = np.tile([0.4, 0.7, 1, 1.3, 1.6], 4), np.array([0.003, 0.01, 0.05, 0.15])
    bads = np.outer(years, 2000 * pd * [0.7, 0.7, 1.1, 1.1]).round().ravel()
    lines = {"year": np.arange(1981, 2001).repeat(4), "grade": list("ABCD") * 20, "pd": np.tile(pd, 20), "bads": bads}
    named = {"score": "pd", "count": "n", "event_count": "bads", "date": "year", "grade": "grade"}
    result = cl.evaluate(lines | {"n": [2000] * 80}, **named, correlation=0.12)
    assert {grade.light for grade in result["pd"].grades} == {"green"}
    assert result["pd"].risk_levels.conclusion.verdict == "too timid"
    assert "No grade's light shows it, as each judges one grade alone." in prose(result.summary())


def test_a_recession_is_the_worst_row_of_the_agency_cohorts_but_no_finding():
    path = shared.folder("books") / "rating_cohorts.csv"
    result = cl.evaluate(path, count="obligors", event_count="defaults", score="pd", grade="grade", date="year")
    assert "segment_miscalibrated" not in codes(result)
    assert result["pd"].risk_levels.conclusion.cause in (None, "economy")
    assert "year = 1991 (1.9% predicted, 4.2% observed), but the economy could" in prose(result.summary(section="over"))


@pytest.mark.parametrize(("rows", "shifted"), [(99, None), (100, True)])
def test_a_period_too_small_to_judge_is_not_said_to_have_shifted(rows, shifted):
    late = np.arange(Y.size) < rows
    result = judge(TABLE.with_columns(year=2020 + late, pd=np.where(late, bent(PD, 2), PD)), date="year")
    assert result.table("periods")["shifted"][1] is shifted
    assert ("shifted in" in prose(result.summary(section="over-time"))) == bool(shifted)
    assert ("scores_shifted" in codes(result)) == bool(shifted)


def test_recalibrating_a_right_score_is_not_said_to_make_it_worse():
    rng, interval_under_zero = np.random.default_rng(0), 0
    for _ in range(40):
        result = cl.recalibrate(outcome=rng.random(1000) < PD[:1000], score=PD[:1000])
        interval_under_zero += result.changes[0].improvement.high < 0
        assert "worse" not in result.summary()
    assert interval_under_zero


def test_a_map_that_does_harm_is_said_to():
    result = cl.recalibrate(outcome=Y, score=PD, method="prior_shift", trained_rate=0.5)
    assert result.summary().startswith("This map makes score worse.")


def test_an_isotonic_map_that_is_called_worse_is_worse_in_the_population():
    rng, excess = np.random.default_rng(0), []
    for _ in range(40):
        risk = rng.choice(PD, 300)
        result = cl.recalibrate(outcome=rng.random(300) < risk, score=risk, method="isotonic")
        if result.summary().startswith("This map makes score worse: try the logistic map"):
            excess.append(np.mean((result.apply(PD) - PD) ** 2) / np.mean(PD * (1 - PD)))
    assert excess
    assert min(excess) > 0.01


@pytest.mark.parametrize(
    ("cutoff", "opening"), [(0.5, "At 0.5, pd breaks the limits"), ([0.4, 0.5], "No given cutoff meets the limits")]
)
def test_limits_are_not_called_unreachable_where_no_cutoff_was_searched_for(cutoff, opening):
    assert Y[PD < 0.15].mean() < 0.1 < Y[PD < 0.4].mean()
    verdict = judge(TABLE, cutoff=cutoff, limits="bad_rate<=10%").verdict
    assert verdict.startswith(opening)
    assert verdict.endswith("give a payoff or a metric to maximize.")


def test_a_limit_that_open_cases_leave_undecided_is_not_called_no_worse():
    new = loans(12_000, 2, odds=1.6).with_columns(y=pl.when(pl.int_range(pl.len()) % 2 == 0).then("y"))
    result = cl.monitor(new, baseline=judge(loans(12_000), payoff=LENDING, limits="bad_rate<=10%"), missing="drop")
    (check,) = (each for each in result.checks if each.check.startswith("bad_rate<="))
    assert check.current.low > check.baseline.high
    assert "the cases still open could explain" in said(result, "limit_not_met")


def test_the_usual_cutoff_names_its_model_among_several():
    result = judge(TABLE, ["weak", "pd"], cutoff={"weak": 0.3})
    missed = int((Y * (PD < 0.5)).sum())
    assert re.search(rf"For pd, the usual cutoff, 0.5, .* misses {missed} of", prose(result.summary(detail=True)))


def test_a_lead_in_ranking_is_claimed_only_if_it_is_sure():
    twin = TABLE.with_columns(twin=bent(PD, np.random.default_rng(0).normal(0, 0.01, PD.size)))
    assert "No other model is shown to rank otherwise" in prose(judge(twin, ["pd", "twin"]).summary(section="ranking"))
    assert "pd surely ranks better than weak" in prose(judge(TABLE, ["weak", "pd"]).summary(section="ranking"))


def test_a_monitored_rule_gets_no_advice_on_a_rule_that_is_not_in_use():
    baseline = judge(TABLE, payoff=LENDING, limits="bad_rate<=8%")
    result = cl.monitor(loans(4000, seed=1), baseline=baseline)
    assert "limit_within_noise" in codes(result.current) - codes(result)

"""Yes-or-no predictions, and the confidence in a predicted label."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import shared
from helpers.checks import codes, counts, ends, near, prose
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.optimize import minimize_scalar
from scipy.stats import norm
from sklearn.metrics import confusion_matrix
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import cutline as cl
from simulations.predictions import Pair
from simulations.running import means


def pair(events, others):
    """Counted lines, from how many of each class both tests flag, only the old, only the new, and neither."""
    columns = {"y": [1] * 4 + [0] * 4, "old": [1, 1, 0, 0] * 2, "new": [1, 0, 1, 0] * 2, "n": [*events, *others]}
    return pl.DataFrame(columns)


def rows_of(lines):
    return lines[np.arange(lines.height).repeat(lines["n"].to_numpy())].drop("n")


def compared(table, **keywords):
    counted = {"count": "n"} if "n" in table.collect_schema() else {}
    return cl.evaluate(table, ["old", "new"], outcome="y", **counted, **keywords)


TRADE = pair((280, 13, 61, 46), (40, 20, 92, 448))  # 12 points up in sensitivity and 12 down in specificity
ROWS = rows_of(TRADE)
CLASS = st.tuples(*[st.integers(0, 40)] * 4).filter(any)


def test_one_prediction_gets_a_confusion_matrix_and_no_talk_of_probabilities():
    result = cl.evaluate(ROWS["y"], ROWS["old"])
    (tn, fp), (fn, tp) = confusion_matrix(ROWS["y"], ROWS["old"])
    assert counts(result["old"].policy) == (tp, fp, fn, tn)
    assert f"old events {tp} {fn} recall" in prose(result.summary())
    assert f"over {fp / tp:.1f} and under {tn / fn:.0f} false alarms" in result.verdict
    assert result["old"].calibration is None
    assert not re.search("probabilit|log loss|calibrat", result.summary(detail=True), re.IGNORECASE)


def test_the_chart_holds_the_four_counts_in_their_places():
    ax = cl.evaluate(ROWS["y"], ROWS["old"]).plot.confusion_matrix(ax=Figure().subplots())
    tiles = {text.get_position(): text.get_text().split()[0] for text in ax.texts}
    assert tiles == {(0, 0): "293", (1, 0): "107", (0, 1): "60", (1, 1): "540"}
    assert [label.get_text() for label in ax.get_yticklabels()] == ["events", "non-events"]


def test_predicting_no_event_is_judged_and_is_no_fault_of_the_set_up():
    result = cl.evaluate(ROWS["y"], np.zeros(1000))
    assert result.verdict.startswith("score flags 0 of 400 events")
    assert "catches_no_event" in codes(result)


def test_a_probability_with_few_values_is_no_prediction():
    for values in ([0, 0.5, 1], [0.1, 0.9, 0.9]):
        model = cl.evaluate(ROWS["y"], np.array(values)[ROWS["old"] + ROWS["new"]])["score"]
        assert (model.yes_or_no, model.calibration is None) == (False, False)


def test_two_levels_and_a_safer_score_are_predictions_too():
    expected = compared(ROWS).comparisons[0]
    words = ROWS.with_columns(pl.col("old", "new").replace_strict({0: "no", 1: "yes"}))
    turned = ROWS.with_columns(pl.col("old", "new") == 0)
    for result in (compared(words, levels="no,yes"), compared(turned, higher_is_safer=True)):
        found = result.comparisons[0]
        assert (found.verdict, found.recall_gain) == (expected.verdict, expected.recall_gain)


@settings(max_examples=30)
@given(CLASS, CLASS)
def test_p_values_are_mcnemars_and_agree_with_the_intervals(events, others):
    (found,) = compared(pair(events, others)).comparisons
    p_values = []
    for gain, cells, sign in ((found.recall_gain, events, 1), (found.specificity_gain, others, -1)):
        differ = cells[1] + cells[2]
        p_values.append(mcnemar(np.reshape(cells, (2, 2)), exact=False, correction=False).pvalue if differ else 1)
        assert (gain.value, gain.p_value) == near((sign * (cells[2] - cells[1]) / sum(cells), p_values[-1]))
        assert (gain.low <= 0 <= gain.high) == (gain.p_value >= 0.05)
    assert found.adjusted_p == near(multipletests(p_values, method="holm")[1].min())
    assert (found.verdict == "cannot tell") == (found.adjusted_p >= 0.05)


@pytest.mark.parametrize("events", [(280, 13, 61, 46), (5, 0, 4, 3), (9, 0, 0, 3)])
def test_each_end_is_where_the_score_test_at_the_likeliest_table_rejects(events):
    (found,) = compared(pair(events, (1, 1, 1, 1))).comparisons
    rows, lost, won = sum(events), events[1], events[2]
    for gain in ends(found.recall_gain):

        def deviance(down, gain=gain):
            return -np.dot([won, lost, rows - won - lost], np.log([down + gain, down, 1 - 2 * down - gain]))

        down = minimize_scalar(deviance, bounds=(max(0, -gain), (1 - gain) / 2), options={"xatol": 1e-10}).x
        score = (won - lost - rows * gain) / np.sqrt(rows * (2 * down + gain * (1 - gain)))
        assert abs(score) == near(norm.ppf(0.975), 1e-5)


def test_gaps_that_cancel_in_the_auc_are_a_trade_off_at_the_cost_where_profits_cross():
    result = compared(TRADE)
    assert result.comparisons[0].roc_auc_gain.value == near(0)
    assert result.verdict.startswith("new trades specificity for recall.")
    assert "a miss costs more than 1.5 false alarms" in result.verdict
    assert compared(TRADE, payoff="fn=-1.5,fp=-1").comparisons[0].profit_gain.value == near(0)
    assert (result.comparisons[0].verdict, result.recommended) == ("trade-off", "old")


@pytest.mark.parametrize(
    ("events", "others", "verdict", "opening"),
    [
        ((280, 13, 61, 46), (40, 20, 22, 518), "better", "Switch to new."),
        ((280, 61, 13, 46), (40, 22, 20, 518), "worse", "Keep old: new does worse."),
        ((280, 13, 61, 46), (2, 2, 5, 16), "trade-off", "new has the higher recall, but may pay"),
        ((280, 13, 15, 46), (40, 20, 22, 518), "cannot tell", "Keep old for now: the data cannot"),
        ((280, 13, 26, 46), (40, 20, 22, 518), "cannot tell", "Keep old for now. "),
    ],
)
def test_verdicts(events, others, verdict, opening):
    result = compared(pair(events, others))
    assert result.comparisons[0].verdict == verdict
    assert result.verdict.startswith(opening)
    assert result.recommended == ("new" if verdict == "better" else "old")


def test_counts_weights_and_ids_give_the_evidence_of_the_cases_behind_them():
    expected = compared(ROWS).comparisons[0].recall_gain
    for same in (compared(TRADE), compared(TRADE.lazy()), compared(ROWS.with_columns(w=50.0), weight="w")):
        assert ends(same.comparisons[0].recall_gain) == near(ends(expected))
    copies = pl.concat([ROWS.with_row_index("patient")] * 5)
    assert compared(copies, id="patient").comparisons[0].recall_gain.se == pytest.approx(expected.se, rel=0.15)
    assert compared(copies, id="none").comparisons[0].recall_gain.se == near(expected.se / 5**0.5)


def test_equal_tests_on_repeated_patients_are_rarely_called_different():
    assert means(Pair(200, rows_each=4, weighted=True), runs=60)["Called different"] <= 0.1


def test_matrix_takes_scikit_learns_array():
    array = confusion_matrix(ROWS["y"], ROWS["old"])
    for table in (array, array.tolist(), pd.crosstab(ROWS["y"].to_numpy(), ROWS["old"].to_numpy())):
        assert counts(cl.matrix(table)["1"].policy) == (293, 60, 107, 540)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        *((confusion_matrix(ROWS["y"], ROWS["old"], normalize=how), "shares") for how in ("true", "pred", "all")),
        ([540, 60, 107, 293], "2 by 2"),
        (np.eye(3), "2 by 2"),
        ([[1, 2], [3]], "2 by 2"),
        ([[1, -2], [3, 4]], "fp is a number of cases"),
        (pd.DataFrame([[1, 2], [3, 4]], ["bad", "good"], ["bad", "good"]), "which is the event"),
    ],
)
def test_matrix_refuses_what_it_would_have_to_guess(table, message):
    with pytest.raises(cl.InputError, match=message):
        cl.matrix(table)


def risks(mean_log_odds):
    rng = np.random.default_rng(0)
    risk = 1 / (1 + np.exp(-rng.normal(mean_log_odds, 1.5, 4000)))
    return rng.random(risk.size) < risk, risk


@pytest.mark.parametrize("mean_log_odds", [-2.5, -1, 0, 1])
def test_the_confidence_in_a_label_is_named_and_not_sent_to_higher_is_safer(mean_log_odds):
    outcome, risk = risks(mean_log_odds)
    result = cl.evaluate(outcome, np.maximum(risk, 1 - risk))
    assert "under 0.5" in result.verdict
    assert "confidence in the predicted label" in result.verdict
    assert not re.search("higher.is.safer|recalibrate", result.summary(), re.IGNORECASE)


def test_other_scores_above_a_half_are_not_taken_for_it():
    outcome, risk = risks(-2.5)
    low = risk < 0.5
    assert "score_runs_wrong_way" in codes(cl.evaluate(outcome[low], 1 - risk[low]))
    assert "score_may_be_confidence" not in codes(cl.evaluate(~outcome[low], 1 - risk[low]))
    assert "score_may_be_confidence" not in codes(cl.evaluate(outcome, 1 / (1 + np.exp(-risk))))


def test_the_fields_export_of_confidences():
    path = shared.folder("cases") / "field" / "label_confidence.csv"
    assert "confidence in the predicted" in cl.evaluate(path, "prediction_score", outcome="bought", count="n").verdict


@pytest.mark.parametrize("rival_has_scale", [False, True])
def test_under_a_payoff_the_gain_is_over_what_the_champion_predicts(rival_has_scale):
    rows = rows_of(TRADE)
    if rival_has_scale:
        rows = rows.with_columns(new=0.1 + 0.5 * pl.col("new"))
    result = compared(rows, payoff="fn=-6,fp=-1")  # at which flagging everyone beats the old predictions
    old, new = -6 * (61 + 46) - (40 + 20), -6 * (13 + 46) - (40 + 92)
    assert [result[name].policy.profit.value for name in ("old", "new")] == [old, new]
    assert result.comparisons[0].profit_gain.value == pytest.approx(new - old, rel=0.05)

"""The page in Chromium. The `show` fixture fails a test on any console message or request."""

import math
import re

import numpy as np
import polars as pl
import pytest
from helpers.samples import LENDING, hidden, judge, loans

import cutline as cl
from cutline import demo
from cutline.analyses.decision.what_if import READINGS
from cutline.core import formatting
from cutline.core.metric import Counts, find_metric
from cutline.core.payoff import CELLS


def readings(page, names):
    return {name: page.inner_text(f"#{name}") for name in names}


def agrees(page, policy, rates=("approval_rate", "bad_rate", "recall", "precision", "specificity", "accuracy")):
    expected = {f"count-{cell}": formatting.count(getattr(policy.real_counts, cell)) for cell in CELLS}
    expected |= {name: formatting.percent(policy.metrics[name].value) for name in rates}
    expected["profit"] = formatting.money(policy.profit.value)
    assert readings(page, expected) == expected


def test_the_slider_and_a_payoff_give_what_python_gives(show, result_of, html_of):
    page = show(html_of("demo"))
    agrees(page, result_of("demo")["pd_logit"].best)
    page.select_option("#model", "pd_gbm")
    page.locator("#cutoff").click(position={"x": 150, "y": 8})
    dragged = page.inner_text("#rule")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#rule") != dragged
    page.fill("#worth-fn-rate", "75")
    page.fill("#worth-fp", "-200")
    cutoff = re.fullmatch(r"Decline when pd_gbm is (\S+) or more\.", page.inner_text("#rule"))[1]
    payoff = "fn=-0.75*balance,tn=0.15*balance,fp=-200"
    same = cl.evaluate(demo.DATA, outcome="default", score="pd_gbm", payoff=payoff, cutoff=cutoff)
    agrees(page, same["pd_gbm"].at_cutoffs[0])
    page.click("#reset")
    agrees(page, result_of("demo")["pd_logit"].best)


def test_the_keyboard_reaches_both_ends_and_the_limits_show(show, result_of, html_of):
    page, result = show(html_of("limits")), result_of("limits")
    for key, baseline in (("Home", "flag_everyone"), ("End", "pass_everyone")):
        page.press("#cutoff", key)
        agrees(page, result.baselines[baseline])
        assert page.is_hidden("#barred") == result.baselines[baseline].feasible


def test_the_slider_counts_declined_rows_and_stops_short_of_them(show):
    result = judge(hidden(loans(), pl.col("points") < 520), "points", higher_is_safer=True, payoff=LENDING, cutoff=520)
    page = show(result.to_html())
    page.press("#cutoff", "Home")
    page.press("#cutoff", "End")
    agrees(page, result["points"].policy, rates=("approval_rate", "bad_rate"))


@pytest.mark.parametrize(("job", "drawn"), [("lending", "bad rate"), ("screening", "sensitivity"), (None, "recall")])
def test_without_a_payoff_it_draws_the_jobs_own_rate_and_points_to_no_peak_of_accuracy(job, drawn, show):
    page = show(judge(loans(400), job=job).to_html())
    assert "accuracy" not in (page.inner_text("#lesson") + page.text_content("#peaks")).lower()
    assert drawn in page.text_content("#peaks")


def test_a_table_can_be_priced_anew(show, html_of):
    page = show(html_of("tables"))
    assert "Profit peaks at 85.0% approved and accuracy at 100% approved" in page.inner_text("#lesson")
    page.fill("#worth-fn", "-7.5")
    agrees(page, cl.matrix("tp=5,fn=5,fp=10,tn=80", payoff="fn=-7.5,tn=5")["1"].policy)


@pytest.mark.parametrize("name", ["points", "crowded"])
def test_the_what_if_starts_at_the_policy(name, show, result_of, html_of):
    page, result = show(html_of(name)), result_of(name)
    policy = result[result.recommended].policy
    agrees(page, policy, ("recall", "precision"))
    assert f" is {formatting.score(policy.cutoff)} or more" in page.inner_text("#rule")


def test_a_zoomed_slider_widens_when_the_peak_leaves_it(show, html_of):
    page = show(html_of("fraud"))
    assert float(page.get_attribute("#cutoff", "max")) < 2000
    page.fill("#worth-cost", "-1")
    assert page.get_attribute("#cutoff", "max") == "8000"


def test_the_formulas_are_pythons(show, html_of):
    page, rng = show(html_of("tables")), np.random.default_rng(0)
    cells = np.hstack([rng.integers(0, 3, (4, 60)), rng.lognormal(3, 3, (4, 60))])
    tables = [dict(zip(CELLS, column, strict=True)) for column in cells.T.tolist()]
    assert page.evaluate("Object.keys(metrics)") == list(READINGS)
    for name in READINGS:
        found = page.evaluate("([name, tables]) => tables.map(metrics[name])", [name, tables])
        assert found == pytest.approx(find_metric(name)(Counts(*cells)).tolist(), nan_ok=True)


@pytest.mark.parametrize("style", ["count", "money", "percent"])
def test_the_number_styles_are_pythons(style, show, html_of):
    rng = np.random.default_rng(0)
    values = [0, 1, 100, 0.0625, 0.15, 12.5, 1234.5, 999_600, 99_999.7, 0.9998, math.nan, *np.arange(1, 400) / 400]
    values += [0.99998, 0.99999, 0.999991, 0.9999999, 1 - 1e-13, 1.0000001]
    values += (rng.choice([-1, 1], 500) * 10 ** rng.uniform(-8, 13, 500)).tolist()
    found = show(html_of("tables")).evaluate("([style, values]) => values.map(figures[style])", [style, values])
    assert found == [getattr(formatting, style)(value) for value in values]


def test_charts_show_with_scripts_off(show, html_of):
    page = show(html_of("demo"), java_script_enabled=False)
    charts = page.locator("figure svg").all()
    assert len(charts) >= 10
    assert all(chart.bounding_box()["height"] > 100 for chart in charts)
    assert page.is_hidden("#trial")


def test_a_studys_page_shows_real_counts_and_restated_rates(show, html_of, result_of):
    page, result = show(html_of("study")), result_of("study")
    assert sum(int(page.inner_text(f"#count-{cell}").replace(",", "")) for cell in ("tp", "fn")) == result.events
    assert page.inner_text("#precision") == formatting.percent(result.chosen.policy.precision.value)


def test_two_results_in_a_notebook_keep_to_themselves(show, result_of):
    page = show(f"<h1>Notes</h1>{result_of('tables')._repr_html_()}{result_of('bare table')._repr_html_()}")
    first, second = page.main_frame.child_frames
    first.press("#cutoff", "Home")
    assert [frame.inner_text("#count-tn") for frame in (first, second)] == ["0", "80"]
    assert page.evaluate("[document.styleSheets.length, document.scripts.length]") == [0, 0]

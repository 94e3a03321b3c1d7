"""The first screen is one screen, with what bears on the decision. All the rest is in a section."""

import html
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers.checks import prose
from helpers.samples import LENDING, bent, columns, judge, loans
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import cutline as cl
from cutline import demo, report
from cutline.analyses import unmissable
from cutline.render import outline, terminal
from cutline.render.section import Cell, Concern, Document, Grid, Line, Opening, Remark, Section

TABLE, LATER = loans(4000), loans(3000, seed=1)
Y, PD, REGION = columns(TABLE, "y pd region")
CROWDED = {"payoff": LENDING, "limits": "bad_rate<=10%", "by": "region", "grade": "grade", "date": "day"}
CASES = {
    "demo": lambda: cl.evaluate(demo.DATA, **demo.SETTINGS),
    "crowded": lambda: judge(TABLE, ["weak", "pd"], **CROWDED, cutoff={"weak": 0.1}, holdout=LATER),
    "not confirmed": lambda: judge(TABLE, payoff=LENDING, holdout=LATER.with_columns(pl.col("pd").reverse())),
    "fraud": lambda: judge(TABLE, ["weak", "pd"], payoff="fraud(amount,100)", limits="flagged<=150", holdout=LATER),
    "study": lambda: judge(TABLE, ["pd", "weak"], job="screening", maximize="recall", limits="specificity>=90%"),
    "validation": lambda: judge(TABLE, ["pd", "weak"], grade="grade", date="day", job="lending"),
    "infeasible": lambda: judge(TABLE, payoff=LENDING, limits="recall>=0.9,precision>=0.9"),
    "alarm": lambda: cl.monitor(loans(3000, 2, odds=2), baseline=judge(TABLE, ["pd", "weak"], **CROWDED)),
    "matrices": lambda: cl.matrix("tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", payoff="fn=-50,tn=5"),
}


@cache
def result_of(case):
    return CASES[case]()


@pytest.mark.parametrize("case", CASES)
def test_one_screen_and_three_short_sentences(case):
    result = result_of(case)
    assert len(result.summary().splitlines()) <= 30
    sentences = re.split(r"(?<=\.) ", result.verdict)
    assert len(sentences) <= 3
    assert max(len(sentence.split()) for sentence in sentences) <= 40


@pytest.mark.parametrize("case", ["crowded", "alarm"])
def test_the_sections_together_hold_all_that_detail_does(case):
    result = result_of(case)
    names = [part.title for part in outline.outline(report.describe(result, roomy=True))]
    parts = prose(result.summary(section=names, width=5000))
    lines = result.summary(detail=True, width=5000).splitlines()[1:]
    assert [line for line in lines if prose(line) not in parts] == []


def test_what_a_holdout_pushes_out_of_the_verdict_follows_it():
    result = result_of("crowded")
    assert "holdout" in result.verdict
    assert f"The rule approves {result.chosen.policy.approval_rate:.1%}" in prose(result.summary())


def test_a_saved_result_keeps_its_grounds_and_an_old_one_gets_none_twice(tmp_path):
    result_of("crowded").to_json(tmp_path / "result.json")
    assert cl.load(tmp_path / "result.json").summary(section="why") == result_of("crowded").summary(section="why")
    old = cl.load(Path(__file__).parents[1] / "saved/format-1/evaluation.json")
    assert "Why" not in report.describe(old).paragraphs()


def test_the_demo_needs_no_decision_on_a_far_error_or_on_another_model():
    result = result_of("demo")
    faults = {each.model: each for each in result.findings if each.code == "miscalibrated"}
    assert faults.keys() == {"pd_logit", "pd_balanced"}
    assert result["pd_logit"].risk_levels.conclusion.where[0] > 3 * result.rule.cutoff
    first, rest = html.unescape(result.to_html()).split("<nav")
    for finding in faults.values():
        assert finding.message not in first + prose(result.summary())
        assert finding.message in rest
        assert finding.message in prose(result.summary(section="findings"))


@pytest.mark.parametrize(("cutoff", "bears"), [(0.5, True), (0.2, False)])
def test_an_error_in_one_range_bears_on_a_cutoff_in_that_range(cutoff, bears):
    risk = np.linspace(0.1, 0.9, 9).round(1)
    events = 2000 * risk + 130 * (risk == 0.5)
    rows = {
        "outcome": np.repeat([1, 0], 9),
        "score": np.tile(risk, 2),
        "count": np.append(events, 2000 - events).round(),
    }
    result = cl.evaluate(**rows, cutoff=cutoff)
    (finding,) = (each for each in result.findings if each.code == "miscalibrated")
    assert finding.bears_on_decision == bears
    assert (f"{finding.message} {finding.advice}" in prose(result.summary())) == bears


def _first_screens(result):
    return prose(result.summary()), html.unescape(result.to_html()).split("<nav")[0]


def test_a_leak_and_missing_rows_are_not_crowded_out_by_lesser_warnings():
    luck = np.random.default_rng(3).random(Y.size)
    table = TABLE.with_columns(charged_off=Y * (1 + luck), pd=bent(PD, -0.6), y=np.where(luck < 0.1, np.nan, Y))
    table = table.with_columns(pd=pl.when(pl.Series(luck) < 0.9).then("pd"))
    result = judge(table, payoff=LENDING, limits="bad_rate<=10%", inputs=["charged_off"], missing="drop")
    messages = {each.code: each.message for each in result.findings}
    assert {"limit_within_noise", "miscalibrated"} < messages.keys()
    for screen in _first_screens(result):
        for code in ("input_leaks_outcome", "rows_dropped", "outcomes_missing"):
            assert messages[code] in screen


def test_many_critical_findings_of_one_kind_do_not_hide_another():
    many = [cl.Finding("score_runs_wrong_way", "critical", f"Score {n} runs the wrong way.", "Look.") for n in range(4)]
    last = cl.Finding("holdout_repeats_rows", "critical", "The holdout repeats rows.", "Split them.")
    for screen in _first_screens(replace(result_of("crowded"), findings=(*many, last))):
        assert many[0].message in screen
        assert last.message in screen


def test_of_many_alarms_a_short_table_keeps_the_broken_limit():
    new = loans(6000, 2, odds=2).with_columns(pl.col("pd") / 2)
    result = cl.monitor(new, baseline=judge(TABLE, payoff=LENDING, limits="bad_rate<=10%"))
    checks = report.describe(result).opening.grids[0]
    assert len(checks.concerns) > 5
    assert "bad rate at most 10%" in [line.cells[0].text for line in checks.cut(2).lines]


def test_every_unmissable_warning_is_a_kind_of_warning():
    kinds = report.finding_kinds()
    assert {kinds[code].severity for code in unmissable.WARNINGS} == {"warning"}


def test_one_section_by_any_piece_of_its_name():
    result = result_of("crowded")
    said = result.summary(section="risk-levels")
    assert said.startswith("Risk levels\n")
    assert said in result.summary(detail=True)
    assert said == result.summary(section="Risk Levels") == result.summary(section=["levels"])
    with pytest.raises(cl.InputError, match=r"no section 'vintages'\. Choose from .*by-region"):
        result.summary(section="vintages")
    with pytest.raises(cl.InputError, match="several sections like 'st'"):
        result.summary(section="st")
    with pytest.raises(cl.InputError, match="Leave one out"):
        result.summary(section="ranking", detail=True)


def test_a_section_opens_with_a_region_that_does_not_rank():
    result = judge(TABLE.with_columns(pd=np.where(REGION == "east", PD[::-1], PD)), payoff=LENDING, by="region")
    said = result.summary(section="by-region")
    assert said.splitlines()[1].startswith("pd ranks worse in region = east (AUC 0.")
    assert [line.split()[0] for line in said.splitlines() if re.match(r"\w+ ! +\d", line)] == ["east"]


def test_a_section_opens_with_a_month_at_twice_its_prediction():
    table = loans(12_000)
    june, worse = table["day"].dt.month() == 6, np.random.default_rng(1).random(12_000) < bent(table["pd"], 1.1)
    result = judge(table.with_columns(y=np.where(june, worse, table["y"])), date="day", period="month")
    assert result.summary(section="over-time").splitlines()[1].startswith("pd misjudges the risk in day = 2023-06")


def test_a_page_keeps_the_worst_group_though_it_is_the_smallest():
    shop = np.where(np.arange(Y.size) < 30, "bad", (np.arange(Y.size) % 60).astype(str))
    result = judge(TABLE.with_columns(shop=shop, y=np.where(shop == "bad", 1, Y)), by="shop")
    section = next(each for each in report.describe(result).sections if each.title == "By shop")
    assert len(section.grids[0].lines) == 50
    assert "bad !" in [line.cells[0].text for line in section.grids[0].lines]
    assert section.lead.startswith("pd misjudges the risk in shop = bad")
    drawn = [label.get_text() for label in result.plot.segments(Figure().subplots()).get_yticklabels()]
    assert len(drawn) == 16
    assert "bad !" in drawn


@pytest.mark.parametrize(
    ("job", "first", "absent"),
    [("lending", ["Gini", "KS"], "Net benefit"), ("screening", ["AUC"], "expected max. profit")],
)
def test_each_job_sees_its_own_figures_first(job, first, absent):
    result, plain = judge(TABLE, job=job), judge(TABLE)
    heading = next(line for line in result.summary(section="ranking", width=500).splitlines() if line[:5] == "model")
    assert heading.split()[1 : len(first) + 1] == first
    assert absent in plain.summary(detail=True, width=500)
    assert absent not in result.summary(detail=True, width=500)
    assert result.table("decision_curve").equals(plain.table("decision_curve"))
    assert result.table("ranking").equals(plain.table("ranking"))


def test_a_swap_that_catches_more_fraud_reads_as_a_gain():
    result = judge(TABLE, ["weak", "pd"], payoff="tp=40,fp=-12", job="fraud")
    weak = TABLE["weak"].to_numpy() >= result["weak"].best.cutoff
    newly_reviewed = (result["pd"].best.cutoff <= PD) & ~weak
    gained = np.where(Y, 40, -12)[newly_reviewed].sum()
    assert gained > 0
    assert re.search(
        rf"chosen cutoffs +newly reviewed .* \+{gained:,} ", result.summary(section="challengers", width=500)
    )
    assert "cost of missed frauds" in result.summary(section="strategy", width=500)


def test_a_difference_of_rates_is_in_points():
    result = result_of("study")
    gain = result.comparisons[0].gain
    assert f"{100 * gain.value:+.1f} points ({100 * gain.low:+.1f} to {100 * gain.high:+.1f})" in result.verdict


def _grid(gravities):
    lines = [Line([Cell(str(n)), Cell("x")], concern=g and Concern(f"Row {n}.", g)) for n, g in enumerate(gravities)]
    return Grid("", ["row", "value"], [True, True], lines)


GRAVITIES = st.lists(st.none() | st.floats(0.1, 9), min_size=1, max_size=40)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(GRAVITIES, st.integers(1, 40))
def test_the_gravest_row_leads_and_survives_any_cut(gravities, most):
    grid = _grid(gravities)
    kept = [int(line.cells[0].text) for line in grid.cut(most).lines]
    assert kept == sorted(kept)
    assert len(kept) == min(most, len(gravities))
    lead = Section("Rows", "The rest.", grids=[grid]).worst_first().lead
    if any(gravities):
        worst = int(np.argmax([gravity or 0 for gravity in gravities]))
        assert worst in kept
        assert lead == f"Row {worst}. The rest."
    else:
        assert lead == "The rest."


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(GRAVITIES, min_size=1, max_size=4), st.lists(st.integers(1, 60), max_size=8))
def test_no_analysis_can_make_the_summary_longer(tables, lengths):
    texts = [f"{n} " + "word " * length for n, length in enumerate(lengths)]
    first, *grids = map(_grid, tables)
    document = Document(
        Opening("Keep it.", grids=[first]),
        remarks=[Remark(text[0], text) for text in texts],
        sections=[Section("Part", "", summary=[*grids, *texts])],
        findings=[cl.Finding("code", "warning", text, "Look.") for text in texts],
    )
    assert len(terminal.render(document, detail=False, width=80, colour=False).splitlines()) <= 30

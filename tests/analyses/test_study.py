"""A study leads with its real counts, which `prevalence` never replaces."""

import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import near, prose
from helpers.samples import loans

import cutline as cl
from cutline import report

STUDY = pl.DataFrame({"ill": [1, 1, 0, 0], "marker": [9, 2, 9, 2], "n": [26, 15, 14, 58]})
SETTINGS = {"outcome": "ill", "count": "n", "job": "screening", "prevalence": 0.05}
PPV = 0.05 * 26 / 41 / (0.05 * 26 / 41 + 0.95 * 14 / 72)
NPV = 0.95 * 58 / 72 / (0.95 * 58 / 72 + 0.05 * 15 / 41)


@pytest.mark.parametrize(
    "result",
    [
        lambda: cl.evaluate(STUDY, "marker", cutoff=5, **SETTINGS),
        lambda: cl.evaluate(STUDY.lazy(), "marker", maximize="youden", **SETTINGS),
        lambda: cl.evaluate(STUDY.with_columns(pl.col("marker") > 5), "marker", **SETTINGS),
        lambda: cl.matrix([[58, 14], [15, 26]], job="screening", prevalence=0.05),
    ],
    ids=["given", "chosen", "yes-or-no", "matrix"],
)
def test_the_summary_has_the_counts_and_the_predictive_values_by_bayes(result, tmp_path):
    result().to_json(tmp_path / "study.json")
    found = cl.load(tmp_path / "study.json")
    assert "26 of 41 cases (sensitivity 63.4%)" in found.verdict
    assert "58 of 72 non-cases (specificity 80.6%)" in found.verdict
    for words in ("At a prevalence of 5.0%", f"{PPV:.1%}", f"{NPV:.1%}"):
        assert words in prose(found.summary())
    policy = found[found.lead].policy
    assert vars(policy.counted) == {"tp": 26, "fp": 14, "fn": 15, "tn": 58}
    assert policy.tp / (policy.tp + policy.fp) == near(PPV)


def test_without_a_prevalence_the_predictive_values_are_said_to_be_the_rows_own():
    summary = prose(cl.evaluate(STUDY, "marker", cutoff=5, **SETTINGS | {"prevalence": None}).summary())
    assert "At these rows' prevalence of 36.3%, marker has PPV 65.0%" in summary


def test_every_grid_counts_whole_cases():
    table = loans(2000)
    keywords = {"outcome": "y", "job": "screening", "prevalence": 0.013, "grade_edges": [0.1, 0.3], "by": "region"}
    result = cl.evaluate(table, ["pd", "weak"], cutoff=[0.2, 0.3], payoff="fn=-50,fp=-1", **keywords)
    headings = {"cases", "cases referred", "cases discharged", "non-cases referred", "non-cases discharged"}
    shown = []
    for section in report.describe(result, roomy=True, flip=True).sections:
        for grid in (grid for grid in section.grids if not grid.title.startswith("Deciles")):  # which split rows
            for line in grid.lines:
                names = [line.cells[0].text] * len(line.cells) if grid.sideways else grid.headings
                shown += [cell.value for name, cell in zip(names, line.cells, strict=True) if name in headings]
    shown = [value for value in shown if value is not None]
    assert len(shown) > 50
    assert all(float(value).is_integer() for value in shown)
    graded = result.table("grades", "pd")
    bands = np.digitize(table["pd"], [0.1, 0.3])
    assert graded["counted_rows"].to_list() == np.bincount(bands).tolist()
    assert graded["counted_events"].to_list() == np.bincount(bands, table["y"]).tolist()
    last = result.table("cutoffs", "pd").row(-1, named=True)
    assert (last["counted_tp"], last["counted_fp"]) == (table["y"].sum(), 2000 - table["y"].sum())


def test_the_published_study():
    path = shared.folder("reference") / "asah.csv"
    result = cl.evaluate(path, "s100b", outcome="outcome", event="Poor", cutoff=0.205, job="screening", prevalence=0.05)
    assert "26 of 41 cases" in result.verdict
    assert "58 of 72 non-cases" in result.verdict


def test_the_confusion_matrix_on_the_screen_has_the_real_counts():
    shown = prose(str(cl.evaluate(STUDY, "marker", cutoff=5, **SETTINGS)))
    assert "cases 26 15 sensitivity" in shown
    assert "non-cases 14 58 specificity" in shown

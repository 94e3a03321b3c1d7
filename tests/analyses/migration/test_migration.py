from collections import Counter

import duckdb
import numpy as np
import polars as pl
import pytest
from helpers.checks import codes

import cutline as cl

PANEL = {"outcome": "y", "score": "pd", "id": "who", "grade": "grade", "date": "year"}
RISKS = {"A": 0.05, "B": 0.2, "C": 0.4}


def panel(matrix):
    moves = [
        (a, b)
        for a, line in zip("ABC", matrix, strict=True)
        for b, n in zip("ABC", line, strict=True)
        for _ in range(n)
    ]
    rows = [
        (f"secret{who}", 2020 + later, grade, RISKS[grade], int(who % 5 == 0))
        for who, move in enumerate(moves)
        for later, grade in enumerate(move)
    ]
    return pl.DataFrame(rows, ["who", "year", "grade", "pd", "y"], orient="row")


CHECK = panel([(80, 15, 5), (10, 80, 10), (5, 15, 80)])


def test_check_values(tmp_path):
    result = cl.evaluate(CHECK, **PANEL)
    assert (result.migration.total.upper_bandwidth, result.migration.total.lower_bandwidth) == pytest.approx((0.7, 0.7))
    cell = result.table("migration_tests").filter(**{"from": "A", "to": "C"})
    assert cell["z"].item() == pytest.approx(2.29416, abs=5e-6)
    assert result.table("migration").columns == ["from", "to", "rows"]
    assert "secret" not in result.to_json(tmp_path / "saved.json") + result.to_html()
    assert cl.load(tmp_path / "saved.json").migration == result.migration
    assert "grades_are_skipped" not in codes(result)


def test_bandwidths_go_by_direction_and_are_undefined_without_movers():
    result = cl.evaluate(panel([(50, 2, 30), (0, 50, 0), (0, 0, 50)]), **PANEL)
    total = result.migration.total
    assert (total.downgraded, total.upper_bandwidth, total.lower_bandwidth) == (32, 62 / 64, None)
    assert "grades_are_skipped" in codes(result)


@pytest.mark.parametrize("grading", [{}, {"grade": None, "grade_edges": [0.1, 0.3]}])
@pytest.mark.parametrize(
    "form", [pl.DataFrame.clone, pl.DataFrame.lazy, lambda t: duckdb.connect().from_arrow(t.to_arrow())]
)
def test_an_untidy_panel_against_a_loop(form, grading):
    rng, size = np.random.default_rng(0), 900
    grade = rng.choice(list("ABC"), size)

    def with_blanks(values):
        return pl.Series(values).scatter(rng.choice(size, 30), None)

    table = pl.DataFrame(
        {
            "who": with_blanks(rng.integers(250, size=size)),
            "year": with_blanks(rng.integers(2020, 2024, size)),
            "grade": grade if grading else with_blanks(grade),
            "pd": [RISKS[each] for each in grade],
            "y": with_blanks(rng.integers(2, size=size)),
        }
    )
    worst = {}
    for who, year, own in table[:, :3].drop_nulls().iter_rows():
        worst[who, year] = max(own, worst.get((who, year), own))
    pairs = (
        (worst.get((who, y), "(entered)"), worst.get((who, y + 1), "(left)"))
        for who in range(250)
        for y in range(2020, 2023)
    )
    wanted = Counter(pair for pair in pairs if pair != ("(entered)", "(left)"))
    result = cl.evaluate(form(table), **PANEL | grading, missing="drop")
    name = dict(zip(result.migration.grades, "ABC", strict=True))
    assert {(name.get(a, a), name.get(b, b)): n for a, b, n in result.table("migration").iter_rows()} == wanted


def test_ids_that_are_never_seen_twice_running_have_no_matrix():
    result = cl.evaluate(CHECK.with_columns(who=pl.int_range(600)), **PANEL)
    with pytest.raises(cl.InputError, match="needs id, grade and date"):
        result.table("migration")


@pytest.mark.parametrize("new", [CHECK, CHECK.drop("y"), CHECK.drop("y").lazy()], ids=["outcomes", "none", "engine"])
def test_monitoring_has_it_on_the_baselines_scale(new):
    baseline = cl.evaluate(CHECK, **PANEL, grade_order="C,A,B")
    result = cl.monitor(new, baseline=baseline)
    assert result.migration.grades == ("C", "A", "B")
    assert result.table("migration").equals(baseline.table("migration"))
    assert result.summary(detail=True).count("Migration: the grade one period later") == 1


def test_a_challenger_monitored_alone_is_not_tested_in_the_champions_grades():
    table = CHECK.with_columns(other=pl.col("pd") / 4)
    baseline = cl.evaluate(table, **PANEL | {"score": ["pd", "other"]})
    result = cl.monitor(table, baseline=baseline, score="other")
    assert {grade.light for grade in result.current["other"].grades} == {"grey"}
    assert "Concentration" in result.summary(detail=True)

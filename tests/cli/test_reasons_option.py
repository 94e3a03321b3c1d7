"""Reasons through the flags, a TOML file and `apply`."""

from pathlib import Path

import polars as pl
import pytest

CARD = pl.DataFrame(
    {
        "bad": [1, 1, 0, 0, 1, 0],
        "pts_late": [10, 40, 40, 40, 10, 40],
        "pts_arrears": [20, 20, 30, 30, 30, 30],
        "pts_age": [25, 5, 25, 25, 5, 35],
        "other": [3, 1, 2, 1, 2, 3],
    }
).with_columns(points=500 + pl.sum_horizontal("^pts_.*$"))
JUDGE = ["evaluate", "card.csv", "--outcome", "bad", "--higher-is-safer", "points", "--json", "result.json"]
APPLY = ["apply", "card.csv", "--rule", "result.json", "--output", "decided.csv"]


@pytest.mark.parametrize(
    "how",
    [["--contributions", "pts_*", "--reasons", "Late, or in arrears=pts_late,pts_arrears"], ["--config", "a.toml"]],
)
def test_from_the_evaluation_to_the_file(cutline, how):
    CARD.write_csv("card.csv")
    Path("a.toml").write_text('contributions = "pts_*"\n[reasons]\n"Late, or in arrears" = ["pts_late", "pts_arrears"]')
    assert cutline(*JUDGE, "--score", "points", "--cutoff", 580, *how).returncode == 0
    assert cutline(*APPLY).returncode == 0
    late = "Late, or in arrears"  # the means are 56.7 for it, and 20 for age
    expected = [(late, None), ("pts_age", None), (None, None), (None, None), (late, "pts_age"), (None, None)]
    assert pl.read_csv("decided.csv")["reason_1", "reason_2"].rows() == expected
    assert cutline(*APPLY, "--decision-only").returncode == 0
    assert pl.read_csv("decided.csv").columns == [*CARD.columns, "decision"]


def test_apply_says_when_the_reasons_are_another_models(cutline):
    CARD.write_csv("card.csv")
    cutoffs = ["--cutoff", "points=580", "--cutoff", "other=3"]
    assert (
        cutline(*JUDGE, "--score", "points", "--score", "other", *cutoffs, "--contributions", "pts_*").returncode == 0
    )
    said = [" ".join(cutline(*APPLY, "--option", f"{name} as given").stdout.split()) for name in ("points", "other")]
    assert ["no reasons, since the contributions add up to 'points'" in each for each in said] == [False, True]

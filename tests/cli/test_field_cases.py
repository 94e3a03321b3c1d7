"""Inputs modelled on public reports and files, each run as its user would type it."""

import json
import shlex

import polars as pl
import pytest
from helpers import shared

FOLDER = shared.folder("cases") / "field"


@pytest.fixture
def run(cutline):
    def typed(command):
        return cutline(*(FOLDER / word if (FOLDER / word).is_file() else word for word in shlex.split(command)))

    return typed


def saved(run, command):
    return json.loads(run(f"{command} --json -").stdout)


@pytest.mark.parametrize(
    ("arguments", "auc"),
    [
        (
            "sentinel_9999.csv --outcome bad --score fico --higher-is-safer fico --count n --no-score 9999 "
            "--missing drop",
            0.8011,
        ),
        ("band_table.csv --event-count bads --count accounts --score pd --grade grade", 0.7848),
        ("text_rating.csv --outcome outcome --score risk --levels Low,Medium,High", 0.8429),
        ("two_files_labels.csv two_files_scores.csv --outcome obs --score score --id id", 0.9),
        ("same_column_twice.csv --outcome outcome --score decile", 0.9),
        ("r_write_table.txt --outcome obs --score score", 0.9),
    ],
)
def test_read(run, arguments, auc):
    (model,) = saved(run, f"evaluate {arguments}")["models"].values()
    assert model["ranking"]["roc_auc"]["value"] == pytest.approx(auc, abs=5e-5)
    assert bool(model["grades"]) == ("--grade" in arguments)


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("evaluate sentinel_9999.csv --outcome bad --score fico --higher-is-safer fico --count n", "9999"),
        ("recalibrate sentinel_9999.csv --outcome bad --score fico --higher-is-safer fico --count n", "9999"),
        ("evaluate band_table.csv --outcome bads --count accounts --score pd", "--event-count"),
        ("evaluate text_rating.csv --outcome outcome --score risk", "--levels"),
        ("evaluate two_files_labels.csv two_files_scores.csv --outcome obs --score score", "--id"),
        ("evaluate no_header.csv --outcome 0 --score 0.1", "no header"),
    ],
)
def test_refused(run, command, named):
    done = run(command)
    assert done.returncode == 2
    assert named in " ".join(done.stderr.split())


def test_declined_rows_raise_no_alarm(run):
    run("evaluate declined_base.csv --outcome bad --score pd --count n --cutoff 0.3 --json base.json")
    assert run("monitor declined_new.csv --baseline base.json --csv checks=checks.csv").returncode == 0
    checks = {row["check"]: row for row in pl.read_csv("checks.csv").iter_rows(named=True)}
    assert checks["distribution"]["current"] == pytest.approx(0)
    assert checks["approval_rate"]["current"] == pytest.approx(0.8)


def test_a_moved_tail_raises_one(run):
    run("evaluate tail_base.csv --outcome fraud --score p --count n --cutoff 0.1 --json base.json")
    assert run("monitor tail_new.csv --baseline base.json").returncode == 1


def test_a_code_does_not_reverse_a_recalibration(run):
    how = "--outcome bad --score fico --higher-is-safer fico --count n --no-score 9999 --missing drop"
    assert saved(run, f"recalibrate sentinel_9999.csv {how}")["map"]["slope"] > 0


def test_a_tree_with_three_values_is_too_extreme(run):
    command = "evaluate tree_three_values.csv --outcome y --score p --count n"
    assert saved(run, command)["models"]["p"]["calibration"]["ece"]["value"] == pytest.approx(0.15, abs=0.005)
    assert "too extreme" in run(f"{command} --csv calibration").stdout


def test_just_over_one_is_a_probability(run):
    assert saved(run, "evaluate just_over_one.csv --outcome y --score p")["models"]["p"]["score_range"][1] == 1


def test_repeated_rows_give_the_verdict_of_one_copy(run):
    once, repeated = (
        saved(run, f"evaluate {name} --outcome obs --score a --score b")
        for name in ("one_repeat.csv", "repeated_rows.csv")
    )
    assert "not shown to rank better" in once["verdict"]
    assert "not shown to rank better" in repeated["verdict"]

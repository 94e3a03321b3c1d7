"""A holdout on the command line and in a TOML file."""

import io
import json
from pathlib import Path

import polars as pl
import pytest
from helpers.samples import loans

EARLY, LATE = loans(2000), loans(2000, seed=1)
SETTINGS = ["--outcome", "y", "--score", "pd", "--payoff", "fn=-4,tn=1"]


@pytest.fixture(autouse=True)
def _files(tmp_path):
    EARLY.write_csv(tmp_path / "early.csv")
    (tmp_path / "later").mkdir()
    for part, rows in enumerate(LATE.iter_slices(1000)):
        rows.write_csv(tmp_path / "later" / f"{part}.csv")


def test_only_a_no_ends_with_status_1(cutline):
    LATE.with_columns(pl.col("pd").shuffle(0)).write_csv("random.csv")
    LATE.head(30).write_csv("tiny.csv")
    for holdout, word, status in (("later", "yes", 0), ("tiny.csv", "cannot tell", 0), ("random.csv", "no", 1)):
        done = cutline("evaluate", "early.csv", *SETTINGS, "--holdout", holdout, "--json", "-")
        assert (json.loads(done.stdout)["confirmed"], done.returncode) == (word, status)


def test_a_toml_file_names_the_holdout_from_its_own_folder(cutline):
    Path("run").mkdir()
    Path("run/settings.toml").write_text('data = "../early.csv"\nholdout = "../later/*.csv"')
    done = cutline("evaluate", "--config", "run/settings.toml", *SETTINGS, "--json", "-")
    assert json.loads(done.stdout)["holdout"]["rows"] == 2000


def test_standard_input_is_split_by_a_condition(cutline, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(EARLY.write_csv().encode())))
    done = cutline("evaluate", "-", *SETTINGS, "--holdout-where", "region == 'east'", "--json", "-")
    assert json.loads(done.stdout)["holdout"]["rows"] == (EARLY["region"] == "east").sum()


@pytest.mark.parametrize(
    "words",
    [
        ("--holdout", "later/0.csv", "--csv", "holdout=later/0.csv"),
        ("--holdout", "later", "--csv", "holdout=later/new.csv"),
        ("--holdout", "./early.csv"),
    ],
)
def test_the_holdout_is_neither_written_over_nor_chosen_on(cutline, words):
    before = {path: path.read_bytes() for path in Path("later").iterdir()}
    assert cutline("evaluate", "early.csv", *SETTINGS, *words).returncode == 2
    assert {path: path.read_bytes() for path in Path("later").iterdir()} == before


@pytest.mark.parametrize(("holdout", "warned"), [("later", False), ("random.csv", True)])
def test_applying_a_rule_that_did_not_hold_says_so(cutline, holdout, warned):
    LATE.with_columns(pl.col("pd").shuffle(0)).write_csv("random.csv")
    cutline("evaluate", "early.csv", *SETTINGS, "--holdout", holdout, "--json", "rule.json")
    done = cutline("apply", "early.csv", "--rule", "rule.json", "--output", "decided.csv")
    assert ("which did not hold on the holdout" in done.stdout) == warned

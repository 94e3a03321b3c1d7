"""Outputs never harm inputs, and paths mean the same wherever they are given."""

import os
import pickle
from pathlib import Path

import polars as pl
import pytest
from helpers.samples import loans

import cutline as cl

TABLE = loans(300)
COLUMNS = ["--outcome", "y", "--score", "pd"]


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for folder in ("data/empty", "data/_reports", "linked", "job"):
        Path(folder).mkdir(parents=True)
    for name in ("in.csv", "data/jan.csv", "linked/feb.csv"):
        TABLE.write_csv(name)
    Path("data/feb").symlink_to("../linked")
    os.link("data/jan.csv", "twin.csv")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


CLASHES = [
    ("data", "data/jan.csv", "also an input"),
    ("data", "twin.csv", "also an input"),
    ("data", "linked/feb.csv", "also an input"),
    ("~/in.csv", "in.csv", "also an input"),
    ("in.csv", "~/in.csv", "also an input"),
    ("data", "data/new.csv", "read it as data"),
    ("~/data", "data/empty/new.csv", "read it as data"),
    ("data", "linked/new.csv", "read it as data"),
    ("in.csv", "x.XLSX", "promises a workbook"),
    ("in.csv", "x.csv.gz", "promises an archive"),
]


@pytest.mark.parametrize(("source", "target", "message"), CLASHES)
def test_a_harmful_output_is_refused(cutline, source, target, message):
    before = contents()
    done = cutline("evaluate", source, *COLUMNS, "--csv", f"deciles={target}")
    assert done.returncode == 2
    assert message in done.stderr
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(source, outcome="y", score="pd").to_csv("deciles", target)
    assert contents() == before


@pytest.mark.parametrize("target", ["data/_new.csv", "data/_reports/new.csv", "new.txt", "run.2024"])
def test_a_harmless_output_can_be_written_twice(cutline, target):
    first, second = (cutline("evaluate", "data", *COLUMNS, "--csv", f"deciles={target}") for _ in range(2))
    assert (first.returncode, second.returncode, first.stdout) == (0, 0, second.stdout)
    assert pl.read_csv(target).height == 10


def test_every_output_minds_its_ending(cutline):
    before, result = contents(), cl.evaluate(TABLE, outcome="y", score="pd")
    for arguments in (["--json", "x.csv"], ["--html", "x.pdf"], ["--write-data", "x.parquet"]):
        assert "promises" in cutline("demo", *arguments).stderr
    for save, name in ((result.to_json, "x.html"), (result.to_html, "x.json")):
        with pytest.raises(cl.InputError, match="promises"):
            save(name)
    assert contents() == before


def test_a_result_knows_its_inputs_from_any_folder(monkeypatch):
    cl.evaluate("in.csv", outcome="y", score="pd").to_json("~/base.json")
    watched = pickle.loads(pickle.dumps(cl.monitor("in.csv", baseline="~/base.json")))
    fitted = cl.recalibrate("in.csv", outcome="y", score="pd")
    monkeypatch.chdir("job")
    for save in (
        lambda: watched.to_json("../base.json"),
        lambda: watched.current.to_csv("deciles", "../in.csv"),
        lambda: fitted.add_to_file("../twin.csv", "../in.csv"),
    ):
        with pytest.raises(cl.InputError, match="also an input"):
            save()
    watched.to_csv("checks", "in.csv")
    assert cl.load("~/base.json").kind == "evaluation"


@pytest.mark.parametrize(("start", "folder"), [("", "job"), ("~/", ".")], ids=["beside the file", "at home"])
def test_every_path_of_a_toml_file_starts_alike(cutline, start, folder):
    columns = 'data = "~/in.csv"\noutcome = "y"\nscore = "pd"\n'
    for command, text in (
        ("evaluate", f'{columns}json = "{start}a.json"\ncsv = "roc={start}b.csv"'),
        ("monitor", f'data = "../in.csv"\nbaseline = "{start}a.json"\n[csv]\nchecks = "{start}c.csv"'),
        ("recalibrate", f'{columns}json = "{start}d.json"'),
        ("recalibrate", f'data = "../in.csv"\nmap = "{start}d.json"\noutput = "{start}e.csv"'),
    ):
        Path("job/run.toml").write_text(text)
        assert cutline(command, "--config", "~/job/run.toml").returncode == 0
    assert sorted(path.stem for path in Path(folder).glob("?.*")) == list("abcde")


def test_wildcards_stand_only_for_data_files(cutline, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr("typer.core.os", Windows())
    Path("fn=-0.5 of the amount").touch()
    done = cutline("evaluate", "*in.csv", *COLUMNS, "--payoff", "fn=-0.5*amount", "--json", "-")
    assert (
        done.stdout == cl.evaluate(["in.csv", "twin.csv"], outcome="y", score="pd", payoff="fn=-0.5*amount").to_json()
    )
    assert "also an input" in cutline("evaluate", "*in.csv", *COLUMNS, "--csv", "roc=twin.csv").stderr


def test_labels_cannot_command_the_terminal_through_csv(cutline):
    TABLE.with_columns(region=pl.lit("a\x1b]0;title\x07\x9b\u202e\u200cb")).write_parquet("odd.parquet")
    done = cutline("evaluate", "odd.parquet", *COLUMNS, "--by", "region", "--csv", "segments")
    assert r",a\x1b]0;title\x07\x9b\u202e" + "\u200cb," in done.stdout


@pytest.mark.parametrize("fault", [pl.exceptions.PanicException("boom"), EOFError(), SystemExit("boom")], ids=repr)
def test_a_fault_is_never_an_alarm(cutline, monkeypatch, fault):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(cl, "evaluate", fail)
    assert cutline("evaluate", "in.csv", *COLUMNS).returncode == 70

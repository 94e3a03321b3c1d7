"""Several files, folders, and files too large for memory, against one small file."""

import gzip
import json
import os
import re
import signal
import subprocess
import sys

import polars as pl
import pytest
from helpers.checks import differences

import cutline as cl

GIVEN = {"outcome": "y", "score": "old", "payoff": "fn=-0.6*amount,tn=0.1*amount"}


@pytest.fixture
def table(loans):
    return loans[:600].with_columns(pl.col("old").round(2))


@pytest.fixture
def scratch(monkeypatch, tmp_path):
    """The folder for temporary files, which must be left empty."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    yield folder
    assert os.listdir(folder) == []


@pytest.fixture
def shrink(monkeypatch, scratch):
    """From its call on, any file is too large for memory, and text is read in many blocks."""

    def shrink(block=4000):
        monkeypatch.setattr("cutline.data.collection.MOST_CELLS", 0)
        monkeypatch.setattr("cutline.data.collection.MOST_TEXT", 0)
        monkeypatch.setattr("cutline.data.formats.delimited.BLOCK", block)
        monkeypatch.setattr("cutline.data.formats.records.LONGEST_CELL", 100)

    return shrink


def assert_same(found, wanted):
    assert differences(found, wanted, but="engine|fingerprint|origin/files", tolerance=1e-6) == []


def refusal(data, **settings):
    with pytest.raises(cl.InputError) as refused:
        cl.evaluate(data, **{"outcome": "y", "score": "p"} | settings)
    return str(refused.value)


@pytest.mark.parametrize("large", [False, True])
def test_a_folder_of_parquet(table, tmp_path, shrink, large):
    folder, table = tmp_path / "scores [*]", table.with_columns(half=pl.col("rating") // 3)
    for (half,), part in table.group_by("half"):
        (folder / f"half={half}").mkdir(parents=True)
        part.drop("half", "w" if half else "n").write_parquet(folder / f"half={half}" / "part-0")
    (folder / "_SUCCESS").touch()
    (folder / ".part-0.crc").touch()
    if large:
        shrink()
    found = cl.evaluate(folder, by="half", **GIVEN)
    assert_same(found, cl.evaluate(table, by="half", **GIVEN))
    assert bool(found.engine) == large


def test_files_of_several_formats_on_the_command_line(table, tmp_path, cutline, scratch):
    table[:200].write_csv(tmp_path / "a.csv")
    table[200:400].write_parquet(tmp_path / "b.parquet")
    table[400:].write_ndjson(tmp_path / "c.jsonl")
    flags = ["--outcome", "y", "--score", "old", "--by", "income", "--by", "region", "--date", "day", "--json", "-"]
    (tmp_path / "found.json").write_text(cutline("evaluate", "a.csv", "b.parquet", "c.jsonl", *flags).stdout)
    wanted = cl.evaluate(table, outcome="y", score="old", by=["income", "region"], date="day")
    assert differences(cl.load(tmp_path / "found.json"), wanted, but="origin/files") == []
    assert (
        json.loads(cutline("monitor", "a.csv", "b.parquet", "--baseline", "found.json", "--json", "-").stdout)["rows"]
        == 400
    )


def test_a_large_parquet_file_streams_but_is_recalibrated_in_memory(table, tmp_path, shrink):
    table.write_parquet(path := tmp_path / "a.parquet")
    shrink()
    assert cl.evaluate(path, **GIVEN).engine.name == "Polars"
    table.write_parquet(other := tmp_path / "b.parquet")
    assert cl.recalibrate([path, other], **GIVEN).rows == 1200


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")])
def test_a_large_csv(table, tmp_path, shrink, encoding, ending):
    notes = pl.Series(["two\nlines; é", 'a "quote"', ""] * 200)
    text = table.with_columns(note=notes).write_csv(separator=";", decimal_comma=True, line_terminator=ending)
    (path := tmp_path / "a.csv").write_bytes(gzip.compress(f"A title{ending}{text}{ending * 300}".encode(encoding)))
    given = GIVEN | {"by": ["note", "rating"], "date": "day"}
    wanted = cl.evaluate(path, **given)
    shrink()
    found = cl.evaluate(path, **given)
    assert found.engine
    assert_same(found, wanted)


ROWS = "0,0.25,5\n\n1,0.5,7\n" * 40


@pytest.mark.parametrize(
    "text",
    [
        f"y,p,a\n{ROWS}0,0.5\n{ROWS}",
        f"y,p,a\n{ROWS}0,,5\n{ROWS}0,NA,5\n",
        f"y,p,a\n{ROWS}0,high,5\n{ROWS}",
        f'y,p,a\n{ROWS}0,"0,5",5\n{ROWS}',
        f"y,p,a\n{ROWS}y,p,a\n{ROWS}",
        f"y,p,a\n{ROWS}2,0.5,5\n{ROWS}",
        f"y,p,a\n{ROWS}Total,0.5,5\n" + "\n" * 500,
        f"y,p,a\n0,0.5,$5\n{ROWS}0,0.5,5 €\n",
        f'y,p,a\n{ROWS}0,0.5,"5\n0,0.5,5\n0,0.5,5"\n{ROWS}',
        f"y,pp,a\n{ROWS}",
        f"u,v,w\n{ROWS}",
        "y;p;a\n" + "0;1,051;5\n" * 90,
        "y,p,a\n",
    ],
    ids=range(13),
)
def test_a_large_csv_is_read_as_strictly(tmp_path, shrink, text):
    (path := tmp_path / "a.csv").write_text(text, "utf-8")
    wanted = refusal(path, payoff="fn=-a")
    shrink(block=200)
    assert refusal(path, payoff="fn=-a").startswith(wanted)


def test_a_late_number_settles_the_decimal_mark_for_every_block(tmp_path, shrink):
    (path := tmp_path / "a.csv").write_text("y;p\n" + "0;1,051\n" * 200 + "1;2,5\n")
    shrink(block=200)
    assert cl.evaluate(path, outcome="y", score="p")["p"].score_range == (1.051, 2.5)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(("kind", "place"), [("parquet", "row 2"), ("csv", "line 3")])
def test_a_fault_names_its_file(tmp_path, shrink, large, kind, place):
    paths = [tmp_path / f"{name}.{kind}" for name in "ab"]
    for path, last in zip(paths, [0.5, None], strict=True):
        getattr(pl.DataFrame({"y": [0, 1], "p": [0.1, last]}), f"write_{kind}")(path)
    if large:
        shrink()
    assert re.search(rf"1 missing value, at {place} of '.*b\.{kind}'", refusal(paths))


def test_files_that_are_not_one_table(tmp_path, scratch, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = pl.DataFrame({"y": [0, 1], "p": [0.1, 0.5]})
    good.write_parquet("a")
    good.cast({"p": pl.Float32}).write_parquet("single")
    good.drop("p").write_parquet("short")
    good.drop("p").write_csv("short.csv")
    (tmp_path / "ragged.csv").write_text("y,p\n1,0.5\n0\n")
    (tmp_path / "cut").write_bytes((tmp_path / "a").read_bytes()[:-20])
    (tmp_path / "empty").mkdir()
    (tmp_path / "delta" / "_delta_log").mkdir(parents=True)
    assert "'p' is Float64 in 'a' but Float32 in 'single'" in refusal(["a", "single"])
    assert "'p' is Float64 in 'a' but absent in 'short'" in refusal(["a", "short"])
    assert re.match("In 'short.csv': .*no column 'p'", refusal(["a", "short.csv"]))
    assert refusal(["a", "ragged.csv"]).startswith("In 'ragged.csv': The header has 2 cells, but line 3 has 1")
    assert "Cannot read 'cut' as Parquet" in refusal(["a", "cut"])
    assert "Cannot open 'a*'" in refusal(["a", "a*"])
    assert "Standard input cannot be read together" in refusal(["a", "-"])
    assert "holds no files" in refusal("empty")
    assert "is a Delta or Hudi table" in refusal("delta")


@pytest.fixture(params=["in memory", "streamed"])
def either_size(request, shrink):
    if request.param == "streamed":
        shrink()


def save(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    getattr(frame, f"write_{path.suffix[1:]}")(path)


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_a_folders_name_never_replaces_a_column(table, tmp_path, kind):
    folder = tmp_path / "old=0.5" / "batch=7"
    save(table[:300], folder / "OLD=0.25" / "day=2025-01-31" / f"a.{kind}")
    save(table[300:], folder / f"b.{kind}")
    assert_same(cl.evaluate(folder, date="day", **GIVEN), cl.evaluate(table, date="day", **GIVEN))
    assert "no column 'batch'" in refusal(folder, score="old", by="batch")


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize("kind", ["parquet", "csv", "ndjson"])
@pytest.mark.parametrize(
    "values",
    [
        {f"{n:03}": f"{n:03}" for n in range(1, 21)},
        {str(n): n for n in range(1, 21)},
        {"a%2Fb": "a/b", "x=y": "x=y", "__HIVE_DEFAULT_PARTITION__": None},
    ],
    ids=["codes", "numbers", "labels"],
)
def test_partition_columns(table, tmp_path, kind, values):
    size, folder = len(table) // len(values), tmp_path / "data"
    for at, text in enumerate(values):
        save(table.slice(at * size, size), folder / f"branch={text}" / f"month=2024-0{at % 2 + 1}" / f"a.{kind}")
    whole = table.with_columns(
        branch=pl.Series([value for value in values.values() for _ in range(size)]),
        month=pl.Series([f"2024-0{row // size % 2 + 1}" for row in range(len(table))]),
    )
    given = GIVEN | {"by": "branch", "date": "month"}
    assert_same(cl.evaluate(folder, **given), cl.evaluate(whole, **given))
    assert "Did you mean 'branch'" in refusal(folder, score="old", by="brunch")


def test_a_partition_of_numbers_and_one_that_a_file_lacks(table, tmp_path):
    for weight, part in (("1", table[:300]), ("2.5", table[300:])):
        save(part, tmp_path / f"share={weight}" / "a.parquet")
    whole = table.with_columns(share=pl.Series([1.0] * 300 + [2.5] * 300))
    assert_same(cl.evaluate(tmp_path, weight="share", **GIVEN), cl.evaluate(whole, weight="share", **GIVEN))
    save(table, tmp_path / "z.parquet")
    assert re.match("In '.*z.parquet': .*no column 'share'", refusal(tmp_path, score="old", by="share"))


def test_each_file_is_read_once(table, tmp_path):
    save(table, path := tmp_path / "2024-07" / "a.csv")
    (tmp_path / "latest").symlink_to("2024-07")
    (tmp_path / "desktop.ini").write_text("[.ShellClassInfo]")
    for data in (tmp_path, [path, path], [tmp_path, tmp_path / "latest" / "a.csv"]):
        assert cl.evaluate(data, **GIVEN).rows == 600


def test_many_distinct_scores_in_a_large_csv(loans, tmp_path, shrink):
    loans.write_csv(path := tmp_path / "a.csv")
    given = GIVEN | {"by": "income"}
    wanted = cl.evaluate(loans.lazy(), **given)
    shrink(block=1 << 20)
    assert_same(cl.evaluate(path, **given), wanted)


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_no_signal_leaves_rows_on_disk(table, tmp_path, scratch, stop):
    for name in "ab":
        save(table, tmp_path / "data" / f"{name}.csv")
    code = f"""
import os, signal
from cutline.core.settings import Settings
from cutline.sources import opened
with opened("data", *Settings.read(dict(outcome="y", score="old"))):
    os.kill(os.getpid(), signal.{stop})
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)})
    assert (run.returncode, os.listdir(scratch)) == (-getattr(signal, stop), [])


def test_no_room_for_temporary_files(table, tmp_path, monkeypatch):
    for name in "ab":
        save(table, tmp_path / f"{name}.csv")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert re.match("Cannot write temporary files in '.*absent'", refusal(tmp_path, score="old"))

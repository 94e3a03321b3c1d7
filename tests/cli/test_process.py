"""What only a real process shows: streams, signals and what gets imported."""

import json
import os
import signal
import subprocess
import sys

import pytest
from helpers.samples import judge, loans

COMMAND = [sys.executable, "-W", "error", "-m", "cutline"]
FROM_STDIN = ["evaluate", "-", "--outcome", "y", "--score", "pd"]
HEAVY = {"scipy", "polars", "pandas", "pyarrow", "narwhals", "matplotlib", "jinja2", "sklearn", "rich", "typer"}
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=120, **options)


def test_standard_input_to_json_alone():
    table = loans(200)
    done = run(*FROM_STDIN, "--json", "-", "--maximize", "f1", "--limit", "f1>=0.99", input=table.write_csv())
    assert done.returncode == 1
    assert json.loads(done.stdout) == judge(table, maximize="f1", limits="f1>=0.99").to_dict()


def test_unusable_input_is_one_line_and_no_traceback():
    done = run(*FROM_STDIN, input="y,pd\n1,0.5\n0,oops\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    assert all(words in done.stderr.splitlines()[-1] for words in ("'pd'", "line 3", "oops"))


def test_a_terminal_that_knows_only_ascii():
    done = run(
        *FROM_STDIN,
        "--by",
        "g",
        input="y,pd,g\n" + "1,0.5,Zürich\n0,0.2,Łódź\n" * 5,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert done.returncode == 0
    assert r"Z\xfcrich" in done.stdout


@POSIX
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "matrix", "tp=1,tn=1"], stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@POSIX
def test_ctrl_c_ends_quietly_and_writes_nothing(tmp_path):
    with subprocess.Popen(
        [*COMMAND, *FROM_STDIN, "--json", "out.json"],
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background ignores it
    ) as process:
        assert b"Reading" in process.stderr.readline()  # progress shows while it waits for its input
        process.send_signal(signal.SIGINT)
        out, error = process.communicate(timeout=120)
    assert (process.returncode, out, error.strip()) == (130, b"", b"")
    assert not list(tmp_path.iterdir())


@POSIX
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("moment", ["polars.DataFrame.write_parquet", "shutil.copymode"], ids=["reading", "writing"])
def test_a_signal_leaves_no_temporary_file_and_no_draft(tmp_path, name, moment):
    for file in ("a.csv", "b.csv", "out.json"):
        loans(100).write_csv(tmp_path / file)
    script = f"""
import os, polars, shutil, signal, cutline.cli
signal.signal(signal.{name}, signal.SIG_DFL)
step = {moment}
{moment} = lambda *given, **named: (step(*given, **named), os.kill(os.getpid(), signal.{name}))
cutline.cli.main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "evaluate", "a.csv", "b.csv", *FROM_STDIN[2:], "--json", "out.json"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (-getattr(signal, name), False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv", "out.json"]
    assert (tmp_path / "out.json").read_text() == loans(100).write_csv()


def test_a_redirected_stream_is_guarded_like_any_file(tmp_path):
    file = tmp_path / "b.csv"
    loans(100).write_csv(file)
    with file.open() as reading, file.open("a") as appending:
        replaced = run(*FROM_STDIN, "--csv", f"roc={file}", stdin=reading)
        appended = subprocess.run([*COMMAND, "evaluate", file, *FROM_STDIN[2:], "--csv", "roc"], stdout=appending)
    assert (replaced.returncode, appended.returncode, file.read_text()) == (2, 2, loans(100).write_csv())


def test_csv_is_utf_8_whatever_the_pipe():
    rows = "y,pd,g\n" + "1,0.5,Zürich Łódź\n0,0.2,Zürich Łódź\n" * 3
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        ",Zürich Łódź,"
        in run(*FROM_STDIN, "--by", "g", "--csv", "segments", input=rows, encoding="utf-8", env=windows).stdout
    )


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("more", [[], ["--json", "-"], ["--help"]], ids=str)
def test_a_full_standard_output_is_one_line(more):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "matrix", "tp=1,tn=1", *more], stdout=full, stderr=subprocess.PIPE, text=True)
        mute = subprocess.run([*COMMAND, "matrix", "tp=1,tn=1", *more], stdout=full, stderr=full)
    assert (done.returncode, mute.returncode, len(done.stderr.splitlines())) == (2, 2, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (["-c", "import cutline"], set()),
        (["-c", "import cutline, numpy; cutline.metrics.roc_auc(numpy.arange(2), numpy.ones(2))"], set()),
        (["-m", "cutline", "matrix", "tp=5,fn=5,fp=10,tn=80", "--payoff", "fn=-50,tn=5"], {"typer", "rich"}),
    ],
    ids=["import", "roc_auc", "matrix"],
)
def test_no_heavy_library_is_loaded_before_it_is_needed(arguments, needed):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert loaded & (HEAVY | {"cutline"}) == needed | {"cutline"}

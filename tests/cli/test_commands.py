"""The commands, run in this process."""

import csv
import inspect
import io
import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from helpers import shared
from helpers.checks import near, prose
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl

TABLE = loans(800)
EVALUATE = ["evaluate", "loans.csv", "--outcome", "y", "--score", "pd"]
TEXTBOOK = ["matrix", "tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", "--payoff", "fn=-50,tn=5"]


@pytest.fixture(autouse=True)
def _loans(tmp_path):
    TABLE.write_csv(tmp_path / "loans.csv")


def test_why_accuracy_misleads(cutline):
    models = json.loads(cutline(*TEXTBOOK, "--json", "-").stdout)["models"]
    for name, expected in (("1", [0.85, 1 / 3, 0.5, 150]), ("2", [0.89, 1 / 3, 0.1, -10])):
        (policy,) = models[name]["at_cutoffs"]
        assert [policy[key]["value"] for key in ("accuracy", "precision", "recall", "profit")] == near(expected)
    said = prose(cutline(*TEXTBOOK).stdout)
    for words in (
        "less accurate model earns more",
        "Approving everyone (accuracy 90.0%) earns -50",
        "1/11",
        "ratio of 2",
    ):
        assert words in said


def test_a_model_that_approves_everyone(cutline):
    said = prose(cutline("matrix", "tn=980,fn=20", "--flip").stdout)
    assert "accuracy 98.0%" in said
    assert "separates nobody" in said
    assert re.search(r"other side.* specificity 0% .* F1 0\.990", said)
    assert re.search(r"specificity 0% .* F1 0\.990", prose(cutline("matrix", "tp=980,fn=0,fp=20,tn=0").stdout))


def test_two_lenders_side_by_side(cutline):
    said, (y, pd) = cutline(*EVALUATE, "--cutoff", "0.05", "--cutoff", "0.1").stdout, columns(TABLE, "y pd")
    for cutoff in (0.05, 0.1):
        assert re.search(rf"^pd +{cutoff} .* {y[pd < cutoff].sum()} +{(1 - y)[pd >= cutoff].sum()}$", said, re.M)


@pytest.mark.parametrize("function", [cl.evaluate, cl.matrix, cl.monitor, cl.recalibrate])
def test_every_keyword_is_a_flag(cutline, function):
    text = cutline(function.__name__, "--help").stdout
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY:
            assert f"--{name.replace('_', '-').replace('limits', 'limit')}" in text


def test_flags_keywords_and_toml_agree(cutline):
    settings = {"higher_is_safer": "points", "payoff": LENDING, "weight": "w", "by": "region", "confidence": "90%"}
    expected = judge(TABLE, ["pd", "points"], limits="approval_rate>=70%", **settings).to_dict()
    expected["data_name"] = "loans.csv"
    flags = [part for key, value in settings.items() for part in (f"--{key.replace('_', '-')}", value)]
    typed = cutline(*EVALUATE, "--score", "points", "--limit", "approval_rate>=70%", *flags, "--json", "-")
    assert json.loads(typed.stdout) == expected

    Path("job").mkdir()
    Path("job/run.toml").write_text(
        'data = "../loans.csv"\noutcome = "y"\nscore = ["pd", "points"]\nhigher-is-safer = ["points"]\nweight = "w"\n'
        'limits = ["approval_rate>=70%"]\nby = "region"\nconfidence = 0.5\njson = "out.json"\n'
        '[payoff]\nfn = "-0.5*amount"\ntn = "0.15*amount"\n'
    )
    assert cutline("evaluate", "--config", "job/run.toml", "--confidence", "0.9").returncode == 0
    assert json.loads(Path("job/out.json").read_text()) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("payof = 1", "Did you mean 'payoff'"),
        ("payoff = ", "not TOML"),
        ("payoff = 5", "payoff"),
        ("cutoff = true", "cutoff"),
        ("weight = 3", "weight"),
        ("by = 2020-01-01", "by"),
        ("limits = [[1]]", "limit"),
        ("csv = 5", "table"),
        ("json = []", "one path"),
        ("limit = 'a'\nlimits = 'b'", "twice"),
    ],
)
def test_bad_toml(cutline, line, message):
    Path("run.toml").write_text(line)
    done = cutline(*EVALUATE, "--config", "run.toml")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([*EVALUATE, "--maximize", "f1", "--limit", "recall>=0.9"], 0),
        ([*EVALUATE, "--maximize", "f1", "--limit", "recall>=0.9", "--limit", "precision>=0.9"], 1),
        ([*EVALUATE, "--cutoff", "0.9", "--limit", "recall>=0.9"], 1),
        ([*TEXTBOOK, "--limit", "recall>=0.5"], 0),
        ([*TEXTBOOK, "--limit", "recall>0.5"], 1),
        (EVALUATE[:4], 2),
        (["evaluate"], 2),
        (["evaluate", "absent.csv", *EVALUATE[2:]], 2),
        ([*EVALUATE, "--cutof", "1"], 2),
        (["matrix"], 2),
        (["matrix", "tp=1", "--payoff", LENDING], 2),
        (["monitor", "loans.csv"], 2),
        (["monitor", "loans.csv", "--baseline", "loans.csv"], 2),
        (["recalibrate", "loans.csv", "--score", "pd"], 2),
        (["show", "absent.json"], 2),
    ],
    ids=str,
)
def test_exit_status(cutline, arguments, status):
    done = cutline(*arguments)
    assert (done.returncode, bool(done.stdout), bool(done.stderr)) == (status, status < 2, status == 2)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["--json", "loans.csv"], "also an input"),
        (["--csv", "roc=./loans.csv"], "also an input"),
        (["--json", "link.csv"], "also an input"),
        (["--json", "absent/out.json"], "folder does not exist"),
        (["--json", "."], "it is a folder"),
        (["--json", "out", "--csv", "roc=out"], "another output"),
        (["--json", "-", "--csv", "roc"], "Only one output"),
        (["--json", "out", "--csv", "rock=out.csv"], "Did you mean 'roc'"),
    ],
    ids=str,
)
def test_outputs_are_checked_before_the_work(cutline, outputs, message):
    Path("link.csv").symlink_to("loans.csv")
    done = cutline(*EVALUATE, "--score", "misspelt", *outputs)
    assert done.returncode == 2
    assert message in done.stderr
    assert Path("loans.csv").read_text() == TABLE.write_csv()
    assert sorted(path.name for path in Path().iterdir()) == ["link.csv", "loans.csv"]


def test_a_failed_write_leaves_the_old_file(cutline, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    Path("out.json").write_text("old")
    monkeypatch.setattr("os.replace", full)
    done = cutline(*EVALUATE, "--json", "out.json")
    assert (done.returncode, Path("out.json").read_text()) == (2, "old")
    assert sorted(path.name for path in Path().iterdir()) == ["loans.csv", "out.json"]


def test_names_stay_text_in_the_terminal(cutline):
    name, group = "pd\x1b[2J[bold]", "\x1b]0;title\x07[/red]\u202e"
    TABLE.rename({"pd": name}).with_columns(region=pl.col("region") + group).write_parquet("odd.parquet")
    given = ["evaluate", "odd.parquet", "--outcome", "y", "--payoff", LENDING]
    done, refused = cutline(*given, "--score", name, "--by", "region", "--detail"), cutline(*given, "--score", "pd\x1b")
    assert r"pd\x1b[2J[bold]" in done.stdout
    assert refused.returncode == 2
    assert (done.stdout + refused.stderr).replace("\n", "").isprintable()


def test_names_stay_text_in_a_spreadsheet(cutline):
    groups = {"east": "=1+1", "north": "@SUM(A1)", "south": "-2+3"}
    TABLE.rename({"pd": "+pd"}).with_columns(pl.col("region").replace(groups)).write_csv("loans.csv")
    done = cutline(*EVALUATE[:5], "+pd", "--by", "region", "--payoff", "fn=-5,fp=-1", "--csv", "segments")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert {(row["model"], row["group"]) for row in rows} == {("'+pd", f"'{group}") for group in groups.values()}
    assert all(float(row["profit"]) < 0 for row in rows)


def test_the_summary_fits_a_screen_and_the_detail_80_columns(cutline):
    long = "probability_of_default_from_the_gradient_boosting_model_of_2023"
    TABLE.with_columns(pl.col("weak").alias(long)).write_csv("loans.csv")
    brief = cutline(*EVALUATE, "--score", "weak", "--payoff", LENDING).stdout
    assert brief.startswith("Keep pd")
    assert len(brief.splitlines()) <= 40
    more = ["--score", long, "--payoff", LENDING, "--by", "region", "--grade", "grade", "--date", "day", "--flip"]
    detail = cutline(*EVALUATE, *more, "--detail").stdout
    assert max(map(len, (brief + detail).splitlines())) <= 80
    assert (brief + detail).isascii()


def test_show_repeats_the_summary(cutline):
    first = cutline(*EVALUATE, "--payoff", LENDING, "--json", "out.json").stdout
    assert first.removesuffix("Wrote out.json\n").strip() == cutline("show", "out.json").stdout.strip()


@pytest.mark.parametrize("options", [[], ["--write-data", "my cards.csv"]], ids=["shipped", "written"])
def test_the_demo_prints_the_command_that_reproduces_it(cutline, options):
    demo = cutline("demo", *options).stdout
    program, *arguments = shlex.split(demo[demo.rindex("cutline evaluate") :])
    assert not set("'\\\n") & set(demo[demo.rindex("cutline evaluate") :].strip())  # unknown to cmd
    again = cutline(*arguments)
    assert (program, again.returncode) == ("cutline", 0)
    assert again.stdout.strip() in demo
    for words in ("30,000", "CC BY 4.0", "assumptions", "pd_gbm ranks better", "no challenger is shown to earn more"):
        assert words in prose(demo)


def test_a_map_is_saved_and_applied_to_a_file_without_outcomes(cutline):
    assert cutline("recalibrate", *EVALUATE[1:], "--json", "map.json").returncode == 0
    lines = ["id,pd,note", '007,0.10,"a, b"', "008,2.5e-1,1.50"]
    Path("new.csv").write_text("\n".join(lines) + "\n")
    assert cutline("recalibrate", "new.csv", "--map", "map.json", "--output", "out.csv").returncode == 0
    kept, added = zip(*(line.rsplit(",", 1) for line in Path("out.csv").read_text().splitlines()), strict=True)
    assert (list(kept), added[0]) == (lines, "pd_calibrated")
    assert list(map(float, added[1:])) == near(cl.recalibrate(TABLE, outcome="y", score="pd").apply([0.1, 0.25]))
    for target in ("new.csv", "map.json"):
        before = Path(target).read_bytes()
        assert cutline("recalibrate", "new.csv", "--map", "map.json", "--output", target).returncode == 2
        assert Path(target).read_bytes() == before


@pytest.mark.parametrize(("odds", "kept", "status"), [(1, "*", 0), (4, "*", 1), (4, "pd", 0)])
def test_monitor_exits_1_on_an_alarm(cutline, odds, kept, status):
    cutline(*EVALUATE, "--payoff", LENDING, "--json", "baseline.json")
    loans(800, 1, odds).select(kept).write_csv("new.csv")
    done = cutline("monitor", "new.csv", "--baseline", "baseline.json")
    assert (done.returncode, done.stdout.startswith("Alarm")) == (status, bool(status))


def test_a_map_is_fitted_on_every_file_that_toml_names(cutline):
    TABLE.head(300).write_csv("more.csv")
    Path("map.toml").write_text('data = ["loans.csv", "more.csv"]\noutcome = "y"\nscore = "pd"')
    assert json.loads(cutline("recalibrate", "--config", "map.toml", "--json", "-").stdout)["rows"] == 1100
    assert "name one file" in cutline("recalibrate", "--config", "map.toml", "--output", "out.csv").stderr


def test_one_section_from_each_command(cutline):
    first = cutline(*EVALUATE, "--section", "ranking", "--section", "methods", "--json", "out.json").stdout
    assert first.startswith(cl.load("out.json").summary(section=["ranking", "methods"]))
    assert cutline("show", "out.json", "--section", "ranking").stdout.startswith("Ranking\n")
    assert cutline("demo", "--section", "challengers").stdout.startswith("Challengers\n")
    assert cutline("monitor", "loans.csv", "--baseline", "out.json", "--section", "checks").stdout.startswith("Checks")
    refused = cutline("show", "out.json", "--section", "holdout")
    assert (refused.returncode, "Choose from" in prose(refused.stderr)) == (2, True)


def test_what_balanced_class_weights_cost_on_real_cards(cutline):
    cards = shared.folder("reference") / "taiwan_credit.csv"
    scores = ["--score", "pd_logit", "--score", "pd_balanced", "--section", "findings"]
    said = prose(
        cutline("evaluate", cards, "--outcome", "default", *scores, "--payoff", "lending(balance,15%,50%)").stdout
    )
    found = re.search(
        r"pd_balanced has about the AUC of pd_logit but earns (\S+)M .* word, against (\S+)M once recal", said
    )
    assert [float(millions) for millions in found.groups()] == pytest.approx([30, 92], abs=1)


def test_the_financial_crisis_raises_an_alarm(cutline):
    sba = pl.read_csv(shared.folder("reference") / "sba_loans.csv")
    for sample in ("development", "monitoring"):
        sba.filter(sample=sample).write_csv(f"{sample}.csv")
    settings = ["--outcome", "default", "--score", "pd_logit", "--job", "lending"]
    cutline("evaluate", "development.csv", *settings, "--json", "baseline.json")
    done = cutline("monitor", "monitoring.csv", "--baseline", "baseline.json")
    assert done.returncode == 1
    assert "49.5% defaulted where pd_logit expected 21.3%" in prose(done.stdout)
    assert "fell from 0.83 to 0.71" in prose(done.stdout)


def test_the_page_takes_a_title(cutline):
    cutline(*EVALUATE, "--html", "page.html", "--title", "Cards <Q3>")
    assert "Cards &lt;Q3&gt;" in Path("page.html").read_text("utf-8")


def test_after_show_the_header_names_the_data(cutline):
    cutline(*EVALUATE, "--json", "saved.json")
    cutline("show", "saved.json", "--html", "page.html")
    assert "<b>cutline</b> loans.csv</span>" in Path("page.html").read_text("utf-8")


def test_a_second_value_after_an_option_gets_a_hint(cutline):
    refused = cutline(*EVALUATE, "points")
    assert refused.returncode == 2
    assert "repeat it: --score a --score b" in prose(refused.stderr)


def test_a_verdict_opens_with_what_undermines_it(cutline):
    assert cutline("evaluate", "loans.csv", "--outcome", "y", "--score", "points").stdout.startswith("Check the set-up")


@pytest.mark.parametrize("method", ["logistic", "isotonic"])
def test_rows_without_a_score_are_left_blank_and_counted(cutline, method):
    cutline("recalibrate", *EVALUATE[1:], "--method", method, "--json", "map.json")
    Path("new.csv").write_text("id,pd\n1,0.2\n2,\n3,NA\n")
    assert "leaving 2 rows" in cutline("recalibrate", "new.csv", "--map", "map.json", "--output", "out.csv").stdout
    assert pl.read_csv("out.csv")["pd_calibrated"].is_null().to_list() == [False, True, True]

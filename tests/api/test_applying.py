"""Applying a result's rule to rows: its own, and new ones."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers.databases import in_sql

import cutline as cl

RELEASED = Path(__file__).parents[1] / "saved" / "format-1"
LENDING = "lending(exposure=amount, margin=rate, lgd=50%)"
FRAUD = "fraud(amount=amount, review_cost=8, recovery=90%)"
JOBS = [
    {"payoff": FRAUD},
    {"payoff": FRAUD, "limits": "flag_rate<=10%"},
    {"payoff": LENDING, "limits": "approval_rate>=85%"},
    {"payoff": LENDING, "limits": "bad_rate<=8%"},
    {"payoff": "fn=-5,tn=1", "cutoff_by": "the group"},
    {"payoff": "fn=-20,fp=-4", "follow_up": "cost=0.5,sensitivity=100%,specificity=100%"},
]


def book(seed, rows=600):
    """Scores of one of the kinds that rules meet, with ties, gaps and codes, and groups spelt in several ways."""
    rng = np.random.default_rng(seed)
    logit, group = rng.normal(-1.5, 1.3, rows), rng.integers(0, 3, rows)
    kind = seed // len(JOBS) % 4
    score = (600 - 40 * logit).round(-1) if kind == 3 else (1 / (1 + np.exp(-logit * rng.choice([1, 2])))).round(2)
    score = np.where(rng.random(rows) < 0.05, rng.choice([np.nan, 9999], rows), 1 - score if kind == 2 else score)
    spellings = np.array([["Île", "ÎLE "], ["o'neil", " O'Neil"], [None, "n/a"]])
    table = {
        "y": rng.random(rows) < 1 / (1 + np.exp(-logit - group + 1)),
        "s": pl.Series(score, dtype=pl.Float32 if kind == 1 else pl.Float64),
        "amount": rng.lognormal(4, 1, rows).round(-1) + 10,
        "rate": rng.choice([0.05, 0.15, 0.3], rows),
        "the group": spellings[group, rng.integers(0, 2, rows)].tolist(),
    }
    return pl.DataFrame(table), {"higher_is_safer": kind >= 2, "no_score": 9999, "missing": "drop"}


def test_every_rule_reproduces_its_counts_on_its_own_rows(tmp_path):
    kinds = set()
    for seed in range(4 * len(JOBS)):
        table, reading = book(seed)
        given = {"cutoff": table["s"].drop_nans().sort()[200]} if seed % 2 else {}
        result = cl.evaluate(table, outcome="y", score="s", **reading, **given, **JOBS[seed % len(JOBS)])
        result.to_json(tmp_path / "result.json")
        new, events = table.drop("y"), table["y"].to_numpy()
        new.write_csv(tmp_path / "new.csv")
        for option in cl.load(tmp_path / "result.json").options:
            rule, policy, which = option.rule, option.policy, (seed, option.name)
            kinds.add(rule.kind)
            decisions = rule.apply(new)
            flagged = (decisions == "flag") | ((decisions == "review") & events)  # the follow-up test is perfect
            passed = (decisions == "pass") | ((decisions == "review") & ~events)
            counts = [(rows & side).sum() for rows in (flagged, passed) for side in (events, ~events)]
            assert counts == [policy.tp, policy.fp, policy.fn, policy.tn], which
            if rule.kind == "follow_up":
                assert (decisions == "review").sum() == result["s"].triage.reviewed, which
            others = {"file": rule.apply(tmp_path / "new.csv"), "engine": rule.apply(new.lazy()), **in_sql(rule, new)}
            assert [way for way, found in others.items() if list(found) != list(decisions)] == [], which
    assert kinds == {"cutoff", "expected_value", "by_group", "follow_up", "everyone"}


@pytest.mark.parametrize("name", ["evaluation", "engine"])
def test_a_result_of_the_first_release_can_be_applied(name):
    saved = json.loads((RELEASED / f"{name}.json").read_text())
    rule, model = cl.load(RELEASED / f"{name}.json").rule, saved["recommended"]
    (policy,) = saved["models"][model]["at_cutoffs"] or [saved["models"][model]["best"]]
    table = pl.DataFrame({model: [policy["cutoff"], np.nextafter(policy["cutoff"], 0), None]})
    assert isinstance(rule, cl.Rule)
    for decisions in (rule.apply(table), *in_sql(rule, table).values()):
        assert list(decisions) == ["flag", "pass", None]


def rule_for(scores, cutoff, **settings):
    result = cl.evaluate(outcome=np.arange(len(scores)) % 3 == 0, score=scores, cutoff=cutoff, **settings)
    return result["score"].rule


SPREAD = np.linspace(0.01, 0.9, 200)
POINTS = 300 + (SPREAD * 600).round()


@pytest.mark.parametrize("kind", [lambda c: pd.DataFrame(c, index=[7, 3, 5]), pl.DataFrame, pa.table])
def test_a_table_comes_back_with_one_more_column(kind):
    table = kind({"id": ["007", "8", None], "Score ": [0.5, 0.1, None]})
    copy = rule_for(SPREAD, 0.3).add_to(table)
    assert type(copy) is type(table)
    assert pa.array(copy["decision"]).to_pylist() == ["flag", "pass", None]
    assert all(pa.array(copy[name]).equals(pa.array(table[name])) for name in ("id", "Score "))
    assert table.shape == (3, 2)
    with pytest.raises(cl.InputError, match="already a column 'decision'"):
        rule_for(SPREAD, 0.3).add_to(copy)
    assert rule_for(SPREAD, 0.3).apply(copy[:0]).tolist() == []


@pytest.mark.parametrize(
    ("own", "new", "message"),
    [
        (SPREAD, SPREAD * 100, "runs from 1 to 90, but the rule was chosen on scores from 0.01 to 0.9"),
        (SPREAD, [0.5, 0.2, 3.7], "runs from 0.2 to 3.7"),
        (SPREAD, [600, 700, 700], "runs from 600 to 700"),
        (SPREAD * 100, SPREAD, "runs from 0.01 to 0.9"),
        (np.log(SPREAD / (1 - SPREAD)), SPREAD, "runs from 0.01 to 0.9"),
        (POINTS, [0.2], "runs from 0.2 to 0.2"),
        (POINTS, SPREAD * 100, "runs from 1 to 90"),
        (SPREAD, [0.5, -1], "has -1 in 1 row"),
        (POINTS, [*POINTS, 9999, 0, 0], "has 0 and 9999 in 3 rows"),
        (POINTS, [*POINTS, 7777, 7777], "--no-score 7777"),
        (POINTS, [9999], "has 9999 in 1 row"),
    ],
)
@pytest.mark.parametrize("kind", [pl.DataFrame, pl.LazyFrame])
def test_scores_off_the_scale_are_refused(own, new, message, kind):
    rule, table = rule_for(own, float(np.median(own))), kind({"score": np.array(new, float)})
    with pytest.raises(cl.InputError, match=message):
        rule.add_to(table)
    assert None not in rule.apply(table, any_scale=True)


def test_a_longer_tail_or_a_few_rows_are_no_other_scale():
    rng = np.random.default_rng(0)
    rule = rule_for(rng.lognormal(3, 1.5, 300).round(2), 50)
    assert len(rule.apply(rng.lognormal(3, 1.5, 200_000).round(2))) == 200_000
    log_odds = rng.normal(-3, 1.8, 200_000).round(1)
    assert -9 in log_odds
    assert len(rule_for(np.linspace(-7, 1, 200), -2).apply(log_odds)) == 200_000
    assert rule.apply([0.5, 0.7]).tolist() == ["pass", "pass"]
    assert rule_for(POINTS, 600).apply([900]).tolist() == ["flag"]


def test_codes_may_be_declared_for_the_new_rows_too():
    rule = rule_for(np.append(POINTS, 9999), 600, no_score=9999, missing="drop")
    assert rule.apply([9999, -1, 700], no_score=-1).tolist() == [None, None, "flag"]
    assert rule_for(POINTS, 600).apply([*POINTS, 9999], no_score="none")[-1] == "flag"


@pytest.fixture
def saved(tmp_path):
    table, reading = book(4)
    cl.evaluate(table, outcome="y", score="s", **reading, payoff=FRAUD, cutoff_by="the group").to_json(
        tmp_path / "result.json"
    )
    return cl.load(tmp_path / "result.json")


def test_the_command_says_what_it_did(cutline, saved, tmp_path):
    rows = ["007;1,00;île", "8;0;Corse", "9;0;CORSE", "10;9999;île", "11;;Corse"]
    Path("new.csv").write_bytes("\r\n".join(["id;s;the group", *rows, ""]).encode("cp1252"))
    name = next(option.name for option in saved.options if option.kind == "by_group")
    done = cutline("apply", "new.csv", "--rule", "result.json", "--output", "decided.csv", "--option", name)
    assert done.stdout.splitlines() == [
        f"Applied the rule '{name}'.",
        "Decided 3 rows: pass 2 (66.7%), flag 1 (33.3%).",
        "Left 2 rows blank, for want of a score.",
        "Used the cutoff for other groups on 2 rows, in 'Corse' (2).",
        "",
        "Wrote decided.csv",
    ]
    lines = map(";".join, zip(["id;s;the group", *rows], ["decision", "flag", "pass", "pass", "", ""], strict=True))
    assert Path("decided.csv").read_bytes() == "\r\n".join([*lines, ""]).encode("cp1252")


def test_a_row_without_its_amount_is_left_blank(saved, tmp_path):
    rule = next(option.rule for option in saved.options if option.kind == "expected_value")
    (tmp_path / "new.csv").write_text("s,amount\n0.9,$500\n0.9,\n")
    applied = rule.add_to_file(tmp_path / "new.csv", tmp_path / "decided.csv")
    assert (+Counter(applied.decisions), applied.unscored, applied.unpriced) == ({"flag": 1}, 0, 1)
    for table in ({"s": [0.5]}, pl.LazyFrame({"s": [0.5]})):
        with pytest.raises(cl.InputError, match="no column 'amount'"):
            rule.apply(table)


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("pd,amount,the group\n0.5,1,a\n", [], "no column 's'"),
        ("s,amount,the group\n50,1,a\n", [], "--any-scale"),
        ("s,amount,the group\n0.5,1,a\n-1,1,a\n", [], "--no-score -1"),
        ("s,amount,the group\n0.5,1,a\n", ["--option", "best"], "no option 'best'"),
        ("s,amount,the group\n0.5,1,a\n", ["--output", "new.csv"], "also an input"),
        ("s,amount,the group\n0.5,1,a\n", ["--rule", RELEASED / "matrix.json"], "this needs evaluation"),
    ],
)
def test_the_command_writes_nothing_if_it_refuses(cutline, saved, text, more, message):
    Path("new.csv").write_text(text)
    done = cutline("apply", "new.csv", "--rule", "result.json", "--output", "decided.csv", *more)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "result.json"]


def test_show_prints_the_sql_alone(cutline, saved):
    assert cutline("show", "result.json", "--sql").stdout == saved.rule.to_sql() + "\n"
    option = next(option for option in saved.options if option.kind == "by_group")
    for dialect in ("standard", "spark"):
        done = cutline("show", "result.json", "--sql", "--option", option.name, "--dialect", dialect)
        assert done.stdout == option.rule.to_sql(dialect) + "\n"
    assert "goes with --sql" in cutline("show", "result.json", "--dialect", "spark").stderr

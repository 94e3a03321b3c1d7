import json

import pytest
from helpers.checks import leaves, tables_in
from helpers.samples import LENDING, judge, loans

import cutline as cl
from cutline.render.section import Curve
from cutline.report import tables_of

TABLE = loans(900)
FULL = {"by": "region", "date": "day", "period": "quarter", "grade": "grade", "correlation": 0.05, "weight": "w"}
RESULTS = {
    "plain": lambda: judge(TABLE),
    "full": lambda: judge(TABLE, ["pd", "points"], higher_is_safer="points", payoff="lending(amount,15%,50%)", **FULL),
    "infeasible": lambda: judge(TABLE, maximize="f3", limits="recall>=0.9,precision>=0.9", prevalence=0.1),
    "screening": lambda: judge(
        TABLE, payoff=cl.Payoff.screening(50, 5, 1), cutoff=[0.1, 2], follow_up="cost=1,sensitivity=0.8,specificity=0.9"
    ),
    "arrays": lambda: cl.evaluate(
        outcome=TABLE["y"], score=TABLE["pd"].to_numpy(), payoff=cl.Payoff(fn=-TABLE["amount"], tn=300)
    ),
    "matrix": lambda: cl.matrix("tp=5,fn=5,fp=10,tn=80", "tn=90,fn=10", payoff="fn=-50,tn=5"),
    "monitoring": lambda: cl.monitor(loans(900, 1, 3), baseline=judge(TABLE, payoff=LENDING, limits="bad_rate<=0.1")),
    "no outcomes": lambda: cl.monitor(TABLE.select("pd"), baseline=judge(TABLE, payoff=LENDING)),
    "recalibration": lambda: cl.recalibrate(TABLE, outcome="y", score="pd", method="isotonic", payoff=LENDING),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_loaded_result_is_the_saved_one(kind, tmp_path):
    result = RESULTS[kind]()
    text = result.to_json(tmp_path / "saved.json")
    loaded = cl.load(tmp_path / "saved.json")
    assert type(loaded) is type(result)
    assert loaded == result
    assert loaded.to_json() == text
    assert json.loads(text) == result.to_dict()
    assert (str(loaded), loaded.summary(detail=True)) == (str(result), result.summary(detail=True))
    in_memory_only = [name for name, table in tables_of().items() if isinstance(table, Curve)]
    for name in () if isinstance(result, cl.Recalibration) else set(tables_in(result)) - set(in_memory_only):
        assert loaded.table(name).equals(result.table(name)), name


@pytest.mark.parametrize(("score", "rows"), [("weak", 900), ("points", 900), ("pd", 5000)])
def test_saved_curves_hold_exact_counts_at_up_to_1000_cutoffs(score, rows, tmp_path):
    result = judge(loans(rows), score, payoff=LENDING, higher_is_safer=score == "points", cutoff=0.2)
    result.to_json(tmp_path / "saved.json")
    every, kept = result.table("cutoffs"), cl.load(tmp_path / "saved.json").table("cutoffs")
    assert min(every.height / 2, rows / 20) <= kept.height <= 1000
    matched = every.filter(every["flagged"].is_in(kept["flagged"].implode()))
    assert matched.drop("profit").equals(kept.drop("profit"))
    assert matched["profit"].to_list() == pytest.approx(kept["profit"].to_list(), abs=1000)  # about one amount
    for policy in (result[score].best, *result[score].at_cutoffs):
        assert policy.flagged.value in kept["flagged"]


def test_the_file_holds_aggregates_and_not_rows():
    small, large = (len(leaves(judge(loans(rows), payoff=LENDING).to_dict())) for rows in (20_000, 200_000))
    assert large < 1.5 * small


def test_the_file_says_where_it_came_from():
    saved = judge(TABLE, payoff=LENDING, seed=7).to_dict()
    assert (saved["format"], saved["version"], saved["settings"]["seed"]) == (1, cl.__version__, 7)
    for column in ("y", "pd", "amount"):
        other = judge(TABLE.with_columns(TABLE[column].reverse()), payoff=LENDING)
        assert other.fingerprint != saved["fingerprint"]

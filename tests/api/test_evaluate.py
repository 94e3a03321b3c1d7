"""The front of `evaluate`: what it takes, what it refuses, and the shape of what it gives."""

import copy
import gc
import io
import pickle
import weakref
from contextlib import suppress
from dataclasses import FrozenInstanceError

import numpy as np
import polars as pl
import pytest
from helpers.checks import differences, leaves
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl
from cutline.report import tables_of

TABLE = loans(600)
Y, PD, WEAK, AMOUNT = columns(TABLE, "y pd weak amount")


@pytest.fixture(scope="module")
def result():
    settings = {"by": "region", "date": "day", "grade": "grade", "follow_up": "cost=9,sensitivity=0.8,specificity=0.9"}
    return judge(TABLE, ["pd", "weak"], payoff=LENDING, cutoff=[0.1, 0.2], **settings)


@pytest.mark.parametrize("kind", ["pandas", "arrow", "csv", "parquet", "arrays"])
def test_every_kind_of_input_gives_the_same_figures(kind, tmp_path):
    if kind == "arrays":
        found = cl.evaluate(outcome=list(Y), score={"pd": PD[:, None]}, payoff=cl.Payoff.lending(AMOUNT, 0.15, 0.5))
    elif kind in ("csv", "parquet"):
        getattr(TABLE, f"write_{kind}")(tmp_path / f"loans.{kind}")
        found = judge(tmp_path / f"loans.{kind}", payoff=LENDING)
    else:
        found = judge(getattr(TABLE, f"to_{kind}")(), payoff=LENDING)
    assert not differences(judge(TABLE, payoff=LENDING), found, only="^/(models|fingerprint|verdict)", tolerance=0)


def test_the_json_has_the_promised_keys(result):
    policy = (
        "cutoff tp fp fn tn accuracy/low precision/high recall/value specificity/value npv/value f1/value mcc/value"
    )
    promised = {
        "": "format rows events settings/outcome findings/0/code findings/0/severity findings/0/message",
        "/models/pd/ranking": "roc_auc/low gini/value ks/low average_precision/value h_measure/value emp/value",
        "/models/pd/calibration": "brier/low log_loss/low intercept/se slope/se miscalibration/low discrimination/low",
        "/models/pd/at_cutoffs/1": f"{policy} approval_rate/value bad_rate/value profit/low",
        "/models/pd/best": f"{policy} honest_profit/low cutoff_range/0 cutoff_range/1",
        "/models/pd/grades/0": "grade rows events predicted binomial_p jeffreys_p",
        "/comparisons/0": "champion challenger roc_auc_gain/p_value profit_gain/low verdict",
        "/segments/region/0": "group rows events models/pd/ranking/roc_auc/value models/pd/best/profit/value",
    }
    wanted = {f"{start}/{key}" for start, keys in promised.items() for key in keys.split()}
    assert not wanted - leaves(result.to_dict()).keys()


def test_every_key_is_also_an_attribute(result):
    for path, value in leaves(result.to_dict()).items():
        found = result
        for key in path.split("/")[1:]:
            found = (
                found[int(key) if isinstance(found, tuple) else key]
                if isinstance(found, tuple | dict)
                else getattr(found, key)
            )
        assert found == value, path


OF_INCOMPLETE_OUTCOMES = ("unlabelled", "vintages", "vintage_triangle")


@pytest.mark.parametrize("name", [name for name in tables_of(cl.Evaluation) if name not in OF_INCOMPLETE_OUTCOMES])
def test_tables(result, name):
    if name in ("assurance", "attainable"):
        result = judge(TABLE, ["pd", "weak"], maximize="recall", limits="specificity>=80%", assurance=0.9)
    if name.startswith("holdout"):
        result = judge(TABLE, ["pd", "weak"], payoff=LENDING, holdout_where="region == 'north'")
    if name == "pricing":
        result = judge(TABLE, "weak", payoff="lending(amount, 15%, 50%)")
    if name == "trade_offs":
        result = judge(TABLE, ["pd", "weak"])
    if name == "limit_costs":
        result = judge(TABLE, ["weak", "pd"], payoff=LENDING, limits="approval_rate>=90%")
    if name == "group_cutoffs":
        result = judge(TABLE, ["pd", "weak"], payoff=LENDING, cutoff_by="region")
    if name == "portfolio" or name.startswith("migration"):
        result = judge(TABLE, ["pd", "weak"], grade_edges=[0.2], id=np.arange(600) % 100, date="day", period="quarter")
    if name == "reasons":
        result = judge(TABLE.with_columns(part="weak"), ["pd", "weak"], contributions="part", cutoff=0.2)
    if name == "slices":
        result = judge(loans(4000).with_columns(risk="pd"), "weak", inputs="risk")
    table, own = result.table(name), result.table(name, "weak")
    assert pl.read_csv(io.StringIO(result.to_csv(name)), infer_schema=False).shape == table.shape
    assert table.height >= own.height > 0
    if "model" in table.columns:
        assert own.equals(table.filter(pl.col("model").fill_null("weak") == "weak").select(own.columns))


def test_results_are_frozen_and_can_be_copied(result):
    with pytest.raises(FrozenInstanceError):
        result.rows = 1
    assert copy.deepcopy(result).to_json() == result.to_json()


def test_results_can_be_sent_between_processes(result):
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_unknown_names_suggest_the_nearest(result):
    with pytest.raises(KeyError, match="Did you mean 'weak'"):
        result["weal"]
    with pytest.raises(cl.InputError, match="Did you mean 'deciles'"):
        result.table("decile")
    with pytest.raises(AttributeError, match="Did you mean 'recall'"):
        cl.metrics.recal([1], [1])


def test_there_is_no_default_cutoff():
    model = judge(TABLE)["pd"]
    assert (model.best, model.at_cutoffs, model.policy) == (None, (), None)


@pytest.mark.parametrize(
    ("cutoff", "expected"),
    [
        (0.1, [[0.1], [0.1]]),
        (np.array([0.2, 0.1]), [[0.2, 0.1], [0.2, 0.1]]),
        ({"weak": ["5%", 0]}, [[], [0.05, 0]]),
        (["PD=0.3", "0.1"], [[0.3, 0.1], [0.1]]),
    ],
    ids=str,
)
def test_ways_to_give_cutoffs(cutoff, expected):
    models = judge(TABLE, ["pd", "weak"], cutoff=cutoff).models.values()
    assert [[policy.cutoff for policy in model.at_cutoffs] for model in models] == expected


def test_dropped_rows_are_counted_and_change_nothing_else():
    holed = TABLE.with_columns(pd=np.where(np.arange(Y.size) < 7, np.nan, PD))
    dropped = judge(holed, payoff=LENDING, missing="drop")
    assert dropped.origin.dropped == 7
    assert not differences(dropped, judge(TABLE[7:], payoff=LENDING), only="^/(models|rows)", but="distribution")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score": "pdd"}, "Did you mean 'pd'"),
        ({"score": ["pd", "PD"]}, "twice"),
        ({"score": "y"}, "both the outcome and a score"),
        ({"score": "region"}, "'region'.*row 1"),
        ({"score": PD[:5]}, "600"),
        ({"payoff": "fn=-amuont"}, "Did you mean 'amount'"),
        ({"payoff": "fn=1/(n-1)"}, "row"),
        ({"limits": "recall>=0.9"}, "payoff, or a metric to maximize"),
        ({"maximize": "profit"}, "needs a payoff"),
        ({"maximize": "roc_auc"}, "no cutoff metric"),
        ({"cutoff": {"old": 0.1}}, "no score 'old'"),
        ({"cutoff": np.nan}, "finite"),
        ({"higher_is_safer": "points"}, "no score 'points'"),
        ({"count": "w"}, "whole"),
        ({"prevalence": 5}, "Did you mean 5%"),
        ({"confidence": 95}, "Did you mean 95%"),
        ({"seed": -1}, "whole number"),
        ({"missing": "ignore"}, "'refuse', 'drop'"),
        ({"grade": "grade", "grade_edges": [0.1]}, "not both"),
        ({"period": "month"}, "date column"),
        ({"by": "region", "reference": "nort"}, "Did you mean 'north'"),
        ({"payoff": LENDING, "follow_up": "cost=1"}, "sensitivity and specificity"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_settings(settings, message):
    with pytest.raises(ValueError, match=message) as raised:
        judge(TABLE, **settings)
    assert raised.type is cl.InputError


@pytest.mark.parametrize("name", ["weight", "outcome", "score"])
def test_a_payoff_column_may_share_a_name_with_a_setting(name):
    assert cl.metrics.profit([1, 0], [0, 0], sample_weight=[2, 1], payoff=f"fn=-{name}", **{name: [10, 20]}) == -20


def test_names_that_differ_only_in_case_are_told_apart_or_refused():
    with suppress(cl.InputError):
        assert cl.evaluate(outcome=Y, score={"a": PD, "A": WEAK}, cutoff={"A": 0.2}).settings.cutoff == {"A": (0.2,)}


def test_a_table_that_does_not_apply_says_what_it_needs():
    with pytest.raises(cl.InputError, match="needs a score that is a probability"):
        judge(loans(200), "points").table("decision_curve")


def test_the_arrays_of_a_payoff_do_not_outlive_the_result():
    amounts = np.arange(1.0, 5.0)
    held = weakref.ref(amounts)
    cl.evaluate([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4], payoff=cl.Payoff.lending(amounts, 0.1234, 0.5))
    del amounts
    gc.collect()
    assert held() is None

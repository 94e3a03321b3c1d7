"""Results are frozen values, and a policy answers to every name of every metric."""

import copy
import operator
import pickle
from collections.abc import Mapping
from dataclasses import fields, is_dataclass

import numpy as np
import pytest
from helpers.checks import ends, near
from helpers.samples import LENDING, judge, loans
from sklearn.metrics import fbeta_score
from statsmodels.stats.proportion import proportion_confint

import cutline as cl

TABLE = loans(600)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "saved.json"
    fresh = judge(TABLE, ["pd", "weak"], payoff=LENDING, by="region", date="day", period="year", grade="grade")
    fresh.to_json(path)
    return {
        "fresh": fresh,
        "loaded": cl.load(path),
        "monitoring": cl.monitor(TABLE, baseline=path),
        "matrix": cl.matrix("tp=5,fn=5,fp=10,tn=80", "tn=90,fn=10", payoff="fn=-50,tn=5"),
        "map": cl.recalibrate(TABLE, outcome="y", score="pd"),
    }


def parts(value):
    """Everything that a result holds, apart from the rows' tally."""
    yield value
    if is_dataclass(value):
        inner = [getattr(value, each.name) for each in fields(value) if each.name != "tally"]
    else:
        inner = value.values() if isinstance(value, Mapping) else value if isinstance(value, tuple) else ()
    for item in inner:
        yield from parts(item)


KINDS = ["fresh", "loaded", "monitoring", "matrix", "map"]
CHANGES = [
    lambda mapping: operator.setitem(mapping, "key", 1),
    lambda mapping: operator.ior(mapping, {"key": 1}),
    lambda mapping: mapping.update(key=1),
    lambda mapping: mapping.pop("key", None),
    lambda mapping: mapping.clear(),
]


@pytest.mark.parametrize("kind", KINDS)
def test_no_part_can_be_changed(results, kind):
    """A record that holds a mapping must derive from `FrozenMappings`."""
    for part in parts(pickle.loads(pickle.dumps(results[kind]))):
        assert not isinstance(part, list | set | np.ndarray)
        for name in (fields(part)[0].name, "recall", "novelty") if is_dataclass(part) else ():
            with pytest.raises(AttributeError):
                setattr(part, name, 1)
        for change in CHANGES if isinstance(part, Mapping) else ():
            with pytest.raises(TypeError, match="cannot be changed"):
                change(part)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_copy_is_equal(results, kind, copied):
    assert copied(results[kind]) == results[kind]
    assert copied(results[kind]).to_json() == results[kind].to_json()


@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"weight": "w", "prevalence": 0.02}])
def test_any_name_gives_a_metric_with_its_interval(design, tmp_path):
    given = {"payoff": LENDING, "confidence": 0.9, **design}
    fresh = judge(TABLE, **given)
    fresh.to_json(tmp_path / "saved.json")
    measured = judge(TABLE, beta=0.5, **given)["pd"].best.f_beta
    for best in (fresh["pd"].best, cl.load(tmp_path / "saved.json")["pd"].best):
        assert (best.sensitivity, best.TPR, best.f2) == (best.recall, best.recall, best.f_beta)
        assert best.f3.low < best.f3.value < best.f3.high
        assert [best.metric("F0.5").value, *ends(best.metric("f0.5"))] == near([measured.value, *ends(measured)])
        if "prevalence" not in design:
            weights = TABLE["w"] if design else None
            assert best.f3.value == near(
                fbeta_score(TABLE["y"], TABLE["pd"] >= best.cutoff, beta=3, sample_weight=weights)
            )


def test_a_misspelt_attribute_is_named_with_the_nearest(results):
    with pytest.raises(AttributeError, match="Did you mean 'honest_profit'"):
        _ = results["fresh"]["pd"].best.honest_proft


def test_load_can_insist_on_a_kind(results, tmp_path):
    results["matrix"].to_json(tmp_path / "saved.json")
    assert cl.load(tmp_path / "saved.json", cl.Evaluation) == results["matrix"]
    with pytest.raises(cl.InputError, match="this needs monitoring"):
        cl.load(tmp_path / "saved.json", cl.Monitoring)
    with pytest.raises(cl.InputError, match="kind must be"):
        cl.load(tmp_path / "saved.json", "evaluation")


def test_an_empty_cell_of_a_flipped_table_is_padded_with_rows_of_its_own_class():
    """Recall within one class is a plain share, whatever the prevalence, so its interval is Wilson's."""
    model = cl.evaluate(outcome=[0] * 30 + [1] * 10, score=[0.1] * 35 + [0.9] * 5, cutoff=0.5, prevalence=0.01)["score"]
    assert ends(model.flipped.recall) == near(list(proportion_confint(30, 30, method="wilson")))

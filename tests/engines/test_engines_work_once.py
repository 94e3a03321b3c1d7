"""An engine judges each model once, and reads the table no more often than it has to."""

import pytest

import cutline as cl
from cutline.analyses.base import Model

LENDING = "lending(exposure=amount,margin=12%,lgd=60%)"


@pytest.mark.parametrize("engine", ["Polars"])
@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"score": ["new"]}, 3),
        ({"payoff": LENDING, "limits": "approval_rate>=70%"}, 6),
        ({"payoff": "fraud(amount,150)", "by": "region", "grade": "rating", "date": "day"}, 16),
    ],
    ids=["plain", "limited", "everything"],
)
def test_each_model_is_judged_once(lazy, loans, settings, most, monkeypatch):
    judged, of = [], Model.of
    monkeypatch.setattr(Model, "of", lambda name, *rest: judged.append(name) or of(name, *rest))
    result = cl.evaluate(lazy(loans), **{"outcome": "y", "score": ["old", "new"]} | settings)
    assert sorted(judged) == sorted(result.models)
    assert result.engine.passes <= most

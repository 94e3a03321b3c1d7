"""Intervals rest on slopes taken with complex counts, which only some arithmetic carries through."""

import numpy as np
import pytest

from cutline.core.confusion_matrix import slopes
from cutline.core.metric import Counts, Metric, catalogue

TABLES = np.random.default_rng(0).uniform(5, 500, (20, 4))


def keeps_its_slopes(metric):
    def by_differences(cells):
        return [(metric(Counts(*cells + step)) - metric(Counts(*cells - step))) / 2e-4 for step in 1e-4 * np.eye(4)]

    return all(
        np.allclose(slopes([metric], Counts(*cells))[0, :4], by_differences(cells), 1e-5, 1e-9) for cells in TABLES
    )


@pytest.mark.parametrize("metric", catalogue(), ids=lambda metric: metric.name)
def test_the_formula_uses_only_what_its_record_allows(metric):
    assert keeps_its_slopes(metric), "see Metric.formula for the arithmetic that it may use"


@pytest.mark.parametrize("formula", [lambda c: np.abs(c.fp - c.fn), lambda c: np.abs(c.fp - c.fn) / c.total])
def test_a_formula_with_an_absolute_value_is_caught(formula):
    assert not keeps_its_slopes(Metric("imbalance", "imbalance", "How uneven are the mistakes?", formula))

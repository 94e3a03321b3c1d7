"""The quick ways of binning give what the plain ones do."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.core.binning import Combinations, edges_reached
from cutline.core.capacity import NO_FLOOR, floors_of


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=False) | st.floats(-3, 3), max_size=12))
def test_a_value_reaches_the_edges_that_a_binary_search_finds(edges):
    edges = np.sort(np.array(edges, float))
    with np.errstate(over="ignore"):
        beside = [np.nextafter(edges, end) for end in (-np.inf, np.inf)]
    values = np.concatenate([np.random.default_rng(0).normal(size=40_000), edges, *beside, [-1e308, 1e308]])
    assert np.array_equal(edges_reached(values, edges), edges.searchsorted(values, "right"))


@pytest.mark.parametrize("codes", [3, 1000])
def test_combinations_are_counted_as_a_counter_would(codes):
    columns = np.random.default_rng(0).integers(0, codes, (3, 500))
    found = Combinations.of(list(columns))
    expected = sorted(Counter(zip(*columns, strict=True)).items())
    assert list(zip(zip(*found.keys, strict=True), found.total(), strict=True)) == expected
    assert np.array_equal(found.total(columns[0]), found.total(2.0) / 2 * found.keys[0])


@pytest.mark.parametrize("places", [1, 12])
def test_the_floor_of_a_long_queue_is_its_first_priority_without_room(places):
    rng = np.random.default_rng(0)
    priority, periods = rng.normal(size=20_000).round(places), rng.choice(4, 20_000, p=[0.9, 0.097, 0.0029, 0.0001])
    queues = [sorted(priority[periods == period], reverse=True) for period in range(4)]
    assert floors_of(priority, periods, 4, 5).tolist() == [own[5] if own[5:] else NO_FLOOR for own in queues]

"""A group's buckets take their ends from the whole table's."""

import numpy as np

from cutline.core.buckets import Buckets


def buckets(*ranges):
    low, high = np.array(ranges, float).T
    return Buckets(low, high, {(): np.ones((2, low.size))}, low < high)


def test_an_edge_inside_a_bucket_of_the_whole_table_leaves_them_apart():
    """A cutoff under a capacity is found on another tally, so it can lie anywhere."""
    whole, own = buckets((1, 4), (5, 8)), buckets((2, 2.5), (3.5, 3.5), (6, 6), (7.5, 7.5))
    found = own.widened(np.array([3.0, 5.0, 7.0]), whole)
    assert found.low.tolist() == [1, 3, 5, 7]
    assert found.high.tolist() == [np.nextafter(3, 0), 4, np.nextafter(7, 0), 8]

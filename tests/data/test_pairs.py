import numpy as np
import pandas as pd
import pytest

from cutline.core.arrays import BLOCK
from cutline.core.errors import InputError
from cutline.data import labels, pair

DTYPES = [bool, np.int8, np.uint8, np.int64, np.float32, np.float64]


@pytest.mark.parametrize("size", [5, 4 * BLOCK + 1])
@pytest.mark.parametrize("dtype", DTYPES)
def test_plain_arrays_pass_without_a_copy(size, dtype):
    expected, score = np.arange(size) % 3 == 0, np.linspace(1, 2, size)
    events, scores, weights = pair(expected.astype(dtype), score, weight=score)
    assert events.dtype == bool
    assert np.array_equal(events, expected)
    assert scores is score
    assert weights is score


@pytest.mark.parametrize("size", [5, 4 * BLOCK + 1])
@pytest.mark.parametrize(
    ("dtype", "odd"), [(np.int8, -1), (np.int8, 2), (np.int64, 256), (float, 0.5), (float, np.nan)]
)
def test_one_odd_outcome_is_found(size, dtype, odd):
    outcome = (np.arange(size) % 2).astype(dtype)
    outcome[-1] = odd
    with pytest.raises(InputError, match=f"y_true .* row {size}"):
        pair(outcome, np.ones(size))


@pytest.mark.parametrize("odd", [np.nan, np.inf])
@pytest.mark.parametrize("size", [5, 4 * BLOCK + 1])
def test_one_odd_score_or_weight_is_found(size, odd):
    outcome, holed = np.arange(size) % 2, np.r_[np.ones(size - 1), odd]
    with pytest.raises(InputError, match=f"y_score .* row {size}"):
        pair(outcome, holed)
    with pytest.raises(InputError, match=f"sample_weight .* row {size}"):
        pair(outcome, np.ones(size), weight=holed)


def test_pos_label_and_zero_weights():
    events, scores, weights = pair(np.array([0, 1, 1]), np.array([3, 2, 1]), event=0, weight=np.array([2.0, 0, 1]))
    assert (events.tolist(), scores.tolist(), weights.tolist()) == ([True, False], [3, 1], [2, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], [1, 2]), "pos_label=LABEL"),
        ((np.array([]), np.array([])), "no rows"),
        ((np.array([0, 1]), np.ones(3)), "'y_true' has 2 rows but 'y_score' has 3"),
        ((np.array([0, 1]), np.ones((2, 2))), r"\[:, 1\]"),
        ((pd.Series([0, 1]), pd.Series([1, 2], [1, 0])), "different pandas indexes"),
    ],
)
def test_refusals_speak_of_the_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        pair(*arguments)


@pytest.mark.parametrize(
    ("truth", "predicted", "event"),
    [
        (np.array([0, 0]), np.array([True, False]), None),
        (["good", "good"], ["Bad", "good"], "bad"),
        ([-1, -1], [1.0, -1.0], None),
    ],
)
def test_labels_share_one_coding(truth, predicted, event):
    events, flagged, weights = labels(truth, predicted, event=event)
    assert (events.tolist(), flagged.tolist(), weights) == ([False, False], [True, False], None)


def test_labels_in_two_codings_are_refused():
    with pytest.raises(InputError, match="y_true with y_pred must hold two labels, but has 3"):
        labels(np.array([0, 1]), np.array([-1, 1]))


@pytest.mark.parametrize("read", [pair, labels])
@pytest.mark.parametrize("odd", [1e200, 1e-200, -1.0, np.nan, np.inf])
def test_arrays_are_checked_like_lists(read, odd):
    messages = []
    for form in (list, np.array):
        with pytest.raises(InputError, match=r"sample_weight .* row 3") as refusal:
            read(form([0, 1, 1]), form([0.0, 1.0, 0.0]), weight=form([1.0, 2.0, odd]))
        messages.append(str(refusal.value))
    assert messages[0] == messages[1]

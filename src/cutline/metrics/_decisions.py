"""The functions that judge decisions."""

from numpy.typing import ArrayLike

from cutline.confusion import Confusion
from cutline.core.errors import InputError
from cutline.core.metric import count_metric
from cutline.core.scikit_learn_names import no_attribute, our_function
from cutline.data.tallies import DecisionMetric, Weights, table_of


def confusion(
    y_true: ArrayLike, y_pred: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> Confusion:
    """The confusion matrix of some decisions, which are coded like the outcomes.

    Parameters
    ----------
    y_true, y_pred, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    Confusion
        The weighted counts, with every cutoff metric as an attribute.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.confusion([0, 0, 1, 1], [0, 1, 1, 1])
    Confusion(tp=2, fp=1, fn=0, tn=1)
    """
    counts = table_of(y_true, y_pred, pos_label, sample_weight).counts
    return Confusion(tp=counts.tp, fp=counts.fp, fn=counts.fn, tn=counts.tn)


def by_name(name: str) -> DecisionMetric:
    """The function for a cutoff metric, under any of its names."""
    try:
        return DecisionMetric(count_metric(name).name)
    except InputError as error:
        raise (no_attribute("cutline.metrics", name) if our_function(name) else AttributeError(str(error))) from None

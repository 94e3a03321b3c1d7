"""The functions that judge decisions."""

from typing import Any

from numpy.typing import ArrayLike

from cutline.confusion import Confusion
from cutline.core.errors import InputError
from cutline.core.metric import count_metric
from cutline.core.parsing import quoted
from cutline.core.payoff import Payoff
from cutline.core.scikit_learn_names import no_attribute, our_function
from cutline.core.settings import Settings
from cutline.data import labels
from cutline.data.tallies import DecisionMetric, Weights, table_of
from cutline.sources import in_memory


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


def profit(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    payoff: Payoff | str,
    **columns: ArrayLike,
) -> float:
    """What do the decisions earn in all? Give each column that the payoff names as a keyword.

    Parameters
    ----------
    y_true, y_pred, pos_label, sample_weight
        See `cutline.metrics`.
    payoff : Payoff or str
        What each cell of the confusion matrix is worth.
    **columns : array-like
        Each column that the payoff names, with a value for each row.

    Returns
    -------
    float
        The weighted total, in the payoff's money; higher is better.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.profit([0, 1, 1], [0, 0, 1], payoff="fn=-0.5*amount,tn=10", amount=[80, 60, 90])
    -20.0
    """
    event, flagged, _ = labels(y_true, y_pred, event=pos_label)
    own: dict[str, Any] = {"outcome": event, "score": flagged.astype(float), "weight": sample_weight}
    names = {key: f"({key})" for key, values in own.items() if values is not None}  # no keyword is called that
    settings, arrays = Settings.read({**names, "payoff": payoff, "no_score": "none"})
    used = settings.payoff.columns if settings.payoff else ()
    if unused := sorted(columns.keys() - set(used)):
        raise InputError(f"The payoff uses no column called {quoted(unused[0])}. Check the keyword's spelling.")
    if absent := [name for name in used if name not in arrays and name not in columns]:
        raise InputError(
            f"The payoff needs the column {quoted(absent[0])} as a keyword. For a scorer, turn on scikit-learn's "
            "enable_metadata_routing and pass it to fit."
        )
    cases = in_memory(None, settings, arrays | columns | {name: own[key] for key, name in names.items()})
    return float(cases.table(cases.risks["(score)"] > 0).counts.profit)


def by_name(name: str) -> DecisionMetric:
    """The function for a cutoff metric, under any of its names."""
    try:
        return DecisionMetric(count_metric(name).name)
    except InputError as error:
        raise (no_attribute("cutline.metrics", name) if our_function(name) else AttributeError(str(error))) from None

"""The valuation that settings give to one table, and the checks of it that need the rows."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cutline.core import formatting
from cutline.core.arrays import ratio
from cutline.core.errors import InputError
from cutline.core.metric import VOLUME
from cutline.core.payoff import MAX_SHARE
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.core.sums import ClassSums
from cutline.core.valuation import Valuation, less


def valuation_for(settings: Settings, origin: Origin, held: Collection[str], *, weighted: bool) -> Valuation:
    """For rows that hold these columns. New rows with no outcomes yet may lack the payoff's."""
    if origin.unpriced and VOLUME in settings.amount_metrics:
        raise InputError(
            f"volume counts the rows without an outcome too, and an amount is missing on {origin.unpriced:,} of them. "
            "Fill it in, or leave them out with where."
        )
    valuation = replace(settings.valuation(weighted=weighted), unlabelled_priced=not origin.unpriced)
    return valuation if all(column in held for column in valuation.columns) else valuation.unpriced()


def restated(whole: ClassSums, settings: Settings) -> Valuation:
    """The valuation under which events make up the stated prevalence and the total weight stays as it is."""
    rate, wanted = float(whole.rate), settings.prevalence
    assert wanted is not None
    if not 0 < rate < 1:
        raise InputError("prevalence can only restate a table that holds both events and non-events.")
    return replace(whole.events.valuation, class_weights=((1 - wanted) / (1 - rate), wanted / rate), stratified=True)


def check_shares(whole: ClassSums, settings: Settings) -> None:
    """Refuse a preset's share that came as a column of percentages."""
    valuation = Valuation.of(settings.payoff)
    shares = {
        "lending": (("margin", whole.others, [valuation.tn]), ("lgd", whole.events, [valuation.fn])),
        "fraud": (("recovery", whole.events, list(less(valuation.tp, valuation.fp))),),
    }
    if settings.payoff and valuation.amount and not settings.payoff.loan:
        for name, sums, terms in shares.get(settings.payoff.preset or "", ()):
            share = ratio(
                abs(sums.product(terms, [valuation.amount])), sums.product([valuation.amount], [valuation.amount])
            )
            if MAX_SHARE * (1 + 1e-9) < share < np.inf:
                raise InputError(
                    f"{name} is a share of the amount, but is about {formatting.significant(share)} on these rows. "
                    f'If its column is in percent, write {name}="0.01*column".'
                )

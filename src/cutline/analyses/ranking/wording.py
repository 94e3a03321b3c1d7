"""How well a score ranks, in the measures that the job quotes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.settings import Settings
from cutline.core.words import gain, words_for

if TYPE_CHECKING:
    from cutline.analyses.ranking.compute import Ranking

_NAMES = {"roc_auc": "an AUC", "gini": "a Gini", "ks": "a KS", "average_precision": "an average precision"}


def the_ranking(settings: Settings, ranking: Ranking) -> str:
    """What follows "has". The first measure comes with its interval."""
    first, *others = words_for(settings).ranking
    said = [f"{_NAMES[first]} of {formatting.with_span(getattr(ranking, first), formatting.decimal)}"]
    said += [f"{_NAMES[name]} of {formatting.decimal(getattr(ranking, name).value)}" for name in others]
    return formatting.series(said)


def the_ranking_gain(settings: Settings, auc_gain: Estimate) -> str:
    if words_for(settings).ranking[0] != "gini":
        return f"{gain(auc_gain, formatting.decimal)} in AUC"
    value, low, high = (None if end is None else 2 * end for end in (auc_gain.value, auc_gain.low, auc_gain.high))
    return f"{gain(Estimate(value, low, high), formatting.decimal)} in Gini"

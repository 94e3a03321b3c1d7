"""New rows that could be read in two ways, of which one would give a wrong alarm or a wrong silence."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.monitoring.in_use import Frozen
from cutline.core.binomial import log_odds
from cutline.core.errors import InputError
from cutline.core.formatting import percent
from cutline.core.parsing import fold
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.result import Evaluation

_OUTCOME = re.compile(
    r"(outcome|target|label|gb|bad|def|default|dflt|fraud|fraudulent|chargeback|chargeoff|charged|delinquent"
    r"|dpd)(s|ed)?"
)
_ON_ITS_OWN = re.compile(r"(is )?(y|y true|class|event|response|actual|observed|obs|truth|(loan )?status|good|disease)")
"""Words that name an input when they stand beside others, as in marital_status."""
_APART = math.log(1.25)  # the least gap in log-odds by which a sample can be told from its population


def named_like_outcome(outcome: str, header: Sequence[str], taken: Collection[str]) -> list[str]:
    """The columns whose names could be the outcome's new one.

    >>> named_like_outcome("bad", ["pd", "isBad", "bad_12m", "badge", "Target", "job_status"], ["pd"])
    ['isBad', 'bad_12m', 'Target']
    """
    from difflib import SequenceMatcher

    def words(name: str) -> list[str]:
        return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())

    def alike(name: str) -> bool:
        known = any(_OUTCOME.fullmatch(word) for word in words(name)) or _ON_ITS_OWN.fullmatch(" ".join(words(name)))
        within = words(outcome) and set(words(outcome)) <= set(words(name))
        return bool(known or within or SequenceMatcher(None, fold(outcome), fold(name)).ratio() >= 0.8)

    used = set(map(fold, taken))
    return [name for name in header if fold(name) not in used and alike(name)]


def refuse_sampled(baseline: Evaluation, frozen: Frozen, tally: Tally, *, outcomes: bool) -> None:
    """Refuse new rows that are more like the sample behind a `prevalence` baseline than like its population."""
    prevalence, sampled = baseline.settings.prevalence, baseline.events / baseline.rows
    if prevalence is None or abs(log_odds(sampled) - log_odds(prevalence)) < _APART:
        return
    if outcomes:
        found, ends = tally.whole.events.rows / tally.whole.rows, np.array([prevalence, sampled])
        seen = f"{percent(found)} of the new rows are events"
        cure = f"give their true rate, as in prevalence={prevalence:g} (--prevalence)"
    else:  # the share beyond the cutoff that best parts the classes tells how they are mixed
        stops = frozen.model.stops
        recall, false_alarms = (np.divide(cell, cell[0]) for cell in (stops.tp, stops.fp))
        best = int(np.abs(recall - false_alarms).argmax())
        table = tally.at([stops.thresholds(frozen.direction)[best]])[0]
        found = 1 - float(table.passed_weight) / tally.total("weight")
        ends = false_alarms[best] + np.array([prevalence, sampled]) * (recall[best] - false_alarms[best])
        if abs(found - ends[0]) < 3 * math.sqrt(ends[0] * (1 - ends[0]) / tally.total("rows")):
            return
        seen, cure = "the new scores are mixed like that sample's", "give them with their outcomes and a prevalence"
    if abs(found - ends[1]) < abs(found - ends[0]):
        raise InputError(
            f"The baseline was a sample with {percent(sampled)} events, restated for a prevalence of "
            f"{percent(prevalence)}, and {seen}. If they were sampled by outcome too, {cure}. If they are the whole "
            'population, say prevalence="none".'
        )

"""The verdict on each challenger, where all the models are yes-or-no predictions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.comparison.verdicts import BETTER, CANNOT_TELL, TRADE_OFF, WORSE
from cutline.analyses.predictions.mcnemar import paired_share
from cutline.core.holm import holm
from cutline.core.source import DiscordantRows
from cutline.core.sums import ClassSums

if TYPE_CHECKING:
    from cutline.analyses.comparison.compute import Comparison


def with_paired_tests(comparison: Comparison, moved: DiscordantRows, whole: ClassSums, confidence: float) -> Comparison:
    out, into = moved.out, moved.into
    return replace(
        comparison,
        recall_gain=paired_share(out.events, into.events, whole.events, comparison.recall_gain, confidence),
        specificity_gain=paired_share(into.others, out.others, whole.others, comparison.specificity_gain, confidence),
    )


def judge_predictions(comparisons: Sequence[Comparison], confidence: float) -> tuple[Comparison, ...]:
    """A challenger is better if it surely makes fewer mistakes of one kind, and does not pay in the other kind.

    It pays if the other rate is surely lower, or is lower by enough that the gain in the two together is in doubt.
    """
    alpha = 1 - confidence
    gains = {c.challenger: {"recall": c.recall_gain, "specificity": c.specificity_gain} for c in comparisons}
    adjusted = holm(
        {(name, rate): gain.p_value or 0.0 for name, own in gains.items() for rate, gain in own.items()},
    )

    def decide(c: Comparison) -> Comparison:
        own = gains[c.challenger]
        surer, other = sorted(own, key=lambda rate: own[rate].p_value or 0.0)
        c = replace(c, measure=surer, gain=own[surer], adjusted_p=adjusted[c.challenger, surer])
        if adjusted[c.challenger, surer] >= alpha:
            return replace(c, verdict=CANNOT_TELL)
        sign = 1 if float(c.gain) > 0 else -1
        surely_pays = (own[other].p_value or 0.0) < alpha
        outweighs = min(sign * end for end in c.roc_auc_gain.interval) > 0
        if sign * float(own[other]) < 0 and (surely_pays or not outweighs):
            return replace(c, verdict=TRADE_OFF)
        return replace(c, verdict=BETTER if sign > 0 else WORSE)

    return tuple(map(decide, comparisons))

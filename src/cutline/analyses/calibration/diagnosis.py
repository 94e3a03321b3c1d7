"""One plain conclusion on a model's probabilities, from three tests that share one allowance for false alarms."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.analyses.calibration.reliability import Bin, predicted_rate
from cutline.core import formatting
from cutline.core.arrays import Floats
from cutline.core.binomial import TRIVIAL, log_odds, tails_beyond_trivial
from cutline.core.coverage import RISKY, SAFE
from cutline.core.estimate import Estimate
from cutline.core.tally import Tally

RIGHT, UNKNOWN = "right", "not enough evidence"
HIGH, LOW, EXTREME, TIMID = "too high", "too low", "too extreme", "too timid"
SELECTION = "selection"
_LEVEL, _SPREAD, _SHAPE = 0.5, 0.25, 0.25  # each test's share of the allowance
_RULED_OUT = math.log(1.5)  # "right" needs the data to rule out an error of this size
_NEAR = 0.25  # in the log-odds: how closely the figures must pin an error to what a cause would give


@dataclass(frozen=True)
class Diagnosis:
    verdict: str
    """`right`, `too high`, `too low`, `too extreme`, `too timid` or `not enough evidence`."""
    message: str
    where: tuple[float, float] | None = None
    """The range of probabilities in which the error is clearest."""
    cause: str | None = None
    """A mistake that would give just this error, where the figures test for it."""
    local: bool = False
    """Whether the level and the slope are sound, so that the error lies in that range alone."""

    @property
    def brief(self) -> str:
        return f"{self.verdict} in part" if self.local else self.verdict

    @property
    def miscalibrated(self) -> bool:
        return self.verdict not in (RIGHT, UNKNOWN)


def diagnose(
    tally: Tally, edges: Floats, bins: tuple[Bin, ...], intercept: Estimate, slope: Estimate, alpha: float
) -> Diagnosis:
    predicted, observed = float(predicted_rate(tally, tally.whole)), float(tally.whole.rate)
    overall = f"{formatting.percent(predicted)} predicted, {formatting.percent(observed)} observed"
    tails = _bin_tests(tally, edges)
    too_low, too_high = (p_values < alpha * _SHAPE / (2 * len(bins)) for p_values in tails)
    whole_range = bins[0].low, bins[-1].high
    level, tilt = float(intercept), float(slope) - 1
    ends = log_odds(np.clip([bins[0].predicted, bins[-1].predicted], 1e-9, 1 - 1e-9))
    swing = abs(tilt) * max(0.5, (ends[1] - ends[0]) / 2)  # the error that the slope alone makes at the ends
    level_shows, tilt_shows = _shows(intercept, alpha * _LEVEL), _shows(slope, alpha * _SPREAD)
    level_off = level_shows and abs(level) > TRIVIAL and level * (observed - predicted) > 0
    enough = min(tally.whole.events.rows, tally.whole.others.rows) >= 10

    if tilt_shows and enough and swing > TRIVIAL and not (level_off and abs(level) > swing):
        verdict, lead = EXTREME if tilt < 0 else TIMID, f"slope {float(slope):.2f} where 1 is right"
    elif len(bins) > 1 and ((too_low[0] and too_high[-1]) or (too_high[0] and too_low[-1])):
        verdict = EXTREME if too_low[0] else TIMID  # as of scores of exactly 0 and 1, which no slope can see
        lead = "; ".join(
            f"{formatting.percent(end.predicted)} predicted and {formatting.percent(end.observed.value)} observed"
            for end in (bins[0], bins[-1])
        )
    elif level_off:
        verdict = LOW if level > 0 else HIGH
        lead = (
            f"{overall}, a factor of {formatting.significant(math.exp(abs(level)), 3 - (abs(level) > 0.4))} in the odds"
        )
    elif (worst := _worst_range(tally, edges, bins, tails, alpha * _SHAPE)).where:
        verdict = LOW if worst.too_low else HIGH
        message = f"The probabilities are {verdict} {worst.words}. Overall: {overall}."
        return Diagnosis(verdict, message, worst.where, local=worst.where != whole_range)
    else:
        return _no_fault(
            overall, intercept, slope, level_shows or (tilt_shows and enough), tally.span[0] == tally.span[1]
        )
    worst = _worst_range(tally, edges, bins, _pointing(verdict, tails, bins, observed), alpha * _SHAPE)
    cause = _cause(bins, predicted, observed, intercept, slope)
    detail = f". The gap is clearest {worst.words}." if worst.where else "."
    detail = " at every level of risk." if worst.where == whole_range else detail
    message = f"The probabilities are {verdict} ({lead}){detail}" + (f" That fits {cause}." if cause else "")
    return Diagnosis(verdict, message, worst.where, cause)


def despite_selection(found: Diagnosis, tally: Tally) -> Diagnosis:
    """What is left of a diagnosis where more than the score decided which rows have outcomes.

    Hiding risky rows makes a right model look too high. A fault stands if it runs the other way, or if no outcomes
    of the hidden rows could undo it.
    """
    whole, blank = tally.whole, tally.at(math.inf).unlabelled[1]
    excess = whole.total(*tally.probability) + blank.total(*tally.probability) - whole.events.weight
    stands = {
        HIGH: RISKY not in tally.seen.selected or excess > blank.weight,
        LOW: SAFE not in tally.seen.selected or excess < 0,
    }
    if not found.miscalibrated or stands.get(found.verdict):
        return found
    message = (
        f"The probabilities cannot be judged. They look {found.brief} on the rows with an outcome, but among rows "
        "that score alike only some have one, and that selection could be the cause."
    )
    return Diagnosis(UNKNOWN, message, cause=SELECTION)


def _shows(estimate: Estimate, alpha: float) -> bool:
    return estimate.p_value is not None and estimate.p_value < alpha


def _no_fault(overall: str, intercept: Estimate, slope: Estimate, detected: bool, constant: bool) -> Diagnosis:
    low, high = slope.interval
    if max(map(abs, intercept.interval)) > _RULED_OUT or not (constant or (low > 0.6 and high < 1.5)):
        return Diagnosis(UNKNOWN, f"There is not enough evidence to judge the probabilities ({overall}).")
    aside = " An error shows, but at under 5% in the odds it is too small to matter." if detected else ""
    return Diagnosis(RIGHT, f"The probabilities are right as far as the data can tell ({overall}).{aside}")


def _bin_tests(tally: Tally, edges: Floats) -> tuple[Floats, Floats]:
    sums = tally.bins(edges)
    rate = predicted_rate(tally, sums)
    return tails_beyond_trivial(sums.effective_rows(rate), sums.rate, rate)


def _pointing(verdict: str, tails: tuple[Floats, Floats], bins: tuple[Bin, ...], rate: float) -> tuple[Floats, Floats]:
    """The bins' p-values, with 1 for each error that would contradict the verdict."""
    upper = np.array([each.predicted > rate for each in bins])
    may_be_low = {LOW: np.ones_like(upper), HIGH: np.zeros_like(upper), TIMID: upper, EXTREME: ~upper}[verdict]
    return np.where(may_be_low, tails[0], 1.0), np.where(may_be_low, 1.0, tails[1])


class _Range(NamedTuple):
    words: str = ""
    where: tuple[float, float] | None = None
    too_low: bool = False


def _worst_range(
    tally: Tally, edges: Floats, bins: tuple[Bin, ...], tails: tuple[Floats, Floats], alpha: float
) -> _Range:
    """The run of bins that is most surely off by more than a trivial amount, if any is."""
    too_low, too_high = tails
    first = last = int(np.minimum(too_low, too_high).argmin())
    is_low = bool(too_low[first] < too_high[first])
    p_values = too_low if is_low else too_high
    if p_values[first] >= alpha / (2 * len(bins)):
        return _Range()
    while first > 0 and p_values[first - 1] < 0.05:
        first -= 1
    while last < len(bins) - 1 and p_values[last + 1] < 0.05:
        last += 1
    run = tally.bins(edges).map(lambda values: values[first : last + 1].sum(axis=0))
    low, high, predicted, observed = map(
        formatting.percent, (bins[first].low, bins[last].high, predicted_rate(tally, run), run.rate)
    )
    place = f"at a risk of {low}" if low == high else f"for risks of {low} to {high}"
    words = f"{place}, where {predicted} was predicted and {observed} observed"
    return _Range(words, (bins[first].low, bins[last].high), is_low)


def _cause(
    bins: tuple[Bin, ...], predicted: float, observed: float, intercept: Estimate, slope: Estimate
) -> str | None:
    """A mistake is named only if undoing it would leave the probabilities about right."""
    if _fits(slope, -1) and _falls(bins):
        return "a score that is the probability of the other outcome"
    if not (predicted and 0 < observed < 1):
        return None
    if abs(math.log(predicted / observed / 100)) < _NEAR and _fits(slope, 1):
        return "scores in percent"
    if abs(math.log(observed / predicted / 100)) < _NEAR:
        return "fractions that were divided by 100, as if they were percentages"
    balanced = float(log_odds(observed))
    if abs(balanced) > 2 * _NEAR and _fits(intercept, balanced) and _fits(slope, 1):
        return "training with balanced class weights, or on a 50/50 sample"
    return None


def _fits(found: Estimate, value: float) -> bool:
    """Whether an estimate is near a value, and sure enough for that to be no coincidence."""
    low, high = found.interval
    return abs(float(found) - value) < _NEAR and high - low < 4 * _NEAR


def _falls(bins: tuple[Bin, ...]) -> bool:
    """Whether the highest scores surely have fewer events than the lowest. A slope leaves out those of 0 and 1."""
    return bins[-1].observed.interval[1] < bins[0].observed.interval[0]

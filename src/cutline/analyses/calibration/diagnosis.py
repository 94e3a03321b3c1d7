"""One plain conclusion on a model's probabilities, from three tests that share one allowance for false alarms."""

import math
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Diagnosis:
    verdict: str
    """`right`, `too high`, `too low`, `too extreme`, `too timid` or `not enough evidence`."""
    message: str
    where: tuple[float, float] | None = None
    """The range of probabilities in which the error is clearest."""
    cause: str | None = None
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
    off, where, sign = _worst_range(tally, edges, bins, tails, alpha * _SHAPE)
    too_low, too_high = (p_values < alpha * _SHAPE / (2 * len(bins)) for p_values in tails)
    everywhere = where == (bins[0].low, bins[-1].high)
    level, tilt = float(intercept), float(slope) - 1
    ends = log_odds(np.clip([bins[0].predicted, bins[-1].predicted], 1e-9, 1 - 1e-9))
    swing = abs(tilt) * max(0.5, (ends[1] - ends[0]) / 2)  # the error that the slope alone makes at the ends
    level_shows, tilt_shows = _shows(intercept, alpha * _LEVEL), _shows(slope, alpha * _SPREAD)
    level_off = level_shows and abs(level) > TRIVIAL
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
    elif off:
        verdict = LOW if sign > 0 else HIGH
        return Diagnosis(
            verdict, f"The probabilities are {verdict} {off}. Overall: {overall}.", where, local=not everywhere
        )
    else:
        return _no_fault(
            overall, intercept, slope, level_shows or (tilt_shows and enough), tally.span[0] == tally.span[1]
        )
    cause = _cause(verdict, predicted, observed, level, float(slope))
    detail = " at every level of risk." if everywhere else f". The gap is clearest {off}." if off else "."
    message = f"The probabilities are {verdict} ({lead}){detail}" + (f" Likely cause: {cause}." if cause else "")
    return Diagnosis(verdict, message, where, cause)


def despite_selection(found: Diagnosis, tally: Tally) -> Diagnosis:
    """What is left of a diagnosis where more than the score decided which rows have outcomes.

    Hiding risky rows makes a right model look too high. A fault stands if it runs the other way, or if no outcomes
    of the hidden rows could undo it.
    """
    whole, blank = tally.whole, tally.at([math.inf])[0].unlabelled[1]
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


def _worst_range(
    tally: Tally, edges: Floats, bins: tuple[Bin, ...], tails: tuple[Floats, Floats], alpha: float
) -> tuple[str, tuple[float, float] | None, int]:
    """The run of bins that is most surely off by more than a trivial amount: in words, its ends, its direction."""
    too_low, too_high = tails
    first = last = int(np.minimum(too_low, too_high).argmin())
    sign = 1 if too_low[first] < too_high[first] else -1
    p_values = too_low if sign > 0 else too_high
    if p_values[first] >= alpha / (2 * len(bins)):
        return "", None, 0
    while first > 0 and p_values[first - 1] < 0.05:
        first -= 1
    while last < len(bins) - 1 and p_values[last + 1] < 0.05:
        last += 1
    run = tally.bins(edges).map(lambda values: values[first : last + 1].sum(axis=0))
    low, high, predicted, observed = map(
        formatting.percent, (bins[first].low, bins[last].high, predicted_rate(tally, run), run.rate)
    )
    place = f"at a risk of {low}" if low == high else f"for risks of {low} to {high}"
    return (
        f"{place}, where {predicted} was predicted and {observed} observed",
        (bins[first].low, bins[last].high),
        sign,
    )


def _cause(verdict: str, predicted: float, observed: float, level: float, slope: float) -> str | None:
    if slope < 0:
        return "the score is the probability of the other outcome"
    if 50 * observed < predicted < 200 * observed:
        return "the scores are percentages, not fractions"
    if 50 * predicted < observed < 200 * predicted:
        return "fractions were divided by 100 as if they were percentages"
    if verdict in (EXTREME, TIMID):
        return "overfitting" if verdict == EXTREME else "strong regularisation or averaging"
    if abs(level) < math.log(1.5) or not 0.7 < slope < 1.4:
        return None
    if abs(level - log_odds(observed)) < 0.25:
        return "training with balanced class weights, or on a 50/50 sample"
    if verdict == HIGH:
        return "training with class weights or undersampled non-events, or on a riskier population"
    return (
        "a riskier population than the model was trained on, or a table with undersampled non-events (set prevalence)"
    )

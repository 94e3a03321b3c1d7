"""Whether a model's probabilities can be taken at their word."""

import math
from dataclasses import dataclass

import numpy as np

from cutline.analyses.calibration import reliability
from cutline.analyses.calibration import scoring_rules as proper
from cutline.analyses.calibration.diagnosis import Diagnosis, diagnose
from cutline.core.binomial import jeffreys_tails
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.logistic import Fit, fit_logistic, inputs_of
from cutline.core.roc import RocCurve
from cutline.core.settings import Settings
from cutline.core.tally import Tally


@dataclass(frozen=True)
class Calibration:
    predicted: Estimate
    observed: Estimate
    observed_over_expected: Estimate
    """Its p-value is Jeffreys's, one-sided: small when the probabilities are too low."""
    brier: Estimate
    brier_skill: Estimate
    log_loss: Estimate
    log_loss_skill: Estimate
    intercept: Estimate
    """What must be added to the log-odds, with the slope held at 1. Above 0, the probabilities are too low."""
    slope: Estimate
    miscalibration: Estimate
    discrimination: Estimate
    uncertainty: Estimate
    ece: Estimate
    hosmer_lemeshow: Estimate


@dataclass(frozen=True)
class RiskLevels:
    """The reading of the calibration figures, and the tables behind it."""

    conclusion: Diagnosis
    bins: tuple[reliability.Bin, ...]
    curve: reliability.Reliability
    impossible: tuple[float, float]
    """How many events were given probability 0, and how many non-events probability 1."""


class CalibrationFit:
    """The fits and bins that the figures and their reading share."""

    def __init__(self, roc: RocCurve, settings: Settings) -> None:
        self.roc, self.settings = roc, settings
        tally = roc.tally
        inputs = inputs_of(tally, log_odds=True)
        self.level = fit_logistic(tally, inputs, free_slope=False)
        self.fit = fit_logistic(tally, inputs, free_slope=True)
        # Rare events gather in the top tenth, so it is split further.
        self.edges = reliability.telling_edges(tally, tally.quantile_edges([*reliability.DECILES, 95, 99]))
        self.bins = reliability.binned(tally, self.edges, settings.confidence)
        self.figures = self._figures()

    def _figures(self) -> Calibration:
        tally, confidence = self.roc.tally, self.settings.confidence
        brier, brier_skill = proper.loss_and_skill(tally, proper.squared_error, confidence)
        level, fit = (found or Fit(*[math.nan] * 4) for found in (self.level, self.fit))
        unfit = "the probabilities between 0 and 1 " + (
            "do not overlap between the classes" if self.level else "cover one class only"
        )
        return Calibration(
            *_rates(tally, confidence),
            brier,
            brier_skill,
            *proper.loss_and_skill(tally, proper.log_loss, confidence),
            Estimate.normal(level.intercept, level.intercept_variance, confidence, against=0, undefined=unfit),
            Estimate.normal(fit.slope, fit.slope_variance, confidence, against=1, undefined=unfit),
            *map(Estimate, proper.brier_parts(float(brier), self.roc.steps.pooled)),
            Estimate(reliability.calibration_error(self.bins)),
            reliability.hosmer_lemeshow(tally),
        )  # type: ignore[call-arg]

    def risk_levels(self) -> RiskLevels:
        tally, settings, found = self.roc.tally, self.settings, self.figures
        ends = tally.at([np.nextafter(-tally.scale.offset, 1), 1 - tally.scale.offset])
        return RiskLevels(
            diagnose(tally, self.edges, self.bins, found.intercept, found.slope, 1 - settings.confidence),
            self.bins,
            reliability.measure_reliability(self.roc, settings.confidence, settings.seed),
            (tidy(ends.fn.rows[0]), tidy(ends.fp.rows[1])),
        )


def _rates(tally: Tally, confidence: float) -> tuple[Estimate, Estimate, Estimate]:
    """The predicted rate, the observed one, and their ratio."""
    whole = tally.whole
    predicted, rate = float(reliability.predicted_rate(tally, whole)), float(whole.rate)
    observed = proportion(rate, whole.effective_rows(rate), confidence)
    if not predicted:
        return Estimate(predicted), observed, Estimate(None, reason="no event is expected")
    rows = whole.effective_rows(predicted)
    low, high = (end / predicted for end in observed.interval)
    p_value = float(jeffreys_tails(rows, rows * rate, predicted)[0])
    return Estimate(predicted), observed, Estimate(rate / predicted, low, high, p_value=p_value)

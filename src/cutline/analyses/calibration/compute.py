"""Whether a model's probabilities can be taken at their word."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.calibration import reliability
from cutline.analyses.calibration.diagnosis import EXTREME, TIMID, Diagnosis, despite_selection, diagnose
from cutline.analyses.calibration.reliability import Reliability
from cutline.analyses.calibration.scoring_rules import brier_parts, losses_and_skills
from cutline.analyses.predictions.compute import may_be_confidence
from cutline.analyses.verdict.advice import advised_policy
from cutline.core import formatting
from cutline.core.arrays import Floats
from cutline.core.binomial import jeffreys_tails
from cutline.core.coverage import selected_otherwise
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.logistic import CalibrationLines, Fit, lines_of_each
from cutline.core.losses import log_loss, squared_error
from cutline.core.privacy import APART
from cutline.core.roc import RocCurve
from cutline.core.tally import Tally, wholes_of

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


@dataclass(frozen=True)
class Calibration:
    """How well a model's probabilities match what happened.

    Attributes
    ----------
    predicted, observed : Estimate
        The mean probability, and the event rate.
    observed_over_expected : Estimate
        Their ratio; 1 is right. Its p-value is Jeffreys's, one-sided: small when the probabilities are too low.
    brier, log_loss : Estimate
        Mean losses; lower is better.
    brier_skill, log_loss_skill : Estimate
        The share of each loss that is saved against predicting the event rate; higher is better.
    intercept : Estimate
        What must be added to the log-odds, with the slope held at 1. Above 0, the probabilities are too low.
    slope : Estimate
        By what the log-odds must be multiplied. Below 1, the probabilities are too extreme.
    miscalibration, discrimination, uncertainty : Estimate
        The parts of the Brier score.
    ece, hosmer_lemeshow : Estimate
        The mean gap between predicted and observed rates in bins, and the test statistic on such gaps; lower is
        better.
    """

    predicted: Estimate
    observed: Estimate
    observed_over_expected: Estimate
    brier: Estimate
    brier_skill: Estimate
    log_loss: Estimate
    log_loss_skill: Estimate
    intercept: Estimate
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


def calibrations_of(rocs: Sequence[RocCurve], levels: Sequence[float]) -> list[Calibration]:
    """For several sets of rows that one model scored, each at its own confidence."""
    tallies = [roc.tally for roc in rocs]
    return _calibrations(rocs, lines_of_each(tallies), reliability.bin_edges(tallies), levels) if rocs else []


def _calibrations(
    rocs: Sequence[RocCurve], lines: Sequence[CalibrationLines], edges: Sequence[Floats], levels: Sequence[float]
) -> list[Calibration]:
    tallies, found = [roc.tally for roc in rocs], []
    rates = _rates(tallies, levels)
    briers, log_losses = (losses_and_skills(tallies, loss, levels) for loss in (squared_error, log_loss))
    errors, tests = reliability.calibration_errors(tallies, edges), reliability.hosmer_lemeshow(tallies)
    for place, (roc, confidence) in enumerate(zip(rocs, levels, strict=True)):
        predicted, observed, observed_over_expected = rates[place]
        (brier, brier_skill), (mean_log_loss, log_loss_skill) = briers[place], log_losses[place]
        intercept, slope = _intercept_and_slope(lines[place], confidence)
        miscalibration, discrimination, uncertainty = brier_parts(float(brier), roc.steps.isotonic)
        found.append(
            Calibration(
                predicted=predicted,
                observed=observed,
                observed_over_expected=observed_over_expected,
                brier=brier,
                brier_skill=brier_skill,
                log_loss=mean_log_loss,
                log_loss_skill=log_loss_skill,
                intercept=intercept,
                slope=slope,
                miscalibration=Estimate(miscalibration),
                discrimination=Estimate(discrimination),
                uncertainty=Estimate(uncertainty),
                ece=Estimate(errors[place]),
                hosmer_lemeshow=tests[place],
            )
        )
    return found


def _intercept_and_slope(lines: CalibrationLines, confidence: float) -> tuple[Estimate, Estimate]:
    nothing = Fit(math.nan, math.nan, math.nan, math.nan)
    level, free = lines.level or nothing, lines.free or nothing
    why = "do not overlap between the classes" if lines.level else "cover one class only"
    unfit = f"the probabilities between 0 and 1 {why}"
    return (
        Estimate.normal(level.intercept, level.intercept_variance, confidence, against=0, undefined=unfit),
        Estimate.normal(free.slope, free.slope_variance, confidence, against=1, undefined=unfit),
    )


def _for_model(model: Model) -> Fields:
    if model.lines is None:
        return {}
    tally, confidence = model.roc.tally, model.settings.confidence
    (edges,) = reliability.bin_edges([tally])
    bins = reliability.binned(tally, edges, confidence)
    (found,) = _calibrations([model.roc], [model.lines], [edges], [confidence])
    certain = tally.at([np.nextafter(-tally.direction.offset, 1), 1 - tally.direction.offset])
    conclusion = diagnose(tally, edges, bins, found.intercept, found.slope, 1 - confidence)
    if selected_otherwise(model.tally, model.source.origin.too_young):
        conclusion = despite_selection(conclusion, model.tally)
    risk_levels = RiskLevels(
        conclusion=conclusion,
        bins=bins,
        curve=reliability.measure_reliability(model.roc, confidence, model.settings.seed),
        impossible=(tidy(certain.fn.rows[0]), tidy(certain.fp.rows[1])),
    )
    return {"calibration": found, "risk_levels": risk_levels}


def _rates(tallies: Sequence[Tally], levels: Sequence[float]) -> list[tuple[Estimate, Estimate, Estimate]]:
    """For each tally the predicted rate, the observed one, and their ratio."""
    whole = wholes_of(tallies)
    predicted, rate = reliability.predicted_rate(tallies[0], whole), whole.rate
    rows = whole.effective_rows(predicted)
    figures = np.vstack([predicted, rate, whole.effective_rows(rate), jeffreys_tails(rows, rows * rate, predicted)[0]])
    return list(map(_rate_estimates, figures.T.tolist(), levels))


def _rate_estimates(figures: Sequence[float], confidence: float) -> tuple[Estimate, Estimate, Estimate]:
    predicted, rate, rows, p_value = figures
    observed = proportion(rate, rows, confidence)
    if not predicted:
        return Estimate(predicted), observed, Estimate(None, reason="no event is expected")
    low, high = (end / predicted for end in observed.interval)
    return Estimate(predicted), observed, Estimate(rate / predicted, low, high, p_value=p_value)


finding = Findings()


@finding("warning", "Recalibrate before pricing or cutting at break-even: see cutline recalibrate.")
def miscalibrated(result: Evaluation) -> Messages:
    """The probabilities are too high, too low, too extreme or too timid, by more than 5% in the odds."""
    for name, model in result.models.items():
        if model.risk_levels and model.risk_levels.conclusion.miscalibrated and not may_be_confidence(result, name):
            found = model.risk_levels.conclusion
            yield Claim(f"{name}: {found.message}", name, _touches_the_cutoff(result, name, found))


def _touches_the_cutoff(result: Evaluation, name: str, found: Diagnosis) -> bool:
    """An error that shows in one range of risks changes no decision that is made elsewhere on the scale."""
    policy = advised_policy(result, name)
    in_one_range = found.local or found.verdict in (EXTREME, TIMID)
    if not (in_one_range and found.where and policy and policy.cutoff is not None):
        return True
    risk = 1 - policy.cutoff if name in result.settings.higher_is_safer else policy.cutoff
    return found.where[0] <= risk <= found.where[1]


@finding("warning", "Keep probabilities off 0 and 1, for instance by recalibrating.")
def impossible_outcome(result: Evaluation) -> Messages:
    """An outcome happened that had been given probability 0."""
    for name, model in result.models.items():
        counts = model.risk_levels.impossible if model.risk_levels else (0, 0)
        for number, noun, given in zip(counts, ("event", "non-event"), (0, 1), strict=True):
            if number:
                has = "has" if number == 1 else "have"
                cases = f"{formatting.plural(number, noun)} {has} probability exactly {given}"
                yield Claim(f"In {name}, {cases}, so log loss is infinite.", name, result.chosen is None)


@finding("info", "If so, divide it by 100 to have its calibration judged.")
def score_looks_like_percent(result: Evaluation) -> Messages:
    """A score runs past 1, and its mean is near the event rate in percent."""
    rate = float(result.event_rate)
    for name, model in result.models.items():
        low, high = model.score_range or (0, 0)
        share = (model.mean_score or 0) / 100
        share = 1 - share if name in result.settings.higher_is_safer else share
        if low >= 0 and 1 < high <= 100 and rate / 2 < share < rate * 2:
            yield f"{name} runs up to {formatting.significant(high)}, so it is no probability; it may be in percent."


@finding("warning", "If a value such as -1 or 999 stands for no score, blank it and drop those rows.")
def score_strays_from_probability(result: Evaluation) -> Messages:
    """Four fifths or more of a score lie between 0 and 1, but not all of it."""
    for name, model in result.models.items():
        low, high = model.score_range or (0, 0)
        if (low < 0 or high > 1) and all(0 < (decile.to_score or 0) < 1 for decile in model.deciles[:-1]):
            message = (
                f"{name} looks like a probability but runs from {formatting.significant(low)} to "
                f"{formatting.significant(high, 6)}, so its calibration is not judged."
            )
            yield Claim(message, name)


def _methods(result: Evaluation) -> dict[str, str]:
    if not any(model.calibration for model in result.models.values()):
        return {}
    return {
        "calibration": "The conclusion tests the level, the slope and each bin, in both directions, and ignores "
        "errors under 5% in the odds. The reliability curve is isotonic; its band is where a right model's curve "
        "would lie. With a correlation, or five years or more, a fault must also outlast the grades' allowance for "
        "the economy."
    }


def _anonymised(result: Evaluation) -> Evaluation:
    """A curve is made with its points apart. An old file's are about evenly spread, but for the sparse ends."""

    def thinned(model: ModelResult) -> ModelResult:
        if model.tally or not model.risk_levels:
            return model
        curve = model.risk_levels.curve
        step = math.ceil(APART * len(curve.predicted) / result.rows)
        kept = Reliability(**{name: column[APART:-APART:step] for name, column in vars(curve).items()})
        return replace(model, risk_levels=replace(model.risk_levels, curve=kept))

    return result._with_models(thinned)


CALIBRATION = Analysis("calibration", for_model=_for_model, anonymised=_anonymised, findings=finding, methods=_methods)

"""Findings on the rows without an outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.calibration.diagnosis import SELECTION
from cutline.analyses.unlabelled.wording import passed_by_the_advice
from cutline.core import formatting
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.words import amount, the_limit, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()
_TRIAL = "Let a small random share of them through, to learn their outcomes."


@finding("warning", "Check why they are missing. If the cases are still open, set maturity.")
def outcomes_missing(result: Evaluation) -> Messages:
    """Some rows have no outcome, and neither selection by a score nor their age explains it."""
    unexplained = result.unlabelled - (result.origin.too_young or 0)
    if unexplained and result.settings.missing == "drop" and not result.selected:
        share = formatting.percent(unexplained / (result.unlabelled + result.rows))
        yield (
            f"There is no outcome for {formatting.plural(unexplained, 'row')} ({share}). "
            "The figures that need one hold only if those rows are like the others."
        )


@finding("warning", _TRIAL)
def cutoff_in_unseen_range(result: Evaluation) -> Messages:
    """A given cutoff reaches into scores where too few rows have outcomes, so only its decisions are counted."""
    for name, model in result.models.items():
        for policy in model.at_cutoffs:
            if not policy.known:
                yield (
                    f"At {the_score(result.settings, name, policy.cutoff)}, {name} reaches into scores where too few "
                    "rows have outcomes, so nothing that needs them can be known there."
                )


@finding("warning", _TRIAL)
def unlabelled_may_not_pay(result: Evaluation) -> Messages:
    """A policy passes rows whose outcomes selection hid, and would lose 1% of its profit on them at twice the odds."""
    name, words = result.recommended or "", words_for(result.settings)
    policy = result._advised_policy
    passed = passed_by_the_advice(result) if "risky" in result.selected else None
    for stress in passed.stresses[:2] if passed else ():
        if passed and policy and stress.gain is not None and stress.gain < -0.01 * abs(float(policy.profit)):
            risky = "as risky as" if stress.multiple == 1 else "twice as risky in the odds as"
            yield (
                f"{name} {words.passing.does} {formatting.plural(passed.rows, 'row')} with no outcome, which lose "
                f"{amount(result.settings, -stress.gain)} if they are {risky} those with one that score alike."
            )
            break


@finding("warning", "Do not recalibrate on these rows alone.")
def calibration_under_selection(result: Evaluation) -> Messages:
    """Probabilities look wrong on rows that were selected by something else as well, which can itself cause that."""
    for name, model in result.models.items():
        if model.risk_levels and model.risk_levels.conclusion.cause == SELECTION:
            yield Claim(f"{name}: {model.risk_levels.conclusion.message}", name)


@finding("warning", "Leave room under the limit, or learn the outcomes of a random share of those rows.")
def limit_rests_on_known_outcomes(result: Evaluation) -> Messages:
    """A limit is met on the rows with an outcome, but turns on rows whose outcomes selection hid."""
    name, policy = result.recommended or "", result._advised_policy
    if not (policy and result.selected):
        return
    passed = passed_by_the_advice(result)
    for limit, check in zip(result.settings.bounds, policy.limits, strict=True):
        rows = policy.unlabelled_passed + policy.unlabelled_flagged
        if limit.metric.name in ("bad_rate", "npv"):
            rows = policy.unlabelled_passed
        elif limit.metric.name in ("precision", "flagged_per_event"):
            rows = policy.unlabelled_flagged
        stressed = [stress.bad_rate for stress in passed.stresses] if passed and limit.metric.name == "bad_rate" else []
        if check.met and limit.metric.needs_outcomes and rows and not (stressed and limit.allows(stressed[-1])):
            yield (
                f"{name} meets the limit ({the_limit(result.settings, limit)}) on the rows with an outcome, but it "
                f"also turns on {formatting.plural(rows, 'row')} with none."
            )

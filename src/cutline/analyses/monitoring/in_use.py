"""The rule that each model is monitored under, and what it does on the new rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.options.records import Option
from cutline.analyses.stability.compute import Distribution
from cutline.analyses.stability.tail import saved_tail
from cutline.core.arrays import Floats, ratio
from cutline.core.direction import ScoreDirection
from cutline.core.errors import InputError
from cutline.core.formatting import series
from cutline.core.judging import Judged, judge
from cutline.core.measuring import measure_policy
from cutline.core.parsing import quoted
from cutline.core.policy import Policy
from cutline.core.rule import CutoffRule, ExpectedValueRule, FollowUpRule, Rule
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.core.valuation import Valuation

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


@dataclass(frozen=True)
class Frozen:
    """What the baseline fixes for one model."""

    model: ModelResult
    direction: ScoreDirection
    option: Option | None
    """None if the model has no rule."""
    tail: Distribution | None

    @property
    def rule(self) -> Rule | None:
        return self.option.rule if self.option else None

    @property
    def cutoff_rule(self) -> CutoffRule | None:
        return self.rule if isinstance(self.rule, CutoffRule) else None

    @property
    def marked(self) -> list[float]:
        """The scores at which the new rows must be counted exactly."""
        ends = [end.cutoff for end in self.rule.ends] if isinstance(self.rule, FollowUpRule) else []
        edges = [edge for bins in (self.model.distribution, self.tail) if bins for edge in bins.edges]
        return [*edges, *self.band_cutoffs, *(cutoff for cutoff in ends if cutoff is not None)]

    @cached_property
    def _bands(self) -> dict[int, float]:
        """The stops that part the bands, with their cutoffs: the strategy's lines, the tail's edges and the rule's."""
        stops = self.model.stops
        wanted = {*(line.cutoff for line in self.model.strategy), *(self.tail.edges if self.tail else ())}
        found = {stop: cutoff for stop, cutoff in enumerate(stops.cutoff) if cutoff in wanted and cutoff is not None}
        rule = self.cutoff_rule
        if self.option and rule and rule.cutoff is not None and rule.capacity is None:
            found[int(np.abs(stops.counts.flagged - float(self.option.policy.flagged)).argmin())] = rule.cutoff
        return {stop: found[stop] for stop in sorted(found) if 0 < stop < len(stops.cutoff) - 1}

    @property
    def band_stops(self) -> list[int]:
        return [0, *self._bands, len(self.model.stops.cutoff) - 1]

    @property
    def band_cutoffs(self) -> list[float]:
        return list(self._bands.values())

    def band_thresholds(self, direction: ScoreDirection) -> Floats:
        return np.array([-np.inf, *direction.threshold(self.band_cutoffs), np.inf])


def freeze(baseline: Evaluation, names: tuple[str, ...], option: str | None) -> tuple[str, dict[str, Frozen]]:
    """The model in use, and every model's rule: for that one what `apply` applies, and for others their cutoff."""
    in_use = baseline.option(option) if option else baseline.chosen
    lead = (in_use and in_use.model) or baseline.recommended or names[0]
    if lead not in names:
        if option and in_use and in_use.model:
            raise InputError(f"{quoted(in_use.name)} is a rule of {quoted(lead)}, which is not among the scores named.")
        lead, in_use = names[0], in_use if option else None
    found = {}
    for name in names:
        model, direction = baseline.models[name], ScoreDirection(name in baseline.settings.higher_is_safer)
        if model.distribution is None or model.score_range is None:
            raise InputError("The baseline has no score distribution. Save it again from the data.")
        own = in_use if in_use and name == lead else _judged_at(baseline, name)
        tail = saved_tail(model.stops, model.distribution, model.score_range, direction)
        found[name] = Frozen(model, direction, own, tail)
    return lead, found


def _judged_at(baseline: Evaluation, name: str) -> Option | None:
    own = [option for option in baseline.options if option.model == name]
    given = [option for option in own if option.kind == "given"]
    best = [option for option in own if option.kind == "cutoff"]
    return next(iter(given if len(given) == 1 else best + given), None)


def on_new_rows(source: Source, frozen: Frozen, settings: Settings) -> Judged:
    """What the frozen rule does on every scored row."""
    rule = frozen.rule
    assert rule is not None
    tally = source.tally(getattr(rule, "score", settings.score[0]))
    if isinstance(rule, ExpectedValueRule):
        amounts, held = rule.numbers[1:], Valuation.of(rule.payoff).columns.keys() <= tally.valuation.columns.keys()
        if not held or (amounts and source.origin.unpriced):
            raise InputError(
                f"The rule in use decides by {series(map(quoted, rule.payoff.columns))} too, so every new row needs "
                "that, with an outcome or without. Fill it in, or name the rule that you run with option (--option)."
            )
    if isinstance(rule, FollowUpRule) and settings.follow_up and not source.origin.event:
        test, events = settings.follow_up, _share_of_events(frozen, rule)  # every row is held as a non-event
        positive = events * test.sensitivity + (1 - events) * (1 - test.specificity)
        settings = replace(settings, follow_up=replace(test, specificity=1 - positive))
    if isinstance(rule, CutoffRule):
        rule = replace(rule, direction=tally.direction)
        return judge(source, rule, settings, rule)
    return judge(source, rule, settings)


def _share_of_events(frozen: Frozen, rule: FollowUpRule) -> float:
    """Among the baseline's rows that were sent to the follow-up test."""
    stops = frozen.model.stops
    places = stops.thresholds(frozen.direction).searchsorted([end.threshold for end in rule.ends])
    places = places.clip(0, len(stops.fn) - 1)
    events, others = (np.diff(np.take(passed, places))[0] for passed in (stops.fn, stops.tn))
    return float(np.nan_to_num(ratio(events, events + others)))


def decisions_only(judged: Judged, confidence: float) -> Policy:
    """The policy on rows that have no outcomes."""
    return measure_policy(judged.table, None, Settings(confidence=confidence))

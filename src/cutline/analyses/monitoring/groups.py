"""Whether a group or a grade is worse than it was in the baseline."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from cutline.analyses.monitoring.common_range import Figures
from cutline.analyses.monitoring.two_sample_tests import Test, p_value_of
from cutline.analyses.segments.records import AMPLE, GroupModel, Segment
from cutline.core.binomial import TRIVIAL, binomial_tails, log_odds
from cutline.core.estimate import Estimate, critical, proportion
from cutline.core.parsing import fold
from cutline.core.privacy import OTHER_GROUP, own_label

if TYPE_CHECKING:
    from cutline.result import Evaluation

_WEAKER = 0.02  # the least fall in a group's AUC that matters
_OTHER_RANGE = 0.05  # how far a group's AUC may be from its yardstick for lying on another range of scores
_NEW_AUC, _NEW_ODDS = 0.1, math.log(1.5)  # how far a group that the baseline lacks may be from the whole


class Risk(NamedTuple):
    """Some rows' rate of events, beside the one that their scores predict."""

    observed: Estimate
    predicted: float | None
    intercept: Estimate | None = None

    def rows(self, confidence: float) -> float:
        """The effective number behind Wilson's interval."""
        rate = float(self.observed)
        end = self.observed.interval[rate < 0.5]
        return critical(confidence) ** 2 * end * (1 - end) / (end - rate) ** 2 if 0 < end < 1 and end != rate else 0.0


class Yardstick(NamedTuple):
    """How the baseline's figures are made comparable with the new rows'."""

    whole: Figures
    common: Figures | None
    """On the range of scores that both have outcomes for, if that is not all of them."""
    unlike: bool
    """Whether selection hides other rows than in the baseline, and not just beyond some score."""
    leeway: float
    """What open cases can have added to the log-odds."""


def of_groups(baseline: Evaluation, current: Evaluation, name: str, yardstick: Yardstick) -> Iterator[Test]:
    if yardstick.unlike and (baseline.selected or current.selected != ("risky",)):
        return
    levels, shift = (baseline.settings.confidence, current.settings.confidence), 0.0
    whole, common = yardstick.whole, yardstick.common or yardstick.whole
    if whole.calibration and common.calibration and common.calibration.intercept.value is not None:
        shift = max(0.0, float(common.calibration.intercept) - float(whole.calibration.intercept))
    # A raw rate rises when rows that were declined gain outcomes.
    comparable = whole.calibration is not None or not baseline.selected or baseline.selected == current.selected
    for column in current.settings.by:
        saved = next((groups for own, groups in baseline.segments.items() if fold(own) == fold(column)), ())
        known = {fold(own_label(group.group)): group for group in saved}
        groups = [group for group in current.segments[column] if group.rows and group.group != OTHER_GROUP]
        for group in groups if len(groups) > 1 else ():
            old, label = known.get(fold(own_label(group.group))), f"{column} = {group.group}"
            old = old if old and old.rows else None
            tests = [_ranking(old, group, groups, name, yardstick)]
            if comparable and old:
                risks = _risk(old, name, levels[0]), _risk(group, name, levels[1])
                tests.append(_riskier("group_risk", *risks, levels, shift + yardstick.leeway))
            elif common.calibration and group.models[name].calibration:
                level = common.calibration
                risks = Risk(level.observed, level.predicted.value, level.intercept), _risk(group, name, levels[1])
                tests.append(_riskier("group_risk", *risks, levels, _NEW_ODDS + yardstick.leeway))
            yield from (replace(test, group=label, new_group=old is None) for test in tests if test)
    same_edges = baseline.settings.grade_edges == current.settings.grade_edges
    grades = {fold(grade.grade): grade for grade in baseline.models[name].grades if same_edges and comparable}
    for grade in current.models[name].grades:
        if then := grades.get(fold(grade.grade)):
            risks = Risk(then.observed, then.predicted), Risk(grade.observed, grade.predicted)
            if test := _riskier("grade_risk", *risks, levels, yardstick.leeway, current.settings.correlation):
                yield replace(test, group=f"grade {grade.grade}")


def _risk(group: Segment, name: str, confidence: float) -> Risk:
    model = group.models[name]
    if found := model.calibration:
        return Risk(found.observed, found.predicted.value, found.intercept)
    return Risk(_event_rate(group, model, confidence), None)


def _event_rate(group: Segment, model: GroupModel, confidence: float) -> Estimate:
    return model.event_rate or proportion(group.events / group.rows, group.rows, confidence)


def _riskier(
    name: str, old: Risk, new: Risk, levels: tuple[float, float], allowed: float, correlation: float | None = None
) -> Test | None:
    """Whether the odds at the same score are up by more than is `allowed`. Few events get an exact test."""
    from scipy.special import expit, ndtri

    rows, rates = (old.rows(levels[0]), new.rows(levels[1])), (float(old.observed), float(new.observed))
    if not all(rows):
        return None
    mix = 0.0
    if old.predicted and new.predicted and max(old.predicted, new.predicted) < 1:
        mix = float(log_odds(new.predicted) - log_odds(old.predicted))
    cells = [(n * rate + 0.5, n * (1 - rate) + 0.5) for n, rate in zip(rows, rates, strict=True)]
    rise = math.log(cells[1][0] / cells[1][1] * cells[0][1] / cells[0][0]) - mix
    spread = sum(1 / cell for side in cells for cell in side)
    few = min(map(min, cells)) < AMPLE
    if not few and old.intercept and new.intercept and old.intercept.se and new.intercept.se:
        rise, spread = float(new.intercept) - float(old.intercept), old.intercept.variance + new.intercept.variance
    pooled = (cells[0][0] + cells[1][0]) / sum(map(sum, cells))
    if correlation:  # each period has an economic draw of its own
        density = math.exp(-(ndtri(pooled) ** 2) / 2) / math.sqrt(2 * math.pi)
        spread += 2 * correlation / (1 - correlation) * (density / (pooled * (1 - pooled))) ** 2
    p_value = p_value_of(rise - allowed, spread) or 0.0
    if few:
        events, odds = rows[0] * rates[0] + rows[1] * rates[1], math.log(rows[1] / rows[0]) + max(mix + allowed, 0)
        exact = float(binomial_tails(events, rows[1] * rates[1], expit(odds))[0])
        p_value = max(exact, p_value) if correlation else min(exact, p_value) if min(rates) > 0.5 else exact
        rise = rise if rates[0] else math.inf
    expected = Estimate(float(expit(log_odds(rates[0]) + mix)))
    understated = new.predicted is None or rates[1] > new.predicted
    return Test(name, expected, new.observed, p_value, bool(understated and rise > TRIVIAL + allowed))


def _ranking(old: Segment | None, new: Segment, groups: list[Segment], name: str, yardstick: Yardstick) -> Test | None:
    model = new.models[name]
    after, allowed = model.ranking.roc_auc, 0.0
    if yardstick.unlike or not new.ample or after.se is None:
        return None
    if old and old.ample:
        before, rarer = old.models[name].ranking.roc_auc, [min(g.events, g.rows - g.events) for g in (old, new)]
        # Each side's own variance is smallest just when it is lucky.
        spread = max(before.variance * rarer[0], after.variance * rarer[1]) * (1 / rarer[0] + 1 / rarer[1])
        if yardstick.common and float(yardstick.whole.roc_auc) > 0.5 and before.value is not None:
            kept = (float(yardstick.common.roc_auc) - 0.5) / (float(yardstick.whole.roc_auc) - 0.5)
            before, allowed = Estimate(0.5 + (before.value - 0.5) * kept), _OTHER_RANGE
    else:
        rest = [(g.events, g.models[name].ranking.roc_auc) for g in groups if g.ample and g is not new]
        events = sum(own for own, _ in rest)
        # A narrow range of scores lowers the AUC, but not the slope.
        if old or not rest or (model.calibration and float(model.calibration.slope) > 0.5):
            return None
        before, allowed = Estimate.of(sum(own * float(auc) for own, auc in rest) / events, undefined=""), _NEW_AUC
        spread = after.variance + sum((own / events) ** 2 * auc.variance for own, auc in rest)
    drop = float(before) - float(after) - allowed
    return Test("group_ranking", before, after, p_value_of(drop, spread), drop > _WEAKER)

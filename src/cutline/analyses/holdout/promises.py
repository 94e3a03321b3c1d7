"""What the decision promised, against what it delivered, and the tests that make one word of that."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cutline.analyses.holdout.records import Confirmed, Promise, Role, Standing
from cutline.analyses.options.records import BASELINES, Option, counterpart
from cutline.core.estimate import Estimate, critical, scaled, two_sided
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, Metric, find_metric
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation

SHORTFALL = 0.2
"""The share of its promised value that a decision must lose, to fail for that alone."""
NEAR_MISS = 0.1
"""The share of a bound by which a limit may be missed within noise, and still be said to have held."""
AS_GOOD = 0.05
"""The share of its promised value that deciding every row alike may give up against the best cutoff."""
SKILL = find_metric("youden")


@dataclass(frozen=True)
class Growth:
    """The holdout over the other rows, for one kind of figure."""

    totals: float
    cases: float
    """In independent cases: ids if those repeat, and otherwise rows."""


@dataclass(frozen=True)
class Claim:
    """A promise before its test."""

    promise: Promise
    metric: Metric
    growth: Growth
    required: bool = False
    """For a gain, whether it must be shown, and not just be left standing."""
    least: float = 0.0
    """What such a gain must exceed."""
    limit: Limit | None = None

    @property
    def sign(self) -> int:
        return self.limit.direction if self.limit else self.metric.sign

    def variances(self, confidence: float) -> tuple[float, float]:
        """Of the promise and of the delivery.

        The holdout's own variance is smallest just when it happens to lack the few costly rows, so it is raised to
        what the other rows imply for a table of its size.
        """
        before, after = (_variance(each, confidence) for each in (self.promise.promised, self.promise.delivered))
        return before, max(after, before / self.growth.cases)


def _variance(estimate: Estimate, confidence: float) -> float:
    """A share of 0 or 1 has no standard error, but it has an interval."""
    width = estimate.interval[1] - estimate.interval[0]
    return estimate.variance if estimate.se or not math.isfinite(width) else (width / 2 / critical(confidence)) ** 2


def passed_over(result: Evaluation, chosen: Option) -> Option | None:
    """The lesser change that the decision was preferred to: today's rule or, if that cannot stay, its best cutoff."""
    ways = result.incumbent, counterpart(result.options, "cutoff", result.settings.score[0])
    found = next((each for each in ways if each and each.feasible and each.policy.known), None)
    return found if found and result.settings.objective and found.name != chosen.name else None


def _is_a_change(result: Evaluation, chosen: Option) -> bool:
    """Whether it rests on a gain over that. Deciding every row alike claims only that no cutoff does better."""
    rival = passed_over(result, chosen)
    return rival is not None and (rival.kind == "given" or chosen.kind not in BASELINES)


def claims(
    result: Evaluation,
    chosen: Option,
    after: Policy,
    gain_over: Callable[[Option], Estimate],
    limits: Sequence[Limit],
    growths: tuple[Growth, Growth],
    ranking: Promise,
) -> Iterator[Claim]:
    """`after` and `gain_over` are the decision's on the holdout, for which `limits` are restated.

    `growths` are those of the rows with an outcome, and of all. `ranking` is the AUC of the decision's model.
    """
    objective, before, (labelled, scored) = result.settings.objective, chosen.policy, growths
    rival, today = passed_over(result, chosen), result.incumbent
    changed = _is_a_change(result, chosen)

    def claim(role: Role, metric: Metric, promised: Estimate, delivered: Estimate, over: str | None = None) -> Claim:
        growth = labelled if metric.needs_outcomes else scored
        promised = scaled(promised, growth.totals if metric.total else 1.0)
        figure = "gain" if over else metric.name
        return Claim(
            Promise(figure=figure, role=role, over=over, promised=promised, delivered=delivered), metric, growth
        )

    def of_metric(role: Role, metric: Metric) -> Claim:
        honest = chosen.honest_profit if metric is PROFIT else chosen.honest_value if metric == objective else None
        return claim(role, metric, honest or before.metrics[metric.name], after.metrics[metric.name])

    yield (value := of_metric("value", objective or SKILL))
    if result.settings.payoff and objective is not PROFIT:
        yield of_metric("context", PROFIT)
    if objective and today and today is not rival and today.name != chosen.name:
        yield claim("context", objective, chosen.gain, gain_over(today), today.name)
    if objective and rival:
        promised = chosen.gain
        if rival is not today and rival.gain_over_decision:
            promised = scaled(rival.gain_over_decision, -1)
        gain = claim("gain", objective, promised, gain_over(rival), rival.name)
        yield replace(gain, required=True, least=0 if changed else -AS_GOOD * abs(float(value.promise.promised)))
    baselines = [each for each in result.options if each.kind in BASELINES and each.feasible and objective is PROFIT]
    gains = {each.name: (before.baseline_gains[each.kind], after.baseline_gains[each.kind]) for each in baselines}
    distinct = [name for name, (promised, _) in gains.items() if promised.se]
    for place, name in enumerate(sorted(distinct, key=lambda name: float(gains[name][0]))):
        yield replace(claim("gain", PROFIT, *gains[name], name), required=not (changed or place))
    # A rule by expected value flags what loses money, which need not be what is risky. So its score is tested.
    by_value = chosen.kind == "expected_value"
    skill = Claim(replace(ranking, role="skill"), SKILL, labelled, least=0.5) if by_value else of_metric("skill", SKILL)
    if skill.promise.promised.interval[0] > skill.least:
        yield replace(skill, required=not changed)
    limited = {limit.metric.name for limit in limits}
    for name in ("approval_rate", "bad_rate", "flag_rate", "recall", "specificity", "precision", "value_recall"):
        if name in before.metrics and name not in {*limited, value.metric.name}:
            yield of_metric("context", find_metric(name))
    for limit in limits:
        own = of_metric("limit", limit.metric)
        yield replace(own, promise=replace(own.promise, limit=str(limit)), limit=limit)


def tested(result: Evaluation, chosen: Option, found: Sequence[Claim], confidence: float) -> list[Promise]:
    """Nothing fails unless it is short of its promise, so all the tests together err with chance 1 - `confidence`."""
    limits = sum(claim.limit is not None for claim in found)
    others = sum(claim.promise.role != "context" for claim in found) - limits

    def one(claim: Claim) -> Promise:
        promise, (before, after) = claim.promise, claim.variances(confidence)
        if promise.role == "context":
            return promise
        allowance = (1 - confidence) / (2 if limits else 1) / (limits if claim.limit else others)
        shortfall = claim.sign * (float(promise.promised) - float(promise.delivered))
        sure = before + after > 0 and two_sided(shortfall / math.sqrt(before + after), confidence) / 2 < allowance
        short = bool(shortfall > 0 and sure)
        standing: Standing | None
        if claim.limit:
            standing = _of_limit(claim.limit, promise.delivered, short or bool(result.settings.assurance), chosen)
        elif promise.role == "value":
            fatal = short and shortfall > SHORTFALL * abs(float(promise.promised))
            standing = "failed" if fatal and not _is_a_change(result, chosen) else None
        else:
            standing = _of_gain(claim, critical(confidence) * math.sqrt(after), short=short)
        return replace(promise, short=short, standing=standing)

    return list(map(one, found))


def _of_gain(claim: Claim, margin: float, *, short: bool) -> Standing | None:
    delivered = claim.promise.delivered
    if delivered.value is None:
        return "unproven" if claim.required else None
    worst, best = sorted(claim.sign * end for end in delivered.interval)
    sure = min(worst, claim.sign * delivered.value - margin)
    if short and sure <= claim.least:
        return "failed"
    if not claim.required:
        return "unproven" if best < 0 else None
    return "held" if sure > claim.least or sure == margin == 0 == float(claim.promise.promised) else "unproven"


def surely_broken(limit: Limit, delivered: Estimate) -> bool:
    return not any(map(limit.allows, delivered.interval))


def _of_limit(limit: Limit, delivered: Estimate, beyond_luck: bool, chosen: Option) -> Standing:
    """A limit that binds is a little broken on the population half the time, through luck in the rows chosen on."""
    if surely_broken(limit, delivered):
        return "failed" if beyond_luck else "unproven"
    near = chosen.feasible and limit.slack(float(delivered)) >= -NEAR_MISS * abs(limit.bound)
    return "held" if near or limit.allows(float(delivered)) else "unproven"


def the_word(promises: Sequence[Promise]) -> Confirmed:
    standings = {promise.standing for promise in promises}
    if "failed" in standings:
        return "no"
    shown = any(promise.standing == "held" and promise.role != "limit" for promise in promises)
    return "yes" if shown and "unproven" not in standings else "cannot tell"

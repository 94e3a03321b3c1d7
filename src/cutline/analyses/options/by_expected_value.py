"""The rule that ranks rows by their expected value, within the limits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.base import Model
from cutline.core.confusion_matrix import amount_slopes, slopes
from cutline.core.estimate import critical
from cutline.core.hindsight import reveals_outcome
from cutline.core.judging import Judged, changes_to, judge
from cutline.core.limit import Limit
from cutline.core.logistic import fit_logistic, inputs_of
from cutline.core.metric import PROFIT, Counts
from cutline.core.optimism import CutoffSearch
from cutline.core.rationing import rationed
from cutline.core.round_numbers import roundest
from cutline.core.rule import OUTRIGHT, ExpectedValueRule
from cutline.core.search import Goal
from cutline.core.source import RuleChange
from cutline.core.tally import Tally

_ROUNDING = 1e-9  # priorities closer than this share of their size differ by rounding alone


def stakes_differ(model: Model) -> bool:
    """Whether a rule could gain from knowing each row's stakes."""
    payoff = model.settings.payoff
    if payoff is None or model.settings.objective is not PROFIT or model.hindsight:
        return False
    if payoff.stakes is None:
        return True
    # Stakes in one proportion share a break-even, so their size counts only for who gets the room under a limit.
    return bool(payoff.break_even and model.settings.limits and earns_on_amount(model.tally))


def earns_on_amount(tally: Tally) -> bool:
    """Whether what a passed non-event earns differs by row, as a loan's interest does."""
    return any(term.column and term.scale for term in tally.valuation.saved(False))


def eased_by_passing(limit: Limit, tally: Tally) -> bool:
    """Whether a limit is met by passing more, as one on approvals or reviews is, and one on the bad rate is not."""
    slack = limit.slack(limit.metric(tally.grid[1].counts))
    slack = slack[np.isfinite(slack)]
    return bool(slack.size and slack[-1 - slack.size // 8] > slack[slack.size // 8])


def unlimited_rule(model: Model) -> ExpectedValueRule | None:
    """Flag wherever that is expected to gain. Probabilities stand as they are unless the rows show them to be off.

    Instalment loans take the risk that they are priced by, so that a decision agrees with the break-even rate.
    """
    assert model.settings.payoff is not None
    tally, lines = model.tally.labelled, model.lines
    rule = ExpectedValueRule(model.name, tally.direction, model.settings.payoff)
    if model.risk_curve:
        return replace(rule, curve=model.risk_curve) if model.risk_curve.rises else None
    with np.errstate(all="ignore"):  # raw scores can be of any size
        line = lines.free if lines else fit_logistic(tally, inputs_of(tally, log_odds=False), free_slope=True)
    if lines and lines.level and line:
        errors = lines.level.intercept**2 / lines.level.intercept_variance, (line.slope - 1) ** 2 / line.slope_variance
        if max(errors) < critical(model.settings.confidence) ** 2:
            return rule
    if line is None or line.slope <= 0:
        return None
    if lines:
        return replace(rule, intercept=round(line.intercept, 3), slope=float(f"{line.slope:.3g}"))
    return replace(rule, intercept=float(f"{line.intercept:.6g}"), slope=float(f"{line.slope:.6g}"), probability=False)


def first_changes(model: Model) -> list[RuleChange]:
    """What `by_expected_value` starts by asking of the rows."""
    payoff, single = model.settings.payoff, model.chosen
    if not (payoff and single and payoff.stakes is None and stakes_differ(model) and (rule := unlimited_rule(model))):
        return []
    return changes_to(replace(rule, capacity=model.settings.capacity), model.rule_at(single.threshold))


def by_expected_value(model: Model, single: Judged) -> Judged | None:
    """None where it would only be another cutoff, or where the score gives no probabilities."""
    settings, rule = model.settings, unlimited_rule(model)
    if rule is None or settings.payoff is None:
        return None
    if settings.capacity:
        return _within_capacity(model, replace(rule, capacity=settings.capacity), single)
    near, alike = model.rule_at(single.choice.threshold), settings.payoff.break_even is not None
    goal = Goal(PROFIT, settings.bounds, model.tally.valuation)
    if model.tally.unlabelled and model.source.derived(rule, goal).coverage.selected:
        return None  # the outcomes are missing along the stakes, if not along the score
    free = None if alike else judge(model.source, rule, settings, near)
    unlimited = (free or model.unconstrained).table.counts
    broken = [limit for limit in settings.bounds if not limit.allows(limit.metric(unlimited))]
    if not broken:
        return free
    rules, amount = [], model.tally.valuation.amount
    for limit in broken:
        eased = eased_by_passing(limit, model.tally)
        guarded = eased and earns_on_amount(model.tally)
        # With one break-even for all, no row past it may be passed, and a limit by amount ranks as the score does.
        if alike and (guarded or limit.metric.by_amount):
            continue
        exposure = amount.column if amount and limit.metric.by_amount else None
        if exposure and reveals_outcome(model.source, model.tally.whole, exposure):
            continue
        if usage := _usage(limit, single.table.counts, unlimited):
            rations = "neither" if usage[0] * usage[1] >= 0 else "flags" if eased else "passes"
            guard = near if guarded else None
            rules.append(replace(rule, usage=usage, rations=rations, guard=guard, exposure=exposure))  # type: ignore[arg-type]
    found = [_cut(model, each, goal, single) for each in dict.fromkeys(rules)]
    return _best(found, goal) if found else None


def _within_capacity(model: Model, rule: ExpectedValueRule, single: Judged) -> Judged | None:
    """The highest expected gains of each period. None for loans, where that would pass hopeless small ones."""
    if earns_on_amount(model.tally):
        return None
    goal = rationed(Goal(PROFIT, model.settings.bounds, model.tally.valuation), model.source, rule)
    free = judge(model.source, rule, model.settings)
    return _cut(model, rule, goal, single) if goal.shortfall(free.table.counts) else free


def _usage(limit: Limit, inside: Counts, outside: Counts) -> tuple[float, float] | None:
    """What flagging an event, and a non-event, uses of the limit where it is just met, between two tables.

    For a limit by amount that is for each unit of the amount, of which an event is taken to lose the usual share.
    """
    if limit.metric is PROFIT:
        return None
    steps = np.linspace(0, 1, 4097)
    between = Counts(*(a if isinstance(a, bool) else a + steps * (b - a) for a, b in zip(inside, outside, strict=True)))
    gap = np.abs(limit.slack(limit.metric(between)))
    just_met = between.pick(np.where(np.isnan(gap), np.inf, gap).argmin())
    metric = limit.metric
    tp, fp, fn, tn = amount_slopes(metric, just_met) if metric.by_amount else slopes([metric], just_met)[0, :4]
    usage = -limit.direction * np.array([tp - fn, fp - tn])
    if not (np.isfinite(usage).all() and usage.any()):
        return None
    event, other = (usage / max(np.abs(usage).max(), abs(usage[0] - usage[1]))).tolist()
    return float(f"{round(event, 9):.3g}") + 0.0, float(f"{round(other, 9):.3g}") + 0.0


def _cut(model: Model, rule: ExpectedValueRule, goal: Goal, single: Judged) -> Judged:
    tally = model.source.derived(rule, goal)
    search = CutoffSearch(tally, goal)
    threshold = float(np.clip(search.threshold, -OUTRIGHT / 2, OUTRIGHT))
    ends, noise = [threshold], _ROUNDING * abs(threshold)
    if rule.exposure and tally.lowest_from(threshold) - tally.highest_below(threshold) < noise:
        ends = [threshold - noise, threshold + noise]  # rows that gain alike for each unit are tied, and stay together
    cutoffs = [_well_inside(float(tally.highest_below(end)), float(tally.lowest_from(end))) for end in ends]
    near = model.rule_at(single.choice.threshold)
    found = [judge(model.source, replace(rule, cutoff=cutoff), model.settings, near) for cutoff in cutoffs]
    return _best(found, goal).tuned(search.choice(model.settings.seed))


def _best(found: Sequence[Judged], goal: Goal) -> Judged:
    return min(found, key=lambda each: (goal.shortfall(each.table.counts), -each.honest(PROFIT)))


def _well_inside(passed: float, flagged: float) -> float:
    """A round number well inside the gap between two priorities, so that no rounding moves a row across it.

    >>> _well_inside(1234.5, 1377.0), _well_inside(-np.inf, 3.0), _well_inside(3.0, OUTRIGHT)
    (1300.0, 0.0, 5.0)
    """
    if passed <= -OUTRIGHT:
        passed = min(flagged, 0.0) - (abs(flagged) or 1)
    if flagged >= OUTRIGHT:
        flagged = passed + 2 * (abs(passed) or 1)
    margin = flagged / 4 - passed / 4
    found = roundest(passed + margin, flagged - margin)
    return found if found > passed else flagged

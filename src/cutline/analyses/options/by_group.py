"""Rules with a cutoff for each group of `cutoff_by`: today's, and the best."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cutline.analyses.base import Model
from cutline.analyses.options.by_expected_value import earns_on_amount, eased_by_passing
from cutline.analyses.options.group_search import GroupSearch, Span
from cutline.analyses.options.records import GroupCutoff
from cutline.core import formatting
from cutline.core.arrays import ratio
from cutline.core.coverage import widened
from cutline.core.errors import InputError
from cutline.core.estimate import finite, tidy
from cutline.core.judging import Judged, judge
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.parsing import fold, quoted, unknown
from cutline.core.privacy import APART, OTHER_GROUP, cases_in
from cutline.core.rows import MISSING_GROUP
from cutline.core.rule import GroupRule
from cutline.core.search import Goal, best_threshold
from cutline.core.tally import Tally

MOST_GROUPS = 100

Tallies = Mapping[str, Tally]
"""One model's, in each group."""


def check_groups(column: str, groups: int) -> None:
    if groups > MOST_GROUPS:
        raise InputError(
            f"cutoff_by takes at most {MOST_GROUPS} groups, and {quoted(column)} has {groups:,}. Give a column with "
            "a few labels, such as a product, or put its values into bands first."
        )


def as_given(model: Model, tallies: Tallies) -> Judged:
    """The user's cutoffs. A group that they do not name takes that of `(other)`; a new one, else, the strictest."""
    settings, direction = model.settings, model.tally.direction
    assert settings.cutoff_by is not None
    labels, given = {fold(label): label for label in tallies}, dict(settings.group_cutoffs[model.name])
    otherwise = given.pop(OTHER_GROUP, None)
    cutoffs = {labels.get(fold(name), name): cutoff for name, cutoff in given.items()}
    lacking = [label for label in tallies if label not in cutoffs]
    if lacking and (strange := [name for name in cutoffs if name not in tallies and name != MISSING_GROUP]):
        raise unknown(f"group of {settings.cutoff_by}", strange[0], list(tallies))
    if lacking and otherwise is None:
        raise InputError(
            f"{quoted(model.name)} has no cutoff for {formatting.series(map(quoted, lacking))} in "
            f"{quoted(settings.cutoff_by)}. Give one for each group, or one for {quoted(OTHER_GROUP)}."
        )
    if otherwise is None:
        otherwise = min(cutoffs.values(), key=lambda cutoff: float(direction.threshold(cutoff)))
    rule = GroupRule(model.name, direction, settings.cutoff_by, cutoffs, otherwise)
    found = judge(model.source, rule, settings, model.rule_at(model.choice.threshold) if model.choice else None)
    if not model.tally.seen.selected:
        return found
    # Each group has its own unseen range, where today's cutoff for it declines.
    known = True
    for label, tally in tallies.items():
        threshold = float(direction.threshold(cutoffs.get(label, otherwise)))
        seen = replace(widened(tally, [threshold]), selected=model.tally.seen.selected)
        known &= bool(tally.within(seen).at(threshold).known)
    passed = float(found.table.unlabelled[1].rows)
    return replace(found, choice=Choice(replace(found.table, passable=((passed, passed),) if known else ())))


def by_group(model: Model, tallies: Tallies, single: Judged) -> Judged | None:
    """None unless two groups have the rows and the outcomes for their own cutoff. The rest keep the single one."""
    settings, whole, threshold = model.settings, model.tally, single.choice.threshold
    assert settings.cutoff_by is not None
    assert model.search is not None
    own = [label for label, tally in tallies.items() if tally.whole.cases >= APART and not tally.coverage.selected]
    if len(own) < 2:
        return None
    guarded = earns_on_amount(whole) and any(eased_by_passing(limit, whole) for limit in settings.bounds)

    def span(label: str) -> Span:
        tally = tallies[label]
        if label not in own:
            return Span(tally, threshold, threshold)
        break_even = best_threshold(tally, Goal(PROFIT, (), whole.valuation)) if guarded else np.inf
        return Span(tally, -np.inf, max(threshold, break_even))

    # An order that no spelling of the labels can change.
    labels = sorted(
        tallies, key=lambda label: (tallies[label].whole.rows, tallies[label].whole.rate, tallies[label].span)
    )
    search = GroupSearch(list(map(span, labels)), model.search.goal, threshold)
    found = dict(zip(labels, search.thresholds, strict=True))

    def cutoff(label: str) -> float | None:
        """Of all that split the group's rows alike, the nearest to the single cutoff."""
        passed, flagged = tallies[label].highest_below(found[label]), tallies[label].lowest_from(found[label])
        return finite(whole.cutoff(np.clip(threshold, np.nextafter(passed, np.inf), flagged)))

    near = model.rule_at(threshold)
    rule = GroupRule(model.name, whole.direction, settings.cutoff_by, {each: cutoff(each) for each in own}, near.cutoff)
    optimism, room = search.optimism(settings.seed)
    tuning = replace(
        single.choice,
        optimism=optimism,
        cutoffs=len(own),
        limit_noise=single.choice.limit_noise._replace(optimism=room),
    )
    return judge(model.source, rule, settings, near).tuned(tuning)


def in_each_group(rule: GroupRule, tallies: Tallies, *, known: bool) -> tuple[GroupCutoff, ...]:
    def line(label: str, tally: Tally) -> GroupCutoff:
        cutoff = rule.cutoffs.get(label, rule.otherwise)
        counts = tally.at(rule.direction.threshold(cutoff)).counts
        bad_rate = finite(ratio(counts.fn, counts.fn + counts.tn)) if known else None
        return GroupCutoff(label, cutoff, tidy(tally.total("rows")), finite(counts.passed / counts.scored), bad_rate)

    return tuple(line(label, tally) for label, tally in tallies.items() if cases_in(tally.headcount) >= APART)

"""Every option, frozen, on the holdout; and whether the decision held there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Model, covered
from cutline.analyses.holdout.findings import finding
from cutline.analyses.holdout.promises import NEAR_MISS, SHORTFALL, Growth, claims, tested, the_word
from cutline.analyses.holdout.records import Holdout, Obstacle, Promise
from cutline.analyses.holdout.wording import FEWEST_EVENTS
from cutline.analyses.monitoring.open_cases import labelled_growth
from cutline.analyses.options.records import Confirmation, Option
from cutline.analyses.ranking.compute import measure_ranking
from cutline.core.estimate import Estimate, tidy
from cutline.core.judging import Judged, changes_between, changes_to, gain_over, judge
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT
from cutline.core.overlap import HeldOut
from cutline.core.parsing import fold
from cutline.core.policy import Policy
from cutline.core.privacy import too_few
from cutline.core.progress import doing
from cutline.core.rationing import with_capacity
from cutline.core.roc import RocCurve
from cutline.core.rows import Origin
from cutline.core.rule import CutoffRule, EveryoneRule, ExpectedValueRule, GroupRule, Rule
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, RuleChange, Source
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.result import Evaluation

_FEWEST_ROWS = 200
"""For a limit that needs no outcomes to be tested, where the rest cannot be."""


@dataclass(frozen=True)
class _Seen:
    """The holdout as a `Group` that gives no outcome figures for its unseen ranges of scores."""

    source: Source
    tallies: Mapping[str, Tally]

    def tally(self, model: str) -> Tally:
        return self.tallies[model]

    def discordant(self, change: RuleChange) -> DiscordantRows:
        return self.source.discordant(change)


def confirmed(result: Evaluation, champion: Model, held: HeldOut) -> Evaluation:
    """The result, whose decision is made, with all that the holdout adds to it."""
    doing("Confirming on the holdout")
    source, chosen = held.source, result.chosen if result.both_classes else None
    rules = {option.name: _for_scores_of(source, option.rule) for option in result.options}
    rows = _Seen(source, {name: covered(name, source, held.settings, _cuts(rules, name)) for name in result.models})
    tally = rows.tally(champion.name)
    settings = replace(held.settings, confidence=tally.confidence(held.settings.confidence))
    holdout = Holdout(
        rows=tidy(tally.whole.rows),
        unlabelled=tidy(tally.total("rows") - tally.whole.rows),
        events=tidy(tally.whole.events.rows),
        origin=source.origin,
        fingerprint=source.fingerprint(),
        growth=float(tally.whole.weight) / result.weight,
        shared_ids=held.shared_ids,
        repeated=held.repeated,
    )
    holdout = replace(holdout, obstacle=_obstacle(holdout, tally, champion.tally))
    if too_few(holdout.rows):  # any figure would tell of single cases
        return replace(result, holdout=holdout, confirmed="cannot tell" if chosen else None)

    judged = _judged(rows, rules, settings)
    if chosen and chosen.policy.known:
        after = _policy(rows, judged[chosen.name], settings)
        holdout = replace(holdout, growth=_growth(chosen.policy, after, {*result.selected, *_sides(tally)}))
    labelled = Growth(holdout.growth, _cases(source.origin, holdout.rows) / _cases(result.origin, result.rows))
    cases = _cases(source.origin, holdout.rows + holdout.unlabelled)
    scored = Growth(
        totals=float(tally.total("weight") / champion.tally.total("weight")),
        cases=cases / _cases(result.origin, result.rows + result.unlabelled),
    )
    restated = {str(limit): _restated(limit, labelled, scored) for limit in settings.bounds}
    settings = replace(settings, limits=tuple(str(restated.get(text, text)) for text in settings.limits))
    result = replace(result, options=_with_confirmations(result, rows, judged, settings))

    auc = measure_ranking(RocCurve(rows.tally(result.lead)), settings, scored=False).roc_auc
    ranking = Promise(figure="roc_auc", role="context", promised=result[result.lead].ranking.roc_auc, delivered=auc)
    chosen = result.chosen if chosen else None  # the same option, with its confirmation
    if chosen is None or chosen.holdout is None:
        return replace(result, holdout=replace(holdout, promises=(ranking,)))

    def gain(over: Option) -> Estimate:
        return gain_over(
            rows, judged[over.name], judged[chosen.name], settings.objective or PROFIT, settings.confidence
        )

    found = list(claims(result, chosen, chosen.holdout.policy, gain, settings.bounds, (labelled, scored), ranking))
    promises = tested(result, chosen, found, settings.confidence)
    if holdout.obstacle:
        counted = holdout.rows + holdout.unlabelled >= _FEWEST_ROWS and not holdout.repeated
        promises = [
            promise if counted and claim.limit and not claim.metric.needs_outcomes else claim.promise
            for claim, promise in zip(found, promises, strict=True)
        ]
    if (word := the_word(promises)) == "yes" and _mostly_shared(holdout):
        word, holdout = "cannot tell", replace(holdout, obstacle="shared_ids")
    if all(promise.figure != ranking.figure for promise in promises):
        promises.append(ranking)
    holdout = replace(holdout, promises=tuple(promises), in_other_groups=_in_other_groups(source, chosen.rule))
    return replace(result, holdout=holdout, confirmed=word)


def _for_scores_of(source: Source, rule: Rule) -> Rule:
    """The same rule for scores that may be stored in another precision, so that a tie stays a tie."""
    if isinstance(rule, EveryoneRule):
        return rule
    direction = source.tally(rule.score).direction
    if isinstance(rule, ExpectedValueRule) and rule.guard:
        rule = replace(rule, guard=replace(rule.guard, direction=direction))
    return replace(rule, direction=direction)


def _cuts(rules: Mapping[str, Rule], model: str) -> list[float]:
    return [rule.threshold for rule in rules.values() if isinstance(rule, CutoffRule) and rule.score == model]


def _judged(rows: _Seen, rules: Mapping[str, Rule], settings: Settings) -> dict[str, Judged]:
    scored = (rule for rule in rules.values() if not isinstance(rule, EveryoneRule))
    rows.source.prepare(
        change for rule in scored for change in changes_to(rule, CutoffRule(rule.score, rule.direction, None))
    )
    return {name: judge(rows, rule, settings) for name, rule in rules.items()}


def _with_confirmations(
    result: Evaluation, rows: _Seen, judged: Mapping[str, Judged], settings: Settings
) -> tuple[Option, ...]:
    objective = settings.objective
    today = judged[result.incumbent.name] if result.incumbent and objective else None
    rows.source.prepare(change for each in judged.values() if today for change in changes_between(today, each))

    def one(option: Option) -> Option:
        own = judged[option.name]
        gain = gain_over(rows, today, own, objective, settings.confidence) if today and objective else option.gain
        return replace(option, holdout=Confirmation(_policy(rows, own, settings), gain))

    return tuple(map(one, result.options))


def _policy(rows: _Seen, judged: Judged, settings: Settings) -> Policy:
    model = settings.score[0]
    capped = CutoffRule(model, rows.tally(model).direction, None, capacity=settings.capacity)
    return with_capacity(judged.policy(settings), rows.source, judged.rule, capped)


def _growth(before: Policy, after: Policy, selected: set[str]) -> float:
    """Under a capacity, totals grow with the rows or with the periods, and so at least as the slower of them."""
    growth = labelled_growth(before, after, selected)
    return (
        min(growth, after.capacity.periods / before.capacity.periods) if before.capacity and after.capacity else growth
    )


def _restated(limit: Limit, labelled: Growth, scored: Growth) -> Limit:
    """A bound on a total is for a table as large as the one that was chosen on."""
    growth = (labelled if limit.metric.needs_outcomes else scored).totals
    return replace(limit, bound=float(f"{limit.bound * growth:.6g}")) if limit.metric.total else limit


def _cases(origin: Origin, rows: float) -> float:
    return min(origin.independent_cases, rows)


def _sides(tally: Tally) -> set[str]:
    return {"risky" if side > 0 else "safe" for side in tally.seen.selected}


def _obstacle(holdout: Holdout, tally: Tally, chosen_on: Tally) -> Obstacle | None:
    clusters = holdout.origin.clusters
    sizes: Sequence[float] = holdout.events, holdout.rows - holdout.events
    if holdout.repeated:
        return "repeated_rows"
    if not min(sizes) and holdout.rows >= _FEWEST_ROWS:
        return "one_class"
    if min(*sizes, clusters.with_events if clusters and clusters.repeat else FEWEST_EVENTS) < FEWEST_EVENTS:
        return "too_small"
    return "unlike_selection" if tally.seen.selected != chosen_on.seen.selected else None


def _mostly_shared(holdout: Holdout) -> bool:
    found = holdout.shared_ids
    return bool(found and found.certain and found.shared > found.ids / 2)


def _in_other_groups(source: Source, rule: Rule) -> float:
    if not isinstance(rule, GroupRule):
        return 0
    groups = source.cutoff_groups(dict.fromkeys([rule.score], ()))
    own = set(map(fold, rule.cutoffs))
    return tidy(sum(rows.tally(rule.score).total("rows") for label, rows in groups.items() if fold(label) not in own))


def _methods(result: Evaluation) -> dict[str, str]:
    if result.holdout is None:
        return {}
    return {
        "holdout": "On the holdout every rule is frozen, and totals from the other rows are restated for its size. "
        "Confirmed is yes if the gain that the decision rests on is surely above 0 there, and no limit is surely "
        f"broken or missed by over {NEAR_MISS:.0%} of its bound. It is no if a figure is surely worse than promised, "
        "beyond the noise of both sets of rows and by Bonferroni's method, and so has lost the gain, surely breaks a "
        f"limit or, where no change of rule is at stake, has lost over {SHORTFALL:.0%} of the promised value."
    }


HOLDOUT = Analysis("holdout", findings=finding, methods=_methods)

"""What an analysis is, and the working that all of them share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.coverage import widened
from cutline.core.estimate import finite
from cutline.core.extras import Extra
from cutline.core.finding import FindingKind
from cutline.core.judging import Judged, everyone, judge, policies_of
from cutline.core.logistic import CalibrationLines, calibration_lines
from cutline.core.measuring import BASELINES
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice, CutoffSearch
from cutline.core.parsing import quoted
from cutline.core.policy import Policy
from cutline.core.progress import doing
from cutline.core.rationing import rationed, rationed_tally, with_capacity
from cutline.core.risk_curve import RiskCurve
from cutline.core.roc import RocCurve
from cutline.core.rule import CutoffRule, Rule
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.source import Need, Source
from cutline.core.table_valuation import check_shares
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.analyses.options.records import Option
    from cutline.result import Evaluation, ModelResult


Fields = Mapping[str, Any]
"""Values for fields of the result, by name."""


def covered(name: str, source: Source, settings: Settings, thresholds: Iterable[float]) -> Tally:
    """A model's checked tally, which knows its unseen ranges of scores. `thresholds` are those that are stated."""
    tally = source.tally(name)
    check_shares(tally.whole, settings)
    # Young cases that score worse than old ones were not declined for it.
    coverages = [source.tally(other).coverage for other in settings.score] if tally.unlabelled else []
    selected = frozenset(side for c in coverages for side in (c.unseen if settings.maturity else c.selected))
    return tally.within(replace(widened(tally, thresholds), selected=selected))


@dataclass(frozen=True)
class Model:
    """One score, with what is worked out once for every analysis."""

    name: str
    source: Source
    settings: Settings
    tally: Tally
    """Of every scored row. It gives no outcome figures for a cutoff in an unseen range of scores."""
    roc: RocCurve
    """Of the rows with an outcome, as its own `tally` is."""
    given: tuple[Choice, ...] = ()
    """At the user's cutoffs."""
    search: CutoffSearch | None = None
    chosen: Choice | None = None
    """At the best cutoff, or at the nearest to the limits."""
    lines: CalibrationLines | None = None
    """None unless the score is a probability, which a yes-or-no prediction is not."""
    hindsight: tuple[str, ...] = ()
    """The payoff's columns that reveal the outcome. They are the same for every model."""
    risk_curve: RiskCurve | None = None
    """Under an instalment payoff, if there are loans enough."""

    @classmethod
    def of(cls, name: str, source: Source, settings: Settings) -> Model:
        doing(f"Judging {quoted(name)}")
        thresholds = [float(source.tally(name).direction.threshold(at)) for at in settings.cutoff.get(name, ())]
        tally = covered(name, source, settings, thresholds)
        settings = replace(settings, confidence=tally.confidence(settings.confidence))
        given = tuple(Choice.fixed(tally, threshold) for threshold in thresholds)
        lines = calibration_lines(tally.labelled) if tally.is_probability and not tally.is_yes_or_no else None
        model = cls(name, source, settings, tally, RocCurve(tally), given, lines=lines)
        if settings.capacity:
            tables = (judge(source, model.rule_at(threshold), settings).table for threshold in thresholds)
            model = replace(model, given=tuple(replace(own, table=t) for own, t in zip(given, tables, strict=True)))
        return model.within(settings.limits)

    def within(self, limits: tuple[str, ...]) -> Model:
        """With its best cutoff searched under these limits."""
        settings, tally = replace(self.settings, limits=limits), self.tally
        if settings.objective is None:
            return self
        goal = Goal(settings.objective, settings.bounds, tally.valuation)
        if settings.capacity:
            queue = CutoffRule(self.name, tally.direction, None, capacity=settings.capacity)
            goal = rationed(goal, self.source, queue)
            tally = rationed_tally(self.source, queue, goal)
        search = CutoffSearch(tally, goal)
        return replace(self, settings=settings, search=search, chosen=search.choice(settings.seed))

    @property
    def choice(self) -> Choice | None:
        """What the model is judged at: the user's cutoff, if exactly one was given, or else the best."""
        given = self.given[0] if self.given else None
        return given if len(self.given) == 1 else self.chosen or given

    @property
    def thresholds(self) -> Floats:
        """Those of the stated policies: the given cutoffs and the chosen one."""
        return np.array([choice.threshold for choice in (*self.given, self.chosen) if choice])

    @cached_property
    def unconstrained(self) -> Choice:
        """The most profitable cutoff under no limit."""
        if self.chosen and self.settings.objective is PROFIT and not self.settings.limits:
            return self.chosen
        return CutoffSearch(self.tally, Goal(PROFIT, (), self.tally.valuation)).choice(self.settings.seed)

    @cached_property
    def baselines(self) -> dict[str, tuple[Judged, Policy]]:
        """Giving every row the same decision, by the name of each way."""
        whole = self.tally.at(np.inf)
        both = [everyone(whole, flag=flag) for flag in BASELINES.values()]
        policies = policies_of(both, [self.settings.confidence] * 2, self.settings)
        return {
            name: (judged, self.with_capacity(policy, judged.rule))
            for name, judged, policy in zip(BASELINES, both, policies, strict=True)
        }

    def rule_at(self, threshold: float) -> CutoffRule:
        """With the capacity, if there is one."""
        search, given = self.search, any(choice.threshold == threshold for choice in self.given)
        tally = search.tally if search and not given else self.tally
        cutoff = search.cutoff if search and threshold == search.threshold else tally.cutoff(threshold)
        return CutoffRule(self.name, self.tally.direction, finite(cutoff), capacity=self.settings.capacity)

    def with_capacity(self, policy: Policy, rule: Rule) -> Policy:
        return with_capacity(policy, self.source, rule, self.rule_at(np.inf)) if self.settings.capacity else policy


@dataclass(frozen=True)
class Run:
    """The rows, and the models on them, the champion first."""

    source: Source
    settings: Settings
    models: Mapping[str, Model]
    results: Mapping[str, ModelResult] = field(default_factory=dict)
    """What was found on each model alone. It is empty while analyses state their needs."""
    options: tuple[Option, ...] = ()
    decision: str | None = None
    advised: Mapping[str, Judged] = field(default_factory=dict)
    """For its own model the rule that was decided on, and for each other model its rule of that kind, if it has one."""

    @property
    def champion(self) -> Model:
        return next(iter(self.models.values()))

    @property
    def challengers(self) -> list[Model]:
        return list(self.models.values())[1:]

    @property
    def chosen(self) -> Option | None:
        """The option that `decision` names."""
        return next((option for option in self.options if option.name == self.decision), None)

    @property
    def feasible(self) -> dict[str, bool]:
        """Whether each model meets the limits where it is judged."""
        return {name: found.policy is None or found.policy.feasible for name, found in self.results.items()}


def _nothing(_: object) -> dict[Any, Any]:
    return {}


@dataclass(frozen=True)
class Analysis:
    """One folder's part in a result. Each step runs for all the analyses before the next, in the order below."""

    name: str
    """The folder. Its `present.py`, if there is one, describes how the analysis is shown."""
    needs: Callable[[Run], Iterable[Need]] = _nothing
    """What it will ask of the rows beyond the tallies, so that an engine can answer it all at once."""
    for_model: Callable[[Model], Fields] = _nothing
    """Fields of a `ModelResult`."""
    decide: Callable[[Run], Run] = lambda run: run
    """The run with the one choice that every `for_table` follows."""
    for_table: Callable[[Run], Fields] = _nothing
    """Fields of the `Evaluation`."""
    anonymised: Callable[[Evaluation], Evaluation] = lambda result: result
    """The result with nothing in this analysis's records from which one case could be read."""
    extras: Callable[[Evaluation, Rule], Iterable[Extra]] = lambda result, rule: ()
    """The columns that one of the result's rules adds beside its decision. The rule has its `scale`."""
    findings: Sequence[FindingKind] = ()
    methods: Callable[[Any], Mapping[str, str]] = _nothing
    """How its figures in a result were made, by subject."""

"""The result of `evaluate`, and of `matrix`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar

from cutline.analyses import tracking
from cutline.analyses.base import Analysis
from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.concentration.compute import Concentration
from cutline.analyses.grades.scale import GradeScale
from cutline.analyses.holdout.records import Confirmed, Holdout
from cutline.analyses.input_profile.records import InputProfile
from cutline.analyses.limits.compute import LimitCost
from cutline.analyses.matrices.compute import MATRICES
from cutline.analyses.migration.compute import Migration
from cutline.analyses.options.records import Option
from cutline.analyses.order import ANALYSES
from cutline.analyses.pricing.records import Pricing, UnitProfit
from cutline.analyses.reasons.records import Reasons
from cutline.analyses.segments.records import Segment
from cutline.analyses.sensitivity.compute import Sensitivity
from cutline.analyses.slices.records import Slice, SliceSearch
from cutline.analyses.verdict.advice import nearest_model
from cutline.analyses.verdict.compute import VERDICT
from cutline.analyses.vintages.compute import Vintages
from cutline.core.estimate import Estimate
from cutline.core.finding import Finding
from cutline.core.loan import LoanScale
from cutline.core.parsing import fold, unknown
from cutline.core.policy import Policy
from cutline.core.rows import Origin
from cutline.core.rule import Rule
from cutline.core.settings import Settings
from cutline.core.source import EngineRun
from cutline.result.model import ModelResult
from cutline.result_base import Reported


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Reported):
    """What `evaluate` or `matrix` found. Print it, index it by model, or read the JSON's keys as attributes.

    Attributes
    ----------
    kind : {"evaluation", "matrix"}
        Whether it came from scores or from confusion matrices.
    verdict : str
        The conclusion in words.
    recommended : str or None
        The model to use: that of the decision. None if nothing meets the limits.
    decision : str or None
        The name of the recommended option. None also where there is nothing to choose a rule by.
    options : tuple of Option
        Every complete rule that was weighed.
    confirmed : {"yes", "no", "cannot tell"} or None
        Whether the decision held on the holdout. None without a holdout, or without a decision.
    holdout : Holdout or None
        Its size, and the decision's promises against what it delivered there. No other figure counts those rows.
    hindsight : tuple of str
        The payoff's columns that reveal the outcome, on which no rule is built.
    suspected_leaks : tuple of str
        The models that rank so well that they look as if they had seen the outcome. No switch to one is advised.
    rows, events : float
        The rows with an outcome and the events among them, unweighted.
    unlabelled : float
        The rows with a score and no outcome. They count in the figures that need none, such as the approval rate.
    weight : float
        The total weight, which is `rows` unless a weight column was given.
    effective_rows : tuple of float
        How many equal events, and non-events, would tell as much, given uneven weights and stakes.
    clusters : int or None
        The distinct ids, or None if no column was taken for ids. `origin.clusters` says more.
    effective_clusters : float or None
        How many replicate groups of equal weight would tell as much, at most 256. None unless ids repeat.
    event_rate : Estimate
        The weighted share of events.
    origin : Origin
        The outcome's labels, and the rows that were left out.
    engine : EngineRun or None
        None if the rows were in memory.
    fingerprint : str
        A digest of the numbers used, whatever their order.
    anonymous : bool
        Whether no one case can be read from it, as some can from a file that the first release saved.
    settings : Settings
        The keywords, as checked.
    models : mapping of str to ModelResult
        The champion comes first.
    baselines : mapping of str to Policy
        `pass_everyone` and `flag_everyone`.
    break_even : float or None
        The probability of the event above which flagging pays.
    limit_costs : tuple of LimitCost
        For each `limit` that the advice meets: whether it `binds`, and its `cost`, the honest gain from lifting it.
    comparisons : tuple of Comparison
        One for each challenger.
    sensitivity : Sensitivity or None
        The cutoffs and the winner at other ratios of loss to gain.
    vintages : Vintages or None
        Under `maturity`, how events build up with age, and whether young cases run worse than old ones.
    unit_profit : UnitProfit or None
        The decision's honest profit `per_case` and `per_unit_lent`.
    pricing : Pricing or None
        Under a lending or instalment payoff: the `bands` of the pricing table, and the average good and bad loan.
    grade_scale : GradeScale or None
        The first model's grades in their order, and where that order is from.
    concentration : tuple of Concentration
        Across the grades: of all the rows, and then of each period.
    migration : Migration or None
        With `id`, grades and `date`, how ids move between grades from one period to the next.
    input_profile : InputProfile or None
        With `inputs`, their bins and each bin's effect on each score, for `monitor`.
    reasons : Reasons or None
        With `contributions`, their reference values, and how often each reason is given.
    segments : mapping of str to tuple of Segment
        The groups of each `by` column, and the periods of the date column.
    slices : tuple of Slice
        With `inputs`, the rows whose risk each model gets wrong beyond its overall error, the most at stake first.
    slice_search : SliceSearch or None
        How large a slice would have been seen, and which inputs give away the outcome.
    findings : tuple of Finding
        The gravest come first.
    methods : mapping of str to str
        How each kind of figure and interval was made.

    Examples
    --------
    >>> import cutline as cl
    >>> result = cl.evaluate(outcome=[0, 0, 1, 0, 1], score=[0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> result.recommended, result.events, result.feasible
    ('score', 2, True)
    """

    analyses: ClassVar[tuple[Analysis, ...]] = (*ANALYSES, VERDICT)

    kind: str = "evaluation"
    verdict: str = ""
    recommended: str | None = None
    decision: str | None = None
    options: tuple[Option, ...] = ()
    confirmed: Confirmed | None = None
    holdout: Holdout | None = field(default=None, metadata={"omit_none": True})
    hindsight: tuple[str, ...] = ()
    suspected_leaks: tuple[str, ...] = ()
    limit_costs: tuple[LimitCost, ...] = ()
    rows: float
    unlabelled: float = 0
    events: float
    weight: float
    effective_rows: tuple[float, float]
    clusters: int | None = None
    effective_clusters: float | None = field(default=None, metadata={"omit_none": True})
    event_rate: Estimate
    origin: Origin
    engine: EngineRun | None = field(default=None, metadata={"omit_none": True})
    fingerprint: str
    anonymous: bool = False
    settings: Settings
    models: Mapping[str, ModelResult]
    baselines: Mapping[str, Policy]
    break_even: float | None = None
    comparisons: tuple[Comparison, ...] = ()
    sensitivity: Sensitivity | None = None
    vintages: Vintages | None = field(default=None, metadata={"omit_none": True})
    unit_profit: UnitProfit | None = field(default=None, metadata={"omit_none": True})
    pricing: Pricing | None = field(default=None, metadata={"omit_none": True})
    grade_scale: GradeScale | None = field(default=None, metadata={"omit_none": True})
    concentration: tuple[Concentration, ...] = ()
    migration: Migration | None = field(default=None, metadata={"omit_none": True})
    input_profile: InputProfile | None = field(default=None, metadata={"omit_none": True})
    reasons: Reasons | None = field(default=None, metadata={"omit_none": True})
    segments: Mapping[str, tuple[Segment, ...]] = field(default_factory=dict)
    slices: tuple[Slice, ...] = ()
    slice_search: SliceSearch | None = field(default=None, metadata={"omit_none": True})
    findings: tuple[Finding, ...] = ()
    methods: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Each rule learns the scale of its score and its extra columns, so that it can be applied on its own."""
        scales = {name: model._scale(name, self.settings) for name, model in self.scored.items()}
        if (payoff := self.settings.payoff) and payoff.loan:
            loans = LoanScale(payoff.loan, self.pricing.shortest_term if self.pricing else None)
            scales = {name: replace(scale, loans=loans) for name, scale in scales.items()}
        first = next(iter(scales), "")

        def scaled(holder: Any, model: str | None) -> Any:
            scale = scales.get(model or self.recommended or first)
            if holder.rule is None or scale is None:
                return holder
            rule = holder.rule if holder.rule.scale == scale else replace(holder.rule, scale=scale)
            extras = tuple(extra for analysis in self.analyses for extra in analysis.extras(self, rule))
            rule = rule if rule.extras == extras else replace(rule, extras=extras)
            return holder if rule is holder.rule else replace(holder, rule=rule)

        vars(self).update(
            options=tuple(scaled(option, option.model) for option in self.options),
            models={name: scaled(model, name) for name, model in self.models.items()},
        )
        super().__post_init__()

    def _anonymised(self) -> "Evaluation":
        if self.anonymous:
            return self
        return replace(reduce(lambda result, each: each.anonymised(result), self.analyses, self), anonymous=True)

    def _with_models(self, change: Callable[[ModelResult], ModelResult]) -> "Evaluation":
        """The same result with each model that has scores changed."""
        return replace(self, models={**self.models, **{name: change(model) for name, model in self.scored.items()}})

    @property
    def _eligible(self) -> "Evaluation":
        """The result that the advice is drawn from: this one, without the challengers that are set aside."""
        if not (aside := self.set_aside):
            return self
        return replace(
            self,
            models={name: model for name, model in self.models.items() if name not in aside},
            options=tuple(option for option in self.options if option.model not in aside),
            comparisons=tuple(each for each in self.comparisons if each.challenger not in aside),
            suspected_leaks=tuple(name for name in self.suspected_leaks if name not in aside),
        )

    def __getitem__(self, model: str) -> ModelResult:
        if model not in self.models:
            raise KeyError(str(unknown("model", model, self.models)))
        return self.models[model]

    def option(self, name: str) -> Option:
        """One of the `options`.

        Parameters
        ----------
        name : str
            Its name, in any letter case, such as `"pd best cutoff"`.

        Returns
        -------
        Option
            With its `rule`, its `policy` and its gains.
        """
        for option in sorted(self.options, key=lambda option: option.name != name):
            if fold(option.name) == fold(str(name)):
                return option
        raise unknown("option", name, [option.name for option in self.options])

    def metrics(self) -> dict[str, float]:
        """The main figures as one flat dict, for an experiment tracker such as MLflow.

        Returns
        -------
        dict of str to float
            `rows` and the like; `MODEL.NAME` for each model's ranking, calibration and `policy`; and `decision.NAME`
            for the recommended rule. An interval's ends are `NAME_low` and `NAME_high`. An undefined figure is left
            out, and in a model's name `_` stands for all but letters, digits and `-`.

        Examples
        --------
        >>> import cutline as cl
        >>> result = cl.evaluate(outcome=[0, 0, 1, 1], score=[0.1, 0.4, 0.35, 0.8], payoff="fn=-50,tn=5")
        >>> result.metrics()["score.roc_auc"], result.metrics()["score.profit"]
        (0.75, 5.0)
        """
        return tracking.of_evaluation(self)

    @property
    def chosen(self) -> Option | None:
        """The option that `decision` names."""
        return None if self.decision is None else self.option(self.decision)

    @property
    def rule(self) -> Rule | None:
        """The recommended rule. None if there is no decision."""
        return None if self.chosen is None else self.chosen.rule

    @property
    def incumbent(self) -> Option | None:
        """What the options' gains are over: the first model as given or, without just one given rule, at its best."""
        own = [option for option in self.options if option.model == self.settings.score[0]]
        given = [option for option in own if option.kind == "given"]
        return given[0] if len(given) == 1 else next((option for option in own if option.kind == "cutoff"), None)

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The challengers among the `suspected_leaks`, which the advice leaves out."""
        return tuple(name for name in self.suspected_leaks if name != self.settings.score[0])

    @property
    def event_in_words(self) -> str:
        """Which outcome counts as positive."""
        return self.settings.outcome_in_words(self.origin.event)

    @property
    def lead(self) -> str:
        """The model that the summary and the charts put first."""
        return self.recommended or nearest_model(self._eligible)

    @property
    def both_classes(self) -> bool:
        """Whether the rows hold both events and non-events."""
        return 0 < self.events < self.rows

    @property
    def selected(self) -> tuple[str, ...]:
        """The sides, `risky` or `safe`, on which outcomes are missing by selection."""
        found = next(iter(self.models.values())).missing_outcomes
        return found.selected if found else ()

    @property
    def scored(self) -> dict[str, ModelResult]:
        """The models that have scores, as a confusion matrix has not."""
        return {name: model for name, model in self.models.items() if model.score_range}

    @property
    def has_scales(self) -> bool:
        """Whether any model has scores that are more than yes or no."""
        return any(not model.yes_or_no for model in self.scored.values())

    @property
    def periods(self) -> tuple[Segment, ...]:
        """The segments of the date column, if there is one."""
        return self.segments.get(self.settings.date or "", ())

    @property
    def policies(self) -> dict[str, Policy]:
        """The policy that each model is judged at, where it has one."""
        return {name: model.policy for name, model in self.models.items() if model.policy}

    @property
    def _advised_policy(self) -> Policy | None:
        """The decision's or, where there is none, the recommended model's."""
        return self.chosen.policy if self.chosen else self.policies.get(self.recommended or "")

    @property
    def feasible(self) -> bool:
        """Whether the decision meets the limits or, where there is none, whether any policy does."""
        if self.chosen:
            return self.chosen.feasible
        models, options = self._eligible.models, self._eligible.options
        tried = [policy for model in models.values() for policy in (model.best, *model.at_cutoffs) if policy]
        tried += [option.policy for option in options if option.kind == "given"]
        return not self.settings.limits or any(policy.feasible for policy in tried)


@dataclass(frozen=True, kw_only=True, repr=False)
class MatrixEvaluation(Evaluation):
    """The evaluation of confusion matrices. Its models are `"1"`, `"2"` and so on, and have no scores."""

    analyses: ClassVar[tuple[Analysis, ...]] = (*ANALYSES, MATRICES)

    kind: str = "matrix"

    def name_of(self, model: str, *, start: bool = False) -> str:
        name = "the table" if len(self.models) == 1 else f"table {model}"
        return name.capitalize() if start else name

    @property
    def event_in_words(self) -> str:
        return "the class counted in tp and fn"

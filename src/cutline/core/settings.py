"""Every setting, declared once for the keywords, the flags, the TOML file, monitoring and the saved result.

To add one, declare a field of `Settings`, and give a keyword of that name to the public functions that take it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from cutline.core import setting_conflicts
from cutline.core import setting_readers as readers
from cutline.core.capacity import Capacity
from cutline.core.declaration import Declaration, Inheritance, Option, Question
from cutline.core.errors import InputError
from cutline.core.frozen import FrozenMappings
from cutline.core.limit import Limit
from cutline.core.maturity import Maturity
from cutline.core.metric import PROFIT, Metric, find_metric
from cutline.core.parsing import choice, keyword
from cutline.core.payoff import PRESETS, Payoff
from cutline.core.rating import Rating
from cutline.core.setting_readers import FollowUp
from cutline.core.valuation import Valuation

MAX_MODELS = 100


def _setting(default: Any, option: Option, **how: Any) -> Any:
    """A field of `Settings`. The keywords are those of `Declaration`."""
    metadata = {"declaration": Declaration(option=option, **how)}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings(FrozenMappings):
    """What to evaluate and how. Columns go by name, arrays included; `Settings.read` checks users' values."""

    outcome: str = _setting("outcome", Option(Question.COLUMNS, "COLUMN", "What happened."), inherited="default")
    score: tuple[str, ...] = _setting(
        (),
        Option(Question.COLUMNS, "COLUMN...", "A model's output. The first is the champion; others challenge it."),
        inherited="default",
    )
    event: str | None = _setting(
        None,
        Option(Question.COLUMNS, "LABEL", "The outcome that the score warns of. Needed unless it is 1 or true."),
        read=readers.text,
        inherited="default",
    )
    levels: Mapping[str, tuple[str, ...]] = _setting(
        {},
        Option(
            Question.COLUMNS,
            "LIST...",
            "The labels of a score in words, the safest first, as in Low,Medium,High; SCORE=LIST for one model's.",
        ),
        read=readers.levels,
        per_model=True,
    )
    """Such a score, and each of its cutoffs, is held as the position of its label, from 1."""
    higher_is_safer: tuple[str, ...] = _setting(
        (),
        Option(Question.COLUMNS, "SCORE...", "A score, such as scorecard points, that falls with risk."),
        read=readers.some_models,
        per_model=True,
    )
    maturity: Maturity | None = _setting(
        None,
        Option(
            Question.COLUMNS,
            "TEXT",
            "In place of outcome, for cases still running: event_date=COLUMN,as_of=2024-03-31,horizon=12m, counted "
            "from date.",
        ),
        read=Maturity.read,
    )
    """With it, `outcome` names its column of event dates."""
    where: str | None = _setting(
        None,
        Option(
            Question.ROWS,
            "CONDITION",
            "Picks the rows, as in status != 'open' and amount > 0 (in quotes); none for all.",
        ),
        read=readers.row_condition,
        inherited="default",
    )
    holdout_where: str | None = _setting(
        None,
        Option(
            Question.HOLDOUT,
            "CONDITION",
            "Sets rows aside to confirm the decision on, as in sample == 'later' (in quotes). The others choose it.",
        ),
        read=readers.row_condition,
    )
    payoff: Payoff | None = _setting(
        None,
        Option(
            Question.DECISION,
            "TEXT",
            "What each cell is worth, as in fn=-0.5*balance,tn=0.15*balance. Or a preset, with a number or a column "
            "for each argument: lending(exposure,margin,lgd), "
            "instalment(amount,apr,term,lgd,prepayment,default_at,funding,cost), fraud(amount,review_cost,recovery), "
            "screening(benefit,harm,test_cost) or realised(cash).",
        ),
        read=readers.payoff,
        inherited="fixed",
    )
    cutoff: Mapping[str, tuple[float | None, ...]] = _setting(
        {},
        Option(
            Question.DECISION,
            "NUMBER...",
            "A cutoff to judge; SCORE=NUMBER for one model's. Given one, a model is compared at it and not at its"
            " best.",
        ),
        read=readers.cutoffs,
        per_model=True,
    )
    cutoff_by: str | None = _setting(
        None,
        Option(
            Question.DECISION,
            "COLUMN",
            "A column whose groups may each have a cutoff. Give today's as --cutoff SCORE:GROUP=NUMBER.",
        ),
    )
    group_cutoffs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """The part of `cutoff` that was given by group."""
    maximize: str | None = _setting(
        None,
        Option(Question.DECISION, "METRIC", "Choose the cutoff that is best by this metric, and not by profit."),
        read=readers.metric_name,
        inherited="fixed",
    )
    limits: tuple[str, ...] = _setting(
        (),
        Option(
            Question.DECISION,
            "LIMIT...",
            "A bound on a cutoff metric, as in approval_rate>=70% (in quotes); or a capacity, as in flagged<=50/day.",
        ),
        read=readers.limits,
        inherited="fixed",
    )
    assurance: float | None = _setting(
        None,
        Option(Question.DECISION, "RATE", "The chance with which each limit must hold on the population, such as 95%."),
        read=readers.within(0.5, 1),
    )
    exposure: str | None = _setting(
        None,
        Option(
            Question.DECISION,
            "COLUMN",
            "The amount at stake in a row, for value_recall, loss_rate, bad_rate_by_amount and volume. Default: the "
            "payoff's amount.",
        ),
        inherited="default",
    )
    count: str | None = _setting(
        None, Option(Question.ROWS, "COLUMN", "How many identical rows each row stands for."), inherited="default"
    )
    event_count: str | None = _setting(
        None,
        Option(Question.COLUMNS, "COLUMN", "With count, in place of outcome: how many of a line's cases were events."),
        inherited="default",
    )
    """With it, `outcome` names the same column."""
    weight: str | None = _setting(None, Option(Question.ROWS, "COLUMN", "Sampling weights."), inherited="default")
    id: str | None = _setting(
        None,
        Option(
            Question.ROWS,
            "COLUMN",
            "The borrower, card or patient that a row belongs to; none if rows are independent. Default: a column "
            "plainly named so, such as customer_id, if it repeats.",
        ),
        inherited="default",
    )
    prevalence: float | None = _setting(
        None,
        Option(Question.ROWS, "RATE", "The true event rate, if the table was sampled by outcome."),
        read=readers.within(0, 1),
    )
    grade: str | None = _setting(None, Option(Question.GRADES, "COLUMN", "Rating grades to back-test."))
    graded_model: str | None = field(default=None, metadata={"omit_none": True})
    """In monitoring, the model whose grades the column holds, if that is not the first."""
    grade_order: tuple[str, ...] = _setting(
        (),
        Option(Question.GRADES, "LIST", "Every grade of that column, the safest first. Default: as the labels run."),
        read=readers.grade_order,
    )
    grade_edges: tuple[float, ...] = _setting(
        (),
        Option(Question.GRADES, "LIST", "Or the scores at which grades start, as in 2%,5%,10%."),
        read=readers.grade_edges,
        inherited="default",
    )
    correlation: float | None = _setting(
        None,
        Option(Question.GRADES, "RATE", "The asset correlation to allow for in the grade tests."),
        read=readers.within(0, 1, "[)"),
        inherited="default",
    )
    lgd: float | None = _setting(
        None,
        Option(Question.GRADES, "RATE", "Loss given default, for break-even margins. Default: the payoff's."),
        read=readers.within(0, 1, "(]"),
        inherited="default",
    )
    follow_up: FollowUp | None = _setting(
        None,
        Option(
            Question.DECISION,
            "TEXT",
            "A second test between two cutoffs: cost=1,sensitivity=0.8,specificity=0.9 and, if limited, capacity=500.",
        ),
        read=readers.follow_up,
    )
    test_harm: float = _setting(
        0.0,
        Option(Question.DECISION, "NUMBER", "For decision curves, the harm of scoring one person, in events found."),
        read=readers.within(0, 1, "[)"),
    )
    by: tuple[str, ...] = _setting((), Option(Question.GROUPS, "COLUMN...", "Judge each group of this column."))
    reference: tuple[str, ...] = _setting(
        (),
        Option(
            Question.GROUPS,
            "GROUP...",
            "The group or period to compare with, as GROUP or COLUMN=GROUP. Default: the largest group, and the "
            "first period that is not small.",
        ),
        read=readers.references,
    )
    inputs: tuple[str, ...] = _setting(
        (),
        Option(
            Question.WHY,
            "COLUMN...",
            "The model's input columns, for weak slices and for drift: names, a list with commas, or a pattern such "
            "as x_* (in quotes).",
        ),
        patterns=True,
        inherited="default",
    )
    contributions: tuple[str, ...] = _setting(
        (),
        Option(
            Question.WHY,
            "COLUMN...",
            "Columns that add up to a score, such as points or SHAP values, for reasons: names, a list with commas, "
            "or a pattern such as shap_* (in quotes).",
        ),
        patterns=True,
    )
    reasons: Mapping[str, tuple[str, ...]] = _setting(
        {},
        Option(
            Question.WHY,
            "TEXT...",
            "Your own wording for some of those, as in Late payments=shap_late,shap_arrears (in quotes).",
        ),
        read=readers.reasons,
    )
    date: str | None = _setting(None, Option(Question.GROUPS, "COLUMN", "Judge each period."))
    period: str | None = _setting(
        None,
        Option(Question.GROUPS, "UNIT", "month, quarter or year. Default: the finest that gives at most 36."),
        read=readers.one_of("month", "quarter", "year"),
    )
    date_order: str | None = _setting(
        None,
        Option(Question.READING, "ORDER", "dmy, mdy or ymd, where the dates do not settle it."),
        read=readers.one_of("dmy", "mdy", "ymd"),
    )
    missing: str = _setting(
        "refuse",
        Option(
            Question.READING,
            "RULE",
            "refuse (the default) or drop rows with a missing value. Blank outcomes stay in the approval rate.",
        ),
        read=readers.one_of("refuse", "drop"),
        inherited="default",
    )
    no_score: Mapping[str, tuple[float, ...]] = _setting(
        {},
        Option(
            Question.READING,
            "NUMBER...",
            "A value that stands for a missing score, such as 9999; SCORE=NUMBER for one model's; none if every "
            "value is a score.",
        ),
        read=readers.no_score,
        per_model=True,
    )
    """For each model, the values that stand for a missing score. One that is not here has none declared."""
    unrated: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The part of `no_score` that is for the models with `levels`."""
    encoding: str | None = _setting(
        None,
        Option(Question.READING, "NAME", "The code page of a text file, such as windows-1250."),
        read=readers.encoding,
    )
    sheet: str | None = _setting(
        None, Option(Question.READING, "NAME", "The sheet of a workbook, by name or number."), read=readers.text
    )
    decimal: str | None = _setting(
        None,
        Option(Question.READING, "MARK", "point or comma, where the file does not settle it."),
        read=readers.decimal_mark,
    )
    job: str | None = _setting(
        None,
        Option(
            Question.FIGURES,
            "NAME",
            "Use the words of lending, fraud or screening. Default: as the payoff or the outcome's name suggests.",
        ),
        read=readers.one_of(*PRESETS),
        inherited="default",
    )
    currency: str | None = _setting(
        None,
        Option(Question.FIGURES, "LABEL", "What the money is in, such as EUR. Nothing is converted."),
        read=readers.short_label,
        inherited="default",
    )
    beta: float = _setting(
        2.0,
        Option(Question.FIGURES, "NUMBER", "The beta of f_beta. Default: 2."),
        read=readers.within(0, 1000),
        inherited="default",
    )
    max_fpr: float = _setting(
        0.1,
        Option(Question.FIGURES, "RATE", "Where the partial AUC ends. Default: 10%."),
        read=readers.within(0, 1, "(]"),
        inherited="default",
    )
    confidence: float = _setting(
        0.95,
        Option(Question.FIGURES, "RATE", "The level of intervals and tests. Default: 95%."),
        read=readers.within(0, 1),
        inherited="default",
    )
    seed: int = _setting(
        0,
        Option(Question.FIGURES, "NUMBER", "Seeds the resamples. Default: 0."),
        read=readers.seed,
        inherited="default",
    )
    monitored: bool | None = field(default=None, repr=False, metadata={"omit_none": True})
    """Set by `monitor`, whose groups keep to the frozen rules and whose periods are set against the baseline."""
    in_use: tuple[str, Any] | None = field(default=None, repr=False, compare=False, metadata={"saved": False})
    """In monitoring, the model in use and its rule, if that is no cutoff."""
    bands: Mapping[str, tuple[float, ...]] | None = field(
        default=None, repr=False, compare=False, metadata={"saved": False}
    )
    """In monitoring, the edges at which the baseline banded each numeric `by` column."""

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> tuple["Settings", dict[str, ArrayLike]]:
        """Check settings as users give them. Also returns the arrays among them, under their new names."""
        typed = {"limits" if keyword(k) == "limit" else k: v for k, v in given.items() if v is not None}
        values = {choice("setting", key, DECLARATIONS): value for key, value in typed.items()}
        if "score" not in values:
            raise InputError("Name the score to judge, as in --score pd or score='pd'.")
        arrays: dict[str, ArrayLike] = {}
        # Settings of one column come first, so that their arrays keep the setting's name if a score has it too.
        for key in sorted(filter(values.__contains__, _COLUMNS), key=lambda key: DECLARATIONS[key].option.repeatable):
            several = DECLARATIONS[key].option.repeatable
            if DECLARATIONS[key].patterns:
                values[key] = readers.many_columns(values[key], key, arrays)
                continue
            found = readers.columns(values[key], key, arrays, several)
            values[key] = found if several else found[0]
        models = values["score"]
        if not 1 <= len(models) <= MAX_MODELS:
            raise InputError(f"Give between 1 and {MAX_MODELS} scores, not {len(models):,}.")
        levels = readers.levels(values.get("levels", ()), "levels", models, {})
        if "cutoff" in values:
            values["cutoff"], values["group_cutoffs"] = readers.apart_by_group(values["cutoff"], models, levels)
        if "no_score" in values:
            values["unrated"] = readers.unrated(values["no_score"], models, levels)
        if values.get("grade") in levels:
            values.setdefault("grade_order", levels[values["grade"]])
        for key, declared in DECLARATIONS.items():
            if declared.read and key in values:
                values[key] = declared.read(values[key], key, *((models, levels) if declared.per_model else ()))
        if maturity := values.get("maturity"):
            values.setdefault("outcome", maturity.event_date)
        if event_count := values.get("event_count"):
            values.setdefault("outcome", event_count)
        settings = cls(**values)
        setting_conflicts.check(settings)
        if clash := arrays.keys() & set(_COLUMNS) & set(settings.payoff.columns if settings.payoff else ()):
            raise InputError(
                f"The payoff uses a column called {min(clash)}, and an array was given for that setting. "
                "Put both in the table, under different names."
            )
        return settings, arrays | dict(settings.payoff.arrays if settings.payoff else {})

    def inherited(self, how: Inheritance) -> dict[str, Any]:
        """The values that `monitor` takes, in this way, from a baseline with these settings."""
        return {key: getattr(self, key) for key, declared in DECLARATIONS.items() if declared.inherited == how}

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: the metric records behind the cached properties cannot be pickled."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def outcome_in_words(self, event: str) -> str:
        """What counts as an event, given its label."""
        if self.maturity:
            return f"{self.outcome} within {self.maturity.in_words} of {self.date}"
        return f"a case counted in {self.outcome}" if self.event_count else f"{self.outcome} = {event}"

    def owns_grades(self, model: str) -> bool:
        """A grade column is one model's. Edges grade each model by its own score."""
        return not self.grade or model == (self.graded_model or self.score[0])

    @property
    def ratings(self) -> dict[str, Rating]:
        """For each model whose score is in words."""
        return {model: Rating(levels, self.unrated.get(model, ())) for model, levels in self.levels.items()}

    @property
    def id_column(self) -> str | None:
        """The column that was named for the ids."""
        return None if self.id is None or self.id.strip().lower() == "none" else self.id

    @property
    def money_columns(self) -> tuple[str, ...]:
        """Those of the payoff, and the exposure."""
        return tuple(dict.fromkeys([*(self.payoff.columns if self.payoff else ()), *filter(None, [self.exposure])]))

    @property
    def reason_numbers(self) -> tuple[str, ...]:
        """The columns of numbers that reasons are worked out from, beside the scores."""
        return (*self.contributions, *self.money_columns) if self.contributions else ()

    @property
    def amount_metrics(self) -> list[Metric]:
        """The metrics by amount that are limited or maximized."""
        return [m for m in (self.objective, *(limit.metric for limit in self.bounds)) if m and m.by_amount]

    def valuation(self, *, weighted: bool = False) -> Valuation:
        """A passed event loses `lgd` of its exposure, or else what the payoff charges for it; a fraud loses all."""
        found = Valuation.of(self.payoff, weighted=weighted)
        found = found.exposed(self.exposure) if self.exposure else found
        if found.amount is None:
            return found
        loss = found.fn.times(-1) if found.fn.scale else None
        if self.lgd or (self.payoff and self.payoff.preset == "fraud"):
            loss = found.amount.times(self.lgd or 1.0)
        return replace(found, loss=loss, by_amount=bool(self.amount_metrics))

    @property
    def level(self) -> str:
        """The confidence as a sentence gives it."""
        return f"{100 * self.confidence:.10g}%"

    @cached_property
    def bounds(self) -> tuple[Limit, ...]:
        return tuple(
            replace(Limit.parse(text, self.beta), assurance=self.assurance)
            for text in self.limits
            if not Capacity.parse(text)
        )

    @cached_property
    def capacity(self) -> Capacity | None:
        """The limit for each period, which is part of every rule and so not among the `bounds`."""
        found = next(filter(None, map(Capacity.parse, self.limits)), None)
        return found and replace(found, date=self.date or "", date_order=self.date_order)

    @cached_property
    def objective(self) -> Metric | None:
        """What the best cutoff is best at."""
        if self.maximize:
            return find_metric(self.maximize, self.beta)
        return PROFIT if self.payoff else None


DECLARATIONS: Mapping[str, Declaration] = {
    each.name: each.metadata["declaration"] for each in fields(Settings) if "declaration" in each.metadata
}
_COLUMNS = [key for key, declared in DECLARATIONS.items() if declared.read is None]


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are declared settings, and were given."""
    return {key: value for key, value in arguments.items() if key in DECLARATIONS and value is not None}

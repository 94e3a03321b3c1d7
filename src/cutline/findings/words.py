"""The words of each job, and the phrases that verdicts, findings and views share."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.core.limit import Limit
from cutline.core.metric import Metric
from cutline.core.policy import LimitCheck
from cutline.core.settings import Settings
from cutline.results.evaluation import Result


@dataclass(frozen=True)
class Verb:
    do: str
    does: str
    doing: str
    done: str


@dataclass(frozen=True)
class Words:
    passing: Verb
    flagging: Verb
    events: str
    others: str
    pass_rate: str
    bad_rate: str
    rates: str
    """The metrics that people in this job look at first."""
    rows: str = "rows"
    names: Mapping[str, str] = field(default_factory=dict)
    """What they call other metrics."""

    @property
    def cells(self) -> dict[str, str]:
        """The cells of the confusion matrix."""
        events, others, flagged, passed = self.events, self.others, self.flagging.done, self.passing.done
        return {
            "tp": f"{events} {flagged}",
            "fp": f"{others} {flagged}",
            "fn": f"{events} {passed}",
            "tn": f"{others} {passed}",
        }

    def baseline(self, name: str) -> Verb:
        return self.passing if name == "pass_everyone" else self.flagging

    def label(self, metric: Metric) -> str:
        own = {"approval_rate": self.pass_rate, "bad_rate": self.bad_rate, "flagged": self.flagging.done}
        return {**own, **self.names}.get(metric.name, metric.label)


def _verb(word: str) -> Verb:
    stem = {"flag": "flagg", "refer": "referr"}.get(word, word.removesuffix("e"))
    return Verb(word, word + ("es" if word.endswith("s") else "s"), stem + "ing", stem + "ed")


_CATCHING = "flagged recall precision"
JOBS = {
    None: Words(_verb("pass"), _verb("flag"), "events", "non-events", "approval rate", "bad rate", _CATCHING),
    "lending": Words(
        _verb("approve"),
        _verb("decline"),
        "bad loans",
        "good loans",
        "approval rate",
        "bad rate",
        "approval_rate bad_rate",
    ),
    "fraud": Words(
        _verb("pass"), _verb("review"), "frauds", "genuine cases", "pass rate", "fraud rate if passed", _CATCHING
    ),
    "screening": Words(
        _verb("discharge"),
        _verb("refer"),
        "cases",
        "non-cases",
        "discharge rate",
        "case rate if discharged",
        rates="recall specificity precision",
        rows="people",
        names={"recall": "sensitivity", "precision": "PPV"},
    ),
}


def words_for(settings: Settings) -> Words:
    """The words of the stated job, or of the preset, or else of the job that the outcome or the payoff suggests."""
    payoff, outcome = settings.payoff, settings.outcome.casefold()
    lending = "default" in outcome or (payoff and payoff.fn and payoff.tn and not (payoff.tp or payoff.fp))
    suggested = "fraud" if "fraud" in outcome else "lending" if lending else None
    return JOBS[settings.job or (payoff.preset if payoff else None) or suggested]


def named(result: Result, model: str, *, start: bool = False) -> str:
    """What a sentence calls a model. A user's own name never takes a capital."""
    if result.kind != "matrix" or not model.isdecimal():
        return model
    name = "the table" if len(result.models) == 1 else f"table {model}"
    return name.capitalize() if start else name


def the_event(result: Result) -> str:
    """Which outcome counts as positive."""
    if result.kind == "matrix":
        return "the class counted in tp and fn"
    return f"{result.settings.outcome} = {result.origin.event}"


def the_rule(settings: Settings, model: str, cutoff: float | None, digits: int = 6) -> str:
    """The action at a cutoff, as an instruction."""
    words, safer = words_for(settings), model in settings.higher_is_safer
    if cutoff is None:
        return f"{(words.flagging if safer else words.passing).do} everyone"
    return f"{(words.passing if safer else words.flagging).do} when {model} is {figures.score(cutoff, digits)} or more"


def the_limit(settings: Settings, limit: Limit) -> str:
    side = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}[limit.sign]
    bound = f"{100 * limit.bound:.10g}%" if limit.metric.percent else figures.significant(limit.bound, 10)
    return f"{words_for(settings).label(limit.metric)} {side} {bound}"


def the_limits(settings: Settings) -> str:
    return figures.series(the_limit(settings, limit) for limit in settings.bounds)


def standing(settings: Settings, checks: tuple[LimitCheck, ...]) -> str:
    """Where a policy stands on each limited metric."""
    values = {limit.metric: check.value.value for limit, check in zip(settings.bounds, checks, strict=True)}
    return figures.series(f"{words_for(settings).label(m)} {figures.style_of(m)(v)}" for m, v in values.items())


def amount(estimate: Estimate) -> str:
    return figures.with_span(estimate, figures.money)


def gain(estimate: Estimate, style: figures.Style = figures.money) -> str:
    return figures.with_span(estimate, figures.signed(style))

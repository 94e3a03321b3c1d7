"""The words of each job, and the phrases that verdicts, findings and sections share. A job changes no figure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, Metric
from cutline.core.policy import LimitCheck, Policy
from cutline.core.settings import Settings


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
    rates: tuple[str, ...]
    """The metrics that people in this job look at first."""
    rows: str = "rows"
    names: Mapping[str, str] = field(default_factory=dict)
    """What they call other metrics."""
    were_events: str = "were events"
    """What is said of a share of the cases that turned out to be events."""
    counts_value: bool = False
    """Whether readers want the amount that is caught beside the number of cases."""
    counts_passed: bool = False
    """Whether readers think of the cases that pass, as lenders do, and not of those that are flagged."""
    ranking: tuple[str, ...] = ("roc_auc",)
    """The measures of ranking that they quote."""
    unused: tuple[str, ...] = ()
    """Figures that they have no use for, which stay in the tables and the JSON."""

    def in_order(self, figures: Iterable[str]) -> list[str]:
        """Those of the figures that this job uses, its own first."""
        own = [*self.ranking, *self.rates]
        if self.counts_value:
            own.insert(own.index("recall"), "value_recall")
        used = [name for name in figures if name not in self.unused]
        return sorted(used, key=lambda name: own.index(name) if name in own else len(own))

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
        own["flag_rate"] = f"share {self.flagging.done}"
        return {**own, **self.names}.get(metric.name, metric.label)


_PASS = Verb("pass", "passes", "passing", "passed")
JOBS = {
    None: Words(
        passing=_PASS,
        flagging=Verb("flag", "flags", "flagging", "flagged"),
        events="events",
        others="non-events",
        pass_rate="approval rate",
        bad_rate="bad rate",
        rates=("flagged", "recall", "precision"),
    ),
    "lending": Words(
        passing=Verb("approve", "approves", "approving", "approved"),
        flagging=Verb("decline", "declines", "declining", "declined"),
        events="bad loans",
        others="good loans",
        pass_rate="approval rate",
        bad_rate="bad rate",
        rates=("approval_rate", "bad_rate"),
        were_events="defaulted",
        counts_passed=True,
        ranking=("gini", "ks"),
        unused=("net_benefit",),
    ),
    "fraud": Words(
        passing=_PASS,
        flagging=Verb("review", "reviews", "reviewing", "reviewed"),
        events="frauds",
        others="genuine cases",
        pass_rate="pass rate",
        bad_rate="fraud rate if passed",
        rates=("flagged", "recall", "precision"),
        names={"value_recall": "value caught", "bad_rate_by_amount": "fraud rate by amount if passed"},
        were_events="were frauds",
        counts_value=True,
        ranking=("roc_auc", "average_precision"),
        unused=("emp", "net_benefit"),
    ),
    "screening": Words(
        passing=Verb("discharge", "discharges", "discharging", "discharged"),
        flagging=Verb("refer", "refers", "referring", "referred"),
        events="cases",
        others="non-cases",
        pass_rate="discharge rate",
        bad_rate="case rate if discharged",
        rates=("recall", "specificity", "precision"),
        rows="people",
        names={"recall": "sensitivity", "precision": "PPV"},
        were_events="were cases",
        unused=("emp", "gini"),
    ),
}


def words_for(settings: Settings) -> Words:
    """The words of the stated job, or of the preset, or else of the job that the outcome or the payoff suggests."""
    payoff, outcome = settings.payoff, settings.outcome.casefold()
    lending = "default" in outcome or (payoff and payoff.fn and payoff.tn and not (payoff.tp or payoff.fp))
    suggested = "fraud" if "fraud" in outcome else "lending" if lending else None
    return JOBS[settings.job or (payoff.preset if payoff else None) or suggested]


def the_score(settings: Settings, model: str | None, score: float | None, digits: int = 6) -> str:
    """A cutoff or a score of this model as its user writes it: a number, or the level of a rating."""
    rating = settings.ratings.get(model or "")
    return rating.level_at(score) if rating else formatting.score(score, digits)


def from_score_up(settings: Settings, model: str, score: float | None, digits: int = 6) -> str:
    return f"{the_score(settings, model, score, digits)} or {'riskier' if model in settings.levels else 'more'}"


def the_rule(settings: Settings, model: str, cutoff: float | None, digits: int = 6) -> str:
    """The action at a cutoff, as an instruction."""
    words, safer = words_for(settings), model in settings.higher_is_safer
    if cutoff is None and settings.capacity:  # the cutoff then holds back everyone or nobody
        return up_to_capacity(settings, "riskiest", words.flagging.do)[2:] if safer else f"{words.passing.do} everyone"
    return _the_cutoff(settings, model, cutoff, digits) + up_to_capacity(settings, "riskiest")


def up_to_capacity(settings: Settings, first: str, verb: str = "") -> str:
    if (capacity := settings.capacity) is None:
        return ""
    verb = verb or words_for(settings).flagging.doing
    return f", {verb} up to {capacity.most:,} a {capacity.period}, the {first} first"


def _the_cutoff(settings: Settings, model: str, cutoff: float | None, digits: int) -> str:
    words, safer = words_for(settings), model in settings.higher_is_safer
    if cutoff is None:
        return f"{(words.flagging if safer else words.passing).do} everyone"
    verb = words.passing if safer else words.flagging
    return f"{verb.do} when {model} is {from_score_up(settings, model, cutoff, digits)}"


def the_limit(settings: Settings, limit: Limit) -> str:
    side = {">=": "at least", "<=": "at most", ">": "above", "<": "below"}[limit.sign]
    bound = f"{100 * limit.bound:.10g}%" if limit.metric.percent else formatting.significant(limit.bound, 10)
    return f"{words_for(settings).label(limit.metric)} {side} {bound}"


def the_capacity(settings: Settings) -> str:
    found = settings.capacity
    return f"{words_for(settings).flagging.done} at most {found.most:,} a {found.period}" if found else ""


def the_limits(settings: Settings) -> str:
    said = formatting.series(
        filter(None, [*(the_limit(settings, limit) for limit in settings.bounds), the_capacity(settings)])
    )
    return f"{said}, with {the_assurance(settings.assurance)}" if settings.assurance else said


def the_assurance(chance: float) -> str:
    return f"{100 * chance:.10g}% assurance"


def standing(settings: Settings, checks: tuple[LimitCheck, ...]) -> str:
    """Where a policy stands on each limited metric."""
    values = {limit.metric: check.value.value for limit, check in zip(settings.bounds, checks, strict=True)}
    said = formatting.series(f"{words_for(settings).label(m)} {formatting.style_of(m)(v)}" for m, v in values.items())
    if settings.assurance and lacks_only_assurance(settings, checks):
        return f"{said}, which on these rows falls short of {the_assurance(settings.assurance)}"
    return said


def lacks_only_assurance(settings: Settings, checks: tuple[LimitCheck, ...]) -> bool:
    """Whether a policy misses a limit although its figures on these rows meet them all."""
    seen = all(limit.allows(float(check.value)) for limit, check in zip(settings.bounds, checks, strict=True))
    return seen and not all(check.met for check in checks)


def the_catch(settings: Settings, policy: Policy, events: str = "") -> str:
    """The share of the events that is flagged and, where amounts differ and readers count them, of their value."""
    cases, value = formatting.percent(policy.recall.value), value_caught(settings, policy)
    said = f"{cases} of {events}" if events else cases
    return said if value is None else f"{said} ({formatting.percent(value)} by value)"


def value_caught(settings: Settings, policy: Policy) -> float | None:
    return policy.value_recall.value if words_for(settings).counts_value and settings.money_columns else None


def unit_of(settings: Settings, metric: Metric) -> str | None:
    """The currency, if the metric is money."""
    return settings.currency if formatting.style_of(metric) is formatting.money else None


def amount(settings: Settings, money: Estimate | float | None, style: formatting.Style = formatting.money) -> str:
    """Money as a sentence states it: with its currency and its interval, where it has them."""
    return formatting.with_span(money if isinstance(money, Estimate) else Estimate(money), style, settings.currency)


def money_gain(settings: Settings, money: Estimate | float | None) -> str:
    return amount(settings, money, formatting.signed(formatting.money))


def gain(estimate: Estimate, style: formatting.Style, unit: str | None = None) -> str:
    return formatting.with_span(estimate, formatting.signed(style), unit)


def the_figure(settings: Settings, metric: Metric, estimate: Estimate) -> str:
    return formatting.with_span(estimate, formatting.style_of(metric), unit_of(settings, metric))


def the_difference(settings: Settings, metric: Metric, estimate: Estimate) -> str:
    """Between two figures of a metric, which is named unless it is profit."""
    said = formatting.with_span(estimate, formatting.difference(formatting.style_of(metric)), unit_of(settings, metric))
    return said if metric is PROFIT else f"{said} in {words_for(settings).label(metric)}"


def formula(cell: str) -> str:
    """A cell of the payoff, as arithmetic is written for readers."""
    return cell.removeprefix("1*").replace(" * ", "*").replace("*", " x ")

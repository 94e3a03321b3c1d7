"""The words of a monitoring run: what each check saw, the verdict, and the methods."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.monitoring.two_sample_tests import Test
from cutline.core import formatting
from cutline.core.limit import Limit
from cutline.core.metric import UNSEEN
from cutline.core.parsing import quoted
from cutline.core.sentences import Rank, Sentence, verdict_of
from cutline.core.settings import Settings
from cutline.core.words import amount, the_limit, words_for

if TYPE_CHECKING:
    from cutline.result import Monitoring


NO_OUTCOME = "(none)"
"""The name of the outcome column, where the user says that there is none."""
UNLIKE = "the baseline and the new rows have outcomes for unlike cases"
METHODS = {
    "alarms": "An alarm needs a change for the worse, or away from what was predicted, beyond the noise of both "
    "samples, with all checks sharing one allowance for false alarms. It must also be large enough to matter: 5% in "
    "the odds, 0.01 in AUC, 0.05 in slope, 1% of profit, or a stability index of 0.1.",
    "stability": "The stability index uses the baseline's deciles, with open ends and a bin for missing scores. The "
    "riskiest of those bins is parted again at the baseline's saved cutoffs, and has an index of its own.",
}
COMMON_RANGE = (
    "Approval rate and stability count every scored row. Where a range of scores has too few outcomes on either side, "
    "the event rate, ranking and calibration are compared on the scores that both sides have outcomes for."
)


def describe(test: Test, model: str | None, settings: Settings, now: Calibration | None) -> str:
    words, old, new = words_for(settings), test.before.value, test.after.value

    def moved(style: formatting.Style) -> str:
        if old is None or new is None:
            return f"cannot be compared, as {test.after.reason or test.before.reason}"
        if style(old) == style(new):
            return f"stayed at {style(new)}"
        return f"{'rose' if new > old else 'fell'} from {style(old)} to {style(new)}"

    def short(value: float | None) -> str:
        return formatting.decimal(value) if abs((old or 0) - (new or 0)) < 0.05 else f"{value:.2f}"

    if test.group:
        return _of_part(test, model, settings)
    if test.name in ("calibration", "observed") and now and not test.unlike:
        return (
            f"{formatting.percent(now.observed.value)} {words.were_events} where {model} expected "
            f"{formatting.percent(now.predicted.value)}."
        )
    if test.name in ("calibration", "observed", "profit") and (old is None or new is None):
        return f"The {'profit' if test.name == 'profit' else 'calibration'} of {model} {moved(short)}."
    if test.name == "profit":
        return (
            f"{model} earned {amount(settings, new)}, where the baseline would earn {formatting.money(old)} on "
            "as many rows."
        )
    said = {
        "distribution": (
            f"The scores of {model} have a stability index of {formatting.decimal(new)} against the baseline"
        ),
        "tail": f"Within their riskiest bin, the scores of {model} have a stability index of {formatting.decimal(new)}",
        "approval_rate": f"The {words.pass_rate} of {model} {moved(formatting.percent)}",
        "event_rate": f"The share of {words.events} {moved(formatting.percent)}",
        "bad_rate": f"The {words.bad_rate} of {model} {moved(formatting.percent)}",
        "ranking": f"The AUC of {model} {moved(short)}",
        "slope": f"The calibration slope of {model} {moved(short)}",
    }
    if test.name in said:
        return said[test.name] + "."
    limit = Limit.parse(test.name, settings.beta)
    return f"Against the limit ({the_limit(settings, limit)}), {model} {moved(formatting.style_of(limit.metric))}."


def _of_part(test: Test, model: str | None, settings: Settings) -> str:
    old, new = test.before.value, test.after.value
    if test.name == "group_ranking":
        against = "in the other groups" if test.new_group else "in the baseline"
        now, then = formatting.decimal(new), formatting.decimal(old)
        return f"In {test.group}, the AUC of {model} is {now}, against {then} {against}."
    if test.name.endswith("_risk"):
        source = "the baseline as a whole" if test.new_group else "its baseline"
        return (
            f"In {test.group}, {formatting.percent(new)} {words_for(settings).were_events}, where {source} implies "
            f"{formatting.percent(old)}."
        )
    scores = "the riskiest scores" if test.name == "period_tail" else "the scores"
    index = formatting.decimal(new)
    return f"In {test.group}, {scores} of {model} have a stability index of {index} against the baseline."


def verdict(result: Monitoring, causes: Sequence[Sentence] = ()) -> str:
    """`causes` explain an alarm."""
    checks, in_use = result.checks, result.lead
    alarms = [check for check in checks if check.alarm]
    opening = ("Alarm" if alarms else "No alarm") + ("" if result.current else " on the scores alone")
    scope = [Sentence(text, Rank.PROOF) for text in _not_checked(result)]
    if not alarms:
        noise = "noise and open cases" if any(check.undecided for check in checks) else "noise"
        calm = f"{opening}: nothing is worse than the baseline by enough to matter and by more than {noise}."
        return verdict_of([Sentence(calm, Rank.ACTION), *scope])
    alarms.sort(key=lambda check: check.model not in (None, in_use))
    models = list(dict.fromkeys(check.model for check in alarms if check.model))
    own = {check.check: check for check in alarms[::-1] if check.model in (None, *models[:1])}
    order = [
        "calibration" if "calibration" in own else "observed" if "observed" in own else "event_rate",
        "ranking",
        "approval_rate",
        "distribution",
        "tail",
        "slope",
    ]
    lead = [own[name] for name in dict.fromkeys([*order, *reversed(own)]) if name in own and name != "profit"][:2]
    said = [check.message for check in lead]
    if profit := own.get("profit"):
        lost = amount(result.settings, float(profit.baseline) - float(profit.current))
        said.insert(1, f"{profit.model} earned {lost} less than the baseline would on as many rows.")
    first, *rest = said
    more = f"There are alarms for {formatting.series(models[1:])} too." if models[1:] else ""
    effects = [Sentence(text, Rank.EFFECT) for text in rest]
    alarm = Sentence(f"{opening}: {first}", Rank.ACTION)
    return verdict_of([alarm, *effects, Sentence(more, Rank.PROOF), *scope, *causes])


def _not_checked(result: Monitoring) -> Iterator[str]:
    checks, outcome = result.checks, result.settings.outcome
    if result.current is None:
        where = "" if outcome == NO_OUTCOME else f" in a column {quoted(outcome)}"
        yield f"There are no outcomes yet{where}, so risk, ranking and profit were not checked."
    if untested := sum(check.current.reason in (UNLIKE, UNSEEN) for check in checks):
        yield f"For want of outcomes, {formatting.plural(untested, 'check')} could not be made."
    if undecided := sum(check.undecided for check in checks):
        yield f"Cases still open leave {formatting.plural(undecided, 'check')} undecided."

"""The first screen of an evaluation: what a committee needs in order to decide."""

from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.core.optimism import Best
from cutline.core.policy import Policy
from cutline.findings.advice import advised_policy, best_baseline, closest_contest
from cutline.findings.words import the_limits, words_for
from cutline.results.evaluation import Result
from cutline.views import context, tables
from cutline.views.charts.ranking import both_classes
from cutline.views.report import conclusions
from cutline.views.report.blocks import KeyFigure, Kit, Opening, Table


def opening(kit: Kit, result: Result) -> Opening:
    settings, rival = result.settings, closest_contest(result)
    if result.kind == "matrix":
        subject = "Confusion matrices" if result.comparisons else "Confusion matrix"
        pictures = kit.pictures("earnings") or kit.pictures("rates")
    else:
        subject, pictures = "Model evaluation", kit.pictures("metric") or kit.pictures("scores")
    remarks = {
        "Who changes": [conclusions.who_changes(kit.cast, rival) if rival else ""],
        "Follow-up test": [context.the_triage(result)],
        "What was assumed": [
            conclusions.the_payoff(result),
            f"Limits: {the_limits(settings)}." if settings.limits else "",
            context.the_rows(result),
        ],
        "What the data cannot show": [conclusions.the_blind_spots(result)],
    }
    about = f"{figures.plural(result.rows, 'row')}, {figures.count(result.events)} {words_for(settings).events}"
    return Opening(subject, about, _key_figures(kit, result), pictures, _standings(kit, result), remarks)


def _advises(result: Result) -> bool:
    """Whether the verdict names a model to use."""
    return result.kind != "matrix" and result.recommended is not None and both_classes(result)


def _rate_keys(kit: Kit) -> str:
    """The rates by which the job describes a policy."""
    return "approval_rate bad_rate" if kit.cast.lending else "flag_rate recall precision"


def _estimated(label: str, found: Estimate, style: figures.Style) -> KeyFigure:
    return KeyFigure(label, style(found.value), figures.span(found, style) if found.low != found.high else "")


def _key_figures(kit: Kit, result: Result) -> list[KeyFigure]:
    model, settings = result.models[kit.cast.lead], result.settings
    policy = advised_policy(result, kit.cast.lead)
    if not (_advises(result) and policy and (settings.objective or len(model.at_cutoffs) == 1)):
        return []
    found = [_cutoff(kit, policy, model.cutoff_digits)]
    if isinstance(policy, Best) and settings.objective and settings.objective is not PROFIT:
        label = f"expected {kit.cast.heading(settings.objective.name)}"
        found.append(_estimated(label, policy.honest_value, figures.style_of(settings.objective)))
    if settings.payoff:
        found += [_estimated("expected profit", policy.expected_profit, figures.money), _gain(kit, result, policy)]
    found += [
        _estimated(kit.cast.heading(key), policy.metrics[key], figures.percent) for key in _rate_keys(kit).split()
    ]
    return [figure for figure in found if figure.value != figures.UNDEFINED][:3]


def _cutoff(kit: Kit, policy: Policy, digits: int) -> KeyFigure:
    words = words_for(kit.cast.settings)
    if not 0 < float(policy.approval_rate) < 1:
        return KeyFigure(
            "cutoff", "none", f"{(words.passing if float(policy.approval_rate) else words.flagging).do} all"
        )
    upper = words.passing if kit.cast.lead in kit.cast.settings.higher_is_safer else words.flagging
    return KeyFigure("cutoff", figures.score(policy.cutoff, digits), f"{upper.do} from this score up")


def _gain(kit: Kit, result: Result, policy: Policy) -> KeyFigure:
    """The gain over what would be done otherwise: keeping the champion, or treating everyone alike."""
    for comparison in result.comparisons:
        if comparison.challenger == kit.cast.lead and result.policies[comparison.champion].feasible:
            name = kit.cast.labels[comparison.champion]
            label = f"gain over {name if len(name) < 20 else 'the first model'}"
            return _estimated(label, conclusions.profit_gain(comparison), figures.signed(figures.money))
    baseline = best_baseline(result)
    label = f"gain over {words_for(result.settings).baseline(baseline).doing} all"
    return _estimated(label, policy.baseline_gains[baseline], figures.signed(figures.money))


def _honest(result: Result, model: str) -> tables.Row:
    """The metric that the cutoff was chosen by, less the flattery of that choice."""
    policy, objective = result.models[model].policy, result.settings.objective
    return {objective.name: policy.honest_value} if isinstance(policy, Best) and objective else {}


def _standings(kit: Kit, result: Result) -> list[Table]:
    settings, words = result.settings, words_for(result.settings)
    marked = result.recommended if len(result.models) > 1 and _advises(result) else None
    rows = [
        row | _honest(result, row["model"]) | {"tone": "chosen" * (row["model"] == marked)}
        for row in tables.models(result)
        if row["model"] in kit.cast.models
    ]
    note = f"{len(rows)} of {len(result.models)} models are shown on this page." * (len(rows) < len(result.models))
    if not result.policies:
        return kit.table("", rows, "model roc_auc* probabilities", note)
    advised = advised_policy(result, kit.cast.lead)
    if _advises(result) and advised and advised is not result.models[kit.cast.lead].policy:
        place = kit.cast.models.index(kit.cast.lead)
        moved = {"cutoff": advised.cutoff, **advised.metrics, "profit": advised.expected_profit, "allowed": True}
        rows[place : place + 1] = [rows[place] | {"tone": ""}, rows[place] | moved | {"tone": "chosen"}]
    for name, baseline in result.baselines.items() if settings.payoff else ():
        row: tables.Row = {"model": f"{words.baseline(name).do} all", "tone": "aside", **baseline.metrics}
        rows.append(row | {"profit": baseline.profit.value, "allowed": baseline.feasible if settings.limits else None})
    if result.kind == "matrix":
        return kit.table("", rows, "model accuracy recall precision specificity profit* allowed", note)
    asked = [metric.name for metric in (settings.objective, *(limit.metric for limit in settings.bounds)) if metric]
    keys = list(dict.fromkeys(key for key in (*_rate_keys(kit).split()[:2], *asked) if key != "profit"))
    return kit.table("", rows, f"model cutoff profit* {' '.join(keys[:4])} allowed", note)

"""From bare confusion matrices to a result of the same shape as any other."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.comparison.compute import compare, judge
from cutline.analyses.decision.cutoff_table import stops_of
from cutline.analyses.ranking.compute import measure_ranking
from cutline.analyses.sensitivity.compute import Sensitivity, fixed_switches
from cutline.core.cases import Cases
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.optimism import Choice
from cutline.core.payoff import Payoff
from cutline.core.policy import measure_policy
from cutline.core.pricing import Pricing
from cutline.core.roc import RocCurve
from cutline.core.rows import Origin, Rows
from cutline.core.settings import Settings
from cutline.core.spelling import quoted
from cutline.results.evaluation import ModelResult, Result
from cutline.stages import contest
from cutline.stages.evaluation import concluded, gathered
from cutline.stages.model import Judged, flipped

Cells = Sequence[float]
"""tp, fp, fn and tn."""


def run_matrices(tables: Mapping[str, Cells], settings: Settings) -> Result:
    fixed(settings.payoff)
    cases = {name: _cases(cells, settings) for name, cells in tables.items()}
    models = {name: _judge(each, settings) for name, each in cases.items()}
    champion, *challengers = models
    result = gathered(cases[champion], models, settings)
    # Totals compare only over as many rows, so each table is restated for the size of the first.
    choices = {name: _restated(model.given[0], result.weight) for name, model in models.items()}
    comparisons = [
        compare(
            (champion, name),
            _auc_gain(models[champion], models[name], settings),
            (choices[champion], choices[name]),
            None,
            settings,
        )
        for name in challengers
    ]
    level = {name: replace(model, given=(choices[name],)) for name, model in models.items()}
    sensitivity = contest.sensitivity(level, settings)
    if settings.payoff is None and challengers:
        unit = Pricing.of(Payoff(fn=-1, tn=1))
        priced = {
            n: c.table.priced(replace(unit, class_weights=c.table.pricing.class_weights)) for n, c in choices.items()
        }
        sensitivity = Sensitivity(None, (), fixed_switches(priced, 1.0))
    return concluded(
        replace(
            result,
            kind="matrix",
            fingerprint=hashlib.sha256(repr(list(tables.values())).encode()).hexdigest()[:16],
            comparisons=judge(comparisons, contest.feasibility(models), result.rows, settings),
            sensitivity=sensitivity,
        )
    )


def fixed(payoff: Payoff | None) -> Payoff | None:
    """The payoff, unless it needs rows."""
    if payoff and payoff.columns:
        column = quoted(payoff.columns[0])
        raise InputError(f"A confusion matrix has no column {column}. Give each cell of the payoff as a number.")
    return payoff


def _cases(cells: Cells, settings: Settings) -> Cases:
    """The table as four counted rows, with a score of 1 where it flags."""
    count = np.array(cells, float)
    event, score = np.array([True, False, True, False]), np.array([1.0, 1.0, 0.0, 0.0])
    held = count > 0
    return Cases.of(Rows(event[held], {"": score[held]}, count=count[held], origin=Origin("event")), settings)


def _judge(cases: Cases, settings: Settings) -> Judged:
    tally = cases.tally("")
    roc, choice = RocCurve(tally), Choice.fixed(tally, 1)
    result = ModelResult(
        ranking=measure_ranking(roc, settings, scored=False),
        at_cutoffs=(measure_policy(choice.table, None, settings),),
        flipped=flipped(choice.table, None, settings),
        stops=stops_of(tally.at([0, 1, np.inf]), np.full(3, np.inf), settings),
    )
    return Judged(result, roc, (choice,))


def _restated(choice: Choice, weight: float) -> Choice:
    table = choice.table
    others, events = (own * (weight / table.counts.total) for own in table.pricing.class_weights)
    return replace(choice, table=table.priced(replace(table.pricing, class_weights=(others, events))))


def _auc_gain(old: Judged, new: Judged, settings: Settings) -> Estimate:
    before, after = old.result.ranking.roc_auc, new.result.ranking.roc_auc
    gain, spread = float(after) - float(before), before.variance + after.variance
    return Estimate.normal(gain, spread, settings.confidence, against=0, undefined="there is only one class")

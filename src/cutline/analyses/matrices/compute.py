"""Each confusion matrix as four counted rows, and the comparison of tables that carry no pairing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.comparison.compute import Comparison, compare, judge
from cutline.analyses.decision.compute import DECISION, flipped
from cutline.analyses.decision.cutoff_table import stops_of
from cutline.analyses.ranking.compute import ONE_CLASS, measure_ranking
from cutline.analyses.sample.compute import SAMPLE
from cutline.analyses.sensitivity.compute import SENSITIVITY, Sensitivity, fixed_switches
from cutline.core import formatting
from cutline.core.cases import Cases
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.finding import Findings, Messages
from cutline.core.measuring import measure_policy
from cutline.core.optimism import Choice
from cutline.core.parsing import quoted
from cutline.core.payoff import Payoff
from cutline.core.roc import RocCurve
from cutline.core.rows import Origin, Rows
from cutline.core.settings import Settings
from cutline.core.valuation import Valuation

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()
Cells = Sequence[float]
"""tp, fp, fn and tn."""


@finding("warning", "Compare tables of the same cases where you can.")
def tables_differ(result: Evaluation) -> Messages:
    """The confusion matrices cannot come from the same cases."""
    counts = {name: policy.real_counts for name, policy in result.policies.items()}
    sizes = {name: (round(own.tp + own.fn, 9), round(own.fp + own.tn, 9)) for name, own in counts.items()}
    first, *rest = sizes
    if others := [result.name_of(name) for name in rest if sizes[name] != sizes[first]]:
        yield (
            f"The class totals of {formatting.series(others)} differ from those of {result.name_of(first)}. "
            "Gains and baselines are stated for the rows of the first table."
        )


def fixed(payoff: Payoff | None) -> Payoff | None:
    """The payoff, unless it needs rows."""
    if payoff and payoff.columns:
        column = quoted(payoff.columns[0])
        raise InputError(f"A confusion matrix has no column {column}. Give each cell of the payoff as a number.")
    return payoff


def _cases(name: str, cells: Cells, settings: Settings) -> Cases:
    """The table as four counted rows, with a score of 1 where it flags."""
    count = np.array(cells, float)
    event, score = np.array([True, False, True, False]), np.array([1.0, 1.0, 0.0, 0.0])
    held = count > 0
    return Cases.of(Rows(event[held], {name: score[held]}, count=count[held], origin=Origin(event="event")), settings)


def _restated(choice: Choice, weight: float) -> Choice:
    table = choice.table
    others, events = (own * (weight / table.counts.total) for own in table.valuation.class_weights)
    return replace(choice, table=table.valued(replace(table.valuation, class_weights=(others, events))))


def matrix_model(name: str, cells: Cells, settings: Settings) -> Model:
    cases = _cases(name, cells, settings)
    tally = cases.tally(name)
    return Model(name, cases, settings, tally, RocCurve(tally), given=(Choice.fixed(tally, 1),))


def _for_model(model: Model) -> Fields:
    table, settings = model.given[0].table, model.settings
    return {
        "ranking": measure_ranking(model.roc, settings, scored=False),
        "at_cutoffs": (measure_policy(table, None, settings),),
        "flipped": flipped(table, None, settings),
        "stops": stops_of(model.tally, np.array([0, 1, np.inf]), np.full(3, np.inf), settings),
    }


def _for_table(run: Run) -> Fields:
    settings, first = run.settings, run.champion
    # Totals compare only over as many rows, so each table is restated for the size of the first.
    choices = {name: _restated(model.given[0], first.tally.whole.weight) for name, model in run.models.items()}

    def challenge(name: str) -> Comparison:
        before, after = (run.results[each].ranking.roc_auc for each in (first.name, name))
        gain, spread = float(after) - float(before), before.variance + after.variance
        ranking = Estimate.normal(gain, spread, settings.confidence, against=0, undefined=ONE_CLASS)
        return compare((first.name, name), ranking, (choices[first.name], choices[name]), None, settings)

    comparisons = [challenge(model.name) for model in run.challengers]
    level = {name: replace(model, given=(choices[name],)) for name, model in run.models.items()}
    sensitivity = SENSITIVITY.for_table(replace(run, models=level)).get("sensitivity")
    if settings.payoff is None and comparisons:
        unit = Valuation.of(Payoff(fn=-1, tn=1))
        priced = {
            name: choice.table.valued(replace(unit, class_weights=choice.table.valuation.class_weights))
            for name, choice in choices.items()
        }
        sensitivity = Sensitivity(ratio=None, scenarios=(), switches=fixed_switches(priced, 1.0))
    return {
        **SAMPLE.for_table(run),
        **DECISION.for_table(run),
        "comparisons": judge(comparisons, run.feasible, first.tally.whole.rows, settings),
        "sensitivity": sensitivity,
    }


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.comparisons:
        return {}
    return {
        "comparison": "The tables are compared as if independent, which overstates the noise if they share their cases."
    }


MATRICES = Analysis("matrices", for_model=_for_model, for_table=_for_table, findings=finding, methods=_methods)

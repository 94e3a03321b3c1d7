"""The size of the data, and the findings on the rows and the payoff that were given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Run
from cutline.core import formatting
from cutline.core.clusters import ENOUGH_IDS
from cutline.core.estimate import tidy
from cutline.core.finding import Findings, Messages
from cutline.core.replicates import GROUPS
from cutline.core.words import the_limit, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()


def _money(result: Evaluation) -> Sequence[Sequence[float]]:
    """What tp, fp, fn and tn earn, first with everyone flagged and last with everyone passed, unrounded."""
    model = next(iter(result.models.values()))
    return model.tally.at([-np.inf, np.inf]).money if model.tally else model.stops.money


ENOUGH_EVENTS = 50


@finding("critical", "Write gains as positive and losses as negative, as in fn=-50,tn=5.")
def payoff_rewards_mistakes(result: Evaluation) -> Messages:
    """A wrong decision is worth more than the right one."""
    if not result.settings.payoff:
        return
    words, money = words_for(result.settings), _money(result)
    for noun, right, wrong, cells, verbs in (
        (words.events, money[0][0], money[2][-1], ("tp", "fn"), (words.passing, words.flagging)),
        (words.others, money[3][-1], money[1][0], ("tn", "fp"), (words.flagging, words.passing)),
    ):
        if wrong > right:
            yield (
                f"The payoff rewards a mistake: {verbs[0].doing} {noun} ({cells[1]}) "
                f"is worth more than {verbs[1].doing} them ({cells[0]})."
            )


@finding("critical", "Check the payoff's columns. In a workbook, formulas count as 0 until it is saved in Excel.")
def payoff_is_nothing(result: Evaluation) -> Messages:
    """No decision gains or loses anything."""
    if result.settings.payoff and not any(map(any, _money(result))):
        yield "The payoff is 0 on every row."


@finding("critical", "Check the outcome column and any filter on the rows.")
def one_class(result: Evaluation) -> Messages:
    """The rows hold no events, or nothing else."""
    if result.events in (0, result.rows):
        words = words_for(result.settings)
        yield f"There are no {words.others if result.events else words.events}, so ranking cannot be judged."


@finding("warning", "Treat the figures as rough, and gather more outcomes before deciding.")
def too_few_events(result: Evaluation) -> Messages:
    """There are under 50 events or non-events, or weights leave the worth of so few; intervals then run narrow."""
    words = words_for(result.settings)
    for noun, rows, effective in zip(
        (words.events, words.others), (result.events, result.rows - result.events), result.effective_rows, strict=True
    ):
        if 0 < rows < ENOUGH_EVENTS:
            yield (
                f"With only {formatting.count(rows)} {noun}, every figure is uncertain and intervals may be too narrow."
            )
        elif rows and effective < ENOUGH_EVENTS:
            yield (
                f"Weights or amounts are so uneven that the {formatting.count(rows)} {noun} tell as much as "
                f"{effective:.0f} equal ones. Intervals may be too narrow."
            )


@finding("warning", "Treat the intervals as rough. Check that no id, such as 0, stands for many unknown borrowers.")
def too_few_ids(result: Evaluation) -> Messages:
    """Rows share under 50 ids, under 50 of the ids have an event, or a few ids hold most of the rows."""
    found, words = result.origin.clusters, words_for(result.settings)
    if not (found and found.repeat):
        return
    noun, narrow = "id" if found.column else "distinct row", "Intervals may be too narrow."
    if found.ids < ENOUGH_IDS:
        yield f"The {formatting.count(result.rows)} rows come from only {formatting.plural(found.ids, noun)}. {narrow}"
    elif 0 < found.with_events < ENOUGH_IDS <= result.events:
        yield (
            f"The {formatting.count(result.events)} {words.events} come from only "
            f"{formatting.plural(found.with_events, noun)}. {narrow}"
        )
    elif result.effective_clusters is not None and result.effective_clusters < ENOUGH_IDS / 2:
        yield (
            f"A few ids hold so many of the rows that the {formatting.count(found.ids)} tell about as much as "
            f"{result.effective_clusters:.0f} of equal size. {narrow}"
        )


@finding("warning", "Check that the rows left out are not special, such as recent or declined cases.")
def rows_dropped(result: Evaluation) -> Messages:
    """Rows with a missing value were left out."""
    if dropped := result.origin.dropped:
        yield (
            f"Left out for a missing value: {formatting.plural(dropped, 'row')} "
            f"({formatting.percent(dropped / (dropped + result.rows + result.unlabelled))})."
        )


@finding("warning", "Give a capacity as a share, such as flag_rate<=2%, or use weights that sum to the population.")
def count_under_prevalence(result: Evaluation) -> Messages:
    """A limit on a total is read for a population only as large as the sampled table."""
    settings = result.settings
    totals = [the_limit(settings, limit) for limit in settings.bounds if limit.metric.total]
    if settings.prevalence and totals:
        yield (
            f"The limit ({formatting.series(totals)}) is read as one for every {formatting.count(result.weight)} "
            "of the population, the size of this table."
        )


def _size(run: Run) -> Fields:
    whole = run.champion.tally.whole
    clusters = run.source.origin.clusters
    return {
        "clusters": clusters and clusters.ids,
        "effective_clusters": whole.effective_groups if whole.events.valuation.clustered else None,
        "rows": tidy(whole.rows),
        "events": tidy(whole.events.rows),
        "weight": tidy(whole.weight),
        "effective_rows": (whole.events.effective_rows, whole.others.effective_rows),
        "origin": run.source.origin,
        "fingerprint": run.source.fingerprint(),
    }


def _methods(result: Evaluation) -> dict[str, str]:
    settings = result.settings
    methods = {
        "intervals": f"All intervals are {settings.level} and cover sampling noise only, not a change in the "
        "population or a wrong payoff."
    }
    if (found := result.origin.clusters) and found.repeat:
        dealt = f"dealt at random into {GROUPS} groups" if found.ids > GROUPS else "each taken as a group"
        methods["ids"] = (
            f"Ids are {dealt}. Variances come from the spread of the groups' totals, with Student's t, and resamples "
            "draw whole groups. Tests on counts use the rows divided by the design effect."
        )
    if settings.weight:
        methods["weights"] = (
            "Weights are sampling weights: variances are linearised, and tests use the effective number of rows."
        )
    if settings.prevalence:
        methods["prevalence"] = (
            f"Rates and money are restated for an event rate of {formatting.percent(settings.prevalence)}, taken as "
            "known, in a population as large as the table. Counts of cases are those of the rows."
        )
    return methods


SAMPLE = Analysis("sample", for_table=_size, findings=finding, methods=_methods)

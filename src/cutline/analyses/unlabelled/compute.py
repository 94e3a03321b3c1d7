"""Each model's unseen ranges, and the stress on the rows without an outcome that its policies pass."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.unlabelled.findings import finding
from cutline.analyses.unlabelled.records import MissingOutcomes, PassedUnlabelled, Stress, UnseenRange
from cutline.analyses.unlabelled.stress import MULTIPLES, Bands, passing_stakes, stakes, tipping_rate
from cutline.core.arrays import Bools, ratio
from cutline.core.coverage import RISKY, SAFE
from cutline.core.estimate import finite, tidy
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.privacy import APART

if TYPE_CHECKING:
    from cutline.result import Evaluation


_SIDES = {RISKY: "risky", SAFE: "safe"}


def priced(model: Model) -> bool:
    """Whether the rows without an outcome have stakes of their own: none blank, not all 0, and not realised cash."""
    valuation, blank = model.tally.valuation, model.tally.at(math.inf).unlabelled[1]
    if model.source.origin.unpriced or (valuation.fn.column and valuation.fn == valuation.tn):
        return False
    return all(blank.total(term) for term in (valuation.fn, valuation.tn) if term.column and term.scale)


def _unseen(model: Model) -> Iterator[UnseenRange]:
    tally, seen = model.tally, model.tally.seen
    for side, ends in (("risky", (seen.high, math.inf)), ("middle", seen.gap), ("safe", (-math.inf, seen.low))):
        if edges := [edge for edge in ends if math.isfinite(edge)]:
            table, cutoffs = tally.at(ends), sorted(tally.cutoff(edges).tolist())
            labelled, blank = (np.diff(passed.rows)[0] for passed in (table.passed, table.unlabelled[1]))
            upper = finite(cutoffs[1]) if side == "middle" else None
            yield UnseenRange(side, finite(cutoffs[0]), tidy(labelled + blank), tidy(labelled), upper)


def stresses(model: Model, choice: Choice) -> tuple[Stress, ...]:
    tally, counts, own = model.tally, choice.table.counts, priced(model)
    if not choice.table.known or math.isfinite(tally.seen.low):
        return ()
    bands = Bands(tally, choice.threshold)
    passing, flagging = (
        passing_stakes(bands.blank, tally, priced=own),
        stakes(bands.blank, tally, flagged=True, priced=own),
    )
    flagging_unseen = math.isfinite(tally.seen.high) and (tally.valuation.tp.scale or tally.valuation.fp.scale)

    def stress(multiple: float) -> Stress:
        rates = bands.rates(multiple)
        events = float((rates * bands.blank.weight)[bands.passed].sum())
        gain = float(passing.at(rates)[bands.passed].sum()) if model.settings.payoff else math.nan
        profit = math.nan if flagging_unseen else choice.honest(PROFIT) + float(flagging.at(rates).sum()) + gain
        own_rate, book_rate = ratio(events, counts.unlabelled_passed), ratio(events + counts.fn, counts.passed)
        return Stress(multiple, float(own_rate), float(book_rate), finite(gain), finite(profit))

    return tuple(map(stress, MULTIPLES))


def _passed(model: Model, policy: str, cutoff: float | None, choice: Choice) -> PassedUnlabelled:
    blank, payoff = choice.table.unlabelled[1], model.settings.payoff
    if payoff and payoff.columns and blank.cases < APART:  # their money would be that of single cases
        return PassedUnlabelled(policy, cutoff, tidy(blank.weight), None, ())
    tipping = tipping_rate(passing_stakes(blank, model.tally, priced=priced(model)))
    return PassedUnlabelled(policy, cutoff, tidy(blank.weight), finite(tipping), stresses(model, choice))


def _limits_unknowable(model: Model) -> bool:
    """Whether a cutoff that cannot be judged meets the limits as far as its rows show.

    For a limit on outcomes it is enough that some other cutoff does.
    """
    if model.search is None or model.search.feasible or not model.tally.seen.selected:
        return False
    counts, limits = model.tally.grid[1].counts, model.settings.bounds
    met = {limit: limit.allows(limit.metric(counts._replace(known=True))) for limit in limits}

    def together(among: Bools, *, needs_outcomes: Collection[bool]) -> bool:
        asked = (met[limit] for limit in limits if limit.metric.needs_outcomes in needs_outcomes)
        return bool(np.all([among, *asked], axis=0).any())

    return together(~counts.known, needs_outcomes=(True, False)) or (
        together(~counts.known, needs_outcomes=[False]) and together(counts.known, needs_outcomes=[True])
    )


def _for_model(model: Model) -> Fields:
    if model.tally.unlabelled is None:
        return {}
    cutoffs = model.settings.cutoff.get(model.name, ())
    policies = [("given", cutoff, choice) for cutoff, choice in zip(cutoffs, model.given, strict=True)]
    if model.search and model.chosen:
        role = "best" if model.search.feasible else "nearest"
        policies.append((role, model.rule_at(model.chosen.threshold).cutoff, model.chosen))
    passed = tuple(_passed(model, *each) for each in policies if each[2].table.unlabelled[1].rows)
    selected = tuple(name for side, name in _SIDES.items() if side in model.tally.seen.selected)
    return {"missing_outcomes": MissingOutcomes(selected, tuple(_unseen(model)), passed, _limits_unknowable(model))}


def _for_table(run: Run) -> Fields:
    tally = run.champion.tally
    return {"unlabelled": tidy(tally.total("rows") - tally.whole.rows)}


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.unlabelled:
        return {}
    restated = ""
    if result.settings.prevalence:
        restated = " They keep their own weight: the prevalence is that of the rows with an outcome."
    return {
        "unlabelled": "Rows without an outcome count in the approval rate, the number flagged and stability, and in "
        f"nothing else.{restated} A range of scores is unseen where "
        "the isotonic share of rows with outcomes is under a fifth, and surely under that elsewhere. A stress gives "
        "those rows a multiple of the isotonic odds of the rows with outcomes that score alike, and the mean stakes of "
        "the rows with outcomes if they lack their own. It is an assumption, not an estimate."
    }


UNLABELLED = Analysis("unlabelled", for_model=_for_model, for_table=_for_table, findings=finding, methods=_methods)

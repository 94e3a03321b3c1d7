"""Each model's unseen ranges, and the stress on the rows without an outcome that its policies pass."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.unlabelled.findings import finding
from cutline.analyses.unlabelled.records import MissingOutcomes, PassedUnlabelled, Stress, UnseenRange
from cutline.analyses.unlabelled.stress import MULTIPLES, Bands, passing_stakes, stakes, tipping_rate
from cutline.core.arrays import ratio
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
    valuation, blank = model.tally.valuation, model.tally.at([math.inf])[0].unlabelled[1]
    if model.source.origin.unpriced or (valuation.fn.column and valuation.fn == valuation.tn):
        return False
    return all(blank.total(term) for term in (valuation.fn, valuation.tn) if term.column and term.scale)


def _unseen(model: Model) -> Iterator[UnseenRange]:
    tally = model.tally
    for side, edge in ((RISKY, tally.seen.high), (SAFE, tally.seen.low)):
        if math.isfinite(edge):
            table = tally.at([edge])[0]
            parts = table.parts
            events, others, blank = (parts[n].rows for n in ((0, 1, 4) if side == RISKY else (2, 3, 5)))
            yield UnseenRange(
                _SIDES[side], finite(tally.cutoff(edge)), tidy(events + others + blank), tidy(events + others)
            )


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
    if payoff and payoff.columns and blank.rows < APART:  # their money would be that of single cases
        return PassedUnlabelled(policy, cutoff, tidy(blank.weight), None, ())
    tipping = tipping_rate(passing_stakes(blank, model.tally, priced=priced(model)))
    return PassedUnlabelled(policy, cutoff, tidy(blank.weight), finite(tipping), stresses(model, choice))


def _limits_unknowable(model: Model) -> bool:
    """A limit on outcomes that no cutoff meets where they are known is missed, whatever the other limits ask."""
    if model.search is None or model.search.feasible or not model.tally.seen.selected:
        return False
    counts, limits = model.tally.grid[1].counts, model.settings.bounds
    on_outcomes, on_decisions = (
        [limit.allows(limit.metric(counts)) for limit in limits if limit.metric.needs_outcomes == needed]
        for needed in (True, False)
    )
    return bool(on_decisions) and all(
        np.all(met, axis=0).any() for met in ([counts.known, *on_outcomes], [~counts.known, *on_decisions])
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
    restated = " They keep their own weight: the prevalence is that of the rows with an outcome."
    return {
        "unlabelled": "Rows without an outcome count in the approval rate, the number flagged and stability, and in "
        f"nothing else.{restated * bool(result.settings.prevalence)} A range at either end of a score is unseen where "
        "the isotonic share of rows with outcomes is under a fifth, and surely under that elsewhere. A stress gives "
        "those rows a multiple of the isotonic odds of the rows with outcomes that score alike, and the mean stakes of "
        "the rows with outcomes if they lack their own. It is an assumption, not an estimate."
    }


UNLABELLED = Analysis("unlabelled", for_model=_for_model, for_table=_for_table, findings=finding, methods=_methods)

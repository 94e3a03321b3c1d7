"""What each band is charged, against what it costs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.counts.real_counts import with_real_counts
from cutline.analyses.pricing import charts
from cutline.analyses.pricing.records import Pricing
from cutline.analyses.pricing.wording import (
    FLOOR,
    the_declined,
    the_losses,
    the_possible_losses,
    the_rule_there,
    the_unit_profit,
)
from cutline.core import formatting
from cutline.render.columns import COUNT, MONEY, PERCENT, SCORE, TEXT
from cutline.render.section import ASSUMED, Concern, Presentation, Remark, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "a lending or instalment payoff",
    band=TEXT,
    unlabelled=COUNT.headed("no outcome"),
    charged_apr=PERCENT.headed("charged"),
    break_even_apr=PERCENT.headed("break-even"),
    profit_per_unit=PERCENT.headed("profit on amount"),
    lent=MONEY,
    declined=PERCENT,
    below_cost=TEXT,
    partial=TEXT,
    rounded=TEXT,
    from_score=SCORE,
    to_score=SCORE,
)
def pricing(result: Evaluation) -> Rows:
    """By grade or band of scores: the observed risk, the rate charged, the break-even rate and the profit."""
    if found := result.pricing:
        for band in found.bands:
            events = None if band.observed.value is None else band.rows * band.observed.value
            row = with_real_counts(result, {"model": found.model, **vars(band), "events": events})
            yield {key: value for key, value in row.items() if key not in ("events", "counted_events")}


@table("a payoff and a decision", per_case=MONEY, per_unit_lent=PERCENT)
def unit_profit(result: Evaluation) -> Rows:
    """The decision's honest profit in all, for each case, and for each unit lent."""
    if result.unit_profit and result.chosen:
        yield {"honest_profit": result.chosen.honest_profit, **vars(result.unit_profit)}


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if (found := result.pricing) is None:
        return
    losses = the_losses(result, found)
    rows = [
        row | {"unlabelled": row["unlabelled"] or None} | ({"concern": Concern(losses)} if row["below_cost"] else {})
        for row in pricing.rows(result)
    ]
    by = result.settings.grade or view.labels[found.model]
    rates = ("band", "rows", "unlabelled", "observed", "charged_apr", "break_even_apr", "profit_per_unit")
    money = ("band", "lent", "profit", "declined")
    grids = [
        *view.grid(pricing, rates, rows=rows, intervals=["break_even_apr"], title=f"Rates by {by}"),
        *view.grid(pricing, money, rows=rows, intervals=["profit"], title=f"Money by {by}", folded=True),
    ]
    possible = the_possible_losses(result, found) if any(band.below_cost for band in found.bands) else ""
    lead = " ".join(filter(None, [losses, the_rule_there(found), possible, the_declined(found)]))
    payoff = result.settings.payoff
    brief = [losses] if payoff and payoff.loan else []
    yield Section("Pricing", lead, view.draw(charts.pricing), grids, " ".join(_notes(result, found)), brief)


def _notes(result: Evaluation, found: Pricing) -> Iterator[str]:
    yield FLOOR
    if not (result.settings.payoff and result.settings.payoff.loan):
        yield "These rates are margins by amount, after costs, for the whole time in which defaults were counted."
    elif result.hindsight:
        yield f"New cases get no rate, since the outcome shows in {formatting.series(result.hindsight)}."
    elif result.models[found.model].risk_curve is None:
        yield "New cases get no rate, since there are too few good or bad loans to calibrate the score."
    if result.holdout:
        yield "The holdout plays no part in these figures. If its loans are the later ones, evaluate them too."
    if any(band.unlabelled and not band.lent for band in found.bands):
        yield "A band without figures has too few outcomes: these rows cannot say at what rate it would pay."
    if any(band.partial for band in found.bands):
        yield "The figures are of the loans that were made. Applicants who were declined may cost more."
    if any(band.rounded for band in found.bands):
        yield "Where one loan could be read from them, money and rates are rounded by about that much."


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    settings = result.settings
    if settings.currency:
        yield Remark(ASSUMED, f"Money is in {settings.currency}.")
    if result.pricing and settings.maturity and settings.payoff and not settings.payoff.loan:
        months = settings.maturity.in_words
        yield Remark(ASSUMED, f"The margin is taken as that of the first {months}, like the defaults.")
    asked_for = settings.currency or (settings.payoff and settings.payoff.loan)
    yield Remark("Profit in proportion", the_unit_profit(result), essential=bool(asked_for))


PRESENTATION = Presentation(
    sections=(_section,), remarks=_remarks, tables=(pricing, unit_profit), charts=(charts.pricing,)
)

"""The sentences on prices."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.pricing.records import PriceBand, Pricing, TypicalLoan
from cutline.core import expression, formatting
from cutline.core.instalments import HIGHEST_RATE
from cutline.core.loan import Loan
from cutline.core.round_numbers import to_digits
from cutline.core.settings import Settings
from cutline.core.words import amount, formula

if TYPE_CHECKING:
    from cutline.result import Evaluation

FLOOR = (
    "A break-even rate is a floor, not a price: it ignores who accepts the offer, and a higher rate may drive away "
    "the better borrowers."
)
_MOST_NAMED = 3
_NEARLY_ALL = 0.9
Ends = tuple[float | None, float | None]


def range_name(low: float | None, high: float | None, every: Sequence[Ends], settings: Settings, model: str) -> str:
    """Edges that the user did not give keep as few digits as leave `every` range's ends well apart."""
    edges = np.unique([end for ends in every for end in ends if end is not None])
    closest = np.diff(edges).min(initial=np.inf)

    def suffice(digits: int) -> bool:
        return all(abs(to_digits(edge, digits) - edge) < closest / 10 for edge in edges)

    digits = 6 if settings.grade_edges else next(filter(suffice, range(3, 6)), 6)
    shown = [to_digits(end, digits) for end in (low, high) if end is not None]
    return formatting.ranges(shown, settings.levels.get(model))[low is not None]


def _are_ranges(pricing: Pricing) -> bool:
    return any(band.from_score is not None or band.to_score is not None for band in pricing.bands)


def the_bands(result: Evaluation, pricing: Pricing, some: Sequence[PriceBand]) -> str:
    """Grades by name, and neighbouring ranges of scores as one."""
    settings = result.settings
    every = [(band.from_score, band.to_score) for band in pricing.bands]
    if not _are_ranges(pricing):
        if some[0].band == "all":
            return "the whole book"
        return f"{settings.grade or result.name_of(pricing.model)} {formatting.series(band.band for band in some)}"
    ascending = pricing.bands[:: -1 if pricing.model in settings.higher_is_safer else 1]
    runs = [list(run) for among, run in groupby(ascending, key=lambda band: band in some) if among]
    names = [range_name(run[0].from_score, run[-1].to_score, every, settings, pricing.model) for run in runs]
    return "the whole book" if names == ["all"] else f"{result.name_of(pricing.model)} {', or '.join(names)}"


def the_losses(result: Evaluation, pricing: Pricing) -> str:
    """The bands that are surely priced below cost, and the money at stake. Failing those, what else is known."""
    priced = [band for band in pricing.bands if band.lent]
    losing = [band for band in priced if band.below_cost]
    if not priced:
        return "No band has enough loans with an outcome to be priced."
    if not losing:
        return the_possible_losses(result, pricing) or _without_losses(result, pricing, priced)
    lost, lent = -sum(float(band.profit) for band in losing), sum(band.lent or 0 for band in losing)
    return (
        f"Surely priced below cost: {the_bands(result, pricing, losing)}, where {amount(result.settings, lent)} was "
        f"lent at a loss of {amount(result.settings, lost)}."
    )


def the_possible_losses(result: Evaluation, pricing: Pricing) -> str:
    """The other bands whose intervals in the table, which do not allow for the number of bands, show a loss."""

    def shows_a_loss(band: PriceBand) -> bool:
        return band.profit.interval[1] < 0 or band.break_even_apr.interval[0] > (band.charged_apr or 0)

    priced = [band for band in pricing.bands if band.lent]
    if not (suspect := [band for band in priced if shows_a_loss(band) and not band.below_cost]):
        return ""
    shows = "Their own intervals show" if len(suspect) > 1 else "Its own interval shows"
    among = f"among {len(priced)} bands " if len(priced) > 1 else ""
    return (
        f"Possibly priced below cost: {the_bands(result, pricing, suspect)}. {shows} a loss, but {among}luck cannot "
        "be ruled out."
    )


def _without_losses(result: Evaluation, pricing: Pricing, priced: Sequence[PriceBand]) -> str:
    """Ranges of scores go unnamed, since noise scatters those that are in doubt."""
    doubtful = [band for band in priced if band.profit.interval[0] <= 0]
    if not doubtful:
        return "Every band with enough outcomes pays at the rates charged."
    said = "No band is surely priced below cost, but"
    if len(doubtful) == len(priced):
        return f"{said} none is shown to pay either."
    said += f" {len(doubtful)} of the {len(priced)} {'is' if len(doubtful) == 1 else 'are'} not shown to pay"
    return f"{said}." if _are_ranges(pricing) else f"{said}: {the_bands(result, pricing, doubtful)}."


def the_rule_there(pricing: Pricing) -> str:
    losing = [band for band in pricing.bands if band.below_cost and band.declined is not None]
    if not losing:
        return ""
    approved = 1 - float(np.average([band.declined or 0 for band in losing], weights=[band.rows for band in losing]))
    if approved < 1e-9:
        return "The recommended rule declines those loans."
    return f"The recommended rule still approves {formatting.percent(approved)} of those loans."


def the_declined(pricing: Pricing) -> str:
    """From what rate the safest of the bands that the rule declines would pay.

    Nothing is said of one that it approves in good part, since the rest need not be like the whole.
    """
    declined = [
        band for band in pricing.bands if band.lent and (band.declined or 0) >= _NEARLY_ALL and not band.partial
    ]

    def pays(band: PriceBand) -> str:
        name, rate = band.band, band.break_even_apr
        if rate.value is None:
            return f"{name} would pay at no rate up to {HIGHEST_RATE:.0%}"
        already = ", as it already does" if band.profit.interval[0] > 0 else ""
        return f"{name} would pay from {formatting.with_span(rate, formatting.percent)}{already}"

    if not declined:
        return ""
    mostly = "" if all(band.declined == 1 for band in declined) else "all but wholly "
    named = "; ".join(map(pays, declined[:_MOST_NAMED]))
    rest = "; the table has the rest" if len(declined) > _MOST_NAMED else ""
    return f"Of the bands that the rule {mostly}declines, {named}{rest}."


def the_loan(result: Evaluation, loan: Loan) -> str:
    """What the assumptions come to in money, so that a wrong one is seen."""
    given = loan.arguments

    def stated(name: str, style: formatting.Style = formatting.percent_tick) -> str:
        value = given[name]
        return style(value) if isinstance(value, float) else formula(expression.write(value))

    terms = [
        f"{stated('prepayment')} a year repaid early",
        f"defaults {stated('default_at')} through the term",
        f"{stated('lgd')} of their balance lost",
        f"funding at {stated('funding')}" if given["funding"] else "no cost of funding",
        *([f"a cost of {stated('cost', formatting.money)} a loan"] if given["cost"] else []),
    ]
    payoff = result.settings.payoff
    if result.pricing:
        good, bad = result.pricing.good_loan, result.pricing.bad_loan
    elif payoff and not payoff.columns:
        good, bad = (TypicalLoan(loan.fixed["amount"], float(cell)) for cell in (payoff.tn, payoff.fn))
    else:
        return f"Instalment loans are valued with {formatting.series(terms)}."
    return (
        f"Over its life the average good loan {_earns(result, good)} and the average bad one {_earns(result, bad)}, "
        f"with {formatting.series(terms)}."
    )


def _earns(result: Evaluation, loan: TypicalLoan) -> str:
    verb = "earns" if loan.earns >= 0 else "loses"
    return f"{verb} {amount(result.settings, abs(loan.earns))} on {formatting.money(loan.amount)}"


def the_unit_profit(result: Evaluation) -> str:
    if (found := result.unit_profit) is None:
        return ""
    said = f"The decision should earn {amount(result.settings, found.per_case.value)} for each case scored"
    if found.per_unit_lent.value is None:
        return f"{said}."
    return f"{said}, and {formatting.with_span(found.per_unit_lent, formatting.percent)} of the amount that it lends."

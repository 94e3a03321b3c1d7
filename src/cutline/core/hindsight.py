"""Stakes that reveal the outcome, as realised cash does. A rule built on them could never be run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core import expression
from cutline.core.arrays import Floats, ratio
from cutline.core.coverage import chance_of_riskier
from cutline.core.rule import NamedColumns, Where
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally
from cutline.core.valuation import Term, value

_ALIKE = 1.2  # a column whose means in the two classes are within this factor is not looked into
SEPARATES = 0.98  # the AUC from which one column does more than any amount known beforehand
_PURE = 0.02  # a class's share in some values, over the other's, below which those values mark out the other
_FEWEST = 5  # with fewer rows in a class, any AUC could be luck
_TILTS = 0.75  # likewise for the ratio of loss to gain, which sound pricing lowers for riskier cases


@dataclass(frozen=True)
class _Column:
    name: str

    def rank(self, risks: NamedColumns, money: NamedColumns, where: Where) -> Any:
        return money[self.name]


@dataclass(frozen=True)
class _Tilt:
    """Rises from -1 to 1 with what an event would lose against what a non-event would gain."""

    on_event: tuple[Term, ...]
    on_other: tuple[Term, ...]

    def rank(self, risks: NamedColumns, money: NamedColumns, where: Where) -> Any:
        saved = [value(terms, money) for terms in (self.on_event, self.on_other)]
        return sum(saved) / (sum(where(each < 0, each * -1.0, each) for each in saved) + 1e-60)


def revealing_columns(source: Source, whole: ClassSums, settings: Settings) -> tuple[str, ...]:
    """The user's columns behind any stakes that are declared to be realised, or that give the outcome away."""
    valuation, payoff = whole.events.valuation, settings.payoff
    if payoff is None or (payoff.break_even is not None and not settings.limits):  # no rule would read the stakes
        return ()
    saved = valuation.saved(True), valuation.saved(False)
    on_event, on_other = ({term.column for term in terms if term.column and term.scale} for terms in saved)
    found = sorted(on_event | on_other)
    if not payoff.is_realised:
        suspect = [name for name in found if 0 < whole.rate < 1 and _differs(whole, name)]
        found = [name for name in suspect if _gives_away(source.derived(_Column(name)))]
        enough = min(whole.events.rows, whole.others.rows) >= _FEWEST
        if suspect and enough and not found and on_event and on_other and on_event != on_other:
            found = suspect if _auc(source.derived(_Tilt(*saved))) >= _TILTS else []
    return tuple(dict.fromkeys(name for term in found for name in expression.columns_in(valuation.columns[term])))


def reveals_outcome(source: Source, whole: ClassSums, column: str) -> bool:
    """Whether one of the valuation's columns, such as the exposure, gives the outcome away."""
    return _differs(whole, column) and _gives_away(source.derived(_Column(column)))


def _differs(whole: ClassSums, column: str) -> bool:
    means = [sums.total(Term(1.0, column)) / sums.weight for sums in (whole.events, whole.others)]
    return means[0] != means[1] and not 1 / _ALIKE < ratio(*means) < _ALIKE


def _gives_away(tally: Tally) -> bool:
    """Whether the column all but separates the classes, or its sign or one value, such as 0, marks out either."""
    tally = tally.labelled
    sizes = np.array([tally.whole.events.rows, tally.whole.others.rows])

    def shares(edges: list[float]) -> Floats:
        found = tally.bins(edges)
        return np.array([found.events.rows, found.others.rows]).T / sizes

    def marks_out(share: Floats, least: float) -> bool:
        """Among very few of the other class, none there could be luck."""
        return bool(
            share.max() >= least and share.min() <= _PURE * share.max() and share.max() * sizes[share.argmin()] >= 7
        )

    thresholds, table = tally.grid
    medians = [thresholds[passed.rows.searchsorted(passed.rows[-1] / 2) - 1] for passed in (table.fn, table.tn)]
    usual = [shares([value, np.nextafter(value, np.inf)])[1] for value in medians]
    shared = [share for share in usual if share @ sizes > 1.5]  # a value that one row has marks out nothing
    return (
        any(marks_out(share, 0.5) for share in (*shares([0.0, np.nextafter(0, 1)]), *shared))
        or any(marks_out(1 - share, 0.1) for share in usual)
        or (sizes.min() >= _FEWEST and abs(_auc(tally) - 0.5) >= SEPARATES - 0.5)
    )


def _auc(tally: Tally) -> float:
    table = tally.labelled.grid[1]
    return chance_of_riskier(table.fn.rows, table.tn.rows)

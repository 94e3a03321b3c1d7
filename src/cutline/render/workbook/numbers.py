"""A spreadsheet's number formats, taken from the way in which the other media write each figure."""

import math
import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from cutline.core.estimate import Estimate, finite
from cutline.core.round_numbers import to_digits
from cutline.render.section import Cell

_WRITTEN = re.compile(r"(?P<lead>[-+<>]?)[0-9,]+(\.(?P<decimals>[0-9]+))?(?P<power>e[-+][0-9]+)?(?P<unit>.*)")
_ABBREVIATIONS = ("k", "M", "B", "T")
_UNITS = {"": "", "%": "%", " points": '%" points"'}
_MOST_DECIMALS = 18
_HAIR = 1e-14
"""A spreadsheet keeps 15 digits."""
_LARGE = 100
"""From this size, a number needs no decimals to line up with those of smaller ones."""


class NumberFormat(NamedTuple):
    decimals: int = 0
    unit: str = ""
    """A key of `_UNITS`."""
    signed: bool = False
    scientific: bool = False
    bound: str = ""
    """What stands for anything beyond it, as <0.001 and >99.999% do."""

    @property
    def code(self) -> str:
        """As a spreadsheet spells it."""
        if self.scientific:
            return "0.00E+00"
        digits = f"#,##0.{'0' * self.decimals}".removesuffix(".") + _UNITS[self.unit]
        if self.bound:
            beyond = float(self.bound[1:].removesuffix(self.unit)) / (100 if self.unit else 1)
            return f'[{self.bound[0]}{beyond:g}]"{self.bound}";{digits}'
        return f"+{digits};-{digits};{digits}" if self.signed else digits

    def sample(self, value: float) -> str:
        """About as long as what a spreadsheet will show."""
        if self.scientific:
            return f"{value:.2E}"
        return f"{100 * value if self.unit else value:+,.{self.decimals}f}{self.unit}"


def number_in(cell: Cell) -> float | None:
    """A cutoff that is a hair under a round number is taken as written, since no format would show it unrounded."""
    value, found = _value_of(cell), _format_of(cell)
    if value and found and _is_rounded_down(cell, found):
        near = to_digits(value, 10)
        if value < near and math.isclose(value, near, rel_tol=_HAIR):
            return _as_written(cell)
    return value


def _as_written(cell: Cell) -> float:
    return float(cell.text.replace(",", ""))


def _value_of(cell: Cell) -> float | None:
    value = cell.value.value if isinstance(cell.value, Estimate) else cell.value
    return None if value is None else finite(float(value))


def formats_of(cells: Sequence[Cell]) -> list[NumberFormat | None]:
    """For figures of one kind, which get at least their usual decimals. None for a cell that must stay text.

    >>> cells = [Cell("100%", value=1), Cell("5.1%", value=0.051), Cell("92.7M", value=92.7e6), Cell("n/a")]
    >>> [each and each.code for each in formats_of(cells)]
    ['#,##0.0%', '#,##0.0%', '#,##0', None]
    """
    own = [_format_of(cell) for cell in cells]
    numeric = [(cell, found) for cell, found in zip(cells, own, strict=True) if found]
    units = {found.unit for _, found in numeric}
    usual = {unit: median_high(found.decimals for _, found in numeric if found.unit == unit) for unit in units}
    are_cutoffs = any(_is_rounded_down(cell, found) for cell, found in numeric)

    def aligned(value: float, found: NumberFormat) -> NumberFormat:
        decimals = found.decimals
        if are_cutoffs:  # one that was shown rounded up would leave out its own rows when typed back
            decimals = next((more for more in range(decimals, _MOST_DECIMALS) if round(value, more) <= value), decimals)
        elif abs(value) < _LARGE:
            decimals = max(decimals, usual[found.unit])
        return found._replace(decimals=decimals)

    return [found and aligned(number_in(cell) or 0, found) for cell, found in zip(cells, own, strict=True)]


def _is_rounded_down(cell: Cell, found: NumberFormat) -> bool:
    plain = found == NumberFormat(found.decimals) and found.decimals > 0
    return plain and round(_value_of(cell) or 0, found.decimals) > _as_written(cell)


def _format_of(cell: Cell) -> NumberFormat | None:
    written = _WRITTEN.fullmatch(cell.text)
    if _value_of(cell) is None or written is None or written["unit"] not in (*_UNITS, *_ABBREVIATIONS):
        return None
    unit, signed, decimals = written["unit"], written["lead"] == "+", len(written["decimals"] or "")
    if unit in _ABBREVIATIONS:
        return NumberFormat(signed=signed)
    if written["power"]:
        return NumberFormat(scientific=True)
    return NumberFormat(decimals, unit, signed, bound=cell.text if written["lead"] in ("<", ">") else "")

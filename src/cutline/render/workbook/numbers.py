"""A spreadsheet's number formats, taken from the way in which the other media write each figure."""

import re
from collections.abc import Sequence
from statistics import median_high
from typing import NamedTuple

from cutline.core.estimate import Estimate, finite
from cutline.render.section import Cell

_WRITTEN = re.compile(r"(?P<lead>[-+<]?)[0-9,]+(\.(?P<decimals>[0-9]+))?(?P<power>e[-+][0-9]+)?(?P<unit>.*)")
_ABBREVIATIONS = ("k", "M", "B", "T")
_UNITS = {"": "", "%": "%", " points": '%" points"'}
_LARGE = 100
"""From this size, a number needs no decimals to line up with those of smaller ones."""


class NumberFormat(NamedTuple):
    decimals: int = 0
    unit: str = ""
    """A key of `_UNITS`."""
    signed: bool = False
    scientific: bool = False
    floor: str = ""
    """What stands for anything smaller, as <0.001 does."""
    in_full: bool = False

    @property
    def code(self) -> str:
        """As a spreadsheet spells it."""
        if self.in_full:
            return "General"
        if self.scientific:
            return "0.00E+00"
        digits = f"#,##0.{'0' * self.decimals}".removesuffix(".") + _UNITS[self.unit]
        if self.floor:
            return f'[{self.floor}]"{self.floor}";{digits}'
        return f"+{digits};-{digits};{digits}" if self.signed else digits

    def sample(self, value: float) -> str:
        """About as long as what a spreadsheet will show."""
        if self.in_full or self.scientific:
            return f"{value:.9g}"
        return f"{100 * value if self.unit else value:+,.{self.decimals}f}{self.unit}"


IN_FULL = NumberFormat(in_full=True)


def number_in(cell: Cell) -> float | None:
    value = cell.value.value if isinstance(cell.value, Estimate) else cell.value
    return None if value is None else finite(float(value))


def formats_of(cells: Sequence[Cell]) -> list[NumberFormat | None]:
    """For figures of one kind, which get at least their usual decimals. None for a cell that must stay text.

    >>> cells = [Cell("100%", value=1), Cell("5.1%", value=0.051), Cell("92.7M", value=92.7e6), Cell("n/a")]
    >>> [each and each.code for each in formats_of(cells)]
    ['#,##0.0%', '#,##0.0%', '#,##0', None]
    """
    own = [_format_of(cell) for cell in cells]
    numeric = [each for each in own if each]
    if any(each.in_full for each in numeric):
        return [each and IN_FULL for each in own]
    usual = {
        unit: median_high(each.decimals for each in numeric if each.unit == unit)
        for unit in {each.unit for each in numeric}
    }

    def aligned(cell: Cell, found: NumberFormat) -> NumberFormat:
        small = abs(number_in(cell) or 0) < _LARGE
        return found._replace(decimals=max(found.decimals, usual[found.unit])) if small else found

    return [found and aligned(cell, found) for cell, found in zip(cells, own, strict=True)]


def _format_of(cell: Cell) -> NumberFormat | None:
    value, written = number_in(cell), _WRITTEN.fullmatch(cell.text)
    if value is None or written is None or written["unit"] not in (*_UNITS, *_ABBREVIATIONS):
        return None
    unit, signed, decimals = written["unit"], written["lead"] == "+", len(written["decimals"] or "")
    if unit in _ABBREVIATIONS:
        return NumberFormat(signed=signed)
    if written["power"]:
        return NumberFormat(scientific=True)
    if written["lead"] == "<" and not unit:
        return NumberFormat(decimals, floor=cell.text)
    # A cutoff is written rounded down. A spreadsheet could round it up, to one that leaves out its own rows.
    if decimals and not unit and round(value, decimals) > float(cell.text.replace(",", "")):
        return IN_FULL
    return NumberFormat(decimals, unit, signed)

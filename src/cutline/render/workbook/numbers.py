"""A spreadsheet's number formats, taken from the way in which the other media write each figure."""

import re
from collections.abc import Sequence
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

    @property
    def code(self) -> str:
        """As a spreadsheet spells it."""
        if self.scientific:
            return "0.00E+00"
        digits = f"#,##0.{'0' * self.decimals}".removesuffix(".") + _UNITS[self.unit]
        if self.floor:
            return f'[{self.floor}]"{self.floor}";{digits}'
        return f"+{digits};-{digits};{digits}" if self.signed else digits

    def sample(self, value: float) -> str:
        """About as long as what a spreadsheet will show."""
        return f"{100 * value if self.unit else value:+,.{self.decimals}f}{self.unit}"


def number_in(cell: Cell) -> float | None:
    value = cell.value.value if isinstance(cell.value, Estimate) else cell.value
    return None if value is None else finite(float(value))


def formats_of(cells: Sequence[Cell]) -> list[NumberFormat | None]:
    """For figures of one kind, which get the same decimals. None for a cell that must stay text.

    >>> [each.code for each in formats_of([Cell("5%", value=0.05), Cell("+0.25%", value=0.0025)])]
    ['+#,##0.00%;-#,##0.00%;#,##0.00%', '+#,##0.00%;-#,##0.00%;#,##0.00%']
    >>> [each and each.code for each in formats_of([Cell("92.7M", value=92.7e6), Cell("n/a")])]
    ['#,##0', None]
    """
    own = [_format_of(cell) for cell in cells]
    decimals: dict[str, int] = {}
    for each in filter(None, own):
        decimals[each.unit] = max(decimals.get(each.unit, 0), each.decimals)
    signed = {each.unit for each in own if each and each.signed}

    def aligned(cell: Cell, found: NumberFormat) -> NumberFormat:
        small = abs(number_in(cell) or 0) < _LARGE
        return found._replace(decimals=decimals[found.unit] if small else found.decimals, signed=found.unit in signed)

    return [found and aligned(cell, found) for cell, found in zip(cells, own, strict=True)]


def _format_of(cell: Cell) -> NumberFormat | None:
    written = _WRITTEN.fullmatch(cell.text)
    if number_in(cell) is None or written is None or written["unit"] not in (*_UNITS, *_ABBREVIATIONS):
        return None
    signed = written["lead"] == "+"
    if written["unit"] in _ABBREVIATIONS:
        return NumberFormat(signed=signed)
    if written["power"]:
        return NumberFormat(scientific=True)
    floor = cell.text if written["lead"] == "<" and not written["unit"] else ""
    return NumberFormat(len(written["decimals"] or ""), written["unit"], signed, floor=floor)

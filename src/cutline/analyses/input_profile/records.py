"""Each input's bins, and what each bin adds to a score."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cutline.core import formatting
from cutline.core.arrays import Ints
from cutline.core.frozen import FrozenMappings
from cutline.core.input_sums import BinSums, Edges, bin_codes
from cutline.core.inputs import InputColumn
from cutline.core.parsing import label_key, looks_numeric, number
from cutline.core.privacy import OTHER_GROUP
from cutline.core.rows import MISSING_GROUP, Grouping

OTHER, MISSING = -2, -1
"""The places of the last two bins of every input."""


@dataclass(frozen=True)
class InputBins:
    """One input in the baseline. After its own bins comes one for any other label, and one for missing values.

    Attributes
    ----------
    edges, labels : tuple or None
        The round numbers at which its bins start or, if it holds labels, the common ones.
    shares : tuple of float
        The weighted share of the rows in each bin.
    effective_rows : float
        How many equal, independent rows would leave those shares as unsure.
    largest_pooled : float
        The share of the most common label that has no bin of its own.
    effect_errors : tuple of float
        The standard error of each bin's effect, as a multiple of a fit's `residual`.
    """

    edges: tuple[float, ...] | None = None
    labels: tuple[str, ...] | None = None
    shares: tuple[float, ...] = ()
    effective_rows: float = 0
    largest_pooled: float = 0
    effect_errors: tuple[float, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        own = formatting.ranges(self.edges) if self.edges is not None else self.labels or ()
        return *own, OTHER_GROUP, MISSING_GROUP

    @property
    def size(self) -> int:
        return 2 + (len(self.labels or ()) if self.edges is None else len(self.edges) + 1)

    def places(self, labels: tuple[str, ...] | None) -> Ints:
        """The bin for each of these labels or, with none, for each range between the edges and then for missing."""
        other, missing = self.size + OTHER, self.size + MISSING
        if labels is None:
            return np.r_[:other, missing]
        keys = [label_key(label) for label in labels]
        if self.edges is None:
            known = {label_key(label): at for at, label in enumerate(self.labels or ())}
            found = [known.get(key, other) for key in keys]
        else:
            found = [_range_of(key, self.edges) if looks_numeric(key) else other for key in keys]
        return np.where(np.array(labels) == MISSING_GROUP, missing, found)

    def summed(self, sums: BinSums) -> BinSums:
        return sums.merged(self.places(sums.labels), self.size)

    def codes(self, column: InputColumn) -> Ints:
        """Each row's bin. The column holds labels, unless there are edges."""
        if isinstance(column, Grouping):
            return self.places(column.labels).take(column.codes)
        return self.places(None).take(bin_codes(column, self.edges or ()))


def _range_of(text: str, edges: Edges) -> int:
    return int(np.searchsorted(edges or (), number(text, "An input"), "right"))


@dataclass(frozen=True)
class InputFit(FrozenMappings):
    """One score, fitted on the bins of all the inputs together.

    Attributes
    ----------
    log_odds : bool
        Whether the score is a probability, and every figure here is in its log-odds.
    mean, spread : float
        The score's mean and standard deviation.
    r_squared : float or None
        The share of its variance that the inputs explain, adjusted for their number. None if there is no fit.
    residual : float
        The standard deviation of the rest.
    effects : mapping of str to tuple
        For each input, what each of its bins adds to the mean. None for a bin of under 10 cases.
    """

    log_odds: bool
    mean: float
    spread: float
    r_squared: float | None
    residual: float
    effects: Mapping[str, tuple[float | None, ...]]


@dataclass(frozen=True)
class InputProfile(FrozenMappings):
    """What `monitor` needs to tell which input moved.

    Attributes
    ----------
    bins : mapping of str to InputBins
        For each input.
    fits : mapping of str to InputFit
        For each model.
    sampled : int or None
        How many rows gave the edges and the effects, if not all. Shares and means always count every row.
    """

    bins: Mapping[str, InputBins]
    fits: Mapping[str, InputFit]
    sampled: int | None = None

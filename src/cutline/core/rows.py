"""Checked columns in memory: what `data` hands to the rest of the package."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.clusters import Clusters, IdKeys, Ids
from cutline.core.frozen import FrozenMappings

MISSING_GROUP = "(missing)"


@dataclass(frozen=True)
class Grouping:
    """Rows sorted into groups. Labels stand in their natural order, with the missing group last."""

    labels: tuple[str, ...]
    codes: Ints
    """For each row, the position of its label."""
    declared: tuple[str, ...] = ()
    """The labels of an ordered categorical, with those that no row has."""


@dataclass(frozen=True)
class LeftOut:
    """The rows that `where` did not pick."""

    rows: int = 0
    undecided: int = 0
    """Those of them on which the condition is neither true nor false, for want of a value."""
    held_out: int | None = field(default=None, metadata={"omit_none": True})
    """The further rows that `holdout_where` set aside."""
    unplaced: int | None = field(default=None, metadata={"omit_none": True})
    """Those on which it is neither true nor false, and which so lie on neither side."""

    def __add__(self, other: "LeftOut") -> "LeftOut":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return LeftOut(*(own if more is None else (own or 0) + more for own, more in pairs))


@dataclass(frozen=True)
class Files(FrozenMappings):
    """How several files made one table: stacked, or joined on an id."""

    count: int
    joined_on: str | None = None
    matched: int | None = None
    """The ids that are on every side of a join."""
    lacking: Mapping[str, int] = field(default_factory=dict)
    """For each side that lacks any, by the name of its file, how many ids only the others have."""


@dataclass(frozen=True)
class Origin(FrozenMappings):
    """What a reader of the result must know about the rows that it rests on."""

    event: str = "1"
    """The outcome's label for the event."""
    other: str | None = None
    """Its label for the non-event."""
    dropped: int = 0
    """Rows left out under `missing="drop"`."""
    unscored: Mapping[str, int] = field(default_factory=dict)
    """For each model, how many of the dropped rows had no score."""
    unpriced: int = 0
    """Rows without an outcome that also lack a value of the payoff. Their terms of it are held as 0."""
    encoding: str | None = field(default=None, metadata={"omit_none": True})
    """The code page that was assumed for a text file, if its labels could read otherwise in another."""
    left_out: LeftOut | None = field(default=None, metadata={"omit_none": True})
    too_young: int | None = field(default=None, metadata={"omit_none": True})
    """Under `maturity`, the rows that have no outcome for their age. Any others without one have no start."""
    clusters: Clusters | None = field(default=None, metadata={"omit_none": True})
    """None if no column was taken for ids."""
    files: Files | None = field(default=None, metadata={"omit_none": True})
    """None unless there were several."""

    @property
    def independent_cases(self) -> float:
        """How many ids there are if they repeat, and otherwise no bound."""
        return self.clusters.ids if self.clusters and self.clusters.repeat else float("inf")


@dataclass(frozen=True)
class Rows:
    """Columns of one length, all finite, under the names that the settings give them.

    Rows with a count or a weight of 0 are absent. Arrays may be the user's own, so nothing writes to them.
    """

    event: Bools
    scores: Mapping[str, Floats]
    """Contiguous float64, or float32 where they came as float32."""
    money: Mapping[str, Floats] = field(default_factory=dict)
    """The float64 column for each entry of `Valuation.columns`."""
    loan: Mapping[str, Floats] = field(default_factory=dict)
    """Under an instalment payoff, its arguments that vary. They need not be finite on a row without an outcome."""
    count: Floats | None = None
    weight: Floats | None = None
    by: Mapping[str, Grouping] = field(default_factory=dict)
    inputs: Mapping[str, Floats | Grouping] = field(default_factory=dict)
    """Unlike the other columns, their numbers may be NaN or infinite."""
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    """Any contributions and, with them, the payoff's own columns, which a row without an outcome may lack."""
    cutoff_by: Grouping | None = None
    queued: Grouping | None = None
    """The days or weeks of a capacity."""
    grade: Grouping | None = None
    period: Grouping | None = None
    """Labelled like 2024, 2024-Q3 or 2024-07."""
    ages: tuple[Ints, Ints] | None = None
    """Under `maturity`, as `Maturity.ages` gives them."""
    ids: Ids | None = None
    id_keys: Callable[[], Mapping[str, IdKeys]] | None = None
    """Lists the ids in each column that may hold some, whether or not they repeat."""
    origin: Origin = field(default_factory=Origin)
    unlabelled: Bools | None = None
    """The rows that have no outcome, if any. Their `event` is False."""
    refuse_blanks: Callable[[], None] | None = None
    """Raises the refusal of blank outcomes, if they are accepted only where they lie on the risky side."""

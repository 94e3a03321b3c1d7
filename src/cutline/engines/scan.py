"""Checked rows that stay on their engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw

from cutline.core.buckets import Buckets
from cutline.core.direction import ScoreDirection
from cutline.core.row_values import COUNT, WEIGHT
from cutline.core.rows import Origin
from cutline.core.rule import NamedColumns
from cutline.data import faults
from cutline.engines.checksums import Checksum
from cutline.engines.engine import Engine, Frame, Step
from cutline.engines.summaries import Label


@dataclass(frozen=True)
class Scan:
    """An engine's counterpart of `Rows`."""

    engine: Engine
    frame: Frame
    """The table's own columns, of those that are used."""
    shape: Step
    """From `frame` to the rows that count, with `event` (0, 1 or `UNLABELLED`), `risks` and `row_values` added."""
    risks: Mapping[str, str]
    row_values: Mapping[str, str]
    directions: Mapping[str, ScoreDirection]
    spans: Mapping[str, tuple[float, float]]
    """Each model's lowest risk and highest."""
    labels: Mapping[str, Label]
    origin: Origin
    checksums: Mapping[str, Sequence[Checksum]]
    spare_ids: Sequence[Label] = ()
    """The columns that are plainly named as ids, if none was named."""
    with_replicate: Step | None = None
    """Adds each row's replicate group to `rows`, as `replicate`. None unless ids repeat."""
    classes: int = 2
    """How many values `event` can take."""
    refuse_blanks: Callable[[], None] | None = None
    """As in `Rows`."""
    floors: Mapping[Any, str] = field(default_factory=dict)
    """The columns of `rows` that hold the floors of some queues."""
    loan: Mapping[str, nw.Expr] = field(default_factory=dict)
    """As in `Rows`, worked out from `rows`."""

    def multiplier(self, key: str) -> nw.Expr:
        """Each row's `COUNT` or `WEIGHT`, which is 1 in a table without them."""
        return nw.col(self.row_values[key]) if key in self.row_values else nw.lit(1.0)

    def check_unchanged(self, model: str, parts: Sequence[Buckets]) -> None:
        """Refuse buckets of all the rows, in one part or several, that do not hold what the first pass saw."""
        if any(checksum.broken_by(parts) for checksum in self.checksums[model]):
            raise faults.changed()

    @property
    def rows(self) -> Frame:
        return self.shape(self.frame)

    @property
    def rows_with_replicate(self) -> Frame:
        """With `replicate` too, if ids repeat."""
        return self.with_replicate(self.rows) if self.with_replicate else self.rows

    @property
    def money(self) -> dict[str, str]:
        """Those of the `row_values` that the payoff reads."""
        return {key: column for key, column in self.row_values.items() if key not in (COUNT, WEIGHT)}

    @property
    def rule_columns(self) -> tuple[NamedColumns, NamedColumns]:
        """The risks and the other values, as rules read them."""
        risks = {model: nw.col(column) for model, column in self.risks.items()}
        return risks, {key: nw.col(column) for key, column in (*self.row_values.items(), *self.floors.items())}

"""From whatever the user gave to a source of tallies."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from numpy.typing import ArrayLike

from cutline.core.cases import Cases
from cutline.core.progress import doing
from cutline.core.rows import Rows
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.data import check_codes, opened

Outcome = Literal["required", "optional"]


@contextmanager
def source_of(
    data: object,
    settings: Settings,
    arrays: Mapping[str, ArrayLike],
    outcome: Outcome = "required",
    marked: Mapping[str, Sequence[float]] | None = None,
) -> Iterator[Source]:
    """The rows, in memory or on an engine. Tallies are exact at the settings' cutoffs and at the `marked` scores."""
    doing("Reading the rows")
    with opened(data, settings, arrays, outcome) as rows:
        if isinstance(rows, Rows):
            source: Source = Cases.of(rows, settings)
        else:
            from cutline.stages.refining import refined

            source = refined(rows, settings, marked or {})
        del rows  # it may hold copies that the source does not need
        check_codes(source, settings)
        yield source


def in_memory(data: object, settings: Settings, arrays: Mapping[str, ArrayLike]) -> Cases:
    doing("Reading the rows")
    with opened(data, settings, arrays, streaming=False) as rows:
        assert isinstance(rows, Rows)
        cases = Cases.of(rows, settings)
    check_codes(cases, settings)
    return cases

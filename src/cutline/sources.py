"""From whatever the user gave to a source of tallies."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from cutline.core.cases import Cases
from cutline.core.coverage import RISKY
from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.core.progress import doing
from cutline.core.rows import Files, Rows
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.data import check_codes, frames, runtime
from cutline.data.loading import load
from cutline.data.maturity import check_declined

if TYPE_CHECKING:
    from cutline.engines.scan import Scan

Outcome = Literal["required", "optional"]


@contextmanager
def source_of(
    data: object,
    settings: Settings,
    arrays: Mapping[str, ArrayLike],
    outcome: Outcome = "required",
    marked: Mapping[str, Sequence[float]] | None = None,
    *,
    any_blanks: bool = False,
    inspect: Callable[["Rows | Scan"], None] | None = None,
) -> Iterator[Source]:
    """The rows, in memory or on an engine. Tallies are exact at the settings' cutoffs and at the `marked` scores.

    With `any_blanks`, rows without an outcome are accepted wherever they lie. `inspect` is shown the checked rows.
    """
    doing("Reading the rows")
    with opened(data, settings, arrays, outcome) as rows:
        if isinstance(rows, Rows):
            source: Source = Cases.of(rows, settings)
        else:
            from cutline.engines.refining import refined

            source = refined(rows, settings, marked or {})
        if inspect:
            inspect(rows)
        refuse_blanks = None if any_blanks else rows.refuse_blanks
        del rows  # it may hold copies that the source does not need
        _check_scores(source, settings, refuse_blanks)
        yield source


def _check_scores(source: Source, settings: Settings, refuse_blanks: Callable[[], None] | None) -> None:
    """The checks that need the tallies."""
    check_codes(source, settings)
    for model in settings.score if settings.maturity else ():
        check_declined(source.tally(model), model, settings)
    if settings.capacity and source.tally(settings.score[0]).unlabelled:
        raise InputError(
            f"Some rows have no outcome. They would take places under the limit {settings.capacity}, and what those "
            "places earn cannot be known. Pick the periods whose outcomes are all known with where, or limit a "
            "share, as in flag_rate<=2%."
        )
    if refuse_blanks and not any(source.tally(model).coverage.lean == RISKY for model in settings.score):
        refuse_blanks()


def in_memory(data: object, settings: Settings, arrays: Mapping[str, ArrayLike]) -> Cases:
    doing("Reading the rows")
    with opened(data, settings, arrays, streaming=False) as rows:
        assert isinstance(rows, Rows)
        cases = Cases.of(rows, settings)
    _check_scores(cases, settings, rows.refuse_blanks)
    return cases


@contextmanager
def opened(
    data: object,
    settings: Settings,
    arrays: Mapping[str, ArrayLike],
    outcome: Outcome = "required",
    *,
    streaming: bool = True,
) -> Iterator["Rows | Scan"]:
    """As `load`, which see, but `data` may also be a folder, a list of paths or an engine's table.

    With `streaming`, such a table stays on its engine, and so do files too large for memory. Any temporary
    files last until the context ends.
    """
    with ExitStack() as stack:
        engine, files, optional = None, None, outcome == "optional"
        paths: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
        if paths and all(isinstance(path, str | os.PathLike) for path in paths):
            from cutline.data.collection import as_one_table
            from cutline.data.spill import Parts

            table = as_one_table(paths, settings, frozenset(arrays), optional, streaming and not arrays)
            data, files = stack.enter_context(table)
            if isinstance(data, Parts):
                from cutline.engines.backends import Polars
                from cutline.engines.engine import Engine

                engine = Engine(Polars(), data.scan, data.place, data.encoding, data.left_out)
        elif streaming and (name := frames.engine_of(data)):
            from cutline.engines.backends import BACKENDS
            from cutline.engines.engine import Engine

            runtime.need_threads()
            if arrays:
                raise InputError(
                    f"An array, such as {quoted(next(iter(arrays)))}, cannot be paired with the rows of a {name} "
                    "table. Make it a column of the table, and give its name."
                )
            engine = Engine(BACKENDS[name], data)
        if engine is None:
            yield _from_files(load(data, settings, arrays, outcome), files)
        else:
            from cutline.engines.validation import validate

            yield _from_files(validate(engine, settings, optional=optional), files)


def _from_files(rows: "Rows | Scan", files: Files | None) -> "Rows | Scan":
    return replace(rows, origin=replace(rows.origin, files=files))

"""From whatever the user has to checked rows, in memory or on an engine."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from cutline.core.errors import InputError
from cutline.core.rows import Rows
from cutline.core.settings import Settings
from cutline.core.spelling import quoted
from cutline.data import frames, runtime
from cutline.data.loading import load

if TYPE_CHECKING:
    from cutline.data.engines.survey import Scan


@contextmanager
def opened(
    data: object,
    settings: Settings,
    arrays: Mapping[str, ArrayLike],
    outcome: Literal["required", "optional"] = "required",
    *,
    streaming: bool = True,
) -> Iterator["Rows | Scan"]:
    """As `load`, which see, but `data` may also be a folder, a list of paths or an engine's table.

    With `streaming`, such a table stays on its engine, and so do files too large for memory. Any temporary
    files last until the context ends.
    """
    with ExitStack() as stack:
        engine, optional = None, outcome == "optional"
        paths: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
        if paths and all(isinstance(path, str | os.PathLike) for path in paths):
            from cutline.data.collection import as_one_table

            data, engine = stack.enter_context(
                as_one_table(paths, settings, frozenset(arrays), optional, streaming and not arrays)
            )
        elif streaming and (name := frames.engine_of(data)):
            from cutline.data.engines.backends import BACKENDS
            from cutline.data.engines.engine import Engine

            runtime.need_threads()
            if arrays:
                raise InputError(
                    f"An array, such as {quoted(next(iter(arrays)))}, cannot be paired with the rows of a {name} "
                    "table. Make it a column of the table, and give its name."
                )
            engine = Engine(BACKENDS[name], data)
        if engine is None:
            yield load(data, settings, arrays, outcome)
        else:
            from cutline.data.engines.survey import survey

            yield survey(engine, settings, optional=optional)

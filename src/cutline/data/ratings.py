"""A column of ratings as the positions of its levels, and the levels that an ordered categorical declares."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.parsing import looks_numeric, quoted
from cutline.core.rating import Rating
from cutline.core.settings import Settings
from cutline.data import frames
from cutline.data.column import Column, Request
from cutline.data.distinct import distinct, label
from cutline.data.header import paths_of
from cutline.data.numbers import tally
from cutline.data.spellings import Spellings


def read_rating(column: Column, rating: Rating) -> Floats:
    """Each row's position among the levels, or NaN if it has no rating. Any other label is refused."""
    coded, spellings = distinct(column), Spellings([*rating.levels, *rating.unrated])
    known = rating.positions | dict.fromkeys(rating.unrated, np.nan)
    names = [spellings.name_of(value) for value in coded.values]
    strange = [at for at, name in enumerate(names) if name not in known and label(coded.values[at]) is not None]
    if strange and (rows := np.isin(coded.codes, strange)).any():
        title, count, place = tally(column, rows)
        first = quoted(names[coded.codes[rows.argmax()]])
        others = f", the first of {count:,} rows with no known level" if count > 1 else ""
        raise InputError(
            f"{title} has {first} at {place}{others}. Its levels are {rating.listed}. If that is a level too, evaluate "
            f"with it among levels (--levels). If it means that there is no rating, set no_score={first} (--no-score)."
        )
    return np.array([known.get(name, np.nan) for name in names]).take(coded.codes)


def with_declared_levels(data: object, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as given, and the levels of each score that has none but is an ordered categorical of words.

    Such a categorical rises with risk, unless `higher_is_safer` names it.
    """
    settings, arrays = Settings.read({key: given[key] for key in ("score", "levels") if key in given})
    found = _declared(data, [name for name in settings.score if name not in settings.levels], arrays)
    if not found:
        return dict(given)
    safer = Settings.read({key: given[key] for key in ("score", "higher_is_safer") if key in given})[0].higher_is_safer
    levels = {name: order[::-1] if name in safer else order for name, order in found.items()}
    still_safer = [name for name in safer if name not in found]
    return {**given, "levels": {**settings.levels, **levels}, "higher_is_safer": still_safer}


def _declared(data: object, names: list[str], arrays: Mapping[str, ArrayLike]) -> dict[str, list[str]]:
    columns = {name: arrays[name] for name in names if name in arrays}
    if absent := [name for name in names if name not in arrays]:
        columns |= _typed_columns(data, absent)
    orders = {name: list(filter(None, map(label, frames.declared_order(column)))) for name, column in columns.items()}
    return {name: order for name, order in orders.items() if not all(map(looks_numeric, order))}


def _typed_columns(data: object, names: list[str]) -> dict[str, Any]:
    """The named columns or, where the rows are not at hand, something that has just their type."""
    if paths := paths_of(data):
        from cutline.data import files
        from cutline.data.partitions import files_of

        first = os.path.expanduser(files_of(paths)[0].path)
        data = files.columnar_types(first, names) if os.path.isfile(first) else {}
    elif engine := frames.engine_of(data):
        data = _enums(engine, data)
    return frames.pick({} if data is None else data, Request(tuple(names)))[1]


def _enums(engine: str, table: Any) -> dict[str, Any]:
    """Polars' type for each ordered categorical of an engine's table. Spark has none."""
    import polars as pl

    if engine == "DuckDB":
        types = zip(table.columns, table.types, strict=True)
        return {name: pl.Enum(dict(own.children)["values"]) for name, own in types if own.id == "enum"}
    return dict(table.collect_schema()) if engine == "Polars" else {}

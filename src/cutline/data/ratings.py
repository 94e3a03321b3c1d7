"""A column of ratings as the positions of its levels, and the levels that an ordered categorical declares."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core import setting_readers
from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.parsing import fold, looks_numeric, quoted
from cutline.core.rating import Rating
from cutline.core.settings import Settings
from cutline.data import frames
from cutline.data.column import Column, Request
from cutline.data.distinct import distinct, label
from cutline.data.header import paths_of
from cutline.data.spellings import Spellings


def read_rating(column: Column, rating: Rating) -> Floats:
    """Each row's position among the levels, or NaN if it has no rating. Any other label is refused."""
    coded, spellings = distinct(column), Spellings([*rating.levels, *rating.unrated])
    known = rating.positions | dict.fromkeys(rating.unrated, np.nan)
    names = [spellings.name_of(value) for value in coded.values]
    strange = [at for at, name in enumerate(names) if name not in known and label(coded.values[at]) is not None]
    if strange and (rows := np.isin(coded.codes, strange)).any():
        title, count, place = column.faulty(rows)
        first = quoted(names[coded.codes[rows.argmax()]])
        others = f", the first of {count:,} rows with no known level" if count > 1 else ""
        cure = (
            "If that is a level too, evaluate with it among levels (--levels). If it means that there is no rating, "
            f"set no_score={first} (--no-score)."
        )
        if rows.all() and looks_numeric(names[coded.codes[0]]):
            cure = "If this score is a number, name each rating with its levels, as in --levels SCORE=Low,Medium,High."
        raise InputError(f"{title} has {first} at {place}{others}. Its levels are {rating.listed}. {cure}")
    return np.array([known.get(name, np.nan) for name in names]).take(coded.codes)


def with_declared_levels(data: object, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as given, and the levels of each score that has none but is an ordered categorical of words.

    Such a categorical rises with risk, unless `higher_is_safer` names it.
    """
    settings, arrays = _read(given, "score", "levels")
    found = _declared(data, [name for name in settings.score if name not in settings.levels], arrays)
    if not found:
        return dict(given)
    safer = _read(given, "score", "higher_is_safer")[0].higher_is_safer
    unrated = setting_readers.unrated(given.get("no_score") or (), settings.score, found)
    levels = dict(settings.levels)
    for name, order in found.items():
        rated = tuple(level for level in order if fold(level) not in map(fold, unrated.get(name, ())))
        levels[name] = rated[::-1] if name in safer else rated
    return {**given, "levels": levels, "higher_is_safer": [name for name in safer if name not in found]}


def _read(given: Mapping[str, Any], *keys: str) -> tuple[Settings, dict[str, ArrayLike]]:
    return Settings.read({key: given[key] for key in keys if key in given})


def _declared(data: object, names: list[str], arrays: Mapping[str, ArrayLike]) -> dict[str, tuple[str, ...]]:
    """Of several files, the first that orders a column gives its levels."""
    tables: list[Mapping[str, Any]] = [{name: arrays[name] for name in names if name in arrays}]
    if absent := [name for name in names if name not in arrays]:
        tables += (frames.pick(table, Request(tuple(absent)))[1] for table in _typed_tables(data, absent))
    found: dict[str, tuple[str, ...]] = {}
    for name, column in (item for table in tables for item in table.items()):
        order = tuple(filter(None, map(label, frames.declared_order(column))))
        if all(looks_numeric(level.replace(",", ".")) for level in order):
            continue
        first = found.setdefault(name, order)
        if [level for level in order if level in first] != [level for level in first if level in order]:
            raise InputError(
                f"The files order the categories of {quoted(name)} differently. List them, the safest first, with "
                "levels (--levels)."
            )
    return found


def _typed_tables(data: object, names: list[str]) -> list[Any]:
    """The table or, where its rows are not at hand, the types of its columns. A folder's first file stands for it."""
    if paths := paths_of(data):
        from cutline.data import files
        from cutline.data.partitions import files_of

        firsts = (os.path.expanduser(files_of([path])[0].path) for path in paths)
        return [files.columnar_types(first, names) for first in firsts if os.path.isfile(first)]
    if engine := frames.engine_of(data):
        return [_enums(engine, data)]
    return [] if data is None else [data]


def _enums(engine: str, table: Any) -> dict[str, Any]:
    """Polars' type for each ordered categorical of an engine's table. Spark has none."""
    import polars as pl

    if engine == "DuckDB":
        types = zip(table.columns, table.types, strict=True)
        return {name: pl.Enum(dict(own.children)["values"]) for name, own in types if own.id == "enum"}
    return dict(table.collect_schema()) if engine == "Polars" else {}

"""Tables and arrays in memory: the one place that tells pandas, Polars, Arrow and NumPy apart."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.data import faults, runtime
from cutline.data.column import Cells, Coded, Column, Request, Table
from cutline.data.names import locate

if TYPE_CHECKING:
    import polars as pl

_ENGINES = {
    ("polars", "LazyFrame"): "Polars",
    ("duckdb", "DuckDBPyRelation"): "DuckDB",
    ("pyspark", "DataFrame"): "Spark",
}


def library(thing: object) -> str:
    """The dataframe library that an object belongs to, found without importing any."""
    homes = (kind.__module__.partition(".")[0] for kind in type(thing).__mro__)
    return next((home for home in homes if home in ("pandas", "polars", "pyarrow")), "")


def engine_of(thing: object) -> str | None:
    """The engine whose table this is, found without importing any."""
    kinds = {(kind.__module__.partition(".")[0].lstrip("_"), kind.__name__) for kind in type(thing).__mro__}
    return next((engine for kind, engine in _ENGINES.items() if kind in kinds), None)


def pick(frame: Any, request: Request) -> tuple[list[str], dict[str, Any]]:
    """A table's header, and the requested columns as its own library holds them."""
    names, column = _parts(frame)
    header = [str(name) for name in names]

    def identical(positions: list[int]) -> bool:
        first, *others = map(column, positions)
        return not isinstance(frame, Mapping) and all(map(first.equals, others))

    found = locate(request.with_ids(header).names, header, identical=identical)
    return header, {name: column(i) for name, i in found.items()}


def all_columns(frame: Any) -> tuple[list[str], list[Any]]:
    """A table's header, and every column as its own library holds it."""
    names, column = _parts(frame)
    header = [str(name) for name in names]
    return header, [column(place) for place in range(len(header))]


def columns_of(found: Mapping[str, Any], needed: Collection[str], ids: Collection[str]) -> dict[str, Column]:
    """Each array-like as a column. One that is not `needed`, and only might hold ids, is left out if it is none."""
    columns = {}
    for name, values in found.items():
        with nullcontext() if name in needed else suppress(InputError):
            columns[name] = column_of(values if name in needed and name not in ids else _as_ids(values), name)
    return columns


def _as_ids(values: Any) -> Any:
    """Ids as text, where they are bytes or have more digits than the floats that `column_of` would make of them."""
    if library(values) == "pandas" and values.ndim == 1 and values.dtype.kind in "iu" and values.isna().any():
        return values.astype("string") if (values.abs() >= 2**53).any() else values
    if library(values) not in ("polars", "pyarrow") or getattr(values, "shape", ())[1:]:
        return values
    import polars as pl

    series = pl.Series(values)
    if series.dtype == pl.Binary:
        return series.bin.encode("hex")
    rounded = series.dtype in (pl.Decimal, pl.Int128) or (series.dtype.is_integer() and series.has_nulls())
    return series.cast(pl.String) if rounded and (series.cast(pl.Float64).abs() >= 2**53).any() else values


def _parts(frame: Any) -> tuple[Iterable[object], Callable[[int], Any]]:
    """A table's column names, and a way to get a column by its position."""
    if isinstance(frame, Mapping):
        return frame, list(frame.values()).__getitem__
    if library(frame) == "pandas" and frame.ndim == 2:
        return frame.columns, lambda i: frame.iloc[:, i]
    if library(frame) == "polars" and hasattr(frame, "to_series"):
        return frame.columns, frame.to_series
    if library(frame) == "pyarrow" and hasattr(frame, "column_names"):
        return frame.column_names, frame.column
    if engine := engine_of(frame):
        raise InputError(
            f"This needs the rows in memory, but they are on an engine ({engine}). Collect the table, or a random "
            "sample of it, as a pandas, Polars or Arrow table."
        )
    raise InputError(
        f"Cannot read a table from the {type(frame).__name__} given. Pass a file's path, a pandas or Polars "
        "DataFrame, an Arrow table or a dict of columns; pass arrays as outcome= and score=."
    )


def table_of(frame: Any, request: Request) -> Table:
    header, found = pick(frame, request)
    return Table(header, {name: column_of(values, name) for name, values in found.items()})


def append(frame: Any, added: Mapping[str, Floats | Coded]) -> Any:
    """A table of the same kind with more columns: numbers in which NaN is missing, or text."""
    if library(frame) == "polars":
        return frame.with_columns(as_series(values).alias(name) for name, values in added.items())
    if library(frame) == "pyarrow":
        import pyarrow

        for name, values in added.items():
            if isinstance(values, Coded):
                frame = frame.append_column(name, pyarrow.array(values.values, pyarrow.string()).take(values.codes))
            else:
                frame = frame.append_column(name, pyarrow.array(values, mask=np.isnan(values)))
        return frame
    arrays = {name: as_array(values) for name, values in added.items()}
    return frame.assign(**arrays) if library(frame) == "pandas" else {**frame, **arrays}


def as_array(values: Floats | Coded) -> NDArray[Any]:
    return np.array(values.values, object).take(values.codes) if isinstance(values, Coded) else values


def as_series(values: Floats | Coded) -> "pl.Series":
    import polars as pl

    if isinstance(values, Coded):
        return pl.Series(values.values, dtype=pl.String).gather(values.codes)
    return pl.Series(values, nan_to_null=True)


def check_indexes(arrays: Mapping[str, Any]) -> None:
    """Refuse pandas objects that would pair differently by label than by position."""
    indexes = [(n, a.index) for n, a in arrays.items() if library(a) == "pandas" and hasattr(a, "iloc")]
    for name, index in indexes[1:]:
        if len(index) == len(indexes[0][1]) and not index.equals(indexes[0][1]):
            raise InputError(
                f"{indexes[0][0]!r} and {name!r} have different pandas indexes, so their rows may not "
                "belong together. Align them with .reindex(), or pair them by position with .to_numpy()."
            )


def column_of(values: Any, name: str) -> Column:
    """Any array-like as a column, without a copy where its library allows."""
    converters: dict[str, Callable[[Any], Cells]] = {
        "pandas": _from_pandas,
        "polars": partial(_from_polars, name),
        "pyarrow": partial(_from_arrow, name),
    }
    convert = converters.get(library(values))
    beyond_rows = getattr(values, "shape", ())[1:]
    if convert and beyond_rows == (1,):
        return column_of(_parts(values)[1](0), name)
    try:
        cells = convert(values) if convert and not beyond_rows else _from_numpy(values)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise faults.not_a_column(name) from error
    if isinstance(cells, np.ndarray) and cells.ndim != 1:
        hint = " Pass the event's column, such as [:, 1] of predict_proba." if cells.shape[1:] == (2,) else ""
        found = f"has shape {cells.shape}" if cells.ndim else f"is a single {type(values).__name__}"
        raise InputError(f"{name!r} must be one column of values, but {found}.{hint}")
    return Column(cells, name)


def declared_order(column: Any) -> list[Any]:
    """The labels of an ordered categorical, given it or Polars' type for it. Nothing for any other column."""
    dtype = getattr(column, "type", None) if library(column) == "pyarrow" else getattr(column, "dtype", column)
    if type(dtype).__name__ == "Enum":
        return list(getattr(dtype, "categories", ()))
    cells = column_of(column, "").cells if getattr(dtype, "ordered", False) else None
    return cells.values if isinstance(cells, Coded) else []


def _from_numpy(values: Any) -> Cells:
    array = np.asarray(values)
    if isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        numeric = array.dtype.kind in "iuf"
        array = np.where(values.mask, np.nan if numeric else None, array)  # type: ignore[attr-defined,arg-type]
    return array[:, 0] if array.shape[1:] == (1,) else array


def _from_pandas(series: Any) -> Cells:
    kind = series.dtype.kind
    if series.dtype.name == "category":
        held = getattr(series, "array", series)
        values = [*held.categories.tolist(), None]
        codes = np.where(held.codes < 0, np.intp(len(values) - 1), held.codes)
        return Coded(values, codes, categorical=True, ordered=held.ordered)
    if isinstance(series.dtype, np.dtype) and kind != "O":
        return np.asarray(series)
    if kind in "iuf":
        own = getattr(series.dtype, "numpy_dtype", float)
        if kind == "f" or series.isna().any():
            return series.to_numpy(own if kind == "f" else float, na_value=np.nan)
        return series.to_numpy(own)
    if kind == "M" and getattr(series.dtype, "tz", None):
        return np.asarray(getattr(series, "dt", series).tz_localize(None))
    codes, values = series.factorize(use_na_sentinel=False)
    return Coded(values.tolist(), codes)


def _from_arrow(name: str, array: Any) -> Cells:
    import polars as pl

    if getattr(array.type, "ordered", False):
        whole = array.combine_chunks() if hasattr(array, "chunks") else array
        values = [*whole.dictionary.to_pylist(), None]
        codes = whole.indices.cast("int64").fill_null(len(values) - 1)
        return Coded(values, codes.to_numpy(), categorical=True, ordered=True)
    with runtime.any_time_zone():
        return _from_polars(name, pl.Series(array))


def _from_polars(name: str, series: Any) -> Cells:
    import polars as pl

    from cutline.data import times

    if not (series.dtype.is_numeric() or (series.dtype == pl.Boolean and not series.has_nulls())):
        runtime.need_threads()
    if (plain := times.readable(name, pl.first(), series.dtype)) is not None:
        series = series.to_frame().select(plain).to_series()
    series, dtype = series.alias(""), series.dtype  # Polars would take a name such as ^a$ for a pattern
    if dtype.is_nested() or dtype in (pl.Binary, pl.Time, pl.Duration):
        raise TypeError(dtype)
    if dtype == pl.Enum:
        values = [*dtype.categories, None]
        codes = series.to_physical().cast(pl.Int64).fill_null(len(values) - 1)
        return Coded(values, codes.to_numpy(), categorical=True, ordered=True)
    if dtype == pl.Boolean and series.has_nulls():
        return Coded([False, True, None], series.cast(pl.UInt8).fill_null(2).to_numpy())
    if dtype in (pl.String, pl.Categorical, pl.Null):
        return series.cast(pl.String)
    if dtype in (pl.Decimal, pl.Int128):
        series = series.cast(pl.String).cast(pl.Float64)  # through text, to get the nearest double
    elif dtype == pl.Datetime:
        series = series.dt.date()  # by the clock of its own time zone
    return series.to_numpy()

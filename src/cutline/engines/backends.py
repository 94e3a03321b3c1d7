"""The few things that Narwhals cannot say, for each engine. Queries refer to no column by the user's name."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import polars as pl

from cutline.data import faults

Lookups = Mapping[str, tuple[pl.Series, str]]
"""For each new column: some values, and the column that holds each row's position among them."""


class Backend(ABC):
    """Each method takes and gives the engine's own kind of table."""

    name: ClassVar[str]
    options: ClassVar[Mapping[str, Any]] = {}
    """For running a query."""
    takes_guides: ClassVar[bool] = True
    """Whether a query can afford the longer arrays of a guided search."""
    in_process: ClassVar[bool] = False
    """Whether its rows pass through this process anyway. Any other engine is refined by sums alone."""

    def header(self, table: Any) -> list[str]:
        return list(table.columns)

    @abstractmethod
    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        """The columns at these positions, under these names."""

    @abstractmethod
    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        """All the columns, under these names."""

    def bytewise(self, table: Any) -> Any:
        """The picked table with text that is compared byte by byte, whatever collation it had."""
        return table

    @abstractmethod
    def look_up(self, table: Any, lookups: Lookups) -> Any:
        """The table with more columns, each read from an array in constant time."""

    def join_values(self, table: Any, name: str, values: pl.Series, at: str, plain: Any) -> Any:
        """As `look_up` for one long array and positions that all lie in it. The rows may come in any order.

        `plain` is the table before any such step.
        """
        return self.look_up(table, {name: (values, at)})

    @abstractmethod
    def numbered(self, table: Any, name: str) -> Any:
        """The table with a column that rises from each row to the next."""

    @abstractmethod
    def hashed(self, table: Any, columns: Sequence[str]) -> Any:
        """The table with `hash`, a whole number from 0 to 2⁵² that depends on these columns alone."""


class Polars(Backend):
    name = "Polars"
    options: ClassVar = {"engine": "streaming"}
    in_process = True

    def header(self, table: Any) -> list[str]:
        return table.collect_schema().names()

    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        return table.select(**{name: pl.nth(at) for name, at in positions.items()})

    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        return table.select(pl.nth(at).alias(name) for at, name in enumerate(names))

    def look_up(self, table: Any, lookups: Lookups) -> Any:
        return table.with_columns(
            pl.col(at).map_batches(values.gather, values.dtype, is_elementwise=True).alias(name)
            for name, (values, at) in lookups.items()
        )

    def numbered(self, table: Any, name: str) -> Any:
        return table.with_row_index(name).cast({name: pl.Int64})

    def hashed(self, table: Any, columns: Sequence[str]) -> Any:
        values = pl.struct(*columns) if columns[1:] else pl.col(columns[0])
        return table.with_columns(hash=(values.hash(0) // 4096).cast(pl.Int64))


class DuckDB(Backend):
    name = "DuckDB"

    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        return table.project(", ".join(f"#{at + 1} AS {name}" for name, at in positions.items()))

    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        escaped = (name.replace('"', '""') for name in names)
        return table.project(", ".join(f'#{at} AS "{name}"' for at, name in enumerate(escaped, 1)))

    def bytewise(self, table: Any) -> Any:
        columns = (
            f'{name}::VARCHAR COLLATE "binary" AS {name}' if kind.id in ("varchar", "enum") else name
            for name, kind in zip(table.columns, table.types, strict=True)
        )
        return table.project(", ".join(columns))

    def look_up(self, table: Any, lookups: Lookups) -> Any:
        from duckdb import ColumnExpression, FunctionExpression, StarExpression

        added = (
            FunctionExpression("list_extract", self._array(values), ColumnExpression(at) + 1).alias(name)
            for name, (values, at) in lookups.items()
        )
        return table.select(StarExpression(), *added)

    def join_values(self, table: Any, name: str, values: pl.Series, at: str, plain: Any) -> Any:
        """`list_extract` takes time in proportion to the list's length for every 2,048 rows."""
        from duckdb import ConstantExpression, FunctionExpression

        positions = FunctionExpression("range", ConstantExpression(len(values)))
        columns = {name: self._array(values), "position": positions}
        one_row = plain.limit(0).aggregate("count(*)")  # on the same connection; `table` would double the query
        listed = one_row.select(*(FunctionExpression("unnest", each).alias(key) for key, each in columns.items()))
        joined = table.set_alias("rows").join(listed.set_alias("listed"), f'{at} = "position"')
        return joined.project('* EXCLUDE ("position")')

    @staticmethod
    def _array(values: pl.Series) -> Any:
        from duckdb import ConstantExpression, sqltype

        text, kind = _as_json(values)
        return ConstantExpression(text).cast(sqltype("JSON")).cast(sqltype(f"{kind}[]"))

    def numbered(self, table: Any, name: str) -> Any:
        return table.project(f"*, row_number() OVER () AS {name}")

    def hashed(self, table: Any, columns: Sequence[str]) -> Any:
        return table.project(f"*, (hash({', '.join(columns)}) >> 12)::BIGINT AS hash")


class Spark(Backend):
    name = "Spark"
    takes_guides = False  # it writes every array into the text of each plan, which would fill a small driver's memory

    def pick(self, table: Any, positions: Mapping[str, int]) -> Any:
        for field in (table.schema[at] for at in positions.values()):
            if field.dataType.simpleString() == "vector":
                raise faults.vectors(field.name)
        plain = table.toDF(*(f"_{at}" for at in range(len(table.columns))))
        return plain.select(*(plain[at].alias(name) for name, at in positions.items()))

    def renamed(self, table: Any, names: Sequence[str]) -> Any:
        return table.toDF(*names)

    def bytewise(self, table: Any) -> Any:
        from pyspark.sql import functions, types

        texts = [field.name for field in table.schema if isinstance(field.dataType, types.StringType)]
        return table.withColumns({name: functions.collate(name, "UTF8_BINARY") for name in texts})

    def look_up(self, table: Any, lookups: Lookups) -> Any:
        from pyspark.sql import functions

        def array(values: pl.Series) -> Any:
            text, kind = _as_json(values)
            return functions.from_json(functions.lit(text), f"array<{kind}>")

        return table.withColumns({name: functions.get(array(values), at) for name, (values, at) in lookups.items()})

    def numbered(self, table: Any, name: str) -> Any:
        from pyspark.sql import functions

        return table.withColumn(name, functions.monotonically_increasing_id())

    def hashed(self, table: Any, columns: Sequence[str]) -> Any:
        from pyspark.sql import functions

        # Spark skips a null, so an id beside a null would otherwise hash as a null beside the same number does.
        values = functions.xxhash64(*columns, functions.isnull(columns[0]))
        return table.withColumn("hash", functions.shiftrightunsigned(values, 12))


def _as_json(values: pl.Series) -> tuple[str, str]:
    """The values and their SQL type. An engine takes a long list far faster as one piece of text."""
    kind = "double" if values.dtype.is_float() else "bigint" if values.dtype.is_integer() else "string"
    return json.dumps(values.to_list()), kind


BACKENDS: dict[str, Backend] = {backend.name: backend for backend in (Polars(), DuckDB(), Spark())}

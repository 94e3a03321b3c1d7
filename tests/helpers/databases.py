"""A rule's SQL, run on the databases that need no server."""

import sqlite3
from contextlib import closing
from tempfile import TemporaryDirectory

import duckdb
import polars as pl


def on_duckdb(table, expression):
    """From Parquet, whose statistics DuckDB takes short cuts by."""
    with duckdb.connect() as database, TemporaryDirectory() as folder:
        table.write_parquet(path := f"{folder}/cases.parquet")
        found = database.execute(f"SELECT {expression} FROM read_parquet(?)", [path])
        return [decision for (decision,) in found.fetchall()]


def on_sqlite(table, expression):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.columns)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE cases ({names})")
        rows = table.cast({pl.Decimal: pl.Float64}).rows()
        database.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * table.width)})", rows)
        return [decision for (decision,) in database.execute(f"SELECT {expression} FROM cases")]


def in_sql(rule, table):
    """The decisions by each way of asking."""
    runs = {"duckdb": on_duckdb, "sqlite": on_sqlite}
    return {(name, how): run(table, rule.to_sql(how)) for name, run in runs.items() for how in ("standard", name)}

"""Files of any format."""

import os

import polars as pl

from cutline.data import delimited, frames
from cutline.data.column import Request, Table


def read(path: str | os.PathLike[str], request: Request) -> Table:
    with open(path, "rb") as file:
        if file.peek(4).startswith(b"PAR1"):
            return frames.table_of(pl.read_parquet(file), request)
        return delimited.read(file, request)

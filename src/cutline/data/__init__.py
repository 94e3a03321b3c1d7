"""Files, frames and arrays, read and checked once. The only place that knows Polars or a file format."""

from cutline.data.copies import add_column, with_column
from cutline.data.loading import load
from cutline.data.opening import opened
from cutline.data.pairs import labels, pair, scores

__all__ = ["add_column", "labels", "load", "opened", "pair", "scores", "with_column"]

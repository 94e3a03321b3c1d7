"""Files, frames and arrays, read and checked once. The only place that knows Polars or a file format."""

from cutline.data.append import add_column, with_column
from cutline.data.codes import blanked, check_codes, overshoots
from cutline.data.loading import load
from cutline.data.pairs import labels, pair, scores

__all__ = [
    "add_column",
    "blanked",
    "check_codes",
    "labels",
    "load",
    "overshoots",
    "pair",
    "scores",
    "with_column",
]

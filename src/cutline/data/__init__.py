"""Files, frames and arrays, read and checked once. The only place that knows Polars or a file format."""

from cutline.data.addition import from_score
from cutline.data.append import extend_file, extend_frame
from cutline.data.codes import blanked, check_codes, overshoots
from cutline.data.loading import load
from cutline.data.pairs import labels, pair, scores

__all__ = [
    "blanked",
    "check_codes",
    "extend_file",
    "extend_frame",
    "from_score",
    "labels",
    "load",
    "overshoots",
    "pair",
    "scores",
]

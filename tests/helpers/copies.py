"""Copies with one more column of numbers."""

from pathlib import Path
from tempfile import TemporaryDirectory

from cutline.data import extend_file, extend_frame, from_score


def add_column(path, score, name, compute, **reading):
    with TemporaryDirectory() as folder:
        extend_file(path, copy := Path(folder, "copy"), from_score(score, name, compute, **reading))
        return copy.read_bytes()


def with_column(frame, score, name, compute):
    return extend_frame(frame, from_score(score, name, compute))

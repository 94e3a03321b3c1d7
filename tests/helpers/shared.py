"""The reference data and awkward cases that are kept beside the repository."""

from pathlib import Path

import pytest


def folder(name):
    """The folder, or else a skip of the test or module that asks."""
    path = Path(__file__).resolve().parents[3] / "shared" / name
    if not path.is_dir():
        pytest.skip(f"../shared/{name} is absent", allow_module_level=True)
    return path

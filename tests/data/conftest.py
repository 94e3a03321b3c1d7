import pytest

from cutline.core.settings import Settings
from cutline.data import load


@pytest.fixture(scope="session")
def read():
    """`load` with settings as keywords. The outcome is `y` and the score `p` unless they are given."""

    def read(data=None, *, mode="required", **given):
        rows = load(data, *Settings.read({"outcome": "y", "score": "p"} | given), outcome=mode)
        if rows.refuse_blanks and mode == "required":  # these tables are too small to show selection
            rows.refuse_blanks()
        return rows

    return read


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes, and returns the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write

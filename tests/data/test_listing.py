import os
import subprocess
import sys

import pytest

from cutline.data.listing import files_in


@pytest.fixture
def folder(tmp_path):
    for name in ("data/month=07/a.csv", "data/month=08/b.csv", "outside/c.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    return tmp_path / "data"


def listed(folder):
    return [os.path.relpath(path, folder) for path in files_in(folder)]


@pytest.mark.parametrize(
    ("link", "target"),
    [("latest", "month=07"), ("a.csv", "month=07/a.csv"), ("loop", "."), ("month=07/up", ".."), ("above", "..")],
)
def test_a_link_adds_no_file_twice(folder, link, target):
    (folder / link).symlink_to(target)
    assert listed(folder) == ["month=07/a.csv", "month=08/b.csv"]


def test_a_link_to_other_files_is_followed(folder):
    (folder / "more").symlink_to("../outside")
    (folder / "same").symlink_to("../outside")
    assert listed(folder) == ["month=07/a.csv", "month=08/b.csv", "more/c.csv"]


def test_what_a_desktop_leaves_in_a_folder_is_not_data(folder):
    for name in ("desktop.ini", "Desktop.ini", "Thumbs.db", ".DS_Store", "Icon\r", "~$book.xlsx", "_SUCCESS"):
        (folder / name).touch()
    assert listed(folder) == ["month=07/a.csv", "month=08/b.csv"]


def test_the_home_folder_is_expanded(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    assert files_in("~/month=07") == files_in("~/month=07/a.csv") == [str(folder / "month=07" / "a.csv")]


def test_listing_needs_no_polars():
    code = "import sys, cutline.data.listing; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

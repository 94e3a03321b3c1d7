"""Every example in the manual runs, and prints what the page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cutline import demo

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|console|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PORTABLE = re.compile(r'cutline( [\w./=-]+| "[^"$`\\]*")*')  # one line, with anything special in double quotes
PAGES = [
    page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if BLOCK.search(page.read_text("utf-8"))
]


def shell(command, status=0):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, capture_output=True, text=True, env=env)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def matches(shown, printed):
    """Whether the text is as shown, spacing and rules aside. Three dots stand for anything."""

    def plain(text):
        return " ".join(re.sub(r"-{3,}", "", text).split())

    return re.fullmatch(".*".join(re.escape(plain(part)) for part in (shown or "...").split("...")), plain(printed))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    Path("cards.csv").write_text(demo.as_csv())
    namespace = {}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "toml":
            Path("settings.toml").write_text(text)
            assert shell("cutline evaluate --config settings.toml")
        else:
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                assert PORTABLE.fullmatch(command), "it must also run in PowerShell and cmd"
                printed = shell(command, status=int(shown.startswith("Alarm")))
                assert matches(shown, printed), f"{command} printed:\n{printed}"

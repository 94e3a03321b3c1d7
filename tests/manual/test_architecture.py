"""The package has the shape that the manual describes, and its recipe for a new analysis works."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cutline as cl

PACKAGE = Path(cl.__file__).parent
MANUAL = (Path(__file__).parents[2] / "docs" / "contributing.md").read_text("utf-8")
USE = """
import json, numpy as np, polars as pl, cutline as cl

y = np.arange(2001) % 4 == 0  # of the riskiest 20 rows, 5 are events
rows = pl.DataFrame({"y": y, "pd": np.arange(2001) / 2001})
result = cl.evaluate(rows, outcome="y", score="pd")
assert result["pd"].top_rate == json.loads(result.to_json("saved.json"))["models"]["pd"]["top_rate"] == 0.25
assert cl.load("saved.json").table("top_risk").rows() == [("pd", 0.25)]
assert cl.evaluate(rows.lazy(), outcome="y", score="pd")["pd"].top_rate == 0.25
for text in (result.summary(detail=True), result.to_html()):
    assert "25.0%" in text.split("This is the event rate among the riskiest 1%.")[1][:600]
assert "Top risk" not in cl.matrix("tp=1,tn=1").summary(detail=True)
"""


def test_an_analysis_added_by_the_recipe_shows_in_every_medium(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "cutline")
    folder = package / "analyses" / "top_risk"
    folder.mkdir()
    (folder / "__init__.py").touch()
    for name, text in re.findall(r"(?s)`(\w+\.py)`:\n\n```py\n(.*?)```", MANUAL):
        (folder / name).write_text(text, "utf-8")
    for name, changes in re.findall(r"(?m)^--- (\S+)\n((?:[ +].*\n)+)", MANUAL):
        text = (package / name).read_text("utf-8")
        for before, added in re.findall(r"(?m)^ (.*\n)\+(.*\n)", changes):
            assert before in text
            text = text.replace(before, before + added, 1)
        (package / name).write_text(text, "utf-8")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("part", ["core", "render"])
def test_the_shared_parts_name_no_analysis(part):
    """The import contracts overlook imports for typing, names in strings, and fields read from a result."""
    folders = "|".join(path.parent.name for path in PACKAGE.glob("analyses/*/compute.py"))
    fields = "risk_levels|face_value|per_case|triage|deciles|decision_curve|comparisons|segments|drift|checks"
    named = re.compile(rf"cutline\.(?:analyses|result)\b|analyses[./](?:{folders})|\.(?:{fields})\b")
    files = [path for path in (PACKAGE / part).rglob("*") if path.suffix in (".py", ".html", ".js")]
    assert files
    assert [(path.name, found) for path in files for found in named.findall(path.read_text("utf-8"))] == []

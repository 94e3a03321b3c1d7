"""Files as each released format wrote them. They never change, and every later release opens them whole."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers.checks import leaves, near, prose
from helpers.samples import loans
from scipy.special import expit, logit

import cutline as cl
from cutline.core.version import FORMAT

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("format-*/*.json"))


def test_every_format_has_files():
    assert {path.parent.name for path in FILES} == {f"format-{n}" for n in range(1, FORMAT + 1)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_opens_whole_and_shows_itself(path):
    saved, loaded = json.loads(path.read_text("utf-8")), cl.load(path)
    assert leaves(saved).items() <= leaves(loaded.to_dict()).items()
    assert saved.get("verdict", " map ") in prose(loaded.summary(detail=True))
    if not isinstance(loaded, cl.Recalibration):
        assert "<svg" in loaded.to_html()


def test_its_maps_still_apply():
    line, steps = (json.loads((HERE / f"format-1/{name}.json").read_text())["map"] for name in ("logistic", "isotonic"))
    found = cl.load(HERE / "format-1/logistic.json").apply(0.1), cl.load(HERE / "format-1/isotonic.json").apply(500)
    assert found == near(
        (expit(line["intercept"] + line["slope"] * logit(0.1)), np.interp(-500, *np.transpose(steps["points"])))
    )


def test_it_still_serves_as_a_baseline():
    new = loans(600, seed=1)
    result = cl.monitor(new.select("points", "w"), baseline=HERE / "format-1/evaluation.json", score="points")
    approved = next(check.current.value for check in result.checks if check.check == "approval_rate")
    assert approved == near(np.average(new["points"] >= 500, weights=new["w"]))

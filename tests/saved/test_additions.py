"""A new metric, setting or field leaves older files readable, with no migration."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers.checks import ends, near, tables_in
from helpers.samples import LENDING, judge, loans

import cutline as cl
from cutline.core.metric import catalogue

RELEASED = Path(__file__).parent / "format-1"
TABLE = loans(600)
DESIGNS = {"plain": {}, "count": {"count": "n"}, "weight": {"weight": "w"}, "prevalence": {"prevalence": 0.03}}

# What a contributor would write: in this file, before this text, that line.
ADDITIONS = [
    (
        "core/metric.py",
        '    _share("accuracy"',
        '    Metric("jaccard", "Jaccard", "What overlap?", lambda c: c.tp / (c.tp + c.fp + c.fn)),\n',
    ),
    (
        "core/settings.py",
        "    outcome: str = _setting(",
        '    colour: str = _setting("blue", Option(Question.FIGURES, "NAME", "A colour."), read=readers.text)\n',
    ),
    ("result/model.py", "from cutline.core.optimism import Best\n", "from cutline.core.estimate import Estimate\n"),
    ("result/model.py", "    stops: CutoffTable\n", "    novelty: Estimate | None = None\n"),
]
LATER_RELEASE = """
import sys
import cutline as cl

rows, *files = sys.argv[1:]
for file in files:
    loaded = cl.load(file)
    assert "Jaccard" in loaded.summary(detail=True) + loaded.to_html()
    result = getattr(loaded, "current", loaded)
    assert result.settings.colour == "blue"
    for model in result.models.values():
        assert model.novelty is None
        policy = model.policy
        assert abs(policy.jaccard.value - policy.tp / (policy.tp + policy.fp + policy.fn)) < 1e-12
    assert result.table("policies")["jaccard"].null_count() == 0
    assert "jaccard" in result.table("cutoffs").columns
assert not cl.monitor(rows, baseline=files[0]).alarm
"""


def test_a_release_with_all_three_additions_uses_older_files(tmp_path):
    package = shutil.copytree(Path(cl.__file__).parent, tmp_path / "cutline")
    for name, place, line in ADDITIONS:
        source = (package / name).read_text("utf-8")
        assert place in source
        (package / name).write_text(source.replace(place, line + place), "utf-8")
    TABLE.write_parquet(tmp_path / "rows.parquet")
    judge(TABLE, payoff=LENDING, by="region", weight="w").to_json(tmp_path / "today.json")
    files = ["today.json", *(RELEASED / f"{name}.json" for name in ("evaluation", "matrix", "monitoring", "engine"))]
    command = [sys.executable, "-c", LATER_RELEASE, "rows.parquet", *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def without(saved, keys):
    """The JSON with these keys gone from every policy."""
    if isinstance(saved, list):
        return [without(item, keys) for item in saved]
    if not isinstance(saved, dict):
        return saved
    gone = keys if "baseline_gains" in saved else ()
    return {key: without(item, keys) for key, item in saved.items() if key not in gone}


def reopened(result, folder, *keys):
    (folder / "old.json").write_text(json.dumps(without(result.to_dict(), keys)))
    return cl.load(folder / "old.json")


def policies(result):
    model = result["pd"]
    groups = (group.models["pd"].best for group in result.segments["region"])
    return [model.best, model.flipped, *model.at_cutoffs, *result.baselines.values(), *groups]


@pytest.mark.parametrize(
    "design", [*DESIGNS.values(), {"id": np.arange(600) // 15, "weight": "w"}], ids=[*DESIGNS, "id"]
)
def test_each_lacking_metric_comes_back_as_it_was_measured_on_the_rows(design, tmp_path):
    result = judge(TABLE, payoff=LENDING, by="region", cutoff=[0.005, 0.8], confidence=0.9, beta=3, **design)
    names = [metric.name for metric in catalogue()]
    for lacking in (names[::2], names[1::2]):
        loaded = reopened(result, tmp_path, *lacking)
        for before, after in zip(policies(result), policies(loaded), strict=True):
            for name in lacking:
                old, new = before.metrics[name], after.metrics[name]
                assert [new.value, *ends(new)] == [near(x, 1e-6) for x in (old.value, *ends(old))], name
    assert loaded.summary(detail=True) == result.summary(detail=True)
    assert all(loaded.table(name).columns == result.table(name).columns for name in tables_in(result))


@pytest.mark.parametrize("design", DESIGNS)
def test_counts_alone_give_an_interval_only_if_the_rows_weigh_alike(design, tmp_path):
    result = judge(TABLE, payoff=LENDING, **DESIGNS[design])
    loaded = reopened(result, tmp_path, "sampling", "bad_rate")
    old, new = result["pd"].best.bad_rate, loaded["pd"].best.bad_rate
    assert new.value == near(old.value)
    if design in ("plain", "count"):
        assert ends(new) == near(ends(old))
    else:
        assert (ends(new), "weights" in new.reason) == ([None, None], True)
    assert loaded["pd"].best.f2 == result["pd"].best.f_beta
    assert "<svg" in loaded.to_html()
    assert "bad rate" in loaded.summary(detail=True)
    monitored = cl.monitor(TABLE, baseline=loaded, prevalence=DESIGNS[design].get("prevalence"))
    assert not monitored.alarm
    assert "bad rate" in monitored.summary(detail=True)


@pytest.mark.parametrize("gone", [["profit"], ["recall"], [metric.name for metric in catalogue()]])
def test_a_file_without_what_it_was_judged_by_is_damaged(gone, tmp_path):
    with pytest.raises(cl.InputError, match="damaged"):
        reopened(judge(TABLE, payoff=LENDING, limits="recall>=0.5"), tmp_path, *gone)

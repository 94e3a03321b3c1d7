"""What editors, type checkers and `help` tell a user of the library."""

import inspect
import os
import re
import runpy
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

import cutline as cl
from cutline.core.settings import DECLARATIONS

ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))
STUBS = runpy.run_path(str(ROOT / "scripts" / "make_stubs.py"))
PUBLIC = {name: getattr(module, name) for module in (cl, cl.metrics) for name in module.__all__}
CLASSES = {name: thing for name, thing in PUBLIC.items() if inspect.isclass(thing)}
MEMBERS = {f"{name}.{key}": each for name, kind in CLASSES.items() for key, each in REFERENCE["members"](kind).items()}
FUNCTIONS = {name: thing for name, thing in (PUBLIC | MEMBERS).items() if inspect.isroutine(thing)}

USER_FILE = """\
from typing import assert_type

from matplotlib.axes import Axes

import cutline as cl

result = cl.evaluate("loans.csv", outcome="y", score="pd", missing="drop")
best = result["pd"].best
assert best is not None
assert_type(best, cl.Best)
assert_type(best.recall, cl.Estimate)
assert_type(best.sensitivity.low, float | None)
assert_type(best.f2, cl.Estimate)
assert_type(cl.Confusion(tp=1).ppv, cl.Estimate)
assert_type(cl.metrics.f1([0, 1], [0, 1]), float)
assert_type(cl.metrics.roc_auc([0, 1], [0.2, 0.4]), float)
assert_type(result.plot.metric(name="recall"), Axes)
assert_type(cl.load("saved.json"), cl.Evaluation | cl.Monitoring | cl.Recalibration)
assert_type(cl.load("saved.json", cl.Evaluation), cl.Evaluation)
best.honest_proft  # wrong
cl.evaluate("loans.csv", outcome="y", score="pd", missing="dorp")  # wrong
cl.monitor("new.csv", baseline=result, perod="month")  # wrong
cl.recalibrate("loans.csv", score="pd", method="isotnic")  # wrong
cl.metrics.np  # wrong
cl.metrics.RocCurve  # wrong
result.plot.proft()  # wrong
best.cutoff = 0.5  # wrong
result.models["other"] = result["pd"]  # wrong
"""


def test_mypy_rejects_the_wrong_lines_and_no_others(tmp_path):
    (tmp_path / "user.py").write_text(USER_FILE)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--ignore-missing-imports", "user.py"]
    environment = os.environ | {"MYPYPATH": str(ROOT / "src")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    rejected = {int(line) for line in re.findall(r"^user\.py:(\d+): error", done.stdout, re.MULTILINE)}
    wrong = {number for number, line in enumerate(USER_FILE.splitlines(), 1) if line.endswith("# wrong")}
    assert rejected == wrong, done.stdout + done.stderr


@pytest.mark.parametrize("name", STUBS["STUBS"])
def test_the_stub_is_current(name):
    assert (STUBS["PACKAGE"] / name).read_text("utf-8") == STUBS["stub"](name), "run: make docs"


def test_dir_offers_the_public_names_alone():
    assert {"f1", "roc_auc", "recall"} <= set(dir(cl.metrics))
    assert {name for name in vars(cl.metrics) if not name.startswith("_")} == set(cl.metrics.__all__)
    result = cl.matrix("tp=5,fn=5,fp=10,tn=80")
    assert {"recall", "profit", "cutoff"} <= set(dir(result["1"].policy))
    assert {"roc", "profit"} <= set(dir(result.plot))


def test_each_choice_that_a_type_offers_is_accepted():
    offered = [
        (name, choice)
        for name, hint in get_type_hints(cl.evaluate).items()
        for option in (hint, *get_args(hint))
        if get_origin(option) is Literal and DECLARATIONS[name].read
        for choice in get_args(option)
    ]
    assert ("missing", "drop") in offered
    assert all(DECLARATIONS[name].read(choice, name) for name, choice in offered)


def described(thing, heading):
    section = REFERENCE["sections"](thing).get(heading, "")
    return sorted(name.lstrip("*") for names, _, meaning in REFERENCE["entries"](section) if meaning for name in names)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_describes_each_parameter_and_what_it_returns(name):
    function = FUNCTIONS[name]
    assert described(function, "Parameters") == sorted(inspect.signature(function).parameters.keys() - {"self"})
    assert "Returns" in REFERENCE["sections"](function)
    assert "." in name or "Examples" in REFERENCE["sections"](function)


def test_monitor_says_which_settings_come_from_the_baseline():
    for names, _, meaning in REFERENCE["entries"](REFERENCE["sections"](cl.monitor)["Parameters"]):
        for name in names if meaning.startswith("As in") else ():
            inherited = DECLARATIONS[name].inherited == "default" or name == "no_score"  # its codes go by model
            assert inherited == ("By default, the baseline's" in meaning), name


def test_classes_and_properties_are_described():
    assert [name for name, member in MEMBERS.items() if not inspect.getdoc(member)] == []
    for name, kind in CLASSES.items():
        listed = described(kind, "Attributes") + described(kind, "Parameters")
        if kind is not cl.InputError:
            assert listed, name
            assert set(listed) <= set(getattr(kind, "_fields", None) or [each.name for each in fields(kind)]), name

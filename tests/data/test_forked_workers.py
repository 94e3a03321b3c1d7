import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, signal
import numpy as np, polars as pl
import cutline as cl
from cutline.data import extend_file, from_score

arrays, given = {"y": np.arange(500) % 2, "p": np.linspace(0, 1, 500)}, {"outcome": "y", "score": "p"}
frame = pl.DataFrame(arrays).with_columns(g=pl.lit("a"), known=pl.when(pl.col("p") > 0).then(pl.col("y") > 0))
frame.write_csv("a.csv")
result = cl.evaluate("a.csv", **given)
jobs = {
    "arrays": lambda: cl.evaluate(arrays | {"g": ["a", "b"] * 250}, by="g", **given).to_json(),
    "numbers in a frame": lambda: cl.evaluate(frame, **given),
    "file": lambda: cl.evaluate("a.csv", **given),
    "copy": lambda: extend_file("a.csv", "b.csv", from_score("p", "q", np.sqrt)),
    "labels in a frame": lambda: cl.evaluate(frame, by="g", **given),
    "truths with a gap": lambda: cl.evaluate(frame, outcome="known", score="p", missing="drop"),
    "engine": lambda: cl.evaluate(frame.lazy(), **given),
    "text": lambda: cl.evaluate(arrays | {"p": arrays["p"].astype(str)}, **given),
    "table": lambda: result.table("cutoffs"),
}
for name, job in jobs.items():
    if not os.fork():
        signal.alarm(30)
        try:
            job()
            print(name, "works", sep=": ", flush=True)
        except cl.InputError as error:
            print(name, "refused" if '"spawn"' in str(error) else error, sep=": ", flush=True)
        os._exit(0)
    os.wait()
print("parent:", cl.evaluate("a.csv", **given).rows)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system does not fork")
def test_a_forked_worker_works_or_names_the_cure(tmp_path):
    run = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True, check=True)
    refused = ["file", "copy", "labels in a frame", "truths with a gap", "engine", "text", "table"]
    wanted = ["arrays: works", "numbers in a frame: works", *(f"{name}: refused" for name in refused), "parent: 500"]
    assert run.stdout.splitlines() == wanted

"""Messages are interface, so a few whole summaries are kept. Run this file to rewrite them, and read the diff."""

from pathlib import Path

import polars as pl
import pytest

import cutline as cl
from cutline import demo

FOLDER = Path(__file__).parent / "snapshots"
ONE_MODEL = demo.SETTINGS | {"score": "pd_logit"}
TO_RECALIBRATE = {"outcome": "default", "score": "pd_balanced", "payoff": demo.SETTINGS["payoff"]}


def monitoring():
    """The later half of the demo's rows, with a third of those who paid left out."""
    cards = pl.read_parquet(demo.DATA)
    riskier = cards[15_000:].filter((pl.col("default") == 1) | (pl.int_range(pl.len()) % 3 > 0))
    return cl.monitor(riskier, baseline=cl.evaluate(cards[:15_000], **ONE_MODEL, limits="approval_rate>=60%"))


SUMMARIES = {
    "evaluation": lambda: cl.evaluate(demo.DATA, **demo.SETTINGS, limits="bad_rate<=10%").summary(),
    "evaluation_detail": lambda: cl.evaluate(demo.DATA, **ONE_MODEL, grade_edges=[0.1, 0.3]).summary(detail=True),
    "matrix": lambda: cl.matrix("tp=5,fn=5,fp=10,tn=80", "tp=1,fn=9,fp=2,tn=88", payoff="fn=-50,tn=5").summary(),
    "monitoring": lambda: monitoring().summary(),
    "recalibration": lambda: cl.recalibrate(demo.DATA, **TO_RECALIBRATE).summary(),
}


@pytest.mark.parametrize("name", SUMMARIES)
def test_the_summary_reads_as_it_did(name):
    kept = (FOLDER / f"{name}.txt").read_text("utf-8")
    assert SUMMARIES[name]() + "\n" == kept, "if this is meant, run: python tests/messages/test_snapshots.py"


if __name__ == "__main__":
    for name, summary in SUMMARIES.items():
        (FOLDER / f"{name}.txt").write_text(summary() + "\n", "utf-8")

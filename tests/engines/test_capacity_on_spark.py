"""A capacity on Spark: in evaluating, in applying, and as SQL."""

import numpy as np
import pytest
from helpers.samples import judge, loans


@pytest.mark.xdist_group("spark")
def test_spark_fills_each_week_as_memory_does(spark):
    days = np.datetime64("2024-03-02") + (np.arange(300) % 3).astype("m8[D]")
    table = loans(300).select("y", "weak", "amount").with_columns(day=days, row=np.arange(300))
    rows, asked = spark.createDataFrame(table.to_arrow()), {"limits": "flagged<=20/week", "date": "day"}
    memory, engine = (judge(each, "weak", cutoff=0.2, **asked)["weak"].policy for each in (table, rows))
    assert (engine.cells, engine.capacity) == (memory.cells, memory.capacity)
    rule = judge(table, "weak", payoff="fraud(amount, 150)", **asked).option("weak by expected value").rule
    found = sorted(rule.add_to(rows).selectExpr("row", "decision", rule.to_sql()).collect())
    assert [row[1] for row in found] == [row[2] for row in found] == rule.apply(table).tolist()

"""The collection of awkward inputs that is kept beside the repository."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutline.core.errors import InputError

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases"
if not CASES.is_dir():
    pytest.skip("../shared/cases is absent", allow_module_level=True)

FILES = json.loads((CASES / "files.json").read_text())
REFUSED = [case for case in json.loads((CASES / "edge_cases.json").read_text()) if "refuse" in case["expect"]]
MESSAGES = {
    "negative-weight": "weight column.*negative value, at row 2",
    "nan-score": "score column.*1 missing value, at row 2.*drop",
    "inf-score": "score column.*3 infinite values, the first at row 1",
    "missing-outcome": "outcome column.*1 missing value, at row 3",
    "labels-1-2-no-event": "'1' and '2'.*event=",
    "labels-text-no-event": "'bad' and 'good'.*event=",
    "event-not-present": "'bad' and 'good'.*'defaulted'",
    "three-labels": r"'0' \(2 rows\), '1' \(2 rows\), '2' \(1 row\)",
    "pandas-index-order": "different pandas indexes.*reindex.*by position",
    "empty": "no rows",
    "predict-proba-two-columns": r"\(4, 2\).*\[:, 1\]",
}


@pytest.mark.parametrize("name", FILES)
def test_files(read, name):
    expected, path = FILES[name], CASES / "files" / name
    settings = {"outcome": "default", "score": "pd", "payoff": "fn=-amount"}
    if expected.keys() & {"refuse", "missing"} or ("may_refuse" in expected and "quote" not in name):
        with pytest.raises(InputError, match=r"line \d+|cut off"):
            read(path, **settings)
        if "missing" not in expected:
            return
    rows = read(path, **settings, missing="drop")
    assert (len(rows.event), rows.event.sum()) == (expected["rows"], expected["events"])
    assert rows.scores["pd"].sum() == pytest.approx(expected["sum_pd"], rel=1e-12)
    assert rows.money["amount"].sum() == pytest.approx(expected["sum_amount"], rel=1e-12)
    assert rows.origin.dropped == expected.get("missing", 0)


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case["id"])
def test_refusals(read, case):
    def column(key):
        values = [float(v) if v in ("nan", "inf", "-inf") else v for v in case[key]]
        return pd.Series(values, case[f"{key}_index"]) if f"{key}_index" in case else np.array(values)

    given = {key: column(key) for key in ("outcome", "score", "weight") if key in case}
    with pytest.raises(InputError, match=MESSAGES[case["id"]]):
        read(**given, event=case.get("event"))

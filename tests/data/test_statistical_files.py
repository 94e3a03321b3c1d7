"""SAS, Stata and SPSS files: their dates, value labels and special missing values."""

import gzip
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import roc_auc_score

import cutline as cl

WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
_RANDOM = np.random.default_rng(0)
_RISK = _RANDOM.random(200).round(3)
BOOK = pd.DataFrame({"bad": (_RANDOM.random(200) < _RISK) * 1.0, "pd": _RISK, "band": np.floor(_RISK * 3) + 1})
AUC = roc_auc_score(BOOK["bad"], BOOK["pd"])
HOW = {"outcome": "bad", "score": "pd"}
LABELS = {"bad": {0: "repaid", 1: "defaulted"}, "band": {1: "Low", 2: "Medium", 3: "High"}}


def saved(folder, kind, table=BOOK, **how):
    WRITERS[kind](table, path := folder / f"book.{kind}", **how)
    return path


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_whatever_its_name_and_refused_when_cut_off(kind, tmp_path):
    content = saved(tmp_path, kind).read_bytes()
    (path := tmp_path / "data").write_bytes(gzip.compress(content))
    assert cl.evaluate(path, outcome="BAD", score="pd")["pd"].ranking.roc_auc.value == pytest.approx(AUC)
    for lost in (8, 500):
        path.write_bytes(content[:-lost])
        with pytest.raises(cl.InputError, match="may be cut off"):
            cl.evaluate(path, **HOW)


@pytest.mark.parametrize("version", [114, 118])
def test_a_stata_float_is_cut_where_its_user_sees_it(version, tmp_path):
    table = pd.DataFrame({"bad": [0, 0, 1, 1], "pd": np.float32([0.1, 0.2, 0.7, 0.9])})
    table.to_stata(tmp_path / "book.dta", version=version)
    assert cl.evaluate(tmp_path / "book.dta", **HOW, cutoff=0.7)["pd"].at_cutoffs[0].tp == 2


DAYS = (pd.Timestamp("2024-07-15") - pd.Timestamp("1960-01-01")).days
SPSS_DAYS = 137_775 + DAYS  # from 14 October 1582 to 1960


@pytest.mark.parametrize(
    ("kind", "shown_as", "number", "period"),
    [
        ("xpt", "DATE9.", DAYS, "2024-07"),
        ("xpt", "MONYY7.", DAYS, "2024-07"),
        ("xpt", "YYMMN6.", DAYS, "2024-07"),
        ("xpt", "DATETIME20.", DAYS * 86_400 + 80_000, "2024-07"),
        ("xpt", "DTDATE9.", DAYS * 86_400, "2024-07"),
        ("xpt", "BEST12.", 202407, "2024-07"),
        ("dta", "%tdDD/NN/CCYY", DAYS, "2024-07"),
        ("dta", "%tc", DAYS * 86_400_000, "2024-07"),
        ("dta", "%tw", 64 * 52 + 28, "2024-07"),
        ("dta", "%tm", 64 * 12 + 6, "2024-07"),
        ("dta", "%tq", 64 * 4 + 2, "2024-Q3"),
        ("dta", "%th", 64 * 2 + 1, "2024-07"),
        ("dta", "%ty", 2024, "2024"),
        ("sav", "EDATE10", SPSS_DAYS * 86_400, "2024-07"),
        ("sav", "MOYR8", SPSS_DAYS * 86_400, "2024-07"),
    ],
)
def test_dates(kind, shown_as, number, period, tmp_path):
    table = BOOK.assign(start=np.repeat([number, np.nan], 100))
    result = cl.evaluate(saved(tmp_path, kind, table, variable_format={"start": shown_as}), **HOW, date="start")
    assert [group.group for group in result.segments["start"]] == [period, "(missing)"]


@pytest.mark.parametrize(
    ("kind", "shown_as", "days", "unit"), [("dta", "%td", DAYS, 1), ("sav", "DATE11", SPSS_DAYS, 86_400)]
)
def test_dates_are_right_to_the_day(kind, shown_as, days, unit, tmp_path):
    table = BOOK.assign(start=(days + np.repeat([-1.0, 0, 1], [50, 120, 30])) * unit)
    path = saved(tmp_path, kind, table, variable_format={"start": shown_as})
    assert cl.evaluate(path, **HOW, where="start == 2024-07-15").rows == 120


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_serve_where_words_are_wanted(kind, tmp_path):
    path = saved(tmp_path, kind, BOOK.astype({"bad": "i4", "band": "i4"}), variable_value_labels=LABELS)
    for event in (None, 1, "defaulted"):
        result = cl.evaluate(path, **HOW, event=event, by="band")
        assert result["pd"].ranking.roc_auc.value == pytest.approx(AUC)
        assert [group.group for group in result.segments["band"]] == ["Low", "Medium", "High"]
    for where in ("band == 'High'", "band == 3"):
        assert cl.evaluate(path, **HOW, where=where).rows == (BOOK["band"] == 3).sum()
    for levels in (None, "Low,Medium,High"):
        found = cl.evaluate(path, outcome="bad", score="band", levels=levels)["band"].ranking.roc_auc.value
        assert found == pytest.approx(roc_auc_score(BOOK["bad"], BOOK["band"]))


@pytest.mark.parametrize("where", ["band != 1", "band not in (1, 2)", "band == 1 or pd > 0.9"])
def test_a_code_is_not_compared_with_the_labels_of_groups(where, tmp_path):
    path = saved(tmp_path, "sav", variable_value_labels=LABELS)
    with pytest.raises(cl.InputError, match=r"'band' is read by its value labels.*such as 'Low'"):
        cl.evaluate(path, **HOW, by="band", where=where)
    assert cl.evaluate(path, **HOW, by="band", where="band != 'Low'").rows == (BOOK["band"] != 1).sum()


def test_a_labelled_score_keeps_its_codes_as_its_own_grade(tmp_path):
    path = saved(tmp_path, "sav", variable_value_labels=LABELS)
    found = cl.evaluate(path, outcome="bad", score=["band", "pd"], grade="band")["band"].ranking.roc_auc.value
    assert found == pytest.approx(roc_auc_score(BOOK["bad"], BOOK["band"]))


def test_numbers_with_a_stray_label_are_still_banded(tmp_path):
    path = saved(tmp_path, "sav", BOOK.assign(age=np.arange(200) // 4 + 20), variable_value_labels={"age": {69: "69+"}})
    assert len(cl.evaluate(path, **HOW, by="age").segments["age"]) == 5


@pytest.mark.parametrize(
    ("kind", "code", "how"),
    [("sav", 9.0, {"missing_ranges": {"pd": [9]}}), ("dta", "a", {"missing_user_values": {"pd": ["a"]}})],
)
def test_special_missing_values_are_missing(kind, code, how, tmp_path):
    path = saved(tmp_path, kind, BOOK.assign(pd=[*BOOK["pd"][:-3], code, code, code]), **how)
    with pytest.raises(cl.InputError, match="3 missing values, the first at row 198"):
        cl.evaluate(path, **HOW)


def test_no_copy_is_made_and_a_missing_library_is_named(tmp_path, monkeypatch):
    path = saved(tmp_path, "sav")
    rule = cl.evaluate(path, **HOW, cutoff=0.5).rule
    assert (rule.apply(path) == "flag").sum() == (BOOK["pd"] >= 0.5).sum()
    with pytest.raises(cl.InputError, match="Export it as CSV"):
        rule.add_to_file(path, tmp_path / "copy.sav")
    assert not (tmp_path / "copy.sav").exists()
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(cl.InputError, match=r"cutline\[stats\]"):
        cl.evaluate(path, **HOW)

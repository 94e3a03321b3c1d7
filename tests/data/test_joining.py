"""Outcomes in one file and scores in another."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import cutline as cl

HOW = {"outcome": "bad", "score": "pd", "id": "loan"}
_RANDOM = np.random.default_rng(0)
_RISK = _RANDOM.random(300).round(4)
BOOK = pl.DataFrame(
    {
        "loan": np.arange(300) + 1000,
        "bad": (_RANDOM.random(300) < _RISK).astype(int),
        "pd": _RISK,
        "other": _RANDOM.random(300),
        "region": _RANDOM.choice(["North", "South"], 300),
    }
)
OUTCOMES, SCORES = BOOK.select("loan", "bad", "region"), BOOK.select("loan", "pd").reverse()


def saved(folder, **tables):
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


def auc(result, model="pd"):
    return result[model].ranking.roc_auc.value


def said(result):
    return " ".join(result.summary().split())


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(0, 40), st.integers(0, 40))
def test_a_join_is_the_table_of_the_matching_rows(tmp_path_factory, seed, unscored, unlabelled):
    outcomes = OUTCOMES[: 300 - unlabelled].sample(fraction=1, shuffle=True, seed=seed)
    scores = BOOK[unscored:].select("loan", "pd").sample(fraction=1, shuffle=True, seed=seed + 1)
    result = cl.evaluate(saved(tmp_path_factory.mktemp("join"), a=outcomes, b=scores), **HOW, missing="drop")
    both = outcomes.join(scores, on="loan")
    assert auc(result) == pytest.approx(roc_auc_score(both["bad"], both["pd"]))
    assert (result.rows, result.unlabelled, result.origin.dropped) == (both.height, unlabelled, unscored)
    assert result.origin.files.lacking == {k: n for k, n in {"a.csv": unlabelled, "b.csv": unscored}.items() if n}


def test_sides_may_differ_in_format_and_be_several_files(tmp_path):
    paths = saved(tmp_path, may=SCORES[:100], june=SCORES[100:])
    OUTCOMES.write_parquet(tmp_path / "outcomes.parquet")
    BOOK.select("loan", "other").write_csv(tmp_path / "other.csv", separator=";", decimal_comma=True)
    result = cl.evaluate(tmp_path, **HOW | {"score": ["pd", "other"]}, by="region", where="region != 'North'")
    south = BOOK.filter(region="South")
    assert [auc(result), auc(result, "other")] == pytest.approx(
        [roc_auc_score(south["bad"], south[m]) for m in ("pd", "other")]
    )
    assert "4 files are joined on loan: all rows match." in said(result)
    again = cl.monitor([*paths, tmp_path / "outcomes.parquet"], baseline=result, score="pd")
    assert (again.current.rows, again.absent_columns) == (south.height, ())
    assert "3 files are joined" in said(again)


def test_declined_applicants_have_a_score_and_no_outcome(tmp_path):
    booked = BOOK.filter(pl.col("pd") < 0.7).select("loan", "bad")
    result = cl.evaluate(saved(tmp_path, booked=booked, scores=SCORES), **HOW)
    assert result.unlabelled == 300 - booked.height
    assert f"{booked.height} match, and of the others booked.csv lacks {300 - booked.height}." in said(result)


@pytest.mark.parametrize(
    ("outcomes", "scores", "how", "message"),
    [
        (OUTCOMES, SCORES, {"id": None}, r"'bad' is in '.*a.csv' and 'pd' in '.*b.csv'.*--id"),
        (OUTCOMES, SCORES[1:], {}, r"1 missing value, at line 301 of '.*a.csv', whose loan is not in 'b.csv'"),
        (OUTCOMES[3:], SCORES, {}, r"3 missing values, the first at line 299 of '.*b.csv', whose loan is not in 'a"),
        (OUTCOMES, pl.concat([SCORES, SCORES[1]]), {}, r"'1298' at both line 3 of .* and line 302 of .*one row for"),
        (OUTCOMES, SCORES.with_columns(SCORES["loan"].scatter(1, None)), {}, "blank at line 3"),
        (OUTCOMES, SCORES.with_columns(loan=pl.format("0{}", "loan")), {}, "'01299' in b.csv but '1000' in a.csv"),
        (OUTCOMES, SCORES.rename({"loan": "loans"}), {}, r"b.csv': There is no column 'loan'"),
        (OUTCOMES, SCORES.with_columns(region=pl.lit("North")), {"by": "region"}, "'region' differs between line"),
        (OUTCOMES, SCORES, {"by": "regio"}, "Did you mean 'region'"),
    ],
)
def test_refusals(tmp_path, outcomes, scores, how, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(saved(tmp_path, a=outcomes, b=scores), **HOW | how)


def test_a_column_on_both_sides_counts_once_if_it_agrees(tmp_path):
    paths = saved(tmp_path, a=OUTCOMES, b=BOOK.select("loan", "pd", "region"))
    assert sum(group.rows for group in cl.evaluate(paths, **HOW, by="region").segments["region"]) == 300


def test_a_case_that_the_file_of_event_dates_lacks_is_not_taken_to_have_had_none(tmp_path):
    dates = OUTCOMES.select("loan", on=pl.when(pl.col("bad") == 1).then(pl.lit("2023-06-01")))
    scores = SCORES.with_columns(start=pl.lit("2023-01-01"))
    how = {"score": "pd", "id": "loan", "date": "start", "maturity": "event_date=on,as_of=2024-06-30,horizon=12m"}
    assert cl.evaluate(saved(tmp_path, a=dates, b=scores), **how).events == BOOK["bad"].sum()
    with pytest.raises(cl.InputError, match="Nothing tells whether"):
        cl.evaluate(saved(tmp_path, a=dates[1:], b=scores), **how, missing="drop")


def test_files_that_each_have_both_are_stacked_and_the_summary_says_so(tmp_path):
    paths = saved(tmp_path, a=BOOK[:100], b=BOOK[100:])
    assert "The rows of 2 files are stacked." in said(cl.evaluate(paths, **HOW))
    assert "The rows of 2 files are stacked." in said(cl.recalibrate(paths, **HOW))
    assert "stacked" not in said(cl.evaluate(paths[0], **HOW))


@pytest.mark.parametrize(
    ("first", "kind"), [(10**18 - 150, pl.Int64), (2**63 - 150, pl.UInt64), (-(10**18) - 150, pl.Int64)]
)
def test_long_ids_match_as_numbers_and_as_text(first, kind, tmp_path):
    book = BOOK.with_columns(loan=pl.Series(list(range(first, first + 300)), dtype=kind))
    book.select("loan", "bad").write_parquet(tmp_path / "outcomes.parquet")
    result = cl.evaluate([tmp_path / "outcomes.parquet", *saved(tmp_path, scores=book.select("loan", "pd"))], **HOW)
    assert auc(result) == pytest.approx(roc_auc_score(BOOK["bad"], BOOK["pd"]))


def test_ids_match_that_were_written_out_as_floats(tmp_path):
    result = cl.evaluate(saved(tmp_path, outcomes=OUTCOMES, scores=SCORES.cast({"loan": pl.Float64})), **HOW)
    assert auc(result) == pytest.approx(roc_auc_score(BOOK["bad"], BOOK["pd"]))


def test_a_shared_column_need_only_agree_where_both_sides_have_the_id(tmp_path):
    paths = saved(tmp_path, outcomes=OUTCOMES, scores=BOOK.select("loan", "pd", "region")[20:])
    assert cl.evaluate(paths, **HOW, by="region", missing="drop").rows == 280


def test_long_codes_stay_apart_beside_unmatched_rows(tmp_path):
    SCORES.with_columns(branch=2**60 + pl.col("loan") % 2)[20:].write_parquet(tmp_path / "scores.parquet")
    paths = [*saved(tmp_path, outcomes=OUTCOMES), tmp_path / "scores.parquet"]
    groups = cl.evaluate(paths, **HOW, by="branch", missing="drop").segments["branch"]
    assert [group.group for group in groups] == [str(2**60), str(2**60 + 1)]


def test_a_shared_column_may_be_text_on_one_side_and_numbers_on_the_other(tmp_path):
    book = BOOK.with_columns(branch=pl.col("loan") % 2 + 7)
    book.select("loan", "pd", pl.col("branch").cast(pl.String)).write_parquet(tmp_path / "scores.parquet")
    paths = [*saved(tmp_path, outcomes=book.select("loan", "bad", "branch")), tmp_path / "scores.parquet"]
    assert [group.group for group in cl.evaluate(paths, **HOW, by="branch").segments["branch"]] == ["7", "8"]

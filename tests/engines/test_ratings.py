"""A score in words, which must give what its positions give, wherever it goes."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import cutline as cl

LEVELS = ["Low", "Medium", "High", "Very high"]  # not in the order of the alphabet
PAYOFF = "fn=-4,tn=1"
HOW = {"outcome": "bad", "score": "risk", "payoff": PAYOFF}


def book(seed: int = 0, rows: int = 2_000) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    position = random.integers(1, 5, rows)
    return pl.DataFrame(
        {
            "bad": (random.random(rows) < np.array([0.02, 0.1, 0.35, 0.6])[position - 1]).astype(int),
            "risk": np.array(LEVELS)[position - 1],
            "position": position,
            "amount": random.integers(1, 9, rows) * 100,
            "product": random.choice(["card", "loan"], rows),
        }
    )


BOOK = book()
AUC = roc_auc_score(BOOK["bad"], BOOK["position"])


@pytest.fixture(scope="module")
def result():
    return cl.evaluate(BOOK, **HOW, levels=LEVELS, cutoff="medium", no_score="NR")


def test_levels_rank_the_labels_and_cutoffs_are_shown_as_labels(result):
    assert result["risk"].ranking.roc_auc.value == pytest.approx(AUC)
    assert result["risk"].at_cutoffs[0].flagged.value == (BOOK["risk"] != "Low").sum()
    assert "when risk is High or riskier" in result.verdict
    assert "today's Medium" in result.verdict
    assert result.table("policies")["cutoff_level"].to_list()[:2] == ["Medium", "High"]
    assert "run from Low, the safest, to Very high, and count as 1 to 4" in " ".join(result.summary().split())


def test_levels_the_wrong_way_round_are_to_be_reversed():
    found = cl.evaluate(BOOK, **HOW, levels=LEVELS[::-1])
    assert "reverse its levels" in next(each.advice for each in found.findings if each.code == "score_runs_wrong_way")


@pytest.mark.parametrize(
    "levels", ["Low,Medium,High,Very high", ["risk=low, medium, high, very high"], {"RISK": LEVELS}]
)
def test_ways_to_give_levels(levels):
    assert cl.evaluate(BOOK, **HOW, levels=levels)["risk"].ranking.roc_auc.value == pytest.approx(AUC)


def test_a_rating_beside_a_number_and_as_its_own_grades():
    how = {"levels": {"risk": LEVELS}, "cutoff": {"risk": "High", "position": 3}, "grade": "risk"}
    found = cl.evaluate(BOOK, outcome="bad", score=["risk", "position"], **how)
    assert found["risk"].at_cutoffs[0].tp == found["position"].at_cutoffs[0].tp
    assert [grade.grade for grade in found["risk"].grades] == LEVELS


def test_a_level_with_an_equals_sign():
    table = {"bad": [0, 0, 1, 0, 1, 1], "late": ["<30"] * 3 + [">=30"] * 3}
    found = cl.evaluate(table, outcome="bad", score="late", levels="<30,>=30", cutoff=">=30")
    assert found["late"].at_cutoffs[0].tp == 2


def ordered(kind: str, order: list[str], folder):
    enum = BOOK.with_columns(pl.col("risk").cast(pl.Enum(order)))
    frame = BOOK.to_pandas().astype({"risk": pd.CategoricalDtype(order, ordered=True)})
    if kind == "parquet":
        frame.to_parquet(folder / "book.parquet")
        return folder / "book.parquet"
    return {"polars": enum, "lazy": enum.lazy(), "pandas": frame, "duckdb": duckdb.from_df(frame)}[kind]


@pytest.mark.parametrize("kind", ["polars", "pandas", "lazy", "duckdb", "parquet"])
@pytest.mark.parametrize("safer", [False, True])
def test_an_ordered_categorical_needs_no_levels(kind, safer, tmp_path):
    table = ordered(kind, LEVELS[::-1] if safer else LEVELS, tmp_path)
    found = cl.evaluate(table, **HOW, cutoff="High", higher_is_safer=safer)
    assert found.settings.levels == {"risk": tuple(LEVELS)}
    assert found["risk"].ranking.roc_auc.value == pytest.approx(AUC)


@pytest.mark.parametrize("scores", [[0.1, 0.4, 0.4, 0.8], ["0,1", "0,4", "0,4", "0,8"]])
def test_an_ordered_categorical_of_numbers_stays_numbers(scores):
    found = cl.evaluate(outcome=[0, 1, 0, 1], score=pd.Categorical(scores, ordered=True))
    assert found["score"].score_range == (0.1, 0.8)


@pytest.mark.parametrize(
    "engine", [lambda table: table, pl.DataFrame.lazy, lambda table: duckdb.from_arrow(table.to_arrow())]
)
def test_unknown_and_missing_labels(engine):
    table = engine(BOOK.with_columns(BOOK["risk"].scatter([4, 5, 6], ["NR", None, " HIGH"])))
    with pytest.raises(cl.InputError, match=r"'NR' at row 5\. Its levels are 'Low', .*no_score='NR'"):
        cl.evaluate(table, **HOW, levels=LEVELS)
    with pytest.raises(cl.InputError, match="2 missing values"):
        cl.evaluate(table, **HOW, levels=LEVELS, no_score="NR")
    assert cl.evaluate(table, **HOW, levels=LEVELS, no_score="NR", missing="drop").origin.unscored == {"risk": 2}
    assert cl.evaluate(table, **HOW, levels=LEVELS, where="risk != 'NR'").rows == 1_998


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({}, "--levels Low,Medium,High"),
        ({"levels": LEVELS, "cutoff": 2}, "one of 'Low', 'Medium', 'High' and 'Very high'"),
        ({"levels": LEVELS, "higher_is_safer": True}, "run from the safest"),
        ({"levels": "Low,low"}, "each once"),
        ({"levels": LEVELS, "grade_edges": [2]}, "as grade"),
        ({"levels": LEVELS, "no_score": "low"}, "both levels and no_score"),
    ],
)
def test_refusals(how, message):
    for table in (BOOK, BOOK.lazy()):
        with pytest.raises(cl.InputError, match=message):
            cl.evaluate(table, **HOW, **how)


@pytest.mark.parametrize(
    "how",
    [
        {"cutoff": "High"},
        {"cutoff_by": "product", "cutoff": {"risk": {"card": "Medium", "loan": "High"}}},
        {"payoff": "fn=-0.5*amount,tn=60"},
        {"follow_up": "cost=0.05,sensitivity=0.9,specificity=0.9"},
    ],
)
def test_every_rule_decides_alike_everywhere(how, tmp_path):
    cl.evaluate(BOOK, **HOW | how, levels=LEVELS, no_score="NR").to_json(tmp_path / "result.json")
    new = book(1, 40).with_columns(pl.col("position").cast(pl.Float64))
    new = new.with_columns(
        new["risk"].scatter([0, 1, 2], ["NR", None, "very  HIGH "]), new["position"].scatter([0, 1, 2], [None, None, 4])
    )
    new.write_csv(tmp_path / "new.csv")
    lite = sqlite3.connect(":memory:")
    new.to_pandas().to_sql("new", lite)
    numbered = {key: value for key, value in how.items() if key != "cutoff"}
    if "cutoff" in how:
        numbered["cutoff"] = {"risk": {"card": 2, "loan": 3}} if "cutoff_by" in how else 3
    plain = cl.evaluate(BOOK.with_columns(risk="position"), **HOW | numbered)
    for option in cl.load(tmp_path / "result.json").options:
        rule, expected = option.rule, plain.option(option.name).rule.apply(new.with_columns(risk="position")).tolist()
        assert expected[:2] == [None, None]
        for table in (new, tmp_path / "new.csv", new.lazy(), duckdb.from_arrow(new.to_arrow())):
            assert rule.apply(table).tolist() == expected
        for database in (lite, duckdb):
            assert [row[0] for row in database.execute(f"SELECT {rule.to_sql()} FROM new").fetchall()] == expected
    lite.close()


@pytest.mark.parametrize(
    ("how", "line"),
    [
        ({"cutoff_by": "product", "cutoff": {"risk": {"card": "Medium", "loan": "High"}}}, "by product"),
        ({"follow_up": "cost=0.05,sensitivity=0.9,specificity=0.9"}, "with follow-up"),
        ({"payoff": "fn=-amount,tn=60"}, "expected value"),
    ],
)
def test_a_rule_that_is_not_one_level_is_shown_in_every_medium(how, line, tmp_path):
    found = cl.evaluate(BOOK, **HOW | how, levels=LEVELS)
    assert line in found.summary(detail=True)
    assert line in found.to_html()
    found.to_excel(tmp_path / "pack.xlsx")


def test_levels_without_outcomes_are_riskier_and_not_more():
    declined = BOOK.with_columns(bad=pl.when(pl.col("risk") != "Very high").then("bad"))
    assert "where risk is Very high or riskier" in cl.evaluate(declined, **HOW, levels=LEVELS).verdict


def test_a_category_may_stand_for_no_rating():
    risk = pd.Categorical(["NR", *BOOK["risk"][1:]], [*LEVELS, "NR"], ordered=True)
    found = cl.evaluate(BOOK.to_pandas().assign(risk=risk), **HOW, no_score="nr", missing="drop")
    assert found.settings.levels == {"risk": tuple(LEVELS)}
    assert found["risk"].ranking.roc_auc.value == pytest.approx(roc_auc_score(BOOK["bad"][1:], BOOK["position"][1:]))


def test_the_order_is_found_in_any_file_and_must_be_one(tmp_path):
    frame = ordered("pandas", LEVELS, tmp_path).assign(loan=range(len(BOOK)))
    frame[["loan", "bad"]].to_csv(tmp_path / "outcomes.csv")
    frame[["loan", "risk"]].to_parquet(tmp_path / "ratings.parquet")
    found = cl.evaluate([tmp_path / "outcomes.csv", tmp_path / "ratings.parquet"], **HOW, id="loan")
    assert found["risk"].ranking.roc_auc.value == pytest.approx(AUC)
    frame.to_parquet(tmp_path / "rising.parquet")
    with pytest.raises(cl.InputError, match="order the categories of 'risk' differently"):
        cl.evaluate([tmp_path / "rising.parquet", ordered("parquet", LEVELS[::-1], tmp_path)], **HOW)


def test_levels_for_all_the_scores_point_to_levels_for_one():
    with pytest.raises(cl.InputError, match="name each rating"):
        cl.evaluate(BOOK, outcome="bad", score=["risk", "amount"], levels=LEVELS)


def test_applying_refuses_a_new_label(result):
    with pytest.raises(cl.InputError, match="'Extreme' at row 2"):
        result.rule.apply(["Low", "Extreme"])
    assert result.rule.apply(["Low", "Extreme", "High"], no_score="Extreme").tolist() == ["pass", None, "flag"]


def test_holdout_and_monitoring_take_the_same_levels(result):
    later = book(2)
    held = cl.evaluate(BOOK, **HOW, levels=LEVELS, holdout=later)
    flagged = (later["position"] >= 3).sum()
    assert held.option(held.decision).holdout.policy.flagged.value == flagged
    assert cl.monitor(later, baseline=result).current["risk"].at_cutoffs[0].flagged.value == flagged
    assert not cl.monitor(baseline=result, score=np.append(later["risk"].to_numpy(), "NR")).alarm
    assert cl.monitor(later.filter(risk="Low"), baseline=result).current["risk"].calibration is None
    assert cl.monitor(later.filter(pl.col("risk") != "Low"), baseline=result).alarm


def test_bins_of_scores_are_named_by_their_levels(result):
    bins = cl.monitor(book(2), baseline=result).table("stability")
    assert set(LEVELS) <= {value for row in bins.rows() for value in row}
    priced = cl.evaluate(
        BOOK,
        outcome="bad",
        score="risk",
        levels=LEVELS,
        payoff="instalment(amount=amount,apr=0.2,term=36,lgd=0.5,prepayment=0.1,default_at=0.4)",
    )
    assert set(LEVELS) <= set(priced.table("pricing")["band"])


def test_recalibration_gives_each_level_its_rate(tmp_path):
    cl.recalibrate(BOOK, outcome="bad", score="risk", levels=LEVELS, method="isotonic").to_json(tmp_path / "map.json")
    found, rates = cl.load(tmp_path / "map.json"), [BOOK.filter(risk=level)["bad"].mean() for level in LEVELS]
    assert found.apply(LEVELS) == pytest.approx(rates, abs=0.002)
    assert found.add_to(pl.DataFrame({"risk": ["high", None]}))["risk_calibrated"].to_list() == [
        found.apply("High"),
        None,
    ]
    assert "takes Low to 2.0%" in found.summary()


@pytest.mark.xdist_group("spark")
def test_on_spark(spark):
    table = BOOK[:300].with_columns(BOOK["risk"][:300].scatter(0, None))
    rows = spark.createDataFrame(table.to_arrow())
    found = cl.evaluate(rows, outcome="bad", score="risk", levels=LEVELS, cutoff="High", missing="drop")
    assert found["risk"].ranking.roc_auc.value == pytest.approx(roc_auc_score(table["bad"][1:], table["position"][1:]))
    decided = [row[0] for row in rows.selectExpr(found.rule.to_sql()).collect()]
    assert decided == [None, *np.where(table["position"][1:] >= 3, "flag", "pass")]

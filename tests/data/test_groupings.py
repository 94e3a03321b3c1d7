import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutline.core.errors import InputError


@pytest.fixture
def group(read):
    def group(values, role="by", **settings):
        size = len(values)
        rows = read({"y": np.ones(size), "p": np.ones(size), "g": values}, **{role: "g"}, **settings)
        return {"by": rows.by.get("g"), "grade": rows.grade, "date": rows.period}[role]

    return group


def spelt(grouping):
    return [grouping.labels[code] for code in grouping.codes]


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("step", [1, -1])
def test_spellings_of_a_label_are_one_group(group, container, step):
    found = group(container(["north ", "NORTH", None, "East", "North", "n/a"][::step]))
    assert found.labels == ("East", "North", "(missing)")
    assert found.codes.tolist() == [1, 1, 2, 0, 1, 2][::step]


@pytest.mark.parametrize("container", [np.array, pl.Series])
def test_rare_labels_in_a_long_column(group, container):
    values = [f"group {i % 700}" for i in range(100_000)]
    values[77_777] = "rare"
    assert spelt(group(container(values))) == values


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([10, 2, -1.5, np.nan], ("-1.5", "2", "10", "(missing)")),
        ([0.0, -0.0], ("0",)),
        (np.array([0.1, 0.7], np.float32), ("0.1", "0.7")),
        ([True, None, False], ("False", "True", "(missing)")),
        (["B10", "B2", "A"], ("A", "B2", "B10")),
        (["EU", "NA", "APAC", ""], ("APAC", "EU", "NA", "(missing)")),
        (pd.Categorical(["A", "AAA"], ["AAA", "AA", "A"], ordered=True), ("AAA", "A")),
        (pa.array(pd.Categorical(["A", "AAA"], ["AAA", "AA", "A"], ordered=True)), ("AAA", "A")),
        (pl.Series(["low", "high"], dtype=pl.Enum(["low", "high"])), ("low", "high")),
        (pd.Categorical(range(20)), tuple(map(str, range(20)))),
        (list(range(12)), tuple(map(str, range(12)))),
    ],
)
def test_order_of_groups(group, values, labels):
    assert group(values).labels == labels


def test_many_numbers_are_banded_but_grades_are_not(group):
    values = [*range(100), None]
    found = group(values)
    assert found.labels == (
        "under 20", "20 to under 40", "40 to under 60", "60 to under 80", "80 and over", "(missing)",
    )  # fmt: skip
    assert np.bincount(found.codes).tolist() == [20, 20, 20, 20, 20, 1]
    assert spelt(group(values, "grade")) == [*map(str, range(100)), "(missing)"]


@pytest.mark.parametrize("scale", [1e-3, 1, 1e5])
@pytest.mark.parametrize("zeros", [0, 900])
def test_bands_hold_what_their_labels_say(group, scale, zeros):
    values = np.r_[np.zeros(zeros), np.random.default_rng(0).lognormal(size=100) * scale]
    found = group(values)
    edges = [float(text.split()[0].replace(",", "")) for text in found.labels[1:]]
    assert np.array_equal(found.codes, np.digitize(values, edges))
    assert set(found.codes) == set(range(len(found.labels)))
    assert all(float(f"{edge:.2g}") == edge for edge in edges)
    assert group(values[::-1]).labels == found.labels


def test_counts_band_like_repeated_rows(group):
    values = np.arange(1, 41)
    assert group(values, count=values).labels == group(np.repeat(values, values)).labels


def test_numbers_in_a_file_are_banded_and_codes_are_not(read, write):
    lines = [f"1;0,5;{i},5;{i:03};{i % 2 + 1}{'-' * (i % 3 == 0)}" for i in range(20)]
    rows = read(write("\n".join(["y;p;age;code;rating", *lines])), by=["age", "code", "rating"])
    assert rows.by["age"].labels[0] == "under 4"
    assert rows.by["code"].labels[:2] == ("000", "001")
    assert set(rows.by["rating"].labels) == {"1", "1-", "2", "2-"}


def test_too_many_groups(group):
    with pytest.raises(InputError, match="1,001 groups, and the limit is 1,000"):
        group(np.array([f"id{i}" for i in range(1001)]))


@pytest.mark.parametrize("container", [np.array, pl.Series])
@pytest.mark.parametrize(
    "text",
    [
        "2024-07-15", "2024/7/15", "2024-07-15T23:59:59.5+02:00", "2024-07-15 10:00:00 UTC", "15/07/2024",
        "7/15/24 3:05 PM", "15.07.2024", "15 July 2024", "15-Jul-24", "15JUL2024:10:00:00", "July 15th, 2024",
        "Mon, 15 Jul 2024", "Jul-24", "2024-07", "07/2024", "2024M07", "202407", "20240715", "45488",
        "7/7/2024",
    ],
)  # fmt: skip
def test_dates_as_text(group, container, text):
    assert spelt(group(container([text, ""]), "date")) == ["2024-07", "(missing)"]


@pytest.mark.parametrize(
    "values",
    [
        [dt.date(2024, 7, 31), None],
        [dt.datetime(2024, 7, 31, 23), None],
        [202407, None],
        np.array([20240731, np.nan]),
        np.array(["2024-07-31T23", "NaT"], "M8[ns]"),
        pd.Series(pd.to_datetime(["2024-07-31 23:00", None])).dt.tz_localize("America/Lima"),
        pd.Series(pd.PeriodIndex(["2024-07", None], freq="M")),
        pd.Series([dt.date(2024, 7, 31), None], dtype="date32[pyarrow]"),
        pl.Series([dt.datetime(2024, 7, 31, 23), None]).dt.replace_time_zone("America/Lima"),
        pa.array([dt.date(2024, 7, 31), None]),
    ],
)
def test_dates_of_native_types(group, values):
    assert spelt(group(values, "date")) == ["2024-07", "(missing)"]


@pytest.mark.parametrize(("months", "first"), [(36, "2020-01"), (37, "2020-Q1"), (109, "2020")])
def test_the_period_is_the_finest_that_gives_few_enough(group, months, first):
    assert group(np.datetime64("2020-01") + np.arange(months)[::-1].astype("m8[M]"), "date").labels[0] == first


def test_coarse_dates(group):
    assert spelt(group(np.array(["2024Q3", "Q1 2023", "2024-08-01"]), "date")) == ["2024-Q3", "2023-Q1", "2024-Q3"]
    assert group([2024, 2019], "date").labels == ("2019", "2024")
    with pytest.raises(InputError, match="'2024', which name no month"):
        group([2024], "date", period="month")


def test_day_and_month_are_never_guessed(group):
    dates = np.array(["01/01/2024", "01/02/2024"])
    with pytest.raises(InputError, match=r"'01/02/2024' at row 2.*--date-order"):
        group(dates, "date")
    assert group(dates, "date", date_order="dmy").labels == ("2024-01", "2024-02")
    assert group(np.append(dates, "01/13/2024"), "date").labels == ("2024-01",)


def test_a_short_year_that_may_come_first_is_asked_about(group):
    dates = np.array(["24-07-15", "24-08-01", "24-09-03"])
    with pytest.raises(InputError, match=r"'24-07-15' at row 1, where day and year"):
        group(dates, "date")
    expected = ("2024-07", "2024-08", "2024-09")
    assert group(dates, "date", date_order="ymd").labels == expected
    assert group(np.array(["15-07-24", "01-08-24", "03-09-24"]), "date").labels == expected


@pytest.mark.parametrize("odd", ["soon", "2023-02-29", "02/13/2024", "2024.1", "202413"])
def test_unreadable_dates(group, odd):
    with pytest.raises(InputError, match=f"1 unreadable value, at row 3: '{odd}'"):
        group(np.array(["13/02/2024", "14/02/2024", odd]), "date")

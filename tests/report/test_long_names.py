"""Long and wide names stay whole or, where they must be shortened, distinct."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from rich.cells import cell_len

from cutline.render.names import breadth, distinct

PARTS = st.sampled_from(["scorecard_", "retail unsecured ", "v1_", "v2_", "信用リスク", "WWWW", "a" * 30, "…"])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(st.lists(PARTS, min_size=1, max_size=12).map("".join), max_size=12), st.sampled_from([14, 26, 48]))
def test_shortened_names_fit_and_no_two_are_alike(names, most):
    short = distinct(sorted(names), most)
    assert len(set(short.values())) == len(names)
    assert all(breadth(label) <= most + 1e-9 for label in short.values())


def test_names_that_differ_in_two_places_keep_both():
    stem = "probability_of_default_gradient_{}_retail_unsecured_{}_through_the_cycle_calibrated_final"
    parts = [(version, region) for version in ("v1", "v2") for region in ("north", "south")]
    labels = distinct([stem.format(*each) for each in parts], 48).values()
    assert [tuple(re.findall("v[12]|north|south", label)) for label in labels] == parts


@pytest.mark.parametrize("width", [30, 80])
def test_the_terminal_loses_no_letter_and_breaks_no_figure(width, result_of):
    result = result_of("long names")
    whole, narrow = (result.summary(section=["models", "ranking"], width=each) for each in (5000, width))
    assert max(map(cell_len, narrow.splitlines())) <= width
    assert narrow.count("版") >= whole.count("版") > 0
    assert set(re.findall(r"\d+\.\d+", whole)) <= set(re.findall(r"\d+\.\d+", narrow))


@pytest.mark.parametrize("chart", ["earnings", "roc", "ks", "segments"])
def test_on_the_users_axes_they_stay_distinct_and_within_the_figure(chart, result_of):
    figure = Figure(figsize=(6, 4), layout="constrained")
    ax = getattr(result_of("long names").plot, chart)(figure.add_subplot())
    figure.draw_without_rendering()
    legend = ax.get_legend().get_texts() if ax.get_legend() else []
    for texts in (legend, ax.get_yticklabels()):
        assert len({text.get_text() for text in texts}) == len(texts)
    box = ax.get_tightbbox()
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert ax.get_position().width > 0.5

"""A share that is all but whole is said to be so, without a row of nines and without reading as 100%."""

import pytest

import cutline as cl
from cutline.core import formatting
from cutline.render.section import Cell
from cutline.render.workbook.numbers import formats_of


@pytest.mark.parametrize(
    ("share", "text"), [(0.99998, "99.9980%"), (0.999991, ">99.999%"), (0.9999999, ">99.999%"), (1, "100%")]
)
def test_as_text(share, text):
    assert formatting.percent(share) == text


def test_in_a_verdict():
    assert "accuracy >99.999%" in cl.matrix("tp=50,fp=1,tn=9999949").verdict


def test_a_workbook_keeps_the_number_and_shows_the_same():
    (found,) = formats_of([Cell(">99.999%", value=0.9999999)])
    assert found.code == '[>0.99999]">99.999%";#,##0.000%'

"""Delimited text is read block by block, and no seam shows."""

import csv
import io
import re
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.core.errors import InputError
from cutline.data import files
from cutline.data.formats import bits, delimited, encoding, records

ROWS = "a,1,0.5\n" * 60


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", 100)
        patch.setattr(records, "LONGEST_CELL", 60)
        patch.setattr(encoding, "_JUDGED_AT_ONCE", 31)
        yield


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.text('ab,"\né^x', max_size=8).map("x{}.".format), min_size=1, max_size=60), st.booleans())
def test_cells_and_their_lines_are_those_of_pythons_reader(tmp_path_factory, labels, spaced):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n\n" if spaced else "\n").writerows(
        [["g", "y", "p", "q", "r"], *([label, 1, 0.5, 0, 0] for label in labels)]
    )
    (path := tmp_path_factory.getbasetemp() / "blocks.csv").write_bytes(text.getvalue().encode())
    reader = csv.reader(io.StringIO(text.getvalue()))
    lines = [f"line {reader.line_num - row[0].count(chr(10))}" for row in reader if row][1:]
    column = files.read(path, files.Request(("g", "y"))).columns["g"]
    assert column.cells.to_list() == labels
    assert [column.place(row) for row in range(len(labels))] == lines


@settings(derandomize=True, max_examples=50, database=None)
@given(st.integers(1, 300), st.integers(0, 1000))
def test_bits_count_like_booleans(size, seed):
    first, second = np.random.default_rng(seed).random((2, size)) < [[0.1], [0.03]]
    packed, other = (bits.joined([bits.packed(flags[:8]), bits.packed(flags[8:])]) for flags in (first, second))
    positions = np.arange(size)
    assert bits.running_count(packed, positions).tolist() == first.cumsum().tolist()
    assert bits.at(bits.running_parity(packed), positions).tolist() == (first.cumsum() % 2 == 1).tolist()
    assert bits.any_follows(packed, other) == (first[:-1] & second[1:]).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"g,y,p\n{ROWS}a,1\n{ROWS}", "line 62 has 2"),
        (f"g,y,p\n{ROWS}\na,1,high\n{ROWS}", "at line 63: 'high'"),
        (f"g,y,p\n{ROWS}Total,1,0.5\n{ROWS}", "totals row at line 62"),
        (f"g,y,p\n{ROWS}Average,,0.5\n" + "\n" * 400, "totals row at line 62"),
        (f'g,y,p\n{ROWS}"a,1,0.5\na,1,0.5\nb",1,0.5\n{ROWS}', "A quote mark at line 62"),
        ("p,y,p\n" + "0.5,1,0.5\n" * 60 + "0.5,1,0.6\n", "2 columns named 'p'"),
    ],
    ids=range(6),
)
def test_a_fault_in_a_later_block_is_found(read, write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(write(text))


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize(
    ("last", "message"), [("Smith,1,0,0.5,", "line {} has 5"), ("North Total,,0.5,", "totals row at line {}")]
)
def test_the_last_row_is_judged_beside_those_above(write, last, message, ending):
    for rows in range(20, 40):
        path = write("g,y,p,note\n" + "North,1,0.5,\n" * rows + last + ending)
        with pytest.raises(InputError, match=message.format(rows + 2)):
            files.read(path, files.Request(("y", "p")))


def test_a_customer_called_total_is_cleared_by_its_rows_in_other_blocks(read, write):
    assert len(read(write("g,y,p\n" + f"{ROWS}Total,1,0.5\n" * 3 + ROWS)).event) == 243


def test_every_block_has_the_encoding_of_the_whole_file(write):
    path = write(f"g,y,p\nKöln,1,0.5\n{ROWS}".encode() + b"caf\xe9,1,0.5\n")
    first, *_ = files.pieces(path, files.Request(("g",)))
    assert (first.columns["g"].cells[0], first.encoding) == ("Köln".encode().decode("cp1252"), "Windows-1252")


def test_a_letter_cut_in_two_by_a_block_is_still_utf_8(read, write):
    found = read(write("g,y,p\n" + f"€€€€€,1,0.5\n{ROWS}" * 9), by="g")
    assert (set(found.by["g"].labels), found.origin.encoding) == ({"a", "€€€€€"}, None)


def test_points_elsewhere_leave_decimal_commas_alone(read, write):
    found = read(write("g;y;p\n" + "St. Gallen;1;0,5\n" * 30), by="g")
    assert (found.by["g"].labels, found.scores["p"].tolist()) == (("St. Gallen",), [0.5] * 30)


def test_a_row_that_starts_like_a_zlib_stream(read, write):
    assert read(write("Title\ng,y,p\nx^2,1,0.5\n\nb,0,0.25\n"), by="g").by["g"].labels == ("b", "x^2")


def test_long_text_is_large_only_if_it_has_too_many_rows(write):
    path = write(f"g,y,p\n{ROWS}")
    assert [files.is_large(path, most_rows, most_text=100) for most_rows in (50, 70)] == [True, False]


def test_a_refusal_leaves_no_thread_reading_ahead(tmp_path):
    (tmp_path / "a.csv").write_text(f"g,y,p\n{ROWS}")
    (tmp_path / "b.csv").write_text(f"g,y,p\n{ROWS}a,1,high\n{ROWS}")
    before = set(threading.enumerate())
    with pytest.raises(InputError) as refusal:  # which is kept, as a notebook keeps its last error
        cl.evaluate(tmp_path, outcome="y", score="p")
    assert set(threading.enumerate()) <= before
    assert "'high'" in str(refusal.value)

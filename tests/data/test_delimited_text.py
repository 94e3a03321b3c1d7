import csv
import gzip
import io
import re
from decimal import Decimal

import pytest
from helpers.copies import add_column
from hypothesis import given, settings
from hypothesis import strategies as st

from cutline.core.errors import InputError

LONG = "1,0.5,x\n" * 70_000  # beyond any sample, and more than one block


@pytest.mark.parametrize(
    "text",
    [
        "y,p\n1,0.5\n0,0.25",
        "y,p\r1,0.5\r0,0.25\r",
        "y,p\r\r\n1,0.5\r\r\n0,0.25\r\r\n",
        "\ufeff Y , P \n TRUE , 0.5 \n 0.0 , 0.25 \n",
        'sep=;\nThe "Q3 run, p\n\ny;p\n1;0,5\n;\n \n0;0,25\n;;;\n',
        'y,p\n1,"0,5"\n0,"0,25"\n',
        "y|p|\n1|50%\n0|25 %\n",
        "y\tp\n1\t0.5\t\n0\t0.25\t\n",
        'y,p,"two\nlines"\n1,0.5,"a,\n""b"""\n0,0.25,\n',
        'y,p,"note\n1,0.5,a\n0,0.25,b\n',
        'a,y,p\n55" set,1,0.5\n40" set,0,0.25\n',
        'a, y, p\n"b, c" , "1", 0.5\n"Big Al, 0, 0.25\n',
        "x,x,y,p\n#1,,1,0.5\naverage,2,0,0.25\n",
    ],
)
def test_untidy_files_read_like_the_clean_one(read, write, text):
    rows = read(write(text))
    assert (rows.event.tolist(), rows.scores["p"].tolist()) == ([True, False], [0.5, 0.25])


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5), ("1 234.5", 1234.5), ("1'234'567", 1234567), ("12,34,567.5", 1234567.5),
        ("$1,200", 1200), ("-$5", -5), ("$-5", -5), ("($1,200.50)", -1200.5), ("$ (3)", -3), ("12.5 €", 12.5),
        ("EUR 7", 7), ("\u22123", -3), ("3-", -3), ("0.7%", 0.007), ("(2.9%)", -0.029), (" 1E-3 ", 0.001),
    ],
)  # fmt: skip
@pytest.mark.parametrize("marks", [".,", ",."])
def test_numbers_as_people_write_them(read, write, cell, value, marks):
    text = f"y;p;a\n1;0.5;{cell}\n".translate(str.maketrans(".,", marks))
    if cell == "12,34,567.5" and marks == ",.":  # lakhs are written with commas only
        with pytest.raises(InputError, match="non-numeric"):
            read(write(text), payoff="fn=a")
    else:
        assert read(write(text), payoff="fn=a").money["a"].tolist() == [value]


@pytest.mark.parametrize("cell", ["1,23", "0,125", "1.2.3", "1 2", "-", "%", "(-5)", "5k", "#DIV/0!", "0x10"])
def test_what_is_no_number_is_refused_even_when_dropping(read, write, cell):
    with pytest.raises(InputError, match=re.escape(f"at line 3: '{cell}'")):
        read(write(f"y;p\n1;0.5\n0;{cell}\n"), missing="drop")


@pytest.mark.parametrize("cell", ["", " ", '""', "NA", "n/a", "#N/A", "NaN", "null", "None", "."])
def test_spellings_of_missing(read, write, cell):
    path = write(f'Title\ny,p,note\n1,0.5,"a\nb"\n\n0,{cell},c\n')
    with pytest.raises(InputError, match="1 missing value, at line 6"):
        read(path)
    assert read(path, missing="drop").origin.dropped == 1


def test_the_decimal_mark_is_settled_by_any_number_or_by_the_user(read, write):
    doubtful = "y;p;a\n" + "1;600;1.051\n" * 300
    with pytest.raises(InputError, match=r"'1\.051' at line 2.*--decimal"):
        read(write(doubtful), payoff="fn=a")
    for text, decimal, value in [
        (doubtful, "comma", 1051),
        (doubtful, "point", 1.051),
        (doubtful + "1;600,5;1\n", None, 1051),
        (doubtful + "1;600;1.000.000\n", None, 1051),
        (doubtful + "1;600.5;1\n", None, 1.051),
        (doubtful.replace(";", ","), None, 1.051),
    ]:
        assert read(write(text), payoff="fn=a", decimal=decimal).money["a"][0] == value


def test_late_rows_may_be_written_another_way(read, write):
    rows = read(write(f'y,p,g\n{LONG}FALSE,12.5%,5" disk\n'), by="g")
    assert (rows.event[-1], rows.scores["p"][-1], rows.by["g"].labels) == (False, 0.125, ('5" disk', "x"))


def test_quoted_cells_may_cross_blocks(read, write):
    rows = read(write("y,p,g\n" + ('1,0.5,"' + "a,\n" * 999 + '"\n') * 200))
    assert rows.scores["p"].tolist() == [0.5] * 200


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,p,g\n1,0.5,x\n0,0.5\n", "The header has 3 cells, but line 3 has 2"),
        ("y,p,g\n1,0.5,x,y\n0,0.5\n", "line 2 has 4 (the first of 2 rows that differ)"),
        ("y,p,g\n1,0,5,x\n", "line 2 has 4. Put quotes round"),
        ("y,p,g\n1,0,5,\n1,1,\n", "line 2 has 4"),
        (f"y,p,g\n{LONG}1,0,5,x\n", "line 70002 has 4"),
        ("y,p,p\n1,0.5,0.6\n", "The header at line 1 has 2 columns named 'p' (columns 2 and 3)"),
        ("g,y,p\na,1,0.5\nb,0,0.5\nTotal,1,1.0\n", "totals row at line 4"),
        ("g,y,p\na,1,0.5\nGrand total:,1\n", "totals row at line 3"),
        ("g,y,p\na,1,0.5\nAverage,,0.5\n", "totals row at line 3"),
        ("y,p\n1,0.5\n1,0.5\n0,0.5\n2,1.5\n", "'2' is first at line 5"),
        ("y,p\n1,0.5\ny,p\n0,0.5\n", "The header is repeated at line 3"),
        ("0,0.1\n1,0.2\ny,p\n0,0.5\n", "rows of data above it"),
        ('y,p,g\n1,0.5,"Al\n0,0.5,b\n0,0.5,55"\n', "A quote mark at line 2 makes one row of 3 lines"),
        ("y;p\n1;0,5\n0;0.25\n", "line 3: '0.25'. The decimal mark here is ','"),
        ('y,p\n1,"1,051"\n', "'1,051' at line 2"),
        ("y,p\n1,0.5\n0,1e999\n", "1 infinite value, at line 3"),
        ("A title\nyy;pp\n1;0,5\n", "no column 'y'. Did you mean 'yy'?"),
        ("y,p\n\n", "no rows"),
        ("\n \n", "no header"),
        ("", "no header"),
        ("y,p\n1,0.5\n".encode("utf-16-le"), "save it as CSV in UTF-8"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_damaged_files(read, write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(write(text))


@st.composite
def tables(draw):
    """Rows of outcome, score, amount and note, and the same as a file in a random dialect."""
    amounts = st.integers(-(10**9), 10**9).map(lambda cents: Decimal(cents) / 100)
    notes = st.text("ab é€,;|\t\"'#", max_size=6)
    row = st.tuples(st.booleans(), st.floats(0, 1, exclude_max=True), amounts, notes)
    rows = draw(st.lists(row, min_size=1, max_size=8))
    marks = str.maketrans(".,", draw(st.sampled_from([".,", ",.", ", "])))
    truth = draw(st.sampled_from([("0", "1"), ("FALSE", "true"), ("-1", " 1")]))
    score = draw(st.sampled_from([repr, lambda p: f"{Decimal(repr(p)).scaleb(2):.400f}".rstrip("0") + "0000%"]))
    money = draw(st.sampled_from(["{:.2f}", "{:,.2f}", "{:,.2f} €", "${:,.2f}"]))
    dialect = {
        "delimiter": draw(st.sampled_from(",;\t|")),
        "lineterminator": draw(st.sampled_from(["\n", "\r\n", "\r"])),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    order, text = draw(st.permutations(range(4))), io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerows(draw(st.sampled_from([[], [["Run of 3 May"], []]])))
    writer.writerow([["Y", " p", "a ", "note"][i] for i in order])
    for y, p, a, note in rows:
        cells = [truth[y], score(p).translate(marks), money.format(a).translate(marks), note]
        writer.writerows([[cells[i] for i in order], *draw(st.sampled_from([[], [[]], [[""] * 4]]))])
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return rows, text.getvalue().encode(encoding), encoding, dialect


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(tables(), st.booleans())
def test_any_dialect_reads_back_and_copies_unchanged(read, tmp_path_factory, table, packed):
    rows, content, encoding, dialect = table
    path = tmp_path_factory.getbasetemp() / "dialect"
    path.write_bytes(gzip.compress(content) if packed else content)
    found = read(path, payoff="fn=a")
    assert found.event.tolist() == [row[0] for row in rows]
    assert found.scores["p"].tolist() == [row[1] for row in rows]
    assert found.money["a"].tolist() == [float(row[2]) for row in rows]

    path.write_bytes(copy := add_column(path, "p", "half", lambda p: p / 2))
    assert read(path, score="half", payoff="fn=a").scores["half"].tolist() == [row[1] / 2 for row in rows]
    before, after = (
        list(csv.reader(io.StringIO(each.decode(encoding), newline=""), **dialect))
        for each in (content, gzip.decompress(copy) if packed else copy)
    )
    assert [row[:4] for row in after] == before


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*'01,,;"\n\r .%é', "1,0.5\n", "\n0,1"]), max_size=14))
def test_any_text_gives_rows_or_an_input_error(read, tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "noise"
    path.write_bytes(("y,p\n" + "".join(pieces)).encode())
    try:
        rows = read(path)
    except InputError:
        return
    assert 0 < len(rows.event) == len(rows.scores["p"]) <= len(pieces)


@pytest.mark.parametrize(("last", "value"), [("1.051", 1051), ("1,051", 1.051), ("1 051,5", 1051.5), ("5%", 0.05)])
def test_a_late_number_of_another_form_under_decimal_commas(read, write, last, value):
    rows = read(write("y;p\n" + "1;0,5\n" * 300 + f"0;{last}\n"))
    assert rows.scores["p"].tolist() == [0.5] * 300 + [value]


def test_thousands_commas_are_not_decimal_commas(read, write):
    assert read(write("y;p\n1;0.5\n0;1,051\n")).scores["p"].tolist() == [0.5, 1051]

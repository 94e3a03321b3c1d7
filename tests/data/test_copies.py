import datetime as dt
import gzip
import io
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers.copies import add_column, with_column

import cutline as cl
from cutline.core.errors import InputError
from cutline.data.formats import columnar, delimited, json_lines, records


def half(scores):
    return scores / 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('Title\n\nid,p\n007,"0.50"\n\n"a\nb",NA\n5" é,25%',
         'Title\n\nid,p,q\n007,"0.50",0.25\n\n"a\nb",NA,\n5" é,25%,0.125'),
        ("é;p\r\n1;0,5\r\n;\r\n", "é;p;q\r\n1;0,5;0,25\r\n;\r\n"),
        ("a;p\r1,5;601\r", "a;p;q\r1,5;601;300,5\r"),
        ('a,p\n1,"0,5"\n', 'a,p,q\n1,"0,5","0,25"\n'),
        ("a|p\n1|0.5|\n", "a|p|q\n1|0.5|0.25\n"),
        ("a|p|\n1|0.5\n", "a|p||q\n1|0.5||0.25\n"),
        ("p\n0.5\n", "p,q\n0.5,0.25\n"),
        ("p\n0,5\n", "p;q\n0,5;0,25\n"),
        ("a,p\n", "a,p,q\n"),
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_delimited_text_gains_a_cell_and_loses_nothing(write, before, after, mark, codec):
    assert add_column(write((mark + before).encode(codec)), "p", "q", half) == (mark + after).encode(codec)


def test_gzip_stays_gzip_and_odd_names_are_quoted(write):
    copy = add_column(write(gzip.compress(b"a,p\n1,0.5\n")), "p", 'p, "new"', half)
    assert gzip.decompress(copy) == b'a,p,"p, ""new"""\n1,0.5,0.25\n'


def test_json_lines_keep_their_text(write):
    copy = add_column(write('{"p": 0.50, "a": {"b": 1e3}}\r\n\n{}'), "p", "q", half)
    assert copy == b'{"p": 0.50, "a": {"b": 1e3},"q":0.25}\r\n\n{"q":null}'


@pytest.mark.parametrize("kind", ["parquet", "ipc", "ipc_stream"])
@pytest.mark.parametrize("has_pyarrow", [True, False])
def test_typed_files_keep_their_types(write, monkeypatch, kind, has_pyarrow):
    monkeypatch.setattr(columnar, "find_spec", lambda name: has_pyarrow)
    columns = {"id": ["007", None], "due": [Decimal("1.10"), None], "at": [dt.datetime(2024, 7, 1), None]}
    frame = pl.DataFrame(columns | {"list": [[1], []], "p": pl.Series([0.5, None], dtype=pl.Float32)})
    getattr(frame, f"write_{kind}")(file := io.BytesIO())
    copy = getattr(pl, f"read_{kind}")(add_column(write(file.getvalue()), "p", "q", half))
    assert copy.drop("q").schema == frame.schema
    assert copy.drop("q").equals(frame)
    assert copy["q"].to_list() == [0.25, None]


@pytest.mark.parametrize("table", [lambda c: pd.DataFrame(c, index=[7, 3]), pl.DataFrame, pa.table])
def test_frames_come_back_as_their_own_kind(table):
    frame = table({"P": [0.5, None]})
    copy = with_column(frame, "p", "q", half)
    assert type(copy) is type(frame)
    assert pa.array(copy["q"]).to_pylist() == [0.25, None]
    assert frame.shape == (2, 1)


def test_types_that_polars_lacks_survive_in_parquet(write):
    columns = {"id": pa.array([b"0123456789abcdef"], pa.uuid()), "at": pa.array([dt.time(1)], pa.time32("ms"))}
    pq.write_table(table := pa.table(columns | {"name": ["a"], "p": [0.5]}), file := io.BytesIO())
    copy = pq.read_table(io.BytesIO(add_column(write(file.getvalue()), "p", "q", half)))
    assert copy.drop_columns("q").equals(table)


def test_a_pandas_index_survives_in_parquet(write):
    frame = pd.DataFrame({"p": [0.5, 1.0], "g": pd.Categorical(["b", "a"])}, index=pd.Index([7, 3], name="id"))
    copy = pd.read_parquet(io.BytesIO(add_column(write(frame.to_parquet()), "p", "q", half)))
    assert copy.to_dict() == frame.assign(q=[0.25, 0.5]).to_dict()


def test_refusals(write, tmp_path):
    with pytest.raises(InputError, match="already a column 'q'"):
        add_column(write("p,Q\n0.5,1\n"), "p", "q", half)
    with pytest.raises(InputError, match="Did you mean 'pd'"):
        add_column(write("pd,a\n0.5,1\n"), "pdd", "q", half)
    pl.DataFrame({"p": [0.5]}).write_excel(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        add_column(tmp_path / "book.xlsx", "p", "q", half)


def test_a_long_file_keeps_every_byte(tmp_path):
    lines = [f"{'x' * (n % 7)},{n % 100 / 100}" for n in range(20_000)]
    (tmp_path / "in.csv").write_bytes("\r\n".join(["id,pd", *lines]).encode())
    shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.1)
    shift.add_to_file(tmp_path / "in.csv", tmp_path / "out.csv")
    kept, added = zip(
        *(line.rsplit(",", 1) for line in (tmp_path / "out.csv").read_bytes().decode().split("\r\n")[1:]), strict=True
    )
    assert list(kept) == lines
    assert list(map(float, added)) == shift.apply([n % 100 / 100 for n in range(20_000)]).tolist()


def test_a_copy_may_not_pose_as_another_format(tmp_path):
    (tmp_path / "in.csv").write_text("pd\n0.5\n")
    shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.1)
    with pytest.raises(InputError, match=r"ends in '\.csv'"):
        shift.add_to_file(tmp_path / "in.csv", tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 301)
    monkeypatch.setattr(records, "LONGEST_CELL", 60)
    monkeypatch.setattr(json_lines, "BLOCK", 301)
    monkeypatch.setattr(columnar, "COPIED_ROWS", 64)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "codec"), [("", "utf-8"), ("\ufeff", "utf-16-le"), ("", "cp1252")])
def test_text_is_copied_in_pieces_without_a_seam(write, small_pieces, end, mark, codec):
    notes = ["a", f'"b{end}c"', '"d,""e"""', ""] * 50 + ["é€"] * 100  # the encoding shows only late
    gaps = [end * (1 + (n % 7 == 0)) for n in range(300)]

    def text(name, cell):
        rows = (f"{notes[n]},{n / 4}{cell(n)}{gaps[n]}" for n in range(300))
        return f"{mark}Title{end}{end}note,p{name}{end}{''.join(rows)}{end}".encode(codec)

    assert add_column(write(text("", lambda n: "")), "p", "é", half) == text(",é", lambda n: f",{n / 8}")


def test_the_decimal_mark_holds_from_piece_to_piece(write, small_pieces):
    copy = add_column(write("a;p\n1;0,5\n" + "1;1.000\n" * 200), "p", "q", half)
    assert copy.endswith(b"1;1.000;500,0\n")
    with pytest.raises(InputError, match="line 203"):
        add_column(write("a,p\n" + "1,1.051\n" * 201 + '1,"0,5"\n'), "p", "q", half)


def test_json_lines_may_hold_the_key_only_late(write, small_pieces):
    copy = add_column(write('{"a": 1}\n' * 100 + '{"p": 1}\n'), "p", "q", half)
    assert copy == b'{"a": 1,"q":null}\n' * 100 + b'{"p": 1,"q":0.5}\n'
    with pytest.raises(InputError, match="no column 'p'"):
        add_column(write('{"a": 1}\n' * 100), "p", "q", half)
    with pytest.raises(InputError, match="line 101"):
        add_column(write('{"p": 1}\n' * 100 + '{"p": "x"}\n'), "p", "q", half)


@pytest.mark.parametrize("kind", ["parquet", "ipc", "ipc_stream"])
@pytest.mark.parametrize("has_pyarrow", [True, False])
@pytest.mark.parametrize("rows", [0, 200])
def test_typed_files_are_copied_in_pieces(write, monkeypatch, small_pieces, kind, has_pyarrow, rows):
    monkeypatch.setattr(columnar, "find_spec", lambda name: has_pyarrow)
    frame = pl.select(p=pl.int_range(rows) * 1.0).with_columns(g=pl.col("p").cast(pl.String).cast(pl.Categorical))
    getattr(frame, f"write_{kind}")(file := io.BytesIO())
    copy = getattr(pl, f"read_{kind}")(add_column(write(file.getvalue()), "p", "q", half))
    assert copy.equals(frame.with_columns(q=pl.col("p") / 2))
    getattr(pl.DataFrame({"p": [0.5] * 199 + [float("inf")]}), f"write_{kind}")(file := io.BytesIO())
    with pytest.raises(InputError, match="row 200"):
        add_column(write(file.getvalue()), "p", "q", half)


def test_a_fault_in_a_late_piece_leaves_the_target_as_it_was(tmp_path, small_pieces):
    (tmp_path / "in.csv").write_text("a,pd\n" + "1,0.5\n" * 500 + "1,high\n")
    (tmp_path / "out.csv").write_text("before")
    shift = cl.recalibrate(score="pd", method="prior_shift", trained_rate=0.5, prevalence=0.1)
    with pytest.raises(InputError, match="line 502"):
        shift.add_to_file(tmp_path / "in.csv", tmp_path / "out.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "before"

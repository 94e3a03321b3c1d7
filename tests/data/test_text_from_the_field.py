"""Text files as spreadsheets, R, Spark and other locales write them."""

import csv
import io
import re
import zipfile

import pytest
import xlsxwriter
from helpers.copies import add_column
from typer.testing import CliRunner

import cutline as cl
from cutline.cli.commands import app
from cutline.core.errors import InputError
from cutline.data import collection, files
from cutline.data.column import Request
from cutline.data.formats import delimited, packing, records

NORTH = "North,0,0.1,400\nNorth,1,0.7,250.5\nNorth,0,0.2,100\n"
SOUTH = "South,1,0.6,300\nSouth,0,0.3,900\n"


def half(scores):
    return scores / 2


@pytest.mark.parametrize(
    "row",
    [
        "Subtotal,1,1.0,750.5", "SUB-TOTAL:,1,0.3,751", "Grand total,1,0.3,9", "Subtotal Q1,1,0.3,9", "Total,1,0.3,9",
        "North Total,1,0.3,9", "Total for North,1,,9", '"North Total",,,750.5', "Total Q1,1,0.3,750.5",
        "Zwischensumme,1,0.3,9",
    ],
)  # fmt: skip
def test_a_total_among_the_rows_is_refused(read, write, row):
    with pytest.raises(InputError, match="totals row at line 7"):
        read(write(f"Loans\n\ng,y,p,a\n{NORTH}{row}\n{SOUTH}"), missing="drop")


def test_totals_are_found_in_any_column_at_any_depth_and_however_many(read, write):
    rows = '7,1,0.5,"North",10\n' * 150_000
    with pytest.raises(InputError, match=r"line 150002 \('North Total'\)"):
        read(write(f"id,y,p,g,a\n{rows},1,0.5,North Total,1500000\n8,0,0.5,South,10\n"))
    with pytest.raises(InputError, match="totals row at line 5"):
        read(write("g,y,p,a\n" + f"{NORTH}Total,1,1.0,750.5\n" * 3 + SOUTH))
    with pytest.raises(InputError, match="totals row at line 902"):
        read(write("g,y,p\n" + "Total loss,1,0.5\n" * 900 + "Subtotal,1,0.5\nTheft,0,0.5\n"))


@pytest.mark.parametrize(
    "labels",
    [
        ["Shell", "Total Energies", "BP"],
        ["Loss", "Total loss", "Total loss", "Theft", "Total loss", "Loss"],
        ["Partial", "Total", "Partial", "Partial", "Total", "Partial"],
        ["Summers", "Sum assured", "Perte totale", "Totally", "x"],
    ],
)
@pytest.mark.parametrize("form", ["{0},1,0.5,{1}", "{1},1,0.5,{0}"])
def test_labels_that_only_sound_like_totals_are_data(read, write, labels, form):
    rows = [form.format(label, 130 + 7 * n) for n, label in enumerate(labels)]
    assert len(read(write("\n".join(["g,y,p,a", *rows]))).event) == len(labels)


def test_thousands_points_in_a_comma_separated_file(read, write):
    path = write("y,p,a\n1,600,7.888\n0,700,950\n")
    with pytest.raises(InputError, match=r"'7\.888' at line 2.*--decimal"):
        read(path, payoff="fn=a")
    assert read(path, payoff="fn=a", decimal="comma").money["a"].tolist() == [7888, 950]


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("plain_rows", [1, 500])
@pytest.mark.parametrize(("separator", "mark", "word"), [(",", ".", "point"), (";", ",", "comma")])
def test_a_score_does_not_settle_the_mark_of_an_amount(write, separator, mark, word, plain_rows, files):
    plain = "y|p|a\n" + "1|0.25|950\n" * plain_rows
    texts = [plain] * (files - 1) + [plain + "1|0.5|7.888\n0|0.5|12.000\n"]
    paths = [write(text.replace(".", mark).replace("|", separator), f"{n}.csv") for n, text in enumerate(texts)]
    settings = {"outcome": "y", "score": "p", "payoff": "fn=-a"}
    with pytest.raises(InputError, match=rf"'7.888' at line {plain_rows + 2}.*--decimal {word}"):
        cl.evaluate(paths, **settings)
    lost = cl.evaluate(paths, **settings, decimal=word).baselines["pass_everyone"].profit.value
    assert lost == pytest.approx(-950 * plain_rows * files - 7.888)


def test_a_rule_is_not_applied_to_amounts_that_read_two_ways(write, tmp_path):
    table = {"y": [0, 1, 0, 1, 1, 0], "p": [0.1, 0.3, 0.5, 0.7, 0.2, 0.4], "a": [9, 800, 30, 70, 500, 20]}
    result = cl.evaluate(table, outcome="y", score="p", payoff="fraud(a, 50)")
    with pytest.raises(InputError, match="decimals or thousands"):
        result.option("p by expected value").rule.add_to_file(write("p,a\n0.25,7.888\n0.5,950\n"), tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("scores", "amounts"),
    [("0.125 1 0.5", "7.888 950 12.5"), ("600 700", "7.888 950.000"), ("600 700", "7.888 0"), ("1.125 2.250", "5 950")],
)
def test_three_decimals_are_no_thousands(read, write, scores, amounts):
    rows = [f"1,{p},{a}" for p, a in zip(scores.split(), amounts.split(), strict=True)]
    found = read(write("\n".join(["y,p,a", *rows])), payoff="fn=a")
    assert [*found.scores["p"], *found.money["a"]] == [float(n) for n in f"{scores} {amounts}".split()]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("Łódź", "windows-1250"), ("Москва", "1251"), ("大阪府", "shift-jis"), ("München", "cp850")],
)
def test_other_code_pages_are_named_where_a_label_is_used(read, write, label, encoding):
    content = f"y,p,g\n0,0.5,x\n1,0.5,{label}\n".encode(encoding)
    path = write(content)
    assert read(path).origin.encoding is None
    with pytest.raises(InputError, match=r"column 'g' has .* at line 3.*--encoding"):
        read(path, by="g")
    found = read(path, by="g", encoding=encoding)
    assert (set(found.by["g"].labels), found.origin.encoding) == ({"x", label}, None)
    for named in (None, encoding):
        copy = add_column(path, "p", "q", half, encoding=named)
        assert copy.decode(encoding) == f"y,p,g,q\n0,0.5,x,0.25\n1,0.5,{label},0.25\n"


@pytest.mark.parametrize("first", ["N° client", "£ balance"])
@pytest.mark.parametrize("label", ["Zürich", "Créé", "Créé-2", "<£10k", "Côte d\u2019Azur"])
def test_sound_windows_1252_is_read_and_said_to_be_assumed(read, write, first, label):
    found = read(write(f"{first},y,p,g\n1,1,0.5,{label}\n".encode("cp1252")), by="g")
    assert (found.by["g"].labels, found.origin.encoding) == ((label,), "Windows-1252")


def test_a_stray_byte_matters_only_in_a_used_label_or_a_copy(read, write):
    path = write("y,p,g,note\n1,0.5,Zürich,".encode() + b"caf\xe9\n")
    assert read(path).scores["p"].tolist() == [0.5]
    assert read(path, by="g", encoding="utf-8").by["g"].labels == ("Zürich",)
    with pytest.raises(InputError, match="column 'note'"):
        read(path, by="note", encoding="utf-8")
    with pytest.raises(InputError, match="a copy would lose"):
        add_column(path, "p", "q", half, encoding="utf-8")
    assert read(write(b'{"y": 1, "p": 0.5, "note": "caf\xe9"}')).scores["p"].tolist() == [0.5]


def test_a_header_in_another_code_page_points_to_encoding(read, write):
    with pytest.raises(InputError, match=r"no 'płeć'.*--encoding"):
        read(write("y,p,płeć\n1,0.5,K\n".encode("cp1250")), by="płeć")


@pytest.mark.parametrize("name", ["klingon", "hex", "idna", "a\0"])
def test_an_unknown_encoding(read, write, name):
    with pytest.raises(InputError, match="no encoding"):
        read(write("y,p\n1,0.5\n"), encoding=name)


@pytest.mark.parametrize(
    ("codec", "named"),
    [
        ("cp1252", None),
        ("utf-16", None),
        ("utf-16-le", "utf-16-le"),
        ("utf-16-le", "UTF16"),
        ("utf-32-le", "utf-32"),
        ("utf-32", None),
    ],
)
def test_blocks_are_decoded_like_the_whole(write, monkeypatch, codec, named):
    monkeypatch.setattr(delimited, "BLOCK", 60)
    monkeypatch.setattr(records, "LONGEST_CELL", 10)
    labels = ["x"] * 50 + ["Zürich"] + ["x"] * 50
    pieces = list(files.pieces(write("\n".join(["g", *labels]).encode(codec)), Request(("g",), encoding=named)))
    assert [cell for piece in pieces for cell in piece.columns["g"].cells] == labels
    assert any(piece.encoding for piece in pieces) == (codec == "cp1252")


def test_a_saved_map_takes_the_encoding(write, tmp_path):
    shift = cl.recalibrate(score="ryzyko_złe", method="prior_shift", trained_rate=0.5, prevalence=0.2)
    shift.to_json(saved := tmp_path / "map.json")
    source, copy = write("ryzyko_złe\n0.5\n".encode("cp1250")), tmp_path / "copy.csv"
    words = ["recalibrate", source, "--map", saved, "--output", copy, "--encoding", "windows-1250"]
    assert CliRunner().invoke(app, list(map(str, words))).exit_code == 0
    header, row = csv.reader(copy.read_text("cp1250").splitlines())
    assert (header[1], float(row[1])) == ("ryzyko_złe_calibrated", pytest.approx(0.2))


def test_quotes_escaped_as_spark_does(read, write):
    text = 'g,y,p\n"a \\"b\\", c",1,0.5\n"55\\"",0,0.25\n"d,\\\\",0,0.25\n'
    found = read(write(text), by="g")
    assert (found.event.tolist(), found.by["g"].labels[:2]) == ([True, False, False], ('55"', 'a "b", c'))
    assert add_column(write(text), "p", "q", half).startswith(b'g,y,p,q\n"a \\"b\\", c",1,0.5,0.25\n')
    assert read(write('g,y,p\n"C:\\",1,0.5\n5" x,0,0.5\n'), by="g").by["g"].labels == ('5" x', "C:\\")


def test_a_folder_of_json_as_spark_writes_it(write, tmp_path):
    write("", "part-00000.json")
    write('{"y":1,"p":0.9}\n{"y":0,"p":0.1}\n', "part-00001.json")
    write('{"y":1,"p":0.4,"g":"a"}\n{"y":0,"p":0.5,"g":"a"}\n', "part-00002.json")
    write('{"id":7}\n', "part-00003.json")
    found = cl.evaluate(tmp_path, outcome="y", score="p", by="g", missing="drop")
    assert (found.models["p"].ranking.roc_auc.value, found.origin.dropped) == (0.75, 1)
    with pytest.raises(InputError, match=r"missing value, at line 1 of .*part-00003"):
        cl.evaluate(tmp_path, outcome="y", score="p")
    with pytest.raises(InputError, match="no column 'gg'"):
        cl.evaluate(tmp_path, outcome="y", score="p", by="gg")


def test_only_a_part_may_be_empty(write):
    part = write("", "part-00000.csv")
    with pytest.raises(InputError, match="no rows"):
        cl.evaluate(part.parent, outcome="y", score="p")
    with pytest.raises(InputError, match=r"feb\.csv.*saved in full"):
        cl.evaluate([write("y,p\n1,0.5\n0,0.1\n"), write("", "feb.csv")], outcome="y", score="p")


@pytest.mark.parametrize("most_cells", [1, 1000])
def test_an_assumed_code_page_is_known_for_several_files(write, monkeypatch, most_cells):
    monkeypatch.setattr(collection, "MOST_CELLS", most_cells)
    paths = [write("y,p,g\n1,0.5,Köln\n0,0.1,Köln\n".encode(codec), codec) for codec in ("cp1252", "utf-8")]
    assert cl.evaluate(paths, outcome="y", score="p", by="g").origin.encoding == "Windows-1252"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["g", "y", "p"], ["North", 1, 0.5], [], ["North Total", 1, None], ["South", 0, 0.1]], "totals row at row 4"),
        ([[1, 0.5], [0, 0.25]], "no header"),
    ],
)
def test_workbooks_meet_the_same_checks(read, tmp_path, rows, message):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "book.xlsx", outcome=str(rows[0][-2]), score=str(rows[0][-1]), missing="drop")


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_one_table_in_a_zip_archive(read, write):
    path = write(zipped({"a/": "", "a/t.csv": "y,p\n1,0.5\n", "__MACOSX/a/._t.csv": "x"}), "t.zip")
    assert read(path).scores["p"].tolist() == [0.5]
    assert zipfile.ZipFile(io.BytesIO(add_column(path, "p", "q", half))).read("a/t.csv") == b"y,p,q\n1,0.5,0.25\n"


def test_zip_archives_that_are_refused(read, write, monkeypatch):
    with pytest.raises(InputError, match=r"holds 2 files \('a\.csv' and 'b\.csv'\)"):
        read(write(zipped({"a.csv": "y,p\n1,0.5\n", "b.csv": "y,p\n1,0.5\n"})))
    long = zipped({"a.csv": "y,p\n" + "1,0.5\n" * 200_000})
    for damaged in (long[:-30], long[:60] + b"????" + long[64:]):
        with pytest.raises(InputError, match="cut off"):
            read(write(damaged))
    monkeypatch.setattr(packing, "ALWAYS_ALLOWED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        read(write(long))


def test_identical_columns_of_one_name_are_one(read, write):
    assert read(write("p,y,p\n0.5,1,0.5\n0.25,0,0.25\n")).scores["p"].tolist() == [0.5, 0.25]
    with pytest.raises(InputError, match="2 columns named 'p'"):
        read(write("p,y,p\n" + "0.5,1,0.5\n" * 500 + "0.25,0,0.26\n"))


@pytest.mark.parametrize("separator", " \t,")
@pytest.mark.parametrize("row_names", [("", ""), ('"1"|', '"Fiat 128"|')])
def test_tables_as_r_writes_them(read, write, separator, row_names):
    text = '"y"|"p"|"g"\n{}1|0.5|"a b"\n{}0|NA|"\\"c\\""\n'.format(*row_names).replace("|", separator)
    found = read(write(text), by="g", missing="drop")
    assert (found.event.tolist(), found.scores["p"].tolist(), found.by["g"].labels) == ([True], [0.5], ("a b",))
    assert read(write(add_column(write(text), "p", "q", half)), score="q", missing="drop").scores["q"] == [0.25]


@pytest.mark.parametrize(
    ("text", "outcome", "score"),
    [
        ("0,0.1\n0,0.2\n1,0.3\n", "0", "0.1"),
        ("a;bad;0,1\nb;good;0,2\nc;bad;0,3\n", "bad", "0,1"),
        ("0,7\n1,8\n", "y", "p"),
    ],
)
def test_a_file_without_a_header_is_refused(read, write, text, outcome, score):
    with pytest.raises(InputError, match=re.escape("no header: line 1 looks like data")):
        read(write(text), outcome=outcome, score=score)


@pytest.mark.parametrize(
    ("text", "outcome", "score"),
    [("0,1\n1,0.5\n", "0", "1"), ("y,2024\n1,0.5\n", "y", "2024"), ("y,2024\nTrue,0.5\n", "y", "2024")],
)
def test_numbers_may_name_columns(read, write, text, outcome, score):
    assert read(write(text), outcome=outcome, score=score).scores[score].tolist() == [0.5]

import csv
import io
import random

import pytest

from app.datasets.reading import ReadLimits, ReadOptions, delimited, read_table
from app.errors import Refusal, TooLarge
from tests.app.datasets.helpers import finding, mended, pitfall, read, spelled


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,b\nx,y\n", ["a", "b"]),
        ("colour,ok\nred,yes\nblue,no\n", ["colour", "ok"]),
        ("country,2019,2020,trend\nPeru,5,7,up\nMali,6,4,down\nChad,1,3,up\n", ["country", "2019", "2020", "trend"]),
        ("0,1,2\n5.1,3.5,0\n4.9,3.0,1\n", ["0", "1", "2"]),
        ("a,a,,a (2)\n1,2,3,x\n", ["a", "a (3)", "column 3", "a (2)"]),
        (",y\n4,p\n7,q\n9,p\n", ["column 1", "y"]),
        ("#,size,y\n4,1,p\n7,2,q\n", ["#", "size", "y"]),
        ('"two\nlines",y\n1,a\n', ["two lines", "y"]),
        ("*,^a.*$,y\np,1,a\nq,NA,b\n", ["*", "^a.*$", "y"]),
        ("Size, cm;Ok\n1,5;yes\n2,5;no\n", ["Size, cm", "Ok"]),
        ("a;b;y\n1,5;2,5;p\n3,5;4,25;q\n", ["a", "b", "y"]),
        ("x\ty\na, b\tp\nc, d\tq\n", ["x", "y"]),
        ("Outlook   Play\nsunny     Don't Play\nrain      Play\n", ["Outlook", "Play"]),
        ("Report\nBy me\nOn Monday\nsize,y\n1,a\n5,b\n", ["size", "y"]),
        ("+---+---+\n| a | y |\n+---+---+\n| 1 | p |\n| 5 | q |\n+---+---+\n", ["a", "y"]),
        ("Title,x\na,b,c,d,y\n" + "1,,,,p\n7,,,,q\n" * 9, ["a", "b", "c", "d", "y"]),
        ("40,No\n48,No\n60,Yes\n", ["column 1", "column 2"]),
    ],
)
def test_names(text, names):
    assert read(text).names == names


def test_a_doubtful_header_is_said_and_can_be_read_as_data():
    text = "Ann,yes\nBob,no\nCy,yes\n"
    assert (read(text).about.rows, finding(read(text), "header").row) == (2, 1)
    assert mended(text, "header").about.rows == 3


def test_the_header_row_can_be_given():
    text = "a,b\nc,d\nx,y\n1,p\n"
    assert read(text, header_row=3).names == ["x", "y"]
    assert read(text, header_row=0).about.rows == 4
    with pytest.raises(Refusal, match="Row 9 is empty"):
        read(text, header_row=9)


def test_odd_names_and_labels():
    table = pitfall(22)
    assert table.names == ['screen "size"', "class", "order"]
    assert table.column('screen "size"').labels == ("kid's", '13"', "back\\", "two\nlines", "größe, 大")
    assert table.column("order").labels == ("<10 & up", 'say "no"', "don't", "{x|y}", "100%")


@pytest.mark.parametrize("labels", [['13" x', "b", '15"'], ["'90s", "'80s", "it's"], ["a\\", "\\,".strip(","), "c"]])
def test_quotes_and_backslashes_inside_cells_are_text(labels):
    assert spelled(read("v,y\n" + "".join(f"{label},p\n" for label in labels)), "v") == labels


def test_a_short_row_is_named():
    text = "a,b,y\n1,2,p\n3,q\n5,6,p\n"
    assert finding(read(text), "short_rows").row == 3
    assert spelled(mended(text, "short_rows"), "b") == ["2", "6"]


def test_a_pasted_title_with_more_words_than_the_header_is_mended():
    assert mended("Table 3.2 Training examples\nSky Play\nSunny No\nRain Yes\n", "header_words", -1).names == [
        "Sky",
        "Play",
    ]


def test_a_last_row_that_only_looks_like_a_summary_is_kept():
    assert read("rating,score\ngood,9\npoor,2\ngood,8\npoor,1\naverage,5\n").about.rows == 5


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_polars_splits_rows_as_the_csv_module_does(monkeypatch, chunk):
    monkeypatch.setattr(delimited, "CHUNK", chunk)
    monkeypatch.setattr(delimited, "BLOCK", 1)
    rng = random.Random(0)
    for _ in range(200):
        rows = [["".join(rng.choices('ab,"\n', k=rng.randrange(3))) for _ in range(rng.randrange(5))] for _ in range(6)]
        csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
        grid = delimited.read_delimited(file.getvalue().encode(), ReadOptions(separator=","), ReadLimits())
        assert grid.widths.tolist() == [max(len(row), 1) for row in rows]
        padded = [row + [""] * (grid.cells.width - len(row)) for row in rows]
        assert [[cell or "" for cell in row] for row in grid.cells.rows()] == padded


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b",,\n,,\n", "is empty"),
        (b"a,b\n", "no rows of data"),
        (b"a\n1\n2\n", "only one column"),
        (b"a,b\n?,?\n", "Every cell"),
        (b"a,b\n1,x\n2,y,z\n3,x\n", "Row 3 has 3 cells"),
        (b"a,b\n1,5,x\n2,5,y\n1,2,x\n", "Row 2 has 3 cells"),
        (b'a,b\n1,x\n2,"y\n3,x\n', "Row 3 has a quote"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "an image"),
        (b"GIF89a\x01\0\x01\0", "an image"),
        (b'<svg xmlns="x"></svg>', "an image"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x1f\x8b\x08\0\0\0\0\0", "compressed"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "JSON"),
        (bytes(range(32)) * 9, "binary"),
    ],
)
def test_refusals_name_the_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


@pytest.mark.parametrize("row", ["1,2,x\n", '1,2,x"\n'])
@pytest.mark.parametrize(("limit", "most"), [("bytes", 40), ("rows", 9), ("columns", 2), ("cells", 29)])
def test_limits(row, limit, most):
    content = ("a,b,y\n" + row * 10).encode()
    with pytest.raises(TooLarge, match="limit"):
        read_table(content, "t.csv", limits=ReadLimits(**{limit: most}))
    assert read_table(content, "t.csv", limits=ReadLimits(len(content), 10, 3, 30)).about.rows == 10


def test_a_very_long_cell_is_refused():
    with pytest.raises(Refusal, match="Row 3 has a cell of more than"):
        read("a,y\n1,p\n2," + "x" * 200_000)


def test_the_default_limits_are_the_stated_ones():
    limits = ReadLimits()
    assert limits.bytes >= 250 * 2**20
    assert min(limits.rows, limits.cells // 21) >= 1_000_000
    assert limits.columns >= 1000


def test_options_that_name_no_column_are_refused():
    with pytest.raises(Refusal, match=r"no column named “colour”\. Did you mean “color”"):
        read("color,y\nred,p\n", target="colour")


def test_mends_add_up_until_the_columns_change():
    options = ReadOptions(drop_rows=[3], missing_in={"a": ["x"]}).merged({"drop_rows": [5], "missing_in": {"a": ["z"]}})
    assert options == ReadOptions(drop_rows=[3, 5], missing_in={"a": ["x", "z"]})
    assert options.merged({"header_row": 2}) == ReadOptions(drop_rows=[3, 5], header_row=2)

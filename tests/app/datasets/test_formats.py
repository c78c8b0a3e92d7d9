"""Workbooks and ARFF."""

import io
import subprocess
import zipfile
from datetime import date

import pytest
import xlsxwriter

from app.datasets.reading import ReadLimits, read_table, xlsx
from app.errors import Refusal, TooLarge
from tests.app.datasets.helpers import ARFF, assert_same_columns, kinds, mended, read, spelled, workbook
from tests.files import EXAMPLE_FILES


@pytest.mark.parametrize("sample", ["penguins", "titanic"])
def test_a_workbook_reads_as_its_csv(sample):
    text = (EXAMPLE_FILES / f"{sample}.csv").read_text()
    rows = [[float(c) if c[-1:].isdigit() else c for c in line.split(",")] for line in text.splitlines()]
    table = read(workbook(Data=[[], [None, "Report"], *([None, *row] for row in rows)]))
    assert_same_columns(table, read(text))
    assert table.about.header_row == 3


def test_workbook_cells():
    rows = [
        ["d", "b", "n", "code", "y"],
        [date(2024, 3, 1), True, 0.1 + 0.7, "007", 2],
        [None, False, ("=1/0", "#DIV/0!"), "08", 3],
    ]
    table = read(workbook(Data=rows))
    assert [spelled(table, name) for name in table.names] == [
        ["2024-03-01", "?"],
        ["TRUE", "FALSE"],
        ["0.7999999999999999", "?"],
        ["007", "08"],
        ["2", "3"],
    ]


def test_sheets():
    content = workbook(Cover=[["Survey"]], First=[["a", "y"], [1, "p"]], Second=[["b", "y"], [2, "q"]])
    assert (read(content).about.sheet, read(content).about.sheets) == ("First", ["Cover", "First", "Second"])
    assert mended(content, "sheet", 1).names == ["b", "y"]
    with pytest.raises(Refusal, match="no sheet named “Third”"):
        read(content, sheet="Third")
    with pytest.raises(Refusal, match="no table on “Cover”"):
        read(content, sheet="Cover")


def test_workbook_limits():
    content = workbook(Data=[["a", "y"], [1, "p"]])
    with pytest.raises(TooLarge, match="unpacks"):
        read_table(content, "t.xlsx", limits=ReadLimits(unpacked_bytes=1000))
    with pytest.raises(TooLarge, match="more than 5 rows"):
        read_table(workbook(Data=[[1, "p"]] * 2000), "t.xlsx", limits=ReadLimits(rows=5))
    with pytest.raises(TooLarge, match="stray cells"):
        read(workbook(Data=[["a", "y"], [1, "p"], *[[]] * 100_000, [None] * 16_000 + ["stray"]]))


def test_cells_that_share_a_long_string_count_in_full(monkeypatch):
    content, limits = workbook(Data=[["a", "y"], *[["x" * 30_000, "p"]] * 100]), ReadLimits(unpacked_bytes=2_000_000)
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "run")  # refused before it is read
        with pytest.raises(TooLarge, match="unpacks to more than the limit of 2 MB"):
            read_table(content, "t.xlsx", limits=limits)
    monkeypatch.setattr(xlsx, "shares_more_text_than", lambda *_: False)  # as for the other formats
    with pytest.raises(TooLarge, match="unpacks to more than the limit of 2 MB"):
        read_table(content, "t.xlsx", limits=limits)
    assert read_table(content, "t.xlsx", limits=ReadLimits(unpacked_bytes=3_100_000)).about.rows == 100


def test_merged_cells_times_and_durations():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, clock = book.add_worksheet(), book.add_format({"num_format": "[h]:mm"})
        sheet.merge_range("B1:D1", "Shifts")
        sheet.write_row("B2", ["region", "took", "y"])
        sheet.merge_range("B3:B5", "north")
        sheet.merge_range("B7:B8", "south")
        sheet.write_column("C3", [n / 4 for n in range(1, 7)], clock)
        sheet.write_column("D3", "pqpqpq")
    table = read(file.getvalue())
    assert spelled(table, "region") == ["north", "north", "north", "?", "south", "south"]
    assert spelled(table, "took") == ["06:00", "12:00", "18:00", "24:00", "30:00", "36:00"]


def test_arff_rows_may_end_in_a_comma():
    assert_same_columns(read(ARFF.replace("2024,yes", "2024,yes,") + "NA,1,1,?,Yes,\n"), read(ARFF + "NA,1,1,?,Yes\n"))


def test_an_opendocument_sheet():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in ["ay", "1p", "5q"])
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert_same_columns(read(file.getvalue()), read("a,y\n1,p\n5,q\n"))


@pytest.mark.parametrize(
    ("part", "cause"), [("word/document.xml", "Word"), ("a.csv", "zip"), ("xl/workbook.xml", "damaged")]
)
def test_other_archives_are_refused_by_name(part, cause):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(part, "<")
    with pytest.raises(Refusal, match=cause):
        read(file.getvalue())


def test_arff():
    table = read(ARFF)
    assert kinds(table) == {
        "the sky": "nominal",
        "heat": "numeric",
        "size": "nominal",
        "seen": "numeric",
        "y": "nominal",
    }
    assert spelled(table, "the sky") == ["it's, wet", "NA", "?", "clear"]
    assert spelled(table, "heat") == ["1.5", "?", "1.234", "0"]
    assert spelled(table, "seen") == ["2024-01-02", "2024-03-04", "?", "?"]
    assert spelled(table, "y") == ["Yes", "yes", "Yes", "Yes"]
    assert table.column("size", "ordinal").labels == ("3", "2", "1")
    assert table.row_numbers.tolist() == [10, 11, 13, 14]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARFF + "clear,1\n", "Line 15 has 2 values"),
        (ARFF + "cloudy,1,1,?,Yes\n", "Line 15 has “cloudy”"),
        (ARFF + "{9 1}\n", "Line 15 is not a sparse row"),
        (ARFF + "clear,1,1,?,Yes,{-2}\n", "cannot be the weight: row 15"),
        (ARFF.replace("REAL", "relational"), "type “relational”"),
        (ARFF.replace("heat", "y"), "name of its own"),
        (ARFF.split("@DATA")[0], "no @data line"),
        (ARFF.split("@DATA")[0] + "@data\n", "no rows"),
    ],
    ids=range(8),
)
def test_arff_refusals(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(text)

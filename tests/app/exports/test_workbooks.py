"""A workbook goes in to be scored, and comes back as one. openpyxl and LibreOffice read what comes back."""

import io
import shutil
import subprocess
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter

from tests.app.exports.running import csv_rows
from tests.app.exports.test_scoring import column, score, send
from tests.clients import finished, upload
from tests.conftest import require

DISCOUNTS = [(n, "yes" if n > 25 else "no") for n in range(1, 60, 2)]
AS_TEXT = "discount,sold\n" + "".join(f"{n}%,{sold}\n" for n, sold in DISCOUNTS)
NEW, SOLD = [0.12, 0.35, 0.07, 0.48], ["no", "yes", "no", "yes"]
GERMAN_CSV = "Text - txt - csv (StarCalc):59,34,76,1,,1031"  # semicolons, quotes, UTF-8, and German numbers


def percent_cells(names, rows):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.set_column(0, 0, 10, book.add_format({"num_format": "0%"}))
        for number, row in enumerate([names, *rows]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def report():
    """A cover, then a table away from the corner, with a title, formats, formulas and a chart."""
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet("Cover").write_row(0, 0, ["Shop", "Spring"])
        book.worksheets()[0].write_row(1, 0, ["Made", 2024])
        sheet = book.add_worksheet("R&D <1>")
        percent, day, red = map(book.add_format, ({"num_format": "0%"}, {"num_format": "d mmm yy"}, {"color": "red"}))
        sheet.merge_range("B1:E1", "Offers", red)
        sheet.write_row(2, 1, ["Discount", "from", "remark", "twice"])
        for row, share in enumerate([*NEW, "none"], 3):
            sheet.write(row, 1, share, percent)
            sheet.write(row, 2, date(2024, 3, row), day)
            sheet.write_string(row, 3, "=1+1")
            sheet.write_formula(row, 4, "=2*ROW()", None, 2 * row + 2)
            sheet.write_blank(row, 6, None, red)
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": ["R&D <1>", 3, 1, 6, 1]})
        sheet.insert_chart("P1", chart)
    return file.getvalue()


def cells(content, **options):
    return list(openpyxl.load_workbook(io.BytesIO(content), **options).worksheets[-1].iter_rows(values_only=True))


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    """`convert(content, suffix, to, *options)` is the file that LibreOffice saves."""
    program, folder = require(shutil.which("soffice"), "LibreOffice"), tmp_path_factory.mktemp("office")

    def run(content, suffix, to, *options):
        (source := folder / f"file{suffix}").write_bytes(content)
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [program, profile, "--headless", *options, "--convert-to", to, "--outdir", folder / "out", source]
        subprocess.run(command, check=True, capture_output=True, timeout=120)
        return (folder / "out" / f"file.{to.partition(':')[0]}").read_bytes()

    return run


def test_per_cent_as_text_on_one_side_and_as_cells_on_the_other(client):
    run, _ = finished(client, csv=AS_TEXT)
    rows = score(client, run, percent_cells(["discount"], [[share] for share in NEW]))
    assert (column(rows), "multiplied by 100" in rows[0]["note"]) == (SOLD, True)
    assert column(score(client, run, "discount\n12\n35\n7\n48\n")) == SOLD
    as_cells = percent_cells(["discount", "sold"], [[n / 100, sold] for n, sold in DISCOUNTS])
    run, _ = finished(client, dataset=upload(client, as_cells, "t.xlsx")["id"])
    assert column(score(client, run, "discount\n12%\n35%\n7%\n48%\n")) == SOLD


def test_a_workbook_comes_back_with_only_columns_added(client):
    run, sent = finished(client, csv=AS_TEXT.replace("yes", "=yes & <b>"))[0], report()
    reply = send(client, run, sent, "same")
    assert reply.headers["content-disposition"].endswith(".xlsx")
    before, after = zipfile.ZipFile(io.BytesIO(sent)), zipfile.ZipFile(io.BytesIO(reply.content))
    assert [name for name in before.namelist() if before.read(name) != after.read(name)] == ["xl/worksheets/sheet2.xml"]
    for options in ({}, {"data_only": True}, {"read_only": True}):
        assert [row[:5] for row in cells(reply.content, **options)[2:]] == [
            row[:5] for row in cells(sent, **options)[2:]
        ]
    sheet = openpyxl.load_workbook(io.BytesIO(reply.content)).worksheets[1]
    assert [cell.value for cell in sheet["F"][2:]] == ["prediction", "no", "=yes & <b>", "no", "=yes & <b>", None]
    assert (sheet["F5"].data_type, sheet["G4"].value, sheet["B4"].number_format) == ("s", 1, "0%")
    assert "needs a number, not “none”" in sheet["K8"].value
    assert column(score(client, run, reply.content), "prediction_")[:2] == ["no", "'=yes & <b>"]


def test_libreoffice_opens_it(client, convert):
    scored = send(client, finished(client, csv=AS_TEXT)[0], report(), "same").content
    rows = cells(convert(scored, ".xlsx", "xlsx"), data_only=True)[3:7]
    assert [(row[1], row[3], row[4], row[5]) for row in rows] == [
        (share, "=1+1", 8 + 2 * at, sold) for at, (share, sold) in enumerate(zip(NEW, SOLD, strict=True))
    ]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_libreoffice_s_own_workbooks(client, convert, kind):
    german = "Discount;from;at\n" + "".join(
        f"{100 * share:.1f}%;0{at}.03.2024;08:30\n" for at, share in enumerate(NEW, 1)
    )
    content = convert(german.replace(".0%", ",0%").encode(), ".csv", kind, f"--infilter={GERMAN_CSV},false,true")
    rows = cells(send(client, finished(client, csv=AS_TEXT)[0], content, "same").content)[1:]
    assert [row[:4] for row in rows] == [
        (share, datetime.combine(date(2024, 3, at), time()), time(8, 30), sold)
        for at, (share, sold) in enumerate(zip(NEW, SOLD, strict=True), 1)
    ]


def test_a_german_spreadsheet_reads_the_scored_semicolons_as_numbers(client, convert):
    run, _ = finished(client, csv="saldo;y\n-250,5;a\n-10,5;a\n-9,5;b\n1.200,5;b\n", max_depth=0)
    scored = send(client, run, "saldo;text\n-1.250,75;=1+1\n3,5;-2+3\n", "same").content
    rows = cells(convert(scored, ".csv", "xlsx", f"--infilter={GERMAN_CSV}"))
    assert [row[:4] for row in rows] == [
        ("saldo", "text", "prediction", "P(a)"),
        (-1250.75, "'=1+1", "a", 0.5),
        (3.5, "'-2+3", "a", 0.5),
    ]
    again = convert(convert(scored, ".csv", "xlsx", f"--infilter={GERMAN_CSV}"), ".xlsx", f"csv:{GERMAN_CSV}")
    assert column(csv_rows(send(client, run, again).content.decode("utf-8-sig")), "prediction_") == ["a", "a"]

"""A converter: a workbook on standard input; a line of JSON, then a sheet as CSV or xlsx, on standard output.

calamine allocates a sheet's whole rectangle, however empty, so one stray cell in a small file can ask for gigabytes.
"""

import csv
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

TOO_MUCH_TEXT = 3  # the exit status that confined.py names
FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def main(
    confine: Callable[[int], None], to: str, wanted: str | None, most_cells: int, most_text: int, memory: int
) -> None:
    confine(memory)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    except PasswordError:
        print(json.dumps({"locked": True}))
        return
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sorted(worksheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]
    sheet = first_table(load(book, name) for name in names if wanted in (None, name))
    if sheet is None or sheet.start is None or sheet.end is None:
        print(json.dumps({"sheets": names}))
        return
    shape = sheet.end[0] + 1, sheet.width
    print(json.dumps({"sheets": names, "sheet": sheet.name, "shape": shape, "left": sheet.start[1]}), flush=True)
    if shape[0] * shape[1] > most_cells:
        return
    if to == "xlsx":
        write_xlsx(sheet.name, rows(sheet, sheet.start[1]), sheet.start[1])
    else:
        write_csv(rows(sheet, sheet.start[1]), most_text)


def load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def first_table(sheets: Iterable[CalamineSheet]) -> CalamineSheet | None:
    """A lone column may be a cover page, so it comes last."""
    lone = None
    for sheet in sheets:
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        lone = lone or (sheet if sheet.height > 1 else None)
    return lone


def rows(sheet: CalamineSheet, left: int) -> Iterator[list[Any]]:
    """A cell that is merged down a column holds for each of its rows. One that is merged across is a heading."""
    starts: dict[int, dict[int, int]] = {}
    with suppress(MergedCellsNotSupported):
        for (top, first), (bottom, last) in sheet.merged_cell_ranges:
            if first == last and 0 <= first - left < sheet.width:
                starts.setdefault(top, {})[first - left] = bottom
    merged: dict[int, tuple[int, Any]] = {}
    stored: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(stored):
        for column, (bottom, cell) in merged.items():
            if number <= bottom:
                row[column] = cell
        if number in starts:
            merged |= {column: (bottom, row[column]) for column, bottom in starts[number].items()}
        yield row


def write_csv(rows: Iterable[list[Any]], most_text: int) -> None:
    """Cells can share one long string, so a small file may hold any amount of text."""
    with io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        for row in rows:
            most_text -= writer.writerow(map(text, row))
            if most_text < 0:
                sys.exit(TOO_MUCH_TEXT)


def text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell.value if isinstance(cell, CellError) else str(cell).replace("\r\n", "\n").replace("\r", "\n")


def write_xlsx(name: str, rows: Iterable[list[Any]], left: int) -> None:
    import xlsxwriter  # slow to import

    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet = book.add_worksheet(name if name.replace(" ", "").isalnum() and len(name) < 32 else None)
        formats = {kind: book.add_format({"num_format": shown}) for kind, shown in FORMATS.items()}
        for number, row in enumerate(rows):
            for column, cell in enumerate(row, left):
                if isinstance(cell, str | CellError) and cell != "":
                    sheet.write_string(number, column, text(cell))
                else:
                    sheet.write(number, column, cell, formats.get(type(cell)))
    sys.stdout.buffer.write(file.getvalue())

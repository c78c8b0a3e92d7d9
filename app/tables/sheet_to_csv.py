"""A program of its own: a workbook on standard input, and one line of JSON then a sheet as CSV on standard output.

calamine allocates a sheet's whole rectangle, however empty, so one stray cell in a small file can ask for gigabytes.
Running out must end this program and not the server. It imports nothing of the app, so that it starts quickly.
"""

import csv
import io
import json
import sys
from contextlib import suppress

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum


def main(wanted: str | None, most_cells: int, most_memory: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # not every system allows it
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    except PasswordError:
        print(json.dumps({"locked": True}))
        return
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sorted(worksheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]
    loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names if wanted in (None, name))
    sheet = next((sheet for sheet in loaded if sheet.height > 1 and sheet.width > 1), None)
    if sheet is None or sheet.end is None:
        print(json.dumps({"sheets": names}))
        return
    rows = sheet.end[0] + 1
    print(json.dumps({"sheets": names, "sheet": sheet.name, "shape": [rows, sheet.width]}), flush=True)
    if rows * sheet.width <= most_cells:
        with io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="") as out:
            csv.writer(out, lineterminator="\n").writerows(
                map(text, row) for row in sheet.iter_rows(preserve_errors=True)
            )


def text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    return cell.value if isinstance(cell, CellError) else str(cell).replace("\r\n", "\n").replace("\r", "\n")


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))

"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from app.errors import Refusal, TooLarge
from app.tables.grid import SPARE_ROWS, Grid, gather
from app.tables.model import Limits, ReadOptions, listed, mend, note, quoted

IS_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
OTHER_ARCHIVES = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "xl/workbook.bin": "a binary workbook",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}


def read_workbook(content: bytes, name: str, options: ReadOptions, limits: Limits) -> Grid:
    with _refusing_damage(name):
        if content.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(content)), name, limits)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = [sheet.name for sheet in sorted(worksheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]
        if options.sheet is not None and options.sheet not in sheets:
            raise Refusal(f"{name} has no sheet named {quoted(options.sheet)}. Its sheets are {listed(sheets, 12)}.")
        wanted = sheets if options.sheet is None else [options.sheet]
        loaded = (book.get_sheet_by_name(title, load_merged_cells=False) for title in wanted)
        sheet = next((sheet for sheet in loaded if sheet.height > 1 and sheet.width > 1), None)
        if sheet is None or sheet.end is None:
            raise Refusal(f"{name} has no table on {listed(wanted)}. It needs a header, a row of data and two columns.")
        limits.check_shape(sheet.end[0] + 1, sheet.end[1] + 1, SPARE_ROWS)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    cells, _ = gather(([_text(cell) for cell in row] for row in rows), limits)
    grid = Grid(cells, sheet=sheet.name, sheets=sheets)
    if len(sheets) > 1 and options.sheet is None:
        mends = [mend(f"Read {quoted(other)}", sheet=other) for other in sheets if other != sheet.name]
        grid.findings.append(note("sheet", f"Of {len(sheets)} sheets, {quoted(sheet.name)} was read.", *mends[:8]))
    return grid


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise Refusal(f"{name} is protected by a password. Save a copy without one.") from None
    except BaseException as error:  # damage surfaces as many types, and a Rust panic is no Exception
        raise Refusal(f"{name} is damaged, or is not a workbook. Save it again as .xlsx or CSV.") from error


def _check_archive(archive: zipfile.ZipFile, name: str, limits: Limits) -> None:
    """Check sizes before calamine does the unpacking: it allocates a sheet's whole rectangle, however empty."""
    parts = set(archive.namelist())
    if not parts & {"xl/workbook.xml", "content.xml"}:
        what = next((what for part, what in OTHER_ARCHIVES.items() if part in parts), "a zip archive")
        raise Refusal(f"{name} is {what}, which cannot be read. Use the table itself, as .xlsx or CSV.")
    if sum(part.file_size for part in archive.infolist()) > limits.unpacked_bytes:
        most = f"{limits.unpacked_bytes / 1e6:,g} MB"
        raise TooLarge(f"{name} unpacks to more than the limit of {most}. Save the sheet as CSV.")
    for part in archive.infolist():
        rows, columns, tail = 0, 0, b""
        with archive.open(part) as stream:  # reading to the end also proves the stated size
            while chunk := stream.read(1 << 20):
                if found := FILLED_CELL.findall(tail + chunk):
                    letters, numbers = map(set, zip(*found, strict=True))
                    rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
                tail = chunk[-500:]
        limits.check_shape(rows, columns, SPARE_ROWS)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper()[-5:])))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell)

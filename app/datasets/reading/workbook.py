"""Excel and OpenDocument workbooks."""

import io
import json
import re
import subprocess
import zipfile

from app.config import ReadLimits
from app.datasets.reading import confined, xlsx
from app.datasets.reading.delimited import read_regular
from app.datasets.reading.grid import SPARE_ROWS, Grid
from app.datasets.reading.gzipped import too_much_text
from app.datasets.reading.model import ReadOptions, fix, note
from app.errors import Refusal, TooLarge
from engine import listed, quoted

IS_WORKBOOK = re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
OTHER_ARCHIVES = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}
DAMAGED = "is damaged, or is not a workbook. Save it again as .xlsx or CSV."
CELL_BYTES, SPARE_BYTES = 32, 500_000_000  # of calamine's memory


def read_workbook(content: bytes, name: str, options: ReadOptions, limits: ReadLimits) -> Grid:
    if content.startswith(b"PK"):
        _check_archive(content, name, limits)
    line, _, data = _convert(content, name, "csv", options.sheet, limits).partition(b"\n")
    found = json.loads(line)
    if "locked" in found:
        raise Refusal(f"{name} is protected by a password. Save a copy without one.")
    sheets = found["sheets"]
    if options.sheet is not None and options.sheet not in sheets:
        raise Refusal(f"{name} has no sheet named {quoted(options.sheet)}. Its sheets are {listed(sheets, 12)}.")
    if "sheet" not in found:
        where = "any sheet" if options.sheet is None else quoted(options.sheet)
        raise Refusal(f"{name} has no table on {where}. It needs a header and a row of data.")
    rows, columns = found["shape"]
    limits.check_shape(rows, columns, SPARE_ROWS)
    grid = Grid(
        read_regular(data, ",", '"', limits)[0],
        sheet=found["sheet"],
        sheets=sheets,
        first_column=found["left"],
    )
    if len(sheets) > 1 and options.sheet is None:
        fixes = [fix(f"Read {quoted(other)}", sheet=other) for other in sheets[:9] if other != grid.sheet]
        grid.findings.append(note("sheet", f"Of {len(sheets)} sheets, {quoted(found['sheet'])} was read.", *fixes))
    return grid


def as_xlsx(content: bytes, sheet: str, limits: ReadLimits) -> bytes:
    """A workbook that has been read: itself if it is xlsx, or else the values of one sheet."""
    if content.startswith(b"PK") and xlsx.BOOK in zipfile.ZipFile(io.BytesIO(content)).namelist():
        return content
    return _convert(content, "The workbook", "xlsx", sheet, limits).partition(b"\n")[2]


def _check_archive(content: bytes, name: str, limits: ReadLimits) -> None:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        parts, size = archive.namelist(), sum(part.file_size for part in archive.infolist())
        if WORKBOOK_PARTS.isdisjoint(parts):
            what = next((what for part, what in OTHER_ARCHIVES.items() if part in parts), "a zip archive")
            raise Refusal(f"{name} is {what}, which cannot be read. Use the table itself, as .xlsx or CSV.")
        if size > limits.unpacked_bytes or xlsx.shares_more_text_than(archive, limits.unpacked_bytes):
            raise too_much_text(name, limits.unpacked_bytes)
    except Refusal:
        raise
    except xlsx.ZIP_ERRORS:
        raise Refusal(f"{name} {DAMAGED}") from None


def _convert(content: bytes, name: str, to: str, sheet: str | None, limits: ReadLimits) -> bytes:
    cells = limits.cells + SPARE_ROWS * limits.columns
    memory = CELL_BYTES * cells + 2 * len(content) + limits.unpacked_bytes + SPARE_BYTES
    try:
        done = confined.run("convert_sheet.py", [to, sheet, cells, limits.unpacked_bytes, memory], content)
    except subprocess.TimeoutExpired:
        raise TooLarge(
            f"{name} takes more than {confined.MOST_SECONDS} seconds to unpack. Save the sheet as CSV."
        ) from None
    if done.returncode == confined.TOO_MUCH_TEXT:
        raise too_much_text(name, limits.unpacked_bytes)
    if done.returncode and confined.OUT_OF_MEMORY.search(done.stderr):
        raise TooLarge(
            f"{name} has a sheet too large for the limit of {limits.cells:,} cells. "
            "Delete any stray cells far from the table or very long text, or save the sheet as CSV."
        )
    if done.returncode:
        raise Refusal(f"{name} {DAMAGED}")
    return done.stdout

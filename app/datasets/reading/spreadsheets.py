"""A file's rows back out with further columns, for a spreadsheet: as plain CSV, or in the file's own form."""

import codecs
import io
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import polars as pl

from app.config import ReadLimits
from app.datasets.reading import parquet, xlsx
from app.datasets.reading.gzipped import plain_name, unpacked
from app.datasets.reading.new_rows import NewRows
from app.datasets.reading.numeric_columns import Habits
from app.datasets.reading.parallel import map_columns
from app.datasets.reading.quantities import read_quantities
from app.datasets.reading.workbook import as_xlsx
from app.web.jobs import giving_way
from engine import numerals

FORMULA = r"^\s*[=+\-@＝＋－＠]|^[\t\r]"
# A sign, digits and at most a unit: nothing that could name a function or another cell.
PLAIN_AMOUNT = (
    rf"^ *[+-]+ *{numerals.CURRENCY}? *(?:(?i:inf|infinity)|[.,]?[0-9][0-9.,':\s]*(?:[eE][+-]?[0-9]+)?"
    rf" *(?:%|°?\p{{L}}{{1,3}})? *{numerals.CURRENCY}?)? *$"
)
MEDIA_TYPES = {
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".parquet": "application/vnd.apache.parquet",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.12",
}
SAMPLE_ROWS = 200
BLOCK_CELLS = 200_000  # written at once


class File(NamedTuple):
    content: bytes | Iterator[bytes]
    suffix: str

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[self.suffix]


def as_csv(rows: NewRows, added: Sequence[pl.Series]) -> File:
    """For programs: a row of names first, then commas and decimal points."""
    return File(_delimited(rows, added, ",", ".", with_titles=False), ".csv")


def in_own_form(rows: NewRows, added: Sequence[pl.Series], content: bytes, filename: str, limits: ReadLimits) -> File:
    grid = rows.grid
    content = unpacked(content, "The file", limits) if grid.is_named or grid.sheet else content
    if parquet.IS_PARQUET.match(content):
        place = pl.repeat(None, grid.cells.height - 1, dtype=pl.Int64, eager=True)
        place = place.scatter(np.searchsorted(grid.numbers[1:], rows.row_numbers), np.arange(len(rows.row_numbers)))
        columns = {name: cells.gather(place) for name, cells in zip(_new_names(rows, added), added, strict=True)}
        return File(parquet.with_columns(content, pl.DataFrame(columns), limits), ".parquet")
    if grid.sheet is None:
        separator = "\t" if grid.separator == " " else grid.separator or ","
        sample = rows.body.frame.head(SAMPLE_ROWS)
        decimal = Habits.of([read_quantities(cells, ()) for cells in sample], separator).decimal
        if grid.cells.width == 1:
            separator = ";" if decimal == "," else ","
        return File(
            _delimited(rows, added, separator, decimal, with_titles=True), ".tsv" if separator == "\t" else ".csv"
        )
    cells = dict(zip(rows.row_numbers.tolist(), giving_way(pl.DataFrame(_numbered(added)).iter_rows()), strict=True))
    if rows.body.header_row:
        cells[rows.body.header_row] = tuple(_new_names(rows, added))
    book = as_xlsx(content, grid.sheet, limits)
    written = xlsx.with_columns(
        book, grid.sheet if book is content else None, grid.first_column + grid.cells.width, cells
    )
    return File(written, ".xlsm" if plain_name(filename).suffix.lower() == ".xlsm" and book is content else ".xlsx")


def _delimited(
    rows: NewRows, added: Sequence[pl.Series], separator: str, decimal: str, with_titles: bool
) -> Iterator[bytes]:
    grid, body = rows.grid, rows.body
    # Columns that hold nothing are left by a separator at the end of each line.
    width = max(at for at, cells in enumerate(grid.cells) if at == 0 or cells.null_count() < len(cells)) + 1
    cells, numbers = grid.cells[:, :width], grid.numbers
    if body.header_row or grid.is_named:
        header = list(cells.row(int(np.searchsorted(numbers, body.header_row))))
        header = [None, *header[:-1]] if body.has_row_names else header
    else:
        header = [f"column {at + 1}" for at in range(width)]
    data = pl.DataFrame(_numbered([*cells.filter(np.isin(numbers, rows.row_numbers)), *added]))
    names = [[*header, *_new_names(rows, added)]]
    parts = [pl.DataFrame(names, dict.fromkeys(data.columns, pl.String), orient="row"), data]
    if with_titles and not grid.is_named:
        above = cells.filter(numbers < (body.header_row or rows.row_numbers[0]))
        parts.insert(0, above.filter(pl.any_horizontal(pl.all().is_not_null()).cum_max()))
    return for_spreadsheets(parts, separator, decimal)


def for_spreadsheets(parts: Sequence[pl.DataFrame], separator: str = ",", decimal: str = ".") -> Iterator[bytes]:
    """The parts' rows as CSV in which text stays text: UTF-8, with the mark by which Excel knows it.

    It is written as it is asked for, because rules repeated on every row can make it far larger than the frames.
    """

    def written(block: pl.DataFrame) -> bytes:
        file = io.BytesIO()
        block.write_csv(file, include_header=False, separator=separator, decimal_comma=decimal == ",")
        return file.getvalue()

    guarded = [pl.DataFrame(map_columns(_guarded, part, part.height)) for part in parts]
    blocks = (block for part in guarded for block in part.iter_slices(BLOCK_CELLS // part.width + 1))
    return chain([codecs.BOM_UTF8], map(written, blocks))


def _guarded(cells: pl.Series) -> pl.Series:
    """With ' before what a spreadsheet would take for a formula."""
    if cells.dtype != pl.String:
        return cells
    at = cells.str.contains(FORMULA).arg_true()
    at = at.filter(~cells.gather(at).str.contains(PLAIN_AMOUNT))
    return cells.clone().scatter(at, "'" + cells.gather(at)) if len(at) else cells


def _numbered(columns: Sequence[pl.Series]) -> list[pl.Series]:
    return [cells.alias(str(at)) for at, cells in enumerate(columns)]


def _new_names(rows: NewRows, added: Sequence[pl.Series]) -> list[str]:
    header = rows.grid.cells.filter(rows.grid.numbers == rows.body.header_row).rows()
    taken = {*rows.body.names, *rows.grid.left_out, *(header[0] if header else ())}
    return [next(name for n in count() if (name := cells.name + "_" * n) not in taken) for cells in added]

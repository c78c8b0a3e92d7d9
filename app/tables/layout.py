"""Find the table in a grid: its header, its names, and the rows that are not data."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from app.errors import Refusal
from app.tables.forms import SPACES
from app.tables.grid import Grid
from app.tables.header import HEAD_ROWS, Start, find_start
from app.tables.model import Finding, Ints, ReadOptions, check, counted, listed, mend, note, quoted
from app.tables.odd_rows import odd_rows

DECORATION = r"^(?:```.*|[:+| ]*[-=]{2,}[-=+:| ]*|:-:?|-:)$"  # a code fence, or the rule under a header
NO_DATA = "The table has a header but no rows of data. Add at least one row below the column names."


@dataclass
class Body:
    names: list[str]  # apart from the cells, since polars takes a name such as * or ^a$ for a pattern
    cells: list[pl.Series]  # stripped, and null where blank
    row_numbers: Ints
    header_row: int
    unnamed: set[str]
    findings: list[Finding]


def find_body(grid: Grid, options: ReadOptions, named: bool, fewest_columns: int = 2) -> Body:
    """`named` says that the format itself gives the names, in the grid's first row. The grid's cells are tidied."""
    frame = grid.cells = grid.cells.select(pl.all().str.strip_chars(SPACES).replace("", None))  # a copy would be large
    numbers = np.arange(1, frame.height + 1) if grid.row_numbers is None else grid.row_numbers
    kept = ~(_holds_nothing(frame) | np.isin(numbers, options.drop_rows))
    if not kept.any():
        raise Refusal("The table is empty. It needs a row of column names and at least one row of data.")
    widths = np.full(frame.height, frame.width) if grid.widths is None else grid.widths
    if not kept.all():
        frame, numbers, widths = frame.filter(pl.Series(kept)), numbers[kept], widths[kept]

    found = Start(0, True) if named else _start(frame, numbers, options.header_row)
    findings = [] if options.header_row is not None else _header_findings(frame, numbers, found)
    start, has_header, _ = found
    header_row = int(numbers[start]) if has_header else 0
    header = list(frame.row(start)) if has_header else [None] * frame.width
    width = int(widths[start] if has_header else np.median(widths[start:]))
    first = start + has_header
    frame, numbers, widths = frame[first:], numbers[first:], widths[first:]
    if frame.is_empty():
        raise Refusal(NO_DATA)
    if has_header and _has_row_names(frame, widths, width):
        header, width = [None, *header[:-1]], width + 1

    for rows, finding in () if named else odd_rows(frame, header, numbers, options.keep_rows):
        kept = ~np.isin(numbers, rows)
        frame, numbers, widths = frame.filter(pl.Series(kept)), numbers[kept], widths[kept]
        findings.append(finding)
    if frame.is_empty():
        raise Refusal(NO_DATA)
    _refuse_long_rows(frame, numbers, widths, width)
    used = [i for i, cells in enumerate(frame.get_columns()) if header[i] or cells.null_count() < frame.height]
    if len(used) < fewest_columns:
        raise Refusal(
            "The table has only one column, and a tree needs a target and an attribute. "
            "Set columns apart with commas, semicolons or tabs."
        )
    findings += _short_rows(numbers, widths, used[-1] + 1)
    names, renamed = _names([header[i] for i in used])
    if has_header and renamed:
        findings.append(note("names", f"Blank or repeated column names became {listed(renamed)}."))
    unnamed = {name for name, i in zip(names, used, strict=True) if has_header and not header[i]}
    return Body(names, [frame.to_series(i) for i in used], numbers, header_row, unnamed, findings)


def _holds_nothing(frame: pl.DataFrame) -> NDArray[np.bool_]:
    """Which rows are empty or mere decoration. Each column is asked only about the rows still in doubt."""
    doubt = np.arange(frame.height)
    for cells in frame.get_columns():
        if len(doubt):
            part = cells if len(doubt) == frame.height else cells.gather(doubt)
            doubt = doubt[part.str.contains(DECORATION).fill_null(True).to_numpy()]
    nothing = np.zeros(frame.height, np.bool_)
    nothing[doubt] = True
    return nothing


def _start(frame: pl.DataFrame, numbers: Ints, header_row: int | None) -> Start:
    if header_row is None:
        return find_start(frame.head(HEAD_ROWS).rows())
    if header_row and header_row not in numbers:
        raise Refusal(f"Row {header_row} is empty or left out, so it cannot be the header. Choose a row with names.")
    return Start(int(np.searchsorted(numbers, header_row)), header_row > 0)


def _header_findings(frame: pl.DataFrame, numbers: Ints, start: Start) -> list[Finding]:
    findings, top, row = [], int(numbers[0]), int(numbers[start.at])
    if start.at:
        title = quoted(next(filter(None, frame.row(0))))
        message = f"The table starts at row {row}. Left out above it: {counted(start.at, 'row')}, beginning {title}."
        mends = [mend(f"Use row {top} as the header", header_row=top)]
        mends += [] if start.is_header else [mend(f"Read row {top} as data", header_row=0)]
        findings.append(note("title", message, *mends, row=top))
    if not start.is_header:
        message = f"Row {row} looks like data, not column names, so the columns are numbered."
        findings.append(check("no_header", message, mend(f"Use row {row} as the header", header_row=row), row=row))
    elif not start.sure:
        message = f"Row {row} was taken as the column names, though some of it looks like data."
        titles = numbers[: start.at].tolist()
        findings.append(check("header", message, mend("Read it as data", header_row=0, drop_rows=titles), row=row))
    return findings


def _has_row_names(frame: pl.DataFrame, widths: Ints, header_width: int) -> bool:
    """R's write.table gives the column of row names no place in the header."""
    if header_width < 2 or frame.width != header_width + 1 or (widths != frame.width).any():
        return False
    names = frame.to_series(0)
    if frame.to_series(header_width).null_count() == frame.height or names.n_unique() < frame.height:
        return False
    serial = names.cast(pl.Int64, strict=False)
    return serial.null_count() == frame.height or serial.to_list() == list(range(1, frame.height + 1))


def _refuse_long_rows(frame: pl.DataFrame, numbers: Ints, widths: Ints, width: int) -> None:
    beyond = [cells.is_not_null().arg_max() or 0 for cells in frame.get_columns()[width:] if cells.count()]
    if beyond:
        at = min(beyond)
        raise Refusal(
            f"Row {numbers[at]} has {widths[at]} cells, but the table has {counted(width, 'column')}. "
            "Put quotes around a cell that holds the separator, or remove the extra cells."
        )


def _short_rows(numbers: Ints, widths: Ints, width: int) -> list[Finding]:
    short = numbers[widths < width].tolist()
    if not short:
        return []
    message = (
        f"Row {short[0]} has fewer cells than the table's {width} columns"
        + (f", as do {len(short) - 1:,} more" if short[1:] else "")
        + ". The last cells were taken as missing."
    )
    mends = [mend("Leave out the short rows", drop_rows=short)] if len(short) <= 1000 else []
    if len(short) == len(numbers):  # what was taken for the header may be a title
        mends = [mend(f"Use row {short[0]} as the header", header_row=short[0])]
    return [check("short_rows", message, *mends, row=short[0])]


def _names(header: list[str | None]) -> tuple[list[str], list[str]]:
    """A name of its own for each column, and those that had to be made up."""
    written = [re.sub(r"\s+", " ", unicodedata.normalize("NFC", cell or "")).strip() for cell in header]
    taken, names, renamed = set(written), dict[str, None](), []
    for position, own in enumerate(written, 1):
        name = own
        if not own or own in names:
            stem = own or f"column {position}"
            name = next(new for new in chain([stem], (f"{stem} ({n})" for n in count(2))) if new not in taken)
            taken.add(name)
            renamed.append(name)
        names[name] = None
    return list(names), renamed

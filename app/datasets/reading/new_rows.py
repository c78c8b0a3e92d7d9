"""A file of rows to score. Unlike a table to learn from, it loses no row, and goes back with columns added."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from app.config import ReadLimits
from app.datasets.reading.grid import Grid
from app.datasets.reading.header import HEAD_ROWS
from app.datasets.reading.kinds import read_columns
from app.datasets.reading.layout import Body, find_body, holds_nothing
from app.datasets.reading.matching import Matched, matched
from app.datasets.reading.model import ReadOptions
from app.datasets.reading.parallel import map_columns
from app.datasets.reading.reader import in_force
from app.datasets.reading.sources import read_grid
from app.errors import Refusal, TooLarge
from engine import Column, Floats, Ints, forms, listed

Names = list[tuple[str, ...]]  # for each column that is needed, what the file may call it

MOST_SHEETS = 10  # looked through for the tree's columns
NINES = ["-99", "-999", "-9999", "-99999"]  # no codes for missing, if training has numbers as low


@dataclass(frozen=True)
class NewRows:
    grid: Grid  # with its cells as they were written
    body: Body
    row_numbers: Ints  # of every row under the header
    usable: Ints  # the indices of those that can be scored
    values: list[Floats]  # of the usable rows, for each column asked for
    notes: pl.Series  # for each row: why it cannot be scored, or what was in doubt


def read_new_rows(
    content: bytes, filename: str, options: ReadOptions, limits: ReadLimits, columns: Sequence[Column]
) -> NewRows:
    options = options.renamed({})
    grid, body = _having([column.names for column in columns], partial(read_grid, content, filename), options, limits)
    numbers = _rows_under_header(grid, body)
    place = np.searchsorted(numbers, body.row_numbers)
    notes = pl.repeat("The row is empty.", len(numbers), dtype=pl.String, eager=True).scatter(place, None)
    left_out = {number: f"The row {why}." for number, why in body.left_out.items() if number > body.header_row}
    _note(notes, np.searchsorted(numbers, list(left_out)), list(left_out.values()))

    found = _matched(body, columns, in_force(options, body, limits), limits, grid.separator)
    for each in found:
        _note(notes, place[each.in_doubt], each.doubt)
    is_usable = np.ones(len(place), np.bool_)
    for column, each in zip(columns, found, strict=True):
        at = np.flatnonzero(each.unreadable & is_usable)
        _note(notes, place[at], list(map(column.complaint, each.cells.gather(at))))
        is_usable[at] = False
    usable = slice(None) if is_usable.all() else is_usable  # a slice makes no copy
    return NewRows(grid, body, numbers, place[usable], [each.values[usable] for each in found], notes)


def _note(notes: pl.Series, rows: Ints, texts: list[str] | str | None) -> None:
    if len(rows):
        notes.scatter(rows, texts)


def _matched(
    body: Body, columns: Sequence[Column], options: ReadOptions, limits: ReadLimits, separator: str | None
) -> list[Matched]:
    """Only the columns that are asked for are read, with the dates, whose order may settle theirs."""
    names = forms.match_columns([column.names for column in columns], body.names)
    has_dates = any(column.is_date for column in columns)
    at = [at for at, name in enumerate(body.names) if has_dates or name in names.values()]
    part = replace(body, names=[body.names[i] for i in at], frame=body.frame[:, at])
    # What the tree has as numbers is read as numbers, however many of its cells are not.
    numeric = {names[column.name]: column for column in columns if column.kind == "numeric"}
    given = {*options.missing, *(text for texts in options.missing_in.values() for text in texts)}
    in_range = {
        name: [code for code in NINES if code not in given and (column.values <= float(code)).any()]
        for name, column in numeric.items()
    }
    lenient = options.merged(
        {"strays_missing": list(numeric), "kinds": dict.fromkeys(numeric, "numeric"), "not_missing": in_range}
    )
    drafts = {draft.name: draft for draft in read_columns(part, lenient, limits, separator)}

    def match(column: Column) -> Matched:
        draft = drafts[names[column.name]]
        strays = [] if draft.name in options.strays_missing else draft.strays_met
        gaps = np.isnan(draft.values) & ~draft.raw.is_in(strays).fill_null(False).to_numpy()
        return matched(column, draft.reading(), draft.values, draft.raw, gaps, options.decimal is not None)

    return map_columns(match, columns, len(body.row_numbers))


def _rows_under_header(grid: Grid, body: Body) -> Ints:
    """A blank line is no row, except amid a single column."""
    first = body.header_row + 1 if body.header_row else min([body.row_numbers[0], *body.left_out])
    last = max([body.row_numbers[-1], *body.left_out])
    is_row = (grid.row_widths > 1) | ~holds_nothing(
        grid.cells[:, :1].select(pl.all().str.strip_chars().replace("", None))
    )
    is_row |= (len(body.names) == 1) & (grid.numbers <= last)
    return grid.numbers[(is_row & (grid.numbers >= first)) | np.isin(grid.numbers, body.row_numbers)]


def _having(
    names: Names, read: Callable[[ReadOptions, ReadLimits], Grid], options: ReadOptions, limits: ReadLimits
) -> tuple[Grid, Body]:
    """The first reading of the file that has these columns. If none has, the plain one says what is wrong."""
    grid = None
    try:
        grid = read(options, limits)
        return grid, _body(grid, options, names)
    except TooLarge:
        raise
    except Refusal:
        for change in _other_readings(grid, options, len(names)):
            with suppress(Refusal):
                other = read(options.model_copy(update=change), limits)
                return other, _body(other, options, names)
        raise


def _other_readings(grid: Grid | None, options: ReadOptions, columns: int) -> Iterator[dict[str, str]]:
    if grid and grid.sheets:
        others = [sheet for sheet in grid.sheets[:MOST_SHEETS] if sheet != grid.sheet and options.sheet is None]
        yield from ({"sheet": sheet} for sheet in others)
    elif columns <= 1 and options.separator is None:  # with no target, one column may be all, commas or not
        yield {"separator": "\t"}


def _before_scoring(grid: Grid, header_row: int | None, names: Names) -> Grid:
    """Without the columns that scoring has added, which would make a total or an empty row look like data."""
    header = grid.cells[(header_row or 1) - 1 :][:1].rows()
    if not header_row or not header or not {"prediction", "leaf", "leaf_rule", "note"} <= set(header[0]):
        return grid
    width = header[0].index("prediction")
    if len(forms.match_columns(names, filter(None, header[0][:width]))) < len(names) or not width:
        return grid
    return replace(grid, cells=grid.cells[:, :width], widths=np.minimum(grid.row_widths, width))


def _body(grid: Grid, options: ReadOptions, names: Names) -> Body:
    """The header is the row that has the names, whatever it looks like."""
    if options.header_row is None and names and not grid.is_named:
        rows = enumerate(grid.cells.head(HEAD_ROWS).rows(), 1)
        filled = {number: list(filter(None, row)) for number, row in rows}
        named = [number for number, cells in filled.items() if len(forms.match_columns(names, cells)) == len(names)]
        options = options.model_copy(update={"header_row": max(named, key=lambda at: len(filled[at]), default=None)})
    grid = _before_scoring(grid, options.header_row, names)
    body = find_body(replace(grid), options, long_rows_refused=False)
    in_file = [each[-1] for each in names]
    is_numbered = all(re.fullmatch(r"column \d+", name) for name in in_file)
    if names and is_numbered and body.header_row and body.unnamed.isdisjoint(in_file) and options.header_row is None:
        body = find_body(replace(grid), options.model_copy(update={"header_row": 0}), long_rows_refused=False)
    found = forms.match_columns(names, body.names)
    if absent := [name for name, *_ in names if name not in found]:
        raise Refusal(
            f"The model needs {listed(absent, 12)}, but this file's columns are {listed(body.names, 12)}. "
            "Rename or add columns to match. An empty column counts as missing."
        )
    return body

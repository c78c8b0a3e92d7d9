"""Rows among the data that are not data: units, totals, footnotes and the header over again."""

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from app.tables.forms import plain_numbers
from app.tables.header import MARKERS, Row, holds_quantities, is_quantity
from app.tables.model import Finding, Ints, listed, mend, note

TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|suma|итого|合计|合計):?", re.IGNORECASE)
AVERAGE = re.compile(r"(average|mean):?", re.IGNORECASE)  # also a label, so it counts only in a row with gaps
MOST_END_ROWS = 5
FEWEST_ROWS = 4  # in a smaller table nothing stands out


def odd_rows(frame: pl.DataFrame, header: Row, rows: Ints, keep: list[int]) -> Iterator[tuple[list[int], Finding]]:
    """The numbers of rows to leave out, with what to say of them."""

    def leave_out(code: str, at: list[int], what: str) -> Iterator[tuple[list[int], Finding]]:
        if dropped := sorted(set(rows[at].tolist()) - set(keep)):
            more = f", with {len(dropped) - 1:,} more like it" if dropped[1:] else ""
            message = f"Row {dropped[0]} {what}, and was left out{more}."
            yield dropped, note(code, message, mend("Keep it as data", keep_rows=dropped), row=dropped[0])

    columns = frame.get_columns()
    yield from leave_out("repeated_header", _repeats(columns, header), "repeats the header")
    if frame.height < FEWEST_ROWS:
        return
    numeric = [holds_quantities(cells) for cells in zip(*frame[1:-1].head(30).rows(), strict=True)]
    if _is_units(frame.row(0), columns, numeric):
        yield from leave_out("units", [0], f"looks like a row of units ({listed(filter(None, frame.row(0)))})")
    for at in range(frame.height - 1, max(frame.height - 1 - MOST_END_ROWS, FEWEST_ROWS - 2), -1):
        row = frame.row(at)
        if _is_total(row, at, columns, numeric):
            yield from leave_out("total", [at], f"looks like a row of totals ({listed(filter(None, row), 3)})")
        elif _is_footnote(row, columns):
            yield from leave_out("footnote", [at], f"looks like a note ({listed(filter(None, row))})")
        else:
            break


def _repeats(columns: list[pl.Series], header: Row) -> list[int]:
    named = [(cells, name) for cells, name in zip(columns, header, strict=True) if name is not None]
    if len(named) < 2:
        return []
    at = np.flatnonzero(named[0][0].eq_missing(named[0][1]).to_numpy())
    for cells, name in named[1:]:
        if len(at):
            at = at[cells.gather(at).eq_missing(name).to_numpy()]
    # Where the names are also labels, these rows are data.
    if len(at) and any((cells == name).sum() > len(at) for cells, name in named):
        return []
    return [int(i) for i in at]


def _alone(cell: str, cells: pl.Series) -> bool:
    return (cells == cell).sum() == 1


def _is_units(row: Row, columns: list[pl.Series], numeric: list[bool]) -> bool:
    filled = [(cell, columns[i], numeric[i]) for i, cell in enumerate(row) if cell is not None and cell not in MARKERS]
    units = [cell for cell, _, is_numeric in filled if is_numeric]
    if not units or any(map(is_quantity, units)) or (len(units) < 2 and len(filled) > 1):
        return False
    return all(_alone(cell, cells) for cell, cells, _ in filled)


def _is_total(row: Row, at: int, columns: list[pl.Series], numeric: list[bool]) -> bool:
    words = [(cell, columns[i]) for i, cell in enumerate(row) if cell and cell not in MARKERS and not is_quantity(cell)]
    if words:
        word, cells = words[0]
        says_total = TOTAL.fullmatch(word) or (None in row and AVERAGE.fullmatch(word))
        return bool(says_total) and len(words) == 1 and word == next(filter(None, row)) and _alone(word, cells)
    summed = [cells for cell, cells, is_numeric in zip(row, columns, numeric, strict=True) if cell and is_numeric]
    return len(summed) > 1 and all(_sums_up(cells[: at + 1]) for cells in summed)


def _sums_up(cells: pl.Series) -> bool:
    values = plain_numbers(cells)
    values = values[np.isfinite(values)]
    with np.errstate(all="ignore"):
        return bool(np.count_nonzero(values) > 3) and math.isclose(values[:-1].sum(), values[-1], rel_tol=1e-6)


def _is_footnote(row: Row, columns: list[pl.Series]) -> bool:
    first = row[0]
    if first is None or any(row[1:]) or is_quantity(first) or not re.search(r"[\s:#*]", first):
        return False
    return _alone(first, columns[0]) and (len(row) > 2 or re.search(r"[:#*(]", first) is not None)

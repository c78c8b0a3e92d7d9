"""Which of a grid's first rows names the columns, if any does."""

import re
from collections.abc import Sequence
from itertools import pairwise

from app.tables.forms import ALWAYS_MISSING, CURRENCY, DATE, MISSING_AMONG_NUMBERS

Row = Sequence[str | None]

HEAD_ROWS = 120
MOST_TITLE_ROWS = 50
QUANTITY = re.compile(rf"[-+\u2212]?{CURRENCY}?(?:[.,]?\d[\d.,' \xa0\u202f]*+(?:e[-+]?\d+)?%?|inf)$|{DATE}", re.I)
MARKERS = ALWAYS_MISSING | MISSING_AMONG_NUMBERS


def find_header(rows: Sequence[Row]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    filled = [sum(cell is not None for cell in row) for row in rows]
    full = sorted(filled)[len(filled) * 3 // 4]
    titles = range(min(len(rows), MOST_TITLE_ROWS))
    start = next((i for i in titles if 2 * filled[i] > full and not _is_comment(rows[i], filled[i], full)), 0)
    # Group names, or details of the export, above a fuller row of names.
    for i in range(start + 1, min(start + 10, len(rows) - 2)):
        if (
            filled[i] > filled[start]
            and all(filled[j] < full for j in range(start, i))
            and _lead(rows, i) >= filled[i] / 2
        ):
            return i, True
    if _lead(rows, start) >= 0:
        return start, True
    if start and (filled[start - 1] > 1 or rows[start - 1][0] is None) and _lead(rows, start - 1) > 0:
        return start - 1, True  # a header that is mostly blank
    return start, False


def is_quantity(cell: str | None) -> bool:
    return cell is not None and QUANTITY.match(cell) is not None


def holds_quantities(cells: Sequence[str | None]) -> bool:
    known = [cell for cell in cells if cell is not None and cell not in MARKERS][:20]
    return 2 * sum(map(is_quantity, known)) > len(known)


def _is_comment(row: Row, filled: int, full: int) -> bool:
    return filled < full and (row[0] or "").startswith("#")


def _lead(rows: Sequence[Row], index: int) -> int:
    """By how many votes a row is more like a header than like the rows below it."""
    row = rows[index]
    below = [other for other in rows[index + 1 :] if other != row] or rows[index + 1 :]
    votes, recurs, quantities = 0, False, []
    for cell, column in zip(row, zip(*below, strict=True), strict=False):
        if cell is None or cell in MARKERS:
            continue
        if holds_quantities(column):
            if is_quantity(cell):
                quantities.append(cell)
            else:
                votes += 2
        elif cell in column:
            votes, recurs = votes - 1, True
        elif len(set(column)) < len(column):
            votes += 1
    return votes + 1 if not recurs and _is_series(quantities) else votes - len(quantities)


def _is_series(cells: list[str]) -> bool:
    """Names that are numbers: 0, 1, 2, or years, or wavelengths."""
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell) for cell in cells):
        return False
    values = [float(cell) for cell in cells]
    steps = {b - a for a, b in pairwise(values)}
    counting = steps == {1} and (1900 <= values[0] <= 2100 or (values[0] <= 1 and len(values) > 2))
    return counting or (len(values) >= 8 and min(steps) > 0)

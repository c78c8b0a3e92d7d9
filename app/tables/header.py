"""Which of a grid's first rows names the columns, if any does."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from app.tables.forms import ALWAYS_MISSING, CURRENCY, DATE, MISSING_AMONG_NUMBERS

Row = Sequence[str | None]

HEAD_ROWS = 120
MOST_TITLE_ROWS = 50
NUMBER = rf"[-+\u2212]?{CURRENCY}?(?:[.,]?\d[\d.,' \xa0\u202f]*+(?:e[-+]?\d+)?%?|inf(?:inity)?)$"
QUANTITY = re.compile(f"{NUMBER}|{DATE}", re.IGNORECASE)
MARKERS = ALWAYS_MISSING | MISSING_AMONG_NUMBERS


class Votes(NamedTuple):
    """A row's cells that are unlike those below them, and those that are like them."""

    header: int
    data: int

    @property
    def lead(self) -> int:
        return self.header - self.data


class Start(NamedTuple):
    at: int  # the index of the table's first row
    is_header: bool
    sure: bool = True


def find_start(rows: Sequence[Row]) -> Start:
    filled = [sum(cell is not None for cell in row) for row in rows]
    full = sorted(filled)[len(filled) * 3 // 4]
    titles = range(min(len(rows), MOST_TITLE_ROWS))
    start = next((i for i in titles if 2 * filled[i] > full and not _is_comment(rows[i], filled[i], full)), 0)
    # Group names, or details of the export, above a fuller row of names.
    for i in range(start + 1, min(start + 10, len(rows) - 2)):
        if filled[i - 1] == max(filled):
            break
        if filled[i] > filled[start] and 2 * _votes(rows, i).lead >= filled[i]:
            return Start(i, True)
    votes = _votes(rows, start)
    if votes.lead >= -1:  # most tables have a header, so one vote is not enough to deny it
        return Start(start, True, sure=not votes.data or votes.header > 2 * votes.data)
    if start and (filled[start - 1] > 1 or rows[start - 1][0] is None) and _votes(rows, start - 1).lead > 0:
        return Start(start - 1, True)  # a header that is mostly blank
    return Start(start, False, sure=False)


def is_quantity(cell: str | None) -> bool:
    return cell is not None and QUANTITY.match(cell) is not None


def holds_quantities(cells: Sequence[str | None]) -> bool:
    known = [cell for cell in cells if cell is not None and cell not in MARKERS][:20]
    return 2 * sum(map(is_quantity, known)) > len(known)


def _is_comment(row: Row, filled: int, full: int) -> bool:
    return filled < full and (row[0] or "").startswith("#")


def _votes(rows: Sequence[Row], index: int) -> Votes:
    row = rows[index]
    below = [other for other in rows[index + 1 :] if other != row] or rows[index + 1 :]
    unlike, recurring, quantities = 0, 0, []
    for cell, column in zip(row, zip(*below, strict=True), strict=False):
        if cell is None or cell in MARKERS:
            continue
        if not holds_quantities(column):
            recurring += cell in column
            unlike += cell not in column and len(set(column)) < len(column)
        elif is_quantity(cell):
            quantities.append(cell)
        else:
            unlike += 2  # a word above numbers says more than a new word above words
    if not recurring and _is_series(quantities):
        return Votes(unlike + 1, 0)
    return Votes(unlike, recurring + len(quantities))


def _is_series(cells: list[str]) -> bool:
    """Names that are numbers: 0, 1, 2, or years, or wavelengths."""
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell) for cell in cells):
        return False
    values = [float(cell) for cell in cells]
    steps = {b - a for a, b in pairwise(values)}
    counting = steps == {1} and (1900 <= values[0] <= 2100 or (values[0] <= 1 and len(values) > 2))
    return counting or (len(values) >= 8 and min(steps) > 0)

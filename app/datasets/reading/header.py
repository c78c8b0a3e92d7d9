"""Which of a grid's first rows names the columns, if any does."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from engine import dates, forms

Row = Sequence[str | None]

HEAD_ROWS = 120
MOST_TITLE_ROWS = 50
YES_OR_NO = {"yes", "no", "true", "false", "ja", "nein", "oui", "non", "sí"}
USUAL_NAME = re.compile(r".|\w\d+|.*[_?].*|class|label|target|name|id|type|category|outcome|result", re.IGNORECASE)
LIKELY_ENOUGH = 0.02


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


def find_start(rows: Sequence[Row], apart: Sequence[bool]) -> Start:
    """`apart` says which rows, unlike the next, have a space after a separator or an empty row under them."""
    filled = list(map(_filled, rows))
    full = sorted(filled)[len(filled) * 3 // 4]
    titles = range(min(len(rows), MOST_TITLE_ROWS))
    start = next((i for i in titles if 2 * filled[i] > full and not _is_comment(rows[i], full)), 0)
    start = max(
        (i + 1 for i in range(start, min(start + 5, len(rows) - 3)) if is_title(rows, apart[i], i)), default=start
    )
    # Group names, or details of the export, above a fuller row of names.
    for i in range(start + 1, min(start + 10, len(rows) - 2)):
        if filled[i - 1] >= max(filled[start:]):
            break
        if filled[i] > filled[start] and 2 * _votes(rows, i).lead >= filled[i]:
            return Start(i, True)
    votes = _votes(rows, start)
    if votes.lead >= -1:  # most tables have a header, so one vote is not enough to deny it
        return Start(
            start, True, sure=(not votes.data or votes.header > 2 * votes.data) and not may_be_data(rows, start)
        )
    if start and (filled[start - 1] > 1 or rows[start - 1][0] is None) and _votes(rows, start - 1).lead > 0:
        return Start(start - 1, True)  # a header that is mostly blank
    return Start(start, False, sure=False)


def is_title(rows: Sequence[Row], is_apart: bool, index: int) -> bool:
    """A title that its commas have spread over the columns: two signs of prose, right above a row of names."""
    first, *others = (cell or "" for cell in rows[index])
    signs = [
        " " in first,
        is_apart,
        is_apart and any(holds_quantities(column) for _, column in _over(rows[index + 1], rows[index + 2 :])),
        any(map(forms.is_quantity, others)),
        any(re.match(dates.DATE, cell.lower()) for cell in others),
        _filled(rows[index]) > max(map(_filled, rows[index + 1 :])),
    ]
    if sum(signs) < 2 or forms.is_quantity(first) or any(row[0] == first for row in rows[index + 1 :]):
        return False
    votes, words = _votes(rows, index + 1), [cell for cell in rows[index + 1] if cell and cell not in forms.MARKERS]
    return not votes.data and 2 * votes.header >= len(words) == _filled(rows[index + 1]) and _is_unlike(rows, index + 1)


def may_be_data(rows: Sequence[Row], index: int) -> bool:
    """Whether a row of words above words could be one more row: it says yes above a no, or its columns often bring
    a new label (the Good-Turing estimate) and it is written like them."""
    pairs = [(cell, column) for cell, column in _over(rows[index], rows[index + 1 :]) if column]
    if not pairs or any(holds_quantities(column) and not forms.is_quantity(cell) for cell, column in pairs):
        return False
    if any(cell.lower() in YES_OR_NO and YES_OR_NO & set(map(str.lower, column)) for cell, column in pairs):
        return True
    if any(USUAL_NAME.fullmatch(cell) or _case(cell) not in map(_case, column) for cell, column in pairs):
        return False
    return math.prod(_chance(cell, column) for cell, column in pairs) >= LIKELY_ENOUGH


def holds_quantities(cells: Sequence[str | None]) -> bool:
    known = [cell for cell in cells if cell is not None and cell not in forms.MARKERS][:20]
    return 2 * sum(map(forms.is_quantity, known)) > len(known)


def _filled(row: Row) -> int:
    return sum(cell is not None for cell in row)


def _is_comment(row: Row, full: int) -> bool:
    return _filled(row) < full and (row[0] or "").startswith("#")


def _over(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each cell that is not missing, with the cells under it."""
    pairs = zip(row, zip(*below, strict=True), strict=False)
    return [
        (cell, list(filter(None, column))) for cell, column in pairs if cell is not None and cell not in forms.MARKERS
    ]


def _is_unlike(rows: Sequence[Row], index: int) -> bool:
    """Whether the row has a word over numbers, or a new label in every column of a few."""
    pairs = _over(rows[index], rows[index + 1 :])
    if numeric := [cell for cell, column in pairs if holds_quantities(column)]:
        return not any(re.search(r"\d", cell) and " " in cell for cell in numeric)
    return math.prod(_chance(cell, column) for cell, column in pairs) < 0.25


def _case(cell: str) -> tuple[bool, bool]:
    return cell.islower(), cell.isupper()


def _chance(cell: str, column: list[str]) -> float:
    return 1 if cell in column else (list(Counter(column).values()).count(1) + 1) / (len(column) + 1)


def _votes(rows: Sequence[Row], index: int) -> Votes:
    row = rows[index]
    below = rows[index + 1 :]
    if 3 * below.count(row) < len(below):  # so seldom, it may be the header of each page
        below = [other for other in below if other != row]
    unlike, recurring, quantities = 0, 0, []
    for cell, column in _over(row, below):
        if not holds_quantities(column):
            recurring += cell in column
            unlike += cell not in column and len(set(column)) < len(below)
        elif forms.is_quantity(cell):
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

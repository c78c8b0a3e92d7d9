"""A Table from a dict of columns, or from a pandas or polars frame."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from engine.data.column import Column, Kind
from engine.data.dates import EPOCH
from engine.data.forms import Form
from engine.data.table import Table
from engine.errors import Refusal
from engine.text import quoted

AS_GIVEN, DATES = Form(merge_case=False), Form(date_order="ymd")


def as_table(data: Any) -> Table:
    """None, NaN, NaT, NA and "" are missing. Numbers, dates and durations are numeric, and all else is labels."""
    if isinstance(data, Table):
        return data
    if not isinstance(data, Mapping) and not (hasattr(data, "shape") and hasattr(data, "columns")):
        raise Refusal(f"A table is a dict of columns, or a pandas or polars frame, not a {type(data).__name__}.")
    keys = list(data if isinstance(data, Mapping) else data.columns)
    if len(set(map(str, keys))) < len(keys):
        raise Refusal("Two columns have the same name. Rename one.")
    columns = [_column(str(key), data[key]) for key in keys]
    if not columns:
        raise Refusal("The table has no columns.")
    for column in columns:
        if len(column.values) != len(columns[0].values):
            first, other = (f"{quoted(each.name)} has {len(each.values):,}" for each in (columns[0], column))
            raise Refusal(f"Columns must be equally long, but {first} rows and {other}.")
    return Table(columns)


def _column(name: str, given: Any) -> Column:
    dtype = getattr(given, "dtype", None)
    categories = getattr(dtype, "categories", None)
    # Without a dtype, numpy would turn the numbers in a list of words into text.
    cells = np.asarray(given, object if dtype is None or categories is not None else None)
    if cells.ndim != 1:
        raise Refusal(f"{quoted(name)} must be a sequence with one value for each row.")
    if cells.dtype.kind in "iuf":
        return Column(name, "numeric", cells.astype(np.float64))
    if cells.dtype.kind == "M":
        return Column(name, "numeric", (cells - np.datetime64(0, "D")) / np.timedelta64(1, "D"), form=DATES)
    if cells.dtype.kind == "m":
        return Column(name, "numeric", cells / np.timedelta64(1, "D"))

    index: dict[Any, int] = {}
    try:
        codes = np.array([index.setdefault(cell, len(index)) for cell in cells.tolist()], np.int64)
    except TypeError:
        raise Refusal(
            f"{quoted(name)} holds lists or the like. Give a number, a date or a label in each row."
        ) from None
    distinct = list(map(_plain, index))
    known = [cell for cell in distinct if not _is_missing(cell)]
    if categories is None and all(isinstance(cell, Real | Decimal) and not isinstance(cell, bool) for cell in known):
        column, values = Column(name, "numeric", np.empty(0)), {cell: _number(name, cell) for cell in known}
    elif categories is None and all(isinstance(cell, date) for cell in known):
        column, values = Column(name, "numeric", np.empty(0), form=DATES), {cell: _days(cell) for cell in known}
    elif categories is None and all(isinstance(cell, timedelta) for cell in known):
        column, values = Column(name, "numeric", np.empty(0)), {cell: cell / timedelta(days=1) for cell in known}
    else:
        is_ordered = getattr(dtype, "ordered", type(dtype).__name__ == "Enum") and categories is not None
        known = [cell for cell in categories if cell in index] if is_ordered and categories is not None else known
        labels = {str(cell): cell for cell in known}
        ranks = {label: float(rank) for rank, label in enumerate(labels)}
        kind: Kind = "ordinal" if is_ordered else "nominal"
        column = Column(name, kind, np.empty(0), tuple(labels), AS_GIVEN, tuple(labels.values()))
        values = {cell: ranks[str(cell)] for cell in known}
    return replace(column, values=np.array([values.get(cell, np.nan) for cell in distinct], np.float64)[codes])


def _plain(cell: object) -> Any:
    """One of numpy's dates or durations as Python's."""
    return cell.astype(f"{cell.dtype.char}8[us]").item() if isinstance(cell, np.datetime64 | np.timedelta64) else cell


def _is_missing(cell: object) -> bool:
    """pandas' NA answers no comparison."""
    return cell is None or type(cell).__name__ == "NAType" or bool(cell != cell or cell == "")


def _number(name: str, cell: Any) -> float:
    try:
        return float(cell)
    except OverflowError:
        raise Refusal(f"{quoted(name)} holds a number too large for a float. Rescale it, or give it as text.") from None


def _days(day: date) -> float:
    moment = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day, tzinfo=UTC)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds() / 86400

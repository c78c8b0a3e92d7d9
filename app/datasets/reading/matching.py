"""A second file's column, to validate on or to score, in the values of the training column."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from app.datasets.reading.stored import Reading
from app.errors import Refusal
from engine import Bools, Column, Floats, Form, Ints, numerals, quoted, series

GUARDED = r"^'([=+\-@])"  # as a scored file keeps a spreadsheet from taking text for a formula
HUNDREDFOLD = (
    "differs about a hundredfold from the training rows. Is it in per cent in one file only? It was not rescaled."
)


@dataclass(frozen=True)
class Matched:
    cells: pl.Series  # null where missing
    values: Floats
    unreadable: Bools
    doubt: str | None = None  # which of two readings was taken
    in_doubt: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # the rows that it was taken for


class Doubt(NamedTuple):
    values: Floats  # by the reading that was taken
    rows: Ints
    what: str


def matched(like: Column, own: Reading, own_values: Floats, text: pl.Series, gaps: Bools, told: bool) -> Matched:
    """`own` is how the second file was read by itself, `gaps` what it has as missing, and `told` whether the user gave
    its decimal mark."""
    # What the second file takes as missing is missing, unless the first has it as a label or respells it.
    known = [*like.labels, *like.form.replace]
    is_known = text.is_in(known).fill_null(False)
    text = text.set(pl.Series(gaps) & ~is_known, None) if gaps.any() else text
    if text.str.starts_with("'").any():
        text = text.zip_with(is_known, text.str.replace(GUARDED, "${1}"))
    if like.kind == "numeric" and numerals.past_limits(like.form.replace, like.form.decimal):
        text = text.replace(
            numerals.past_limits(
                series.distinct(text.filter(text.str.contains("^[<>≤≥]") & ~is_known)), like.form.decimal
            )
        )
    if like.kind != "numeric" or not _stands(own, like.form):
        is_respelled = own.form.replace and (like.kind == "numeric" or own.labels is not None)
        return _as_trained(like, text.replace(own.form.replace) if is_respelled else text)
    if own.form.unit and like.form.unit and own.form.unit != like.form.unit:
        units = quoted(own.form.unit), quoted(like.form.unit)
        raise Refusal(f"{quoted(like.name)} is in {units[0]} here, but the tree has it in {units[1]}. Convert it.")

    values, doubt, in_doubt = own_values, None, np.empty(0, np.int64)
    for settle in (_per_cent,) if told else (_marks, _per_cent):
        if like.form.holds == "number" and (found := settle(like, own, values, text)):
            values, doubt, in_doubt = found.values, f"{quoted(like.name)} {found.what}", found.rows
    # The first file's own spellings and markers come before the second's.
    cells = like.form.tidy(text)
    is_cell = cells.is_not_null().to_numpy()
    redone = np.flatnonzero((np.isnan(values) == is_cell) | is_known.to_numpy())
    if len(redone):
        values = values.copy()
        values[redone] = like.values_of(cells.gather(redone))
    return Matched(cells, like.without_markers(values), np.isnan(values) & is_cell, doubt, in_doubt)


def _stands(own: Reading, like: Form) -> bool:
    """Whether the second file's own reading is of use. The first knows better whether 5 K is a temperature."""
    pairs = (own.form, like), (like, own.form)
    if any(one.abbreviated and other.unit in ("K", "M", "m") for one, other in pairs):
        return False
    return own.labels is None and own.form.holds == like.holds and not (like.date_order and own.unsure)


def _marks(like: Column, own: Reading, values: Floats, text: pl.Series) -> Doubt | None:
    """2.900 is either, unless both files agree on the mark and the first has shown it."""
    is_expected = own.form.decimal == like.form.decimal and not own.unsure
    if (is_expected and not numerals.is_whole(like.values)) or not text.str.contains("[.,][0-9]{3}").any():
        return None
    other = own.form.model_copy(update={"decimal": "." if own.form.decimal == "," else ","}).parse(own.form.tidy(text))
    rows = np.flatnonzero((other != values) & np.isfinite(values))
    if not len(rows) or np.isnan(other[rows]).any():
        return None
    best = _nearest(like, [values, other], rows)
    if is_expected and best is values:
        return None
    meaning = "thousands" if abs(best[rows[0]]) == max(abs(values[rows[0]]), abs(other[rows[0]])) else "decimals"
    return Doubt(best, rows, f"has a mark that can be read two ways. To fit the training rows, it marks {meaning}.")


def _per_cent(like: Column, own: Reading, values: Floats, _: pl.Series) -> Doubt | None:
    """A workbook shows 12% and stores 0.12."""
    rows, units = np.flatnonzero((values != 0) & np.isfinite(values)), {own.form.unit, like.form.unit}
    if not len(rows) or units not in ({"%", ""}, {""}):
        return None
    if units == {""}:
        low, high = sorted((_size(values), _size(like.values)))
        is_hundredfold = low < 1 < high < 100 and 25 < high / low < 400
        return Doubt(values, rows, HUNDREDFOLD) if is_hundredfold else None
    with np.errstate(all="ignore"):
        scaled = np.round(values * 100 if like.form.unit else values / 100, 12)
    best = _nearest(like, [values, scaled], rows)
    done = "left as they are" if best is values else "multiplied by 100" if like.form.unit else "divided by 100"
    return Doubt(best, rows, f"is in per cent in one file only. To fit the training rows, its numbers were {done}.")


def _as_trained(like: Column, text: pl.Series) -> Matched:
    cells = like.form.tidy(text)
    values = like.values_of(cells)
    unreadable = np.isnan(values) & cells.is_not_null().to_numpy() & (like.kind == "numeric")
    return Matched(cells, like.without_markers(values) if like.kind == "numeric" else values, unreadable)


def _nearest(like: Column, readings: list[Floats], rows: Ints) -> Floats:
    """They differ a hundredfold or more, so the size of the training values tells them apart."""
    usual = _size(like.values)
    return min(readings, key=lambda values: abs(np.log(_size(values[rows])) - np.log(usual)))


def _size(values: Floats) -> float:
    values = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.quantile(values[:: len(values) // 10_000 + 1], 0.5, method="lower")) if len(values) else 1.0

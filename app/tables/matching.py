"""A second file's column, to validate on or to score, in the values of the training column."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from app.errors import Refusal
from app.tables.column import Column
from app.tables.forms import Form
from app.tables.model import Bools, Floats, Ints, quoted
from app.tables.numerals import spell_number
from app.tables.stored import Reading

GUARDED = r"^'([=+\-@])"  # as a scored file keeps a spreadsheet from taking text for a formula


@dataclass(frozen=True)
class Matched:
    cells: pl.Series  # null where missing
    values: Floats
    unreadable: Bools
    doubt: str | None = None  # which of two readings was taken
    in_doubt: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # the rows that it was taken for


def matched(like: Column, own: Reading, own_values: Floats, text: pl.Series, gaps: Bools, told: bool) -> Matched:
    """`own` is how the second file was read by itself, `gaps` what it has as missing, and `told` whether the user gave
    its decimal mark."""
    # What the second file takes as missing is missing, unless the first has it as a label or respells it.
    known = [*like.labels, *like.form.replace]
    is_known = text.is_in(known).fill_null(False)
    text = text.set(pl.Series(gaps) & ~is_known, None) if gaps.any() else text
    if text.str.starts_with("'").any():
        text = text.zip_with(is_known, text.str.replace(GUARDED, "${1}"))
    if like.kind != "numeric" or not _stands(own, like.form):
        is_respelled = own.form.replace and (like.kind == "numeric" or own.labels is not None)
        return _as_trained(like, text.replace(own.form.replace) if is_respelled else text)
    if own.form.unit and like.form.unit and own.form.unit != like.form.unit:
        units = quoted(own.form.unit), quoted(like.form.unit)
        raise Refusal(f"{quoted(like.name)} is in {units[0]} here, but the tree has it in {units[1]}. Convert it.")

    values, doubt, in_doubt = own_values, None, np.empty(0, np.int64)
    for second_reading, what in SECOND_READINGS[1:] if told else SECOND_READINGS:
        other = second_reading(like.form, own.form, values, text)
        if other is not None and len(differ := np.flatnonzero((other != values) & np.isfinite(values))):
            values, in_doubt = _nearest(like, [other, values], differ), differ
            cell, value = quoted(text[int(differ[0])]), spell_number(values[differ[0]])
            doubt = f"{quoted(like.name)} {what}. To fit the training rows, {cell} was read as {value}."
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


def _with_the_other_mark(like: Form, own: Form, values: Floats, text: pl.Series) -> Floats | None:
    """Where every cell could also have the first file's decimal mark."""
    if own.decimal == like.decimal or own.holds != "number":
        return None
    other = own.model_copy(update={"decimal": like.decimal}).parse(own.tidy(text))
    return other if np.array_equal(np.isnan(other), np.isnan(values)) else None


def _as_shares(like: Form, own: Form, values: Floats, _: pl.Series) -> Floats | None:
    """A workbook shows 12% and stores 0.12."""
    if {own.unit, like.unit} != {"%", ""} or own.holds != "number":
        return None
    with np.errstate(all="ignore"):
        return np.round(values * 100 if like.unit else values / 100, 12)


SECOND_READINGS = [
    (_with_the_other_mark, "has a mark that may be for decimals or for thousands"),
    (_as_shares, "is in per cent in only one of the two files"),
]


def _as_trained(like: Column, text: pl.Series) -> Matched:
    cells = like.form.tidy(text)
    values = like.values_of(cells)
    unreadable = np.isnan(values) & cells.is_not_null().to_numpy() & (like.kind == "numeric")
    return Matched(cells, like.without_markers(values) if like.kind == "numeric" else values, unreadable)


def _nearest(like: Column, readings: list[Floats], rows: Ints) -> Floats:
    """They differ a hundredfold or more, so the size of the training values tells them apart."""

    def size(values: Floats) -> float:
        values = np.abs(values[np.isfinite(values) & (values != 0)])
        return float(np.median(np.log(values))) if len(values) else 0.0

    usual = size(like.values)
    return min(readings, key=lambda values: abs(size(values[rows]) - usual))

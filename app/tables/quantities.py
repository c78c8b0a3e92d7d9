"""Which columns hold numbers or dates, and in which form.

A column is read in every form that fits it. Where two fit and disagree (1,234 or 01/02/2024), the rest of the file decides.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
import polars as pl

from app.tables.forms import DATE, GROUPED, MISSING_AMONG_NUMBERS, WITH_UNIT, Form, plain_numbers, without
from app.tables.header import is_quantity
from app.tables.model import DateOrder, DecimalMark, Floats

PROBE = 40  # cells looked at before a whole column is parsed
LOOKS_LIKE_DATE = re.compile(DATE, re.I)
POINTS_MAY_GROUP = re.compile(GROUPED[","])


@dataclass
class Quantities:
    """A column's readings that account for the most cells: one, or two that disagree."""

    readings: dict[str, Floats]  # by decimal mark or date order
    cells: pl.Series  # null where missing
    is_date: bool = False
    unit: str = ""
    settles: str | None = None  # the decimal mark or date order that this column proves the file to use
    markers: list[str] = field(default_factory=list)  # those found among its numbers


def read_quantities(cells: pl.Series, labels: Iterable[str]) -> Quantities | None:
    """None unless a good part of the cells are numbers or dates. `labels` are never taken as missing."""
    known = cells.drop_nulls() if cells.null_count() else cells
    probe = known.gather_every(max(len(known) // PROBE, 1)).to_list()
    if not probe:
        return None
    if is_quantity(probe[0]):
        values = plain_numbers(cells)
        if np.isnan(values).sum() == cells.null_count():
            if any("." in cell and not POINTS_MAY_GROUP.match(cell) for cell in probe):
                return Quantities({".": values}, cells, settles=".")
            if not cells.str.contains(".", literal=True).any():
                return Quantities({".": values}, cells)

    markers = sorted(MISSING_AMONG_NUMBERS.difference(labels))
    found: list[str] = []
    if not any(_may_be_quantity(cell) or cell in MISSING_AMONG_NUMBERS for cell in probe):
        return None
    if found := known.filter(known.is_in(markers)).unique(maintain_order=True).to_list():
        cells = without(cells, found)
        known = cells.drop_nulls()
        probe = known.gather_every(max(len(known) // PROBE, 1)).to_list()
    probe = [unicodedata.normalize("NFKC", cell) for cell in probe]
    if 3 * sum(map(_may_be_quantity, probe)) <= len(probe):
        return None

    is_date = 2 * sum(LOOKS_LIKE_DATE.match(cell) is not None for cell in probe) > len(probe)
    unit = "" if is_date else _common_unit(probe)
    readings: dict[str, Floats] = {}
    if is_date:
        readings |= {order: Form(date_order=order).parse(cells) for order in get_args(DateOrder)}
    else:
        written = _with_unit(cells, unit)
        readings |= {mark: Form(decimal=mark, unit=unit).parse(written) for mark in get_args(DecimalMark)}
    (first, one), (second, other) = readings.items()
    lead = int(np.isnan(other).sum() - np.isnan(one).sum())
    settles = None if lead == 0 else first if lead > 0 else second
    if settles or np.array_equal(one, other, equal_nan=True):
        readings = {settles or first: readings[settles or first]}
    return Quantities(readings, cells, is_date, unit, settles, found)


def _may_be_quantity(cell: str) -> bool:
    return is_quantity(cell) or (len(cell) < 60 and WITH_UNIT.fullmatch(cell) is not None) or cell.lower() in INFINITIES


INFINITIES = {"infinity", "-infinity", "+infinity"}


def _common_unit(probe: list[str]) -> str:
    matches = (WITH_UNIT.fullmatch(cell) for cell in probe if len(cell) < 60)
    units = Counter(match[match.lastindex or 0] for match in matches if match)
    return next((unit for unit, count in units.most_common(1) if 2 * count > len(probe)), "")


def _with_unit(cells: pl.Series, unit: str) -> pl.Series:
    """Among percentages, a bare 0.5 may be a half or a two-hundredth, so it is no number."""
    if not unit:
        return cells
    bare = ~cells.str.normalize("NFKC").str.contains(unit, literal=True) & (cells != "0")
    return cells.set(bare.fill_null(False), None)

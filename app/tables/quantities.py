"""Which columns hold numbers or dates, and in which form.

A column is read in every form that fits it. Where two fit and disagree (1,234 or 01/02/2024), the rest of the file
decides.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np
import polars as pl

from app.tables.forms import DATE, GROUPED, MISSING_AMONG_NUMBERS, NARROW, WITH_UNIT, Form, narrowed, plain_numbers
from app.tables.header import is_quantity
from app.tables.model import DateOrder, DecimalMark, Floats

PROBE = 40  # cells looked at before a whole column is parsed
FEW_WORDS = 3  # so few words among numbers, however often they occur, may be markers
TO_NARROW = str.maketrans(NARROW)
LOOKS_LIKE_DATE = re.compile(DATE, re.IGNORECASE)
PLAIN = re.compile("[-+.,0-9eE]+")
ORDER_MATTERS = r"^[0-9]{1,2}[-/. ]+[0-9]"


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
    probe = _probe(cells)
    if not any(_may_be_quantity(cell) or cell in MISSING_AMONG_NUMBERS for cell in probe):
        return None
    if plain := _plain(cells, probe):
        return plain
    marked = cells.is_in(sorted(MISSING_AMONG_NUMBERS.difference(labels))).fill_null(False)
    found = cells.filter(marked).unique(maintain_order=True).to_list()
    if found:
        cells = cells.set(marked, None)
        probe = _probe(cells)
        if plain := _plain(cells, probe):
            return replace(plain, markers=found)
    words = [cell for cell in probe if not _may_be_quantity(cell)]
    if len(words) == len(probe) or (3 * len(words) >= 2 * len(probe) and len(set(words)) > FEW_WORDS):
        return None

    probe = [cell for cell in probe if cell not in words]
    is_date = 2 * sum(LOOKS_LIKE_DATE.match(cell) is not None for cell in probe) > len(probe)
    unit = "" if is_date else _common_unit(probe)
    if is_date and not cells.str.contains(ORDER_MATTERS).any():
        return Quantities({"ymd": Form(date_order="ymd").parse(cells)}, cells, is_date, markers=found)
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


def _probe(cells: pl.Series) -> list[str]:
    known = cells.drop_nulls() if cells.null_count() else cells
    cells = known.gather_every(len(known) // PROBE) if len(known) > 2 * PROBE else known
    return [cell if cell.isascii() else cell.translate(TO_NARROW) for cell in cells.to_list()]


def _plain(cells: pl.Series, probe: list[str]) -> Quantities | None:
    """The usual case, at the cost of one cast: numbers with no grouping, which can be read in only one way."""
    if not probe or not all(map(PLAIN.fullmatch, probe)):
        return None
    mark: DecimalMark = "," if any("," in cell for cell in probe) else "."
    other: DecimalMark = "." if mark == "," else ","
    if mark == "," and cells.str.contains(other, literal=True).any():
        return None
    values = plain_numbers(cells.str.replace(",", ".", literal=True) if mark == "," else cells)
    if np.isnan(values).sum() > cells.null_count():
        return None
    if any(mark in cell and not re.match(GROUPED[other], cell) for cell in probe):
        return Quantities({mark: values}, cells, settles=mark)
    return None if cells.str.contains(mark, literal=True).any() else Quantities({mark: values}, cells)


def _may_be_quantity(cell: str) -> bool:
    return is_quantity(cell) or (len(cell) < 60 and WITH_UNIT.fullmatch(cell) is not None)


def _common_unit(probe: list[str]) -> str:
    matches = (WITH_UNIT.fullmatch(cell) for cell in probe if len(cell) < 60)
    units = Counter(match[match.lastindex or 0] for match in matches if match)
    return next((unit for unit, count in units.most_common(1) if 2 * count > len(probe)), "")


def _with_unit(cells: pl.Series, unit: str) -> pl.Series:
    """Among percentages, a bare 0.5 may be a half or a two-hundredth, so it is no number."""
    if not unit:
        return cells
    bare = ~narrowed(cells).str.contains(unit, literal=True) & (cells != "0")
    return cells.set(bare.fill_null(False), None)

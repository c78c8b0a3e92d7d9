"""Which columns hold numbers, dates or times, and in which form.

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

from engine import DateOrder, DecimalMark, Floats, Form, dates, forms, numerals, series

PROBE = 40  # cells looked at before a whole column is parsed
FEW_WORDS = 3  # so few words among numbers, however often they occur, may be markers
TO_NARROW = str.maketrans(numerals.NARROW)
PLAIN = re.compile("[-+.,0-9eE]+")
ORDER_MATTERS = r"^[0-9]{1,2}[-/. ]+[0-9]"
ABBREVIATED = r"[0-9][kKM]\b"


@dataclass
class Quantities:
    """A column's readings that account for the most cells: one, or two that disagree."""

    readings: dict[str, Floats]  # by decimal mark or date order
    cells: pl.Series  # null where missing
    form: Form = field(default_factory=Form)  # but for the decimal mark or date order
    settles: str | None = None  # the decimal mark or date order that this column proves the file to use
    markers: list[str] = field(default_factory=list)  # those found among its numbers


def read_quantities(cells: pl.Series, labels: Iterable[str]) -> Quantities | None:
    """None unless a good part of the cells are numbers, dates or times. `labels` are never taken as missing."""
    probe = _probe(cells)
    if not any(_may_be_quantity(cell) or cell in forms.MISSING_AMONG_NUMBERS for cell in probe):
        return None
    if plain := _plain(cells, probe):
        return plain
    marked = cells.is_in(sorted(forms.MISSING_AMONG_NUMBERS.difference(labels))).fill_null(False)
    if markers := series.distinct(cells.filter(marked)):
        cells = cells.set(marked, None)
        probe = _probe(cells)
        if plain := _plain(cells, probe):
            return replace(plain, markers=markers)
    # A list such as (1), (2), (3) has no debts in it.
    words = [cell for cell in probe if not _may_be_quantity(cell) or re.fullmatch(r"\(\d\d?\)", cell)]
    if len(words) == len(probe) or (3 * len(words) >= 2 * len(probe) and len(set(words)) > FEW_WORDS):
        return None
    form = _form([cell for cell in probe if cell not in words])
    return _likeliest(Quantities(_readings(cells, form), cells, form, markers=markers))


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
    values = numerals.plain_numbers(cells.str.replace(",", ".", literal=True) if mark == "," else cells)
    if np.isnan(values).sum() > cells.null_count():
        return None
    if any(mark in cell and not re.match(numerals.GROUPED[other], cell) for cell in probe):
        return Quantities({mark: values}, cells, settles=mark)
    return None if cells.str.contains(mark, literal=True).any() else Quantities({mark: values}, cells)


def _may_be_quantity(cell: str) -> bool:
    return forms.is_quantity(cell) or (len(cell) < 60 and numerals.WITH_UNIT.fullmatch(cell) is not None)


def _form(probe: list[str]) -> Form:
    """What most of the cells are."""
    for pattern, form in ((dates.DATE, Form(date_order="ymd")), (dates.TIME, Form(is_time=True))):
        if 2 * sum(re.match(pattern, cell.lower()) is not None for cell in probe) > len(probe):
            return form
    matches = (numerals.WITH_UNIT.fullmatch(cell) for cell in probe if len(cell) < 60)
    units = Counter(match[match.lastindex or 0] for match in matches if match)
    unit = next((unit for unit, count in units.most_common(1) if 2 * count > len(probe)), "")
    abbreviated = any(re.search(ABBREVIATED, cell) for cell in probe) or {"K", "M"} <= units.keys()
    unit = "" if abbreviated and unit in ("K", "M", "m") else unit
    return Form(unit=unit, abbreviated=abbreviated or re.fullmatch(numerals.CURRENCY, unit) is not None)


def _readings(cells: pl.Series, form: Form) -> dict[str, Floats]:
    if form.is_time:
        return {".": form.parse(cells)}
    if form.date_order:
        orders = get_args(DateOrder) if cells.str.contains(ORDER_MATTERS).any() else ("ymd",)
        return {order: Form(date_order=order).parse(cells) for order in orders}
    if form.unit:  # among percentages, a bare 0.5 may be a half or a two-hundredth, so it is no number
        bare = ~numerals.narrowed(cells).str.contains(form.unit, literal=True) & (cells != "0")
        cells = cells.set(bare.fill_null(False), None)
    cells = numerals.respelled(cells, numerals.respellings(form.unit, form.abbreviated))
    return {mark: numerals.numbers(cells, mark) for mark in get_args(DecimalMark)}


def _likeliest(found: Quantities) -> Quantities:
    if len(found.readings) == 1:
        return found
    (first, one), (second, other) = found.readings.items()
    lead = int(np.isnan(other).sum() - np.isnan(one).sum())
    settles = None if lead == 0 else first if lead > 0 else second
    if settles or np.array_equal(one, other, equal_nan=True):
        return replace(found, readings={settles or first: found.readings[settles or first]}, settles=settles)
    return found

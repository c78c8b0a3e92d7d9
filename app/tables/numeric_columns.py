"""Settle a column of numbers or dates, and say whatever was done to it or is in doubt."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from app.tables.draft import FEW_VALUES, Draft
from app.tables.forms import MISSING_AMONG_NUMBERS, is_whole
from app.tables.model import Floats, Ints, counted, listed, mend, quoted
from app.tables.quantities import FEW_WORDS, Quantities

FEW_STRAYS = 0.1
EXACT_INTEGERS = 2.0**53
CHOICES = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}
OTHER_CHOICE = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy"}


@dataclass(frozen=True)
class Habits:
    """What the whole file shows, to settle the doubts of one column."""

    shown: set[str | None]  # the decimal marks and date orders that some column proves
    separator: str | None


def take_as_quantities(draft: Draft, found: Quantities, habits: Habits) -> bool:
    """Take the column as numbers or dates, unless too much else is in it."""
    name, what = quoted(draft.name), "date" if found.is_date else "number"
    choice, values, sure = _choose(draft, found, habits)
    strays = np.flatnonzero(np.isnan(values) & found.cells.is_not_null().to_numpy())
    if len(strays):
        words = found.cells.gather(strays).unique(maintain_order=True).to_list()
        if draft.name not in draft.options.strays_missing:
            _report_strays(draft, values, strays, words, what)
            return False
        draft.add_markers(set(words))
        draft.note("strays", f"In {name}, {counted(len(strays), 'cell')} that held no {what} became missing.")
    if not sure:
        _report_guess(draft, found, choice)
    if found.markers:
        message = f"Taken as missing among the {what}s of {name}: {listed(found.markers)}."
        draft.note("markers", message, mend("Keep as labels", not_missing={draft.name: found.markers}))
    if found.settles == "," and "." in habits.shown and not draft.options.decimal:
        message = f"{name} was read with a decimal comma, though other columns have a decimal point."
        draft.check("decimal", message, mend("Use it as categories", kinds={draft.name: "nominal"}))
    if found.unit:
        draft.note("unit", f"{name} was read as numbers, without the {quoted(found.unit)} in each cell.")
    draft.add_markers(set(MISSING_AMONG_NUMBERS.difference(draft.never_missing)))
    draft.set_form(**{"date_order" if found.is_date else "decimal": choice}, unit=found.unit)
    draft.cells = draft.form.tidy(draft.raw) if len(strays) else found.cells
    if draft.options.missing or draft.name in draft.options.missing_in:  # -999 also stands for -999.0
        marked = np.isin(values, draft.form.parse(pl.Series(draft.form.markers, dtype=pl.String)))
        values, draft.cells = np.where(marked, np.nan, values), draft.cells.set(pl.Series(marked), None)
    if choice == ",":
        draft.set_form(points_group=draft.cells.str.contains(".", literal=True).any())
    draft.values, draft.unsure = values, not sure
    draft.distinct = len(np.unique(values[~np.isnan(values)]))
    if not found.is_date and is_whole(values):
        _check_digits(draft)
    return True


def _choose(draft: Draft, found: Quantities, habits: Habits) -> tuple[str, Floats, bool]:
    """The decimal mark or date order, the values under it, and whether it is more than a guess."""
    given = draft.options.date_order if found.is_date else draft.options.decimal
    pair = ("dmy", "mdy") if found.is_date else (".", ",")
    shown = [choice for choice in pair if choice in habits.shown]
    if len(found.readings) == 1:
        [(choice, values)] = found.readings.items()
        return found.settles or given or (shown[0] if len(shown) == 1 else choice), values, True
    if given or len(shown) == 1:
        choice, sure = given or shown[0], True
    elif found.is_date:
        choice, sure = "dmy", not found.cells.str.contains(r"^\d\d?[^.\d]\d").any()  # no one writes 12.31.2024
    else:
        commas = bool(found.cells.str.contains(",", literal=True).any())
        choice = "," if commas and habits.separator == ";" else "."
        sure = not commas and habits.separator != ";" and not shown
    return choice, found.readings[choice], sure


def _report_guess(draft: Draft, found: Quantities, choice: str) -> None:
    other = OTHER_CHOICE[choice]
    one, two = found.readings.values()
    row, cell = draft.cell(np.argmax((one != two) & ~np.isnan(one)))
    option = "date_order" if found.is_date else "decimal"
    draft.check(
        option,
        f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) can be read two ways. "
        f"It was read with {CHOICES[choice]}.",
        mend(f"Read it with {CHOICES[other]}", **{option: other}),
        mend(f"Keep {CHOICES[choice]}", **{option: choice}),
        row=row,
    )


def _report_strays(draft: Draft, values: Floats, strays: Ints, words: list[str], what: str) -> None:
    row, cell = draft.cell(strays[0])
    name, known = quoted(draft.name), values[~np.isnan(values)]
    draft.refuse_numeric(strays[0])
    many_values = len(np.unique(known)) > FEW_VALUES
    few = len(strays) <= max(FEW_STRAYS * len(known), len(known) >= 3)
    if draft.given_kind or not (few or (many_values and (len(known) > len(strays) or len(words) <= FEW_WORDS))):
        return
    if many_values:
        draft.left_out = f"it holds {what}s mixed with other text"
    more = f", nor {'is 1 more cell' if len(strays) == 2 else f'are {len(strays) - 1:,} more cells'}"
    mends = [
        mend(f"Take {listed(words, 3)} as missing", strays_missing=[draft.name]),
        mend("Use the column as categories", kinds={draft.name: "nominal"}),
    ]
    if len(strays) <= FEW_VALUES:
        rows = draft.row_numbers[strays].tolist()
        mends.insert(1, mend(f"Leave out {f'row {row}' if len(rows) == 1 else 'those rows'}", drop_rows=rows))
    draft.check(
        "strays",
        f"{name} holds {what}s, but {quoted(cell)} in row {row} is not one{more if len(strays) > 1 else ''}. "
        f"Until that is mended, it is read as categories{' and left out of the attributes' * many_values}.",
        *mends,
        row=row,
    )


def _check_digits(draft: Draft) -> None:
    """Whole numbers whose digits say more than a float64 keeps."""
    name, padded = quoted(draft.name), draft.cells.str.contains("^0[0-9]+$")
    if padded.any() and draft.given_kind != "numeric":
        row, cell = draft.cell(padded.arg_max() or 0)
        draft.kind, draft.distinct = "nominal", draft.cells.drop_nulls().n_unique()
        message = f"{name} was read as codes, since {quoted(cell)} in row {row} starts with a zero."
        draft.note("codes", message, mend("Read it as numbers", kinds={draft.name: "numeric"}), row=row)
        return
    for at in np.flatnonzero(np.abs(draft.values) >= EXACT_INTEGERS)[:1000]:
        row, cell = draft.cell(at)
        if cell.lstrip("+-").isdecimal() and cell.lstrip("+") != f"{draft.values[at]:.0f}":
            draft.distinct = draft.cells.drop_nulls().n_unique()
            message = (
                f"{name} has more digits than a number can keep: {quoted(cell)} in row {row} loses its last ones, "
                "so close values cannot be told apart. Subtract a common offset, or use it as categories."
            )
            draft.check("digits", message, mend("Use it as categories", kinds={draft.name: "nominal"}), row=row)
            return

"""Settle a column of numbers, dates or times: its decimal mark or date order first, and then its odd cells."""

from dataclasses import dataclass

import numpy as np

from app.datasets.reading.cell_rules import CELL_RULES, ticked
from app.datasets.reading.draft import Draft
from app.datasets.reading.model import Finding, check, fix
from app.datasets.reading.quantities import Quantities
from engine import Floats, forms, quoted

CHOICES = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}
OTHER_CHOICE = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy"}


@dataclass(frozen=True)
class Habits:
    """What the whole file shows, to settle the doubts of one column."""

    shown: set[str | None]  # the decimal marks and date orders that some column proves
    separator: str | None

    @classmethod
    def of(cls, columns: list[Quantities | None], separator: str | None) -> "Habits":
        proofs = (
            found
            for found in columns
            if found and not (found.settles == "," and separator != ";" and ticked(found.cells))
        )
        return cls({found.settles for found in proofs} - {None}, separator)

    @property
    def decimal(self) -> str:
        """The file's decimal mark, for writing more numbers into it."""
        return "," if "," in self.shown or (self.separator == ";" and "." not in self.shown) else "."


def take_as_quantities(draft: Draft, found: Quantities, habits: Habits) -> bool:
    """Take the column as numbers, dates or times, unless a rule finds that it holds labels."""
    choice, values, sure = _choose(draft, found, habits)
    draft.set_form(**found.form.model_dump(exclude_defaults=True))
    draft.set_form(**{"date_order" if found.form.date_order else "decimal": choice})
    draft.add_markers(forms.MISSING_AMONG_NUMBERS.difference(draft.never_missing))
    draft.cells, draft.markers_met, draft.unsure = found.cells, found.markers, not sure
    draft.set_values(values)
    for rule in CELL_RULES:
        rule(draft)
        if draft.is_text:
            return False
    if draft.kind == "numeric":
        draft.findings += _doubts(draft, found, habits, choice)
    if choice == ",":
        draft.set_form(points_group=_points_group(draft))
    return True


def _choose(draft: Draft, found: Quantities, habits: Habits) -> tuple[str, Floats, bool]:
    """The decimal mark or date order, the values under it, and whether it is more than a guess."""
    is_date = found.form.date_order is not None
    given = draft.options.date_order if is_date else draft.options.decimal
    shown = [choice for choice in (("dmy", "mdy") if is_date else (".", ",")) if choice in habits.shown]
    if len(found.readings) == 1:
        [(choice, values)] = found.readings.items()
        return found.settles or given or (shown[0] if len(shown) == 1 else choice), values, True
    if given or len(shown) == 1:
        choice, sure = given or shown[0], True
    elif is_date:
        choice, sure = "dmy", not found.cells.str.contains(r"^\d\d?[^.\d]\d").any()  # no one writes 12.31.2024
    else:
        commas = bool(found.cells.str.contains(",", literal=True).any())
        hundreds = bool(found.cells.str.contains("^[0-9]{3}$").any())  # 580 beside 1.160
        choice = "," if habits.separator == ";" and (commas or hundreds) else "."
        sure = not commas and habits.separator != ";" and not shown
    return choice, found.readings[choice], sure


def _points_group(draft: Draft) -> bool:
    """Whether a new cell such as 2.900 is in the thousands: so it is beside 1.250,5, and beside 860,3."""
    if draft.cells.str.contains(".", literal=True).any():
        return True
    return bool((np.abs(draft.levels) >= 100).any()) and not draft.cells.str.contains(",[0-9]{3}").any()


def _doubts(draft: Draft, found: Quantities, habits: Habits, choice: str) -> list[Finding]:
    name, other = quoted(draft.name), OTHER_CHOICE.get(choice, choice)
    if draft.unsure:
        one, two = found.readings.values()
        at = int(np.argmax((one != two) & ~np.isnan(one)))
        row, option = int(draft.row_numbers[at]), "date_order" if draft.form.date_order else "decimal"
        cell = quoted(found.cells[at])
        message = f"In {name}, {cell} (row {row}) can be read two ways. It was read with {CHOICES[choice]}."
        fixes = (
            fix(f"Read it with {CHOICES[other]}", **{option: other}),
            fix(f"Keep {CHOICES[choice]}", **{option: choice}),
        )
        return [check(option, message, *fixes, column=draft.name, row=row)]
    if found.settles == "," and {".", ","} <= habits.shown and not draft.options.decimal:
        message = f"{name} was read with a decimal comma, though other columns have a decimal point."
        return [check("decimal", message, draft.as_kind("Use it as categories", "nominal"), column=draft.name)]
    return []

"""Decide what each column is, and say whatever was done to it or is in doubt."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from app.tables.forms import ALWAYS_MISSING, MISSING_AMONG_NUMBERS, NOT_AVAILABLE, SPACES, Form, folded, plain_numbers
from app.tables.identifiers import identifier, is_whole
from app.tables.labels import Labels, case_may_matter, group, near_duplicates, number_key
from app.tables.layout import Body
from app.tables.model import (
    Finding,
    Floats,
    Kind,
    Limits,
    Mend,
    ReadOptions,
    check,
    counted,
    listed,
    mend,
    note,
    quoted,
)
from app.tables.quantities import Quantities, read_quantities

FEW_VALUES = 10  # so few whole numbers are more likely classes than amounts
FEW_STRAYS = 0.1
EXACT_INTEGERS = 2.0**53
CHOICES = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}
OTHER_CHOICE = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy"}


@dataclass
class Draft:
    """A column while it is being read."""

    raw: pl.Series
    cells: pl.Series  # null where missing
    form: Form
    values: Floats = field(default_factory=lambda: np.empty(0))
    labels: list[str] | None = None  # None for numbers and dates
    kind: Kind = "numeric"
    distinct: int = 0
    left_out: str | None = None
    is_identifier: bool = False
    can_be_included: bool = True
    not_numeric: str | None = None  # what to tell someone who asks for it as numbers
    unsure: bool = False  # whether its decimal mark or date order is a guess
    findings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.raw.name

    def set_form(self, **change: Any) -> None:
        self.form = self.form.model_copy(update=change)

    def add_markers(self, markers: set[str]) -> None:
        self.set_form(markers=sorted(markers.union(self.form.markers)))

    def note(self, code: str, message: str, *mends: Mend, row: int | None = None) -> None:
        self.findings.append(note(code, message, *mends, column=self.name, row=row))

    def check(self, code: str, message: str, *mends: Mend, row: int | None = None) -> None:
        self.findings.append(check(code, message, *mends, column=self.name, row=row))

    def spelled(self) -> tuple[Floats, list[str]]:
        """The codes and labels of a column of numbers."""
        labels = group(self.cells, number_key)
        return labels.codes, labels.names

    def target_kind(self) -> Kind:
        if self.kind != "numeric" or self.form.date_order or self.distinct > FEW_VALUES:
            return self.kind
        repeats = self.distinct <= 2 or 2 * self.distinct <= self.cells.count()
        return "nominal" if repeats and is_whole(self.values) else "numeric"


class Typist:
    """Reads a body's columns. What one column shows of the file's habits settles doubts in the others."""

    def __init__(self, body: Body, options: ReadOptions, limits: Limits, separator: str | None) -> None:
        self.body, self.options, self.limits, self.separator = body, options, limits, separator
        self.habits: set[str | None] = set()

    def read(self) -> list[Draft]:
        drafts = [self._start(cells) for cells in self.body.cells]
        found = [read_quantities(draft.cells, self._never_missing(draft)) for draft in drafts]
        self.habits = {quantities.settles for quantities in found if quantities}
        is_text = [not (q and self._read_quantities(draft, q)) for draft, q in zip(drafts, found, strict=True)]
        used = {marker for q, text in zip(found, is_text, strict=True) if q and not text for marker in q.markers}
        for position, draft in enumerate(drafts):
            if is_text[position]:
                self._read_labels(draft, used & NOT_AVAILABLE)
            self._judge_use(draft, position)
        return drafts

    def _never_missing(self, draft: Draft) -> list[str]:
        return self.options.not_missing.get(draft.name, [])

    def _start(self, raw: pl.Series) -> Draft:
        given = self.options.missing + self.options.missing_in.get(raw.name, [])
        markers = ALWAYS_MISSING.union(m.strip(SPACES) for m in given).difference(
            self.options.not_missing.get(raw.name, [])
        )
        form = Form(markers=sorted(markers), replace=self.options.replace.get(raw.name, {}))
        return Draft(raw, form.tidy(raw), form)

    def _cell(self, draft: Draft, at: int | np.integer[Any]) -> tuple[int, str]:
        return int(self.body.row_numbers[at]), draft.cells[int(at)]

    def _read_quantities(self, draft: Draft, found: Quantities) -> bool:
        """Take the column as numbers or dates, unless too much else is in it."""
        name, what = quoted(draft.name), "date" if found.is_date else "number"
        choice, values, sure = self._choose(draft, found)
        strays = np.flatnonzero(np.isnan(values) & found.cells.is_not_null().to_numpy())
        if len(strays):
            words = found.cells.gather(strays).unique(maintain_order=True).to_list()
            if draft.name not in self.options.strays_missing:
                self._report_strays(draft, values, strays, words, what)
                return False
            draft.add_markers(set(words))
            draft.note("strays", f"In {name}, {counted(len(strays), 'cell')} that held no {what} became missing.")
        if not sure:
            self._report_guess(draft, found, choice)
        if found.markers:
            draft.note("markers", f"Among the {what}s of {name}, {listed(found.markers)} was taken as missing.")
        if found.unit:
            draft.note("unit", f"{name} was read as numbers, without the {quoted(found.unit)} in each cell.")
        draft.add_markers(set(MISSING_AMONG_NUMBERS.difference(self._never_missing(draft))))
        draft.set_form(**{"date_order" if found.is_date else "decimal": choice}, unit=found.unit)
        draft.cells = draft.form.tidy(draft.raw) if len(strays) else found.cells
        if self.options.missing or draft.name in self.options.missing_in:  # -999 also stands for -999.0
            marked = np.isin(values, draft.form.parse(pl.Series(draft.form.markers, dtype=pl.String)))
            values, draft.cells = np.where(marked, np.nan, values), draft.cells.set(pl.Series(marked), None)
        draft.values, draft.unsure = values, len(found.readings) > 1
        draft.distinct = len(np.unique(values[~np.isnan(values)]))
        if not found.is_date and is_whole(values):
            self._check_digits(draft)
        return True

    def _choose(self, draft: Draft, found: Quantities) -> tuple[str, Floats, bool]:
        """The decimal mark or date order, the values under it, and whether it is more than a guess."""
        given = self.options.date_order if found.is_date else self.options.decimal
        pair = ("dmy", "mdy") if found.is_date else (".", ",")
        shown = [choice for choice in pair if choice in self.habits]
        if len(found.readings) == 1:
            [(choice, values)] = found.readings.items()
            return found.settles or given or (shown[0] if len(shown) == 1 else choice), values, True
        if given or len(shown) == 1:
            choice, sure = given or shown[0], True
        elif found.is_date:
            choice, sure = "dmy", bool(found.cells.str.contains(r"^\d+\.").all())  # no one writes 12.31.2024
        else:
            commas = bool(found.cells.str.contains(",", literal=True).any())
            choice = "," if commas and self.separator == ";" else "."
            sure = not commas and self.separator != ";" and not shown
        return choice, found.readings[choice], sure

    def _report_guess(self, draft: Draft, found: Quantities, choice: str) -> None:
        other = OTHER_CHOICE[choice]
        one, two = found.readings.values()
        row, cell = self._cell(draft, np.argmax((one != two) & ~np.isnan(one)))
        option = "date_order" if found.is_date else "decimal"
        draft.check(
            option,
            f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) can be read two ways. It was read with {CHOICES[choice]}.",
            mend(f"Read it with {CHOICES[other]}", **{option: other}),
            mend(f"Keep {CHOICES[choice]}", **{option: choice}),
            row=row,
        )

    def _report_strays(self, draft: Draft, values: Floats, strays: Any, words: list[str], what: str) -> None:
        row, cell = self._cell(draft, strays[0])
        name, known = quoted(draft.name), values[~np.isnan(values)]
        draft.not_numeric = self._not_numeric(draft, strays[0])
        many_values = len(np.unique(known)) > FEW_VALUES
        few = len(strays) <= max(FEW_STRAYS * len(known), len(known) >= 3)
        if self.options.kinds.get(draft.name) or not (few or (many_values and len(known) > len(strays))):
            return
        if many_values:
            draft.left_out = f"it holds {what}s mixed with other text"
        more = f", nor {'is 1 more cell' if len(strays) == 2 else f'are {len(strays) - 1:,} more cells'}"
        mends = [
            mend(f"Take {listed(words, 3)} as missing", strays_missing=[draft.name]),
            mend("Use the column as categories", kinds={draft.name: "nominal"}),
        ]
        if len(strays) <= FEW_VALUES:
            rows = self.body.row_numbers[strays].tolist()
            mends.insert(1, mend(f"Leave out {f'row {row}' if len(rows) == 1 else 'those rows'}", drop_rows=rows))
        draft.check(
            "strays",
            f"{name} holds {what}s, but {quoted(cell)} in row {row} is not one{more if len(strays) > 1 else ''}. "
            f"Until that is mended, it is {'left out of the attributes' if many_values else 'read as categories'}.",
            *mends,
            row=row,
        )

    def _not_numeric(self, draft: Draft, at: Any) -> str:
        row, cell = self._cell(draft, at)
        return (
            f"{quoted(draft.name)} cannot be numeric: row {row} holds {quoted(cell)}. "
            "Correct the cell, take that text as missing, or make the column nominal."
        )

    def _check_digits(self, draft: Draft) -> None:
        """Whole numbers whose digits say more than a float64 keeps."""
        name, padded = quoted(draft.name), draft.cells.str.contains("^0[0-9]+$")
        if padded.any() and self.options.kinds.get(draft.name) != "numeric":
            row, cell = self._cell(draft, padded.arg_max() or 0)
            draft.kind, draft.distinct = "nominal", draft.cells.drop_nulls().n_unique()
            message = f"{name} was read as codes, since {quoted(cell)} in row {row} starts with a zero."
            draft.note("codes", message, mend("Read it as numbers", kinds={draft.name: "numeric"}), row=row)
            return
        for at in np.flatnonzero(np.abs(draft.values) >= EXACT_INTEGERS)[:1000]:
            row, cell = self._cell(draft, at)
            if cell.lstrip("+-").isdecimal() and cell.lstrip("+") != f"{draft.values[at]:.0f}":
                message = (
                    f"{name} has more digits than a number can keep: {quoted(cell)} in row {row} loses its last ones, "
                    "so close values cannot be told apart. Subtract a common offset, or use it as categories."
                )
                draft.check("digits", message, mend("Use it as categories", kinds={draft.name: "nominal"}), row=row)
                return

    def _read_labels(self, draft: Draft, used_among_numbers: set[str]) -> None:
        name, never = quoted(draft.name), self._never_missing(draft)
        if markers := used_among_numbers.difference(never):
            draft.add_markers(markers)
            if taken := [marker for marker in sorted(markers) if (draft.cells == marker).any()]:
                draft.cells = draft.form.tidy(draft.raw)
                message = f"In {name}, {listed(taken)} was taken as missing, as it is among the file's numbers."
                draft.note("markers", message, mend("Keep it as a label", not_missing={draft.name: taken}))
        labels = self._settle_case(draft)
        draft.values, draft.labels, draft.kind, draft.distinct = (
            labels.codes,
            labels.names,
            "nominal",
            len(labels.names),
        )
        if doubtful := [label for label in labels.names if label in NOT_AVAILABLE and label not in never]:
            message = f"In {name}, {listed(doubtful)} was kept as a label."
            draft.note("marker_kept", message, mend("Take it as missing", missing_in={draft.name: doubtful}))
        if draft.labels and not draft.not_numeric:
            first = int(np.argmax(~np.isnan(draft.values) & np.isnan(plain_numbers(draft.cells))))
            draft.not_numeric = self._not_numeric(draft, first if draft.cells[first] else np.nanargmin(draft.values))
        if draft.distinct <= self.limits.categories:
            self._report_near_duplicates(draft, labels)

    def _settle_case(self, draft: Draft) -> Labels:
        name, given = quoted(draft.name), self.options.case.get(draft.name)
        labels = group(draft.cells, folded)
        meaningful = next(filter(case_may_matter, labels.merged), None) if given is None else None
        if given == "apart" or meaningful:
            draft.set_form(merge_case=False)
            labels = group(draft.cells, draft.form.key) if labels.merged else labels
        if meaningful:
            draft.check(
                "case",
                f"In {name}, {listed(meaningful)} differ only in case, which may carry meaning. They were kept apart.",
                mend("Make them one category", case={draft.name: "merge"}),
                mend("Keep them apart", case={draft.name: "apart"}),
            )
        elif labels.merged and given != "apart":
            more = f" So were the spellings of {counted(len(labels.merged) - 1, 'more label')}." * (
                len(labels.merged) > 1
            )
            message = (
                f"In {name}, {listed(labels.merged[0])} differ only in case or spacing and were made one category."
            )
            draft.note("case", message + more, mend("Keep them apart", case={draft.name: "apart"}))
        return labels

    def _report_near_duplicates(self, draft: Draft, labels: Labels) -> None:
        for names in near_duplicates(labels.names)[:3]:
            *rare, usual = sorted(names, key=lambda label: (draft.cells == label).sum())
            row, cell = self._cell(draft, (draft.cells == rare[0]).arg_max() or 0)
            message = f"In {quoted(draft.name)}, {quoted(cell)} (row {row}) is a category apart from {quoted(usual)}."
            respell = mend(f"Read it as {quoted(usual)}", replace={draft.name: dict.fromkeys(rare, usual)})
            draft.check("near_duplicate", message, respell, row=row)

    def _judge_use(self, draft: Draft, position: int) -> None:
        numbers = draft.values if draft.labels is None else None
        if not draft.form.date_order and (
            why := identifier(draft.name, position, draft.cells, numbers, draft.distinct)
        ):
            draft.left_out, draft.is_identifier = why, True
            draft.findings.clear()  # how an identifier is spelled matters to nobody
        elif draft.name in self.body.unnamed and 2 * draft.cells.count() < len(draft.cells):
            draft.left_out, draft.is_identifier = "it has no name and is mostly empty", True
        draft.can_be_included = draft.kind == "numeric" or draft.distinct <= self.limits.categories
        if not draft.can_be_included and not draft.left_out:
            draft.left_out = f"it has {draft.distinct:,} categories, and the limit is {self.limits.categories:,}"

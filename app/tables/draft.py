"""A column while it is being read."""

from dataclasses import dataclass, field
from typing import Any, SupportsIndex

import numpy as np
import polars as pl

from app.tables.forms import ALWAYS_MISSING, SPACES, Form, is_whole
from app.tables.labels import group_numbers
from app.tables.model import (
    Finding,
    Floats,
    Ints,
    Kind,
    Mend,
    ReadOptions,
    check,
    note,
    quoted,
)

FEW_VALUES = 10  # so few whole numbers are more likely classes than amounts


@dataclass
class Draft:
    name: str
    raw: pl.Series
    cells: pl.Series  # null where missing
    form: Form
    row_numbers: Ints
    options: ReadOptions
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

    @classmethod
    def start(cls, name: str, raw: pl.Series, row_numbers: Ints, options: ReadOptions) -> "Draft":
        given = (marker.strip(SPACES) for marker in options.missing + options.missing_in.get(name, []))
        markers = ALWAYS_MISSING.union(given).difference(options.not_missing.get(name, []))
        replace = {old.strip(SPACES): new.strip(SPACES) for old, new in options.replace.get(name, {}).items()}
        form = Form(markers=sorted(markers), replace=replace)
        return cls(name, raw, form.tidy(raw), form, row_numbers, options)

    @property
    def given_kind(self) -> Kind | None:
        return self.options.kinds.get(self.name)

    @property
    def never_missing(self) -> list[str]:
        return self.options.not_missing.get(self.name, [])

    def cell(self, index: SupportsIndex) -> tuple[int, str]:
        """A cell's row in the file, and its text."""
        return int(self.row_numbers[index]), self.cells[int(index)]

    def refuse_numeric(self, index: SupportsIndex) -> None:
        row, cell = self.cell(index)
        self.not_numeric = (
            f"{quoted(self.name)} cannot be numeric: row {row} holds {quoted(cell)}. "
            "Correct the cell, take that text as missing, or make the column nominal."
        )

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
        labels = group_numbers(self.cells, self.form.decimal)
        return labels.codes, labels.names

    def target_kind(self) -> Kind:
        if self.kind != "numeric" or self.form.date_order or self.distinct > FEW_VALUES:
            return self.kind
        repeats = self.distinct <= 2 or 2 * self.distinct <= self.cells.count()
        return "nominal" if repeats and is_whole(self.values) else "numeric"

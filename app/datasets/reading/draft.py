"""A column while it is being read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

import numpy as np
import polars as pl

from app.datasets.reading.labels import group_numbers
from app.datasets.reading.model import Finding, Fix, ReadOptions, check, fix, note
from app.datasets.reading.stored import Reading
from engine import Floats, Form, Ints, Kind, are_classes, forms, quoted, series

FEW_VALUES = 10  # so few numbers may be labels


@dataclass
class Draft:
    name: str
    raw: pl.Series  # the text that is stored
    row_numbers: Ints
    options: ReadOptions
    separator: str | None = None
    renamed_from: str | None = None
    form: Form = field(init=False)
    cells: pl.Series = field(init=False)  # null where missing
    values: Floats = field(default_factory=lambda: np.empty(0))
    levels: Floats = field(default_factory=lambda: np.empty(0))  # the distinct numbers, in order
    labels: list[str] | None = None  # None for numbers and dates
    kind: Kind = "numeric"
    distinct: int = 0
    is_text: bool = False  # it looked like numbers, but is not
    markers_met: list[str] = field(default_factory=list)  # the usual ones that its numbers have among them
    strays_met: list[str] = field(default_factory=list)  # the other texts among them that are no values
    left_out: str | None = None
    is_identifier: bool = False
    can_be_included: bool = True
    not_numeric: str | None = None  # what to tell someone who asks for it as numbers
    unsure: bool = False  # whether its decimal mark or date order is a guess
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.name in self.options.fill_down:
            self.raw = self.raw.fill_null(strategy="forward")
        self._start()

    def _start(self) -> None:
        markers = forms.ALWAYS_MISSING.union(self.given_markers).difference(self.never_missing)
        replace = self.options.replace.get(self.name, {})
        self.form = Form(
            markers=sorted(markers),
            replace={old.strip(forms.SPACES): new.strip(forms.SPACES) for old, new in replace.items()},
        )
        self.cells = self.form.tidy(self.raw)

    @property
    def source_name(self) -> str:
        """What rules go by, so that renaming a column changes nothing else."""
        return self.renamed_from or self.name

    @property
    def is_weight(self) -> bool:
        return self.options.kinds.get(self.name) == "weight"

    @property
    def given_kind(self) -> Kind | None:
        """A weight is read as any numbers are."""
        return "numeric" if self.is_weight else self.options.kinds.get(self.name)

    @property
    def given_markers(self) -> list[str]:
        return [
            marker.strip(forms.SPACES) for marker in self.options.missing + self.options.missing_in.get(self.name, [])
        ]

    @property
    def never_missing(self) -> list[str]:
        return self.options.not_missing.get(self.name, [])

    def cell(self, index: SupportsIndex) -> tuple[int, str]:
        """A cell's row in the file, and its text."""
        return int(self.row_numbers[index]), self.cells[int(index)]

    def first(self, pattern: str) -> int | None:
        return series.first_match(self.cells, pattern)

    def strays(self) -> Ints:
        """The cells that are neither missing nor values."""
        gaps = np.isnan(self.values)
        if np.count_nonzero(gaps) == self.cells.null_count():
            return np.empty(0, np.int64)
        return np.flatnonzero(gaps & self.cells.is_not_null().to_numpy())

    # What the rules for cells do to it

    def set_form(self, **change: Any) -> None:
        self.form = self.form.model_copy(update=change)

    def add_markers(self, markers: Iterable[str]) -> None:
        self.set_form(markers=sorted({*markers, *self.form.markers}))

    def set_values(self, values: Floats) -> None:
        self.values, self.levels = values, np.unique(values[~np.isnan(values)])
        self.distinct = len(self.levels)

    def take_as_missing(self, texts: list[str]) -> None:
        """-999 also stands for -999.0."""
        self.add_markers(texts)
        marked = np.isin(
            self.values, self.form.parse(pl.Series(list(filter(forms.is_quantity, texts)), dtype=pl.String))
        )
        self.cells = self.cells.set(pl.Series(marked) | self.cells.is_in(texts).fill_null(False), None)
        self.set_values(np.where(marked, np.nan, self.values))

    def respell(self, spellings: dict[str, str]) -> None:
        """Read these cells as other text, here and in new rows."""
        self.set_form(replace=spellings | self.form.replace)
        changed = self.raw.is_in(list(spellings)).fill_null(False)
        self.cells = self.form.tidy(self.raw).zip_with(changed, self.cells)
        self.set_values(np.where(changed.to_numpy(), self.form.parse(self.cells), self.values))

    def take_as_codes(self) -> None:
        self.kind = "nominal"
        self.distinct = len(self.spelled()[1])

    def take_as_text(self) -> None:
        """Forget all that was made of it as numbers."""
        self.is_text, self.unsure, self.findings = True, False, []
        self._start()

    def refuse_numeric(self, index: SupportsIndex) -> None:
        row, cell = self.cell(index)
        self.not_numeric = (
            f"{quoted(self.name)} cannot be numeric: row {row} holds {quoted(cell)}. "
            "Correct the cell, take that text as missing, or make the column nominal."
        )

    def note(self, code: str, message: str, *fixes: Fix, row: int | None = None) -> None:
        self.findings.append(note(code, message, *fixes, column=self.name, row=row))

    def check(self, code: str, message: str, *fixes: Fix, row: int | None = None) -> None:
        self.findings.append(check(code, message, *fixes, column=self.name, row=row))

    def as_kind(self, label: str, kind: Kind) -> Fix:
        return fix(label, kinds={self.name: kind})

    # What comes of it

    def spelled(self) -> tuple[Floats, list[str]]:
        """The codes and labels of a column of numbers."""
        labels = group_numbers(self.cells, self.form.decimal)
        return labels.codes, labels.names

    def target_kind(self) -> Kind:
        is_number = self.kind == "numeric" and self.form.holds == "number"
        return "nominal" if is_number and are_classes(self.levels, self.cells.count()) else self.kind

    def reading(self) -> Reading:
        given = self.given_kind
        return Reading(
            form=self.form,
            labels=self.labels,
            order=self.options.orders.get(self.name, []),
            attribute_kind=self.options.kinds.get(self.name) or ("ignore" if self.left_out else self.kind),
            target_kind=given if given and given != "ignore" else self.target_kind(),
            last_resort=self.is_identifier and not given and self.can_be_included,
            not_numeric=self.not_numeric,
            unsure=self.unsure,
        )

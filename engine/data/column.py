"""One column as the engine takes it, and the way from new cells to its values and back."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.data.forms import SPACES, Form, is_quantity
from engine.data.numerals import plain_numbers, spell_number
from engine.data.series import factorize
from engine.errors import Refusal
from engine.memo import cached_property
from engine.text import quoted

Kind = Literal["numeric", "nominal", "ordinal", "weight", "ignore"]
Cell = str | float | bool | None
UNSEEN = -1.0
WANTED = {"number": "a number", "date": "a date such as 2024-03-16", "time": "a time such as 08:30"}


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Floats  # NaN is missing; an index into labels, unless numeric
    labels: tuple[str, ...] = ()
    form: Form = field(default_factory=Form)
    given: tuple[object, ...] = ()  # the labels as a frame had them, which need not be text
    renamed_from: str | None = None

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @property
    def source_name(self) -> str:
        """Its name in the file that it came from, and so in the database behind that file."""
        return self.renamed_from or self.name

    @property
    def names(self) -> tuple[str, ...]:
        """What another table may call it."""
        return (self.name, self.renamed_from) if self.renamed_from else (self.name,)

    @property
    def is_date(self) -> bool:
        return self.kind == "numeric" and self.form.date_order is not None

    @property
    def round_steps(self) -> tuple[int, ...]:
        """The parts of its unit that people round to, coarsest first: days, or minutes and seconds."""
        return (1,) if self.is_date else (60, 3600) if self.kind == "numeric" and self.form.is_time else ()

    def spell(self, value: float) -> str:
        """A label, a date, a time, or the shortest text that reads back as this number. Missing or unseen is "?"."""
        if math.isnan(value) or (self.kind != "numeric" and value < 0):
            return "?"
        if self.kind != "numeric":
            return self.labels[int(value)]
        return self.form.spell(value)

    def as_cell(self, value: float) -> str:
        """With the column's own decimal mark, so that `encode` cannot take 1.234 for a thousand."""
        text = self.spell(value)
        return text.replace(".", self.form.decimal) if self.kind == "numeric" and not self.round_steps else text

    def decoded(self, by_label: NDArray[Any]) -> Floats:
        """For each row, its label's entry, or NaN."""
        return np.append(by_label, np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.int64)]

    def encode(self, cells: Sequence[Cell]) -> Floats:
        """New cells, from JSON or a form. An unseen label is -1 if the column is nominal and NaN if ordinal."""
        texts = pl.Series([self._text(cell) for cell in cells], dtype=pl.String)
        tidy = self.form.tidy(texts.str.strip_chars(SPACES))
        values = self.values_of(tidy)
        if self.kind != "numeric":
            return values
        for at in np.flatnonzero(np.isnan(values) & tidy.is_not_null().to_numpy())[:1].tolist():
            raise Refusal(self.complaint(tidy[at], f" in row {at + 1}" * (len(tidy) > 1)))
        return self.without_markers(values)

    def values_of(self, cells: pl.Series) -> Floats:
        """Tidy cells, read as this column's own were. One that is no number is NaN."""
        if self.kind == "numeric":
            return self._parse(cells)
        distinct, codes = factorize(cells)
        return np.append(self._codes(distinct), np.nan)[codes]

    def complaint(self, cell: str, where: str = "") -> str:
        wanted = WANTED[self.form.holds]
        return f"{quoted(self.name)} needs {wanted}, not {quoted(cell)}{where}. Leave it blank if unknown."

    def without_markers(self, values: Floats) -> Floats:
        """Numbers such as -999 that were declared missing become NaN."""
        return np.where(np.isin(values, self.marked), np.nan, values) if len(self.marked) else values

    @cached_property
    def marked(self) -> Floats:
        numbers = list(filter(is_quantity, self.form.markers))
        return self._parse(pl.Series(numbers, dtype=pl.String)) if numbers else np.empty(0)

    def _parse(self, cells: pl.Series) -> Floats:
        values = self.form.parse(cells)
        if self.form.decimal == "." or self.form.holds != "number":
            return values
        # 39.1 is plain enough in any column. So is 1.234, unless this column's points mark thousands.
        first, second = (values, plain_numbers(cells)) if self.form.points_group else (plain_numbers(cells), values)
        return np.where(np.isnan(first), second, first)

    def _text(self, cell: Cell) -> str | None:
        if cell is None:
            return None
        if isinstance(cell, str):
            return cell.encode(errors="backslashreplace").decode()  # JSON can carry half a surrogate pair
        if isinstance(cell, bool):
            word = str(cell).lower()
            spelled = (label for label in self.labels if label.lower() == word)
            return next(spelled, str(int(cell)) if self.kind == "numeric" or self._by_value else word)
        if isinstance(cell, float) and math.isnan(cell):
            return None
        text = str(cell) if isinstance(cell, int) else spell_number(cell)
        return text if self.form.key(text) in self._by_key else text.replace(".", self.form.decimal)

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.labels)}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        """Also with and without a closing full stop, which ends each line of some files."""
        keys = {self.form.key(label): code for code, label in reversed(list(enumerate(self.labels)))}
        return {key[:-1] if key.endswith(".") else f"{key}.": code for key, code in keys.items()} | keys

    @cached_property
    def _by_value(self) -> dict[float, int]:
        """The labels that are numbers or dates: 3.0 finds "3", and 501 finds "00501" unless "0501" is one too."""
        values = self._values(pl.Series(self.labels, dtype=pl.String))
        counts = Counter(values)
        return {value: code for code, value in enumerate(values) if not math.isnan(value) and counts[value] == 1}

    def _values(self, labels: pl.Series) -> list[float]:
        too_long = labels.str.contains("^-?[0-9]{16,}$").to_numpy()
        return list(np.where(too_long, np.nan, self._parse(labels)).tolist())

    def _codes(self, labels: pl.Series) -> list[float]:
        found = [self._by_label.get(text, self._by_key.get(self.form.key(text))) for text in labels.to_list()]
        if None in found and self._by_value:
            by_value = map(self._by_value.get, self._values(labels))
            found = [other if code is None else code for code, other in zip(found, by_value, strict=True)]
        unseen = UNSEEN if self.kind == "nominal" else math.nan
        return [unseen if code is None else code for code in found]

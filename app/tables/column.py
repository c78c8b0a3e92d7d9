"""One column as the engine takes it, and the way from new cells to its values and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from app.errors import Refusal
from app.tables.forms import SPACES, Form, factorize, plain_numbers, spell_date, spell_number
from app.tables.header import is_quantity
from app.tables.model import Floats, Ints, Kind, quoted

Cell = str | float | bool | None
UNSEEN = -1.0


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Floats  # NaN is missing; an index into labels, unless numeric
    labels: tuple[str, ...] = ()
    form: Form = field(default_factory=Form)

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @property
    def is_date(self) -> bool:
        return self.kind == "numeric" and self.form.date_order is not None

    def spell(self, value: float) -> str:
        """A label, a date, or the shortest text that reads back as this number. Missing or unseen is "?"."""
        if math.isnan(value) or (self.kind != "numeric" and value < 0):
            return "?"
        if self.kind != "numeric":
            return self.labels[int(value)]
        return spell_date(value) if self.is_date else spell_number(value)

    def encode(self, cells: Sequence[Cell]) -> Floats:
        """New cells, from JSON or a form. An unseen label is -1 if the column is nominal and NaN if ordinal."""
        texts = pl.Series([self._text(cell) for cell in cells], dtype=pl.String)
        return self.encode_text(texts.str.strip_chars(SPACES))

    def encode_text(self, cells: pl.Series, row_numbers: Ints | None = None) -> Floats:
        """Stripped cells, read as this column's own were."""
        cells = self.form.tidy(cells)
        if self.kind != "numeric":
            distinct, codes = factorize(cells)
            return np.append(self._codes(distinct), np.nan)[codes]
        values = self._parse(cells)
        strays = np.flatnonzero(np.isnan(values) & cells.is_not_null().to_numpy())
        if len(strays):
            at = int(strays[0])
            where = f" in row {row_numbers[at]}" if row_numbers is not None else f" in row {at + 1}" * (len(cells) > 1)
            wanted = "a date such as 2024-03-16" if self.is_date else "a number"
            raise Refusal(
                f"{quoted(self.name)} needs {wanted}, not {quoted(cells[at])}{where}. Leave it blank if unknown."
            )
        return self.without_markers(values)

    def without_markers(self, values: Floats) -> Floats:
        """Numbers such as -999 that were declared missing become NaN."""
        return np.where(np.isin(values, self.marked), np.nan, values) if len(self.marked) else values

    @cached_property
    def marked(self) -> Floats:
        numbers = list(filter(is_quantity, self.form.markers))
        return self._parse(pl.Series(numbers, dtype=pl.String)) if numbers else np.empty(0)

    def _parse(self, cells: pl.Series) -> Floats:
        values = self.form.parse(cells)
        if self.form.decimal == "." or self.is_date:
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
        return {self.form.key(label): code for code, label in reversed(list(enumerate(self.labels)))}

    @cached_property
    def _by_value(self) -> dict[float, int]:
        """The labels that are numbers or dates, so that 3.0 finds "3". Codes such as 00501 are not numbers."""
        values = self._values(pl.Series(self.labels, dtype=pl.String))
        return {value: code for code, value in reversed(list(enumerate(values))) if not math.isnan(value)}

    def _values(self, labels: pl.Series) -> list[float]:
        codes = labels.str.contains("^0[0-9]+$|^-?[0-9]{16,}$").to_numpy()
        return list(np.where(codes, np.nan, self._parse(labels)).tolist())

    def _codes(self, labels: pl.Series) -> list[float]:
        found = [self._by_label.get(text, self._by_key.get(self.form.key(text))) for text in labels.to_list()]
        if None in found and self._by_value:
            by_value = map(self._by_value.get, self._values(labels))
            found = [other if code is None else code for code, other in zip(found, by_value, strict=True)]
        unseen = UNSEEN if self.kind == "nominal" else math.nan
        return [unseen if code is None else code for code in found]

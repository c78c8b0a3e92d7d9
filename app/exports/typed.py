"""A column as a typed table holds it, for SQL by dialect and for PMML."""

import math
from datetime import datetime, timedelta
from typing import Literal

import numpy as np
import polars as pl

from app.datasets.reading import FileTable
from app.exports.expressions import Key
from app.exports.sql_cells import spellings
from engine import Column, Task, forms, numerals, series

Holds = Literal["number", "date", "timestamp", "time", "code", "text"]

EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
TRUTHS = [("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")]
CODE = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,10})?$"


class TypedColumn:
    """A `code` is a label that is a plain number. Durations of a day or more are a `number` of hours."""

    def __init__(self, task: Task, column: Column) -> None:
        self.column, self.texts = column, FileTable.of(task.table).text(column.name)
        self.known = column.values[np.isfinite(column.values)]
        self.holds = self._holds()

    def _holds(self) -> Holds:
        column = self.column
        if column.kind != "numeric":
            texts = series.without(self.texts, [""]).drop_nulls()
            amounts = numerals.plain_numbers(pl.Series(column.labels, dtype=pl.String))
            are_numbers = texts.str.contains(CODE).all() and not np.isnan(amounts).any()
            return "code" if are_numbers and len(np.unique(amounts)) == len(amounts) else "text"
        if column.is_date:
            return "timestamp" if (self.known % 1).any() else "date"
        return "time" if column.form.is_time and self.known.max(initial=0) < 24 else "number"

    @property
    def may_be_typed(self) -> bool:
        """Whether a database might take its labels for something other than text."""
        return bool(self._truths) or all(map(forms.is_quantity, self.column.labels))

    @property
    def _truths(self) -> tuple[str, ...]:
        labels = {label.lower() for label in self.column.labels}
        return next((pair for pair in TRUTHS if labels <= set(pair)), ())

    def spellings(self, truths: tuple[str, str], as_text: bool = True) -> dict[Key, list[str]]:
        """The texts that the app reads as each label, or as missing: those of the training file, and a typed column's.

        `truths` are false and true as text. Unless case is kept apart, ASCII is in lower case.
        """
        column, found = self.column, dict[Key, dict[str, None]]()
        others = ["", *column.form.replace, *spellings(column, self.texts)] if as_text else series.distinct(self.texts)
        texts = [*column.labels, *others]
        for text, code in zip(texts, column.encode(texts).tolist(), strict=True):
            if code >= 0 or (math.isnan(code) and as_text):
                key = None if math.isnan(code) else column.labels[int(code)] if column.kind == "nominal" else code
                found.setdefault(key, {})[text.lower() if column.form.merge_case and text.isascii() else text] = None
        taken = {text for each in found.values() for text in each}
        for word, stored in zip(self._truths, truths, strict=False):
            for each in found.values():
                if stored not in taken and word in map(str.lower, each):
                    each[stored] = None
        return {None: []} | {key: list(each) for key, each in found.items()}

    def moment(self, threshold: float, step: timedelta) -> tuple[datetime, bool]:
        """A test `<= threshold`, in days or hours, as the nearest multiple of `step`, and whether it is strict."""
        unit, low, high = (
            (3600, 0, 24 - 1 / 3600) if self.holds == "time" else (86400, -719_000, 2_932_000)
        )  # years 1 to 9999
        since = step * round(min(max(threshold, low), high) * unit / step.total_seconds())
        return EPOCH + since, since.total_seconds() / unit > threshold

    def recoded(self) -> dict[float, float | None]:
        """Numbers that stand for a gap, such as -999, or that the reading replaced."""
        column = self.column
        if self.holds != "number":
            return {}
        texts = pl.Series(list(column.form.replace), dtype=pl.String)
        found = dict(
            zip(column.values_of(texts).tolist(), column.values_of(column.form.tidy(texts)).tolist(), strict=True)
        )
        found |= dict.fromkeys(column.marked.tolist(), math.nan)
        return {old: new if math.isfinite(new) else None for old, new in found.items() if math.isfinite(old)}


def shortest_bound(threshold: float) -> tuple[float, bool]:
    """A test `<= threshold` as a bound, and whether that is strict: `< 2.45` in place of `<= 2.4499999999999997`."""
    above = math.nextafter(threshold, math.inf) + 0.0
    is_strict = threshold == -math.inf or len(repr(above)) + 3 < len(repr(threshold))
    return above if is_strict else threshold, is_strict

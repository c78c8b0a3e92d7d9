"""A table that has been read. It never changes, and any thread may use it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from app.errors import Refusal, TooLarge
from app.tables import stored
from app.tables.column import Column
from app.tables.labels import group_numbers
from app.tables.matching import Matched, matched
from app.tables.model import About, ColumnInfo, Floats, Ints, Kind, listed, quoted, unknown_column
from app.tables.names import match_names
from app.tables.stored import Contents, Reading


class Table:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._index = {column.name: i for i, column in enumerate(contents.head.about.columns)}
        # One entry for each column and kind, with the order it was made for. A race only does the work twice.
        self._cache: dict[tuple[str, Kind], tuple[tuple[str, ...], Column]] = {}

    @classmethod
    def from_bytes(cls, data: bytes) -> "Table":
        return cls(stored.load(data))

    def to_bytes(self) -> bytes:
        return stored.dump(self._contents)

    @property
    def contents(self) -> Contents:
        return self._contents

    @property
    def about(self) -> About:
        return self._contents.head.about

    @property
    def names(self) -> list[str]:
        return list(self._index)

    @property
    def row_numbers(self) -> Ints:
        """Where each row is in the file, counting from 1."""
        return self._contents.row_numbers

    @property
    def nbytes(self) -> int:
        """About how much memory it holds, with the columns asked for so far."""
        made = (column for _, column in self._cache.copy().values())
        return self._nbytes_as_read + sum(
            column.values.nbytes + 100 * len(column.labels)
            for column in made
            if column.values is not self._contents.values[self._index[column.name]]
        )

    @cached_property
    def _nbytes_as_read(self) -> int:
        labels = sum(len(label) + 60 for reading in self._contents.head.readings for label in reading.labels or ())
        size = sum(array.nbytes for array in (self.row_numbers, *self._contents.values))
        return size + sum(self._contents.head.tile_sizes) + labels + 8000 * len(self._index)

    def info(self, name: str) -> ColumnInfo:
        return self.about.columns[self.position(name)]

    def reading(self, name: str) -> Reading:
        return self._contents.head.readings[self.position(name)]

    def target_kind(self, name: str) -> Kind:
        """The column's kind as a target, unless told otherwise: a few whole numbers are classes."""
        return self.reading(name).target_kind

    def attributes(self, target: str, kinds: Mapping[str, Kind]) -> dict[str, Kind]:
        """The kind in force for every column but the target."""
        for name in (target, *kinds):
            self.position(name)
        return attribute_kinds(self.about.columns, self._contents.head.readings, target, kinds)

    def column(self, name: str, kind: Kind | None = None, order: Sequence[str] | None = None) -> Column:
        """The column as `kind`; by default as About shows it. One that is left out comes in its natural kind."""
        info = self.info(name)
        kind = kind or ("ordinal" if order else info.kind)
        kind = info.natural_kind if kind == "ignore" else kind
        wanted = tuple(order or self.reading(name).order) if kind == "ordinal" else ()
        cached = self._cache.get((name, kind))
        if cached is None or cached[0] != wanted:
            cached = self._cache[name, kind] = wanted, self._make(name, kind, wanted)
        return cached[1]

    def encoded(self, like: Column) -> Floats:
        return self.matched(like).values

    def matched(self, like: Column) -> Matched:
        """This table's column of the same name, in the values of another table's. For validating."""
        name = self.match(like.name)
        if name is None:
            raise unknown_column(like.name, self.names)
        values, told = self._contents.values[self.position(name)], self.about.options.decimal is not None
        found = matched(like, self.reading(name), values, self.text(name), np.isnan(values), told)
        for at in np.flatnonzero(found.unreadable)[:1].tolist():
            raise Refusal(like.complaint(found.cells[at], f" in row {self.row_numbers[at]}"))
        return found

    def match(self, name: str) -> str | None:
        """The column of this name, or else the only one that differs from it in case, spacing or underscores."""
        return name if name in self._index else match_names([name], self._index).get(name)

    def cells(self, rows: Sequence[int]) -> list[list[str | None]]:
        """Rows, by index from 0, as the file spells them. What is missing is None."""
        indices = [int(row) for row in rows]
        self.check_rows(indices)
        missing = np.isnan([values[indices] for values in self._contents.values]).T.tolist()
        return [
            [None if gap else cell for cell, gap in zip(row, gaps, strict=True)]
            for row, gaps in zip(self._contents.cells.rows(indices), missing, strict=True)
        ]

    def texts(self) -> list[pl.Series]:
        """Each column as the file spells it, missing markers included, named by its position."""
        return self._contents.cells.columns()

    def text(self, name: str) -> pl.Series:
        """One column as the file spells it, missing markers included."""
        return self._contents.cells.column(self.position(name))

    def check_rows(self, indices: Sequence[int]) -> None:
        if outside := [index for index in indices if not 0 <= index < self.about.rows]:
            raise Refusal(f"There is no row at index {outside[0]}. The table has {self.about.rows:,} rows.")

    def position(self, name: str) -> int:
        if name not in self._index:
            raise unknown_column(name, self.names)
        return self._index[name]

    def _text(self, name: str) -> pl.Series:
        cells, replacements = self.text(name), self.reading(name).form.replace
        return cells.replace(replacements) if replacements else cells

    def _make(self, name: str, kind: Kind, order: tuple[str, ...]) -> Column:
        reading, values = self.reading(name), self._contents.values[self.position(name)]
        if kind == "numeric":
            if reading.not_numeric:
                raise Refusal(reading.not_numeric)
            return Column(name, kind, values, form=reading.form)
        self._check_categories(name, self.info(name).distinct)
        if reading.labels is not None:
            column = Column(name, kind, values, tuple(reading.labels), reading.form)
        else:
            labels = group_numbers(self._text(name).set(pl.Series(np.isnan(values)), None), reading.form.decimal)
            self._check_categories(name, len(labels.names))
            column = Column(name, kind, labels.codes, tuple(labels.names), reading.form)
        if order:
            return _reordered(column, _given_order(column, order))
        if kind == "ordinal" and reading.labels is None:
            known = ~np.isnan(values)
            amounts = np.empty(len(column.labels))
            amounts[column.values[known].astype(np.int64)] = values[known]
            return _reordered(column, np.argsort(amounts, kind="stable").tolist())
        return column

    def _check_categories(self, name: str, count: int) -> None:
        if count > (most := self._contents.head.most_categories):
            raise TooLarge(
                f"{quoted(name)} has {count:,} categories, and the limit is {most:,}. Group them, or leave it out."
            )


def attribute_kinds(
    columns: Sequence[ColumnInfo], readings: Sequence[Reading], target: str, given: Mapping[str, Kind]
) -> dict[str, Kind]:
    others = [(column, reading) for column, reading in zip(columns, readings, strict=True) if column.name != target]
    kinds = {column.name: given.get(column.name, reading.attribute_kind) for column, reading in others}
    if all(kinds[column.name] == "ignore" or column.cannot_split for column, _ in others):
        spare = [column for column, reading in others if reading.last_resort and column.name not in given]
        kinds |= {column.name: column.natural_kind for column in spare[-1:]}
    return kinds


def _given_order(column: Column, order: Sequence[str]) -> list[int]:
    """The codes in the order given. It may name labels that the data lacks, but must name all that it has."""
    codes = list(dict.fromkeys(int(code) for code in column.encode(order) if code >= 0))
    if unplaced := sorted(set(range(len(column.labels))).difference(codes)):
        labels = listed(column.labels[code] for code in unplaced)
        raise Refusal(f"The order of {quoted(column.name)} leaves out {labels}. List every label, lowest first.")
    return codes


def _reordered(column: Column, codes: list[int]) -> Column:
    ranks = np.append(np.argsort(codes), np.nan)
    values = ranks[np.nan_to_num(column.values, nan=-1).astype(np.int64)]
    return replace(column, values=values, labels=tuple(column.labels[code] for code in codes))

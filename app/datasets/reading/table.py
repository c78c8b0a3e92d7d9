"""A table that was read from a file, with its cells as text and what the reader made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from app.datasets.reading import stored
from app.datasets.reading.labels import group_numbers
from app.datasets.reading.matching import matched
from app.datasets.reading.model import About, ColumnInfo
from app.datasets.reading.stored import Contents, Reading
from app.datasets.reading.weights import check_weights
from app.errors import Refusal, TooLarge
from engine import Column, Encoded, Floats, Ints, Kind, Table, quoted

MOST_EDITABLE_CELLS = 6000  # of a table that the page offers as a form


class FileTable(Table):
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        super().__init__(list(map(_as_read, contents.head.about.columns, contents.head.readings, contents.values)))

    @classmethod
    def of(cls, table: Table) -> Self:
        """The engine keeps the tables that it is given, so those of a run's model are of this kind."""
        assert isinstance(table, cls)
        return table

    @classmethod
    def from_bytes(cls, data: bytes) -> "FileTable":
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
    def row_numbers(self) -> Ints:
        """Where each row is in the file, counting from 1."""
        return self._contents.row_numbers

    @property
    def is_editable(self) -> bool:
        return self.about.rows * len(self.names) <= MOST_EDITABLE_CELLS

    @property
    def shown_numbers(self) -> Ints:
        """A small table's rows count from 1, as in its editor and in a book. A large one's are as in its file."""
        return np.arange(1, self.about.rows + 1) if self.is_editable else self.row_numbers

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.row_numbers.nbytes + self._contents.cells.nbytes + 8000 * len(self._index)

    def info(self, name: str) -> ColumnInfo:
        return self.about.columns[self.position(name)]

    def reading(self, name: str) -> Reading:
        return self._contents.head.readings[self.position(name)]

    @property
    def usual_target(self) -> str:
        return self.about.target

    def usual_kind(self, name: str, asked: Kind | None = None) -> Kind:
        """As About shows it. One that is left out comes in its natural kind."""
        info = self.info(name)
        return info.natural_kind if "ignore" in (asked, info.kind) else info.kind

    def usual_order(self, name: str) -> Sequence[str]:
        return self.reading(name).order

    def target_kind(self, name: str) -> Kind:
        return self.reading(name).target_kind

    def encoded(self, like: Column) -> Encoded:
        name = self.match(*like.names) or like.name
        values, told = self._contents.values[self.position(name)], self.about.options.decimal is not None
        found = matched(like, self.reading(name), values, self.text(name), np.isnan(values), told)
        for at in np.flatnonzero(found.unreadable)[:1].tolist():
            raise Refusal(like.complaint(found.cells[at], f" in row {self.row_numbers[at]}"))
        return Encoded(found.values, found.doubt)

    def cells(self, rows: Sequence[int]) -> list[list[str | None]]:
        """Rows, by index from 0, as the file spells them. What is missing is None."""
        indices = [int(row) for row in rows]
        self.check_rows(indices)
        wanted = np.array(indices, np.int64)
        missing = np.isnan([values[wanted] for values in self._contents.values]).T.tolist()
        return [
            [None if gap else cell for cell, gap in zip(row, gaps, strict=True)] if any(gaps) else row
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

    def _attribute_kinds(self, target: str, given: Mapping[str, Kind]) -> dict[str, Kind]:
        for name in (name for name, kind in given.items() if kind == "weight"):
            check_weights(name, self.column(name, "numeric").values, self.reading(name).form, self.row_numbers)
        return attribute_kinds(self.about.columns, self._contents.head.readings, target, given)

    def _as_numbers(self, own: Column) -> Column:
        if why := self.reading(own.name).not_numeric:
            raise Refusal(why)
        return replace(own, kind="numeric")

    def _as_labels(self, own: Column) -> Column:
        """Numbers keep the file's spelling."""
        self._check_categories(own.name, self.info(own.name).distinct)
        if own.kind != "numeric":
            return own
        cells = self.text(own.name).replace(own.form.replace) if own.form.replace else self.text(own.name)
        labels = group_numbers(cells.set(pl.Series(np.isnan(own.values)), None), own.form.decimal)
        self._check_categories(own.name, len(labels.names))
        return replace(own, kind="nominal", values=labels.codes, labels=tuple(labels.names))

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
    if "weight" in given.values():  # in place of the table's own
        kinds |= {name: "ignore" for name, kind in kinds.items() if kind == "weight" and name not in given}
    if all(kinds[column.name] in ("ignore", "weight") or column.cannot_split for column, _ in others):
        spare = [column for column, reading in others if reading.last_resort and column.name not in given]
        kinds |= {column.name: column.natural_kind for column in spare[-1:]}
    return kinds


def _as_read(info: ColumnInfo, reading: Reading, values: Floats) -> Column:
    kind: Kind = "numeric" if reading.labels is None else "nominal"
    return Column(info.name, kind, values, tuple(reading.labels or ()), reading.form, renamed_from=info.renamed_from)

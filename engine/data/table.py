"""Named, typed columns. A table never changes, and any thread may use it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.column import Column, Kind
from engine.data.forms import match_columns
from engine.data.numerals import is_whole
from engine.errors import Refusal
from engine.text import listed, quoted, unknown_column

FEW_CLASSES = 10  # so few whole numbers are more likely classes than amounts


class Encoded(NamedTuple):
    values: Floats
    doubt: str | None = None  # which of two readings was taken


class Table:
    """A subclass that knows more about its columns, such as their text in a file, overrides the `usual` answers."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = list(columns)
        self._index = {column.name: at for at, column in enumerate(columns)}
        # One entry for each column and kind, with the order it was made for. A race only does the work twice.
        self._made: dict[tuple[str, Kind], tuple[tuple[str, ...], Column]] = {}
        self._nbytes = 0  # until it is measured

    def __len__(self) -> int:
        return len(self._columns[0].values)

    @property
    def names(self) -> list[str]:
        return list(self._index)

    @property
    def nbytes(self) -> int:
        """About how much memory it holds, with the columns asked for so far."""
        self._nbytes = nbytes = self._nbytes or self._measured()
        return nbytes

    def _measured(self) -> int:
        columns = [*self._columns, *(column for _, column in self._made.copy().values())]
        distinct = {id(column.values): column for column in columns}.values()
        return sum(column.values.nbytes + 100 * len(column.labels) for column in distinct)

    def position(self, name: str) -> int:
        if name not in self._index:
            raise unknown_column(name, self.names)
        return self._index[name]

    def known_as(self, name: str) -> tuple[str, ...]:
        return self._columns[self.position(name)].names

    def match(self, name: str, *others: str) -> str | None:
        """The column of this name, or else the only one that differs from it in case, spacing or underscores.
        Failing that, the same for its other names."""
        return name if name in self._index else match_columns([(name, *others)], self._index).get(name)

    def column(self, name: str, kind: Kind | None = None, order: Sequence[str] | None = None) -> Column:
        """The column as `kind`. An ordinal one has its labels in the `order` given, or else its usual one."""
        kind = "ordinal" if order and not kind else kind if kind and kind != "ignore" else self.usual_kind(name, kind)
        kind = "numeric" if kind == "weight" else kind
        wanted = tuple(order or self.usual_order(name)) if kind == "ordinal" else ()
        made = self._made.get((name, kind))
        if made is None or made[0] != wanted:
            made = self._made[name, kind] = wanted, self._make(self._columns[self.position(name)], kind, wanted)
            self._nbytes = 0
        return made[1]

    def encoded(self, like: Column) -> Encoded:
        """This table's column of the same name, in the values of another table's."""
        own = self._columns[self.position(self.match(*like.names) or like.name)]
        if own.kind == like.kind == "numeric":
            if own.form.holds != like.form.holds and not np.isnan(own.values).all():
                raise Refusal(like.complaint(own.spell(np.nanmax(own.values))))
            return Encoded(own.values)
        own = self.column(own.name, "nominal")
        # A frame's labels may differ only in spaces, and its True may have become 1.0 beside a NaN.
        exact = {cell: code for cells in (like.given, like.labels) for code, cell in enumerate(cells)}
        found = zip(own.labels, own.given or own.labels, like.encode(own.labels), strict=True)
        codes = [exact.get(label, exact.get(cell, code)) for label, cell, code in found]
        return Encoded(own.decoded(np.array(codes, np.float64)))

    @property
    def usual_target(self) -> str:
        return self.names[-1]

    def usual_kind(self, name: str, asked: Kind | None = None) -> Kind:
        return self._columns[self.position(name)].kind

    def usual_order(self, name: str) -> Sequence[str]:
        return ()

    def target_kind(self, name: str) -> Kind:
        """The column's kind as a target, unless told otherwise."""
        column = self._columns[self.position(name)]
        if column.kind != "numeric" or column.form.holds != "number":
            return column.kind
        known = column.values[~np.isnan(column.values)]
        return "nominal" if are_classes(np.unique(known), len(known)) else "numeric"

    def attributes(self, target: str, kinds: Mapping[str, Kind]) -> dict[str, Kind]:
        """The kind in force for every column but the target."""
        for name in (target, *kinds):
            self.position(name)
        return self._attribute_kinds(target, kinds)

    def _attribute_kinds(self, target: str, given: Mapping[str, Kind]) -> dict[str, Kind]:
        return {column.name: given.get(column.name, column.kind) for column in self._columns if column.name != target}

    def _make(self, own: Column, kind: Kind, order: tuple[str, ...]) -> Column:
        if kind == "numeric":
            return self._as_numbers(own)
        column = replace(self._as_labels(own), kind=kind)
        if order:
            return _reordered(column, _given_order(column, order))
        if kind == "ordinal" and own.kind == "numeric":
            known = ~np.isnan(own.values)
            amounts = np.empty(len(column.labels))
            amounts[column.values[known].astype(np.int64)] = own.values[known]
            return _reordered(column, np.argsort(amounts, kind="stable").tolist())
        return column

    def _as_numbers(self, own: Column) -> Column:
        if own.kind == "numeric":
            return own
        numbers = Column(own.name, "numeric", np.empty(0))
        return replace(numbers, values=own.decoded(numbers.encode(own.labels)))

    def _as_labels(self, own: Column) -> Column:
        """Labels come in order of first appearance."""
        if own.kind != "numeric":
            return own
        known = ~np.isnan(own.values)
        numbers, first, codes = np.unique(own.values[known], return_index=True, return_inverse=True)
        values = np.full(len(known), np.nan)
        values[known] = np.argsort(np.argsort(first))[codes]
        numbers = numbers[np.argsort(first)].tolist()
        given = tuple(int(number) if number % 1 == 0 else number for number in numbers)
        labels = tuple(map(own.spell, numbers))
        return Column(own.name, "nominal", values, labels, own.form, labels if own.round_steps else given)


def are_classes(distinct: Floats, rows: int) -> bool:
    """Whether a target's distinct numbers are so few, and whole, that they are more likely classes."""
    return len(distinct) <= FEW_CLASSES and (len(distinct) <= 2 or 2 * len(distinct) <= rows) and is_whole(distinct)


def _given_order(column: Column, order: Sequence[str]) -> list[int]:
    """The codes in the order given. It may name labels that the data lacks, but must name all that it has."""
    codes = list(dict.fromkeys(int(code) for code in column.encode(order) if code >= 0))
    if unplaced := sorted(set(range(len(column.labels))).difference(codes)):
        labels = listed(column.labels[code] for code in unplaced)
        raise Refusal(f"The order of {quoted(column.name)} leaves out {labels}. List every label, lowest first.")
    return codes


def _reordered(column: Column, codes: list[int]) -> Column:
    labels, given = (tuple(each[code] for code in codes) if each else () for each in (column.labels, column.given))
    return replace(column, values=column.decoded(np.argsort(codes)), labels=tuple(map(str, labels)), given=given)

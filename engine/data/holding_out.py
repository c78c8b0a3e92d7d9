"""Holding rows out by a column: the latest by a date, or those that a partition's labels name."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats
from engine.data.column import Column
from engine.data.frames import DATES
from engine.data.sampling import PARTS, Part, Role, Roles
from engine.data.table import Table
from engine.errors import Refusal
from engine.text import listed, quoted

if TYPE_CHECKING:
    from engine.settings import Settings

SPELLINGS: dict[Part, str] = {
    "train": "train|training|trn|learn|learning|fit",
    "validation": "val|valid|validate|validating|validation|dev|tune|tuning",
    "test": "test|testing|tst|holdout|heldout",
}
CODES = 0, 1, 2, 3  # JMP trains on 0, and SAS on 1
MOST_LABELS = 12  # that are named in a message


def dividing_column(settings: "Settings", table: Table) -> Column | None:
    """With labels in no order if it is a partition, and otherwise numeric or ordinal."""
    if (name := settings.hold_out_by) is None:
        return None
    column = table.column(name, None, settings.orders.get(name))
    if column.kind == "numeric":
        is_partition = column.form.holds == "number" and bool(np.isin(np.nan_to_num(column.values), CODES).all())
    elif column.kind == "ordinal":
        is_partition = all(map(usual_part, column.labels))
    else:  # a frame often has its dates as text
        days = DATES.parse(pl.Series(column.labels, dtype=pl.String))
        if not (is_partition := bool(np.isnan(days).any())):
            column = Column(name, "numeric", column.decoded(days), form=DATES)
    return table.column(name, "nominal") if is_partition or settings.partition else column


def usual_part(label: str) -> Part | None:
    """What a label says, whatever its case, its punctuation, and a number before it such as SPSS's."""
    word = re.sub(r"[\W\d_]", "", label.lower()).removesuffix("set").removesuffix("data")
    return next((part for part, words in SPELLINGS.items() if re.fullmatch(words, word)), None)


def partition_of(column: Column, usable: Bools, given: Mapping[str, Part]) -> dict[str, Part]:
    """The part of each label that a usable row has: as given, or else as it is spelled."""
    name, told = quoted(column.name), dict(zip(column.encode(list(given)).tolist(), given.values(), strict=True))
    codes = np.unique(column.values[usable]).tolist()
    found = {column.spell(code): told.get(code) or usual_part(column.spell(code)) for code in codes}
    if unknown := [label for label, part in found.items() if not part]:
        raise Refusal(
            f"{name} holds no dates, and it is not clear whether its rows of {listed(unknown, MOST_LABELS)} train, "
            "validate or test. Give each label its part in the partition, or hold out by another column."
        )
    guessed = [column.spell(code) for code in codes if code not in told]
    for part in ("validation", "test"):  # beside "test", a "holdout" is often the real test
        if len(rivals := [label for label in guessed if found[label] == part]) > 1:
            raise Refusal(
                f"In {name}, {listed(rivals)} could each mean the {part} rows. Give each its part in the partition."
            )
    if "train" not in found.values():
        raise Refusal(f"No label of {name} marks rows to train on. Give one that part in the partition.")
    return {label: part for label, part in found.items() if part}


def by_labels(column: Column, usable: Bools, partition: Mapping[str, Part]) -> Roles:
    roles = [PARTS[partition[label]] if label in partition else Role.UNUSED for label in column.labels]
    return np.where(usable, column.decoded(np.array(roles)), Role.UNUSED).astype(np.uint8)


def by_order(column: Column, usable: Bools, sizes: Floats, validation: float, test: float) -> Roles:
    """The last rows test, and those before them validate. Each part is as near its share as whole dates allow."""
    distinct, place = np.unique(column.values[usable], return_inverse=True)
    held = [(role, share) for role, share in ((Role.TEST, test), (Role.VALIDATION, validation)) if share]
    if not held:
        raise Refusal(f"No rows would be held out by {quoted(column.name)}. Give a validation or test share above 0.")
    if len(distinct) <= len(held):
        raise Refusal(
            f"{quoted(column.name)} has too few different values to make {len(held) + 1} parts without parting the "
            "rows of one. Set a share to 0, or hold out by another column."
        )
    rows = np.bincount(place, sizes[usable] if len(sizes) else None)
    from_here = rows[::-1].cumsum()[::-1] / rows.sum()
    by_value, end, goal = np.full(len(distinct), Role.TRAIN, np.uint8), len(distinct), 0.0
    for done, (role, share) in enumerate(held):
        first, goal = len(held) - done, goal + share  # each earlier part keeps a value
        start = first + int(abs(from_here[first:end] - goal).argmin())
        by_value[start:end], end = role, start
    roles = np.full(len(usable), Role.UNUSED, np.uint8)
    roles[usable] = by_value[place]
    return roles

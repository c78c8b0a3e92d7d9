"""From what was asked for to the settings in force, and to which rows are held out."""

import math
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Floats
from engine.data.column import Column
from engine.data.copies import find_copies
from engine.data.folds import held_out
from engine.data.holding_out import by_labels, by_order, dividing_column, partition_of
from engine.data.sampling import Part, Role, amounts, is_in
from engine.data.table import Table
from engine.data.target import class_counts
from engine.data.task import MAX_STATS, Limits, Roles
from engine.data.units import Units
from engine.data.weights import frequencies
from engine.errors import Refusal, TooLarge
from engine.growth.entries import MAX_ROWS
from engine.settings import FEWEST_TO_HOLD_OUT, Settings
from engine.text import listed, quoted

Kept = TypeVar("Kept", bound=Settings)

TARGET_RANGE = 1e-140, 1e140  # squares of anything beyond do not fit in a float
MAX_CHAID_CATEGORIES = 500  # merging takes the cube of their number


def design(
    asked: Kept, table: Table, limits: Limits, whole: bool = False, files: Collection[Part] = ()
) -> tuple[Kept, Roles]:
    """Settle every setting, and which rows are held out. A `whole` table holds none out unless asked to.

    `files` are the parts that come from tables of their own.
    """
    if len(table) > MAX_ROWS:
        raise TooLarge(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")
    by = dividing_column(asked, table)
    given = dict.fromkeys(asked.orders, "ordinal") | ({by.name: "ignore"} if by else {}) | asked.columns
    name = _target_name(asked, table)
    kinds = table.attributes(name, given)  # type: ignore[arg-type]
    kinds[name] = given.get(name) or table.target_kind(name)  # type: ignore[assignment]
    if kinds[name] in ("ignore", "weight"):
        role = "ignored" if kinds[name] == "ignore" else "the weight"
        raise Refusal(f"{quoted(name)} is the target, so it cannot be {role}. Choose another target.")
    columns = {
        other: table.column(other, kinds[other], asked.orders.get(other))
        for other in table.names
        if kinds[other] not in ("ignore", "weight")
    }
    target = columns.pop(name)
    _check_target(target, asked, limits)
    _check_attributes(list(columns.values()), target, asked)

    sizes = frequencies(table, kinds)
    counted = np.where(sizes > 0, target.values, np.nan) if len(sizes) else target.values
    rows, regression = int(np.count_nonzero(~np.isnan(counted))), target.kind == "numeric"
    if not rows:
        raise Refusal(f"Every row that has a {quoted(name)} has a weight of 0, or none. Choose another weight.")
    chosen, roles = _held_out(asked, by, counted, sizes, 0 if whole else rows, files)
    if by is None or by.kind == "nominal":
        roles = _drawn(roles, [*columns.values(), target], sizes, chosen, asked.seed or 0)
    has_validation = "validation" in files or bool(is_in(roles, "validation").any())
    if not has_validation:
        chosen["validation"] = 0.0
    chosen |= {"target": name, "columns": {other: kinds[other] for other in table.names}}
    chosen["orders"] = {
        column.name: list(column.labels)
        for column in (*columns.values(), target, by)
        if column and column.kind == "ordinal"
    }
    training_rows = math.ceil(amounts(roles, sizes)[Role.TRAIN].sum())
    classes = class_counts(target, sizes)
    return asked.model_copy(update=chosen).in_force(regression, training_rows, has_validation, classes), roles


def _target_name(asked: Settings, table: Table) -> str:
    name = table.usual_target if asked.target is None else asked.target
    if name != asked.hold_out_by:
        return name
    others = [
        other for other, kind in table.attributes(name, asked.columns).items() if kind not in ("ignore", "weight")
    ]
    if asked.target is not None or not others:
        raise Refusal(f"{quoted(name)} is the target, so it cannot also say which rows are held out.")
    return others[-1]


def _held_out(
    asked: Settings, by: Column | None, target: Floats, sizes: Floats, rows: int, files: Collection[Part]
) -> tuple[dict[str, Any], Roles]:
    """The settings that divide the rows, and the roles as far as the column `by` decides them."""
    usable = ~np.isnan(target)
    if by is None:
        if asked.partition:
            raise Refusal("A partition needs the column whose labels it names. Hold out by that column.")
        return asked.held_out(rows, files), np.where(usable, Role.TRAIN, Role.UNUSED).astype(np.uint8)
    if not (usable := usable & ~np.isnan(by.values)).any():
        raise Refusal(f"{quoted(by.name)} is empty in every row that has a target. Hold out by another column.")
    if by.kind != "nominal":
        shares = asked.held_out(max(rows, FEWEST_TO_HOLD_OUT), files)
        return {**shares, "partition": None}, by_order(by, usable, sizes, **shares)
    partition = partition_of(by, usable, asked.partition or {})
    for part in sorted(set(partition.values()) - {"train"}):
        if part in files or getattr(asked, part):
            other = "data set" if part in files else "share"
            raise Refusal(f"{quoted(by.name)} marks the {part} rows already. Leave the {part} {other} out.")
    return {**asked.held_out(0, files), "partition": partition}, by_labels(by, usable, partition)


def _drawn(roles: Roles, columns: list[Column], sizes: Floats, shares: dict[str, Any], seed: int) -> Roles:
    """Hold out these shares of the training rows, at random. The last column is the target."""
    if not shares["validation"] and not shares["test"]:
        return roles
    rows, target, parted = np.flatnonzero(roles == Role.TRAIN), columns[-1], amounts(roles, sizes)
    units = Units.of(sizes, rows, find_copies([column.values for column in columns], sizes))
    regression = target.kind == "numeric"
    parted[:, rows] = held_out(units, target.values[rows], regression, shares["validation"], shares["test"], seed)
    if units.total > len(units.first):
        return parted
    return np.where(roles == Role.UNUSED, roles, parted.argmax(axis=0)).astype(np.uint8)


def _check_target(target: Column, asked: Settings, limits: Limits) -> None:
    name, known = quoted(target.name), target.values[~np.isnan(target.values)]
    if len(known) == 0:
        raise Refusal(f"{name} is empty in every row. Choose another target.")
    if len(target.labels) > limits.max_classes:
        raise TooLarge(
            f"{name} has {len(target.labels):,} classes; the limit is {limits.max_classes:,}. Choose another target."
        )
    if target.kind == "numeric" and not (
        np.abs(known).max() < TARGET_RANGE[1] and not 0 < np.ptp(known) < TARGET_RANGE[0]
    ):
        raise Refusal(
            f"{name} has values that are infinite, or too large or small to square. Rescale it, or make it nominal."
        )
    costs = asked.costs or {}
    named = {
        "class_weight": asked.class_weight if isinstance(asked.class_weight, dict) else (),
        "positive": () if asked.positive is None else [asked.positive],
        "costs": set(costs).union(*costs.values()),
    }
    for setting, labels in named.items():
        if target.labels and (unknown := sorted(set(labels) - set(target.labels))):
            raise Refusal(f"{setting} names {listed(unknown)}, but the classes are {listed(target.labels, 12)}.")


def _check_attributes(attributes: list[Column], target: Column, asked: Settings) -> None:
    if not attributes:
        raise Refusal("There is no attribute to split on. Include at least one column besides the target.")
    most = MAX_CHAID_CATEGORIES if asked.algorithm == "chaid" else MAX_STATS // 10 // max(len(target.labels), 1)
    for column in attributes:
        if len(column.labels) > most:
            raise TooLarge(
                f"{quoted(column.name)} has {len(column.labels):,} categories, and with these settings "
                f"the limit is {most:,}. Group them, or leave it out."
            )

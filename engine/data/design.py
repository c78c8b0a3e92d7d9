"""From what was asked for to the settings in force, and to which rows are held out."""

import math
from typing import Any, TypeVar

import numpy as np

from engine.data.column import Column
from engine.data.copies import copy_groups
from engine.data.sampling import Role, hold_out
from engine.data.table import Table
from engine.data.target import class_counts
from engine.data.task import MAX_STATS, Limits, Roles
from engine.data.weights import frequencies
from engine.errors import Refusal, TooLarge
from engine.growth.entries import MAX_ROWS
from engine.settings import Settings
from engine.text import listed, quoted

Kept = TypeVar("Kept", bound=Settings)

TARGET_RANGE = 1e-140, 1e140  # squares of anything beyond do not fit in a float
MAX_CHAID_CATEGORIES = 500  # merging takes the cube of their number


def design(
    asked: Kept, table: Table, limits: Limits, whole: bool = False, has_validation_table: bool = False
) -> tuple[Kept, Roles]:
    """Settle every setting, and which rows are held out. A `whole` table holds none out unless asked to."""
    if len(table) > MAX_ROWS:
        raise TooLarge(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")
    given = dict.fromkeys(asked.orders, "ordinal") | asked.columns
    name = asked.target if asked.target is not None else table.usual_target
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
    chosen: dict[str, Any] = asked.held_out(0 if whole else rows, has_validation_table)
    copies = copy_groups([column.values for column in (*columns.values(), target)]) if any(chosen.values()) else None
    roles = hold_out(counted, regression, chosen["validation"], chosen["test"], asked.seed or 0, copies)
    if not has_validation_table and not (roles == Role.VALIDATION).any():
        chosen["validation"] = 0.0
    chosen |= {"target": name, "columns": {other: kinds[other] for other in table.names}}
    chosen["orders"] = {
        column.name: list(column.labels) for column in (*columns.values(), target) if column.kind == "ordinal"
    }
    training_rows = math.ceil(sizes[roles == Role.TRAIN].sum()) if len(sizes) else int((roles == Role.TRAIN).sum())
    classes = class_counts(target, sizes)
    return asked.model_copy(update=chosen).in_force(regression, training_rows, has_validation_table, classes), roles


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

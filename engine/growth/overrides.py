"""A split of a person's own choosing."""

import math
import re

from pydantic import Field

from engine.data.column import Column
from engine.data.task import Task
from engine.errors import Refusal
from engine.growth.candidates import CandidateSplit
from engine.growth.splitter import NoSplit, Splitter
from engine.text import quoted
from engine.validation import Input


class Override(Input):
    """With neither threshold nor groups, the attribute's best split."""

    attribute: str
    threshold: float | str | None = Field(
        None, description="A number, a date, or the last label of an ordinal attribute's lower branch."
    )
    groups: list[list[str | float | bool | None]] | None = Field(
        None,
        max_length=10_000,
        description="The labels of each branch; null is the missing value. "
        "Labels at the node that are in no group make one more branch.",
    )


def trial(task: Task, splitter: Splitter, override: Override) -> CandidateSplit:
    """What the split would do, without making it."""
    attribute = task.attribute(override.attribute)
    column, name = task.attributes[attribute], quoted(override.attribute)
    if override.threshold is not None and (column.kind == "nominal" or override.groups is not None):
        raise Refusal(
            f"{name} is {column.kind}: give it {'groups' if column.kind == 'nominal' else 'a threshold'} alone."
        )
    threshold = None if override.threshold is None else _threshold(column, override.threshold)
    groups = None if override.groups is None else _groups(column, override.groups)
    try:
        return splitter.trial(attribute, threshold, groups)
    except NoSplit:
        raise Refusal(
            f"That split of {name} sends all the node's rows the same way. Choose one that divides them."
        ) from None


def _threshold(column: Column, given: float | str) -> float:
    if isinstance(given, str) and column.form.points_group and re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", given):
        given = float(given)  # as thresholds are shown, whatever the file's decimal mark
    threshold = given if isinstance(given, float) and column.kind == "numeric" else float(column.encode([given])[0])
    if not math.isfinite(threshold):
        raise Refusal(f"{quoted(str(given))} is no threshold for {quoted(column.name)}. Give one of its values.")
    return threshold


def _groups(column: Column, given: list[list[str | float | bool | None]]) -> list[list[float]]:
    name = quoted(column.name)
    if column.kind == "numeric":
        raise Refusal(f"{name} is numeric: give it a threshold, not groups.")
    if not all(given):
        raise Refusal("A group is empty. Give each at least one label.")
    labels = [label for group in given for label in group]
    codes, seen = column.encode(labels).tolist(), set()
    for label, code in zip(labels, codes, strict=True):
        if label is not None and not code >= 0:
            raise Refusal(f"{name} has no label {quoted(str(label))}. For the missing value, use null.")
        if str(code) in seen:
            raise Refusal(f"{quoted(column.spell(code))} is listed twice. Put each label in one group.")
        seen.add(str(code))
    remaining = iter(codes)
    return [[next(remaining) for _ in group] for group in given]

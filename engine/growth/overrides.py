"""A split of a person's own choosing."""

import math
import re
from contextlib import suppress
from itertools import pairwise

import numpy as np
from pydantic import Field

from engine.data.column import Column
from engine.data.task import Task
from engine.errors import Refusal
from engine.growth.candidates import CandidateSplit
from engine.growth.moving import has_subtree, move, thresholds_at, with_thresholds
from engine.growth.splitter import NoSplit, Splitter
from engine.text import counted, quoted
from engine.tree.log import Tree
from engine.validation import Input

MOST_THRESHOLDS = 100
SEPARATORS = r"\Z.", ";", r",\s+", ",", r"\s+"  # between typed thresholds, the likeliest first. The first is none.


class Override(Input):
    """With neither thresholds nor groups, the attribute's best split."""

    attribute: str
    threshold: float | str | None = Field(
        None, description="A number, a date, or the last label of an ordinal attribute's lower branch."
    )
    thresholds: list[float | str] | None = Field(
        None,
        min_length=1,
        max_length=MOST_THRESHOLDS,
        description="Several, which make bands. Each is the upper end of one, and belongs to it.",
    )
    groups: list[list[str | float | bool | None]] | None = Field(
        None,
        max_length=10_000,
        description="The labels of each branch; null is the missing value. "
        "Labels at the node that are in no group make one more branch.",
    )
    keep_subtree: bool = Field(
        False, description="Move the thresholds of the node's own split, and keep all that is under it."
    )

    @property
    def cuts(self) -> list[float | str]:
        return [*([] if self.threshold is None else [self.threshold]), *(self.thresholds or ())]


def trial(task: Task, splitter: Splitter, override: Override) -> CandidateSplit:
    """What the split would do, without making it."""
    attribute = task.attribute(override.attribute)
    column, name = task.attributes[attribute], quoted(override.attribute)
    if override.threshold is not None and override.thresholds:
        raise Refusal("Give either threshold or thresholds, not both.")
    if override.cuts and (column.kind == "nominal" or override.groups is not None):
        raise Refusal(
            f"{name} is {column.kind}: give it {'groups' if column.kind == 'nominal' else 'a threshold'} alone."
        )
    thresholds = _thresholds(column, override.cuts)
    groups = None if override.groups is None else _groups(column, override.groups)
    try:
        if not override.keep_subtree:
            return splitter.trial(attribute, thresholds or None, groups)
        if not (own := thresholds_at(splitter.tree, splitter.node, attribute)) or own != len(thresholds):
            raise Refusal(
                f"A subtree is kept only when its split's thresholds are moved. This node has "
                f"{counted(own, 'threshold')} on {name}, and the new split has {len(thresholds):,}."
            )
        return with_thresholds(splitter, thresholds)
    except NoSplit:
        raise Refusal(
            f"That split of {name} sends all the node's rows the same way. Choose one that divides them."
        ) from None


def override_at(task: Task, splitter: Splitter, override: Override, tree: Tree) -> None:
    """Make the split in the splitter's tree, or a copy."""
    candidate = trial(task, splitter, override)
    if override.keep_subtree and has_subtree(tree, splitter.node):
        move(splitter, candidate, tree)
    else:
        splitter.apply(candidate, tree)


def typed_override(task: Task, splitter: Splitter, attribute: int, text: str) -> Override:
    """For one threshold or a list as a person types it. Moving the node's own keeps its subtree."""
    column, tree, node = task.attributes[attribute], splitter.tree, splitter.node
    cuts = _read_list(column, text)
    keeps = has_subtree(tree, node) and thresholds_at(tree, node, attribute) == len(cuts)
    return Override(attribute=column.name, thresholds=list(cuts), keep_subtree=keeps)


def _read_list(column: Column, text: str) -> list[str]:
    """A comma may also mark decimals or thousands, or be in a date or a label. So the data's range decides."""
    low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    is_plain = column.kind == "numeric" and not column.is_date

    def fit(parts: list[str]) -> float:
        with suppress(Refusal):
            if not (is_plain and any(re.search(r";|,\s", part) for part in parts)):
                return float(np.mean([low <= _threshold(column, part) <= high for part in parts]))
        return -1

    def split(separator: str) -> list[str]:
        return [part.strip() for part in re.split(separator, text) if part.strip()][:MOST_THRESHOLDS] or [text]

    best = max(map(split, SEPARATORS), key=fit)
    return best if fit(best) >= 0 else split(r";|,\s+")  # so that the refusal names the one that is wrong


def _thresholds(column: Column, given: list[float | str]) -> list[float]:
    thresholds = sorted(_threshold(column, each) for each in given)
    for low, high in pairwise(thresholds):
        if low == high:
            raise Refusal(f"{quoted(column.spell(low))} is listed twice. Give each threshold once.")
    if thresholds[1:] and column.labels and thresholds[-1] == len(column.labels) - 1:
        raise Refusal(f"No label is above {quoted(column.labels[-1])}. Leave it out: the last band has it anyway.")
    return thresholds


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

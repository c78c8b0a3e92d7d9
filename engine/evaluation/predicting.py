"""Predictions for rows that are typed or sent as JSON, each with the way that it took."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.column import Cell
from engine.errors import TooLarge
from engine.model import Model
from engine.text import quoted, unknown_column
from engine.tree.codes import State
from engine.tree.detours import Detour, detours

BATCH_FIGURES = 200_000


@dataclass(frozen=True)
class Prediction:
    prediction: str | float
    probabilities: dict[str, float] | None
    path: list[int]
    notes: list[str]


def encoded_batches(model: Model, rows: Sequence[Mapping[str, Cell]]) -> Iterator[Floats]:
    """Batches whose predictions take little memory. Every row is checked at once, before the first is drawn.

    An absent column is missing. An unknown one is refused, since a misspelt name would pass for that.
    """
    task, named = model.task, {name for row in rows for name in row}
    if unknown := named.difference(task.table.names):
        raise unknown_column(min(unknown), [column.name for column in task.attributes])
    if len(named) * len(rows) > task.limits.max_cells:
        raise TooLarge(f"These rows make a table of over {task.limits.max_cells:,} cells. Send fewer at a time.")
    given = {
        attribute: column.encode([row.get(column.name) for row in rows])
        for attribute, column in enumerate(task.attributes)
        if column.name in named
    }
    per_row = len(task.attributes) + len(task.classes) + int(model.tree.nodes["depth"].max())  # for its path
    size = max(BATCH_FIGURES // per_row, 1)

    def batch(start: int) -> Floats:
        values = np.full((len(task.attributes), min(size, len(rows) - start)), np.nan)
        for attribute, column in given.items():
            values[attribute] = column[start : start + size]
        return values

    return map(batch, range(0, len(rows), size))


def predictions(model: Model, rows: Sequence[Mapping[str, Cell]]) -> list[Prediction]:
    return [found for values in encoded_batches(model, rows) for found in predictions_of(model, values)]


def predictions_of(model: Model, values: Floats) -> list[Prediction]:
    """For rows that are already encoded."""
    task, found = model.task, model.route(values, probabilities=True)
    notes: list[list[str]] = [[] for _ in found.value]
    for row, node, detour, stand_in in detours(model.tree, values).tolist():
        notes[row].append(
            fallback_note(
                model, node, Detour(detour), stand_in, bool(np.isnan(values[model.tree.nodes[node]["attribute"], row]))
            )
        )
    paths = {node: model.tree.path(node) for node in set(found.node.tolist())}
    return [
        Prediction(
            task.target.label(value),
            None if task.regression else dict(zip(task.classes, shares, strict=True)),
            paths[node],
            note,
        )
        for value, node, shares, note in zip(
            found.value.tolist(), found.node.tolist(), found.probabilities.tolist(), notes, strict=True
        )
    ]


def fallback_note(model: Model, node: int, detour: Detour, stand_in: int, missing: bool) -> str:
    attributes, record = model.task.attributes, model.tree.nodes[node]
    if record["state"] != State.SPLIT:
        return f"No training row took the branch to node {node}, so its parent's answer is given."
    name = quoted(attributes[record["attribute"]].name)
    cause = f"{name} is missing" if missing else f"No training row at node {node} had this {name}"
    common = str(model.task.settings.missing).startswith("most_common")
    effect = {
        Detour.SURROGATE: f"the surrogate split on {quoted(attributes[stand_in].name)} chose the branch",
        Detour.DEFAULT: f"the row took the {'branch of the most common value' if common else 'largest branch'}",
        Detour.SHARED: "the answers of all branches were blended, by their shares of the training rows",
        Detour.STAYED: "that node's own answer is given",
    }[detour]
    return f"{cause}{f' at node {node}' * missing}, so {effect}."

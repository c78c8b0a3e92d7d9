"""Predictions for rows that are typed or sent as JSON, each with the way that it took."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.column import Cell
from engine.errors import TooLarge
from engine.model import Model
from engine.text import unknown_column
from engine.tree_model import TreeModel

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
    if unknown := named.difference(task.table.names, (column.source_name for column in task.attributes)):
        raise unknown_column(min(unknown), [column.name for column in task.attributes])
    if len(named) * len(rows) > task.limits.max_cells:
        raise TooLarge(f"These rows make a table of over {task.limits.max_cells:,} cells. Send fewer at a time.")
    given = {
        attribute: column.encode([row.get(column.name, row.get(column.source_name)) for row in rows])
        for attribute, column in enumerate(task.attributes)
        if not named.isdisjoint(column.names)
    }
    path = int(model.tree.nodes["depth"].max()) if isinstance(model, TreeModel) else 0
    size = max(BATCH_FIGURES // (len(task.attributes) + len(task.classes) + path), 1)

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
    nodes = found.node.tolist()
    paths, remarks = dict[int, list[int]]({0: []}), dict[int, list[str]]({0: []})  # a row takes many in an ensemble
    if isinstance(model, TreeModel):
        paths = {node: model.tree.path(node) for node in set(nodes)}
        remarks = {node: model.predictor.remarks(node) for node in paths}
    predictions = [
        Prediction(
            task.target.label(value),
            dict(zip(task.classes, shares, strict=True)) or None,
            paths[node],
            remarks[node].copy(),
        )
        for value, node, shares in zip(found.value.tolist(), nodes, found.probabilities.tolist(), strict=True)
    ]
    fallbacks = model.predictor.fallbacks(values, found.node)
    for row, note in zip(fallbacks.row.tolist(), fallbacks.note.tolist(), strict=True):
        predictions[row].notes.append(fallbacks.notes[note])
    return predictions

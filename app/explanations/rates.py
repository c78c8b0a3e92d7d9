"""A node's rate, as the tree, the Decision view and Segments say it."""

import math

import numpy as np

from app.drawing.marks import Marks, Rate
from app.explanations.nodes import prediction_text
from app.runs.view import View
from app.web.figures import NONE, percent, plural
from engine import Task, TreeModel, segments

ENOUGH_ROWS = 30  # with fewer validation rows in all, a node's rate is noise, and only Segments has it


def rate_text(task: Task, rate: float, places: int = 1) -> str:
    """A class's share, or a mean."""
    return NONE if math.isnan(rate) else prediction_text(task, rate) if task.regression else percent(rate, places)


def validation_rates(model: TreeModel, nodes: list[int]) -> dict[int, Rate]:
    """Of the class of interest, or else of each node's own."""
    task = model.task
    if task.parts["validation"].n < ENOUGH_ROWS:
        return {}
    found, rates = segments(model, "validation", np.array(nodes), task.positive), {}
    for node, n, rate in zip(nodes, found.n.tolist(), found.rate.tolist(), strict=True):
        label = int(model.node(node).value) if task.classes and task.positive is None else task.positive
        figure = f"mean {rate_text(task, rate)}" if label is None else f"{percent(rate)} {task.classes[label]}"
        meaning = f"{plural(n, 'validation row')}: {figure}" if n else "No validation rows"
        rates[node] = Rate(label, f"val. {rate_text(task, rate, 0)}" if n else "", meaning)
    return rates


def rate_sentence(model: TreeModel, node: int) -> str:
    return rate.meaning if (rate := validation_rates(model, [node]).get(node)) else ""


def marks(view: View) -> Marks:
    return Marks(rates=lambda nodes: validation_rates(view.tree, nodes))

"""A tree as a flat list of nodes in the user's own labels, for the API and the JSON export."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from engine.errors import TooLarge
from engine.growth.impurity import mean_of
from engine.tree.codes import State
from engine.tree.conditions import Condition, split_conditions
from engine.tree_model import TreeModel

BATCH_FIGURES, MOST_FIGURES = 20_000, 2_000_000


class NodeEntry(TypedDict):
    """A TypedDict, because a tree may have a million."""

    id: int
    parent: int | None
    depth: int
    state: Literal["open", "leaf", "split", "pruned"]
    test: Annotated[Condition | None, Field(examples=[{"op": "in", "values": ["Sunny"]}])]
    n: float
    counts: NotRequired[Annotated[dict[str, float], Field(examples=[{"No": 3, "Yes": 2}])]]
    mean: NotRequired[float | None]
    prediction: str | float
    attribute: str | None


class Nodes(TypedDict):
    nodes: list[NodeEntry]


def nodes_of(model: TreeModel) -> Nodes:
    """All at once, to go inside another reply."""
    if model.nodes * len(model.task.classes) > MOST_FIGURES:
        raise TooLarge(
            f"A tree of {model.nodes:,} nodes and {len(model.task.classes):,} classes is too large to include. "
            "Ask without the trees, or grow it as a run of its own and get its /tree."
        )
    return Nodes(nodes=list(each_node(model)))


def each_node(model: TreeModel) -> Iterator[NodeEntry]:
    """Parents before their children."""
    task, tree, states = model.task, model.tree, [state.name.lower() for state in State]
    tests: dict[int, Condition] = {}
    for figure, number, parent, depth, state, n, prediction, attribute in _fields(model):
        node = NodeEntry(
            id=number,
            parent=parent if number else None,
            depth=depth,
            state=states[state],
            test=tests.pop(number, None),
            n=n,
            prediction=task.target.label(prediction),
            attribute=task.attributes[attribute].name if state == State.SPLIT else None,
        )
        if task.regression:
            node["mean"] = figure if n else None
        else:
            node["counts"] = dict(zip(task.classes, figure, strict=True))
        if state == State.SPLIT:
            tests.update(
                zip(tree.children(number), split_conditions(task, tree.nodes[number], tree.routes), strict=True)
            )
        yield node


def _fields(model: TreeModel) -> Iterator[tuple[Any, ...]]:
    tree, ids = model.tree, np.flatnonzero(model.live)
    for batch in np.array_split(ids, 1 + len(ids) * tree.stats.shape[1] // BATCH_FIGURES):
        records = tree.nodes.take(batch)
        stats = tree.stats[records["stats"]]
        with np.errstate(invalid="ignore"):
            figures = (mean_of(stats) if model.task.regression else stats).tolist()
        names = "id", "parent", "depth", "state", "n", "prediction", "attribute"
        yield from zip(figures, *(records[name].tolist() for name in names), strict=True)

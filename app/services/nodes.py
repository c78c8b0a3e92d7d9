"""A tree as a flat list of nodes in the user's own labels, for the API and the JSON export."""

from typing import Annotated, Literal, NotRequired

import numpy as np
from pydantic import Field
from typing_extensions import TypedDict

from app.services.conditions import Condition, split_conditions
from app.services.model import Model
from engine.codes import State
from engine.impurity import mean_of


class Node(TypedDict):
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
    nodes: list[Node]


def nodes_of(model: Model) -> Nodes:
    study, tree = model.study, model.tree
    records, states = tree.nodes[model.live], [state.name.lower() for state in State]
    stats = tree.stats[records["stats"]]
    with np.errstate(invalid="ignore"):
        figures = (mean_of(stats) if study.regression else stats).tolist()
    fields = (records[field].tolist() for field in ("id", "parent", "depth", "state", "n", "prediction", "attribute"))
    tests: dict[int, Condition] = {}
    nodes = []
    for figure, number, parent, depth, state, n, prediction, attribute in zip(figures, *fields, strict=True):
        node = Node(
            id=number,
            parent=parent if number else None,
            depth=depth,
            state=states[state],
            test=tests.pop(number, None),
            n=n,
            prediction=study.label(prediction),
            attribute=study.attributes[attribute].name if state == State.SPLIT else None,
        )
        if study.regression:
            node["mean"] = figure if n else None
        else:
            node["counts"] = dict(zip(study.classes, figure, strict=True))
        if state == State.SPLIT:
            tests.update(
                zip(tree.children(number), split_conditions(study, tree.nodes[number], tree.routes), strict=True)
            )
        nodes.append(node)
    return Nodes(nodes=nodes)

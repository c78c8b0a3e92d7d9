"""Runs and trees as JSON."""

from typing import Annotated, Literal, NotRequired

import numpy as np
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from app.services import runs
from app.services.classroom import spelled
from app.services.conditions import Condition, split_conditions
from app.services.model import Model
from app.services.scores import Accuracy, Fit
from app.services.settings import Input, Settings
from app.services.study import PARTS
from engine.codes import State
from engine.impurity import mean_of

OwnerKey = Annotated[
    str | None,
    Field(
        description="Given once, to a caller who sent none. Send it as `Authorization: Bearer KEY`.",
        exclude_if=lambda key: key is None,
    ),
]


class Revised(Input):
    revision: int | None = Field(None, description="If given and not the run's, the reply is 409 and nothing changes.")


UNREVISED = Revised()


class Metrics(BaseModel):
    train: Accuracy | Fit | None = Field(examples=[Accuracy.of(14, 4, 5)])
    validation: Accuracy | Fit | None
    test: Accuracy | Fit | None

    @classmethod
    def of(cls, model: Model) -> "Metrics":
        return cls(**{part: model.metric(part) for part in PARTS})


class Run(BaseModel):
    id: str
    name: str
    revision: int
    done: bool = Field(description="Grown, and pruned as the settings say.")
    step: int = Field(description="How many decisions and edits led to this tree.")
    can_undo: bool
    can_redo: bool
    shared: bool
    join_code: str | None = Field(description="Null while the run is private.", examples=["K7M-2QX-9TD"])
    settings: Settings
    nodes: int = Field(description="With undecided nodes, and without those pruned away.", examples=[4])
    leaves: int = Field(examples=[3])
    metrics: Metrics
    notes: list[str]
    owner_key: OwnerKey = None

    @classmethod
    def of(cls, run: runs.Run, owner_key: str | None = None) -> "Run":
        row, model = run.row, run.model
        return cls(
            id=row.id,
            name=row.name,
            revision=row.revision,
            done=model.is_done(),
            step=model.tree.step,
            can_undo=run.can_undo,
            can_redo=run.can_redo,
            shared=row.shared,
            join_code=row.code and spelled(row.code),
            settings=model.study.settings,
            nodes=model.nodes,
            leaves=model.leaves,
            metrics=Metrics.of(model),
            notes=model.study.notes,
            owner_key=owner_key,
        )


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

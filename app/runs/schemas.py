"""Runs and trees as JSON."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from app.runs import join_codes
from app.runs import service as runs
from app.runs.settings import RunSettings
from engine import PARTS, Accuracy, ColumnsRead, Ensemble, Fit, Input, Model, Reason, columns_read

OwnerKey = Annotated[
    str | None,
    Field(
        description="Given once, to a caller who sent none. Send it as `Authorization: Bearer KEY`.",
        exclude_if=lambda key: key is None,
    ),
]
WhichMember = Annotated[int | None, Query(description="An ensemble's tree, from 0. By default, the newest.")]

ENDINGS = {
    Reason.NO_ERROR: "Boosting ended early: round {:,} gets every training row right, so there is nothing to reweight.",
    Reason.NO_BETTER_THAN_CHANCE: "Boosting ended early: round {:,} is no better than chance, so its tree has no vote.",
}


def step_of_run(model: Model, member: int | None, step: int) -> int:
    """A member counts its steps from its own first."""
    return step + (model.members[-1 if member is None else member].first_step if isinstance(model, Ensemble) else 0)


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


class BaggedMetrics(Metrics):
    out_of_bag: Accuracy | Fit | None = Field(description="Each training row, judged by the trees that lacked it.")


def metrics_of(model: Model) -> BaggedMetrics | Metrics:
    if isinstance(model, Ensemble) and not model.method.is_boosting:
        return BaggedMetrics(**dict(Metrics.of(model)), out_of_bag=model.out_of_bag)
    return Metrics.of(model)


def notes_of(model: Model) -> list[str]:
    if isinstance(model, Ensemble) and model.newest.stop and len(model.members) < model.size:
        return [*model.task.notes, ENDINGS[model.newest.stop].format(model.rounds)]
    return model.task.notes


class Run(BaseModel):
    id: str
    name: str
    revision: int
    done: bool = Field(description="Grown, and pruned as the settings say.")
    proven: bool | None = Field(
        None, description="Of an optimal tree: false if its search was stopped, and null until it has been searched."
    )
    step: int = Field(description="How many decisions and edits led to this model.")
    can_undo: bool
    can_redo: bool
    shared: bool
    join_code: str | None = Field(description="Null while the run is private.", examples=["K7M-2QX-9TD"])
    settings: RunSettings
    nodes: int = Field(description="With undecided nodes, and without those pruned away.", examples=[4])
    leaves: int = Field(examples=[3])
    metrics: BaggedMetrics | Metrics
    notes: list[str]
    reads: ColumnsRead
    owner_key: OwnerKey = None

    @classmethod
    def of(cls, run: runs.Run, owner_key: str | None = None) -> "Run":
        row, model = run.row, run.model
        return cls(
            id=row.id,
            name=row.name,
            revision=row.revision,
            done=model.is_done(),
            proven=model.proven,
            step=model.step,
            can_undo=run.can_undo,
            can_redo=run.can_redo,
            shared=row.shared,
            join_code=join_codes.formatted(row.codes[0]) if row.shared else None,
            settings=RunSettings.of(model.task.settings),
            nodes=model.nodes,
            leaves=model.leaves,
            metrics=metrics_of(model),
            notes=notes_of(model),
            reads=columns_read(model),
            owner_key=owner_key,
        )

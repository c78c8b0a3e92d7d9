"""Routes that look at the model on view. None uses the test rows unless `part` asks for them."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from app.runs.rows import RowQuery, Rows, rows_at, whole_or_member
from app.runs.view import AtStep, OpenRun, PathTree, UsingWhich, ViewedModel, model_on_view
from app.web import WhileConnected
from engine import (
    USUAL_REPEATS,
    USUAL_ROWS,
    Confusion,
    Importances,
    Job,
    Model,
    Part,
    Residuals,
    confusion,
    importances,
    regions,
    residuals,
)
from engine import Axis as RegionAxis

router = APIRouter(prefix="/runs/{run_id}", tags=["Evaluation"])

Judged = Annotated[Part | None, Query(description="By default the validation rows, or else the training rows.")]
OneMember = Annotated[int | None, Query(description="One tree of an ensemble, from 0, in place of the whole.")]


def _judged_model(model: ViewedModel, member: OneMember = None, part: Judged = None) -> Model:
    return whole_or_member(model, member, part)


JudgedModel = Annotated[Model, Depends(_judged_model)]


class RowsAsked(RowQuery):
    """FastAPI takes a query whole or by its fields, so this cannot stand beside ViewedModel."""

    step: AtStep = None
    path_tree: PathTree = None
    using: UsingWhich = None
    member: OneMember = None


class Axis(BaseModel):
    column: str
    edges: list[float] = Field(description="Cell i lies above edge i and up to edge i + 1.")
    labels: list[str] | None = Field(description="Of the cells, unless the column is numeric.")
    exact: bool = Field(description="False if there are too many thresholds, and the cells are evenly spaced.")

    @classmethod
    def of(cls, axis: RegionAxis) -> "Axis":
        return cls(column=axis.column.name, edges=axis.edges.tolist(), labels=axis.labels, exact=axis.exact)


class Regions(BaseModel):
    x: Axis
    y: Axis = Field(description="If it is the target, the cells are one row along x.")
    predictions: list[list[str | float]] = Field(description="By [y][x].")
    settled: list[list[bool]] = Field(description="False where the answer may depend on other attributes too.")
    shares: list[list[float]] | None = Field(
        None,
        description="An ensemble's, for the class predicted: its share of the vote, or its probability.",
        exclude_if=lambda shares: shares is None,
    )
    others: list[str] = Field(description="The other attributes that the model splits on.")
    points: list[tuple[float, float, str | float | None]] = Field(description="x, y and target of a sample of rows.")


@router.get("/confusion")
def get_confusion(
    model: JudgedModel,
    part: Judged = None,
    classes: Annotated[int, Query(ge=1, le=1000, description="The most classes that the matrix names.")] = 50,
) -> Confusion:
    """With precision, recall and balanced accuracy. `/rows` lists the rows of a cell."""
    return confusion(model, part or model.task.judged_on, classes)


@router.get("/residuals")
def get_residuals(
    model: JudgedModel, part: Judged = None, rows: Annotated[int, Query(ge=1, le=100_000)] = 1000
) -> Residuals:
    """Predicted against actual, for a numeric target."""
    return residuals(model, part or model.task.judged_on, rows)


@router.get("/importance")
async def get_importance(
    model: JudgedModel,
    wait: WhileConnected,
    part: Judged = None,
    repeats: Annotated[int, Query(ge=1, le=50)] = USUAL_REPEATS,
    rows: Annotated[int, Query(ge=1, le=200_000, description="The most rows to shuffle.")] = USUAL_ROWS,
) -> Importances:
    """Impurity importance, from the training rows, and permutation importance, from `part`."""
    return await wait(lambda job: importances(model, part or model.task.judged_on, job, repeats, rows))


@router.get("/rows")
def get_rows(run: OpenRun, query: Annotated[RowsAsked, Query()]) -> Rows:
    """A page of the rows at a node, or in a cell of the confusion matrix."""
    return rows_at(model_on_view(run, query.step, query.path_tree, query.using), query, query.member)


@router.get("/regions")
async def get_regions(
    model: JudgedModel,
    wait: WhileConnected,
    x: str | None = None,
    y: str | None = None,
    part: Part = "train",
) -> Regions:
    """The model's answers over two attributes; by default the first two that it uses. `y` may be the target."""
    return await wait(lambda job: _regions(model, x, y, part, job))


def _regions(model: Model, x: str | None, y: str | None, part: Part, job: Job) -> Regions:
    found, label = regions(model, x, y, part, job), model.task.target.label
    known = np.logical_or(model.task.regression, found.points.target >= 0)
    targets = [label(value) if is_known else None for value, is_known in zip(found.points.target, known, strict=True)]
    return Regions(
        x=Axis.of(found.x),
        y=Axis.of(found.y),
        predictions=[[label(value) for value in row] for row in found.grid.prediction.tolist()],
        settled=found.grid.settled.tolist(),
        shares=None if found.grid.shares is None else found.grid.shares.max(axis=2).tolist(),
        others=list(found.others),
        points=list(zip(found.points.x.tolist(), found.points.y.tolist(), targets, strict=True)),
    )

"""Routes that look at a run's tree as it is now. None uses the test rows unless `part` asks for them."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from app.runs.rows import RowQuery, Rows, rows_at
from app.runs.services import App
from app.web import Caller, WhileConnected
from engine.data.task import Part
from engine.evaluation import regions
from engine.evaluation.confusion import Confusion, Residuals, confusion, residuals
from engine.evaluation.importance import REPEATS, USUAL_ROWS, Importances, importances

router = APIRouter(prefix="/runs/{run_id}", tags=["Evaluation"])

Judged = Annotated[Part | None, Query(description="By default the validation rows, or else the training rows.")]


class Axis(BaseModel):
    column: str
    edges: list[float] = Field(description="Cell i lies above edge i and up to edge i + 1.")
    labels: list[str] | None = Field(description="Of the cells, unless the column is numeric.")
    exact: bool = Field(description="False if there are too many thresholds, and the cells are evenly spaced.")

    @classmethod
    def of(cls, axis: regions.Axis) -> "Axis":
        return cls(column=axis.column.name, edges=axis.edges.tolist(), labels=axis.labels, exact=axis.exact)


class Regions(BaseModel):
    x: Axis
    y: Axis = Field(description="If it is the target, the cells are one row along x.")
    predictions: list[list[str | float]] = Field(description="By [y][x].")
    settled: list[list[bool]] = Field(description="False where the answer may depend on other attributes too.")
    others: list[str] = Field(description="The other attributes that the tree splits on.")
    points: list[tuple[float, float, str | float | None]] = Field(description="x, y and target of a sample of rows.")


@router.get("/confusion")
def get_confusion(
    app: App,
    caller: Caller,
    run_id: str,
    part: Judged = None,
    classes: Annotated[int, Query(ge=1, le=1000, description="The most classes that the matrix names.")] = 50,
) -> Confusion:
    """With precision, recall and balanced accuracy. `/rows` lists the rows of a cell."""
    model = app.runs.open(caller.owner, run_id).model
    return confusion(model, part or model.task.judged_on, classes)


@router.get("/residuals")
def get_residuals(
    app: App, caller: Caller, run_id: str, part: Judged = None, rows: Annotated[int, Query(ge=1, le=100_000)] = 1000
) -> Residuals:
    """Predicted against actual, for a numeric target."""
    model = app.runs.open(caller.owner, run_id).model
    return residuals(model, part or model.task.judged_on, rows)


@router.get("/importance")
async def get_importance(
    app: App,
    caller: Caller,
    wait: WhileConnected,
    run_id: str,
    part: Judged = None,
    repeats: Annotated[int, Query(ge=1, le=50)] = REPEATS,
    rows: Annotated[int, Query(ge=1, le=200_000, description="The most rows to shuffle.")] = USUAL_ROWS,
) -> Importances:
    """Impurity importance, from the training rows, and permutation importance, from `part`."""
    model = await wait(lambda _: app.runs.open(caller.owner, run_id).model)
    return await wait(lambda job: importances(model, part or model.task.judged_on, job, repeats, rows))


@router.get("/rows")
def get_rows(app: App, caller: Caller, run_id: str, query: Annotated[RowQuery, Query()]) -> Rows:
    """A page of the rows at a node, or in a cell of the confusion matrix."""
    return rows_at(app.runs.open(caller.owner, run_id).model, query)


@router.get("/regions")
def get_regions(
    app: App, caller: Caller, run_id: str, x: str | None = None, y: str | None = None, part: Part = "train"
) -> Regions:
    """The tree's answers over two attributes; by default the first two that it uses. `y` may be the target."""
    model = app.runs.open(caller.owner, run_id).model
    found, label = regions.regions(model, x, y, part), model.task.target.label
    known = np.logical_or(model.task.regression, found.point_target >= 0)
    targets = [label(value) if is_known else None for value, is_known in zip(found.point_target, known, strict=True)]
    return Regions(
        x=Axis.of(found.x),
        y=Axis.of(found.y),
        predictions=[[label(value) for value in row] for row in found.grid.prediction.tolist()],
        settled=found.grid.settled.tolist(),
        others=found.others,
        points=list(zip(found.point_x.tolist(), found.point_y.tolist(), targets, strict=True)),
    )

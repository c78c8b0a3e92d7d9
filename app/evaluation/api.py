"""Routes that look at the model on view. None uses the test rows unless `part` asks for them."""

import math
from typing import Annotated, TypeVar

import numpy as np
from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from app.errors import Refusal
from app.evaluation.segments import SegmentTable
from app.runs.rows import RowQuery, Rows, rows_at, whole_or_member
from app.runs.view import AtStep, OpenRun, PathTree, UsingWhich, ViewedModel, model_on_view
from app.web import WhileConnected
from engine import (
    USUAL_REPEATS,
    USUAL_ROWS,
    Confusion,
    Floats,
    Importances,
    Job,
    Model,
    Part,
    Residuals,
    Task,
    confusion,
    cutoffs,
    importances,
    listed,
    quoted,
    regions,
    residuals,
)
from engine import Axis as RegionAxis

router = APIRouter(prefix="/runs/{run_id}", tags=["Evaluation"])

Reply = TypeVar("Reply", bound=BaseModel)
Judged = Annotated[Part | None, Query(description="By default the validation rows, or else the training rows.")]
OneMember = Annotated[int | None, Query(description="One tree of an ensemble, from 0, in place of the whole.")]
Positive = Annotated[str | None, Query(description="A class, against all the others. By default, the run's own.")]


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


class RocPoint(BaseModel):
    cutoff: float | None = Field(description="Rows are called positive from it up. Null at the first point: none are.")
    tpr: float | None = Field(description="Recall. As any rate here, it is null if it would divide by no rows.")
    fpr: float | None
    precision: float | None
    lift: float | None
    share: float = Field(description="Of all rows, those called positive.")


class CalibrationBin(BaseModel):
    predicted: float = Field(description="The rows' mean probability.")
    actual: float = Field(description="Their share of positives.")
    n: float


class RocCurve(BaseModel):
    part: Part
    positive: str
    auc: float | None = Field(description="Of all the points, however few are sent.")
    total: int = Field(description="Points: one for each distinct probability, and the first.")
    points: list[RocPoint]
    calibration: list[CalibrationBin] = Field(description="Each tenth of the probabilities that has rows.")


class SegmentFigures(BaseModel):
    n: float
    share: float = Field(description="Of all the rows.")
    rate: float | None = Field(description="The share of the class, or the mean target. Null without rows.")
    lift: float | None = Field(description="The rate over that of all rows, if that is above 0.")


class Segment(SegmentFigures):
    """Its own figures are of the training rows."""

    leaf: int
    rule: str = Field(examples=["Outlook is Sunny and Humidity is High"])
    prediction: str | float
    validation: SegmentFigures | None


class SegmentList(BaseModel):
    positive: str | None = Field(description="If null, a rate is of the leaf's predicted class, or is a mean.")
    total: int
    segments: list[Segment]


@router.get("/confusion")
def get_confusion(
    model: JudgedModel,
    part: Judged = None,
    classes: Annotated[int, Query(ge=1, le=1000, description="The most classes that the matrix names.")] = 50,
) -> Confusion:
    """With precision, recall and balanced accuracy. `/rows` lists the rows of a cell."""
    return confusion(model, part or model.task.judged_on, classes)


@router.get("/roc")
async def get_roc(
    model: JudgedModel,
    wait: WhileConnected,
    part: Judged = None,
    positive: Positive = None,
    points: Annotated[int, Query(ge=2, le=20_000, description="The most to send, evenly along the curve.")] = 2000,
) -> RocCurve:
    """The ROC, precision-recall, gains, lift and calibration curves. Tied probabilities make one point."""
    task, judged = model.task, part or model.task.judged_on
    if task.regression:
        what = "This tree predicts residuals, so it" if task.residuals_of else "A numeric target"
        raise Refusal(f"{what} has no ROC curve. Ask for predicted against actual values.")
    if (label := _class_named(task, positive)) is None:
        raise Refusal(f"A ROC curve is of one class against the rest. Give positive: {listed(task.classes, 12)}.")

    def traced(job: Job) -> RocCurve:
        with job.turn(task.cells):
            found = cutoffs(model, judged, label)
        calls = found.calls(places := found.spread(points))
        rates = calls.recall, calls.false_positive_rate, calls.precision, calls.lift, calls.share
        return RocCurve(
            part=judged,
            positive=task.classes[label],
            auc=_finite(found.roc.auc),
            total=len(found.roc.cutoff),
            points=_each(RocPoint, found.roc.cutoff[places], *rates),
            calibration=_each(CalibrationBin, *found.calibration),
        )

    return await wait(traced)


@router.get("/segments")
async def get_segments(
    model: ViewedModel,
    wait: WhileConnected,
    member: Annotated[int | None, Query(description="One tree of an ensemble, from 0; by default the newest.")] = None,
    positive: Positive = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=0, le=10_000)] = 1000,
) -> SegmentList:
    """Each leaf's rule, size, rate and lift, with the highest training rate first."""

    def listing(job: Job) -> SegmentList:
        with job.turn(model.task.cells):
            table = SegmentTable(model, member, _class_named(model.task, positive))
        shown = table.order()[offset : offset + limit]
        parts = {part: _each(SegmentFigures, *(each[shown] for each in its)) for part, its in table.parts.items()}
        found = [
            Segment(
                leaf=table.leaves.item(place),
                rule=rule,
                prediction=table.tree.task.target.label(table.columns["predicts"][place]),
                validation=parts["validation"][at] if "validation" in parts else None,
                **dict(parts["train"][at]),
            )
            for at, (place, rule) in enumerate(zip(shown.tolist(), table.rules(shown, job), strict=True))
        ]
        name = None if table.label is None else model.task.classes[table.label]
        return SegmentList(positive=name, total=len(table.leaves), segments=found)

    return await wait(listing)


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


def _class_named(task: Task, name: str | None) -> int | None:
    if name is None:
        return task.positive
    if task.regression:
        raise Refusal("A numeric target has no classes. Leave positive out.")
    if name not in task.classes:
        raise Refusal(f"There is no class {quoted(name)}. The classes are {listed(task.classes, 12)}.")
    return task.classes.index(name)


def _each(schema: type[Reply], *columns: Floats) -> list[Reply]:
    """One for each element, from a column for each field."""
    lines = np.column_stack(columns).tolist()
    return [schema(**dict(zip(schema.model_fields, map(_finite, line), strict=True))) for line in lines]


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None

"""Routes that grow other trees beside a run's. They change nothing, never use the test rows, and stop on a hang-up."""

from collections.abc import Sequence

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.runs.services import App, Services
from app.runs.settings import RunSettings
from app.web import Caller, WhileConnected
from engine import (
    MOST_VARIANTS,
    ComparedModels,
    CrossValidation,
    CurvePlan,
    Decision,
    FoldPlan,
    Forest,
    ForestPlan,
    Input,
    Instability,
    InstabilityPlan,
    Job,
    LearningCurve,
    Metric,
    Model,
    NodeEntry,
    Variant,
    compared,
    cross_validation,
    forest,
    instability,
    learning_curve,
    nodes_of,
)

router = APIRouter(prefix="/runs/{run_id}", tags=["Studies"])

FOLDS, CURVE, SAMPLES, FOREST = FoldPlan(), CurvePlan(), InstabilityPlan(), ForestPlan()


class CompareRequest(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"variants": [{}, {"algorithm": "c45"}]}]})

    variants: list[Variant] = Field(min_length=2, max_length=MOST_VARIANTS)
    step: int | None = Field(None, ge=0, description="Show each after so many decisions; by default, finished.")
    trees: bool = Field(False, description="Include each tree's nodes.")


class Compared(BaseModel):
    settings: RunSettings
    edited: bool = Field(description="Whether it repeats edits made by hand in the run's tree.")
    step: int
    last_step: int
    nodes: int
    leaves: int
    train: Metric | None
    validation: Metric | None
    decision: Decision | None = Field(description="Its latest. Null at step 0.")
    tree: list[NodeEntry] | None


class Difference(BaseModel):
    pruning: bool = Field(description="They grow the same tree, and prune it differently.")
    steps: list[int] = Field(description="At which each variant decides there.")
    decisions: list[Decision]


class Comparison(BaseModel):
    variants: list[Compared]
    first_difference: Difference | None = Field(description="Null if all divide the training rows alike.")
    notes: list[str]


def comparison(app: Services, model: Model, variants: Sequence[Input], job: Job) -> ComparedModels:
    dataset = RunSettings.of(model.task.settings).dataset
    return compared(model, variants, job, lambda key, make: app.cache.fetch((dataset, key), make))


@router.post("/cross-validation")
async def cross_validate(
    app: App, caller: Caller, wait: WhileConnected, run_id: str, body: FoldPlan = FOLDS
) -> CrossValidation:
    """Stratified k-fold cross-validation, over the training and validation rows together."""
    return await wait(lambda job: cross_validation(app.runs.open(caller.owner, run_id).model, body, job))


@router.post("/learning-curve")
async def trace_learning_curve(
    app: App, caller: Caller, wait: WhileConnected, run_id: str, body: CurvePlan = CURVE
) -> LearningCurve:
    """The cross-validated score of the settings and edits by hand, against the number of training rows."""
    return await wait(lambda job: learning_curve(app.runs.open(caller.owner, run_id).model, body, job))


@router.post("/bootstrap")
async def bootstrap_trees(
    app: App, caller: Caller, wait: WhileConnected, run_id: str, body: InstabilityPlan = SAMPLES
) -> Instability:
    """How the tree varies over bootstrap samples of the training rows."""
    return await wait(lambda job: instability(app.runs.open(caller.owner, run_id).model, body, job))


@router.post("/forest")
async def grow_forest(app: App, caller: Caller, wait: WhileConnected, run_id: str, body: ForestPlan = FOREST) -> Forest:
    """A random forest of unpruned trees, grown by the run's rules, beside the run's own tree. It keeps no tree."""
    return await wait(lambda job: forest(app.runs.open(caller.owner, run_id).model, body, job))


@router.post("/compare")
async def compare(app: App, caller: Caller, wait: WhileConnected, run_id: str, body: CompareRequest) -> Comparison:
    """Grow several variants on this run's split. `{}` is the run's own settings and edits by hand."""

    def work(job: Job) -> Comparison:
        found = comparison(app, app.runs.open(caller.owner, run_id).model, body.variants, job)
        variants = [
            Compared(
                settings=RunSettings.of(model.task.settings),
                edited=bool(edits),
                step=model.step,
                last_step=finished.step,
                nodes=model.nodes,
                leaves=model.leaves,
                train=model.metric("train"),
                validation=model.metric("validation"),
                decision=model.decision(model.step) if model.step else None,
                tree=nodes_of(model)["nodes"] if body.trees else None,
            )
            for model, finished, edits in zip(found.at(body.step), found.finished, found.edits, strict=True)
        ]
        if (first := found.difference) is None:
            return Comparison(variants=variants, first_difference=None, notes=found.notes)
        decisions = [model.decision(step) for model, step in zip(found.finished, first.steps, strict=True)]
        difference = Difference(pruning=first.pruning, steps=first.steps, decisions=decisions)
        return Comparison(variants=variants, first_difference=difference, notes=found.notes)

    return await wait(work)

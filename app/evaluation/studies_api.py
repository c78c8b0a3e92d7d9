"""Routes that grow other trees beside a run's. They change nothing, never use the test rows, and stop on a hang-up."""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.errors import Forbidden, NotFound, Refusal
from app.runs.service import Run
from app.runs.services import App, Services
from app.runs.settings import Id, RunSettings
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


class TreeChoice(Variant):
    """Changes to the run's settings, which keep its edits by hand, or else a `run`.

    With an `algorithm` or `convention`, it starts from that one's defaults and has no edits.
    """

    model_config = ConfigDict(title="Variant")

    run: Id | None = Field(None, description="The id of this run or of one of the caller's: its tree, as it stands.")


class CompareRequest(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"variants": [{}, {"algorithm": "c45"}]}]})

    variants: list[TreeChoice] = Field(min_length=2, max_length=MOST_VARIANTS)
    step: int | None = Field(None, ge=0, description="Show each after so many decisions; by default, finished.")
    trees: bool = Field(False, description="Include each tree's nodes.")


class Compared(BaseModel):
    settings: RunSettings
    edited: bool = Field(description="Whether it has edits made by hand: the run's, or another run's own.")
    step: int
    last_step: int
    nodes: int
    leaves: int
    train: Metric | None
    validation: Metric | None
    optimistic: bool = Field(description="Whether the run's validation rows had a part in making it.")
    decision: Decision | None = Field(description="Its latest. Null at step 0.")
    tree: list[NodeEntry] | None


class Difference(BaseModel):
    pruning: bool = Field(description="They grow the same tree, and prune it differently.")
    steps: list[int] = Field(description="At which each variant decides there.")
    decisions: list[Decision]


class Comparison(BaseModel):
    variants: list[Compared]
    first_difference: Difference | None = Field(
        description="Null if all divide the training rows alike, or if they are not `matched`."
    )
    matched: bool = Field(description="Whether all have the same attributes, so that nodes can be compared.")
    best: int | None = Field(description="By the run's metric, from 0. Null after a tie, or without fair rows.")
    notes: list[str]


def runs_chosen(app: Services, caller: str | None, run: Run, choices: Sequence[TreeChoice]) -> dict[int, Run]:
    """By place among the choices. Each is this very run or the caller's own, so nobody else's can show in a result."""
    found = {}
    for number, choice in enumerate(choices):
        if choice.run is None:
            continue
        if choice.model_fields_set != {"run"}:
            raise Refusal(f"Tree {number + 1}: a run is taken as it stands. Give it no settings.")
        try:
            is_this = choice.run == run.row.id
            found[number] = run if is_this else app.runs.open(caller, choice.run, "change")
        except (NotFound, Forbidden):
            raise NotFound(f"Tree {number + 1}: there is no such run of yours. Fork one that is shared.") from None
    return found


def comparison(
    app: Services, model: Model, choices: Sequence[TreeChoice], job: Job, runs: Mapping[int, Run] | None = None
) -> ComparedModels:
    variants: list[Input | Model] = [
        runs[at].model if runs and at in runs else Variant(**choice.model_dump(exclude_unset=True, exclude={"run"}))
        for at, choice in enumerate(choices)
    ]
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
    """Grow several variants on this run's split, or take other runs' trees. `{}` is its own settings and edits."""

    def work(job: Job) -> Comparison:
        run = app.runs.open(caller.owner, run_id)
        others = runs_chosen(app, caller.owner, run, body.variants)
        found = comparison(app, run.model, body.variants, job, others)
        variants = [
            Compared(
                settings=RunSettings.of(model.task.settings),
                edited=model.is_edited if number in others else bool(found.edits[number]),
                step=model.step,
                last_step=found.finished[number].step,
                nodes=model.nodes,
                leaves=model.leaves,
                train=found.metric(number, model, "train"),
                validation=found.metric(number, model, "validation"),
                optimistic=found.is_optimistic(number, model),
                decision=model.decision(model.step) if model.step else None,
                tree=nodes_of(model)["nodes"] if body.trees else None,
            )
            for number, model in enumerate(found.at(body.step))
        ]
        difference = None
        if first := found.difference:
            decisions = [model.decision(step) for model, step in zip(found.finished, first.steps, strict=True)]
            difference = Difference(pruning=first.pruning, steps=first.steps, decisions=decisions)
        return Comparison(
            variants=variants, first_difference=difference, matched=found.is_matched, best=found.best, notes=found.notes
        )

    return await wait(work)

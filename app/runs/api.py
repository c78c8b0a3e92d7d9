"""Routes for whole runs."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, ConfigDict, Field

from app.errors import Refusal
from app.runs import service as runs
from app.runs.schemas import UNREVISED, Revised, Run, WhichMember, step_of_run
from app.runs.services import App
from app.runs.settings import RunSettings
from app.runs.view import ViewedModel
from app.web import Caller, WhileConnected
from app.web.chunked import chunked_json
from app.web.jobs import current_job
from engine import (
    NO_LIMIT,
    Cell,
    Decision,
    Ensemble,
    Input,
    Job,
    Model,
    Nodes,
    Prediction,
    Pruner,
    Using,
    each_node,
    encoded_batches,
    predictions_of,
)

router = APIRouter(prefix="/runs", tags=["Runs"])

MOST_STEPS = 100_000
MOST_ROWS = 100_000


class InUnits(Revised):
    unit: Literal["node", "tree"] = Field("node", description="What `count` counts: decisions, or completed trees.")

    def advanced(self, model: Model, count: int, job: Job, node: int | None = None) -> Model:
        if self.unit == "node":
            return model.stepped(count, job, node)
        if node is not None:
            raise Refusal("A step by tree decides all the nodes. Leave out node, or step by node.")
        return model.completed(count, job)

    def decisions(self, change: runs.Change) -> Iterator[Decision]:
        """By tree, just the one that completed each."""
        model, steps = change.after.model, change.steps
        if self.unit == "node":
            return map(model.decision, steps)
        ends = [member.last_step for member in model.members] if isinstance(model, Ensemble) else [model.step]
        return map(model.decision, filter(steps.__contains__, ends))


class StepRequest(InUnits):
    model_config = ConfigDict(json_schema_extra={"examples": [{"count": 1}]})

    count: int = Field(1, ge=1, le=MOST_STEPS)
    node: int | None = Field(None, description="The undecided node to grow; by default the next in the run's order.")


class StreamRequest(InUnits):
    count: int | None = Field(None, ge=1, description="By default, until the run is done.")


ONE_STEP, TO_THE_END = StepRequest(), StreamRequest()


class Stepped(BaseModel):
    steps: list[Decision] = Field(description="None once the run is done.")
    run: Run


def _stepped(change: runs.Change, units: InUnits = ONE_STEP) -> Response:
    return chunked_json(steps=units.decisions(change), run=Run.of(change.after))


class RewindRequest(Revised):
    model_config = ConfigDict(json_schema_extra={"examples": [{"step": 0}]})

    step: int | None = None
    member: int | None = Field(
        None, description="In place of a step: the end of this member, which is then the newest."
    )

    def rewound(self, model: Model) -> Model:
        if self.step is not None and self.member is None:
            return model.at(self.step)
        if self.step is not None or self.member is None:
            raise Refusal("Give either the step or the member to go back to.")
        return model.at(step_of_run(model, self.member, model.member(self.member).step))


class PruneRequest(Pruner, Revised):
    model_config = ConfigDict(json_schema_extra={"examples": [{"method": "pessimistic"}]})

    @property
    def pruners(self) -> tuple[Pruner]:
        return (Pruner(**self.model_dump(include=set(Pruner.model_fields))),)


class PruneStepRequest(PruneRequest):
    count: int = Field(1, ge=1, le=MOST_STEPS)


class PredictRequest(Input):
    rows: list[dict[str, Cell]] = Field(max_length=MOST_ROWS, examples=[[{"Outlook": "Sunny", "Humidity": None}]])
    using: Using | None = Field(None, description="By default the rules if they are pruned, and otherwise the tree.")


class Predictions(BaseModel):
    predictions: list[Prediction]


@router.post("", status_code=201)
def create_run(app: App, caller: Caller, settings: RunSettings) -> Run:
    """Start a run, with an undecided root."""
    return Run.of(app.runs.create(caller.ensure(), settings), caller.new_key)


@router.get("/{run_id}")
def get_run(app: App, caller: Caller, run_id: str) -> Run:
    return Run.of(app.runs.watch(caller.owner, run_id))


@router.delete("/{run_id}", status_code=204)
def delete_run(app: App, caller: Caller, run_id: str, revision: int | None = None) -> None:
    app.runs.delete(caller.owner, run_id, revision)


@router.post("/{run_id}/step", response_model=Stepped)
async def step(app: App, caller: Caller, wait: WhileConnected, run_id: str, body: StepRequest = ONE_STEP) -> Response:
    """Make the next decisions, of growth and then of the settings' pruning, as one undo step."""

    def work(job: Job) -> Response:
        change = app.runs.change(
            caller.owner, run_id, body.revision, lambda model: body.advanced(model, body.count, job, body.node)
        )
        return _stepped(change, body)

    return await wait(work)


def _decisions(app: App, caller: Caller, run_id: str, body: StreamRequest = TO_THE_END) -> Iterable[Decision]:
    def take(revision: int | None = None) -> list[Decision]:
        change = app.runs.change(caller.owner, run_id, revision, lambda model: body.advanced(model, 1, current_job()))
        return list(body.decisions(change))

    # The first is taken before the stream starts, so that a refusal still gets its status.
    return islice(
        chain(take(body.revision), chain.from_iterable(iter(take, []))), min(body.count or NO_LIMIT, NO_LIMIT)
    )


@router.post("/{run_id}/step/stream")
def stream_steps(decisions: Annotated[Iterable[Decision], Depends(_decisions)]) -> Iterator[Decision]:
    """One decision a line, each stored as an undo step of its own before it is sent. Hang up to stop."""
    yield from decisions


@router.post("/{run_id}/finish")
async def finish(app: App, caller: Caller, wait: WhileConnected, run_id: str, body: Revised = UNREVISED) -> Run:
    """Grow and prune as the settings say, as one undo step. Hanging up stops it, and changes nothing."""

    def work(job: Job) -> Run:
        change = app.runs.change(caller.owner, run_id, body.revision, lambda model: model.stepped(job=job))
        return Run.of(change.after)

    return await wait(work)


@router.post("/{run_id}/prune")
async def prune(app: App, caller: Caller, wait: WhileConnected, run_id: str, body: PruneRequest) -> Run:
    """Prune to the end by one method, as one undo step."""

    def work(job: Job) -> Run:
        change = app.runs.change(
            caller.owner, run_id, body.revision, lambda model: model.single("Pruning").pruned(body.pruners, job=job)
        )
        return Run.of(change.after)

    return await wait(work)


@router.post("/{run_id}/prune/step", response_model=Stepped)
async def prune_step(app: App, caller: Caller, wait: WhileConnected, run_id: str, body: PruneStepRequest) -> Response:
    """Make one method's next cuts."""

    def work(job: Job) -> Response:
        change = app.runs.change(
            caller.owner,
            run_id,
            body.revision,
            lambda model: model.single("Pruning").pruned(body.pruners, body.count, job),
        )
        return _stepped(change)

    return await wait(work)


@router.post("/{run_id}/undo")
def undo(app: App, caller: Caller, run_id: str, body: Revised = UNREVISED) -> Run:
    return Run.of(app.runs.undo(caller.owner, run_id, body.revision))


@router.post("/{run_id}/redo")
def redo(app: App, caller: Caller, run_id: str, body: Revised = UNREVISED) -> Run:
    return Run.of(app.runs.redo(caller.owner, run_id, body.revision))


@router.post("/{run_id}/rewind")
def rewind(app: App, caller: Caller, run_id: str, body: RewindRequest) -> Run:
    """Go back to any earlier step, even one within a finish. This too can be undone."""
    return Run.of(app.runs.change(caller.owner, run_id, body.revision, body.rewound).after)


@router.get("/{run_id}/tree", response_model=Nodes)
async def get_tree(app: App, caller: Caller, wait: WhileConnected, run_id: str, member: WhichMember = None) -> Response:
    """Flat: the root first, and parents before their children."""
    return await wait(
        lambda _: chunked_json(nodes=each_node(app.runs.open(caller.owner, run_id, "outline").model.member(member)))
    )


@router.post("/{run_id}/predict", response_model=Predictions)
def predict(model: ViewedModel, body: PredictRequest) -> Response:
    """`path` lists the nodes from the root to where the row ended or was shared out. `notes` name any fallback."""
    model = model.using(body.using)
    batches = (predictions_of(model, values) for values in encoded_batches(model, body.rows))
    return chunked_json(predictions=chain.from_iterable(batches))

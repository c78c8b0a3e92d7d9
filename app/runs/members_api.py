"""Routes for an ensemble's members."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.errors import Refusal
from app.runs.rows import table_of
from app.runs.schemas import UNREVISED, BaggedMetrics, Metrics, Revised, Run
from app.runs.services import App
from app.web import Caller, WhileConnected
from app.web.chunked import chunked_json
from app.web.jobs import giving_way
from engine import PARTS, AdaBoost, Ensemble, Job, Member, Model, member_sample

router = APIRouter(prefix="/runs/{run_id}", tags=["Ensembles"])

MOST_ROWS = 10_000

Offset = Annotated[int, Query(ge=0, le=10**9)]


class MemberEntry(BaseModel):
    index: int
    round: int | None = Field(description="In boosting, from 1.")
    label: str | None = Field(description="The class whose log odds it adds to, in gradient boosting.")
    joined: bool = Field(description="Whether it is complete.")
    first_step: int
    last_step: int
    weight: float | None = Field(description="What its answer is multiplied by: 1, alpha or the learning rate.")
    error: float | None = Field(description="AdaBoost's weighted error.")
    leaves: int
    metrics: BaggedMetrics | Metrics | None = Field(description="Of the ensemble's complete rounds, up to this member.")

    @classmethod
    def of(cls, ensemble: Ensemble, member: Member) -> "MemberEntry":
        method, classes, number = ensemble.method, ensemble.task.classes, member.number
        return cls(
            index=number,
            round=number // ensemble.per_round + 1 if method.is_boosting else None,
            label=classes[method.column_of(number)] if method.on_residuals and classes else None,
            joined=member.has_joined,
            first_step=member.first_step,
            last_step=member.last_step,
            weight=member.weight if member.has_joined else None,
            error=member.error if member.has_joined and isinstance(method, AdaBoost) else None,
            leaves=member.leaves,
            metrics=_metrics_after(ensemble, (number + 1) // ensemble.per_round) if member.has_joined else None,
        )


class Members(BaseModel):
    total: int = Field(description="On all pages.")
    best_round: int | None = Field(description="The one that POST /keep ends at.")
    members: list[MemberEntry]


class MemberRow(BaseModel):
    """What is known only once the member has joined is null until then."""

    number: int = Field(description="As in GET /rows.")
    actual: str | float
    drawn: int | float = Field(union_mode="left_to_right", description="How often it is in the member's sample.")
    prediction: str | float | None = Field(None, description="The member's own: in gradient boosting, a leaf's value.")
    weight_before: float | None = Field(None, description="In AdaBoost.")
    weight_after: float | None = None
    score_before: float | None = Field(None, description="In gradient boosting: the prediction, or the log odds.")
    probability: float | None = Field(None, description="Of the member's class, before its round.")
    residual: float | None = None
    score_after: float | None = None


class MemberRows(BaseModel):
    total: int
    rows: list[MemberRow]


@router.get("/members", response_model=Members)
async def list_members(
    app: App,
    caller: Caller,
    wait: WhileConnected,
    run_id: str,
    offset: Offset = 0,
    limit: Annotated[int | None, Query(ge=0, description="By default, all.")] = None,
) -> Response:
    def work(job: Job) -> Response:
        ensemble = _ensemble(app.runs.open(caller.owner, run_id).model)
        members = ensemble.members[offset:][:limit]
        with job.turn(len(ensemble.task.parts["train"]), len(members)):  # an interval may take each row's error again
            entries = [MemberEntry.of(ensemble, member) for member in giving_way(members)]
        return chunked_json(total=len(ensemble.members), best_round=ensemble.best_round or None, members=iter(entries))

    return await wait(work)


@router.get("/members/{member}/rows")
async def get_member_rows(
    app: App,
    caller: Caller,
    wait: WhileConnected,
    run_id: str,
    member: int,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=MOST_ROWS)] = 1000,
) -> MemberRows:
    """The arithmetic before and after one member, for each training row."""
    page = slice(offset, offset + limit)
    return await wait(lambda _: _rows(_ensemble(app.runs.open(caller.owner, run_id).model), member, page))


@router.post("/keep")
async def keep_best_round(
    app: App, caller: Caller, wait: WhileConnected, run_id: str, body: Revised = UNREVISED
) -> Run:
    """End the ensemble at its best round: on the validation rows, or else out of bag, or else on the training rows."""
    return await wait(
        lambda _: Run.of(app.runs.change(caller.owner, run_id, body.revision, lambda it: _ensemble(it).kept()).after)
    )


def _ensemble(model: Model) -> Ensemble:
    if not isinstance(model, Ensemble):
        raise Refusal("This run is a single tree, so it has no members or rounds. Start one with an ensemble.")
    return model


def _metrics_after(ensemble: Ensemble, rounds: int) -> Metrics:
    metrics = {part: ensemble.metric_after(rounds, part) for part in PARTS}
    if ensemble.method.is_boosting:
        return Metrics(**metrics)
    return BaggedMetrics(**metrics, out_of_bag=ensemble.metric_after(rounds, "out_of_bag"))


def _rows(ensemble: Ensemble, number: int, page: slice) -> MemberRows:
    tree, task, sample = ensemble.member(number), ensemble.task, member_sample(ensemble, number)
    member, train, before = ensemble.members[number], task.parts["train"], ensemble.sums_before(number)
    scores = before.scores[:, ensemble.method.column_of(number)] if before and ensemble.method.on_residuals else None
    columns = {
        "number": table_of(task, "train").shown_numbers[task.rows["train"]],
        "actual": train.target,
        "drawn": sample.counts,
        "weight_before": sample.weights,
        "score_before": scores,
        "probability": sample.predicted if task.classes else None,
        "residual": sample.residuals,
    }
    if member.has_joined:
        columns["prediction"] = answers = tree.predicted("train")
        columns["weight_after"] = None if sample.weights is None else member_sample(ensemble, number, True).weights
        columns["score_after"] = None if scores is None else scores + member.weight * answers
    cells = {name: values[page].tolist() for name, values in columns.items() if values is not None}
    for name, target in (("actual", task.target), ("prediction", tree.task.target)):
        if name in cells:
            cells[name] = list(map(target.label, cells[name]))
    rows = [MemberRow(**dict(zip(cells, row, strict=True))) for row in zip(*cells.values(), strict=True)]
    return MemberRows(total=len(train), rows=rows)

"""Routes for single nodes."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict

from app.runs.schemas import UNREVISED, Metrics, Revised, Run
from app.runs.services import App
from app.web import Caller
from engine import Candidate, Decision, Override

router = APIRouter(prefix="/runs/{run_id}/nodes/{node}", tags=["Nodes"])


class SplitRequest(Override, Revised):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"attribute": "Outlook", "groups": [["Sunny", "Rain"], ["Overcast"]]}]}
    )


class Preview(BaseModel):
    nodes: int
    leaves: int
    metrics: Metrics


@router.get("")
def get_node(app: App, caller: Caller, run_id: str, node: int) -> Decision:
    """The working at a node."""
    model = app.runs.open(caller.owner, run_id).model.member()
    return model.decision_at(node)


@router.post("/prune")
def prune_node(app: App, caller: Caller, run_id: str, node: int, body: Revised = UNREVISED) -> Run:
    """Make an inner node a leaf. It stays one until it is restored."""
    return Run.of(
        app.runs.change(
            caller.owner, run_id, body.revision, lambda model: model.edited(lambda tree: tree.pruned_at(node))
        ).after
    )


@router.post("/restore")
def restore_node(app: App, caller: Caller, run_id: str, node: int, body: Revised = UNREVISED) -> Run:
    return Run.of(
        app.runs.change(
            caller.owner, run_id, body.revision, lambda model: model.edited(lambda tree: tree.restored_at(node))
        ).after
    )


@router.get("/preview")
def preview_node(app: App, caller: Caller, run_id: str, node: int) -> Preview:
    """What pruning this node would give or, if it is pruned, restoring it."""
    model = app.runs.open(caller.owner, run_id).model.member().toggled_at(node)
    return Preview(nodes=model.nodes, leaves=model.leaves, metrics=Metrics.of(model))


@router.post("/split")
def split_node(app: App, caller: Caller, run_id: str, node: int, body: SplitRequest) -> Run:
    """Split any node your own way. What was under it is replaced by undecided children."""
    return Run.of(
        app.runs.change(
            caller.owner, run_id, body.revision, lambda model: model.edited(lambda tree: tree.split_at(node, body))
        ).after
    )


@router.post("/try")
def try_split(app: App, caller: Caller, run_id: str, node: int, body: Override) -> Candidate:
    """Score a split without making it."""
    return app.runs.open(caller.owner, run_id).model.member().try_split(node, body)

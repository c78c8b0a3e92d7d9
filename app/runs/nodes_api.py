"""Routes for single nodes."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict

from app.runs.schemas import UNREVISED, Metrics, Revised, Run, WhichMember, step_of_run
from app.runs.services import App
from app.runs.view import OpenRun
from app.web import Caller
from engine import Candidate, Decision, Ensemble, Override, TreeModel

router = APIRouter(prefix="/runs/{run_id}/nodes/{node}", tags=["Nodes"])


class SplitRequest(Override, Revised):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"attribute": "Outlook", "groups": [["Sunny", "Rain"], ["Overcast"]]}]}
    )


class Preview(BaseModel):
    nodes: int
    leaves: int
    metrics: Metrics


Edit = Callable[[Revised, Callable[[TreeModel], TreeModel]], Run]


def _editor(app: App, caller: Caller, run_id: str, member: WhichMember = None) -> Edit:
    return lambda body, edit: Run.of(
        app.runs.change(caller.owner, run_id, body.revision, lambda model: model.edited(edit, member)).after
    )


Editor = Annotated[Edit, Depends(_editor)]


@router.get("")
def get_node(run: OpenRun, node: int, member: WhichMember = None) -> Decision:
    """The working at a node."""
    model = run.model
    decision = model.member(member).decision_at(node)
    if not isinstance(model, Ensemble):
        return decision
    step = decision.step and step_of_run(model, member, decision.step)
    return decision.model_copy(update={"step": step, "member": model.newest.number if member is None else member})


@router.post("/prune")
def prune_node(edit: Editor, node: int, body: Revised = UNREVISED) -> Run:
    """Make an inner node a leaf. It stays one until it is restored."""
    return edit(body, lambda tree: tree.pruned_at(node))


@router.post("/restore")
def restore_node(edit: Editor, node: int, body: Revised = UNREVISED) -> Run:
    return edit(body, lambda tree: tree.restored_at(node))


@router.get("/preview")
def preview_node(run: OpenRun, node: int, member: WhichMember = None) -> Preview:
    """What pruning this node of a single tree would give or, if it is pruned, restoring it."""
    model = run.model.single("A preview").member(member).toggled_at(node)
    return Preview(nodes=model.nodes, leaves=model.leaves, metrics=Metrics.of(model))


@router.post("/split")
def split_node(edit: Editor, node: int, body: SplitRequest) -> Run:
    """Split any node your own way. What was under it is replaced by undecided children, unless `keep_subtree`."""
    return edit(body, lambda tree: tree.split_at(node, body))


@router.post("/try")
def try_split(run: OpenRun, node: int, body: Override, member: WhichMember = None) -> Candidate:
    """Score a split without making it."""
    return run.model.member(member).try_split(node, body)

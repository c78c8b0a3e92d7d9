"""Routes of the Decision view: a split by hand, the labels of the threshold chart, and the finer step."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from app.errors import Refusal
from app.explanations.pane import STAGE, Pane
from app.runs.query import ViewQuery
from app.runs.replies import changed, undone_or_redone, workbench_update
from app.runs.service import Run
from app.runs.view import OpenView, RequestedView, View, ViewRequest
from app.web.progress import with_progress
from engine import Action, Override, Reason, TreeModel

router = APIRouter(prefix="/runs/{run_id}")


@router.post("/nodes/{node}/split")
async def split_here(
    requested: RequestedView,
    node: int,
    use: Annotated[int | None, Form()] = None,
    afresh: Annotated[bool, Form()] = False,
) -> Response:
    """By the best split of the attribute numbered `use`, or else as the query describes.

    Moving the node's own thresholds keeps its subtree, unless that is to grow `afresh`.
    """

    def edit(model: TreeModel) -> TreeModel:
        model.check_node(node)
        if use is None:
            run = requested.app.runs.open(requested.owner, requested.run_id)
            override = Pane(
                requested.view(run, ViewQuery.of({**requested.query.values, "node": str(node), "step": ""}))
            ).override
        else:
            attributes = model.task.attributes
            override = Override(attribute=attributes[use].name) if 0 <= use < len(attributes) else None
        if override is None:
            raise Refusal("No split was given. Choose an attribute, a threshold or groups.")
        return model.split_at(node, override.model_copy(update={"keep_subtree": False}) if afresh else override)

    return await changed(requested, lambda model, job: model.edited(edit, requested.query.member), method=None)


@router.get("/thresholds")
def threshold_stops(view: OpenView) -> Response:
    """The threshold and its gain at each point of the chart, for someone who is about to drag the cut."""
    pane = Pane(view)
    return JSONResponse(pane.thresholds.stop_labels() if pane.has_candidates and pane.thresholds else [])


# Finer steps. Each of these gives None if the press is a plain one.


async def finer_step(requested: ViewRequest, by: int) -> Response | None:
    """Step shows the next stage. Back retraces what Step showed."""
    is_on = requested.query.get("fine") and not requested.query.method
    if by > 0:
        return await _moved(requested, by) if is_on else None
    if requested.query.number(STAGE) and (reply := await _moved(requested, by)):
        return reply
    return await _shown(requested, _undone) if is_on else None


async def finer_redo(requested: ViewRequest) -> Response | None:
    """Redo retraces Back. The query holds a stage only if that went by stages: 0 between two nodes."""
    if requested.query.number(STAGE) is None:
        return None
    return await _moved(requested, +1) or await _shown(requested, _redone)


async def _moved(requested: ViewRequest, by: int) -> Response | None:
    view = await run_in_threadpool(_staged, requested, by)
    return await _shown(requested, lambda _: view) if view else None


async def _shown(requested: ViewRequest, act: Callable[[ViewRequest], View]) -> Response:
    return await with_progress(
        requested.request, lambda job: workbench_update(requested, replace(act(requested), job=job))
    )


def _staged(requested: ViewRequest, by: int) -> View | None:
    """Another stage of the next node, if it has one."""
    view = requested.open()
    if not view.can_change or (node := view.model.member().next_node) is None:
        return None
    there = _at(requested, view.run, node, view.query.number(STAGE) if view.can_edit and view.node == node else 0)
    stages = len(Pane(there).stages)
    stage = min(there.query.number(STAGE) or 0, stages) + by
    return _at(requested, view.run, node if stage else None, stage) if 0 <= stage <= stages else None


def _undone(requested: ViewRequest) -> View:
    """At the last stage of the node, if what was undone is one step of growth."""
    change = undone_or_redone(requested, back=True)
    if (run := change.after) is (before := change.before):
        return requested.open()
    tree = before.model.member()
    step = tree.step_at(tree.step)
    was_grown = step.action in (Action.SPLIT, Action.LEAF) and step.reason != Reason.BY_HAND
    if not (was_grown and run.model.step == before.model.step - 1 and run.model.member().next_node == step.node):
        return _at(requested, run)
    stages = len(Pane(_at(requested, run, step.node)).stages)
    return _at(requested, run, step.node if stages else None, stages)


def _redone(requested: ViewRequest) -> View:
    change = undone_or_redone(requested, back=False)
    return requested.open() if change.after is change.before else _at(requested, change.after, stage=0)


def _at(requested: ViewRequest, run: Run, node: int | None = None, stage: int | None = None) -> View:
    return requested.view(run, requested.query.but(node=node, step=None, member=None, node_stage=stage))

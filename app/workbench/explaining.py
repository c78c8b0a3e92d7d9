"""Routes of the decision pane: a split by hand, and the finer step."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.concurrency import run_in_threadpool

from app.errors import Refusal
from app.explanations.pane import STAGE, Pane
from app.runs.query import ViewQuery
from app.runs.replies import changed, workbench_update
from app.runs.view import RequestedView, View, ViewRequest
from app.web.progress import with_progress
from engine import Job, Model, Override

router = APIRouter(prefix="/runs/{run_id}")


@router.post("/nodes/{node}/split")
async def split_here(requested: RequestedView, node: int, use: Annotated[int | None, Form()] = None) -> Response:
    """By the best split of the attribute numbered `use`, or else as the query describes."""

    def edit(model: Model, job: Job) -> Model:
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
        return model.split_at(node, override)

    return await changed(requested, edit, method=None)


async def finer_step(requested: ViewRequest, by: int) -> Response | None:
    """The next or the previous stage of a finer step. None if the press is to change the tree."""
    if not (requested.query.get("fine") and not requested.query.method if by > 0 else requested.query.number(STAGE)):
        return None
    view = await run_in_threadpool(_staged, requested, by)
    return await with_progress(requested.request, lambda job: workbench_update(requested, view)) if view else None


def _staged(requested: ViewRequest, by: int) -> View | None:
    view = requested.open()
    model = view.model
    if not view.can_change or not model.is_growing:
        return None
    node = model.next_node
    stage = by + ((view.query.number(STAGE) or 0) if view.node == node else 0)
    there = requested.view(view.run, view.query.but(node=node, node_stage=stage if stage > 0 else None))
    return there if by < 0 or stage <= len(Pane(there).stages) else None

"""Routes of the decision pane: a split by hand, the finer step, and the worked solution."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.concurrency import run_in_threadpool

from app.classroom.service import next_node
from app.errors import Refusal
from app.explanations.pane import STAGE, Pane, places_in
from app.explanations.prose import Prose
from app.explanations.solution import solution
from app.exports import FORMATS, worked
from app.runs.query import ViewQuery
from app.runs.replies import changed, workbench_reply
from app.runs.view import View, Visit, Visiting
from app.web.downloads import download
from app.web.progress import watched
from app.web.rendering import page
from engine.growth.overrides import Override, overridden
from engine.jobs import Job
from engine.model import Model

router = APIRouter(prefix="/runs/{run_id}")

WRITERS = {"markdown": worked.markdown, "latex": worked.latex}


@router.post("/nodes/{node}/split")
async def split_here(visit: Visiting, node: int, use: Annotated[int | None, Form()] = None) -> Response:
    """By the best split of the attribute numbered `use`, or else as the place describes."""

    def edit(model: Model, job: Job) -> Model:
        model.check_node(node)
        if use is None:
            run = visit.app.runs.open(visit.owner, visit.run_id)
            override = Pane(
                visit.view(run, ViewQuery.of({**visit.query.values, "node": str(node), "step": ""}))
            ).override
        else:
            attributes = model.task.attributes
            override = Override(attribute=attributes[use].name) if 0 <= use < len(attributes) else None
        if override is None:
            raise Refusal("No split was given. Choose an attribute, a threshold or groups.")
        return overridden(model, node, override)

    return await changed(visit, edit, method=None)


@router.get("/solution")
async def worked_solution(visit: Visiting) -> Response:
    def show(job: Job) -> Response:
        view, places = visit.open(job), places_in(visit.query)
        name = view.run.row.name
        with job.turn(view.task.cells):
            if (kind := visit.query.get("format")) in WRITERS:
                file = FORMATS[kind]
                return download(WRITERS[kind](view.model, name, job, places), name, file.suffix, file.media_type)
            blocks = solution(view.model, name, places, job)
        return page(visit.request, "explanations/solution.html", view=view, blocks=blocks, prose=Prose(places, False))

    return await watched(visit.request, show)


async def finer_step(visit: Visit, by: int) -> Response | None:
    """The next or the previous stage of a finer step. None if the press is to change the tree."""
    if not (visit.query.get("fine") and not visit.query.method if by > 0 else visit.query.number(STAGE)):
        return None
    view = await run_in_threadpool(_staged, visit, by)
    return await watched(visit.request, lambda job: workbench_reply(view)) if view else None


def _staged(visit: Visit, by: int) -> View | None:
    view = visit.open()
    model = view.model
    if not view.can_change or not model.is_growing:
        return None
    node = next_node(model)
    stage = by + ((view.query.number(STAGE) or 0) if view.node == node else 0)
    there = visit.view(view.run, view.query.but(node=node, node_stage=stage if stage > 0 else None))
    return there if by < 0 or stage <= len(Pane(there).stages) else None

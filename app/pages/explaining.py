"""Routes of the decision pane: a split by hand, the finer step, and the worked solution."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.concurrency import run_in_threadpool

from app.errors import Refusal
from app.exports import FORMATS, worked
from app.pages.bench import Bench, Visit, Visiting
from app.pages.decision import STAGE, Pane, places_in
from app.pages.place import Place
from app.pages.prose import Prose
from app.pages.rendering import page
from app.pages.replies import changed, workbench_reply
from app.pages.watching import watched
from app.services.classroom import next_node
from app.services.jobs import Job
from app.services.model import Model
from app.services.overrides import Override, overridden
from app.web.downloads import download
from app.wording.solution import solution

router = APIRouter(prefix="/runs/{run_id}")

WRITERS = {"markdown": worked.markdown, "latex": worked.latex}


@router.post("/nodes/{node}/split")
async def split_here(visit: Visiting, node: int, use: Annotated[int | None, Form()] = None) -> Response:
    """By the best split of the attribute numbered `use`, or else as the place describes."""

    def edit(model: Model, job: Job) -> Model:
        model.check_node(node)
        if use is None:
            run = visit.app.runs.open(visit.owner, visit.run_id)
            override = Pane(visit.bench(run, Place.of({**visit.place.values, "node": str(node), "step": ""}))).override
        else:
            attributes = model.study.attributes
            override = Override(attribute=attributes[use].name) if 0 <= use < len(attributes) else None
        if override is None:
            raise Refusal("No split was given. Choose an attribute, a threshold or groups.")
        return overridden(model, node, override)

    return await changed(visit, edit, method=None)


@router.get("/solution")
async def worked_solution(visit: Visiting) -> Response:
    def show(job: Job) -> Response:
        bench, places = visit.open(job), places_in(visit.place)
        name = bench.run.row.name
        with job.turn(bench.study.training.data.values.size):
            if (kind := visit.place.get("format")) in WRITERS:
                file = FORMATS[kind]
                return download(WRITERS[kind](bench.model, name, job, places), name, file.suffix, file.media_type)
            blocks = solution(bench.model, name, places, job)
        return page(visit.request, "decision/solution.html", bench=bench, blocks=blocks, prose=Prose(places, False))

    return await watched(visit.request, show)


async def finer_step(visit: Visit, by: int) -> Response | None:
    """The next or the previous stage of a finer step. None if the press is to change the tree."""
    if not (visit.place.get("fine") and not visit.place.method if by > 0 else visit.place.number(STAGE)):
        return None
    bench = await run_in_threadpool(_staged, visit, by)
    return await watched(visit.request, lambda job: workbench_reply(bench)) if bench else None


def _staged(visit: Visit, by: int) -> Bench | None:
    bench = visit.open()
    model = bench.model
    if not bench.can_change or not model.is_growing:
        return None
    node = next_node(model)
    stage = by + ((bench.place.number(STAGE) or 0) if bench.node == node else 0)
    there = visit.bench(bench.run, bench.place.but(node=node, node_stage=stage if stage > 0 else None))
    return there if by < 0 or stage <= len(Pane(there).stages) else None

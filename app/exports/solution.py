"""The worked solution, as a page or as a file."""

from fastapi import APIRouter, Response

from app.explanations.pane import places_in
from app.explanations.prose import Prose
from app.explanations.solution import solution
from app.exports import FORMATS, worked
from app.runs.view import RequestedView, UsingWhich
from app.web.downloads import download
from app.web.jobs import SMALL_CELLS
from app.web.progress import with_progress
from app.web.rendering import page
from engine import Job

router = APIRouter(prefix="/runs/{run_id}")

WRITERS = {"markdown": worked.markdown, "latex": worked.latex}


@router.get("/solution")
async def worked_solution(requested: RequestedView, using: UsingWhich = None) -> Response:
    def show(job: Job) -> Response:
        view, places = requested.open(job), places_in(requested.query)
        name, model = view.run.row.name, view.model.using(using)
        with job.turn(max(view.task.cells, SMALL_CELLS)):
            if (kind := requested.query.get("format")) in WRITERS:
                file = FORMATS[kind]
                return download(WRITERS[kind](model, name, job, places), name, file.suffix, file.media_type)
            blocks = solution(model, name, places, job)
        return page(
            requested.request, "explanations/solution.html", view=view, blocks=blocks, prose=Prose(places, False)
        )

    return await with_progress(requested.request, show)

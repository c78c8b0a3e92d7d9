"""The page of studies, which grow trees beside the run's. Form fields start with `_`, to stay out of the place."""

from collections.abc import Callable
from dataclasses import dataclass

from fastapi import APIRouter, Response

from app.errors import NotFound, Refusal, status_of
from app.evaluation import compare_page as comparing
from app.evaluation import resampling
from app.runs.view import View, Visiting
from app.web.progress import watched
from app.web.rendering import is_htmx, page
from engine.jobs import Job

router = APIRouter(prefix="/runs/{run_id}")

UNASKED_CELLS = 200_000  # on more data, a study waits for its button


@dataclass(frozen=True)
class Sheet:
    label: str
    form: Callable[[View], object]  # what evaluation/studies/KEY.html fills its form from
    result: Callable[[View], object]


SHEETS = {
    "compare": Sheet("Compare", comparing.form, comparing.content),
    "cross-validation": Sheet("Cross-validation", resampling.fold_plan, resampling.folds_view),
    "learning-curve": Sheet("Learning curve", resampling.curve_plan, resampling.curve_view),
    "bootstrap": Sheet("Instability", resampling.bootstrap_plan, resampling.bootstrap_view),
    "forest": Sheet("Forest", resampling.forest_plan, resampling.forest_view),
}


@router.get("/studies/{key}")
async def study_page(visit: Visiting, key: str) -> Response:
    """The page comes at once, and fetches its result: only then can it show progress, and stop."""
    if (sheet := SHEETS.get(key)) is None:
        raise NotFound(f"There is no such study. Choose {', '.join(SHEETS)}.")
    request = visit.request

    def show(job: Job) -> Response:
        view, data, refusal = visit.open(job), None, None
        if is_htmx(request) or "_now" in request.query_params:
            try:
                data = sheet.result(view)
            except Refusal as error:
                refusal = error
        return page(
            request,
            f"evaluation/studies/{key}.html",
            status_of(refusal) if refusal else 200,
            view=view,
            key=key,
            sheets=SHEETS,
            form=None if is_htmx(request) else sheet.form(view),
            data=data,
            refusal=refusal,
            unasked=view.task.cells <= UNASKED_CELLS,
        )

    return await watched(request, show)

"""The pages of studies, which grow trees beside the run's. Form fields start with `_`, to stay out of the ViewQuery."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import APIRouter, Response

from app.errors import NotFound, Refusal, status_of
from app.evaluation import compare_page
from app.evaluation.study_charts import asked, bootstrap_sketches, curve_chart, folds_chart, forest_chart
from app.runs.view import RequestedView, View
from app.web.progress import with_progress
from app.web.rendering import is_htmx, page
from engine import CurvePlan, FoldPlan, ForestPlan, InstabilityPlan, Job, cross_validation

router = APIRouter(prefix="/runs/{run_id}")

UNASKED_CELLS = 200_000  # on more data, a study waits for its button


@dataclass(frozen=True)
class Study:
    label: str
    form: Callable[[View], Any]  # what evaluation/studies/KEY.html fills its form from
    result: Callable[[View, Any], object]  # of that form


STUDIES = {
    "compare": Study("Compare", compare_page.form, compare_page.content),
    "cross-validation": Study("Cross-validation", partial(asked, kind=FoldPlan), folds_chart),
    "learning-curve": Study("Learning curve", partial(asked, kind=CurvePlan), curve_chart),
    "bootstrap": Study("Instability", partial(asked, kind=InstabilityPlan), bootstrap_sketches),
    "forest": Study("Forest", partial(asked, kind=ForestPlan), forest_chart),
}


@router.get("/studies/{key}")
async def study_page(requested: RequestedView, key: str) -> Response:
    """The page comes at once, and fetches its result: only then can it show progress, and stop."""
    if (study := STUDIES.get(key)) is None:
        raise NotFound(f"There is no such study. Choose {', '.join(STUDIES)}.")
    request = requested.request

    def show(job: Job) -> Response:
        view, data, refusal = requested.open(job), None, None
        if is_htmx(request) or "_now" in request.query_params:
            try:
                data = study.result(view, study.form(view))
            except Refusal as error:
                refusal = error
        return page(
            request,
            f"evaluation/studies/{key}.html",
            status_of(refusal) if refusal else 200,
            view=view,
            key=key,
            studies=STUDIES,
            form=None if is_htmx(request) else study.form(view),
            data=data,
            refusal=refusal,
            unasked=view.task.cells <= UNASKED_CELLS,
        )

    return await with_progress(request, show)


@router.get("/fair-score")
async def fair_score(requested: RequestedView) -> Response:
    """In place of a validation score that flatters the model."""

    def show(job: Job) -> Response:
        view, plan = requested.open(job), FoldPlan(whole_procedure=True)
        found = view.model.remembered(plan, lambda: cross_validation(view.model, plan, job))
        return page(requested.request, "evaluation/fair_score.html", view=view, found=found)

    return await with_progress(requested.request, show)

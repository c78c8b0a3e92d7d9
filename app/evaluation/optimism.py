"""Saying when the validation score flatters the tree, and offering one that does not."""

from fastapi import APIRouter, Response

from app.runs.view import Visiting
from app.web.progress import watched
from app.web.rendering import page
from engine.evaluation.resampling import FoldPlan, cross_validation
from engine.jobs import Job

router = APIRouter(prefix="/runs/{run_id}")


@router.get("/fair-score")
async def fair_score(visit: Visiting) -> Response:
    def show(job: Job) -> Response:
        view, plan = visit.open(job), FoldPlan(whole_procedure=True)
        found = view.model.remembered(plan, lambda: cross_validation(view.model, plan, job))
        return page(visit.request, "evaluation/fair_score.html", view=view, found=found)

    return await watched(visit.request, show)

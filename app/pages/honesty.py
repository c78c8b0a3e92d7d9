"""Saying when the validation score flatters the tree, and offering one that does not."""

from fastapi import APIRouter, Response

from app.pages.bench import Visiting
from app.pages.rendering import page
from app.pages.watching import watched
from app.services.jobs import Job
from app.services.resampling import FoldPlan, cross_validation

router = APIRouter(prefix="/runs/{run_id}")


@router.get("/fair-score")
async def fair_score(visit: Visiting) -> Response:
    def show(job: Job) -> Response:
        bench, plan = visit.open(job), FoldPlan(whole_procedure=True)
        found = bench.model.remembered(plan, lambda: cross_validation(bench.model, plan, job))
        return page(visit.request, "evaluation/fair_score.html", bench=bench, found=found)

    return await watched(visit.request, show)

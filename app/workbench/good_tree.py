"""From a data set to a good tree at once, with the algorithm chosen too."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.runs.service import Run
from app.runs.services import App, Services
from app.runs.settings import RunSettings
from app.runs.view import View
from app.web import Caller, path_for
from app.web.progress import with_progress
from app.web.rendering import redirect
from engine import ALGORITHM_NAMES, LIFTED, Algorithm, Job, MetricName, Task, good_tree

router = APIRouter(prefix="/data/{dataset_id}")

STUDY = "algorithms"  # the choice is kept as a study's result is


class AlgorithmTried(BaseModel):
    algorithm: Algorithm
    leaves: int = Field(description="Of the tree that Auto chooses for it.")
    score: float = Field(description="By `metric`, cross-validated inside the training rows.")
    auc: float | None = Field(description="If it decided among trees that accuracy could not tell apart.")

    @property
    def name(self) -> str:
        return ALGORITHM_NAMES[self.algorithm]


class Search(BaseModel):
    metric: MetricName
    tried: list[AlgorithmTried] = Field(description="None if there are too few rows to cross-validate.")


def find(app: Services, owner: str, asked: RunSettings, job: Job) -> tuple[Run, Search]:
    """Nothing is stored until the tree is found, so Stop leaves no run behind."""

    def task_of(settings: dict[str, Any]) -> Task:
        return app.runs.planted(owner, RunSettings.checked(settings)).task

    given = asked.model_dump(exclude_unset=True)
    given = {name: value for name, value in given.items() if value is not None or name in LIFTED}
    model, metric, tried = good_tree(given, task_of, job)
    search = Search(metric=metric, tried=[AlgorithmTried(**each._asdict()) for each in tried])
    run = app.runs.add(owner, app.datasets.get(owner, asked.dataset).name, model)
    app.store.results.set_study(run.row, STUDY, search.model_dump_json().encode())
    return run, search


def search_of(view: View) -> Search | None:
    """If the run's algorithm was chosen among several."""
    if view.task.settings.pruning != "auto":
        return None
    kept = view.app.store.results.latest_study(view.run.row.id, [STUDY])
    return search if kept and len((search := Search.model_validate_json(kept[1])).tried) > 1 else None


@router.post("/auto")
async def start_good_tree(request: Request, app: App, caller: Caller, dataset_id: str) -> Response:
    owner = caller.ensure()  # its cookie goes with the first line of progress

    def work(job: Job) -> Response:
        run, _ = find(app, owner, RunSettings.checked({"dataset": dataset_id}), job)
        return redirect(request, path_for(request, "workbench", run_id=run.row.id) + "?node=0&tab=auto")

    return await with_progress(request, work)

"""The route that starts a run with a good tree."""

from fastapi import APIRouter

from app.runs.schemas import Run
from app.runs.services import App
from app.runs.settings import RunSettings
from app.web import Caller, WhileConnected
from app.workbench.good_tree import Search, find
from engine import Job

router = APIRouter(prefix="/runs", tags=["Pruning"])


class GoodTree(Search):
    run: Run


@router.post("/auto", status_code=201)
async def find_good_run(app: App, caller: Caller, wait: WhileConnected, settings: RunSettings) -> GoodTree:
    """Start a run with a good, small tree. Cross-validation chooses its algorithm, unless given, and its pruning."""

    def work(job: Job) -> GoodTree:
        run, search = find(app, caller.ensure(), settings, job)
        return GoodTree(**dict(search), run=Run.of(run, caller.new_key))

    return await wait(work)

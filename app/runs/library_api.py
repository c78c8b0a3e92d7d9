"""Routes that list and rename the caller's runs."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel

from app.datasets.api import Renaming
from app.runs.services import App
from app.storage import RunRow
from app.web import Caller

router = APIRouter(prefix="/runs", tags=["Runs"])


class RunSummary(BaseModel):
    id: str
    name: str
    dataset: str
    ensemble: str | None
    algorithm: str
    target: str
    shared: bool
    updated: datetime

    @classmethod
    def of(cls, row: RunRow) -> "RunSummary":
        settings = {name: row.settings.get(name) for name in ("ensemble", "algorithm", "target")}
        return cls(id=row.id, name=row.name, dataset=row.dataset, shared=row.shared, updated=row.updated, **settings)


class RunList(BaseModel):
    runs: list[RunSummary]


@router.get("")
def list_runs(app: App, caller: Caller) -> RunList:
    """The caller's own, most recently changed first."""
    return RunList(runs=[RunSummary.of(row) for row in app.library.runs(caller.owner)])


@router.patch("/{run_id}")
def rename_run(app: App, caller: Caller, run_id: str, body: Renaming) -> RunSummary:
    return RunSummary.of(app.library.rename_run(caller.owner, run_id, body.name))

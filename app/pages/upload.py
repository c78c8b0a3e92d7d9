"""Uploading a table, and choosing what to predict."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from app.errors import Refusal
from app.pages.rendering import page, redirect
from app.services.settings import Algorithm, Settings
from app.web import Caller
from app.web.links import path_for
from app.web.services import App
from app.wording.choices import CHOICES

router = APIRouter(prefix="/data")


@router.post("")
def upload_table(request: Request, app: App, caller: Caller, file: UploadFile) -> Response:
    described = app.datasets.add(caller.ensure(), file.file.read(), file.filename or "")
    return redirect(request, path_for(request, "choose_target", dataset_id=described.id))


@router.get("/{dataset_id}")
def choose_target(request: Request, app: App, caller: Caller, dataset_id: str) -> Response:
    described = app.datasets.get(caller.owner, dataset_id)
    return page(request, "upload.html", data=described, algorithms=CHOICES["algorithm"])


@router.post("/{dataset_id}/runs")
def start_run(
    request: Request,
    app: App,
    caller: Caller,
    dataset_id: str,
    target: Annotated[int, Form(ge=0)],  # by position, since a form does not carry every name unchanged
    algorithm: Annotated[Algorithm, Form()] = "cart",
) -> Response:
    columns = app.datasets.get(caller.owner, dataset_id).about.columns
    if target >= len(columns):
        raise Refusal("The table has no such column. Choose the target again.")
    run = app.runs.create(
        caller.ensure(), Settings(dataset=dataset_id, target=columns[target].name, algorithm=algorithm)
    )
    return redirect(request, path_for(request, "workbench", run_id=run.row.id))

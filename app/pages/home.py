"""The home page: start a bundled example, or upload a table."""

from fastapi import APIRouter, Request, Response

from app.errors import NotFound
from app.examples import EXAMPLES
from app.pages.rendering import page, redirect
from app.services.settings import Settings
from app.web import Caller
from app.web.links import path_for
from app.web.services import App

router = APIRouter()


@router.get("/")
def home(request: Request) -> Response:
    return page(request, "home.html", examples=EXAMPLES.values())


@router.post("/examples/{example}")
def start_example(request: Request, app: App, caller: Caller, example: str) -> Response:
    if example not in EXAMPLES:
        raise NotFound("There is no such example. Choose one on the home page.")
    run = app.runs.create(caller.ensure(), Settings(dataset=example, **EXAMPLES[example].settings))
    return redirect(request, path_for(request, "workbench", run_id=run.row.id))

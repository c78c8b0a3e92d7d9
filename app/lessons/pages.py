"""Lessons on the page: a card in the workbench, whose Back and Next set the workbench to a stage."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.errors import NotFound
from app.lessons.staging import Staged, staged
from app.runs.query import ViewQuery
from app.runs.replies import workbench_reply
from app.runs.services import App
from app.runs.view import View
from app.web import Caller
from app.web.rendering import is_htmx, redirect

router = APIRouter()

KEPT = ("places", "fine", "present")  # the viewer's own preferences outlast a stage


@router.post("/lessons/{lesson}/{number}")
def open_stage(
    request: Request, app: App, caller: Caller, lesson: str, number: int, shown: Annotated[str, Form()] = ""
) -> Response:
    """`shown` is the run on the screen. If the stage uses it too, the tree glides; another run gets a fresh page."""
    stage = staged(lesson, number)
    query = ViewQuery.of({name: request.query_params.get(name, "") for name in KEPT} | stage.query)
    view = View(request, app, stage.enter(app, caller.ensure()), query, is_owner=True)
    return workbench_reply(view) if is_htmx(request) and shown == view.run.row.id else redirect(request, view.link())


def stage_shown(view: View) -> Staged | None:
    """None unless the run is the viewer's own, and on the stage's table."""
    try:
        stage = staged(view.query.get("lesson"), view.query.number("stage") or 1)
    except NotFound:
        return None
    is_on_its_table = stage.lesson.runs[stage.stage.run].dataset == view.run.row.dataset
    return stage if view.is_owner and is_on_its_table else None

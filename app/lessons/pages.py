"""Lessons on the page: a card in the workbench, whose Back and Next set the workbench to a stage."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.lessons.staging import Staged, stage_for, staged
from app.runs.leading import went_on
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
    view = View(request, app, stage.enter(app, caller.ensure()), _query(request, stage), is_owner=True)
    went_on(shown, view)
    return workbench_reply(view) if is_htmx(request) and shown == view.run.row.id else redirect(request, view.link())


@dataclass(frozen=True)
class Card:
    """The text is of the stage that the run was last set to, whatever an old link or another tab asks for."""

    shown: Staged
    asked: Staged | None  # the address's, if that is another
    is_changed: bool  # by the student
    may_go_unasked: bool  # to the stage asked for, as that takes nothing from the student or a class
    own_link: str  # the address of the stage shown


def stage_shown(view: View) -> Card | None:
    """None unless a lesson made the run for the viewer."""
    run = view.run
    shown = stage_for(run.row)
    if not (shown and view.is_owner and shown.lesson.id == view.query.get("lesson")):
        return None
    asked, is_changed = stage_for(run.row, view.query.number("stage")), not shown.is_model(run.model)
    is_free = not (is_changed or run.can_redo or run.row.shared)
    return Card(
        shown, None if asked is shown else asked, is_changed, is_free, _query(view.request, shown).on(view.path)
    )


def _query(request: Request, stage: Staged) -> ViewQuery:
    return ViewQuery.of({name: request.query_params.get(name, "") for name in KEPT} | stage.query)

"""Lessons on the page: a card in the workbench, whose Back and Next set the workbench to a stage."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.errors import NotFound
from app.lessons.staging import Staged, staged
from app.pages.bench import Bench
from app.pages.place import Place
from app.pages.rendering import is_htmx, redirect
from app.pages.replies import workbench_reply
from app.web import App, Caller

router = APIRouter()

KEPT = ("places", "present")  # the viewer's own preferences outlast a stage


@router.post("/lessons/{lesson}/{number}")
def open_stage(
    request: Request, app: App, caller: Caller, lesson: str, number: int, shown: Annotated[str, Form()] = ""
) -> Response:
    """`shown` is the run on the screen. If the stage uses it too, the tree glides; another run gets a fresh page."""
    stage = staged(lesson, number)
    place = Place.of({name: request.query_params.get(name, "") for name in KEPT} | stage.place)
    bench = Bench(request, app, stage.enter(app, caller.ensure()), place, is_owner=True)
    return workbench_reply(bench) if is_htmx(request) and shown == bench.run.row.id else redirect(request, bench.link())


def stage_shown(bench: Bench) -> Staged | None:
    """None unless the run is the viewer's own, and on the stage's table."""
    try:
        stage = staged(bench.place.get("lesson"), bench.place.number("stage") or 1)
    except NotFound:
        return None
    return stage if bench.is_owner and stage.model.study.settings.dataset == bench.run.row.dataset else None

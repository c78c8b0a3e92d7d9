"""The lecturer's routes: the clicker, and asking the room."""

import json
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, Response

from app.classroom.events import event, event_stream
from app.classroom.lecture import Lecture
from app.classroom.service import Classroom, Poll
from app.runs.live import Feed
from app.runs.replies import workbench_reply
from app.runs.view import RequestedView, View, ViewRequest
from app.web.progress import with_progress
from app.web.rendering import render

router = APIRouter(prefix="/runs/{run_id}")


@router.post("/present/next")
async def present_next(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.forward)


@router.post("/present/back")
async def present_back(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.back)


@router.post("/question")
async def ask_room(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.ask)


@router.post("/question/reveal")
async def reveal_to_room(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.reveal)


@router.post("/question/apply")
async def apply_room_choice(requested: RequestedView, attribute: Annotated[int | None, Form()] = None) -> Response:
    return await _press(requested, lambda lecture: lecture.apply(attribute))


@router.post("/question/dismiss")
async def stop_asking(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.dismiss)


@router.get("/question/events")
def tally_events(requested: RequestedView) -> Response:
    app, owner, run_id = requested.app, requested.owner, requested.run_id
    app.runs.row(owner, run_id, to_change=True)

    def make() -> bytes:
        run = app.runs.open(owner, run_id)
        poll = Classroom(app).poll(owner, run) if run.row.question else None
        html = poll and render(requested.request, "classroom/tally.html", poll=poll, can_apply=True)
        return event("tally", json.dumps({"state": f"{run.row.revision}.{run.row.state_version}", "html": html}))

    return event_stream(app.live, Feed(run_id, "tally", True, make))


def poll_of(view: View) -> Poll:
    """The open question, as the lecturer sees it."""
    return Classroom(view.app).poll(view.run.row.owner, view.run)


async def _press(requested: ViewRequest, act: Callable[[Lecture], View]) -> Response:
    return await with_progress(requested.request, lambda job: workbench_reply(act(Lecture(requested, job))))

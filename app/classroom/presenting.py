"""The lecturer's routes: the clicker, taking the class along, and asking the room."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Form, Response

from app.classroom.events import event, event_stream
from app.classroom.lecture import Lecture
from app.classroom.service import Classroom, Poll
from app.runs import join_codes, leading
from app.runs.live import Feed
from app.runs.replies import workbench_reply
from app.runs.view import RequestedView, View, ViewRequest
from app.storage import RunRow
from app.storage.schema import now
from app.web.progress import with_progress
from app.web.rendering import redirect, render
from engine import Job

router = APIRouter(prefix="/runs/{run_id}")


@router.post("/present/next")
async def present_next(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.forward)


@router.post("/present/back")
async def present_back(requested: RequestedView) -> Response:
    return await _press(requested, Lecture.back)


@router.post("/present/exit")
async def exit_present(requested: RequestedView) -> Response:
    def work(job: Job) -> Response:
        return workbench_reply(leading.projected(_owned(requested, present=None)))

    return await with_progress(requested.request, work)


@router.post("/present/renew", status_code=204)
def renew_projector(requested: RequestedView) -> None:
    row = requested.app.runs.row(requested.owner, requested.run_id, to_change=True)
    if not row.is_left:
        requested.app.store.classes.renew(row, leading.PRESENTING_SECONDS)


@router.post("/class")
def bring_class_here(requested: RequestedView, code: Annotated[str, Form()] = "") -> Response:
    view = _owned(requested)
    Classroom(view.app).bring(view, code)
    return redirect(view.request, view.link())


@router.post("/class/follow")
def follow_tab(
    requested: RequestedView, code: Annotated[str, Form()] = "", was_presenting: Annotated[bool, Form()] = False
) -> bool:
    """The lecturer's browser says that they have gone on to this run, which only presenting shares. Did the class?"""
    view = _owned(requested)
    return leading.followed(view, join_codes.parsed(code), view.is_presenting, was_presenting) is not view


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


class Whereabouts(NamedTuple):
    here: str | None  # the code of a class that is at the run on view
    code: str | None  # of one that can be brought
    place: RunRow | None  # where that is


def whereabouts(view: View) -> Whereabouts:
    """A run's own class comes first. Otherwise the owner's latest, unless the run has one and that is not waiting."""
    row, classes = view.run.row, view.app.store.classes
    own = leading.led_class(row)
    if own and (place := classes.place(own)) and place.id != row.id:
        return Whereabouts(None, own, place)
    other = classes.latest(row.owner, now() - timedelta(seconds=leading.LECTURE_SECONDS), besides=row.codes)
    place = classes.place(other) if other else None
    if place and (not own or place.is_left):
        return Whereabouts(own, other, place)
    return Whereabouts(own, None, None)


def _owned(requested: ViewRequest, **changes: object) -> View:
    run = requested.app.runs.open(requested.owner, requested.run_id, "change")
    return requested.view(run, requested.query.but(**changes))


async def _press(requested: ViewRequest, act: Callable[[Lecture], View]) -> Response:
    return await with_progress(requested.request, lambda job: workbench_reply(act(Lecture(requested, job))))

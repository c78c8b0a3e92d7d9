"""Forks on the page: taking one, handing it in, and the lecturer's view of those handed in."""

import json
from dataclasses import dataclass
from typing import Annotated, NamedTuple
from urllib.parse import parse_qsl

from fastapi import APIRouter, Form, Response

from app.classroom.events import event, event_stream
from app.classroom.hand_ins import LONGEST_NAME, HandIn, HandIns, Snapshot
from app.classroom.service import Classroom
from app.drawing.sketch import Sketch, sketch
from app.errors import Conflict, Forbidden, status_of
from app.explanations.scores import made_up_notes
from app.runs.join_codes import class_for
from app.runs.leading import led_class
from app.runs.live import Feed
from app.runs.paging import Page
from app.runs.query import ViewQuery
from app.runs.service import Seen
from app.runs.view import RequestedView, View, ViewRequest
from app.storage.hand_ins import HandInRow
from app.web import Caller, path_for
from app.web.progress import with_progress
from app.web.rendering import is_htmx, page, redirect, to_workbench
from app.web.sizes import Size
from engine import Job, Refusal

router = APIRouter(prefix="/runs/{run_id}")

SKETCH, PAGE_SIZE = Size(350, 150), 12

Number = Annotated[int | None, Form()]


@router.get("/fork")
def fork_dialog(requested: RequestedView) -> Response:
    requested.app.runs.read(requested.owner, requested.run_id, "copy")
    return _fork_form(requested)


@router.post("/fork")
def take_fork(
    requested: RequestedView, caller: Caller, step: Number = None, head: Number = None, seen: Number = None
) -> Response:
    """`head` and `seen` say which tree the form was made for. If that cannot be had, the form comes back with why."""
    runs, run_id = requested.app.runs, requested.run_id
    code = class_for(runs.watch(requested.owner, run_id).row, requested.request)
    try:
        was = None if head is None or seen is None else Seen(head, seen)
        return to_workbench(requested.request, runs.fork(caller.ensure(), run_id, step, code=code, seen=was).row.id)
    except (Forbidden, Conflict) as refusal:
        return _fork_form(requested, refusal)


def _fork_form(requested: ViewRequest, refusal: Refusal | None = None) -> Response:
    view = requested.view(requested.app.runs.watch(requested.owner, requested.run_id), requested.query)
    status = status_of(refusal) if refusal else 200
    return page(requested.request, "classroom/fork.html", status, view=view, refusal=refusal)


# A student's hand-in


@router.get("/hand-in")
def hand_in_dialog(requested: RequestedView) -> Response:
    view = requested.view(requested.app.runs.open(requested.owner, requested.run_id, "change"), requested.query)
    earlier = HandIns(view.app).own(view.run.row)
    return page(view.request, "classroom/hand_in.html", view=view, earlier=earlier, longest=LONGEST_NAME)


@router.post("/hand-in")
async def hand_in_here(requested: RequestedView, name: Annotated[str, Form()] = "") -> Response:
    def work(job: Job) -> Response:
        HandIns(requested.app).hand_in(requested.owner, requested.run_id, name, job)
        return _dialog_again(requested)

    return await with_progress(requested.request, work)


@router.post("/hand-in/withdraw")
def take_back_here(requested: RequestedView) -> Response:
    HandIns(requested.app).take_back(requested.owner, requested.run_id)
    return _dialog_again(requested)


def _dialog_again(requested: ViewRequest) -> Response:
    if is_htmx(requested.request):
        return hand_in_dialog(requested)
    path = path_for(requested.request, "hand_in_dialog", run_id=requested.run_id)
    return redirect(requested.request, requested.query.on(path))


def is_in_class(view: View) -> bool:
    """Whether it is the viewer's fork, from a class that is still going."""
    code = view.run.row.fork_code
    return bool(view.is_owner and code and view.app.store.classes.place(code))


# The lecturer's view


@dataclass(frozen=True)
class Gallery:
    own: Snapshot
    drawn: list[tuple[HandIn, Sketch]]
    page: Page
    best: float | None  # of the fair scores, if there are two
    is_made_up: bool  # the validation rows
    state: str


def applies(view: View) -> bool:
    return view.is_owner and view.run.row.shared


def content(view: View) -> Gallery:
    received, size = HandIns(view.app).received(view.run), view.size("handed-in", SKETCH)
    shown = Page(view.query.number("forks_page") or 1, PAGE_SIZE, len(received))
    fair = [hand_in.snapshot.score.value for hand_in in received if hand_in.is_fair]
    return Gallery(
        own=Snapshot.of(view.model),
        drawn=[(each, sketch(each.snapshot.top, size)) for each in received[shown.start : shown.end]],
        page=shown,
        best=fair[0] if len(fair) > 1 else None,
        is_made_up=bool(made_up_notes(view.task)),
        state=_state([hand_in.row for hand_in in received]),
    )


@router.get("/hand-ins/events")
def hand_in_events(requested: RequestedView) -> Response:
    app = requested.app
    code = led_class(app.runs.row(requested.owner, requested.run_id, to_change=True)) or ""

    def make() -> bytes:
        Classroom(app).place(code)
        return event("forks", json.dumps(_state(app.store.hand_ins.of_class(code))))

    return event_stream(app.live, Feed(code, "forks", True, make, is_class=True))


@router.post("/hand-ins/{hand_in}/project")
async def project_here(requested: RequestedView, hand_in: str) -> Response:
    def work(job: Job) -> Response:
        app, query = requested.app, requested.query
        run = app.runs.open(requested.owner, requested.run_id, "change")
        back = query.get("back") or query.on(run.row.id)
        shown = query.preferences.but(back=back, swap=None, node=0)
        view = requested.view(HandIns(app).copy(run, hand_in, job), shown)
        Classroom(app).bring(view, led_class(run.row))
        return redirect(view.request, view.link())

    return await with_progress(requested.request, work)


class WayBack(NamedTuple):
    name: str
    action: str


def way_back(view: View) -> WayBack | None:
    """From a projected fork. The query's `back` has the run that the lecturer left, and its query."""
    run_id, _, query = view.query.get("back").partition("?")
    code = led_class(view.run.row) if view.is_owner and run_id else None
    for row in view.app.store.classes.runs(code) if code else ():
        if row.id == run_id:
            then = ViewQuery.of(dict(parse_qsl(query)) | {"present": view.query.get("present")})
            return WayBack(row.name, then.on(path_for(view.request, "bring_class_here", run_id=row.id)))
    return None


def _state(rows: list[HandInRow]) -> str:
    """It differs after any hand-in, and any that is taken back."""
    return f"{len(rows)} {max(rows, key=lambda row: row.created).id if rows else ''}"

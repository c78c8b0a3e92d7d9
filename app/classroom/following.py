"""The live view: what a class sees on its phones, and what a course page embeds to follow the run.

Its scene is the same for everyone, so it is rendered once for each change and pushed to all who follow. Only the size
of the tree's frame differs. That is rounded down to one of a few, and the browser enlarges the picture to fill it.
"""

import json
import re
from bisect import bisect
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from markupsafe import Markup

from app.classroom.ballot import node_rows
from app.classroom.events import event, event_stream
from app.classroom.service import Classroom
from app.classroom.sharing import in_class
from app.drawing.strip import strip_of
from app.drawing.tree import draw_tree
from app.explanations.metrics import score_line
from app.explanations.pane import Pane
from app.runs import join_codes
from app.runs.join_codes import class_for
from app.runs.live import Feed
from app.runs.query import ViewQuery
from app.runs.service import Run
from app.runs.services import Services
from app.runs.view import RequestedView, View, ViewRequest
from app.runs.viewers import is_forkable, is_sealed
from app.storage import RunRow
from app.web import Caller, path_for
from app.web.caller import credentials
from app.web.headers import ANY_ORIGIN, embed_headers
from app.web.rendering import is_htmx, page, redirect, render
from app.web.sizes import Size

router = APIRouter(prefix="/runs/{run_id}")

WIDTHS, HEIGHTS = (220, 280, 340, 440, 580, 740, 920, 1150, 1500), (170, 230, 330, 430, 540, 700, 880)
PHONE = Size(340, 330)
STRIP_MARGINS = 12  # as in classroom.css
EXPLORING = re.compile(' data-go href="[^"]*"')  # the pane's links to the workbench, which is closed in Present


@router.get("/live")
def live_page(requested: RequestedView) -> Response:
    """The key comes with the page, so that a first vote whose reply is lost can be repeated."""
    app, request = requested.app, requested.request
    row = app.runs.watch(None, requested.run_id).row
    code = class_for(row, request) or ""
    if not _is_pinned(requested.query):
        requested = replace(requested, run_id=Classroom(app).place(code).id)
    return in_class(_shown(requested, credentials(request).ensure(), code), app, code)


@router.get("/embed/live")
def embedded_live_page(requested: RequestedView) -> Response:
    """It ignores the cookie and changes nothing, so any site may frame it. It stays with its own run."""
    response = _shown(requested, None, None)
    response.headers.update(embed_headers(requested.request, requested.app.config))
    return response


@router.get("/live/events")
def live_events(requested: RequestedView, embedded: bool = False, code: str = "") -> Response:
    """Of the class with this code, wherever it goes. By default, of the run's own."""
    app, run_id, request = requested.app, requested.run_id, anonymous(requested.request)
    code, size = join_codes.parsed(code) or app.runs.watch(None, run_id).row.codes[0], _frame(requested.query)

    def shown() -> Run:
        return app.runs.watch(None, run_id if embedded else Classroom(app).place(code).id)

    def make() -> bytes:
        return event("scene", json.dumps(_latest_scene(request, app, shown(), embedded, size)))

    shown()
    feed = Feed(run_id if embedded else code, ("scene", size), False, make, is_class=not embedded)
    response = event_stream(app.live, feed)
    response.headers.update(ANY_ORIGIN)
    return response


@router.post("/vote")
def vote_here(
    requested: RequestedView, caller: Caller, attribute: Annotated[int, Form()], question: Annotated[str, Form()]
) -> Response:
    Classroom(requested.app).vote(caller.ensure(), requested.run_id, attribute, question)
    if is_htmx(requested.request):
        return Response(status_code=204)
    return redirect(requested.request, path_for(requested.request, "live_page", run_id=requested.run_id))


def viewers_page(requested: ViewRequest) -> Response | None:
    """The live view, for a viewer who asks for the run's page with no query of their own, or while it is closed."""
    if is_htmx(requested.request):
        return None
    row, query = requested.app.runs.watch(requested.owner, requested.run_id).row, requested.query
    if row.owner == requested.owner or (query.values and not is_sealed(row) and not row.is_presented):
        return None
    return live_page(replace(requested, query=ViewQuery()) if query.get("explore") else requested)


def anonymous(request: Request) -> Request:
    """Without the caller's headers or query, for rendering what others will be sent too."""
    kept = {name: request.scope[name] for name in ("type", "method", "app", "root_path")}
    return Request(kept | {"path": "/", "headers": [], "query_string": b""})


def _frame(query: ViewQuery) -> Size:
    """An embed gets no cookies, so following.js tells the size in the query."""
    width, height = query.number("width") or PHONE.width, query.number("height") or PHONE.height
    return Size(WIDTHS[bisect(WIDTHS, width, 1) - 1], HEIGHTS[bisect(HEIGHTS, height, 1) - 1])


def _is_pinned(query: ViewQuery) -> bool:
    return (query.step, query.member) != (None, None)


def _shown(requested: ViewRequest, voter: str | None, code: str | None) -> Response:
    """Even the owner is a viewer here. An embed has no class's code."""
    app, request, size = requested.app, anonymous(requested.request), _frame(requested.query)
    run, embedded = app.runs.watch(None, requested.run_id), code is None
    pinned = _is_pinned(requested.query) and not is_sealed(run.row)
    if pinned:
        run, step = app.runs.open(None, requested.run_id, "outline"), requested.query.step
        step = run.model.step if step is None else min(step, run.model.step)
        query = _projected(run.row).but(step=step, member=requested.query.member, node=None)
        scene = _scene(View(request, app, run, query, False), embedded, size, pinned=True)
    else:
        scene = _latest_scene(request, app, run, embedded, size)
    choice = Classroom(app).choice_of(voter, run.row)
    context = {"scene": scene, "embedded": embedded, "pinned": pinned, "choice": choice, "code": code}
    return page(request, "classroom/live.html", run=run, **context)


def _projected(row: RunRow) -> ViewQuery:
    return ViewQuery(row.projector.query | {"present": "1"}) if row.projector and row.is_presented else ViewQuery()


def _latest_scene(request: Request, app: Services, run: Run, embedded: bool, size: Size) -> Markup:
    row, query = run.row, _projected(run.row)
    if row.question and (is_sealed(row) or (query.step is None and query.node in (None, row.question.node))):
        query = (ViewQuery() if is_sealed(row) else query).but(node=row.question.node, node_reveal=1)
    lasting = bool(row.question), bool(row.projector)
    key = row.dataset, ("scene", row.id, row.revision, row.state_version, lasting, embedded, size)
    view = View(request, app, run, query, False)
    return Markup(app.cache.fetch(key, lambda: _scene(view, embedded, size).encode(), transient=True).decode())


def _scene(view: View, embedded: bool, size: Size, pinned: bool = False) -> Markup:
    """While the room votes there is no decision pane to give anything away: only the ballot, and the node's rows."""
    run, sealed = view.run, is_sealed(view.run.row)
    pane = Pane(view)
    html = render(
        view.request,
        "classroom/scene.html",
        view=view,
        embedded=embedded,
        is_behind=run.row.is_left and not (embedded or pinned),
        can_fork=is_forkable(run.row),
        picture=draw_tree(view.tree, view.node, size),
        strip=view.ensemble and strip_of(view.ensemble, view.member, size.width - STRIP_MARGINS),
        size=size,
        score=score_line(view.model),
        poll=Classroom(view.app).poll(None, run) if run.row.question and not view.revisiting else None,
        where=pane.where,
        rows=node_rows(view) if sealed else None,
        decision=None if sealed else pane,
    )
    return Markup(EXPLORING.sub("", html) if run.row.is_presented else html)

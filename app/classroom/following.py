"""The live view: what a class sees on its phones, and what a course page embeds.

Its scene is the same for everyone, so it is rendered once for each change and pushed to all who follow. Only the size
of the tree's frame differs. That is rounded down to one of a few, and the browser enlarges the picture to fill it.
"""

import json
from bisect import bisect
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from markupsafe import Markup

from app.classroom.ballot import node_rows
from app.classroom.events import event, event_stream
from app.classroom.service import Classroom
from app.drawing.strip import strip_of
from app.drawing.tree import draw_tree
from app.explanations.metrics import METRICS
from app.explanations.pane import Pane
from app.explanations.scores import PART_NAMES, rounds_text, score_text, scored_rows
from app.runs.live import Feed
from app.runs.query import ViewQuery
from app.runs.service import Run
from app.runs.services import Services
from app.runs.view import RequestedView, View, ViewRequest
from app.runs.viewers import is_sealed
from app.web import Caller, path_for
from app.web.headers import content_security_policy
from app.web.rendering import is_htmx, page, redirect, render
from app.web.sizes import Size

router = APIRouter(prefix="/runs/{run_id}")

WIDTHS, HEIGHTS = (220, 280, 340, 440, 580, 740, 920, 1150, 1500), (170, 230, 330, 430, 540, 700, 880)
PHONE = Size(340, 330)
STRIP_MARGINS = 12  # as in classroom.css


@router.get("/live")
def live_page(requested: RequestedView) -> Response:
    return _shown(requested, requested.owner, embedded=False)


@router.get("/embed")
def embedded_page(requested: RequestedView) -> Response:
    """It ignores the cookie and changes nothing, so any site may frame it."""
    response = _shown(requested, None, embedded=True)
    response.headers["content-security-policy"] = content_security_policy(requested.app.config.frame_ancestors)
    return response


@router.get("/live/events")
def live_events(requested: RequestedView, embedded: bool = False) -> Response:
    app, run_id, request = requested.app, requested.run_id, anonymous(requested.request)
    app.runs.watch(None, run_id)
    size = _frame(requested.query)

    def make() -> bytes:
        return event("scene", json.dumps(_latest_scene(request, app, app.runs.watch(None, run_id), embedded, size)))

    return event_stream(app.live, Feed(run_id, ("scene", embedded, size), False, make))


@router.post("/vote")
def vote_here(
    requested: RequestedView, caller: Caller, attribute: Annotated[int, Form()], question: Annotated[str, Form()]
) -> Response:
    Classroom(requested.app).vote(caller.ensure(), requested.run_id, attribute, question)
    if is_htmx(requested.request):
        return Response(status_code=204)
    return redirect(requested.request, path_for(requested.request, "live_page", run_id=requested.run_id))


def viewers_page(requested: ViewRequest) -> Response | None:
    """The live view, for a viewer who asks for the run's page with no query of their own, or during a vote."""
    if is_htmx(requested.request):
        return None
    row = requested.app.runs.watch(requested.owner, requested.run_id).row
    follows = row.owner != requested.owner and (is_sealed(row) or not requested.query.values)
    return live_page(requested) if follows else None


def anonymous(request: Request) -> Request:
    """Without the caller's headers or query, for rendering what others will be sent too."""
    kept = {name: request.scope[name] for name in ("type", "method", "app", "root_path")}
    return Request(kept | {"path": "/", "headers": [], "query_string": b""})


def _frame(query: ViewQuery) -> Size:
    """An embed gets no cookies, so following.js tells the size in the query."""
    width, height = query.number("width") or PHONE.width, query.number("height") or PHONE.height
    return Size(WIDTHS[bisect(WIDTHS, width, 1) - 1], HEIGHTS[bisect(HEIGHTS, height, 1) - 1])


def _shown(requested: ViewRequest, voter: str | None, embedded: bool) -> Response:
    """Even the owner is a viewer here."""
    app, request, size = requested.app, anonymous(requested.request), _frame(requested.query)
    run = app.runs.watch(None, requested.run_id)
    step, member = requested.query.step, requested.query.member
    pinned = (step, member) != (None, None) and not is_sealed(run.row)
    if pinned:
        run = app.runs.open(None, requested.run_id)
        query = ViewQuery().but(step=run.model.step if step is None else min(step, run.model.step), member=member)
        scene = _scene(View(request, app, run, query, False), embedded, size)
    else:
        scene = _latest_scene(request, app, run, embedded, size)
    choice = Classroom(app).choice_of(voter, run.row)
    return page(request, "classroom/live.html", run=run, scene=scene, embedded=embedded, pinned=pinned, choice=choice)


def _latest_scene(request: Request, app: Services, run: Run, embedded: bool, size: Size) -> Markup:
    row = run.row
    query = ViewQuery.of({"node": str(row.question.node), "node_reveal": "1"} if row.question else {})
    key = row.dataset, ("scene", row.id, row.revision, row.state_version, embedded, size)
    view = View(request, app, run, query, False)
    return Markup(app.cache.fetch(key, lambda: _scene(view, embedded, size).encode(), transient=True).decode())


def _scene(view: View, embedded: bool, size: Size) -> Markup:
    """While the room votes there is no decision pane to give anything away: only the ballot, and the node's rows."""
    run, sealed = view.run, is_sealed(view.run.row)
    pane = Pane(view)
    html = render(
        view.request,
        "classroom/scene.html",
        view=view,
        embedded=embedded,
        picture=draw_tree(view.tree, view.node, size),
        strip=view.ensemble and strip_of(view.ensemble, view.member, size.width - STRIP_MARGINS),
        size=size,
        score=_score(view),
        poll=Classroom(view.app).poll(None, run) if run.row.question and not view.revisiting else None,
        where=pane.where,
        rows=node_rows(view) if sealed else None,
        decision=None if sealed else pane,
    )
    return Markup(html)


def _score(view: View) -> str:
    model, task, part, words = view.model, view.task, view.task.judged_on, METRICS[view.task.metric]
    text = f"{PART_NAMES[part]} {words.name} {words.text(model.measure(part))}"
    if task.metric != task.usual_metric:
        text += f" and {task.target.measure} {score_text(task, model.measure(part, task.usual_metric))}"
    if model.kind == "rules":  # while the picture beside it is still of the tree
        text += " of the rules"
    if ensemble := view.ensemble:
        text += f" after {rounds_text(ensemble)}"
        if "out_of_bag" in scored_rows(ensemble) and ensemble.rounds:
            text += f" · out of bag {words.text(ensemble.measure('out_of_bag'))}"
    return f"{text} · optimistic" if model.is_optimistic else text

"""A shared run in a course page, which its reader steps through alone.

Its steps are the run's and then, on a copy, those that the algorithm would take. The page holds those near the one that
it opens at, so nothing that the lecturer does can move it. It is the same for everyone, and asks for no cookie.
"""

from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from app.errors import Forbidden, NotFound, Refusal, status_of
from app.explanations.player import STYLES, Limits, RenderedSteps, rendered_step
from app.explanations.scores import made_up_notes
from app.runs.query import ViewQuery
from app.runs.service import Run
from app.runs.services import Services
from app.runs.view import RequestedView, ViewRequest
from app.runs.viewers import is_sealed
from app.storage import RunRow
from app.storage.cache import Key
from app.web import WhileConnected, path_for
from app.web.headers import ANY_ORIGIN, embed_headers
from app.web.jobs import LARGE_CELLS, SMALL_CELLS, forbid_heavy_work
from app.web.rendering import render
from engine import Ensemble, Job, Model, TreeModel

router = APIRouter(prefix="/runs/{run_id}")

LIMITS = Limits(steps=60, characters=3_000_000, cells=5_000_000)
MOST_AHEAD, CELLS_AHEAD = 1000, 20_000_000  # steps beyond the run's own; the table's cells, counted at each
NOT_SHARED = "This run is not shared. Its owner may have stopped sharing it, or deleted it."
VOTING = "The room is voting on the next split. The steps open again once the answer is revealed."
PRESENTED = "This run is being presented. Until that ends, its steps go no further than the projector."
NO_FURTHER = "The run goes no further for now. To go on by yourself, open it in Treestep and fork it."


@router.get("/embed")
async def embedded_page(requested: RequestedView, wait: WhileConnected) -> Response:
    """A refusal is a page of the same kind, since a browser would show no other in the frame."""
    try:
        html, status = await wait(partial(_page, requested)), 200
    except Refusal as refusal:
        html, status = _rendered(requested, "Treestep", ending=_reason(refusal)), status_of(refusal)
    return HTMLResponse(html, status, embed_headers(requested.request, requested.app.config))


@router.get("/embed/check")
async def check_embed(requested: RequestedView, wait: WhileConnected) -> Response:
    """Nothing if a frame may move, and otherwise why not. It names any `step` that it would have to load."""
    try:
        await wait(partial(_check, requested))
    except Refusal as refusal:
        return PlainTextResponse(_reason(refusal), status_of(refusal), ANY_ORIGIN)
    return Response(status_code=204, headers=ANY_ORIGIN)


def _check(requested: ViewRequest, job: Job) -> None:
    app, step = requested.app, requested.query.step
    run = app.runs.watch(None, requested.run_id)
    if is_sealed(run.row):
        raise Forbidden(VOTING)
    if step is not None and (_is_concealed(run.row) or step > _continued(app, run, job).step):
        raise Forbidden(_why_no_further(run.row))


def _page(requested: ViewRequest, job: Job) -> bytes:
    app, query = requested.app, requested.query
    run = app.runs.open(None, requested.run_id, "outline")
    if _is_concealed(run.row):
        return app.cache.fetch(_key(run, "concealed", is_sealed(run.row)), partial(_only_the_tree, requested, run))
    return app.cache.fetch(_key(run, query.step, query.member), partial(_with_steps, requested, run, job))


def _key(run: Run, *what: object) -> Key:
    row = run.row
    return row.dataset, ("embed", row.id, row.name, row.revision, row.is_presented, run.model.step, *what)


def _is_concealed(row: RunRow) -> bool:
    """By a vote, or by a projector that hides the scores of a step that has been taken."""
    return is_sealed(row) or bool(row.projector and row.projector.hides_scores and "conceal" in row.projector.query)


def _why_no_further(row: RunRow) -> str:
    return VOTING if is_sealed(row) else PRESENTED if row.is_presented else NO_FURTHER


def _only_the_tree(requested: ViewRequest, run: Run) -> bytes:
    """Any working could give the answer away, even that of an earlier tree."""
    step = run.model.step
    steps = [(step, rendered_step(run.model, explained=False))]
    return _with_run(requested, run, steps=steps, opening=step, last=step + 1, ending=_why_no_further(run.row))


def _with_steps(requested: ViewRequest, run: Run, job: Job) -> bytes:
    model = _continued(requested.app, run, job)
    opening, steps = _opening(requested.query, run.model, model), RenderedSteps(model, LIMITS, job)
    with job.turn(SMALL_CELLS):
        steps.add(range(opening, -1, -1), share=1 / 3)
        steps.add(range(opening, model.step + 1))
        steps.add(range(opening, -1, -1))
    held, has_more = steps.in_order(), model.is_growing or run.row.is_presented
    ending = _why_no_further(run.row) if has_more and held[-1][0] == model.step else ""
    return _with_run(requested, run, steps=held, opening=opening, last=model.step + has_more, ending=ending)


def _continued(app: Services, run: Run, job: Job) -> Model:
    """A stranger starts no large job, and sees no further than a projector."""
    forbid_heavy_work()
    if (cells := run.model.task.cells) >= LARGE_CELLS or run.row.is_presented:
        return run.model
    count = min(MOST_AHEAD, CELLS_AHEAD // cells)
    return app.cache.fetch(_key(run, "continued"), partial(_stepped_on, run.model, count, job))


def _stepped_on(model: Model, count: int, job: Job) -> Model:
    """By growth, by any pruning that is under way, and by that of the settings, until one is too much work."""
    goal = model.step + count
    with job.turn(SMALL_CELLS), suppress(Refusal):
        if model.is_growing:
            model = model.grown(count, job)
        last = next(reversed(model.member().commands.values()), None)
        if isinstance(model, TreeModel) and model.step < goal and last and last.action == "prune":
            model = model.pruned(last.pruners, goal - model.step, job)
        if model.step < goal:
            model = model.stepped(goal - model.step, job)
    return model


def _opening(query: ViewQuery, own: Model, continued: Model) -> int:
    """The step asked for, or else the run's latest. For an earlier `member`, that tree's last."""
    step = own.step if query.step is None else min(query.step, continued.step)
    if isinstance(continued, Ensemble) and query.member is not None and query.member < len(continued.members):
        member = continued.members[query.member]
        return member.last_step if query.step is None else min(step, member.last_step)
    return step


def _reason(refusal: Refusal) -> str:
    return NOT_SHARED if isinstance(refusal, NotFound) else str(refusal)


def _with_run(requested: ViewRequest, run: Run, **context: object) -> bytes:
    task = run.model.task
    context |= {"target": task.target.name, "notes": made_up_notes(task), "is_voting": is_sealed(run.row)}
    return _rendered(requested, run.row.name, **context)


def _rendered(requested: ViewRequest, name: str, **context: object) -> bytes:
    request, run_id = requested.request, requested.run_id
    address = f"{path_for(request, 'embedded_page', run_id=run_id)}?step="
    usual = {"target": "", "steps": [], "notes": [], "ending": "", "is_voting": False, "styles": STYLES}
    html = render(request, "classroom/embed.html", name=name, run_id=run_id, address=address, **usual | context)
    return html.encode()

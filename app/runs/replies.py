"""Answering with the workbench, from any feature. features.py supplies the page itself."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from fastapi.responses import RedirectResponse, Response

from app.errors import NothingThere
from app.runs import leading
from app.runs.query import ViewQuery
from app.runs.service import Change, Run
from app.runs.view import View, ViewRequest
from app.web.progress import with_progress
from app.web.rendering import is_htmx, redirect
from engine import Job, Model

ARRANGEMENT = "method", "path_tree", "tab", "beside", "swap", "present"  # all of the query that steady regions show


def workbench_reply(view: View) -> Response:
    """The whole page or, for htmx, the workbench to morph. A plain form's post is redirected to the page."""
    view = leading.shown(view)
    if view.request.method == "POST" and not is_htmx(view.request):
        return RedirectResponse(view.link(), 303)
    page: Response = view.request.app.state.workbench_page(view)
    return page


def to_new_run(view: View, run: Run, query: ViewQuery) -> Response:
    """To the caller's run that was made from the one on view. Present goes along, and so does a class."""
    new = View(view.request, view.app, run, query.but(present=view.query.get("present")), is_owner=True)
    leading.went_on(view.run.row.id, new)
    return redirect(view.request, new.link())


def workbench_update(requested: ViewRequest, view: View) -> Response:
    """After a press on a page that showed what was requested. What that page already has is left out."""
    before, after = requested.query, view.query
    is_update = before.step == after.step and all(before.get(name) == after.get(name) for name in ARRANGEMENT)
    return workbench_reply(replace(view, is_update=is_update))


async def changed(requested: ViewRequest, edit: Callable[[Model, Job], Model], **query: object) -> Response:
    """Change the run as one undo step."""

    def act(job: Job) -> Change:
        runs = requested.app.runs
        return runs.change(requested.owner, requested.run_id, requested.revision, lambda model: edit(model, job))

    return await workbench_after(requested, act, **query)


async def workbench_after(requested: ViewRequest, act: Callable[[Job], Change], **query: object) -> Response:
    """Do anything to the run, and show it. The selection follows the new step, unless `query` says otherwise."""

    def work(job: Job) -> Response:
        change = act(job)
        after = query_after(requested.query, change.before.model, change.after.model).but(**query)
        return workbench_update(requested, requested.view(change.after, after, job))

    return await with_progress(requested.request, work)


def undone_or_redone(requested: ViewRequest, back: bool) -> Change:
    """One press too many does nothing."""
    runs = requested.app.runs
    before = runs.open(requested.owner, requested.run_id)
    if back and requested.query.get("present"):
        keep_votes(before)
    with suppress(NothingThere):
        return Change(before, (runs.undo if back else runs.redo)(requested.owner, requested.run_id, requested.revision))
    return Change(before, before)


def keep_votes(run: Run) -> None:
    """A slip of the clicker must not cost the room its votes."""
    if question := run.row.question:
        raise NothingThere(
            f"Going back would discard the vote. Press {'Close' if question.revealed else 'Cancel'} first."
        )


def query_after(query: ViewQuery, before: Model, after: Model) -> ViewQuery:
    """The score's arrow spans the whole change. Going back into growth leaves the pruning, so that Step grows again."""
    has_left_pruning = query.method and after.step < before.last_grown
    return query.but(
        node=None,
        step=None,
        since=before.step if after.step > before.step + 1 else None,
        method=None if has_left_pruning else query.method,
    )

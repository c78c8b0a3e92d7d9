"""Answering with the workbench, from any feature. features.py supplies the page itself."""

from collections.abc import Callable
from dataclasses import replace

from fastapi.responses import RedirectResponse, Response

from app.runs.service import Run
from app.runs.view import View, ViewRequest
from app.web.progress import with_progress
from app.web.rendering import is_htmx
from engine import Job, Model

ARRANGEMENT = "method", "path_tree", "tab", "beside", "swap", "present"  # all of the query that steady regions show


def workbench_reply(view: View) -> Response:
    """The whole page or, for htmx, the workbench to morph. A plain form's post is redirected to the page."""
    if view.request.method == "POST" and not is_htmx(view.request):
        return RedirectResponse(view.link(), 303)
    page: Response = view.request.app.state.workbench_page(view)
    return page


def workbench_update(requested: ViewRequest, view: View) -> Response:
    """After a press on a page that showed what was requested. What that page already has is left out."""
    before, after = requested.query, view.query
    is_update = before.step == after.step and all(before.get(name) == after.get(name) for name in ARRANGEMENT)
    return workbench_reply(replace(view, is_update=is_update))


async def changed(requested: ViewRequest, edit: Callable[[Model, Job], Model], **query: object) -> Response:
    """Change the run as one undo step. The selection then follows the new step, unless `query` says otherwise."""
    runs = requested.app.runs
    return await workbench_after(
        requested,
        lambda job: (
            runs.change(requested.owner, requested.run_id, requested.revision, lambda model: edit(model, job)).after
        ),
        **query,
    )


async def workbench_after(requested: ViewRequest, act: Callable[[Job], Run], **query: object) -> Response:
    """Do anything that gives a run, and show that run."""
    after = requested.query.but(**{"node": None, "step": None} | query)
    return await with_progress(
        requested.request, lambda job: workbench_update(requested, requested.view(act(job), after, job))
    )

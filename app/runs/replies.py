"""Answering with the workbench."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi.responses import RedirectResponse, Response
from markupsafe import Markup

from app.errors import Refusal
from app.explanations.choices import summary
from app.explanations.nodes import step_text
from app.explanations.pane import decision_view
from app.runs.parts import Tab, features_of
from app.runs.service import Run
from app.runs.shared_replies import alike
from app.runs.view import View, Visit
from app.web.progress import watched
from app.web.rendering import is_htmx, page, render
from app.workbench.toolbar import preview_view, toolbar_view
from app.workbench.tree import tree_view
from engine.jobs import Job
from engine.model import Model


@dataclass(frozen=True)
class Panel:
    side: str  # also the parameter that names its open tab
    tabs: list[Tab]
    open: Tab
    content: Markup | None  # None if the page is to fetch it


def workbench_reply(view: View) -> Response:
    """The whole page or, for htmx, the workbench to morph. A plain form's post is redirected to the page."""
    if view.request.method == "POST" and not is_htmx(view.request):
        return RedirectResponse(view.link(), 303)
    return alike(view, "workbench", _workbench)


def _workbench(view: View) -> Response:
    request, features = view.request, features_of(view)
    panels = [_panel(view, "left", features.left), _panel(view, "right", features.right)]
    return page(
        request,
        "workbench/page.html",
        view=view,
        features=features,
        summary=summary(view.task.settings),
        toolbar=toolbar_view(view),
        preview=preview_view(view),
        drawn=tree_view(view),
        happened=step_text(view.model),
        decision=decision_view(view),
        panels=[panel for panel in panels if panel],
    )


async def changed(visit: Visit, edit: Callable[[Model, Job], Model], **query: object) -> Response:
    """Change the run as one undo step. The selection then follows the new step, unless `query` says otherwise."""
    runs = visit.app.runs
    return await acted(
        visit,
        lambda job: runs.change(visit.owner, visit.run_id, visit.revision, lambda model: edit(model, job)).after,
        **query,
    )


async def acted(visit: Visit, act: Callable[[Job], Run], **query: object) -> Response:
    """Do anything that gives a run, and show that run."""
    after = visit.query.but(**{"node": None, "step": None} | query)
    return await watched(visit.request, lambda job: workbench_reply(visit.view(act(job), after, job)))


def tab_content(view: View, tab: Tab) -> Markup:
    """A view's refusal stays inside its tab."""
    try:
        return Markup(render(view.request, tab.template, view=view, data=tab.content(view)))
    except Refusal as refusal:
        return Markup('<p class="empty">{}</p>').format(refusal)


def _panel(view: View, side: str, tabs: Sequence[Tab]) -> Panel | None:
    if not (tabs := [tab for tab in tabs if tab.applies(view)]):
        return None
    chosen = next((tab for tab in tabs if tab.key == view.query.get(side)), tabs[0])
    return Panel(side, tabs, chosen, None if chosen.lazy else tab_content(view, chosen))

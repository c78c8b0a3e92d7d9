"""Answering with the workbench."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fastapi.responses import RedirectResponse, Response
from markupsafe import Markup

from app.errors import Refusal
from app.pages.alike import alike
from app.pages.bench import Bench, Visit
from app.pages.decision import decision_view
from app.pages.parts import Tab, features_of
from app.pages.rendering import is_htmx, page, render
from app.pages.toolbar import preview_view, toolbar_view
from app.pages.tree import tree_view
from app.pages.watching import watched
from app.services.jobs import Job
from app.services.model import Model
from app.services.runs import Run
from app.wording.choices import summary
from app.wording.nodes import step_text


@dataclass(frozen=True)
class Panel:
    side: str  # also the parameter that names its open tab
    tabs: list[Tab]
    open: Tab
    content: Markup | None  # None if the page is to fetch it


def workbench_reply(bench: Bench) -> Response:
    """The whole page or, for htmx, the workbench to morph. A plain form's post is redirected to the page."""
    if bench.request.method == "POST" and not is_htmx(bench.request):
        return RedirectResponse(bench.link(), 303)
    return alike(bench, "workbench", _workbench)


def _workbench(bench: Bench) -> Response:
    request, features = bench.request, features_of(bench)
    panels = [_panel(bench, "left", features.left), _panel(bench, "right", features.right)]
    return page(
        request,
        "workbench.html",
        bench=bench,
        features=features,
        summary=summary(bench.study.settings),
        toolbar=toolbar_view(bench),
        preview=preview_view(bench),
        drawn=tree_view(bench),
        happened=step_text(bench.model),
        decision=decision_view(bench),
        panels=[panel for panel in panels if panel],
    )


async def changed(visit: Visit, edit: Callable[[Model, Job], Model], **place: object) -> Response:
    """Change the run as one undo step. The selection then follows the new step, unless `place` says otherwise."""
    runs = visit.app.runs
    return await acted(
        visit,
        lambda job: runs.change(visit.owner, visit.run_id, visit.revision, lambda model: edit(model, job)).after,
        **place,
    )


async def acted(visit: Visit, act: Callable[[Job], Run], **place: object) -> Response:
    """Do anything that gives a run, and show that run."""
    after = visit.place.but(**{"node": None, "step": None} | place)
    return await watched(visit.request, lambda job: workbench_reply(visit.bench(act(job), after, job)))


def tab_content(bench: Bench, tab: Tab) -> Markup:
    """A view's refusal stays inside its tab."""
    try:
        return Markup(render(bench.request, tab.template, bench=bench, view=tab.view(bench)))
    except Refusal as refusal:
        return Markup('<p class="empty">{}</p>').format(refusal)


def _panel(bench: Bench, side: str, tabs: Sequence[Tab]) -> Panel | None:
    if not (tabs := [tab for tab in tabs if tab.applies(bench)]):
        return None
    chosen = next((tab for tab in tabs if tab.key == bench.place.get(side)), tabs[0])
    return Panel(side, tabs, chosen, None if chosen.lazy else tab_content(bench, chosen))

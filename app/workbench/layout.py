"""The workbench page, put together from its regions and tabs."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi.responses import Response
from markupsafe import Markup

from app.errors import Refusal
from app.explanations.choices import summary
from app.explanations.nodes import step_text
from app.explanations.pane import Pane
from app.runs.view import View
from app.web.rendering import page, render
from app.workbench.extensions import Tab, features_of
from app.workbench.toolbar import preview_view, toolbar_view
from app.workbench.tree import tree_view


@dataclass(frozen=True)
class Panel:
    side: str  # also the parameter that names its open tab
    tabs: list[Tab]
    open: Tab
    content: Markup | None  # None if the page is to fetch it


def workbench_page(view: View) -> Response:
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
        decision=Pane(view),
        panels=[panel for panel in panels if panel],
    )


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

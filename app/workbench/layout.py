"""The workbench page, put together from its regions."""

from fastapi.responses import Response

from app.explanations.between import step_text
from app.explanations.choices import summary
from app.runs.view import View
from app.web.rendering import page
from app.workbench.extensions import features_of
from app.workbench.inspector import Inspector
from app.workbench.timeline import timeline_view
from app.workbench.toolbar import methods_menu, preview_view, toolbar_view
from app.workbench.tree import tree_view


def workbench_page(view: View) -> Response:
    """The header and the menus are worked out by their templates, which a step leaves out."""
    return page(
        view.request,
        "workbench/page.html",
        view=view,
        features=features_of(view),
        summary=summary,
        methods_menu=methods_menu,
        toolbar=toolbar_view(view),
        preview=preview_view(view),
        drawn=tree_view(view),
        timeline=timeline_view(view),
        inspector=Inspector.of(view),
        happened=step_text(view.model),
    )

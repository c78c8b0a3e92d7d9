"""Everything that is plugged into the pages, a line each."""

from fastapi import FastAPI

from app.pages import home, pruning, rules, workbench
from app.pages.parts import Features, Tab
from app.pages.rendering import problem_page

FEATURES = Features(
    routers=[
        home.router,
        workbench.router,
        pruning.router,
    ],
    left=[
        Tab("notes", "Notes", "tabs/notes.html", lambda bench: bench.study.notes),
        Tab("path", "Complexity", "tabs/path.html", pruning.path_view, lazy=True),
        Tab("auto", "Auto", "tabs/auto.html", pruning.auto_view, lazy=True, applies=lambda b: pruning.uses(b, "auto")),
    ],
    right=[
        # Tabs of the lower right panel
        Tab("rules", "Rules", "tabs/rules.html", rules.rules_view, lazy=True),
    ],
    header=[
        # Templates of header buttons
    ],
    banners=[
        # Templates shown above the tree
        "workbench/path_banner.html",
    ],
    marks=[
        # Functions that tint nodes or light up a path
        pruning.gain_marks,
    ],
)


def install_pages(app: FastAPI) -> None:
    app.state.features, app.state.render_problem = FEATURES, problem_page
    for router in FEATURES.routers:
        app.include_router(router, include_in_schema=False)

"""Everything that is plugged into the pages, a line each."""

from fastapi import FastAPI

from app.pages import home, workbench
from app.pages.parts import Features, Tab
from app.pages.rendering import problem_page

FEATURES = Features(
    routers=[
        home.router,
        workbench.router,
    ],
    left=[
        Tab("notes", "Notes", "tabs/notes.html", lambda bench: bench.study.notes),
    ],
    right=[
        # Tabs of the lower right panel
    ],
    header=[
        # Templates of header buttons
    ],
    banners=[
        # Templates shown above the tree
    ],
    marks=[
        # Functions that tint nodes or light up a path
    ],
)


def install_pages(app: FastAPI) -> None:
    app.state.features, app.state.render_problem = FEATURES, problem_page
    for router in FEATURES.routers:
        app.include_router(router, include_in_schema=False)

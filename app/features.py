"""Everything that is plugged into the API and the pages, a line each."""

from fastapi import FastAPI

from app.classroom import api as classroom_api
from app.classroom import following, presenting, sharing
from app.datasets import api as datasets_api
from app.datasets import preview, upload
from app.evaluation import api as evaluation_api
from app.evaluation import confusion, importance, regions, rows, studies, studies_api
from app.evaluation import optimism as honesty
from app.evaluation import parts as views
from app.exports import api as exports_api
from app.exports import pages as exporting
from app.lessons import LESSONS
from app.lessons import api as lessons_api
from app.lessons import pages as lessons
from app.practice import api as practice_api
from app.practice import exercise_pages as exercises
from app.practice import pages as practice
from app.runs import api as runs_api
from app.runs import library_api, nodes_api
from app.runs import library_page as mine
from app.runs.parts import Features, Tab
from app.web.rendering import problem_page
from app.web.templating import templates
from app.workbench import api as workbench_api
from app.workbench import (
    auto,
    changes,
    complexity,
    curves,
    editing,
    explaining,
    gains,
    home,
    leaves,
    rules,
    settings,
    tree,
    trying,
)
from app.workbench import pages as workbench
from engine.pruning.plan import steered

API = [
    datasets_api.router,
    runs_api.router,
    nodes_api.router,
    workbench_api.router,
    evaluation_api.router,
    studies_api.router,
    exports_api.router,
    library_api.router,
    classroom_api.router,
    practice_api.router,
    lessons_api.router,
]

FEATURES = Features(
    routers=[
        home.router,
        upload.router,
        preview.router,
        editing.router,
        changes.router,
        mine.router,
        exporting.router,
        workbench.router,
        settings.router,
        explaining.router,
        honesty.router,
        studies.router,
        complexity.router,
        rules.router,
        sharing.router,
        following.router,
        presenting.router,
        practice.router,
        exercises.router,
        lessons.router,
    ],
    left=[
        Tab(
            "accuracy",
            "Accuracy",
            "workbench/tabs/curves.html",
            curves.content,
            applies=lambda view: not view.task.regression,
        ),
        Tab("error", "Error", "workbench/tabs/curves.html", curves.content, applies=lambda view: view.task.regression),
        Tab(
            "path", "Complexity", "workbench/tabs/path.html", complexity.content, lazy=True, applies=complexity.applies
        ),
        Tab(
            "auto",
            "Auto",
            "workbench/tabs/auto.html",
            auto.content,
            lazy=True,
            applies=lambda view: view.method == "auto",
        ),
        Tab(
            "confusion",
            "Confusion",
            "evaluation/tabs/confusion.html",
            confusion.matrix_view,
            applies=confusion.has_classes,
        ),
        Tab("fit", "Fit", "evaluation/tabs/fit.html", confusion.fit_view, applies=lambda view: view.task.regression),
        Tab("importance", "Importance", "evaluation/tabs/importance.html", importance.content, lazy=True),
    ],
    right=[
        Tab("regions", "Regions", "evaluation/tabs/regions.html", regions.content, lazy=True),
        Tab("rows", "Rows", "evaluation/tabs/rows.html", rows.content, lazy=True),
        Tab("try", "Try an example", "workbench/tabs/try.html", trying.content),
        Tab("rules", "Rules", "workbench/tabs/rules.html", rules.content, lazy=True),
        Tab("leaves", "Leaves", "workbench/tabs/leaves.html", leaves.content, lazy=True),
        Tab("outline", "Outline", "workbench/tabs/outline.html", tree.picture_of, lazy=True),
    ],
    header=[
        "practice/button.html",
        "evaluation/buttons.html",
        "exports/buttons.html",
        "classroom/buttons.html",
    ],
    banners=[
        "classroom/banner.html",
        "workbench/edited_banner.html",
        "workbench/rules_banner.html",
        "evaluation/optimism.html",
        "workbench/path_banner.html",
    ],
    marks=[
        trying.marks,
        gains.marks,
    ],
)


TEMPLATE_NAMES = {  # for the templates that no view of their own feature renders
    "changes_of": changes.changes_of,
    "invitation_to": sharing.Invitation.of,
    "lessons": list(LESSONS.values()),
    "parts_offered": views.parts_offered,
    "separators": upload.SEPARATORS,
    "shows_test": views.shows_test,
    "stage_shown": lessons.stage_shown,
    "steered": steered,
}


def install_features(app: FastAPI) -> None:
    app.state.features, app.state.render_problem = FEATURES, problem_page
    templates.globals |= TEMPLATE_NAMES
    for router in API:
        app.include_router(router, prefix="/api")
    for router in FEATURES.routers:
        app.include_router(router, include_in_schema=False)

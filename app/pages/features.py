"""Everything that is plugged into the pages, a line each."""

from fastapi import FastAPI

from app.lessons import LESSONS
from app.pages import (
    auto,
    changes,
    complexity,
    confusion,
    curves,
    editing,
    exercises,
    explaining,
    exporting,
    following,
    gains,
    home,
    honesty,
    importance,
    leaves,
    lessons,
    mine,
    practice,
    presenting,
    preview,
    regions,
    rows,
    rules,
    settings,
    sharing,
    studies,
    tree,
    trying,
    upload,
    views,
    workbench,
)
from app.pages.parts import Features, Tab
from app.pages.rendering import problem_page
from app.services.pruning import steered
from app.templating import templates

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
        Tab("accuracy", "Accuracy", "tabs/curves.html", curves.view, applies=lambda bench: not bench.study.regression),
        Tab("error", "Error", "tabs/curves.html", curves.view, applies=lambda bench: bench.study.regression),
        Tab("path", "Complexity", "tabs/path.html", complexity.view, lazy=True, applies=complexity.applies),
        Tab("auto", "Auto", "tabs/auto.html", auto.view, lazy=True, applies=lambda bench: bench.method == "auto"),
        Tab("confusion", "Confusion", "tabs/confusion.html", confusion.matrix_view, applies=confusion.has_classes),
        Tab("fit", "Fit", "tabs/fit.html", confusion.fit_view, applies=lambda bench: bench.study.regression),
        Tab("importance", "Importance", "tabs/importance.html", importance.view, lazy=True),
    ],
    right=[
        Tab("regions", "Regions", "tabs/regions.html", regions.view, lazy=True),
        Tab("rows", "Rows", "tabs/rows.html", rows.view, lazy=True),
        Tab("try", "Try an example", "tabs/try.html", trying.view),
        Tab("rules", "Rules", "tabs/rules.html", rules.view, lazy=True),
        Tab("leaves", "Leaves", "tabs/leaves.html", leaves.view, lazy=True),
        Tab("outline", "Outline", "tabs/outline.html", tree.picture_of, lazy=True),
    ],
    header=[
        "practice/button.html",
        "evaluation/buttons.html",
        "exports/buttons.html",
        "classroom/buttons.html",
    ],
    banners=[
        "classroom/banner.html",
        "data/edited_banner.html",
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


def install_pages(app: FastAPI) -> None:
    app.state.features, app.state.render_problem = FEATURES, problem_page
    templates.globals |= TEMPLATE_NAMES
    for router in FEATURES.routers:
        app.include_router(router, include_in_schema=False)

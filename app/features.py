"""The table of contents: everything that is plugged into the API and the pages, a line each."""

import math
from functools import cache
from importlib import import_module

from fastapi import FastAPI

from app.classroom import following, forks, presenting, sharing
from app.datasets import upload
from app.drawing.tree import draw_images
from app.evaluation import confusion, cutoff, importance, parts, regions, rows, segments, studies
from app.explanations import rates
from app.explanations.choices import PRUNING
from app.explanations.metrics import METRICS
from app.explanations.pane import Pane
from app.explanations.prose import Prose
from app.explanations.scores import model_name, rounds_text
from app.lessons.content import LESSONS
from app.lessons.pages import stage_shown
from app.runs.selection import row_name, shows_test
from app.runs.view import View
from app.web.templating import templates
from app.workbench import (
    auto,
    changes,
    complexity,
    gains,
    good_tree,
    layout,
    members,
    outline,
    overruled,
    rules,
    selection,
    trying,
)
from app.workbench.extensions import Features, Tab
from engine import sampling_notes

# Modules that have a `router`. The API's documentation follows this order.
API = [
    "app.datasets.api",
    "app.runs.api",
    "app.runs.nodes_api",
    "app.runs.members_api",
    "app.workbench.good_tree_api",
    "app.workbench.pruning_api",
    "app.workbench.rules_api",
    "app.evaluation.api",
    "app.evaluation.studies_api",
    "app.exports.api",
    "app.runs.library_api",
    "app.classroom.api",
    "app.practice.api",
    "app.practice.homework.api",
    "app.practice.papers.api",
    "app.lessons.api",
]
PAGES = [
    "app.datasets.upload",
    "app.datasets.preview",
    "app.workbench.library",
    "app.workbench.keys",
    "app.workbench.home",
    "app.workbench.good_tree",
    "app.workbench.pages",
    "app.workbench.settings",
    "app.workbench.explaining",
    "app.workbench.editing",
    "app.workbench.changes",
    "app.workbench.complexity",
    "app.workbench.rules",
    "app.evaluation.cutoff",
    "app.evaluation.segments",
    "app.evaluation.studies",
    "app.exports.pages",
    "app.exports.solution",
    "app.classroom.sharing",
    "app.classroom.forks",
    "app.classroom.following",
    "app.classroom.embed",
    "app.classroom.presenting",
    "app.practice.pages",
    "app.practice.exercise_pages",
    "app.practice.homework.lecturer_pages",
    "app.practice.homework.student_pages",
    "app.lessons.pages",
]


def classes(view: View) -> bool:
    return not view.task.regression


def numbers(view: View) -> bool:
    return view.task.regression


def ensembles(view: View) -> bool:
    return view.ensemble is not None


ALWAYS, NEVER = 0, math.inf

# The inspector's views, by group. The first is the one that it opens with.
TABS = {
    "Decision": [Tab("decision", "Decision", "workbench/tabs/decision.html", Pane, lazy_from=NEVER)],
    "Data": [
        Tab("rows", "Rows", "evaluation/tabs/rows.html", rows.content),
        Tab("regions", "Regions", "evaluation/tabs/regions.html", regions.content),
        Tab("try", "Try an example", "workbench/tabs/try.html", trying.content, lazy_from=NEVER),
    ],
    "Results": [
        Tab("confusion", "Confusion", "evaluation/tabs/confusion.html", confusion.matrix_view, applies=classes),
        Tab("cutoff", "ROC", "evaluation/tabs/cutoff.html", cutoff.CutoffView, applies=classes),
        Tab("fit", "Fit", "evaluation/tabs/fit.html", confusion.fit_view, applies=numbers),
        Tab("importance", "Importance", "evaluation/tabs/importance.html", importance.content, ALWAYS),
        Tab("path", "Complexity", "workbench/tabs/path.html", complexity.content, ALWAYS, complexity.applies),
        Tab("auto", "Trials", "workbench/tabs/auto.html", auto.content, ALWAYS, lambda view: view.method == "auto"),
        Tab("studies", "Studies", "evaluation/tabs/studies.html", studies.content, lazy_from=NEVER),
    ],
    "Model": [
        Tab("members", "Members", "workbench/tabs/members.html", members.content, applies=ensembles),
        Tab("outline", "Outline", "workbench/tabs/outline.html", outline.content),
        Tab("rules", "Rules", "workbench/tabs/rules.html", rules.content),
        Tab("leaves", "Segments", "evaluation/tabs/segments.html", segments.content),
        Tab("forks", "Forks", "classroom/forks.html", forks.content, NEVER, forks.applies),
    ],
}
HEADER_BUTTONS = [
    "practice/button.html",
    "exports/buttons.html",
    "classroom/buttons.html",
    "runs/button.html",
]
BANNERS = [
    "classroom/banner.html",
    "workbench/edited_banner.html",
    "workbench/good_tree_banner.html",
    "workbench/overruled_banner.html",
    "workbench/rules_banner.html",
    "workbench/unproven_banner.html",
    "evaluation/optimism.html",
    "workbench/path_banner.html",
]
TREE_MARKS = [selection.marks, trying.marks, gains.marks, cutoff.marks, rates.marks]

# For templates that another feature's page includes.
templates.globals |= {
    "auto_outcome": auto.outcome,
    "cache": cache,
    "changes_of": changes.changes_of,
    "draw_images": draw_images,
    "fair_score": studies.fair_score,
    "invitation_to": sharing.Invitation.of,
    "is_in_class": forks.is_in_class,
    "lessons": list(LESSONS.values()),
    "metrics": METRICS,
    "model_name": model_name,
    "overruled": overruled.overruled,
    "parts_offered": parts.parts_offered,
    "path_to": Pane.path_to,
    "poll_of": presenting.poll_of,
    "Prose": Prose,
    "prunings": PRUNING,
    "rounds_text": rounds_text,
    "row_name": row_name,
    "sampling_notes": sampling_notes,
    "search_of": good_tree.search_of,
    "selection_bar": selection.bar,
    "separators": upload.SEPARATORS,
    "shows_test": shows_test,
    "sole_answer": auto.sole_answer,
    "stage_shown": stage_shown,
    "way_back": forks.way_back,
    "whereabouts": presenting.whereabouts,
}


def install_features(app: FastAPI) -> None:
    app.state.workbench_page = layout.workbench_page
    app.state.features = Features(TABS, HEADER_BUTTONS, BANNERS, TREE_MARKS, following.viewers_page)
    for module in API:
        app.include_router(import_module(module).router, prefix="/api")
    for module in PAGES:
        app.include_router(import_module(module).router, include_in_schema=False)

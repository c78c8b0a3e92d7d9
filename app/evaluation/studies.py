"""The Studies view, whose trees are grown beside the run's, and the fair score. Stepping never starts one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter, Response

from app.errors import NotFound
from app.evaluation import compare, greedy, study_charts
from app.evaluation.study_results import Kept, Plan, Study, StudyForm, latest_result, run_study
from app.runs.query import ViewQuery
from app.runs.replies import to_new_run, workbench_reply
from app.runs.view import RequestedView, View
from app.web import Caller
from app.web.progress import with_progress
from engine import (
    CrossValidation,
    CurvePlan,
    FoldPlan,
    ForestPlan,
    Input,
    InstabilityPlan,
    Job,
    LearningCurve,
    cross_validation,
    forest_like,
    learning_curve,
)

router = APIRouter(prefix="/runs/{run_id}")

COMPARE = Study(
    "compare",
    "Compare",
    compare.ComparePlan,
    compare.ComparedTrees,
    run=compare.compared_trees,
    basis=lambda model: model.edits,
    drawn=compare.sketches,
    runs=lambda plan: plan.runs,
)
FOLDS = Study(
    "cross-validation",
    "Cross-validation",
    FoldPlan,
    CrossValidation,
    run=lambda view, plan: cross_validation(view.model, plan, view.job),
    basis=lambda model: model.procedure,
    drawn=study_charts.folds_chart,
)
CURVE = Study(
    "learning-curve",
    "Learning curve",
    CurvePlan,
    LearningCurve,
    run=lambda view, plan: learning_curve(view.model, plan, view.job),
    basis=lambda model: model.procedure,
    drawn=study_charts.curve_chart,
)
INSTABILITY = Study(
    "instability",
    "Instability",
    InstabilityPlan,
    study_charts.Samples,
    run=study_charts.samples,
    drawn=study_charts.sample_sketches,
)
GREEDY = Study("greedy", "Greedy", greedy.GreedyPlan, greedy.Gap, run=greedy.gap, drawn=compare.sketches)
FOREST = StudyForm("forest", "Forest", ForestPlan)  # its result is a new run
FAIR_SCORE = replace(FOLDS, key="fair-score", basis=lambda model: model.tree)

STUDIES: dict[str, Study[Any, Any]] = {study.key: study for study in (COMPARE, FOLDS, CURVE, INSTABILITY)}


@dataclass(frozen=True)
class StudiesView:
    studies: list[StudyForm[Any]]
    study: StudyForm[Any]
    form: object  # what its fields are filled from
    kept: Kept | None
    drawn: object


def content(view: View) -> StudiesView:
    """The study that the query names, or else the one that was run last."""
    offered: list[StudyForm[Any]] = [FOLDS, CURVE] if view.ensemble else [*STUDIES.values(), FOREST]
    offered = [study for study in offered if not (study is FOREST and view.task.settings.is_optimal)]
    offered += [] if view.task.regression else [GREEDY]
    chosen = next((study for study in offered if study.key == view.query.get("study")), None)
    kept = latest_result(view, [study for study in ([chosen] if chosen else offered) if isinstance(study, Study)])
    study = kept.study if kept else chosen or offered[0]
    plan: Any = kept.plan if kept else greedy.usual_plan(view.task) if study is GREEDY else None
    form = compare.form(view, plan) if study is COMPARE else plan or study.plan()
    return StudiesView(offered, study, form, kept, kept and kept.study.drawn(view, kept.found))


def fair_score(view: View) -> Kept | None:
    """In place of a validation score that flatters the model."""
    return latest_result(view, [FAIR_SCORE])


@router.post("/studies/forest")
async def start_forest(requested: RequestedView, caller: Caller) -> Response:
    plan, owner = _plan_of(ForestPlan, await _typed(requested)), caller.ensure()

    def grow(job: Job) -> Response:
        view = requested.open(job)
        run = view.app.runs.add(owner, view.run.row.name, forest_like(view.model, plan).completed(job=job))
        return to_new_run(view, run, ViewQuery())

    return await with_progress(requested.request, grow)


@router.post("/studies/{key}")
async def start_study(requested: RequestedView, key: str) -> Response:
    if (study := GREEDY if key == GREEDY.key else STUDIES.get(key)) is None:
        raise NotFound("There is no such study. Reload the page.")
    typed = await _typed(requested)
    plan = compare.plan_of(typed) if study is COMPARE else _plan_of(study.plan, typed)
    return await _run(replace(requested, query=requested.query.but(study=key)), study, plan)


@router.post("/fair-score")
async def start_fair_score(requested: RequestedView) -> Response:
    return await _run(requested, FAIR_SCORE, FoldPlan(whole_procedure=True))


async def _typed(requested: RequestedView) -> dict[str, str]:
    form = await requested.request.form()
    return {name: text.strip() for name, text in form.items() if isinstance(text, str) and text.strip()}


def _plan_of(kind: type[Plan], typed: Mapping[str, str]) -> Plan:
    given = {name: typed[name] for name in kind.model_fields if name in typed}
    return kind.checked(given, lambda name: name.replace("_", " ").capitalize())


async def _run(requested: RequestedView, study: Study[Any, Any], plan: Input) -> Response:
    def run(job: Job) -> Response:
        query = run_study(requested.open(job), study, plan)
        return workbench_reply(replace(requested, query=query).open(job))  # the run may have moved on meanwhile

    return await with_progress(requested.request, run)

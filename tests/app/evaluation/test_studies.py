"""Every figure, on tables as the app reads them, and how the studies share the server."""

import re

import pytest

from app.datasets.reading import read_table
from app.runs.rows import RowQuery, rows_at
from engine.data.task import Task
from engine.ensembles.studies import ForestPlan, InstabilityPlan, forest, instability
from engine.evaluation import comparing
from engine.evaluation.comparing import Variant
from engine.evaluation.confusion import confusion, residuals
from engine.evaluation.importance import importances
from engine.evaluation.regions import regions
from engine.evaluation.resampling import CurvePlan, FoldPlan, cross_validation, learning_curve
from engine.jobs import Job
from engine.memo import Memo
from engine.pruning.plan import Pruner
from engine.tree_model import TreeModel
from tests.app.models import grown
from tests.engine.evaluation.samples import smooth
from tests.engine.models import shape
from tests.files import PITFALLS


def compared(model, *variants):
    return comparing.compared(model, [Variant(**variant) for variant in variants], Job(), Memo().fetch)


def everything(model):
    """Every figure that is given without naming the test rows."""
    task, part = model.task, model.task.judged_on
    return [
        (residuals if task.regression else confusion)(model, part, 20),
        importances(model, part, Job()),
        rows_at(model, RowQuery(wrong=True)),
        regions(model, None, None).grid.prediction.tolist(),
        cross_validation(model, FoldPlan(folds=3, whole_procedure=True), Job()),
        learning_curve(model, CurvePlan(folds=2), Job()),
        instability(model, InstabilityPlan(samples=4, trees=2), Job()),
        forest(model, ForestPlan(trees=3), Job()),
        [shape(one) for one in compared(model, {}, {"algorithm": "stump"}).finished],
    ]


@pytest.mark.parametrize("regression", [False, True])
def test_test_rows_feed_no_figure(regression):
    text = smooth(regression, rows=200)
    model = grown(text, validation=0.2, test=0.2, pruning="reduced_error")
    task, lines = model.task, text.splitlines()
    first = lines[1].rsplit(",", 1)[1]
    late = [row for row in task.rows["test"] if row > 20]  # the order of the classes is that of the first rows
    for row in late:
        lines[row + 1] = f"9999.5,-5.5,0.5,1.5,{first}"
    other = Task(task.settings, read_table("\n".join(lines).encode(), "t.csv"), task.roles, None, task.limits)
    assert everything(TreeModel.planted(other).stepped()) == everything(model)


@pytest.mark.parametrize(
    "path", sorted(set(PITFALLS.glob("*.csv")) - set(PITFALLS.glob("1[78]-*"))), ids=lambda p: p.stem
)
def test_tiny_and_awkward_tables_get_every_figure(path):
    model = grown(path.read_text("utf-8"), validation=0.3)
    if model.task.judged_on == "validation":
        model = model.pruned((Pruner(method="reduced_error"),))
    assert not re.search(r"\bnan\b", repr(everything(model)))

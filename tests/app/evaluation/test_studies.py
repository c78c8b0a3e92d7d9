"""Cross-validation, the learning curve, forests and comparisons."""

import re
import threading

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from app.datasets.reading import read_table
from app.errors import Refusal
from app.runs.rows import RowQuery, rows_at
from app.web import jobs
from engine.data.folds import folds
from engine.data.task import Task
from engine.ensembles.forest import bootstrap
from engine.ensembles.studies import ForestPlan, InstabilityPlan, forest, instability
from engine.evaluation import comparing
from engine.evaluation.comparing import Variant
from engine.evaluation.confusion import confusion, residuals
from engine.evaluation.importance import importances
from engine.evaluation.procedure import NOT_PRUNED
from engine.evaluation.regions import regions
from engine.evaluation.resampling import CurvePlan, FoldPlan, cross_validation, learning_curve
from engine.jobs import Job, Stopped
from engine.memo import Memo
from engine.model import Model
from engine.pruning.plan import Pruner
from engine.tree.codes import State
from tests.app.evaluation.samples import arrays, smooth
from tests.files import PITFALLS
from tests.models import grown, planted, shape

WHOLE = FoldPlan(whole_procedure=True)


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


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_cross_validation_is_scikit_learns_on_the_same_folds(kind):
    regression = kind is DecisionTreeRegressor
    model = planted(smooth(regression), convention="sklearn", max_depth=3, min_leaf=25)
    x, y = arrays(model, "train")
    theirs = cross_val_score(
        kind(max_depth=3, min_samples_leaf=25, random_state=0),
        x,
        y,
        cv=PredefinedSplit(folds(y, regression, 10, 0)),
        scoring="neg_root_mean_squared_error" if regression else "accuracy",
    )
    found = cross_validation(model, FoldPlan(), Job())
    np.testing.assert_allclose([fold.score for fold in found.folds], abs(theirs))
    assert found.metric.n == 600
    assert found.metric.score == pytest.approx(np.sqrt(np.mean(theirs**2)) if regression else theirs.mean())


def test_the_whole_procedure_repeats_pruning_inside_each_fold():
    full = grown("noisy", validation=0.3)
    pruned = full.pruned((Pruner(method="reduced_error"),))
    plain, whole = cross_validation(pruned, FoldPlan(), Job()), cross_validation(pruned, WHOLE, Job())
    assert (plain.pruning, whole.pruning) == ([], ["reduced_error"])
    assert plain.folds == cross_validation(full, WHOLE, Job()).folds
    assert (plain.caveat, whole.caveat) == (NOT_PRUNED, None)
    assert max(fold.leaves for fold in whole.folds) < min(fold.leaves for fold in plain.folds)
    assert whole.notes == ["Each fold sets 30% of its own training rows aside to prune by."]


@pytest.mark.parametrize("method", ["pessimistic", "cost_complexity", "tidy", "auto", "rules"])
@pytest.mark.parametrize("in_settings", [False, True])
def test_each_method_is_repeated(method, in_settings):
    if in_settings and method not in ("tidy", "rules"):
        model = grown("noisy", validation=0.3, min_leaf=3, pruning=method)
    else:
        model = grown("noisy", validation=0.3, min_leaf=3).pruned((Pruner(method=method),))
    found = cross_validation(model, FoldPlan(folds=2, whole_procedure=True), Job())
    assert found.pruning == [method]
    assert len(found.notes) == (found.rules is not None) == (method == "rules")


def test_pruning_cannot_flatter_the_whole_procedure_on_pure_noise():
    random = np.random.default_rng(0)
    text = "a,b,y\n" + "\n".join(f"{random.random()},{random.random()},{'pq'[at % 2]}" for at in range(600))
    model = grown(text, validation=0.3).pruned((Pruner(method="reduced_error"),))
    low, high = cross_validation(model, WHOLE, Job()).metric.interval
    assert low < 0.5 < high < model.metric("validation").accuracy


def test_what_cannot_be_repeated_is_named():
    full = grown("noisy", validation=0.3)
    for model, words in (
        (
            (cut := full.pruned((Pruner(method="reduced_error"),))).restored_at(cut.tree.having(State.PRUNED)[0]),
            "restored",
        ),
        (full.at(3), "not fully grown"),
        (full.pruned((Pruner(method="pessimistic"),), 1), "stopped early"),
    ):
        assert words in cross_validation(model, WHOLE, Job()).notes[0]


def test_the_learning_curve_rises_to_the_cross_validated_score():
    model = planted(smooth(), max_depth=4)
    points = learning_curve(model, CurvePlan(), Job()).points
    assert [point.rows for point in points] == [24, 48, 96, 168, 240, 312, 384, 480]
    assert points[-1].held_out == pytest.approx(cross_validation(model, FoldPlan(folds=5), Job()).mean)
    assert points[0].held_out < points[-1].held_out < points[-1].train < points[0].train


@pytest.mark.parametrize("regression", [False, True])
def test_the_forest_scores_like_scikit_learns(regression):
    model = grown(smooth(regression, rows=1000), convention="sklearn", validation=0.4, test=0)
    found = forest(model, ForestPlan(trees=60, attributes_per_node=2), Job())
    theirs = (RandomForestRegressor if regression else RandomForestClassifier)(
        60, max_features=2, oob_score=root_mean_squared_error if regression else True, random_state=0
    ).fit(*arrays(model, "train"))
    x, y = arrays(model, "validation")
    held_out = root_mean_squared_error(y, theirs.predict(x)) if regression else theirs.score(x, y)
    last = found.curve[-1]
    assert (last.out_of_bag, last.validation) == pytest.approx((theirs.oob_score_, held_out), abs=0.03)
    assert found.curve[0].out_of_bag_rows == pytest.approx(600 / np.e, rel=0.15)
    assert last.out_of_bag_rows == 600
    assert (last.validation < found.single_tree.score) == regression


def test_bootstrap_roots_are_scikit_learns_on_the_same_samples():
    random = np.random.default_rng(0)  # noise, so that the root is up for grabs
    text = "x0,x1,x2,y\n" + "\n".join(",".join(map(str, row)) for row in random.normal(size=(60, 4)).round(4))
    model = planted(text, convention="sklearn", min_leaf=10)
    found = instability(model, InstabilityPlan(samples=12, trees=12), Job())
    for number, tree in enumerate(found.trees):
        size = bootstrap(model.task.training, 0, number).size
        theirs = DecisionTreeRegressor(max_depth=1, min_samples_leaf=10, random_state=0)
        theirs.fit(*(np.repeat(part, size.astype(int), axis=0) for part in arrays(model, "train")))
        assert (tree.top[0].attribute, tree.top[0].n) == (f"x{theirs.tree_.feature[0]}", 60)
    assert sum(root.samples for root in found.roots) == 12
    assert len(found.roots) > 1


def test_the_first_difference_is_found_in_growth_or_else_in_pruning():
    tennis = planted("play-tennis", algorithm="id3")
    assert compared(tennis, {}, {"algorithm": "c45"}).difference is None
    assert compared(tennis, {}, {"algorithm": "cart"}).difference.nodes == [0, 0]

    assert compared(planted("penguins"), {}, {"algorithm": "c45"}).difference.nodes != [
        0,
        0,
    ]  # only blanks differ there
    assert compared(planted("penguins"), {}, {"order": "depth_first"}).difference is None

    noisy = planted("noisy", validation=0.3)
    shallow = compared(noisy, {}, {"max_depth": 2})
    assert [model.tree.nodes["depth"][shallow.difference.nodes[0]] for model in shallow.finished] == [2, 2]
    assert shape(shallow.at(3)[0]) == shape(shallow.at(3)[1]) == shape(noisy.stepped(3))
    assert not shallow.difference.pruning
    assert compared(noisy, {}, {"pruning": "pessimistic"}).difference.pruning


def test_variants_share_the_split_and_a_bad_one_is_named():
    model = planted("penguin-mass", validation=0.3, seed=7)
    other = compared(model, {}, {"algorithm": "chaid"}).finished[1].task
    assert np.array_equal(other.rows["validation"], model.task.rows["validation"])
    with pytest.raises(Refusal, match=r"Tree 2: C4\.5"):
        compared(model, {}, {"algorithm": "c45"})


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
    assert everything(Model.planted(other).stepped()) == everything(model)


@pytest.mark.parametrize(
    "path", sorted(set(PITFALLS.glob("*.csv")) - set(PITFALLS.glob("1[78]-*"))), ids=lambda p: p.stem
)
def test_tiny_and_awkward_tables_get_every_figure(path):
    model = grown(path.read_text("utf-8"), validation=0.3)
    if model.task.judged_on == "validation":
        model = model.pruned((Pruner(method="reduced_error"),))
    assert not re.search(r"\bnan\b", repr(everything(model)))


def test_a_stopped_job_ends_and_gives_up_its_turn():
    class Impatient(Job):
        def report(self, doing, share=None):
            self.stopped = doing == "Growing tree 3 of 500"
            super().report(doing, share)

    for _ in range(jobs.AT_ONCE + 1):
        with pytest.raises(Stopped):
            forest(planted("iris"), ForestPlan(trees=500), Impatient())


def test_long_studies_let_another_large_job_in():
    task, leave, busy = planted("iris").task, threading.Event(), threading.Barrier(jobs.AT_ONCE + 1)

    def hog():
        job = Job()
        for number in range(500):
            with job.stage("Waiting", number, 500, task.cells):
                if number == 0:
                    busy.wait()
                if leave.wait(0.01):
                    return

    hogs = [threading.Thread(target=hog) for _ in range(jobs.AT_ONCE)]
    for thread in hogs:
        thread.start()
    busy.wait()
    with Job().turn(jobs.HEAVY_CELLS):
        still_at_work = all(thread.is_alive() for thread in hogs)
        leave.set()
    for thread in hogs:
        thread.join()
    assert still_at_work
